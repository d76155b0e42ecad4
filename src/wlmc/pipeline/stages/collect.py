"""Gather a sweep's estimates into one table."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from wlmc.pipeline.reporting.results import AXES

#: Numbers are rounded to this many decimals, so that the last bits of a sum change no table.
DECIMALS = 6


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def axis_of(key: str) -> str:
    """Where tables and figures show a varied setting."""
    axis = key.partition(".")[0]
    return axis if axis in ("regime", "method") else "backbone"


def run(
    output: Path,
    *,
    estimates: dict[str, Path],
    cells: list[dict[str, Any]],
    titles: dict[str, dict[str, str]],
    untouched: dict[str, list[str]],
) -> None:
    """``untouched`` lists, for each varied key, the options of its axis that it does not change."""
    rows, data = [], {}
    for cell in cells:
        stored = json.loads((estimates[cell["estimate"]] / "estimates.json").read_bytes())
        about = stored["data"] | {"dataset": cell["dataset"], "model": cell["model"]}
        data[json.dumps(about)] = about
        for measured in stored["runs"]:
            row = {axis: (cell | measured)[axis] for axis in (*AXES, "seed")}
            varied = {
                key: "" if row.get(key.partition(".")[0]) in untouched[key] else as_text(value)
                for key, value in cell["varied"].items()
            }
            labels = {axis: titles[axis][row[axis]] for axis in AXES}
            for key, value in varied.items():
                labels[axis_of(key)] += f", {key.rpartition('.')[2]}={value}" if value else ""
            facts = {key: about[key] for key in ("source", "rows", "test_rows", "model")}
            rows.append(
                row | varied | facts | measured | {f"{a}_title": t for a, t in labels.items()}
            )
    runs = pd.DataFrame(rows).drop_duplicates([*AXES, "seed", *untouched]).round(DECIMALS)
    runs.to_parquet(output / "runs.parquet", index=False)
    (output / "data.json").write_text(json.dumps(list(data.values())))
