"""Columns that all but give the label away, as one that was filled in after the outcome does."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wlmc.arrays import Floats, Ints
from wlmc.errors import BY_CHANCE
from wlmc.labels import Weights
from wlmc.labels.design import totals_by
from wlmc.residuals.features import Encoded

#: A column is named if it alone explains this share of the label's variance that the scores leave.
#: A copy of the label explains all of it, and one with 10% of its values flipped about a half.
LEAKING = 1 / 3
#: A column's bins are joined into about this many parts, in each of this many ranges of scores.
PARTS, RANGES = 12, 4


def leaking_columns(
    rows: Encoded, scores: Floats, weights: Weights, unit: Ints | None
) -> dict[str, float]:
    """Each with the share that it explains, the largest first."""
    band = np.searchsorted(np.quantile(scores, np.arange(1, RANGES) / RANGES), scores)
    mass = totals_by(band, weights.total)
    rate = (totals_by(band, weights.positive) / np.where(mass > 0, mass, np.inf)).clip(0, 1)
    residual, left = weights.residual(rate[band]), mass @ (rate * (1 - rate))
    found = {}
    for feature, bins in zip(rows.features, rows.bins, strict=True):
        cell = joined(bins, feature.is_number) * RANGES + band
        explained, error = explained_variance(cell, residual, weights.total, unit)
        if explained > max(LEAKING * left, BY_CHANCE * error) and left > 0:
            found[feature.column.name] = min(explained / left, 1.0)
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def joined(bins: Ints, is_ordered: bool) -> Ints:
    """Each row's part. Numbers join their neighbours, and a common value stands alone."""
    share = np.bincount(bins) / len(bins)
    if not is_ordered:
        return bins.astype(int)
    ends = np.floor(np.stack([share.cumsum() - share, share.cumsum()]) * PARTS)
    part = np.unique(ends[0] + ends[1], return_inverse=True)[1]
    part[-1] = part.max() + 1  # The last bin holds the gaps, if there are any.
    return part[bins]


def explained_variance(
    cell: Ints, residual: Floats, mass: Floats, unit: Ints | None = None
) -> tuple[float, float]:
    """Σ mass · gap² over the cells, and its standard error if there is no gap.

    Only products of different units are summed, so noise adds nothing (Hoeffding's U-statistic).
    """
    of_cells = totals_by(cell, mass)
    inverse = 1 / np.where(of_cells > 0, of_cells, np.inf)
    if unit is not None:
        number, pairs = pd.factorize(unit * len(inverse) + cell)
        cell, residual = pairs % len(inverse), totals_by(number, residual)
    sums, squares, fourths = (totals_by(cell, residual**power) for power in (1, 2, 4))
    variance = 2 * (squares**2 - fourths).clip(0) @ inverse**2
    return float((sums**2 - squares) @ inverse), float(np.sqrt(variance))


def leak_warnings(leaks: dict[str, float]) -> Iterator[str]:
    for name, share in leaks.items():
        yield (
            f"The column {name!r} may leak the label: by itself it explains about {share:.0%} of "
            "what the scores leave unknown. If it is not known when a score is made, leave it "
            "out. If it is, the model should use it."
        )
