"""The products of the clusters' totals are those of the totals written out in full."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wlmc
from wlmc.inputs.groups import Groups
from wlmc.inputs.groups.columns import Column
from wlmc.stats import cross_products
from wlmc.stats.cross_products import SlottedRows, crossings_by_pattern


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    sizes=st.lists(st.integers(1, 12), min_size=1, max_size=15),
    depth=st.integers(1, 2),
    pair_cost=st.sampled_from([0, 30, 10**9]),
    at_once=st.sampled_from([1, 50, 10**6]),
    seed=st.integers(0, 99),
)
def test_any_clusters_by_pairs_or_in_full(sizes, depth, pair_cost, at_once, seed):
    rng = np.random.default_rng(seed)
    cluster = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    rows = len(cluster)
    columns = {"a": rng.integers(5, size=rows), "b": rng.choice(["x", "y", "z"], rows)}
    table = wlmc.Members(pd.DataFrame(columns | {name: rng.random(rows) < 0.4 for name in "cd"}))
    groups = Groups.of_columns([Column.of(name, table[name], None) for name in table], depth)
    membership = groups.assign(table)
    slot, values = rng.integers(3, size=rows, dtype=np.int32), rng.normal(size=(rows, 2))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cross_products, "PAIR_COST", pair_cost)
        patch.setattr(cross_products, "PAIRS_AT_ONCE", at_once)
        patch.setattr(cross_products, "TOTALS_AT_ONCE", 10 * at_once)
        slotted = SlottedRows(slot, 3, membership.pattern, crossings_by_pattern(membership), values)
        found = slotted.cross_products(cluster)

    in_groups = np.array([membership.rows_of(group) for group in range(membership.n_groups)])
    by_row = np.einsum("rv,rs,gr->rvsg", values, np.eye(3)[slot], in_groups).reshape(rows, -1)
    totals = np.eye(len(sizes))[cluster].T @ by_row
    np.testing.assert_allclose(found, totals.T @ totals, atol=1e-10)
