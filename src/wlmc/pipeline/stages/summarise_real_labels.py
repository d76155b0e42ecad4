"""Gather what was found on each table of real labels."""

import json
import pickle
from pathlib import Path

import pandas as pd

from wlmc.pipeline.real_labels import dependence, summaries


def run(
    tables: list[Path],
    audits: list[Path],
    briers: list[Path],
    findings: Path,
    data: Path,
    *,
    about: list[dict[str, str]],
) -> None:
    """``about`` has each table's name, title and source."""
    found, facts = {}, []
    for source, table_file, audits_file, briers_file in zip(
        about, tables, audits, briers, strict=True
    ):
        table, audited = pickle.loads(table_file.read_bytes()), pd.read_parquet(audits_file)
        found[source["title"]] = {
            "scores": summaries.scores(table),
            "outcomes": summaries.outcomes(audited),
            "gap_errors": summaries.gap_errors(audited),
            "brier": pd.read_parquet(briers_file),
            "error_rates": dependence.error_rates(table),
            "dependence": dependence.dependence(table),
        }
        facts.append(source | {"rows": len(table.truth), "sha256": table.checksums})
    findings.mkdir(parents=True, exist_ok=True)
    for name in found[about[0]["title"]]:
        by_table = {title: parts[name] for title, parts in found.items()}
        # An empty part would turn the others' counts into floats.
        filled = {title: part for title, part in by_table.items() if len(part)}
        joined = pd.concat(filled or by_table, names=["table"])
        joined.reset_index("table").to_parquet(findings / f"{name}.parquet", index=False)
    data.write_text(json.dumps(facts))
