"""The one encoding of cheap signals: each column becomes a few levels, and each level some terms.

A number keeps its distinct values if they are few, and is otherwise cut at quantiles. Text keeps
its commonest values. A gap is a level of its own. The levels depend only on how often each value
occurs, so they never depend on a label, and can be found from a table in batches.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.arrays import Floats, Ints, TableLike, chunks
from wlmc.inputs.classes import Classes, Target, found_among, is_target, of_target
from wlmc.inputs.design import totals_by
from wlmc.inputs.distributions import as_floats, is_numeric
from wlmc.inputs.groups.values import as_text

# The values of these constants are judgements.

#: The most cheap columns. Each brings up to about 40 terms to a regression on few labels.
MAX_SIGNALS = 100
#: Text keeps this many values, and pools the rest. Numbers with more distinct values are cut at
#: quantiles. More levels would keep more detail, and leave fewer labels in each.
MOST_LEVELS = 30
#: Those quantiles: every 4%, and more finely in the tails, where a rare class lies.
TAIL_QUANTILES = np.array([0.001, 0.003, 0.01, 0.02])
LEVEL_QUANTILES = np.concatenate([TAIL_QUANTILES, np.arange(1, 25) / 25, 1 - TAIL_QUANTILES[::-1]])
#: A probability that is a term is first clipped to this far from 0 and 1. That bounds its logit by
#: 6.9, so that a stated certainty is not taken at its word.
TERM_PROBABILITY_MARGIN = 1e-3
#: Standardised values are clipped to so many standard deviations, lest an outlier decide m.
MOST_DEVIATIONS = 5.0
#: A column holds votes if this share of its values name a class. A judge may garble a few.
LEAST_VOTE_SHARE = 0.9
#: With up to this many classes, as with grades, it also matters which other class got the vote.
FEW_CLASSES = 5


@dataclass(frozen=True)
class Signal:
    """The encoding of one cheap column. Its last level is "missing".

    Attributes
    ----------
    name : the column's.
    names : (levels,) the levels'.
    values, ends : (levels − 1,) for a number, each level's mean and greatest value. Else None.
    main : (levels, terms) the terms of its main effect. For a number they are its value on one or
        two scales, standardised. For text they are a centred indicator of each level.
    detail : (levels, terms) for a number with over two levels, a centred indicator of each, which
        lets its effect depart from a line. Other signals have no such terms.
    """

    name: str
    names: list[str]
    values: Floats | None
    ends: Floats | None
    main: Floats
    detail: Floats

    @classmethod
    def of(
        cls, name: str, column: pd.Series, counts: Ints | None = None, has_unit: bool = False
    ) -> Self:
        """The encoding of this column. ``counts`` says how many rows each entry stands for.

        A column that ``has_unit`` is never taken for a probability, since its unit must not matter.
        """
        values = ends = None
        if is_numeric(column) or pd.api.types.infer_dtype(column) == "boolean":
            distinct, rows_by_value, missing_rows = counted_numbers(as_floats(column), counts)
            values, ends, sizes = levels_of_numbers(distinct, rows_by_value)
            names = [f"{value:.3g}" for value in values]
        else:
            codes, distinct = pd.factorize(column)
            # A gap has the code −1, so its count comes first.
            rows_by_code = np.bincount(codes + 1, counts, len(distinct) + 1)
            missing_rows = rows_by_code[0]
            names, sizes = levels_of_text([as_text(value) for value in distinct], rows_by_code[1:])

        share = np.append(sizes, missing_rows) / (sizes.sum() + missing_rows)
        indicators = (np.eye(len(share)) - share)[:, share > 0]
        no_terms = indicators[:, :0]
        if values is None:
            main = indicators
            detail = no_terms
        else:
            on_scales = scales(values, share, has_unit)
            main = np.column_stack([standardised(scale, share) for scale in on_scales])
            detail = indicators if np.count_nonzero(share) > 2 else no_terms
        return cls(name, [*names, "missing"], values=values, ends=ends, main=main, detail=detail)

    def levels(self, column: pd.Series) -> Ints:
        """(rows,) each row's level. Text that is not among the named levels gets `MOST_LEVELS`."""
        missing = len(self.names) - 1
        if column.dtype == bool and missing == 2:
            # False and True are the levels 0 and 1, so no copy is needed.
            return np.asarray(column.to_numpy().view(np.uint8))
        if self.ends is not None:
            numbers = as_floats(column)
            level = np.isnan(numbers) * np.uint8(missing)
            for rows in chunks(len(level)):  # For so few ends, counting is faster than a search.
                level[rows] += (numbers[rows] > self.ends[:-1, None]).sum(axis=0, dtype=np.uint8)
            return np.asarray(level)
        codes, distinct = pd.factorize(column)
        named = self.names[: min(missing, MOST_LEVELS)]
        level_by_name = {name: level for level, name in enumerate(named)}
        level_by_code = [level_by_name.get(as_text(value), MOST_LEVELS) for value in distinct]
        # A gap has the code −1, which picks the last entry.
        return np.array([*level_by_code, missing], np.uint8)[codes]

    def main_terms(self, column: pd.Series) -> Floats:
        """(rows, terms). New text counts as "any other" if that is a level, and else as missing."""
        return self.main.take(self.levels(column), axis=0, mode="clip")


