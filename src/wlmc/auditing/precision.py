"""Where an audit's error comes from, and so what would reduce it."""

import numpy as np

from wlmc.auditing.deviations import LEAST_LABELS, least_variance
from wlmc.labels import Supervision
from wlmc.stats import Contrast, Sums

ROWS = "rows"


def gold_worth(sums: Sums) -> float | None:
    """How many gold labels alone, drawn at random, would give everyone's gap as precisely."""
    if sums.support.sampling.labeled is None:
        return None
    whole = sums.columns.whole
    gap = float(sums.by_group(sums.residual)[0])
    error = Contrast(whole, mass=-gap)
    # A signal that has not yet been seen to err is not known to be perfect: allow it one slip.
    variance = sums.variance(error) + least_variance(sums, error) / LEAST_LABELS
    worth = (sums.brier - gap**2) / float(variance[0, 0])
    return float(np.clip(worth, 1, sums.support.rows))


def error_shares(sums: Sums, labels: Supervision) -> dict[str, float]:
    """The share of the variance of everyone's cells and gap that is from each estimate."""
    if not labels.sources:
        return {}
    watched = Contrast(np.hstack([sums.columns.binned, sums.columns.whole]))
    slopes = watched.of(sums.residual_slope, sums.mass_slope)[:, 0]
    parts = ((slopes**2).sum(axis=1) * sums.support.outside_variance)[-len(labels.sources) :]
    shares = parts / max(sums.variance(watched)[0].sum(), 1e-300)
    name_of = {own.source: name for name, own in reversed(list(labels.estimates.items()))}
    found = {name_of[own]: float(share) for own, share in zip(labels.sources, shares, strict=True)}
    return {ROWS: max(1 - float(shares.sum()), 0.0)} | found
