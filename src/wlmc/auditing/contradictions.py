"""Signs that the stated assumptions cannot be right, or that the result rests on too little.

A prior or an error rate cannot be tested in general, but a wrong one can imply something that is
impossible: a total mass other than 1, another prior than the stated one, or fewer than zero
positives or negatives in some range of scores. Each check allows for chance, and for errors that
vary. The checks are our own construction.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from wlmc.auditing.evidence import Evidence
from wlmc.auditing.metrics.gap import mean_scores
from wlmc.errors import BY_CHANCE
from wlmc.inputs.arrays import Floats
from wlmc.inputs.design import scaled_rows
from wlmc.labels import Learner, Probe
from wlmc.labels.observation import unbounded_extremes
from wlmc.results.groups import is_impossible
from wlmc.stats import Contrast, Sums
from wlmc.stats.law import Law
from wlmc.stats.limits import Intervals
from wlmc.stats.marginals import divided, per_mass
from wlmc.stats.margins import two_sided
from wlmc.stats.saddlepoint import deviates
from wlmc.stats.terms import Coefficients

#: The chance of a needless report of negative positives, of negative negatives, or of a failed
#: probe. A judgement: it is below the test's usual 5%, as a contradiction withholds the verdict.
FALSE_CONTRADICTION_RISK = 0.01
#: A total mass this near to 1 is let pass, however surely it differs. A judgement of what changes
#: no conclusion.
TOTAL_MASS_TOLERANCE = 0.1
#: An implied prior this near to the stated one differs only by rounding.
PRIOR_TOLERANCE = 1e-6
#: A count of positives or negatives this little below 0 is 0, but for rounding.
NEGATIVE_MASS_TOLERANCE = 1e-12


def contradictions(evidence: Evidence, intervals: Intervals, events: int) -> tuple[str, ...]:
    """A sentence for each reason to withhold a verdict: copied rows, and false assumptions."""
    return evidence.copies + contradicted_assumptions(intervals, evidence.family.names, events)


def contradicted_assumptions(
    intervals: Intervals, names: list[str], events: int
) -> tuple[str, ...]:
    """A sentence for each way in which the sums contradict what the labels assume.

    ``names`` are the groups', and ``events`` is how many events share the risk.
    """
    labels = intervals.sums.labels
    sentences = list(labels.contradictions())
    if labels.assumptions or labels.matrices or labels.uncertainty.size:
        sentences += impossible_totals(intervals)
        sentences += negative_masses(intervals, names, events)
        sentences += failed_probes(intervals.sums, names)
    return tuple(sentences)


def impossible_totals(intervals: Intervals) -> Iterator[str]:
    """Check that everyone's mass Σb is 1, and that everyone's positives Σa are the stated π."""
    sums = intervals.sums
    whole = sums.columns.whole
    score = sums.mean_score
    prior = sums.labels.prior

    def value_if_off(contrast: Contrast, expected: float, tolerance: float) -> float | None:
        """Everyone's value, if neither the tolerance nor chance explains how far off it is."""
        value = float(sums.value(contrast)[0, 0])
        if abs(value - expected) <= tolerance:
            return None
        below, above = intervals.linear(contrast).at(BY_CHANCE)[:, 0, 0]
        return None if value - below <= expected <= value + above else value

    total = value_if_off(Contrast.of_mass(whole), 1, TOTAL_MASS_TOLERANCE)
    if total is not None:
        yield (
            f"The rows stand for {total:.0%} of the population, where 100% is expected. The prior "
            "or the confidences are off, or parts of the population have almost no positives."
        )
    if prior is None:
        return
    # With signed weights, the bands' mean scores give the positives only approximately.
    banding_error = sums.by_group(sums.mass * score - sums.predicted)[0]
    positives = Contrast.over(whole, residual=1.0, mass=score)
    implied = value_if_off(positives, prior + banding_error, PRIOR_TOLERANCE)
    if implied is not None:
        shown = f"of {implied - banding_error:.3f}" if 0 < implied < 1 else "outside 0 to 1"
        yield f"The data imply a prior {shown}, but {prior:.3f} was stated."


def with_tails(bins: Floats) -> Floats:
    """(ranges, columns) each bin, and each run of bins that starts at either end of the scores."""
    return np.vstack([bins, bins.cumsum(axis=0), bins[::-1].cumsum(axis=0)])


