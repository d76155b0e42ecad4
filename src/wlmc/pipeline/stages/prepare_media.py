"""Read images or texts, and store them and their labels apart."""

from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pandas as pd

from wlmc.pipeline.datasets.media import check_images, hub_copy
from wlmc.pipeline.datasets.preparing import chosen_rows, labels_of, write_labels
from wlmc.pipeline.targets import build


def run(
    location: Path,
    inputs: Path,
    labels: Path,
    columns: Path,
    *,
    source: str,
    reader: dict[str, Any],
    label: str,
    keep: str | None,
    rows: int | None,
    input: str,
) -> None:
    from_hub = (location / "dataset/state.json").exists()
    whole = hub_copy(location) if from_hub else build(reader)(location)
    table = whole.remove_columns(input).to_pandas()
    chosen, about = chosen_rows(table, location, source, keep, rows)
    table = table.iloc[chosen]
    positive = labels_of(table, label)

    media = whole.select(chosen).select_columns(input).rename_columns({input: "input"})
    if isinstance(media.features["input"], datasets.Image):
        check_images(media)
        units = np.arange(len(media))
    else:  # A repeated text is one unit.
        texts = [" ".join((text or "").casefold().split()) for text in media["input"][:]]
        units = pd.factorize(pd.Series(texts))[0]
    media.save_to_disk(inputs)
    write_labels(labels, positive, units, about)
    table.to_parquet(columns)
