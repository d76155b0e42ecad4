"""The views that the reproduction draws from real rows."""

import numpy as np
import pytest

import wlmc
from wlmc.simulation import drawing
from wlmc.simulation.populations import WithoutRepeats

ROWS = 2_000
FEATURE = np.linspace(0.02, 0.6, ROWS)
TRUTH = (np.random.default_rng(0).random(ROWS) < FEATURE).astype(float)


def view_of(regime, seed, **options):
    population = WithoutRepeats(TRUTH, TRUTH.mean(), np.random.default_rng(seed), FEATURE)
    return drawing.REGIMES[regime](population, **options)


@pytest.mark.parametrize("regime", drawing.REGIMES)
def test_no_row_appears_twice(regime):
    rows = view_of(regime, 0).rows
    assert len(np.unique(rows)) == len(rows) > ROWS / 4


@pytest.mark.parametrize("regime", ["pu", "uu", "su", "du", "sd", "pcomp"])
def test_a_view_without_repeats_is_unbiased(regime):
    views = [view_of(regime, seed) for seed in range(200)]
    found = [view.labels.weights().positive @ FEATURE[view.rows] for view in views]
    error = np.std(found) / np.sqrt(len(found))
    assert np.mean(found) == pytest.approx(np.mean(TRUTH * FEATURE), abs=3.5 * error)
    assert error < 0.002


@pytest.mark.parametrize("shares", [(0.8, 0.2), (1, 0), (0.9, 0.5, 0.3), (0.2, 0.05)])
def test_mixtures_have_their_shares_and_are_as_large_as_can_be(shares):
    samples = view_of("uu", 0, shares=shares).rows.reshape(len(shares), -1)
    np.testing.assert_allclose(TRUTH[samples].mean(axis=1), shares, atol=1 / samples.shape[1])
    unused = np.delete(TRUTH, samples.ravel())
    assert min(unused.sum(), (1 - unused).sum()) <= len(shares)


@pytest.mark.parametrize("regime", ["pu", "uu", "du", "sd"])
def test_a_split_without_positives_is_refused(regime):
    with pytest.raises(wlmc.InputError, match="too few rows of one class"):
        drawing.REGIMES[regime](WithoutRepeats(np.zeros(100), 0.2, np.random.default_rng(0)))
