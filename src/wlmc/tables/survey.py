"""The first pass: check the scores and the weights, and find the bands and the groups."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import Floats, Ints, quantile_positions
from wlmc.auditing.settings import Settings
from wlmc.errors import InputError
from wlmc.groups import Grouped, Groups
from wlmc.groups.columns import MAX_VALUES, QUANTILES, Column, too_many_values
from wlmc.labels.design import checked_weights
from wlmc.stats.columns import ENDS, GRID, Columns, given_edges
from wlmc.tables.engines import ROWS, Engine, Query, as_number, total
from wlmc.tables.spread import Spread, Wanted, resolved

#: Nearer than this to 0 or 1, a score's logit is beyond the reach of any band.
NEAR_AN_END = 1e-14
#: A logit beyond this is a probability of 0 or 1 as it is, and some engines refuse to overflow.
LONGEST_LOGIT = 700.0


def logit(scores: nw.Expr) -> nw.Expr:
    inside = scores.clip(NEAR_AN_END, 1 - NEAR_AN_END)
    return (inside / (1 - inside)).log()


def expit(logits: nw.Expr) -> nw.Expr:
    return 1 / (1 + (logits * -1).clip(-LONGEST_LOGIT, LONGEST_LOGIT).exp())


def edges_passed(scores: nw.Expr, edges: Floats) -> nw.Expr:
    return total(as_number(scores >= edge) for edge in edges.tolist())


@contextmanager
def of_column(name: str | None) -> Iterator[None]:
    """For checks of a column's extremes, in which a position means nothing to the user."""
    try:
        yield
    except InputError as error:
        if error.row is None:
            raise
        raise InputError(f"column {name!r}" if name else error.argument, error.cause) from None


def range_query(numbers: nw.Expr) -> Query:
    sums = {"sum": numbers.fill_null(0), "gaps": as_number(numbers.is_null()).cast(nw.Float64)}
    return Query(sums=sums, lows={"low": numbers}, highs={"high": numbers})


def extremes(answer: pd.DataFrame) -> Floats:
    """The least and the greatest value, after a NaN if any is missing. Checks take them as rows."""
    found = answer[["low", "high"]].to_numpy(float)[0]
    return np.append(np.nan, found) if answer["gaps"].item() else found


def for_quartiles(counts: Ints) -> Ints:
    # The two highest values decide where a cut at the top moves to.
    return np.append(quantile_positions(counts, QUANTILES), len(counts) - np.array([1, 2]))


def is_coded(column: Column, spread: Spread) -> bool:
    """Whether the engine works out the groups: the values are too many, or too long for floats."""
    return column.kind == "quantiles" or spread.is_beyond_floats


@dataclass(frozen=True)
class Named:
    """The columns that the user named."""

    score: str
    groups: Sequence[str]
    weight: str | None
    logits: bool


