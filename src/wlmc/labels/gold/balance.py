"""Were the checked rows drawn as stated? Each kind of row should have its due of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betainc

from wlmc.arrays import Floats, Ints, lower_quantiles
from wlmc.labels.design import Design, totals_by
from wlmc.labels.gold.guess import Predictors
from wlmc.labels.gold.signals import Signal

#: The chance of a needless accusation.
RISK = 0.002
#: Scores are told apart by whole logits about the middle, up to this many.
SCORE_STEPS = 3
#: And sampling weights at these quantiles.
WEIGHT_CUTS = (0.25, 0.5, 0.75, 0.9)

#: Names, and the tally of each.
Named = tuple[list[str], Floats]


@dataclass(frozen=True)
class Tallies:
    """Each is (3, levels): how many rows there are, how many should be checked, and how many are.

    Attributes
    ----------
    groups, steps, signals : by group, by step of the score, and by each signal's level.
    chances, weights, strata : by whether the chance is above its mean, by weight and by stratum.
        None where all rows are alike in that.
    together : about how many rows were checked at a time: 1, unless whole clusters were drawn.
    """

    groups: Floats
    steps: Floats
    signals: list[Floats]
    chances: Floats | None
    weights: Floats | None
    strata: Floats | None = None
    together: float = 1.0

    @classmethod
    def of(cls, predictors: Predictors, chance: Floats, checked: Ints, drawn: Design) -> Self:
        if drawn.weight is not None:
            chance = np.where(drawn.weight > 0, chance, 0)
        is_equal, members = chance.strides == (0,), predictors.membership

        def by_level(level: Ints, levels: int) -> Floats:
            rows = np.bincount(level, minlength=levels)
            due = rows * chance[0] if is_equal else totals_by(level, chance, levels)
            return np.stack([rows, due, np.bincount(level[checked], minlength=levels)])

        step = (predictors.centred.clip(-SCORE_STEPS, SCORE_STEPS) + SCORE_STEPS).astype(np.uint8)
        levels = zip(predictors.signals, predictors.levels.T, strict=True)
        weights = strata = None
        if drawn.weight is not None:
            level = np.searchsorted(lower_quantiles(drawn.weight, WEIGHT_CUTS), drawn.weight)
            weights = by_level(level, len(WEIGHT_CUTS) + 1)
        if drawn.stratum is not None:
            strata = by_level(drawn.stratum, int(drawn.stratum.max()) + 1)
        return cls(
            members.sum_patterns(by_level(members.pattern, members.n_patterns)),
            by_level(step, 2 * SCORE_STEPS + 1),
            [by_level(level, len(signal.names)) for signal, level in levels],
            None if is_equal else by_level((chance > chance.mean()).view(np.uint8), 2),
            weights,
            strata,
            drawn_together(drawn.cluster, chance, checked),
        )

    def kinds_of_row(self, groups: list[str], signals: list[Signal]) -> Iterator[Named]:
        yield [f"rows of {name!r}" for name in groups], self.groups
        ordered = {"score": self.steps, "stated chance": self.chances, "weight": self.weights}
        yield from (above_and_below(own, name) for name, own in ordered.items() if own is not None)
        for signal, counts in zip(signals, self.signals, strict=True):
            yield [f"rows with {signal.name} = {name}" for name in signal.names], counts
            if signal.values is not None and len(signal.values) > 2:
                yield above_and_below(counts[:, :-1], signal.name)
        if self.strata is not None:
            yield ["rows of one stratum"] * self.strata.shape[1], self.strata

    def imbalance(self, groups: list[str], signals: list[Signal]) -> str | None:
        """The plainest departure from the stated chances, if luck cannot explain it."""
        kinds = list(self.kinds_of_row(groups, signals))
        names = [name for own, _ in kinds for name in own]
        counts = np.hstack([own for _, own in kinds])
        rows, expected, seen = counts / self.together
        share = (expected / np.maximum(rows, 1e-300)).clip(0, 1)
        too_many = np.where(seen > 0, betainc(seen.clip(1e-9), rows - seen + 1, share), 1)
        too_few = np.where(seen < rows, betainc((rows - seen).clip(1e-9), seen + 1, 1 - share), 1)
        tail = np.minimum(too_many, too_few)
        if tail.min() > RISK / (2 * len(tail)):
            return None
        _, due, found = counts[:, tail.argmin()]
        return (
            f"The checked rows were not drawn as stated: {found:,.0f} {names[tail.argmin()]} were "
            f"checked, where about {due:,.0f} should have been. Give each row's chance of being "
            "checked, and a label for every row that was drawn."
        )


def above_and_below(counts: Floats, name: str) -> Named:
    """For ordered levels, every division into a lower and an upper part."""
    lower = counts.cumsum(axis=1)[:, :-1]
    names = [f"rows with a {side} {name}" for side in ("low", "high") for _ in lower.T]
    return names, np.hstack([lower, counts.sum(axis=1, keepdims=True) - lower])


def drawn_together(cluster: Ints | None, chance: Floats, checked: Ints) -> float:
    if cluster is None:
        return 1.0
    expected = totals_by(cluster, chance) * len(checked) / chance.sum()
    seen = np.bincount(cluster[checked], minlength=len(expected))
    return max(float(np.sum((seen - expected) ** 2) / max(chance @ (1 - chance), 1)), 1.0)
