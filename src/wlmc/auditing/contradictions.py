"""Signs that the stated assumptions cannot be right, or that the result rests on too little."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from wlmc.arrays import Floats
from wlmc.auditing.deviations import LEAST_LABELS, Spread, as_gaussian
from wlmc.errors import BY_CHANCE
from wlmc.groups import Grouped
from wlmc.labels import Supervision
from wlmc.stats import Columns, Contrast, Sums, Support, Terms
from wlmc.stats.witnesses import Bins

#: The chance of a needless warning of negative mass, or of a failed probe.
RISK = 0.01
TOTAL_MASS_TOLERANCE = 0.1


def with_tails(bins: Floats) -> Floats:
    """(columns, statistics) each bin, and each run of bins that starts at either end."""
    return np.hstack([bins, bins.cumsum(axis=1), bins[:, ::-1].cumsum(axis=1)])


def contradictions(sums: Sums, labels: Supervision, names: list[str]) -> Iterator[str]:
    yield from labels.contradictions()
    if not (labels.assumptions or labels.movable):
        return
    whole, score = sums.columns.whole, sums.mean_score

    def strays(contrast: Contrast, expected: float, tolerance: float) -> float | None:
        """Everyone's value, if neither chance nor the tolerance explains it."""
        found, variance = float(sums.value(contrast)[0, 0]), sums.variance(contrast)[0, 0]
        variance += LEAST_LABELS * (sums.heaviness[0] / sums.support.rows) ** 2
        z = as_gaussian((found - expected) / np.sqrt(variance), sums.support.freedom)
        return found if z > BY_CHANCE and abs(found - expected) > tolerance else None

    total = strays(Contrast(whole, residual=0.0, mass=1.0), 1, TOTAL_MASS_TOLERANCE)
    if total is not None:
        yield (
            f"The rows stand for {total:.0%} of the population, where 100% is expected. The prior "
            "or the confidences are off, or parts of the population have almost no positives."
        )
    if labels.prior is not None:
        # With signed weights, the bands' mean scores give the positives only approximately.
        rounding = (sums.mass * score - sums.predicted)[0] @ whole[:, 0]
        implied = strays(Contrast(whole, mass=score), labels.prior + rounding, 1e-6)
        if implied is not None:
            shown = f"of {implied - rounding:.3f}" if 0 < implied < 1 else "outside 0 to 1"
            yield f"The data imply a prior {shown}, but {labels.prior:.3f} was stated."
    yield from negative_masses(sums, names)


def negative_masses(sums: Sums, names: list[str]) -> Iterator[str]:
    ranges, score = with_tails(sums.columns.binned), sums.mean_score
    positives = sums.residual + sums.predicted
    floor = LEAST_LABELS * (sums.support.sampling.jump * sums.heaviness[:, None]) ** 2
    for kind, amount, contrast in (
        ("positives", positives @ ranges, Contrast(ranges, 1.0, score)),
        ("negatives", (sums.mass - positives) @ ranges, Contrast(ranges, -1.0, 1 - score)),
    ):
        if amount.min() >= -1e-12:
            continue
        t = np.minimum(amount, 0) / np.sqrt(sums.variance(contrast) + floor)
        z = as_gaussian(t, sums.support.freedom)
        if z.max() > -ndtri(RISK / (2 * z.size)):
            yield (
                f"The stated prior, rates or shares imply fewer than zero {kind} among some scores "
                f"of {names[z.max(axis=1).argmax()]!r}, so they cannot be right for those rows."
            )


def failed_probes(scores: Floats, labels: Supervision, grouped: Grouped) -> Iterator[str]:
    """The first of the form's own checks that fails, for any group and range of scores."""
    probes = list(labels.weighted_form().probes())
    if not probes:
        return
    terms = Terms.of(scores, labels)
    columns, cells = Columns.of(scores, Bins(1)), grouped.membership
    ranges = with_tails(columns.bands)
    for probe in probes:
        typical = float(np.sqrt(np.mean(probe.weights.positive**2)))
        own = replace(terms.of_sum(probe.weights, probe.parameters, typical), scores=terms.scores)
        sums, each = Sums.of(own, cells, columns, for_draws=False), Contrast(ranges)
        z = Spread.of(sums, each).z(np.abs(sums.value(each)))
        if z.max() > -ndtri(RISK / (2 * z.size * len(probes))):
            where = grouped.names[z.max(axis=1).argmax()]
            yield (
                f"{probe.failure}, most plainly among some scores of {where!r}. "
                "Check some rows, and use Gold, which assumes nothing of the votes."
            )
            return


def cautions(support: Support) -> Iterator[str]:
    """What contradicts nothing, but that a reader must know."""
    if support.dominant is not None:
        yield (
            f"One row stands for {support.dominant:.0%} of the population, so the results lean on "
            "it. Look for a weight that is far too large, or a confidence that is far too small."
        )
