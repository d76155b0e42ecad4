"""How heavy a label is in each cell, whether or not one was seen there. Our own construction.

Sampling weights may follow the score, the group or the label. With every flagged row and 1% of the
rest, a positive among the rest would weigh 100, although most samples hold none. With every
positive and 1% of the negatives, it would weigh 1. The lightest rows tell the two designs apart:
in the first they have both labels, and in the second only one.

A *side* is the rows whose labels lower the residual, or those whose labels raise it. With clean
labels they are the negatives and the positives. Every weight d here is relative: its mean is 1
within each sample.
"""

import numpy as np

from wlmc.inputs.arrays import Bools, Floats
from wlmc.stats.factors import COUNTED, EXCESS, MASS, SCORE, WEIGHT
from wlmc.stats.marginals import divided
from wlmc.stats.sums import Sums
from wlmc.stats.terms import EQUAL_WEIGHTS_VARIANCE

#: Light rows of one label alone show that weights follow the label if their scores expected this
#: many of the other. By chance there would be none less than once in a hundred, as e⁻⁵ < 0.01.
LEAST_MISSING_LABELS = 5
#: Weights follow the score if at most the first share of their variance lies within its bands. That
#: is not 0, since one band may straddle a threshold. From the second share on, they follow
#: something unknown. Both are judgements: lower ones are safer, and widen more intervals.
WITHIN_BAND_SHARES = (0.25, 0.75)
#: A group with no heavy row may have had one, if it would miss them all at least this often.
#: A judgement: a lower chance is safer, and widens the intervals of more groups that are light.
MISSED_BY_CHANCE = 0.1
#: So many heavy units are trusted to show which cells have none. A judgement: with fewer, several
#: percent of the population could lie in light cells and leave no trace.
LEAST_TELLING_UNITS = 100


def sides_of(sums: Sums) -> Bools:
    """(2, kinds) the side of each kind. It raises the residual if its Σa / Σb is above everyone's.

    Gold labels are drawn after the weights are fixed, so they all count as the first side. So do
    amounts: a large one that went unseen might have had any row's weight.
    """
    by_kind, coefficients = sums.statistics.by_kind, sums.coefficients
    outcomes = by_kind(WEIGHT, MASS, SCORE) - by_kind(WEIGHT, EXCESS)
    positives = coefficients.positive * by_kind(WEIGHT) + coefficients.total * outcomes
    mass = coefficients.total * by_kind(WEIGHT, MASS)
    raises = positives * mass.sum() > mass * positives.sum()
    if sums.support.has_second_phase or sums.labels.are_amounts:
        raises = np.zeros_like(raises)
    return np.stack([~raises, raises])


def weight_totals(sums: Sums, sides: Bools, power: int) -> Floats:
    """(2, groups, columns) Σdᵖ over each side's rows that have any weight."""
    relative = sums.coefficients.relative
    factors = [WEIGHT] * power if power > 0 else [COUNTED]
    coefficients = np.where(sides & (relative > 0), relative**power, 0)
    return np.stack([sums.total((coefficient, *factors)) for coefficient in coefficients])


def typical_weights(sums: Sums, power: int = 2) -> Floats:
    """(2, groups, columns) Σdᵖ / Σdᵖ⁻¹ of each side, raised where its heavy rows may be missing.

    Σd² / Σd is the mean weight when each row counts by its weight. Σd³ / Σd² is the mean when each
    counts by its part in the variance.

    Any row of the other side might have had this side's label. So a side weighs at least the other
    side's weight in that cell, times its `relabeling_factors`. That floor is at most the greater of
    the other side's weight there and this side's over all the rows.
    """
    if not sums.support.has_weights:
        return np.ones((2, 1, 1))
    sides = sides_of(sums)
    higher = weight_totals(sums, sides, power)
    lower = weight_totals(sums, sides, power - 1)
    seen = divided(higher, lower)
    overall = divided(sums.by_group(higher)[:, 0], sums.by_group(lower)[:, 0])[:, None, None]

    other_side = seen[::-1]
    relabeled = other_side * relabeling_factors(sums, sides)[:, None, None]
    floor = np.minimum(relabeled, np.maximum(other_side, overall))
    typical = np.maximum(seen, floor)
    # A side with no rows at all takes the other's weight.
    overall = np.where(overall > 0, overall, overall.max())
    return with_empty_cells(sums, typical, overall)


def unseen_weights(sums: Sums) -> Floats:
    """(2, groups, columns) the weight of a row that the sample missed: T · max(H / T, 1)^s.

    T is the cell's `typical_weights`, with p = 3. H is the weight of the group's heavy rows,
    Σ nT³ / Σ nT² over its cells of n rows, or everyone's times `might_be_as_heavy` if that is more.
    The exponent s goes from 0 to 1 as `share_within_bands` crosses `WITHIN_BAND_SHARES`: if weights
    differ within cells, the heavy rows that a cell happens to lack could be there too.

    Beside a `Gap` in the scores, it is at least the T across the gap, times the gap's share.
    """
    typical = typical_weights(sums, power=3)
    if not sums.support.has_weights:
        return typical
    squares = sums.rows * typical**2
    heavy = divided(np.vecdot(squares, typical), squares.sum(axis=-1))[..., None]
    heavy = np.maximum(heavy, heavy[:, :1] * might_be_as_heavy(sums))
    exponent = np.interp(share_within_bands(sums), WITHIN_BAND_SHARES, [0, 1])
    weights = np.asarray(typical * divided(heavy, typical).clip(1) ** exponent)
    for gap in sums.columns.gaps:
        from_across = gap.share * typical[..., gap.across]
        weights[..., gap.column] = np.maximum(weights[..., gap.column], from_across)
    return weights


