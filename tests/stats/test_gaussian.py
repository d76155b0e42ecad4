"""Draws of the cells' errors."""

import numpy as np
import pytest

from wlmc.stats import gaussian
from wlmc.stats.gaussian import joint_draws


def test_the_floor_that_lets_empty_cells_be_factorised_is_not_drawn():
    variances = np.array([1.0, 1e-14, 0.0])
    no_parameters = np.zeros((3, 1)), np.zeros((1, 1))
    rng = np.random.default_rng(0)
    cells, _ = joint_draws([np.diag(variances)], np.zeros(3), *no_parameters, 20_000, rng)
    assert cells.astype(float).var(axis=1) == pytest.approx(variances, rel=0.05, abs=0)


def test_draws_from_several_streams_have_the_whole_covariance(monkeypatch):
    monkeypatch.setattr(gaussian, "DRAWS_IN_STREAM", 100_000)
    block = np.array([[1.0, 0.6], [0.6, 2.0]])
    cross = np.linspace(0.1, 0.4, 8)[:, None]
    rng = np.random.default_rng(0)
    drawn = joint_draws([block] * 4, np.zeros(8), cross, np.ones((1, 1)), 40_000, rng)
    expected = np.block([[np.kron(np.eye(4), block), cross], [cross.T, 1]])
    np.testing.assert_allclose(np.cov(np.vstack(drawn)), expected, atol=0.05)
