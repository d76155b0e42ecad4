"""The table of how a correction moved the fitting rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wlmc.arrays import Floats
from wlmc.calibration.multicalibrator.model_matrix import ModelMatrix, Product
from wlmc.calibration.multicalibrator.stack import Stack, as_table


def changes_table(
    matrix: ModelMatrix,
    after: Floats,
    weight: Floats | None,
    groups: list[str],
    products: Sequence[Product],
) -> pd.DataFrame:
    """A row for each group and each product, the most moved first. Means are weighted."""
    before = matrix.scores
    weight = np.ones_like(before) if weight is None else weight
    averaged = [weight * values for values in (before, after, np.abs(after - before))]
    values = np.column_stack([np.sign(weight), weight, *averaged])

    found = [product for product in products if len(product) > 1 or product[0] >= matrix.n_groups]
    sums = np.zeros((matrix.n_groups + len(found), values.shape[1]))
    intersections = matrix.intersections(found)
    for rows in matrix.chunks():
        sums += Stack([matrix.groups(rows), as_table(intersections[:, rows])]).totals(values[rows])
    count, mass, *totals = np.vstack([values.sum(axis=0), sums]).T
    means = dict(zip(("before", "after", "moved"), totals / mass.clip(1e-300), strict=True))

    conditions = matrix.condition_names(groups[1:])
    names = groups + [" & ".join(conditions[factor] for factor in product) for product in found]
    table = pd.DataFrame({"group": names, "rows": count.astype(int), **means})
    table.insert(4, "shift", table["after"] - table["before"])
    return table[count > 0].sort_values("moved", ascending=False, kind="stable", ignore_index=True)
