"""Read a data set, and store its inputs, its groups and its labels apart."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import Bools, Ints
from wlmc.errors import InputError
from wlmc.files.values import MISSING
from wlmc.groups import Groups
from wlmc.pipeline.datasets.expressions import MissingColumn, column_named, columns_in, holds
from wlmc.pipeline.targets import build
from wlmc.randomness import stream

LEAST_ROWS = 50


def run(output: Path, *, location: str | Path, source: str, modality: str, **settings: Any) -> None:
    location, column = Path(location), settings["input"]
    raw = build(settings["reader"])(location)
    table = raw if modality == "table" else raw.remove_columns(column).to_pandas()
    kept = np.flatnonzero(
        holds(table, settings["keep"]) if settings["keep"] else np.ones(len(table))
    )
    rows = np.sort(stream(0, "subsample").permutation(kept)[: settings["rows"]])
    if len(rows) < LEAST_ROWS:
        raise InputError(str(location), f"gives {len(rows)} rows, and {LEAST_ROWS} are the least")
    table = table.iloc[rows]

    labels = labels_of(table, settings["label"])
    groups, left_out = groups_of(
        table, settings["groups"], settings["categorical"], settings["min_group_share"]
    )
    for name, reason in left_out.items():
        print(f"The group {name!r} is left out: {reason}.")
    if modality == "table":
        features_of(table, settings).to_parquet(output / "features.parquet", index=False)
        units: Ints = np.arange(len(rows))
    else:
        units = store_inputs(output, raw.select(rows).select_columns(column), modality)
    np.save(output / "labels.npy", labels)
    np.save(output / "groups.npy", np.reshape(list(groups.values()), (-1, len(rows))).T == 1)
    np.save(output / "units.npy", units)
    about = {
        "source": source,
        "modality": modality,
        "rows": len(rows),
        "rows_available": len(kept),
        "groups": list(groups),
        "left_out": left_out,
        "terciles": [column_named(table, name) for name in settings["terciles"]],
        "splits": settings["splits"],
        "test_seed": settings["test_seed"],
        "sha256": checksums(location),
    }
    (output / "about.json").write_text(json.dumps(about, indent=1))


def labels_of(table: pd.DataFrame, label: str) -> Bools:
    for column in columns_in(table, label).values():
        words = table[column].astype("string").str.lower()
        if (missing := words.isna() | words.isin(set(MISSING) - {"none"})).any():
            raise InputError(column, f"the label is missing in row {missing.idxmax()}")
    labels = holds(table, label)
    if labels.all() or not labels.any():
        raise InputError(label, "gives every row the same label")
    return labels


def groups_of(
    table: pd.DataFrame,
    groups: list[str] | dict[str, str],
    categorical: list[str],
    min_share: float,
) -> tuple[dict[str, Bools], dict[str, str]]:
    """The members of each group, and why any group was left out."""
    members, left_out = {}, {}
    if isinstance(groups, dict):
        for name, expression in groups.items():
            try:
                members[str(name)] = holds(table, expression)
            except MissingColumn as error:
                left_out[str(name)] = f"there is no column {error.argument}"
    else:
        names = np.atleast_1d(groups).tolist()
        frame = pd.DataFrame({name: table[column_named(table, name)] for name in names})
        codes = {column_named(table, name) for name in categorical}
        frame = frame.astype({n: "category" for n in names if column_named(table, n) in codes})
        family = Groups.of(inputs.as_frame("groups", frame))
        membership = family.assign(frame)
        members = {name: membership.rows_of(i) for i, name in enumerate(family.names) if i}
    for name, inside in members.items():
        if inside.mean() <= min_share:
            left_out[name] = f"it has only {inside.sum()} rows"
    return {name: inside for name, inside in members.items() if name not in left_out}, left_out


def features_of(table: pd.DataFrame, settings: dict[str, Any]) -> pd.DataFrame:
    dropped = [column_named(table, name) for name in settings["drop"]]
    features = table.drop(columns=[*dropped, *columns_in(table, settings["label"]).values()])
    categorical = [column_named(features, name) for name in settings["categorical"]]
    features = features.astype(dict.fromkeys(categorical, "string"))
    return features.loc[:, features.nunique(dropna=False) > 1]


def store_inputs(output: Path, column: Any, modality: str) -> Ints:
    """Store the images or texts. Return each row's unit: repeated texts share one."""
    from wlmc.pipeline.datasets.media import check_images  # Slow to import.

    column = column.rename_column(column.column_names[0], "input")
    if modality == "image":
        check_images(column)
    column.save_to_disk(output / "inputs")
    if modality == "image":
        return np.arange(len(column))
    texts = [" ".join((text or "").casefold().split()) for text in column["input"][:]]
    return pd.factorize(pd.Series(texts))[0]


def checksums(location: Path) -> dict[str, str]:
    patterns = ("*.*", "dataset/*.arrow", "Anno/*.txt", "Img/*.zip")
    files = [file for pattern in patterns for file in sorted(location.glob(pattern))]
    found = {}
    for file in files if location.is_dir() else [location]:
        if file.is_file() and file.name != "job.json":
            with file.open("rb") as content:
                found[file.name] = hashlib.file_digest(content, "sha256").hexdigest()
    return found