def level_ends(sizes: Ints | Floats) -> Ints:
    """The positions of the `LEVEL_QUANTILES` among rising values that have these counts."""
    return np.unique(np.searchsorted(sizes.cumsum(), LEVEL_QUANTILES * sizes.sum()))


def counted_numbers(numbers: Floats, counts: Ints | None) -> tuple[Floats, Floats, float]:
    """The distinct numbers in rising order, the rows that have each, and the rows with a gap."""
    if counts is None:
        distinct, sizes = np.unique(numbers, return_counts=True)
    else:
        distinct, position = np.unique(numbers, return_inverse=True)
        sizes = np.bincount(position, counts, len(distinct))
    # A gap is sorted last.
    present = np.searchsorted(distinct, np.nan)
    return distinct[:present], sizes[:present].astype(float), float(sizes[present:].sum())


def levels_of_numbers(values: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
    """Each level's mean, greatest value and number of rows, from the `counted_numbers`."""
    if len(values) <= MOST_LEVELS:
        return values, values, sizes
    last_of_level = np.union1d(level_ends(sizes), len(values) - 1)
    level = np.repeat(np.arange(len(last_of_level)), np.diff(last_of_level, prepend=-1))
    level_sizes = totals_by(level, sizes)
    means = totals_by(level, values * sizes) / level_sizes
    return means, values[last_of_level], level_sizes


def levels_of_text(distinct: list[str], counts: Ints | Floats) -> tuple[list[str], Floats]:
    """Each level's name and number of rows, the commonest first."""
    sizes = pd.Series(counts, distinct, float).groupby(level=0).sum()
    sizes = sizes.sort_values(ascending=False, kind="stable")
    if len(sizes) <= MOST_LEVELS:
        return list(sizes.index), sizes.to_numpy()
    common, others = np.split(sizes.to_numpy(), [MOST_LEVELS])
    return [*sizes.index[:MOST_LEVELS], "any other"], np.append(common, others.sum())


def scales(values: Floats, share: Floats, has_unit: bool) -> list[Floats]:
    """The levels' values, on each scale on which a number's effect might be a straight line.

    Beside the value itself, that is a probability's logit, or any other number's mid-rank.
    ``share`` is each level's share of the rows, with that of "missing" last.
    """
    if len(values) <= 2:
        return [values]
    if values.min() >= 0 and values.max() <= 1 and not has_unit:
        return [values, clipped_logit(values)]
    mid_ranks = share[:-1].cumsum() - share[:-1] / 2
    return [values, mid_ranks]


def clipped_logit(probability: Floats) -> Floats:
    """The logit of a probability that serves as a term."""
    margin = TERM_PROBABILITY_MARGIN
    return np.asarray(logit(probability.clip(margin, 1 - margin)))


def standardised(values: Floats, share: Floats) -> Floats:
    """(levels,) (value − mean) / standard deviation over the rows, and then a 0 for "missing"."""
    if len(values) < 2:
        return np.zeros(len(share))
    centred = values - np.average(values, weights=share[:-1])
    deviation = np.sqrt(np.average(centred**2, weights=share[:-1]))
    return np.append((centred / deviation).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS), 0)


