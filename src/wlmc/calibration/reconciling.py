"""Before correcting, let the error in estimated rates explain what it can of a fault.

A rate that is a little off makes good scores look wrong, and with many rows, surely wrong. So the
rates are moved, as far as their errors allow, to where the scores look best.
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from wlmc.arrays import Floats
from wlmc.auditing.auditor import Auditor
from wlmc.auditing.deviations import least_variance
from wlmc.errors import InputError
from wlmc.rows import Rows
from wlmc.stats import Contrast, Sums
from wlmc.stats.gaussian import square_root

#: The weights are not linear in the rates, so the Gauss–Newton step is repeated this often.
STEPS = 3
#: The chance that the true rates lie beyond where they may be moved to: three standard errors.
RISK = 0.003


def reconciled(rows: Rows) -> Rows:
    if not (count := rows.labels.movable):
        return rows
    evidence = Auditor(rows.scores, rows.groups[[]]).evidence(rows.labels)
    sums = evidence.sums(evidence.labels, for_draws=False)
    of_parameters = sums.noise.uu + np.diag(sums.support.outside_variance)
    root = square_root(of_parameters[-count:, -count:])
    errors = np.zeros(count)  # In standard errors.
    for _ in range(STEPS):
        wanted, directions = likeliest_errors(sums, root, errors)
        # A fault that would take far larger errors is the scores' own, and moves the rates less.
        allowed = chdtri(directions, RISK) / max(wanted @ wanted, 1e-300)
        try:
            moved = evidence.labels.moved(root @ wanted * min(allowed, 1))
            sums = evidence.sums(moved, for_draws=False)
        except InputError:
            break
        errors = wanted * min(allowed, 1)
    return replace(rows, labels=rows.labels.moved(root @ errors))


def likeliest_errors(sums: Sums, root: Floats, errors: Floats) -> tuple[Floats, int]:
    """Their posterior mean if the scores are right, and in how many directions they show."""
    bands = Contrast(sums.columns.bands)
    variance = np.maximum(sums.noise.products(bands, bands), least_variance(sums, bands))[0]
    slopes = root @ sums.residual_slope[-len(root) :, 0] / np.sqrt(variance)
    unmoved = sums.residual[0] / np.sqrt(variance) - errors @ slopes
    among_bands = slopes.T @ slopes
    wanted = -slopes @ np.linalg.solve(np.eye(len(variance)) + among_bands, unmoved)
    return wanted, max(int((np.linalg.eigvalsh(among_bands) > 1).sum()), 1)