def negative_masses(intervals: Intervals, names: list[str], events: int) -> Iterator[str]:
    """Check that the positives Σa and the negatives Σ(b − a) are not surely below 0 anywhere.

    Each group's bins and tails get an interval, with Bonferroni's correction for their number.
    """
    sums = intervals.sums
    ranges = with_tails(sums.columns.binned)
    score = sums.mean_score
    classes = {
        "positives": (sums.positives, Contrast.over(ranges, residual=1.0, mass=score)),
        "negatives": (
            sums.mass - sums.positives,
            Contrast.over(ranges, residual=-1.0, mass=1 - score),
        ),
    }
    for kind, (by_cell, contrast) in classes.items():
        amount = by_cell @ ranges.T
        if amount.min() >= -NEGATIVE_MASS_TOLERANCE:
            continue
        critical = two_sided(1 - FALSE_CONTRADICTION_RISK, amount.size * events)
        _, above = intervals.linear(contrast).at(critical)
        margins_below_zero = -amount / above.clip(np.finfo(float).eps)
        if margins_below_zero.max() > 1:
            worst = names[margins_below_zero.max(axis=1).argmax()]
            yield (
                f"The stated prior, rates or shares imply fewer than zero {kind} among some scores "
                f"of {worst!r}, so they cannot be right for those rows."
            )


def failed_probes(sums: Sums, names: list[str]) -> Iterator[str]:
    """The first of the observation model's own checks that fails, in any group and range.

    A probe gives each row a term whose mean is 0 if the model holds. Its sums over each group's
    bands and tails are tested as residuals are, with Bonferroni's correction for their number.
    """
    ranges = Contrast.over(with_tails(sums.columns.bands))
    # Each probe holds arrays over all the rows, so they are made in turn, and their number is not
    # known. The k-th gets 1 / (k (k + 1)) of the risk, and those shares sum to 1.
    for k, probe in enumerate(sums.labels.weighted_model().probes(), start=1):
        probed = sums_of_probe(sums, probe)
        sizes = np.abs(deviates(probed, Law.of(probed), ranges, probed.variance(ranges)))
        if sizes.max() > two_sided(1 - FALSE_CONTRADICTION_RISK, sizes.size * k * (k + 1)):
            worst = names[sizes.max(axis=1).argmax()]
            yield (
                f"{probe.failure}, most plainly among some scores of {worst!r}. "
                "Check some rows, and use Gold, which assumes nothing of the votes."
            )
            return


def sums_of_probe(sums: Sums, probe: Probe) -> Sums:
    """The same cells, with the probe's terms as the rows' residuals: a is the term, and b is 0."""
    drawn = sums.labels.drawn
    terms = probe.weights.positive
    parameters = probe.parameters
    root_mean_square = float(np.sqrt(np.average(terms**2, weights=drawn.repeats)))
    if drawn.repeats is not None and drawn.weight is not None:
        # Pooled rows carry their weights in their moments.
        per_weight = divided(1.0, drawn.weight)
        terms = terms * per_weight
        parameters = replace(
            parameters,
            positive=scaled_rows(per_weight, parameters.positive),
            influence=scaled_rows(per_weight, parameters.influence),
        )
    coefficients = Coefficients(terms, 0 * terms, sums.coefficients.relative, parameters)
    probed = Sums(sums.statistics, sums.columns, sums.labels, coefficients)
    sampling = replace(sums.support.sampling, extremes=unbounded_extremes(root_mean_square))
    probed.support = replace(sums.support, sampling=sampling)
    return probed


def has_impossible_rate(sums: Sums, groups: Callable[[], pd.DataFrame]) -> bool:
    """Whether everyone's true rate, as `Audit.groups` would give it, lies outside [0, 1]."""
    gap = per_mass(sums.by_group(sums.residual), sums.by_group(sums.mass))
    # The table costs far more than the sums, and only blanks or shortens what they give.
    return not 0 <= (mean_scores(sums) + gap)[0] <= 1 and is_impossible(groups().iloc[0])


def cautions(sums: Sums) -> tuple[str, ...]:
    """Warnings about the labels and the weights that contradict nothing, and leave the verdict."""
    sentences = list(sums.labels.cautions()) if isinstance(sums.labels, Learner) else []
    dominant = sums.support.dominant
    if dominant is not None:
        sentences.append(
            f"One row stands for {dominant:.0%} of the population, so the results lean on "
            "it. Look for a weight that is far too large, or a confidence that is far too small."
        )
    return tuple(sentences)
