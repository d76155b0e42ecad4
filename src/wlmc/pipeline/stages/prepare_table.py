"""Read a table, and store its features and its labels apart."""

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
    keep: str | None,
    rows: int | None,
    drop: list[str],
    categorical: list[str],
    terciles: list[str],
) -> None:
    whole = build(reader)(location)
    chosen, about = chosen_rows(whole, location, source, keep, rows)
    table = whole.iloc[chosen]
    write_labels(labels, labels_of(table, label), np.arange(len(table)), about)
    table.to_parquet(columns)

    dropped = [column_named(table, name) for name in drop]
    usable = table.drop(columns=[*dropped, *columns_in(table, label).values()])
    usable = usable.astype({column_named(usable, name): "string" for name in categorical})
    usable = usable.loc[:, usable.nunique(dropna=False) > 1]
    usable.attrs["terciles"] = [column_named(table, name) for name in terciles]
    usable.to_parquet(features, index=False)
