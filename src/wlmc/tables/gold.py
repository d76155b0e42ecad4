"""`Gold` on an engine. The checked rows come back, and the engine works out the others' guesses."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import Floats, Ints, lower_quantiles, quantile_positions
from wlmc.auditing.evidence import Digested
from wlmc.auditing.settings import Settings
from wlmc.errors import InputError
from wlmc.groups import Grouped
from wlmc.labels import Gold
from wlmc.labels.gold import labels as rules
from wlmc.labels.gold.balance import SCORE_STEPS, WEIGHT_CUTS, Tallies
from wlmc.labels.gold.guess import (
    REACH,
    Guess,
    Predictors,
    centred_logits,
    cross_fitted,
    middle_of,
)
from wlmc.labels.gold.signals import MAX_SIGNALS, Signal, level_ends
from wlmc.stats import pooled
from wlmc.stats.columns import band_of
from wlmc.stats.digest import Factors
from wlmc.tables import atoms
from wlmc.tables.engines import ROWS, Engine, Expressions, Query, TooManyEntries, as_number, total
from wlmc.tables.regimes import Regime
from wlmc.tables.spread import Spread, Wanted
from wlmc.tables.survey import Named, Survey, expit, extremes, logit, of_column, range_query

MAX_CHECKED, MAX_SIGNAL_VALUES = 1_000_000, 100_000
CHECKED = "checked"


def gold_evidence(engine: Engine, named: Named, settings: Settings, regime: Regime) -> Digested:
    cheap = columns_of(regime)[1]
    regime = regime.narrowed()
    table = GoldTable.surveyed(engine, named, settings, regime)
    given = {f"given_{i}": engine.column(name) for i, name in enumerate(regime.columns)}
    answers = engine.answers(table.queries(given))
    survey, checked = table.survey, answers[CHECKED]
    regime.check_passes(engine.head(regime.columns))
    rows = checked[list(given)].set_axis(regime.columns, axis=1)
    regime.check_passes(rows)
    for name, spread in zip(cheap.values(), table.spreads, strict=True):
        regime.check_passes(with_each(rows, name, spread.values))
    checked = checked.loc[checked.index.repeat(checked[ROWS])].reset_index(drop=True)
    everyone = survey.large_enough(answers["groups"])
    guess, estimates = table.fitted(checked, everyone, answers)

    observed = atoms.Observed(estimate=table.guessed(guess, everyone), chance=table.chance)
    factors = observed.factors(survey)
    others = atoms.summed_atoms(survey, observed, where=~table.is_checked).assign(checked=False)
    both = pd.concat([others, table.as_atoms(checked, estimates, factors)], ignore_index=True)
    kind, kinds = atoms.kinds_of(both, [CHECKED])
    family, digest = atoms.digest_of(survey, factors, both, kind)
    imbalance = table.tallies(everyone, answers).imbalance(family.names, table.signals)
    labels = Gold.of_kinds(kinds[CHECKED].to_numpy(bool), imbalance)
    return Digested(settings, family, pooled(labels, digest), digest)


def with_each(rows: pd.DataFrame, name: str, values: pd.Series) -> pd.DataFrame:
    """A row for each of a column's values, with the other columns taken from some real rows."""
    repeated = rows.iloc[np.arange(len(values)) % len(rows)].reset_index(drop=True)
    repeated[name] = values
    return repeated


