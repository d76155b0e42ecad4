"""Sums over the cells, and the variance of anything that is linear in them."""

import operator
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np

from wlmc.arrays import Floats, chunks
from wlmc.groups import Membership
from wlmc.labels.design import totals_by
from wlmc.stats import losses
from wlmc.stats.cluster_noise import ClusterNoise
from wlmc.stats.columns import Columns
from wlmc.stats.contrasts import Contrast
from wlmc.stats.marginals import Cells, is_constant
from wlmc.stats.row_noise import RowNoise
from wlmc.stats.terms import Support, Terms

#: Rows in a batch. It bounds the memory that the products of their terms need.
BATCH = 1 << 21
#: The share of an ordinary row's say, in where its band lies, that a row with no mass has.
MASSLESS = 1e-9


def typical_weight(total: Floats, squares: Floats, otherwise: float) -> Floats:
    """The weight of the row that a random member of the population falls to."""
    return np.divide(squares, total, out=np.full_like(total, otherwise), where=total > 0)


@dataclass(frozen=True)
class Sums:
    """With a and b a row's two weights, f its score and v its relative sampling weight:

    Attributes
    ----------
    residual, mass, predicted : (groups, columns) Σ(a − bf), Σb and Σbf.
    bulk, bulk_score : (groups, columns) Σ|b| and Σ|b|f, which place a cell among the scores.
    rows, trials, trials_squared : (groups, columns) how many have any weight, Σv and Σv².
    rarity : (groups, columns) Σv / the chance of having a label.
    sides, sides_squared : (2,) Σv and Σv² over the rows whose residual is at most 0, and above it.
    residual_slope, mass_slope : (parameters, groups, columns) derivatives of the first two.
    """

    columns: Columns
    support: Support
    residual: Floats
    mass: Floats
    predicted: Floats
    bulk: Floats
    bulk_score: Floats
    rows: Floats
    trials: Floats
    trials_squared: Floats
    rarity: Floats
    sides: Floats
    sides_squared: Floats
    residual_slope: Floats
    mass_slope: Floats
    brier: float
    accuracy: float
    noise: RowNoise | ClusterNoise

    @classmethod
    def of(
        cls, terms: Terms, membership: Membership, columns: Columns, for_draws: bool = True
    ) -> Self:
        if len(terms.scores) <= BATCH:
            return cls.of_batch(terms, membership, columns, for_draws)
        batches = chunks(len(terms.scores), BATCH)
        parts = (cls.of_batch(terms[b], membership.of_rows(b), columns, for_draws) for b in batches)
        return reduce(operator.add, parts)

    @classmethod
    def of_batch(
        cls, terms: Terms, membership: Membership, columns: Columns, for_draws: bool = True
    ) -> Self:
        f, b, v, slopes = terms.scores, terms.weights.total, terms.relative, terms.parameters
        cells, r = Cells(membership, columns.at(f)), terms.weights.residual(f)
        mass, trials = (cells.sums_of_product(own, 1.0, cells.counts) for own in (b, v))
        residual, predicted = cells.sums(r), cells.sums(b * f)
        bulk, bulk_score = mass, predicted
        if b.min() <= 0:
            size = np.abs(b) + MASSLESS * v / terms.support.rows
            bulk, bulk_score = cells.sums(size), cells.sums(size * f)
        equal = is_constant(v) and v[0] == 1
        mass_slope = cells.sums_by_column(slopes.total)
        residual_slope = cells.sums_by_column(slopes.positive) - cells.sums_by_column(
            slopes.total, f
        )
        if slopes.mixing is not None:
            residual_slope, mass_slope = (
                np.tensordot(slopes.mixing.T, own, axes=1) for own in (residual_slope, mass_slope)
            )
        above = (r > 0).view(np.uint8)
        sides = (
            np.array([len(r) - above.sum(), above.sum()], float)
            if equal
            else totals_by(above, v, 2)
        )
        return cls(
            columns,
            terms.support,
            residual=residual,
            mass=mass,
            predicted=predicted,
            bulk=bulk,
            bulk_score=bulk_score,
            rows=trials if equal else cells.sums((v > 0).astype(float)),
            trials=trials,
            trials_squared=trials if equal else cells.sums(v * v),
            rarity=trials if terms.chance is None else cells.sums(v / terms.chance),
            sides=sides,
            sides_squared=sides if equal else totals_by(above, v * v, 2),
            residual_slope=residual_slope,
            mass_slope=mass_slope,
            brier=losses.brier(f, terms.weights),
            accuracy=losses.accuracy(f, terms.weights),
            noise=(
                RowNoise.of(terms, cells, r, residual, mass, for_draws)
                if terms.unit is None
                else ClusterNoise.of(terms, cells)
            ),
        )

    def __add__(self, other: Self) -> Self:
        """The sums of two batches of one sample's rows."""
        names = (field.name for field in fields(self) if field.name not in ("columns", "support"))
        return replace(self, **{name: getattr(self, name) + getattr(other, name) for name in names})

    @cached_property
    def mean_score(self) -> Floats:
        """(groups, columns). An empty cell takes everyone's, or else the middle of its band."""
        filled = self.bulk > 0
        own = self.bulk_score / np.where(filled, self.bulk, 1)
        return np.where(filled, own, np.where(filled[0], own[0], self.columns.middles)).clip(0, 1)

    @cached_property
    def counted(self) -> tuple[Floats, Floats]:
        """(groups, columns) Σv × how far a residual lies from its lowest value towards its highest,
        and the mean of that for a calibrated score. Both limits are those of a cell's mean score.
        """
        lowest, highest = self.support.sampling.residual_limits(self.mean_score)
        span = np.maximum(highest - lowest, 1e-300)
        expected = self.trials * (-lowest / span)
        return expected + self.residual / span, expected

    @cached_property
    def heaviness(self) -> Floats:
        """(groups,) how many average rows one more unit of each group would weigh."""
        weight, squares = self.by_group(self.trials), self.by_group(self.trials_squared)
        return typical_weight(weight, squares, squares[0] / weight[0]) * self.noise.clumping

    @cached_property
    def jumps(self) -> Floats:
        """(groups, columns) how far one more unit could move a cell, seen in these data or not."""
        lowest, highest = self.support.sampling.residual_limits(self.mean_score)
        # Where weights follow the outcome, an unseen positive would weigh what the seen ones do.
        overall = self.sides_squared.sum() / self.sides.sum()
        down, up = typical_weight(self.sides, self.sides_squared, overall) / overall
        in_band = typical_weight(self.trials[0], self.trials_squared[0], overall) / overall
        everyone = typical_weight(
            self.trials[0], self.rarity[0], self.rarity[0].sum() / self.trials[0].sum()
        )
        rarity = np.where(self.trials > 0, typical_weight(self.trials, self.rarity, 1), everyone)
        heaviness = self.heaviness[:, None] * np.maximum(in_band, 1) * rarity
        heaviness *= self.support.widening
        return np.asarray(heaviness * np.maximum(-lowest * down, highest * up))

    def by_group(self, cell_values: Floats) -> Floats:
        """Turn (groups, columns) into (groups,), summing over the bands."""
        return cell_values @ self.columns.whole[:, 0]

    def value(self, contrast: Contrast) -> Floats:
        """(groups, statistics)."""
        return contrast.of(self.residual, self.mass)

    def covariance(self, first: Contrast, second: Contrast) -> Floats:
        """(groups, statistics) of two contrasts over the same columns.

        An error is the sum of the units' own terms, plus J · (the parameters' errors).
        """
        noise, pair = self.noise, (first, second)
        slope, other_slope = (own.of(self.residual_slope, self.mass_slope) for own in pair)
        shared, other_shared = (own.of(noise.ru, noise.bu) for own in pair)
        through = other_shared + np.tensordot(noise.uu, other_slope, axes=1)
        of_rows = noise.products(first, second) + (slope * through + other_slope * shared).sum(
            axis=0
        )
        outside = np.tensordot(self.support.outside_variance, slope * other_slope, axes=1)
        return self.support.widening**2 * of_rows + outside

    def variance(self, contrast: Contrast) -> Floats:
        return self.covariance(contrast, contrast).clip(0)

    def draw_errors(self, count: int, rng: np.random.Generator) -> Floats:
        """(groups, columns, draws) Gaussian errors in `residual`, with its covariance."""
        # Groups are taken in an order that ignores their names, so renaming changes no draw.
        order = np.lexsort(np.hstack([self.residual, self.mass]).round(11).T)
        direct, parameters = self.noise.draws(order, count, rng)
        if (widening := self.support.widening) > 1:
            direct, parameters = widening * direct, widening * parameters
        outside = np.sqrt(self.support.outside_variance)[:, None]
        parameters = parameters + outside * rng.standard_normal(parameters.shape)
        slopes = self.residual_slope[:, order].T.reshape(len(direct), -1)
        for own in chunks(len(direct), 64):  # Few enough cells to stay in the cache.
            direct[own] += np.dot(slopes[own].astype(np.float32), parameters.astype(np.float32))
        return direct.reshape(-1, len(order), count).swapaxes(0, 1)[np.argsort(order)]
