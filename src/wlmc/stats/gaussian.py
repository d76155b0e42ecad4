"""Gaussian draws of the cells' errors and the parameters' errors together."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy.linalg import blas, cholesky, solve_triangular

from wlmc.inputs.arrays import Floats
from wlmc.inputs.sources import added
from wlmc.models.regression.threads import in_threads

#: Added to each variance, in proportion, so that duplicate cells can be factorised although
#: their covariances are in single precision. It widens an interval by a ten-thousandth.
JITTER = 2e-4
#: A floor under every variance, in proportion to the largest, so that an empty cell can be
#: factorised. Any tiny number would do, since it is taken out of the draws again.
RELATIVE_VARIANCE_FLOOR = 1e-12
#: The least such floor. Not far below it, near 1e-38, single precision underflows.
ABSOLUTE_VARIANCE_FLOOR = 1e-34
#: About the most Gaussian numbers that one random stream gives. They take 10 ms, which is worth a
#: thread. Another value would give other draws from the same law.
DRAWS_IN_STREAM = 1 << 20


def joint_draws(
    blocks: Sequence[Floats],
    nugget: Floats,
    cross: Floats,
    covariance: Floats,
    draws: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The cells' errors as (cells, draws), and the parameters' as (parameters, draws).

    The cells' covariance S = LLᵀ is block diagonal, so only the blocks are ever factorised. The
    cells' errors are Lε, with standard Gaussian ε. The parameters' are drawn given those: with
    W = L⁻¹ · cross, they are Wᵀε, plus independent noise whose covariance is ``covariance`` − WᵀW.

    Parameters
    ----------
    blocks : those of S.
    nugget : (cells,) what is added to its diagonal.
    cross : (cells, parameters) the covariance of the two kinds of error.
    covariance : (parameters, parameters) that of the parameters' errors.
    """
    errors = np.empty((len(cross), draws), dtype=np.float32)
    largest = float(max(block.max() for block in blocks))
    floor = max(RELATIVE_VARIANCE_FLOOR * largest, ABSOLUTE_VARIANCE_FLOOR)
    ends = np.cumsum([len(block) for block in blocks])

    def draw_block(number: int, stream: np.random.Generator) -> tuple[Floats, Floats]:
        """Fill in its errors, and give its parts of Wᵀε and of WᵀW."""
        cells = slice(ends[number] - len(blocks[number]), ends[number])
        padded = blocks[number].astype(float)
        padding = nugget[cells] + JITTER * np.abs(padded.diagonal()) + floor
        padded[np.diag_indices_from(padded)] += padding
        # The floor is only for factorising. Left in, it would outweigh a group's tiny variance.
        without_floor = np.sqrt((1 - floor / padded.diagonal()).clip(0))
        root = cholesky(padded.T, lower=True, overwrite_a=True, check_finite=False)

        normal = stream.standard_normal(dtype=np.float32, out=errors[cells])
        whitened = solve_triangular(root, cross[cells], lower=True, check_finite=False)
        mean = (whitened.T.astype(np.float32) @ normal).astype(float)
        root *= without_floor[:, None]
        # Lε in place, as its transpose εᵀLᵀ. A triangular product is half the work of a full one.
        product = blas.strmm(1, root, normal.T, side=1, lower=True, trans_a=True, overwrite_b=True)
        errors[cells] = product.T
        return mean, whitened.T @ whitened

    # Each run of blocks has a stream of its own, so the draws do not depend on the threads.
    n_runs = min(math.ceil(errors.size / DRAWS_IN_STREAM), len(blocks))
    runs = np.array_split(np.arange(len(blocks)), n_runs)
    streams = [rng, *rng.spawn(n_runs - 1)]

    def draw_run(run: int) -> tuple[Floats, Floats]:
        return reduce(added, (draw_block(number, streams[run]) for number in runs[run]))

    mean, explained = reduce(added, in_threads(draw_run, range(n_runs)))
    noise = square_root(covariance - explained) @ rng.standard_normal(mean.shape)
    return errors, mean + noise


def square_root(covariance: Floats) -> Floats:
    """The symmetric square root. Eigenvalues that rounding has left below 0 are taken as 0."""
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray((axes * np.sqrt(variances.clip(0))) @ axes.T)
