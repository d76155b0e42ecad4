"""Read scores that may be percentages or logits, as probabilities."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from wlmc import inputs
from wlmc.arrays import ColumnLike, Floats
from wlmc.errors import InputError
from wlmc.io import values
from wlmc.io.table import Table, loosely

#: A few logits may all lie in [0, 1]. This many hardly ever do.
MANY_LOGITS = 30


def as_probabilities(name: str, scores: ColumnLike, scale: str) -> Floats:
    """``scale`` is "probability", "percent" or "logit"."""
    if scale == "logit":
        return np.asarray(expit(inputs.numbers(name, scores)))
    if scale == "percent":
        scores = values.from_percent(inputs.numbers(name, scores))
    return inputs.probabilities(name, scores)


def look_like_probabilities(lowest: float, highest: float) -> bool:
    return lowest >= -inputs.ROUNDING and highest <= 1 + inputs.ROUNDING


@dataclass
class Scores:
    """Reads a column of scores from one batch or from several, and then checks their scale.

    ``is_known`` says that more than a flag vouches for the scale: a corrector, or another column.
    """

    name: str
    scale: str = "probability"
    is_known: bool = False
    rows: int = 0
    lowest: float = math.inf
    highest: float = -math.inf

    def __call__(self, table: Table) -> Floats:
        scores, scale = inputs.numbers(self.name, values.numbers(table, self.name)), self.scale
        if scale != "probability" and has_percent_signs(table, self.name):
            if not (self.is_known and scale == "percent"):
                flag = "--percent" if scale == "percent" else "--logits"
                raise InputError(flag, "the scores have a % sign, which is enough: leave it out")
            return as_probabilities(self.name, scores, "probability")
        lowest, highest = float(scores.min()), float(scores.max())
        self.lowest, self.highest = min(self.lowest, lowest), max(self.highest, highest)
        self.rows += len(scores)
        if scale == "probability" and not look_like_probabilities(lowest, highest):
            self._suggest_scale(scores)
        return as_probabilities(self.name, scores, scale)

    def _suggest_scale(self, scores: Floats) -> None:
        """One score out of range is a mistake in that row. Several suggest another scale."""
        below, above = scores < -inputs.ROUNDING, scores > 1 + inputs.ROUNDING
        if np.count_nonzero(below) > 1:
            cause = f"{scores[below][0]} is below 0. If the scores are logits, add --logits"
            inputs.refuse_rows(self.name, below, cause)
        # Scores that only just pass 1 come from a linear model, and are no percentages.
        if np.count_nonzero(above) > 1 and not below.any() and 2 < self.highest <= 100:
            cause = f"{scores[above][0]} is above 1. If the scores are percentages, add --percent"
            inputs.refuse_rows(self.name, above, cause)

    def check(self) -> None:
        """Once all batches have been read: refuse a scale that the scores do not seem to have."""
        if not look_like_probabilities(self.lowest, self.highest):
            return
        cause = f"every score in {self.name!r} lies in [0, 1], as probabilities do"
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


def scores_for(
    name: str, stated: str | None, fitted_on: tuple[str, str] | None, columns: Collection[str]
) -> Scores:
    """For a corrector. The column that it was fitted on has its scale, unless another is stated."""
    if fitted_on is not None:
        fitted_name, scale = fitted_on
        are_two = fitted_name != name and fitted_name in columns and name in columns
        if stated in (None, scale) and loosely(fitted_name) == loosely(name) and not are_two:
            return Scores(name, scale, is_known=True)
    return Scores(name, stated or "probability")


def on_their_scales(table: Table, names: Sequence[str], scale: str) -> list[Scores]:
    """For several models' scores, of which some may be probabilities, as corrected scores are.

    Those are the columns within [0, 1]. The percentages of a rare outcome can lie there too, and
    are told by their mean, which is nearer to the other percentages' than to a hundredth of that.
    """
    with table.naming_rows():
        found = {name: inputs.numbers(name, values.numbers(table, name)) for name in names}
    within = [n for n in names if look_like_probabilities(found[n].min(), found[n].max())]
    if scale == "probability" or len(within) == len(names):
        return [Scores(name, scale) for name in names]
    if scale == "percent":
        mean = np.mean([found[name].mean() for name in names if name not in within])
        within = [n for n in within if found[n].mean() < mean / 10 or has_percent_signs(table, n)]
    return [Scores(n, "probability" if n in within else scale, is_known=True) for n in names]
