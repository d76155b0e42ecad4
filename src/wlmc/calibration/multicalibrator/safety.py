"""Choose a change that is safe under every error that the labels' variation allows.

The fit gives each row a rate q, as if errors were even. Its true rate p is only known to lie
between two limits, and everyone's mean p − f within the audit's limits on the gap. To change the
score f by Δ lowers the Brier score by the mean of Δ (2 (p − f) − Δ), which is the change's gain.

1. The maximin change has the largest least gain over all allowed p. It takes f to the nearest
   allowed p, which is clip(f + λ, lower limit, upper limit) for one shift λ.
2. It is made only if its least gain is positive, and is well above what the fit's own errors would
   give or else the audit finds a fault.
3. A gross fault can safely be mended further. So the limits are drawn in towards q, as far as the
   least gain stays over a quarter of the gain under even errors.

This is our own construction.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wlmc.auditing.evidence import Evidence
from wlmc.auditing.result import Audit
from wlmc.auditing.settings import AuditSettings
from wlmc.calibration.logits import LARGEST_CORRECTED_LOGIT
from wlmc.calibration.multicalibrator.safe_step import SafeStep, by_class, shifted
from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.classes import TOP_LABEL
from wlmc.inputs.randomness import stream
from wlmc.inputs.sources import Whole
from wlmc.labels import Supervision
from wlmc.labels.rows import Rows
from wlmc.labels.variation import most_favourable
from wlmc.stats import Contrast
from wlmc.stats.limits import Intervals

#: The shares of the limits' width that are tried, from the plain fit towards the maximin change.
#: This and the next four are judgements between harm to right scores and faults left unmended.
#: The shares and the multiple were chosen on real tables and on the validity grid.
TRIED_WIDTHS = (0.0, 0.25, 0.5, 0.75)
#: A change beyond the maximin one must keep this share of its gain under the worst errors.
LEAST_GAIN_SHARE = 0.25
#: Everyone's gap is taken to lie within so many standard errors of its estimate.
GAP_STANDARD_ERRORS = 1.0
#: Unless the audit finds a fault, the least gain must be so many times what noise alone would give.
NOISE_MULTIPLE = 3.5
#: A smooth fit overshoots where the errors change abruptly, by about this share of its own gain.
MISFIT_SHARE = 0.015
#: The shift is found by so many bisections, to within about 10⁻⁶.
BISECTIONS = 20
#: At most so many rows choose the shifts and the width. A judgement between precision and time.
MOST_CHOOSING_ROWS = 20_000


@dataclass(frozen=True)
class AllowedRates:
    """All the true rates that the fitting rows allow.

    Attributes
    ----------
    rows : which of the fitting rows these are.
    scores, fitted : (rows, classes) f and q, with one column for two classes.
    mass : (rows,) each row's share of the population.
    gaps : (2, classes) the limits of everyone's mean true rate less the score.
    unshifted : the step with the limits' full width, before any shift is chosen.
    """

    rows: Ints
    scores: Floats
    fitted: Floats
    mass: Floats
    gaps: Floats
    unshifted: SafeStep

    @classmethod
    def of(cls, rows: Rows, fitted: Floats) -> Self:
        events = [event.labels for name, event in rows.events() if name != TOP_LABEL]
        mass = population_shares(rows.labels, fitted)
        chosen = np.flatnonzero(mass)
        if len(chosen) > MOST_CHOOSING_ROWS:
            # They are drawn by their mass, so that a few heavy rows are not missed.
            chosen = stream(0, "safety").choice(len(mass), MOST_CHOOSING_ROWS, p=mass / mass.sum())
            mass = np.ones_like(mass)
        return cls(
            rows=chosen,
            scores=by_class(rows.scores)[chosen],
            fitted=by_class(fitted)[chosen],
            mass=mass[chosen] / mass[chosen].sum(),
            gaps=gap_limits(rows),
            unshifted=SafeStep.unshifted(events),
        )

    @property
    def fitted_gap(self) -> Floats:
        """(classes,) everyone's mean q − f."""
        return self.mass @ (self.fitted - self.scores)

    def step(self, width: float) -> SafeStep:
        """The step to the nearest rates that limits of this share of the width allow.

        The limits on the gap are drawn in by the same share. λ is 0 if everyone's mean change then
        lies within them, and else brings it to the nearer one.
        """
        step = replace(self.unshifted, width=width)
        lower, upper = step.bounds(self.fitted)
        least_gap, most_gap = self.fitted_gap + width * (self.gaps - self.fitted_gap)

        def mean_change(shifts: Floats) -> Floats:
            moved = shifted(self.scores, self.fitted, shifts).clip(lower, upper)
            return self.mass @ (moved - self.scores)

        shifts = np.zeros(self.scores.shape[1])
        without_shift = mean_change(shifts)
        wanted = without_shift.clip(least_gap, most_gap)
        for bisection in range(1, BISECTIONS + 1):
            direction = np.where(mean_change(shifts) < wanted, 1, -1)
            shifts = shifts + direction / 2**bisection
        needs_shift = wanted != without_shift
        return replace(step, shifts=(shifts * needs_shift).tolist())

    def change(self, step: SafeStep) -> Floats:
        """(rows, classes) Δ, which this step adds to each score."""
        return step.applied(self.scores, self.fitted) - self.scores

    def gain_from_noise(self, step: SafeStep, errors: Iterable[Floats]) -> float:
        """The gain that noise alone would seem to give: the mean variance of the limits that bind.

        ``errors`` are draws of those in the fit's logits, for all the fitting rows.
        """
        bounds = step.bounds(self.fitted)
        moved = self.scores + step.shifts
        binds = np.stack([moved < bounds[0], moved > bounds[1]])
        mean_squares = []
        for error in errors:
            chosen = by_class(error.T)[self.rows]
            rates = self.fitted * np.exp(
                chosen.clip(-LARGEST_CORRECTED_LOGIT, LARGEST_CORRECTED_LOGIT)
            )
            # Of two classes, the negative one has no column, and keeps its weight 1 − q.
            rates /= rates.sum(axis=1, keepdims=True) + 1 - self.fitted.sum(axis=1, keepdims=True)
            squares = binds * (step.bounds(rates) - bounds) ** 2
            mean_squares.append(np.sum(self.mass @ squares))
        return float(np.mean(mean_squares))

    def gain_if_even(self, change: Floats) -> float:
        """The mean of Δ (2 (q − f) − Δ): the gain if errors are even, so that p = q."""
        return float(np.sum(self.mass @ (change * (2 * (self.fitted - self.scores) - change))))

    def least_gain(self, change: Floats) -> float:
        """The gain under the worst allowed errors.

        The gain is `gain_if_even` + Σ 2 Δᵢ tᵢ, where tᵢ = massᵢ (pᵢ − qᵢ). Each tᵢ has limits, and
        so has their sum. That is a linear programme for each class, which a sort solves.
        """
        departures = self.unshifted.bounds(self.fitted) - self.fitted
        least, most = self.mass * departures.swapaxes(1, 2)
        # A slack amount, of slope 0, turns the limits on the sum into a sum of exactly 0.
        least = np.column_stack([least, self.fitted_gap - self.gaps[1]])
        most = np.column_stack([most, self.fitted_gap - self.gaps[0]])
        slopes = np.pad(2 * change.T, [(0, 0), (0, 1)])
        worst = most_favourable(-slopes, least, most)
        return self.gain_if_even(change) + float(np.sum(slopes * worst))