@dataclass(frozen=True)
class GoldTable:
    """A surveyed table, with its labels and chances as expressions.

    Attributes
    ----------
    is_checked : whether a row has a label and any weight.
    signals, spreads, levels : each signal, its values, and the level of each of those.
    """

    survey: Survey
    y: nw.Expr
    is_checked: nw.Expr
    chance: nw.Expr
    mean_chance: float | None
    signals: list[Signal]
    spreads: list[Spread]
    levels: list[Ints]

    @classmethod
    def surveyed(cls, engine: Engine, named: Named, settings: Settings, regime: Regime) -> Self:
        y_name, cheap, chance_name, stated = columns_of(regime)
        y = engine.numbers(y_name)
        counts = as_number(y.is_null() | True).cast(nw.Float64)
        if named.weight is not None:
            counts = as_number(engine.numbers(named.weight) > 0).cast(nw.Float64)
        not_labels = InputError(f"column {y_name!r}", "must be 0, 1 or missing")
        queries: dict[Any, Query] = {
            "y": Query({"y": y}, {"n": counts}, most=3, refusal=not_labels)
        }
        spread: dict[Any, tuple[str, Wanted]] = {
            ("cheap", own): (name, level_ends) for own, name in cheap.items()
        }
        if named.weight is not None:
            spread["weight"] = named.weight, lambda sizes: quantile_positions(sizes, WEIGHT_CUTS)
        for key, (name, _) in spread.items():
            cause = f"has over {MAX_SIGNAL_VALUES:,} different values, like an identifier"
            refusal = TooManyEntries(f"cheap[{name!r}]", cause)
            queries[key] = Spread.query(engine, name, MAX_SIGNAL_VALUES, refusal)
        if chance_name is not None:
            queries["chance"] = range_query(engine.numbers(chance_name))
            queries["due"] = Query(sums={"due": engine.numbers(chance_name) * counts})
        survey = Survey.of(engine, named, settings, queries, spread)

        by_label = survey.answers["y"]
        with of_column(y_name):
            labeled = by_label[inputs.binary_with_gaps("y", by_label["y"])[1]]
        rules.check_enough(int(labeled[ROWS].sum()))
        rules.check_weighted(int(labeled["n"].sum()), int(labeled[ROWS].sum()))
        with of_column(chance_name):
            if chance_name is None:
                stated = labeled["n"].sum() / by_label["n"].sum() if stated is None else stated
                rules.check_chances(np.array([inputs.fraction("chance", stated, closed=True)]))
                chance, due = counts * 0 + float(stated), stated * by_label["n"].sum()
            else:
                limits = inputs.probabilities("chance", extremes(survey.answers["chance"]))
                rules.check_chances(limits)
                chance, due = engine.numbers(chance_name), survey.answers["due"]["due"].item()
        is_even = chance_name is None and survey.weight is None
        spreads = [survey.others["cheap", name] for name in cheap]
        with of_column(None):
            read = [Signal.of(n, s.values, s.counts) for n, s in zip(cheap, spreads, strict=True)]
        signals, levels = [signal for signal, _ in read], [level for _, level in read]
        is_checked, mean_chance = (
            ~y.is_null() & (counts > 0),
            None if is_even else due / survey.rows,
        )
        return cls(survey, y, is_checked, chance, mean_chance, signals, spreads, levels)

    @property
    def centred(self) -> nw.Expr:
        return (logit(self.survey.scores) - middle_of(self.survey.mean_score)).clip(-REACH, REACH)

    def level_keys(self) -> dict[str, nw.Expr]:
        pairs = enumerate(zip(self.spreads, self.levels, strict=True))
        return {f"level_{i}": own.lookup(level) for i, (own, level) in pairs}

    def queries(self, given: Expressions) -> dict[str, Query]:
        """The checked rows with the ``given`` columns, and what `Tallies` and `Predictors` need."""
        survey, due = self.survey, self.chance
        step = (self.centred.clip(-SCORE_STEPS, SCORE_STEPS) + SCORE_STEPS).floor()
        levels = {"steps": step, **self.level_keys()}
        own = {"f": survey.scores, "y": self.y, "chance": self.chance}
        if survey.weight is not None:
            due, weights = due * as_number(survey.weight > 0), survey.others["weight"]
            values = weights.values.to_numpy(float)
            cuts = lower_quantiles(values, WEIGHT_CUTS, weights.counts)
            levels["weights"], own["w"] = (
                weights.lookup(np.searchsorted(cuts, values)),
                survey.weight,
            )
        if self.mean_chance is not None:
            levels["chances"] = as_number(due > self.mean_chance)
        seen = as_number(self.is_checked).cast(nw.Float64)
        sums = {"due": due, "seen": seen, "leaning": self.centred}
        too_many = TooManyEntries("y", f"has over {MAX_CHECKED:,} gold labels, which is the limit")
        keys = {**own, **given, **survey.group_keys(), **self.level_keys()}
        return {
            CHECKED: Query(keys, where=self.is_checked, most=MAX_CHECKED, refusal=too_many),
            "groups": Query(
                survey.group_keys(), sums, most=atoms.MAX_ATOMS, refusal=atoms.TOO_MANY_ATOMS
            ),
            **{name: Query({"level": level}, sums) for name, level in levels.items()},
        }

    def tallies(self, everyone: Grouped, answers: dict[str, pd.DataFrame]) -> Tallies:
        def tally(name: str, size: int) -> Floats:
            return by_level(answers[name], size, [ROWS, "due", "seen"])

        members, by_entry = everyone.membership, answers["groups"][[ROWS, "due", "seen"]]
        by_pattern = by_entry.groupby(members.pattern).sum().to_numpy(float).T
        return Tallies(
            members.sum_patterns(by_pattern),
            tally("steps", 2 * SCORE_STEPS + 1),
            [tally(k, len(s.names)) for k, s in zip(self.level_keys(), self.signals, strict=True)],
            tally("chances", 2) if "chances" in answers else None,
            tally("weights", len(WEIGHT_CUTS) + 1) if "weights" in answers else None,
        )

    def fitted(
        self, checked: pd.DataFrame, everyone: Grouped, answers: dict[str, pd.DataFrame]
    ) -> tuple[Guess, Floats]:
        """The guess for the other rows, and each checked row's estimate of its label."""
        scores, y, chance = (checked[name].to_numpy(float) for name in ("f", "y", "chance"))
        weight = checked["w"].to_numpy(float) if "w" in checked else None
        middle, keys = middle_of(self.survey.mean_score), list(self.level_keys())
        predictors = Predictors(
            centred_logits(scores, middle),
            self.survey.grouped(checked, everyone.family).membership,
            self.signals,
            checked[keys].to_numpy(np.uint8),
            middle,
            everyone.membership.sizes(answers["groups"][ROWS].to_numpy()) / self.survey.rows,
            [
                by_level(answers[key], len(signal.names), ["leaning"])[0]
                for key, signal in zip(keys, self.signals, strict=True)
            ],
        )
        ties = [scores, chance, *([] if weight is None else [weight])]
        guess, unseen = cross_fitted(predictors, np.arange(len(y)), y == 1, weight, None, ties)
        return guess, unseen + (y - unseen) / chance

    def guessed(self, guess: Guess, everyone: Grouped) -> nw.Expr:
        """`Predictors.guesses`, as an expression."""

        def looked_up(tables: list[Floats]) -> list[nw.Expr]:
            signals = zip(self.spreads, self.levels, tables, strict=True)
            return [own.lookup(table[level]) for own, level, table in signals]

        constant, *others = guess.of_groups.tolist()
        terms = zip(everyone.family.terms[1:], others, strict=True)
        of_groups = [self.survey.holds(term) * own for term, own in terms if own]
        shift = total([*of_groups, *looked_up(guess.shifts)], constant)
        return expit(total(looked_up(guess.stretches), float(guess.stretch)) * self.centred + shift)

    def as_atoms(self, checked: pd.DataFrame, estimates: Floats, factors: Factors) -> pd.DataFrame:
        """Each checked row as an atom of its own."""
        f = checked["f"].to_numpy(float)
        known = {"f": f, "e": estimates - f, "g": 1 / checked["chance"].to_numpy(float)}
        keys: dict[str, Any] = {ROWS: 1, CHECKED: True}
        keys[atoms.SLOT] = band_of(f, np.sort(np.append(self.survey.columns.edges, 0.5)))
        if factors.weight:
            known |= {"w": checked["w"].to_numpy(float), "c": np.ones(len(f))}
            keys[atoms.SIDE] = (known["e"] > 0).astype(int)
        sums, largest = atoms.moments_of(factors, known)
        return checked[list(self.survey.group_keys())].assign(**keys, **sums, **largest)


def by_level(answer: pd.DataFrame, size: int, names: list[str]) -> Floats:
    """(names, levels)."""
    level = answer["level"].to_numpy(float).round().astype(int)
    return np.array([np.bincount(level, answer[name], size) for name in names], dtype=float)


def columns_of(regime: Regime) -> tuple[str, Mapping[str, str], str | None, Any]:
    """The columns of the labels, the signals and the chances, and any chance that all rows had."""
    passed = regime.passed
    for name, value in regime.fixed.items():
        if value is not None and not (name == "chance" and isinstance(value, Real)):
            raise InputError(
                "supervision",
                f"must give Gold its {name} as it stands in the label columns. "
                "Work out any other column in the table first",
            )
    if len(cheap := passed.get("cheap", {})) > MAX_SIGNALS:
        raise InputError("cheap", f"has {len(cheap):,} columns, and the limit is {MAX_SIGNALS}")
    (y,), chance = passed["y"].values(), next(iter(passed.get("chance", {}).values()), None)
    return y, cheap, chance, regime.fixed.get("chance")
