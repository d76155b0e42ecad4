"""Every regime's estimates and standard errors are those of the last release."""

import json

import numpy as np
import pytest
from release import CASES, DESIGNS, SNAPSHOT, estimates


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("case", CASES)
def test_estimates_and_standard_errors_are_the_releases(case, design):
    expected = json.loads(SNAPSHOT.read_text())[f"{case}; {design}"]
    np.testing.assert_allclose(estimates(case, design), expected, rtol=0, atol=1e-9)
