"""Write the tables of the semi-synthetic runs."""

from pathlib import Path

from wlmc.pipeline.reporting import known_truth, tables
from wlmc.pipeline.reporting.formats import write_table
from wlmc.pipeline.reporting.results import load_data, load_runs


def run(results: Path, data: Path, coverage: Path) -> None:
    """The others go beside ``coverage``."""
    runs = load_runs(results)
    write_table(coverage, *known_truth.coverage(runs))
    write_table(coverage.with_name("by_rows"), *known_truth.by_rows(runs))
    write_table(coverage.with_name("truth_data"), *tables.data_used(load_data(data)))
