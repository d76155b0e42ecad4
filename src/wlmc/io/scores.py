"""Read scores that may be percentages or logits, as probabilities. Amounts stay as they are."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.arrays import ColumnLike, Floats
from wlmc.inputs.classes import normalised
from wlmc.io import values
from wlmc.io.columns import stored_numbers
from wlmc.io.table import Table, loosely

#: A few logits may all lie in [0, 1]. This many hardly ever do.
MANY_LOGITS = 30


def look_like_probabilities(lowest: float, highest: float) -> bool:
    return lowest >= -inputs.ROUNDING and highest <= 1 + inputs.ROUNDING


def title_of(names: Sequence[str]) -> str:
    """What messages call a model's columns."""
    return ",".join(names if len(names) <= 3 else [names[0], "...", names[-1]])


@dataclass
class Scores:
    """Reads a model's scores from one batch or from several, and then checks their scale.

    Attributes
    ----------
    names : one column, or one for each class.
    scale : "probability", "percent", "logit" or "amount".
    is_known : whether more than a flag vouches for the scale: a corrector, or another column.
    """

    names: Sequence[str]
    scale: str = "probability"
    is_known: bool = False
    rows: int = 0
    lowest: float = math.inf
    highest: float = -math.inf

    def __call__(self, table: Table) -> pd.DataFrame:
        self.rows += len(table)
        return self._converted({name: self._read(table, name) for name in self.names})

    def as_probabilities(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self._converted({name: self._numbers(name, frame[name]) for name in self.names})

    def _numbers(self, name: str, column: ColumnLike) -> Floats:
        read = inputs.numbers if self.scale == "amount" else inputs.decimals
        return read(name, column)

    def _converted(self, columns: dict[str, Floats]) -> pd.DataFrame:
        if self.scale == "amount":
            return pd.DataFrame({n: inputs.finite_amounts(n, columns[n]) for n in self.names})
        first, *others = (columns[name] for name in self.names)
        found = np.array([first, *others]).T if others else first[:, None]
        if self.scale == "logit":
            found = np.asarray(inputs.Logits(found).probabilities).reshape(found.shape)
        elif self.scale == "percent":
            found = values.from_percent(found)
        checked = {n: inputs.probabilities(n, found[:, at]) for at, n in enumerate(self.names)}
        if len(self.names) > 1:
            normalised(title_of(self.names), found.copy(), inputs.IF_SEVERAL_LABELS)
        return pd.DataFrame(checked, copy=False)

    def _read(self, table: Table, name: str) -> Floats:
        scores = self._numbers(name, stored_numbers(table, name))
        if self.scale in ("percent", "logit") and has_percent_signs(table, name):
            if not (self.is_known and self.scale == "percent"):
                flag = "--percent" if self.scale == "percent" else "--logits"
                raise InputError(flag, "the scores have a % sign, which is enough: leave it out")
            scores = 100 * scores
        lowest, highest = float(scores.min()), float(scores.max())
        self.lowest, self.highest = min(self.lowest, lowest), max(self.highest, highest)
        if self.scale == "probability" and not look_like_probabilities(lowest, highest):
            self._suggest_scale(name, scores)
        return scores

    def _suggest_scale(self, name: str, scores: Floats) -> None:
        """In place of the library's advice, which names no flag."""
        below, above = scores < -inputs.ROUNDING, scores > 1 + inputs.ROUNDING
        scale = inputs.likely_scale(scores)
        if not inputs.may_be_amounts(scores):
            return
        by_scale = {
            "logit": ". If the scores are logits, add --logits",
            "percent": ". If the scores are percentages, add --percent",
        }
        is_low = scale == "logit" or not above.any()
        bad, beyond = (below, "below 0") if is_low else (above, "above 1")
        advice = (
            f"{by_scale.get(scale, '')}. If they predict an amount, such as a cost, add --amounts"
        )
        inputs.refuse_rows(name, bad, f"{scores[bad][0]} is {beyond}{advice}")

    def check(self) -> None:
        """Once all batches have been read: refuse a scale that the scores do not seem to have."""
        if not look_like_probabilities(self.lowest, self.highest):
            return
        cause = f"every score in {title_of(self.names)!r} lies in [0, 1], as probabilities do"
        if self.scale == "percent" and not self.is_known:
            raise InputError("--percent", f"{cause}. If they are, leave this flag out")
        if self.scale == "logit" and self.rows >= MANY_LOGITS:
            if self.is_known:
                cause += ", but the corrector was fitted on logits in that column"
                raise InputError("--score", f"{cause}. Give probabilities another name")
            raise InputError("--logits", f"{cause}. If they are, leave this flag out")


def has_percent_signs(table: Table, name: str) -> bool:
    if pa.types.is_floating(table.column(name).type):
        return False
    return bool(pc.any(pc.match_substring(table.column(name).cast(pa.string()), "%")).as_py())


def as_names(score: str | Sequence[str]) -> list[str]:
    return [score] if isinstance(score, str) else list(score)


def scores_for(
    names: Sequence[str],
    stated: str | None,
    fitted_on: tuple[str | Sequence[str], str] | None,
    columns: Collection[str],
    are_amounts: bool,
) -> Scores:
    """For a corrector. The columns that it was fitted on have their scale, unless one is stated."""
    if stated is not None and are_amounts != (stated == "amount"):
        fitted_kind = "amounts" if are_amounts else "probabilities"
        cause = f"cannot be on the {stated} scale, since the corrector was fitted on {fitted_kind}"
        raise InputError("score", cause)
    if are_amounts:
        if len(names) > 1:
            raise InputError("score", "must be one column, as the corrector was fitted on amounts")
        return Scores(names, "amount", is_known=True)
    if fitted_on is not None:
        fitted, scale = set(as_names(fitted_on[0])), fitted_on[1]
        are_others = fitted != set(names) and fitted.union(names) <= set(columns)
        are_alike = set(map(loosely, fitted)) == set(map(loosely, names))
        if stated in (None, scale) and are_alike and not are_others:
            return Scores(names, scale, is_known=True)
    return Scores(names, stated or "probability")


def on_their_scales(table: Table, models: Sequence[Sequence[str]], scale: str) -> list[Scores]:
    """For several models' scores, of which some may be probabilities, as corrected scores are.

    Those are the columns within [0, 1]. The percentages of a rare outcome can lie there too, and
    are told by their mean, which is nearer to the other percentages' than to a hundredth of that.
    """
    if scale in ("probability", "amount"):
        return [Scores(names, scale) for names in models]
    with table.naming_rows():
        found = [np.array([inputs.numbers(n, values.numbers(table, n)) for n in m]) for m in models]
    within = np.array([look_like_probabilities(each.min(), each.max()) for each in found])
    if within.all():
        return [Scores(names, scale) for names in models]
    if scale == "percent":
        means = np.array([each.mean() for each in found])
        has_signs = np.array([has_percent_signs(table, names[0]) for names in models])
        within &= (means < means[~within].mean() / 10) | has_signs
    scales = np.where(within, "probability", scale).tolist()
    return [Scores(*model, is_known=True) for model in zip(models, scales, strict=True)]
