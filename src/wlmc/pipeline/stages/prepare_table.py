"""Read a table, and store its features and its labels apart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wlmc.pipeline.datasets.expressions import column_named, columns_in
from wlmc.pipeline.datasets.preparing import chosen_rows, labels_of, write_labels
from wlmc.pipeline.targets import build


def run(
    location: Path,
    features: Path,
    labels: Path,
    columns: Path,
    *,
    source: str,
    reader: dict[str, Any],
    label: str,
    keep: str | None = None,
    rows: int | None = None,
    unit: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    terciles: Sequence[str] = (),
) -> None:
    whole = build(reader)(location)
    chosen, about = chosen_rows(whole, location, source, keep, rows)
    table = whole.iloc[chosen]
    units = table[unit].to_numpy() if unit else np.arange(len(table))
    write_labels(labels, labels_of(table, label), units, about)
    table.to_parquet(columns)

    dropped = [column_named(table, name) for name in drop]
    usable = table.drop(columns=[*dropped, *columns_in(table, label).values()])
    usable = usable.astype({column_named(usable, name): "string" for name in categorical})
    usable = usable.loc[:, usable.nunique(dropna=False) > 1]
    usable.attrs["terciles"] = [column_named(table, name) for name in terciles]
    usable.to_parquet(features, index=False)
