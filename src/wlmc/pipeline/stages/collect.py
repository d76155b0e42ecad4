"""Gather a sweep's estimates into one table."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from wlmc.pipeline.naming import as_text, label_of
from wlmc.pipeline.reporting.results import AXES, DECIMALS

Variants = list[tuple[dict[str, Any], dict[str, Any]]]


def axis_of(key: str, variants: Variants) -> str:
    """Where tables and figures show a varied setting. A shared one goes with what follows it."""
    group = key.partition(".")[0]
    if group == "shared":
        changing = [
            a for a in ("regime", "method") if len({as_text(c[a]) for _, c in variants}) > 1
        ]
        group = next(iter(changing), group)
    return {"regime": "regime", "teacher": "regime", "method": "method"}.get(group, "backbone")


def distinct_titles(config: dict[str, Any], axis: str) -> dict[str, str]:
    """Runs are told apart by their titles, so options that share one also get their names."""
    titles = {name: option["title"] or name for name, option in config[axis].items()}
    counts = Counter(titles[name] for name in config["sweep"][f"{axis}s"])
    return {name: title + f" ({name})" * (counts[title] > 1) for name, title in titles.items()}


def untouched_by(key: str, variants: Variants) -> list[str]:
    """The options of a varied key's axis that stay the same whatever its value."""
    axis, (first, config) = key.partition(".")[0], variants[0]
    # A reference also reaches other backbones' runs, through their teachers.
    references = [config["dataset"][name]["reference"] for name in config["sweep"]["datasets"]]
    if axis not in AXES or key.startswith(tuple(f"backbone.{name}." for name in references)):
        return []
    others_fixed = [other for varied, other in variants if varied | {key: 0} == first | {key: 0}]
    return [
        name for name in config[axis] if len({as_text(c[axis][name]) for c in others_fixed}) == 1
    ]


def run(sweep: Path, runs: Path, data: Path) -> None:
    """``sweep`` names each file of estimates, with what it is of."""
    described = json.loads(sweep.read_bytes())
    config, variants = described["config"], described["variants"]
    untouched = {key: untouched_by(key, variants) for key in variants[0][0]}
    axes = {key: axis_of(key, variants) for key in untouched}
    datasets, seeds = config["sweep"]["datasets"], config["sweep"]["seeds"]
    rows, used, titled = [], {}, {axis: distinct_titles(config, axis) for axis in AXES}
    for file, cell in described["estimates"]:
        estimates = pd.read_parquet(file)
        about = estimates.attrs | {"dataset": cell["dataset"]}
        for measured in estimates[estimates["regime"] == cell["regime"]].to_dict("records"):
            row = {axis: (cell | measured)[axis] for axis in (*AXES, "seed")}
            varied = {
                key: "" if row.get(key.partition(".")[0]) in untouched[key] else as_text(value)
                for key, value in variants[cell["variant"]][0].items()
            }
            titles = {axis: titled[axis][row[axis]] for axis in AXES}
            for key, value in varied.items():
                titles[axes[key]] += label_of({key: value})
            facts = {"source": about["source"], "rows": about["rows"]}
            facts |= {"test_rows": measured["test_rows"], "model": cell["model"]}
            facts |= {"head": cell["head"], "breaks_assumption": cell["breaks_assumption"]}
            row |= varied | facts | measured | {f"{a}_title": t for a, t in titles.items()}
            place = (cell["variant"], datasets.index(row["dataset"]), seeds.index(row["seed"]))
            rows.append((place, row))
        about["test_rows"] = int(estimates["test_rows"].iloc[0])
        used[json.dumps(about)] = about

    table = pd.DataFrame(row for _, row in sorted(rows, key=lambda placed: placed[0]))
    table = table.drop_duplicates([*AXES, "seed", *untouched]).round(DECIMALS)
    table.to_parquet(runs, index=False)
    data.write_text(json.dumps(list(used.values()), indent=1))