@dataclass(frozen=True)
class ClassSignals:
    """Which cheap columns refer to the classes, where there are several.

    Attributes
    ----------
    votes : the columns whose values name a class.
    by_class : a column for each class, in their order, if there are numbers under the classes'
        names, such as a judge's probabilities. Else it is empty.
    """

    classes: Classes
    votes: list[str]
    by_class: list[str]

    @classmethod
    def of(cls, cheap: pd.DataFrame, classes: Classes) -> Self:
        """Tell the kinds of column apart, by their values and their names."""
        votes = [name for name, column in cheap.items() if holds_votes(column, classes)]
        by_class = columns_named_for(classes, cheap)
        if set(by_class) <= set(votes) and not classes.is_named:
            # An array with as many voters as classes has columns that only look like the classes'.
            return cls(classes, votes, [])
        return cls(classes, [name for name in votes if name not in by_class], by_class)

    def ordinary_columns(self, cheap: pd.DataFrame) -> list[str]:
        """The columns that are encoded as they stand. With few classes, the votes are too."""
        read_by_class = set(self.by_class)
        if len(self.classes) > FEW_CLASSES:
            read_by_class.update(self.votes)
        return [name for name in cheap if name not in read_by_class]

    def in_event(self, cheap: pd.DataFrame, target: Target) -> pd.DataFrame:
        """The cheap signals of the binary event that a row's class is the target."""
        columns = {name: cheap[name].array for name in self.ordinary_columns(cheap)}
        for name in self.votes:
            vote = self.classes.lookup(cheap[name])
            columns[f"{name} agrees"] = np.where(vote < 0, np.nan, is_target(vote, target))
        if self.by_class:
            table = np.array([as_floats(cheap[name]) for name in self.by_class]).T
            columns["the class's cheap value"] = of_target(table, target)
        return pd.DataFrame(columns, cheap.index)


def holds_votes(column: pd.Series, classes: Classes) -> bool:
    """Whether nearly all of the column's values name a class."""
    present = column.dropna()
    return len(present) > 0 and bool((classes.lookup(present) >= 0).mean() >= LEAST_VOTE_SHARE)


def columns_named_for(classes: Classes, cheap: pd.DataFrame) -> list[str]:
    """The numeric column of each class, or none. A shared prefix or suffix is overlooked."""
    numeric = Classes(tuple(name for name in cheap if is_numeric(cheap[name])))
    columns: list[str] = []
    for wanted, given in product((classes.names, classes.stems), (numeric.names, numeric.stems)):
        positions = found_among(wanted, given)
        if positions.min() >= 0:
            columns = [numeric.names[position] for position in positions]
    return columns


def checked_signals(argument: str, table: TableLike | None, rows: int) -> pd.DataFrame:
    """A user's cheap signals as a frame. None gives one with so many ``rows`` and no columns."""
    if table is None:
        return pd.DataFrame(index=range(rows))
    frame = inputs.as_frame(argument, table, unnamed=argument)
    if frame.shape[1] > MAX_SIGNALS:
        cause = f"has {frame.shape[1]:,} columns, and the limit is {MAX_SIGNALS}"
        raise InputError(argument, cause)
    for name, column in frame.items():
        if is_numeric(column):
            numbers = as_floats(column)
            inputs.refuse_rows(
                f"{argument}[{name!r}]", np.isinf(numbers), "must be finite", numbers
            )
    return frame
