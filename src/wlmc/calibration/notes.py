"""Why a corrector changed scores that an audit passes, or left scores that it accuses."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from wlmc.auditing.result import Audit
from wlmc.calibration.preparing import Prepared
from wlmc.errors import InputError
from wlmc.results.base import DEPENDS


class AuditNotes:
    """The notes of one fit. The audit's test can cost more than the fit, so it waits for a reader.

    Till then this holds the audit's sums, or a copy of the rows. A pickle holds only the text.
    """

    def __init__(self, prepared: Prepared, changed: bool, rule: str) -> None:
        """The ``rule`` says when the corrector acts."""
        self.audit = prepared.lasting_audit()
        self.weights_trimmed = prepared.weights_trimmed
        self.changed = changed
        self.rule = rule

    def __iter__(self) -> Iterator[str]:
        return iter(self.sentences)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self.sentences,)

    @cached_property
    def sentences(self) -> tuple[str, ...]:
        try:
            found = self.beside(self.audit())
        except InputError:  # There are more classes and groups than an audit can hold.
            found = ()
        del self.audit
        return found

    def beside(self, audit: Audit) -> tuple[str, ...]:
        """A sentence if the corrector and this audit differ."""
        if audit.status == DEPENDS:
            done = "They were changed" if self.changed else "They were left as they are"
            why = "the labels err evenly, but errors that vary"
            if audit.unknown_outcomes is not None:
                why = "unseen rows are just like seen ones, but a selection that went by more"
            return (
                f"These scores are miscalibrated if {why} "
                f"could look the same. {done}: this corrector {self.rule}. About "
                f"{audit.gold_labels_needed:,} gold labels would settle it.",
            )
        if self.changed == audit.miscalibrated:
            return ()
        p_value = f"(p = {audit.p_value:.2g})"
        if self.changed:
            return (
                f"An audit of these labels finds no fault {p_value}, yet the scores were changed. "
                f"An audit accuses only when chance is ruled out, whereas this corrector "
                f"{self.rule}. Compare the two scores on other rows.",
            )
        why = f"An audit asks only whether something is wrong, whereas this corrector {self.rule}."
        if self.weights_trimmed:
            why += " It also trims the heaviest weights, which the audit takes in full."
        return (
            f"An audit of these labels finds a fault {p_value}, yet the scores were left as they "
            f"are. {why} More labels would show which change helps.",
        )
