"""Gaussian draws of the error in the estimated moments."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import solve_triangular

from wlmc.arrays import Floats, Ints
from wlmc.auditing.estimates import Estimates
from wlmc.moments import Cells
from wlmc.supervision import Sampling

#: Added to each variance, in proportion, so that duplicate cells can be factorised although
#: their covariances are in single precision. It widens an interval by a ten-thousandth.
JITTER = 2e-4
#: The variance of an empty cell, in proportion to that of one label.
EMPTY = 1e-9


def order_by_data(estimates: Estimates) -> Ints:
    """An order of the groups that ignores their names, so that renaming one changes no draw."""
    keys = np.concatenate([estimates.moment, estimates.mass], axis=1)
    return np.lexsort(keys.round(11).T)


def centred_draws(
    blocks: Iterable[Floats], means: Floats, floor: float, draws: int, rng: np.random.Generator
) -> Floats:
    """(cells, draws) from N(0, S − means · meansᵀ), where S is block diagonal.

    With S = LLᵀ and V = L⁻¹ · means, the draw is L(ε − V A Vᵀε) for the small matrix A that makes
    (I − V A Vᵀ)² = I − VVᵀ. So only the blocks are ever factorised.
    """
    errors = np.empty((len(means), draws), dtype=np.float32)
    overlap, projection = np.zeros((means.shape[1],) * 2), np.zeros((means.shape[1], draws))
    start = 0
    for block in blocks:
        rows = slice(start, start := start + len(block))
        block[np.diag_indices_from(block)] += JITTER * np.abs(block.diagonal()) + EMPTY * floor
        root = np.linalg.cholesky(block)
        normal = rng.standard_normal((len(block), draws), dtype=np.float32)
        np.matmul(root.astype(np.float32), normal, out=errors[rows])
        whitened = solve_triangular(root, means[rows], lower=True, check_finite=False)
        overlap += whitened.T @ whitened
        projection += whitened.T.astype(np.float32) @ normal
    squares, axes = np.linalg.eigh(overlap)
    shrink = (axes / (1 + np.sqrt(np.clip(1 - squares, 0, 1)))) @ axes.T
    errors -= means.astype(np.float32) @ (shrink @ projection).astype(np.float32)
    return errors


def draw_errors(
    estimates: Estimates, sampling: Sampling, draws: int, rng: np.random.Generator
) -> Floats:
    """(draws, groups, witnesses). The covariance is the sum of each sample's centred covariance."""
    order = order_by_data(estimates)
    cells = estimates.cells.of_groups(order)
    residual, units = estimates.residual, sampling.units_per_sample()

    def total(values: Floats, sample: int) -> Floats:
        return cells.sums(values * (sampling.sample == sample)).T.ravel()

    totals = [total(residual, sample) for sample in range(1, len(units))]
    totals.insert(0, estimates.moment[order].T.ravel() - sum(totals))
    errors = centred_draws(
        covariance_blocks(cells, residual, sampling),
        np.transpose(totals) / np.sqrt(units),
        sampling.jump**2,
        draws,
        rng,
    )
    for first, second in sampling.chance_splits:
        # Where a parameter was estimated from a count, that count's own variation comes on top.
        predicted = [
            total(estimates.predicted, sample) / units[sample] for sample in (first, second)
        ]
        spread = np.sqrt(1 / (1 / units[first] + 1 / units[second]))
        errors += np.outer(spread * (predicted[0] - predicted[1]), rng.standard_normal(draws))
    return errors.reshape(cells.basis.size, len(order), draws)[:, np.argsort(order)].T


def covariance_blocks(cells: Cells, residual: Floats, sampling: Sampling) -> Iterable[Floats]:
    if cells.disjoint and sampling.pair is None:
        return cells.products_by_witness(residual)
    return [cells.products(residual, sampling.pair)]