def choose_safe_step(
    rows: Rows, fitted: Floats, errors: Iterable[Floats], audit: Callable[[], Audit]
) -> SafeStep | None:
    """The narrowest step that is safe, by this module's outline. None if no change is.

    ``errors`` are `Correction.error_draws`, and ``audit`` gives the audit of these rows.
    """
    allowed = AllowedRates.of(rows, fitted)
    maximin = allowed.step(1.0)
    least_gain = allowed.least_gain(allowed.change(maximin))
    if least_gain <= 0:
        return None
    # Right scores at the edge of what is allowed are taken beyond it by the fit's own errors.
    from_noise = NOISE_MULTIPLE * allowed.gain_from_noise(maximin, errors)
    from_misfit = MISFIT_SHARE * allowed.gain_if_even(allowed.fitted - allowed.scores)
    # With weights or clusters, only the audit allows for the heavy rows that a sample missed.
    is_clear = rows.labels.drawn.is_simple and least_gain > from_noise + from_misfit
    if not is_clear and not audit().miscalibrated:
        return None
    for width in TRIED_WIDTHS:
        step = allowed.step(width)
        change = allowed.change(step)
        if allowed.least_gain(change) > LEAST_GAIN_SHARE * max(allowed.gain_if_even(change), 0):
            return step
    return maximin


def population_shares(labels: Supervision, fitted: Floats) -> Floats:
    """(rows,) each row's share of the population, on any scale: its weight / (1 − q + q e^offset).

    The divisor undoes the sampling where the classes were not drawn in proportion.
    """
    if fitted.ndim == 2:
        classes = labels.class_likelihood()
        return np.asarray(classes.weight / (fitted * np.exp(classes.offset)).sum(axis=1))
    likelihood = labels.weighted_model().likelihood()
    return np.asarray(likelihood.weight / (1 - fitted + fitted * np.exp(likelihood.offset)))


def gap_limits(rows: Rows) -> Floats:
    """(2, classes) the audit's limits on everyone's mean p − f, with the variation allowed for."""
    everyone = replace(rows, groups=rows.groups[[]])
    limits = []
    for name, evidence in Evidence.of(Whole(everyone), everyone, AuditSettings.checked()).items():
        if name == TOP_LABEL:
            continue
        whole = evidence.columns.whole
        residual = Contrast.over(whole)
        mass = Contrast.of_mass(whole)
        gap = Intervals(evidence.sums()).ratio(residual, mass)
        limits.append(np.ravel(gap.interval(GAP_STANDARD_ERRORS)[1:]))
    return np.stack(limits, axis=-1).clip(-1, 1)