def share_within_bands(sums: Sums) -> float:
    """The weights' variance within each side and band, over that within each side.

    It is near 0 if the score and the label explain the weights, and near 1 if the score does not.
    """

    def pooled_variance(rows: Floats, weight: Floats, squares: Floats) -> Floats:
        # Each mean uses up one unit, which in clusters is several rows.
        freedom = (rows - sums.noise.design_effect[0]).clip(0).sum()
        return divided((squares - divided(weight**2, rows)).sum(), freedom, np.inf)

    def by_side_and_band(power: int) -> Floats:
        return weight_totals(sums, sides, power)[:, 0] * sums.columns.whole

    sides = sides_of(sums)
    rows = by_side_and_band(0)
    weight = by_side_and_band(1)
    squares = by_side_and_band(2)
    within_sides = pooled_variance(rows.sum(axis=1), weight.sum(axis=1), squares.sum(axis=1))
    if not EQUAL_WEIGHTS_VARIANCE < within_sides < np.inf:
        return 0.0
    return float(pooled_variance(rows, weight, squares) / within_sides)


def expected_heavy_units(sums: Sums) -> Floats:
    """(groups,) if each had everyone's share. About (Σd²)³ / (Σd³)² of all the rows are heavy."""
    relative, by_kind = sums.coefficients.relative, sums.statistics.by_kind
    squares = relative**2 @ by_kind(WEIGHT, WEIGHT)
    cubes = relative**3 @ by_kind(WEIGHT, WEIGHT, WEIGHT)
    heavy_share = squares**3 / cubes**2 / sums.support.rows
    return np.asarray(heavy_share * sums.by_group(sums.rows) / sums.noise.design_effect)


def might_be_as_heavy(sums: Sums) -> Floats:
    """(groups, 1) from 0 to 1: how far chance would explain that a group has no heavy row.

    A group that expects k heavy units has none with the chance e⁻ᵏ. This is
    min(e⁻ᵏ / `MISSED_BY_CHANCE`, 1).
    """
    missed = np.exp(-expected_heavy_units(sums))
    return np.asarray(np.minimum(missed / MISSED_BY_CHANCE, 1)[:, None])


def missed_weight_factors(sums: Sums, parts: Floats) -> Floats:
    """(groups, parts) how many times its `unseen_weights` a row that one part missed may weigh.

    Weights that follow the true risk seem to follow the score. But a group whose scores are far too
    high then has heavy rows among everyone's light ones, and a single cell's truth hangs on them.
    Where the sample cannot rule that out, the factor is the greatest weight over the least.
    """
    if not sums.support.has_weights:
        return np.ones((1, 1))
    weights = unseen_weights(sums)
    spread = weights.max() / weights[weights > 0].min()
    is_empty = sums.rows @ parts.T == 0
    has_few_heavy_units = expected_heavy_units(sums) < LEAST_TELLING_UNITS
    return np.where(is_empty | has_few_heavy_units[:, None], spread, 1.0)


def relabeling_factors(sums: Sums, sides: Bools) -> Floats:
    """(2,) what a row's weight would be multiplied by if it moved to this side from the other.

    If a weight is a factor of the features times one of the label, the ratio of the sides' least
    weights is that of the two labels' factors. A ratio below 1 is believed only if the scores of
    the side's rows expected `LEAST_MISSING_LABELS` of the other label.
    """
    statistics, relative = sums.statistics, sums.coefficients.relative
    rows = statistics.by_kind(COUNTED) * (relative > 0)
    sides = sides & (rows > 0)
    if not sides.any(axis=1).all():
        return np.ones(2)
    least = np.array([(relative[side] * statistics.least_weight[side]).min() for side in sides])
    ratios = least / least[::-1]
    score = divided(statistics.by_kind(WEIGHT, SCORE), statistics.by_kind(WEIGHT))
    other_labels_expected = np.vecdot(sides * rows, np.stack([score, 1 - score]))
    return np.where(other_labels_expected < LEAST_MISSING_LABELS, np.maximum(ratios, 1), ratios)


def with_empty_cells(sums: Sums, typical: Floats, overall: Floats) -> Floats:
    """Give each empty cell everyone's weight in its column, times a factor of its group.

    The factor is the mean ratio of the group's weights to everyone's, or `might_be_as_heavy` if
    that is more. A column with no rows has the ``overall`` weight.
    """
    rows = sums.rows
    column_weight = np.where(rows[:1] > 0, typical[:, :1], overall)
    mean_ratio = divided(np.vecdot(divided(typical, column_weight), rows), rows.sum(axis=-1))
    group_factor = np.maximum(mean_ratio[..., None], might_be_as_heavy(sums))
    return np.where(rows > 0, typical, column_weight * group_factor)
