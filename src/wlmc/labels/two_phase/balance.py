"""The check of balance: were the checked rows drawn with the chances that were stated?

In any set of rows that is defined without the labels, about Σξ rows should have been checked. The
sets are the groups, the strata, each level of each signal, and the rows above and below cuts in
the score, in the chance, in the weight and in each numeric signal. Each set's count is compared
with a binomial law, under Bonferroni's correction. The check is our own construction.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betainc

from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.design import Design, totals_by
from wlmc.inputs.sources import added
from wlmc.models.outcome.logistic import Covariates
from wlmc.models.outcome.signals import Signal

# The values of these constants are judgements.

#: The chance that a proper draw fails the check. It is small, since a failure voids the verdict.
FALSE_IMBALANCE_RATE = 0.002
#: Scores are cut at whole logits from the logit of the mean score, up to this many either way.
SCORE_STEPS = 3
#: Sampling weights are cut at these quantiles, with one more among the heavy rows.
WEIGHT_QUANTILES = (0.25, 0.5, 0.75, 0.9)


class BalanceCuts(NamedTuple):
    """Where the chances are cut (at their mean), and the weights. None if there are none."""

    chance: Floats | None
    weight: Floats | None


@dataclass(frozen=True)
class Balance:
    """Tables of (3, levels): each level's rows, its Σξ, and the number that were checked.

    Attributes
    ----------
    groups : the table by group.
    signals : for each signal, the table by its levels.
    strata : the table by stratum, if there are strata.
    ordered : tables by range of the score, and of the chance and the weight if those are given.
    clusters : the `cluster_sums`, if there are clusters.
    """

    groups: Floats
    signals: list[Floats]
    strata: Floats | None
    ordered: dict[str, Floats]
    clusters: Floats | None

    @classmethod
    def of(
        cls,
        covariates: Covariates,
        signals: list[Signal],
        *,
        pattern_rows: Ints,
        chance: Floats,
        checked: Ints,
        design: Design,
        cuts: BalanceCuts,
    ) -> Self:
        """The counts in one batch.

        ``pattern_rows`` is the number of rows in each pattern of groups, ``chance`` is each row's
        ξ, and ``checked`` holds the checked rows' positions.
        """
        if design.weight is not None:
            chance = np.where(design.weight > 0, chance, 0)
        # One number that is broadcast over the rows need not be summed.
        is_one_number = chance.strides == (0,)

        def completed(rows: Ints, level: Ints) -> Floats:
            """The table, from its first line and each row's level."""
            expected = rows * chance[0] if is_one_number else totals_by(level, chance, len(rows))
            observed = np.bincount(level[checked], minlength=len(rows))
            return np.stack([rows, expected, observed])

        def table(level: Ints, n_levels: int) -> Floats:
            return completed(np.bincount(level, minlength=n_levels), level)

        def table_by_range(values: Floats, edges: Floats) -> Floats:
            return table(np.searchsorted(edges, values), len(edges) + 1)

        logits = covariates.centred_logit.clip(-SCORE_STEPS, SCORE_STEPS)
        score_step = (logits + SCORE_STEPS).astype(np.uint8)
        ordered = {"score": table(score_step, 2 * SCORE_STEPS + 1)}
        if cuts.chance is not None:
            ordered["stated chance"] = table_by_range(chance, cuts.chance)
        if cuts.weight is not None and design.weight is not None:
            ordered["weight"] = table_by_range(design.weight, cuts.weight)

        strata = None
        if design.stratum is not None:
            strata = table(design.stratum, design.stratum.max() + 1)
        membership = covariates.membership
        return cls(
            groups=membership.sum_patterns(completed(pattern_rows, membership.pattern)),
            signals=[
                table(level, len(signal.names))
                for signal, level in zip(signals, covariates.levels, strict=True)
            ],
            strata=strata,
            ordered=ordered,
            clusters=cluster_sums(design.cluster, chance, checked),
        )

    def __add__(self, other: Self) -> Self:
        """The counts of two batches. Rows in batches have no strata, and split no cluster."""
        return replace(
            self,
            groups=self.groups + other.groups,
            signals=added(self.signals, other.signals),
            ordered=added(self.ordered, other.ordered),
            clusters=added(self.clusters, other.clusters),
        )

    @property
    def design_effect(self) -> float:
        """About how many rows were checked at a time: Σ(Oₖ − cEₖ)² / Σξ(1 − ξ), and at least 1.

        c makes ΣcEₖ = ΣOₖ. The divisor is the variance of independent draws, taken as at least 1.
        """
        if self.clusters is None:
            return 1.0
        observed_squares, products, expected_squares, variance_if_independent = self.clusters
        _, expected, observed = self.ordered["score"].sum(axis=1)
        scale = observed / expected
        squares = observed_squares - 2 * scale * products + scale**2 * expected_squares
        return max(float(squares / max(variance_if_independent, 1)), 1.0)

    def sets_of_rows(
        self, group_names: list[str], signals: list[Signal]
    ) -> Iterator[tuple[list[str], Floats]]:
        """Every set of rows that is tested: some sets' descriptions at a time, and their table."""
        yield [f"rows of {name!r}" for name in group_names], self.groups
        for name, table in self.ordered.items():
            yield above_and_below(table, name)
        for signal, table in zip(signals, self.signals, strict=True):
            yield [f"rows with {signal.name} = {name}" for name in signal.names], table
            if signal.values is not None and len(signal.values) > 2:
                without_missing = table[:, :-1]
                yield above_and_below(without_missing, signal.name)
        if self.strata is not None:
            yield ["rows of one stratum"] * self.strata.shape[1], self.strata

    def contradiction(
        self, group_names: list[str], signals: list[Signal], n_events: int
    ) -> str | None:
        """A sentence about the least likely count, or None if chance can explain them all.

        The counts are first divided by the design effect. Bonferroni's correction is for both
        tails of every set, in each of the ``n_events`` events that make this check.
        """
        sets = list(self.sets_of_rows(group_names, signals))
        descriptions = [description for some, _ in sets for description in some]
        counts = np.hstack([table for _, table in sets])
        rows, expected, observed = counts / self.design_effect
        tail = smaller_binomial_tail(rows, expected, observed)
        if tail.min() > FALSE_IMBALANCE_RATE / (2 * len(tail) * n_events):
            return None
        worst = tail.argmin()
        _, n_expected, n_checked = counts[:, worst]
        return (
            f"The checked rows were not drawn as stated: {n_checked:,.0f} {descriptions[worst]} "
            f"were checked, where about {n_expected:,.0f} should have been. Give each row's chance "
            "of being checked, and a label for every row that was drawn."
        )


