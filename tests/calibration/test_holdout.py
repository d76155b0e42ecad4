import numpy as np
import pytest

from wlmc.calibration.holdout import lexical_order


@pytest.mark.parametrize("values", [1, 5, 500, 10**9])
def test_the_order_is_numpys_however_many_rows_tie(values):
    rng = np.random.default_rng(values)
    keys = [rng.integers(3, size=1000), rng.integers(values, size=1000) / 7]
    assert np.array_equal(lexical_order(keys), np.lexsort(keys))