@dataclass(frozen=True)
class Survey:
    """What the later passes need.

    Attributes
    ----------
    scores, weight : each row's. Weights are at most 1, or None if they are equal.
    family, spreads : the groups, of any size, and the values of each of their columns.
    answers, others : to the caller's own queries, and its own spreads.
    """

    engine: Engine
    settings: Settings
    rows: int
    mean_score: float
    scores: nw.Expr
    weight: nw.Expr | None
    columns: Columns
    family: Groups
    spreads: list[Spread]
    answers: Mapping[Any, pd.DataFrame]
    others: Mapping[Any, Spread]

    @classmethod
    def of(
        cls,
        engine: Engine,
        named: Named,
        settings: Settings,
        queries: Mapping[Any, Query],
        others: Mapping[Any, tuple[str, Wanted]],
    ) -> Self:
        """``others`` name the column of each of the ``queries`` that is a `Spread.query`."""
        scores = engine.numbers(named.score)
        scores = expit(scores) if named.logits else scores
        weight = None if named.weight is None else engine.numbers(named.weight)
        fixed_edges = np.union1d(given_edges(settings.witnesses), ENDS)
        steps = {"step": (logit(scores) * GRID).floor(), "bin": edges_passed(scores, fixed_edges)}
        asked: dict[Any, Query] = {
            "scores": range_query(scores),
            "steps": Query(
                steps, lows={"low": scores}, where=None if weight is None else weight > 0
            ),
            **({} if weight is None else {"weights": range_query(weight)}),
        }
        wanted = dict(others)
        for name in named.groups:
            refusal = too_many_values(name, f"more than {MAX_VALUES:,} different values")
            asked["group", name] = Spread.query(engine, name, MAX_VALUES + 1, refusal)
            wanted["group", name] = name, for_quartiles
        answers = engine.answers({**asked, **queries})

        if not (rows := int(answers["scores"][ROWS].sum())):
            raise InputError("source", "has no rows")
        with of_column(named.score):
            inputs.probabilities("score", extremes(answers["scores"]))
        if weight is not None:
            with of_column(named.weight):
                equal = checked_weights(limits := extremes(answers["weights"])) is None
            weight = None if equal else weight / float(limits.max())
        first = {k: (Spread.of(engine, name, answers[k]), w) for k, (name, w) in wanted.items()}
        spreads = resolved(engine, first)
        of_groups = {name: spreads["group", name] for name in named.groups}
        family = Groups.of_columns(
            [Column.of(name, own.values, own.counts) for name, own in of_groups.items()],
            settings.depth,
        )
        for column, own in zip(family.columns, of_groups.values(), strict=True):
            is_decimal = engine.schema[column.name].is_decimal()
            if is_decimal and column.kind == "values" and own.is_beyond_floats:
                cause = "has decimals too long to tell apart as floats. Cast them to text first"
                raise InputError(f"column {column.name!r}", cause)
        # Small intersections may yet be dropped, but the columns' own groups never are.
        settings.check_cells(len(family.basic_names))
        by_step = answers["steps"]
        columns = Columns.of(
            by_step["low"].to_numpy(), settings.witnesses, by_step[ROWS].to_numpy()
        )
        mean = answers["scores"]["sum"].item() / rows
        found = scores, weight, columns, family, list(of_groups.values()), answers, spreads
        return cls(engine, settings, rows, mean, *found)

    def group_keys(self) -> dict[str, nw.Expr]:
        """A value, or if the column `is_coded`, a code."""
        return {
            f"group_{i}": own.lookup(column.codes(own.values))
            if is_coded(column, own)
            else own.column
            for i, (column, own) in enumerate(zip(self.family.columns, self.spreads, strict=True))
        }

    def grouped(self, answer: pd.DataFrame, family: Groups | None = None) -> Grouped:
        """The groups of an answer's entries, from its `group_keys`."""
        family = family or self.family
        codes = [
            answer[key].to_numpy(np.uint8) if is_coded(column, own) else column.codes(answer[key])
            for key, column, own in zip(
                self.group_keys(), family.columns, self.spreads, strict=True
            )
        ]
        return Grouped(family, family.of_codes(codes, len(answer)))

    def large_enough(self, answer: pd.DataFrame) -> Grouped:
        """`grouped`, for an answer that counts all the rows, without small intersections."""
        grouped = self.grouped(answer).of_at_least(self.settings.min_size, answer[ROWS].to_numpy())
        self.settings.check_cells(grouped.membership.n_groups)
        return grouped

    def holds(self, term: Sequence[int]) -> nw.Expr:
        """1 for the rows of the group that intersects these basic groups, and otherwise 0."""
        basic = [
            (column, own, code)
            for column, own in zip(self.family.columns, self.spreads, strict=True)
            for code in range(len(column.group_names))
        ]
        found = None
        for column, own, code in (basic[factor - 1] for factor in term):
            inside = own.lookup(column.codes(own.values) == code)
            found = inside if found is None else found * inside
        return nw.lit(1.0) if found is None else found
