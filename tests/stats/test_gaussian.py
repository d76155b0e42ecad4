"""Draws of the cells' errors."""

import numpy as np
import pytest

from wlmc.stats.gaussian import joint_draws


def test_the_floor_that_lets_empty_cells_be_factorised_is_not_drawn():
    variances = np.array([1.0, 1e-14, 0.0])
    no_parameters = np.zeros((3, 1)), np.zeros((1, 1))
    rng = np.random.default_rng(0)
    cells, _ = joint_draws([np.diag(variances)], np.zeros(3), *no_parameters, 20_000, rng)
    assert cells.astype(float).var(axis=1) == pytest.approx(variances, rel=0.05, abs=0)