def smaller_binomial_tail(rows: Floats, expected: Floats, observed: Floats) -> Floats:
    """min(P(X ≥ observed), P(X ≤ observed)), for X ~ Binomial(rows, expected/rows).

    The tails are incomplete beta functions, so the counts need not be whole numbers.
    """
    chance = np.divide(expected, rows, out=np.zeros_like(rows), where=rows > 0).clip(0, 1)
    upper = np.where(observed > 0, betainc(observed, rows - observed + 1, chance), 1)
    lower = np.where(observed < rows, betainc(rows - observed, observed + 1, 1 - chance), 1)
    return np.asarray(np.minimum(upper, lower))


def above_and_below(table: Floats, name: str) -> tuple[list[str], Floats]:
    """For ordered levels, the rows below each cut and then those above it, with descriptions."""
    below = table.cumsum(axis=1)[:, :-1]
    above = table.sum(axis=1, keepdims=True) - below
    n_cuts = below.shape[1]
    descriptions = [f"rows with a low {name}"] * n_cuts + [f"rows with a high {name}"] * n_cuts
    return descriptions, np.hstack([below, above])


def cluster_sums(cluster: Ints | None, chance: Floats, checked: Ints) -> Floats | None:
    """ΣOₖ², ΣOₖEₖ, ΣEₖ² and Σξ(1 − ξ), where Oₖ rows of cluster k were checked and Eₖ is its Σξ."""
    if cluster is None:
        return None
    expected = totals_by(cluster, chance)
    observed = np.bincount(cluster[checked], minlength=len(expected))
    products = [observed @ observed, observed @ expected, expected @ expected]
    return np.array([*products, chance @ (1 - chance)])
