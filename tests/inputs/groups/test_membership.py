import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wlmc import Members
from wlmc.inputs.groups import Grouped, membership
from wlmc.inputs.groups.crossings import CrossTables
from wlmc.stats.marginals import Cells, indicators


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 2), st.integers(0, 99))
def test_every_way_to_sum_over_groups_gives_the_same(sizes, depth, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({f"g{i}": rng.integers(size, size=300) for i, size in enumerate(sizes)})
    members = Grouped.of(frame.assign(flag=rng.random(300) < 0.5), depth).membership
    inside, values = members.indicator(slice(None)) * 1.0, rng.random((2, members.n_patterns))
    for sparse, place_cost in ((1.0, 0), (0.0, 0), (0.0, np.inf)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(membership, "SPARSE_SHARE", sparse)
            patch.setattr(membership, "PLACE_COST", place_cost)
            fresh = members.only(list(range(members.n_groups)))
            np.testing.assert_allclose(fresh.sum_patterns(values), values @ inside.T)
            shared = (inside * values[:, None]) @ inside.T
            np.testing.assert_allclose(fresh.overlaps(values), shared, rtol=1e-4)


@pytest.mark.parametrize(
    "radices", [[2, 3], [255], [256, 2], [40] * 2, [50] * 4, [2] * 61, [9] * 25]
)
def test_patterns_are_the_distinct_rows_in_order(radices):
    rng = np.random.default_rng(0)
    codes = rng.integers(radices, size=(200, len(radices)))
    # Rows that differ only in their last digit would merge if a long key were rounded.
    codes = np.vstack([codes, np.array(radices) - 1, codes])
    codes[:200, -1] = 0
    expected, number = np.unique(codes, axis=0, return_inverse=True)
    pattern, by_pattern = membership.patterns_of(list(codes.T), len(codes))
    np.testing.assert_array_equal(pattern, number.ravel())
    np.testing.assert_array_equal(by_pattern.T, expected)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 20), min_size=1, max_size=4), st.integers(1, 2), st.integers(0, 99))
def test_tables_of_crossings_give_the_sums_of_any_groups_in_any_order(sizes, depth, seed):
    rng = np.random.default_rng(seed)
    columns = {
        f"g{i}": rng.integers(size, size=200) for i, size in enumerate(sizes[: 6 - 2 * depth])
    }
    flags = {f"flag{i}": rng.random(200) < 0.5 for i in range(seed % 8 // depth)}
    members = Grouped.of(Members(columns | flags), depth, min_size=2).membership
    if seed % 3 == 0:
        members = members.only(rng.permutation(members.n_groups)[:12])
    band, values = rng.integers(3, size=200), rng.random(200)
    inside, in_band = members.indicator(members.pattern) * 1.0, np.eye(4)[band]
    tables = CrossTables(members.crossings, band, 4)
    np.testing.assert_allclose(tables.sums(values), (inside * values) @ in_band)
    shared = (inside * (values * in_band.T)[:, None]) @ inside.T
    np.testing.assert_allclose(tables.overlaps(values), shared, rtol=1e-5)


def test_intersections_too_small_to_be_groups_share_one_level():
    rng = np.random.default_rng(0)
    columns = {name: np.append(rng.integers(30, size=900), [0] * 100).astype(str) for name in "ab"}
    members = Grouped.of(pd.DataFrame(columns), depth=2, min_size=15).membership
    crossing = members.crossed(most_levels=12)[-1]
    assert crossing.n_levels == 31  # Each value of b, and the one intersection.
    inside = crossing.inside.toarray()[-1, crossing.level]
    np.testing.assert_array_equal(inside, (columns["a"] == "0") & (columns["b"] == "0"))


@pytest.mark.parametrize("depth", [1, 2])
def test_cells_of_rows_that_seldom_share_a_pattern(depth):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.integers(25, size=900).astype(str) for name in "abc"})
    members = Grouped.of(frame, depth, min_size=3).membership
    band, values = rng.integers(20, size=900), rng.random(900)
    inside, in_band = members.indicator(members.pattern) * 1.0, np.eye(20)[band]
    cells = Cells(members, indicators(band, 20))
    np.testing.assert_allclose(cells.sums(values), (inside * values) @ in_band)
    np.testing.assert_allclose(cells.sums(), inside @ in_band)
    shared = (inside * values * in_band[:, 0]) @ inside.T
    np.testing.assert_allclose(cells.overlaps(values)[0], shared, rtol=1e-5)
