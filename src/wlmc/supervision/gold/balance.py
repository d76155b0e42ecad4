"""Were the checked rows drawn as stated? Each kind of row should have its due of them."""

from collections.abc import Iterator

import numpy as np
from scipy.special import betainc

from wlmc.arrays import Floats, Ints
from wlmc.design import Design, totals_by
from wlmc.supervision.gold.guess import Predictors

#: The chance of a needless accusation.
RISK = 0.002
#: Scores are told apart by whole logits about the middle, up to this many.
SCORE_STEPS = 3
#: And sampling weights at these quantiles.
WEIGHT_CUTS = (0.25, 0.5, 0.75, 0.9)

#: Names, and for each how many rows there are, how many should be checked, and how many are.
Counts = tuple[list[str], Floats]


def by_level(level: Ints, levels: int, chance: Floats, checked: Ints) -> Floats:
    """(3, levels)."""
    rows = np.bincount(level, minlength=levels)
    expected = rows * chance[0] if chance.strides == (0,) else totals_by(level, chance, levels)
    return np.stack([rows, expected, np.bincount(level[checked], minlength=levels)])


def above_and_below(counts: Floats, name: str) -> Counts:
    """For ordered levels, every division into a lower and an upper part."""
    lower = counts.cumsum(axis=1)[:, :-1]
    names = [f"a {side} {name}" for side in ("low", "high") for _ in lower.T]
    return names, np.hstack([lower, counts.sum(axis=1, keepdims=True) - lower])


def kinds_of_row(
    predictors: Predictors, groups: list[str], chance: Floats, checked: Ints
) -> Iterator[Counts]:
    members = predictors.membership
    by_pattern = by_level(members.pattern, members.n_patterns, chance, checked)
    yield [f"rows of {name!r}" for name in groups], members.sum_patterns(by_pattern)

    step = (predictors.centred.clip(-SCORE_STEPS, SCORE_STEPS) + SCORE_STEPS).astype(np.uint8)
    found = [above_and_below(by_level(step, 2 * SCORE_STEPS + 1, chance, checked), "score")]
    if chance.strides != (0,):
        likelier = (chance > chance.mean()).view(np.uint8)
        found.append(above_and_below(by_level(likelier, 2, chance, checked), "stated chance"))
    for signal, level in zip(predictors.signals, predictors.levels.T, strict=True):
        counts = by_level(level, len(signal.names), chance, checked)
        found.append(([f"{signal.name} = {name}" for name in signal.names], counts))
        if signal.values is not None and len(signal.values) > 2:
            found.append(above_and_below(counts[:, :-1], signal.name))
    for names, counts in found:
        yield [f"rows with {name}" for name in names], counts


def kinds_in_design(drawn: Design, chance: Floats, checked: Ints) -> Iterator[Counts]:
    if drawn.stratum is not None:
        counts = by_level(drawn.stratum, int(drawn.stratum.max()) + 1, chance, checked)
        yield ["rows of one stratum"] * counts.shape[1], counts
    if drawn.weight is not None:
        level = np.searchsorted(np.quantile(drawn.weight, WEIGHT_CUTS), drawn.weight)
        counts = by_level(level, len(WEIGHT_CUTS) + 1, chance, checked)
        names, counts = above_and_below(counts, "weight")
        yield [f"rows with {name}" for name in names], counts


def drawn_together(cluster: Ints | None, chance: Floats, checked: Ints) -> float:
    """About how many rows were checked at a time: 1, unless whole clusters were drawn."""
    if cluster is None:
        return 1.0
    expected = totals_by(cluster, chance) * len(checked) / chance.sum()
    seen = np.bincount(cluster[checked], minlength=len(expected))
    return max(float(np.sum((seen - expected) ** 2) / max(chance @ (1 - chance), 1)), 1.0)


def imbalance(
    predictors: Predictors, groups: list[str], chance: Floats, checked: Ints, drawn: Design
) -> str | None:
    """The plainest departure from the stated chances, if luck cannot explain it."""
    if drawn.weight is not None:
        chance = np.where(drawn.weight > 0, chance, 0)
    kinds = [*kinds_of_row(predictors, groups, chance, checked)]
    kinds += kinds_in_design(drawn, chance, checked)
    names = [name for own, _ in kinds for name in own]
    counts = np.hstack([own for _, own in kinds])
    together = drawn_together(drawn.cluster, chance, checked)
    rows, expected, seen = counts / together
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
