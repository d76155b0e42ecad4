"""Before correcting, let the error in estimated rates explain what it can of a fault.

A rate that is a little off makes good scores look wrong, and with many rows, surely wrong. So the
rates are moved, as far as their errors allow, to where the scores look best.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy.special import chdtri

from wlmc.arrays import Floats
from wlmc.auditing.evidence import Evidence
from wlmc.auditing.settings import Settings
from wlmc.errors import InputError
from wlmc.residuals.likelihood import LEAST_CHANCE
from wlmc.rows import Rows
from wlmc.stats import Contrast
from wlmc.stats.gaussian import square_root
from wlmc.stats.law import Law
from wlmc.streaming.sources import Whole

#: The fit is not linear in the rates, so the Gauss–Newton step is repeated until it is shorter
#: than `SETTLED` standard errors. Where the rates are in much doubt, the first few overshoot.
MOST_STEPS, SETTLED = 12, 0.02
#: The chance that the true rates lie beyond where they may be moved to: three standard errors.
RISK = 0.003
#: A band with no positive shows no variance, so each is given at least that of this many labels.
LEAST_LABELS = 6
#: For derivatives by differences, in standard errors.
NUDGE = 0.1

#: From the rates' errors, in standard errors, to (errors,) the slope of the log-likelihood there,
#: and (errors, errors) its information.
Derivatives: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]


def reconciled(rows: Rows) -> Rows:
    if not rows.labels.movable:
        return rows
    # Allowances are wide, so that intervals cover. Moved that far, rates would excuse gross faults.
    rows = replace(rows, labels=rows.labels.without_allowances())
    root, derivatives_at = of_observations(rows) if rows.has_several_classes else of_bands(rows)
    errors: Floats = np.zeros(len(root))
    slope, information = derivatives_at(errors)
    for _ in range(MOST_STEPS):
        # Their posterior mean if the scores are right, and in how many directions they show.
        wanted = np.linalg.solve(np.eye(len(root)) + information, slope + information @ errors)
        directions = max(np.count_nonzero(np.linalg.eigvalsh(information) > 1), 1)
        # A fault that would take far larger errors is the scores' own, and moves the rates less.
        wanted *= min(chdtri(directions, RISK) / max(wanted @ wanted, 1e-300), 1)
        if np.linalg.norm(wanted - errors) < SETTLED:
            break
        try:
            slope, information = derivatives_at(wanted)
        except InputError:
            break
        errors = wanted
    return replace(rows, labels=rows.labels.moved(root @ errors))


def of_bands(rows: Rows) -> tuple[Floats, Derivatives]:
    """The root of the rates' covariance, and how well they explain everyone's gap in each band."""
    everyone, count = replace(rows, groups=rows.groups[[]]), rows.labels.movable
    [evidence] = Evidence.of(Whole(everyone), everyone, Settings.checked()).values()
    stated = evidence.sums()
    covariance = stated.noise.of_influence + np.diag(stated.coefficients.parameters.variance)
    root = square_root(covariance[-count:, -count:])

    def derivatives_at(errors: Floats) -> tuple[Floats, Floats]:
        sums = evidence.sums(evidence.labels.moved(root @ errors)) if errors.any() else stated
        bands = Contrast.over(sums.columns.bands)
        least = LEAST_LABELS * Law.of(sums).jumps[:, 0].max(axis=0) ** 2
        deviation = np.sqrt(np.maximum(sums.noise.products(bands, bands)[0], least))
        slopes = root @ sums.slopes[0][0, :, -count:].T / deviation
        return -slopes @ (sums.residual[0] / deviation), slopes @ slopes.T

    return root, derivatives_at


def of_observations(rows: Rows) -> tuple[Floats, Derivatives]:
    """The same by each row's likelihood. Bands would not show which classes are confused."""
    root = np.diag([source.allowed_error for source in rows.labels.sources])
    lowest = np.array([-source.value / source.allowed_error for source in rows.labels.sources])
    weight = rows.labels.class_likelihood().weight

    def log_likelihood(errors: Floats) -> Floats:
        law = rows.labels.moved(root @ errors).class_likelihood()
        tilt = np.broadcast_to(np.exp(law.offset), rows.scores.shape[1])
        chance = (law.given * rows.scores) @ tilt / (rows.scores @ tilt)
        return np.log(np.maximum(chance, LEAST_CHANCE))

    def derivatives_at(errors: Floats) -> tuple[Floats, Floats]:
        # A rate stops at 0, where it would show no slope. So the quadratic there is extended.
        inside = np.maximum(errors, lowest)
        here, nudged = log_likelihood(inside), inside + NUDGE * np.eye(len(root))
        slopes = np.array([(log_likelihood(there) - here) / NUDGE for there in nudged])
        information = (slopes * weight) @ slopes.T
        return slopes @ weight + information @ (inside - errors), information

    return root, derivatives_at
