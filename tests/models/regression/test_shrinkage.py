import numpy as np
import pytest

from wlmc.models.regression.shrinkage import Posterior, Quadratic


def test_the_posterior_follows_its_formulas():
    rng = np.random.default_rng(0)
    terms, pull = rng.normal(size=(4, 6)), rng.normal(size=6)
    information, variance = terms.T @ terms, np.array([1e-8, 0.1, 0.1, 2, 2, 4])
    posterior = Posterior.of(Quadratic(information, pull, np.arange(6)), variance)
    covariance = np.linalg.inv(information + np.diag(1 / variance))
    complexity = np.linalg.slogdet(np.eye(6) + variance[:, None] * information)[1] / 2
    assert posterior.covariance == pytest.approx(covariance)
    assert posterior.mean == pytest.approx(covariance @ pull)
    assert posterior.determined == pytest.approx((covariance @ information).diagonal())
    assert posterior.variances_of(terms) == pytest.approx((terms @ covariance @ terms.T).diagonal())
    assert posterior.log_evidence == pytest.approx(pull @ covariance @ pull / 2 - complexity)


def test_a_direction_that_rounding_made_negative_keeps_its_prior():
    quadratic = Quadratic(np.diag([3.0, -2.0]), np.array([4.0, 0.0]), np.arange(2))
    posterior = Posterior.of(quadratic, np.ones(2))
    assert posterior.covariance == pytest.approx(np.diag([0.25, 1]))
    assert posterior.mean == pytest.approx([1, 0])
