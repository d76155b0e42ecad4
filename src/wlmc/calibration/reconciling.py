"""Before correcting, let the error in estimated rates explain what it can of a fault.

A rate that is a little off makes good scores look wrong, and with many rows, surely wrong. So the
rates are moved, as far as their errors allow, to where the scores look best.
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from wlmc.arrays import Floats
from wlmc.auditing.evidence import Evidence
from wlmc.auditing.settings import Settings
from wlmc.errors import InputError
from wlmc.rows import Rows
from wlmc.stats import Contrast, Sums
from wlmc.stats.gaussian import square_root
from wlmc.stats.law import Law
from wlmc.streaming.sources import Whole

#: The weights are not linear in the rates, so the Gauss–Newton step is repeated this often.
STEPS = 3
#: The chance that the true rates lie beyond where they may be moved to: three standard errors.
RISK = 0.003
#: A band with no positive shows no variance, so each is given at least that of this many labels.
LEAST_LABELS = 6


def reconciled(rows: Rows) -> Rows:
    if not (count := rows.labels.movable):
        return rows
    everyone = replace(rows, groups=rows.groups[[]])
    [evidence] = Evidence.of(Whole(everyone), everyone, Settings.checked()).values()
    sums = evidence.sums()
    of_parameters = sums.noise.of_influence + np.diag(sums.coefficients.parameters.variance)
    root = square_root(of_parameters[-count:, -count:])
    errors = np.zeros(count)  # In standard errors.
    for _ in range(STEPS):
        wanted, directions = likeliest_errors(sums, root, errors)
        # A fault that would take far larger errors is the scores' own, and moves the rates less.
        allowed = chdtri(directions, RISK) / max(wanted @ wanted, 1e-300)
        try:
            moved = evidence.labels.moved(root @ wanted * min(allowed, 1))
            sums = evidence.sums(moved)
        except InputError:
            break
        errors = wanted * min(allowed, 1)
    return replace(rows, labels=rows.labels.moved(root @ errors))


def likeliest_errors(sums: Sums, root: Floats, errors: Floats) -> tuple[Floats, int]:
    """Their posterior mean if the scores are right, and in how many directions they show."""
    bands = Contrast.over(sums.columns.bands)
    least = LEAST_LABELS * Law.of(sums).jumps[:, 0].max(axis=0) ** 2
    variance = np.maximum(sums.noise.products(bands, bands)[0], least)
    slopes = root @ sums.slopes[0][0, :, -len(root) :].T / np.sqrt(variance)
    unmoved = sums.residual[0] / np.sqrt(variance) - errors @ slopes
    among_bands = slopes.T @ slopes
    wanted = -slopes @ np.linalg.solve(np.eye(len(variance)) + among_bands, unmoved)
    return wanted, max(int((np.linalg.eigvalsh(among_bands) > 1).sum()), 1)
