"""Columns that all but give the label away, as one that was filled in after the outcome does.

The check is our own construction. The scores are cut into four bands, and a row's residual is
aᵢ − pbᵢ, where p is the rate of positives in its band. A column leaks if it explains far more of
the residuals than chance would, and either

- it explains over a third of the variance that the bands leave, which is Σ bᵢp(1 − p), or
- some of its values occur with only one class.

For amounts, p is the row's score plus its band's gap, their law gives the variance, and there are
no classes.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wlmc.errors import BY_CHANCE
from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.design import totals_by
from wlmc.labels.weights import Weights
from wlmc.models.laws import BERNOULLI, OutcomeLaw
from wlmc.models.residuals.features import Encoded

# The values of these constants are judgements. A leak is only warned of, so they change no
# estimate. tests/labels/test_leaks.py checks that they tell a leak from a strong feature.

#: A column is named if it alone explains this share of the label's variance that the scores leave.
#: A copy of the label explains all of it, and one with 10% of its values flipped about a half.
LEAKING_SHARE = 1 / 3
#: A bin lacks a class if it has under this share of the rows of it that the scores predict there.
NEARLY_NO_ROWS = 0.05
#: That counts only where at least so many rows of the class were predicted, and where the margin of
#: error of their number is under a third of that prediction.
LEAST_EXPECTED_ROWS = 30
LEAST_EXPECTED_MARGINS = 3
#: A number's bins are joined into about this many, and the scores are cut into this many bands.
#: More would show finer leaks, and leave fewer rows in each cell.
COARSE_BINS = 12
LEAK_BANDS = 4


def leaking_columns(
    rows: Encoded, scores: Floats, weights: Weights, unit: Ints | None, law: OutcomeLaw = BERNOULLI
) -> dict[str, float]:
    """The columns that leak, with the share of the variance that each explains, the largest first.

    ``unit`` is each row's independent unit, such as its cluster, or None if rows are independent.
    """
    band_edges = np.quantile(scores, np.arange(1, LEAK_BANDS) / LEAK_BANDS)
    band = np.searchsorted(band_edges, scores)
    band_mass = totals_by(band, weights.total)
    # The scores of an amount may differ far more within a band than the outcomes do about them.
    start = np.zeros_like(scores) if law.is_known else scores
    band_gap = totals_by(band, weights.residual(start)) / np.where(band_mass > 0, band_mass, np.inf)
    rate = law.clipped(start + band_gap[band])
    variance_left = float((weights.total * (band_mass > 0)[band]) @ law.variance(rate))
    residual = weights.residual(rate)

    shares: dict[str, float] = {}
    for feature, bins in zip(rows.features, rows.bins, strict=True):
        coarse_bin = joined(bins, feature.is_number)
        cell = coarse_bin * LEAK_BANDS + band
        explained, standard_error = explained_variance(cell, residual, weights.total, unit)
        is_beyond_chance = variance_left > 0 and explained > BY_CHANCE * standard_error
        if not is_beyond_chance:
            continue
        explains_much = explained > LEAKING_SHARE * variance_left
        if explains_much or (law.is_known and has_bin_of_one_class(coarse_bin, rate, weights)):
            shares[feature.column.name] = min(explained / variance_left, 1.0)
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def has_bin_of_one_class(bins: Ints, rate: Floats, weights: Weights) -> bool:
    """Whether some bin has next to no rows of a class, where the scores predict many.

    A column that is set only after a positive may be set for few rows, and so explain little.
    ``rate`` is each row's chance of being positive, by its score alone.
    """
    for class_weight, class_rate in ((weights.positive, rate), (weights.negative, 1 - rate)):
        observed = totals_by(bins, class_weight)
        expected = totals_by(bins, weights.total * class_rate)
        margin = 2 * np.sqrt(totals_by(bins, class_weight**2))  # Two standard errors.
        threshold = NEARLY_NO_ROWS * expected
        if class_weight.min() < 0:
            # Weak labels cannot show that a class is missing, only that it is within noise of 0.
            threshold = threshold + margin
        # The weights are shares of the population, so times the rows they are numbers of rows.
        expects_many = expected * len(bins) >= LEAST_EXPECTED_ROWS
        is_precise = margin < expected / LEAST_EXPECTED_MARGINS
        if (expects_many & is_precise & (observed < threshold)).any():
            return True
    return False


def joined(bins: Ints, is_ordered: bool) -> Ints:
    """(rows,) each row's coarse bin. Ordered bins join their neighbours, and names stay apart.

    The rows are lined up and cut into `COARSE_BINS` equal slices. Bins join if they start in the
    same slice and end in the same slice, so a value that many rows share stands alone.
    """
    if not is_ordered:
        return bins.astype(int)
    share = np.bincount(bins) / len(bins)
    first_slice = np.floor((share.cumsum() - share) * COARSE_BINS)
    last_slice = np.floor(share.cumsum() * COARSE_BINS)
    _, coarse_bin = np.unique(first_slice + last_slice, return_inverse=True)
    coarse_bin[-1] = coarse_bin.max() + 1  # The last bin holds the gaps, if there are any.
    return coarse_bin[bins]


def explained_variance(
    cell: Ints, residual: Floats, mass: Floats, unit: Ints | None = None
) -> tuple[float, float]:
    """An estimate of Σ mass · gap² over the cells, and its standard error if there is no gap.

    Let r be a unit's total residual in a cell, and B the cell's mass. Summed over the cells,

        estimate = ((Σr)² − Σr²) / B,   variance = 2((Σr²)² − Σr⁴) / B².

    Only products of different units remain, as in a U-statistic, so noise adds no bias.

    References
    ----------
    Hoeffding (1948), A class of statistics with asymptotically normal distribution, Annals of
    Mathematical Statistics 19(3).
    """
    cell_mass = totals_by(cell, mass)
    n_cells = len(cell_mass)
    inverse_mass = 1 / np.where(cell_mass > 0, cell_mass, np.inf)
    if unit is not None:
        # The rows of one unit in one cell become one entry.
        entry, unit_and_cell = pd.factorize(unit * n_cells + cell)
        cell = unit_and_cell % n_cells
        residual = totals_by(entry, residual)
    sums = totals_by(cell, residual)
    squares = totals_by(cell, residual**2)
    fourth_powers = totals_by(cell, np.square(residual**2))  # A general power is slow.
    estimate = (sums**2 - squares) @ inverse_mass
    variance = 2 * (squares**2 - fourth_powers).clip(0) @ inverse_mass**2
    return float(estimate), float(np.sqrt(variance))


def leak_warnings(leaks: dict[str, float]) -> Iterator[str]:
    """A warning for each of the `leaking_columns`."""
    for name, share in leaks.items():
        evidence = "some of its values occur with only one class"
        if share > LEAKING_SHARE:
            evidence = f"by itself it explains about {share:.0%} of what the scores leave unknown"
        yield (
            f"The column {name!r} may leak the label: {evidence}. If it is not known when a score "
            "is made, leave it out. If it is, the model should use it."
        )
