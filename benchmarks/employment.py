"""Run the loop of docs/evidence/monitoring.md on its real data, and show what happened."""

import argparse
import contextlib
import re
import tempfile
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import wlmc
from benchmarks.output import DOCS, EVIDENCE, publish


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds employment")
    files = sorted((parser.parse_args().data / "employment").resolve().glob("*.pq"))
    if not files:
        parser.error("--data has no employment/*.pq. See docs/evidence/monitoring.md.")
    page = (EVIDENCE / "monitoring.md").read_text("utf-8")
    made = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for file in files:
            Path(file.name).symlink_to(file)
        exec(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)[0], made)
    alarms, end = made["alarms"], made["monitor"].result
    said = []
    for result in alarms:
        start = "Alarm." if result.groups["significant"].any() else "Alarm. Likeliest:"
        found = ". ".join(f"**{group}**: {finding}" for group, finding in result.findings())
        said.append((result.raised_at, f"{start} {found}."))
    said.append((end.history["batch"].iloc[-1], end.verdict))
    publish("employment", pd.DataFrame(said, columns=["batch", "the monitor says"]))

    figure = Figure((10, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    wlmc.plots.evidence_over_time(end, ax=left)
    wlmc.plots.gap_over_time(end, alarms[0].findings()[0][0], ax=right)
    figure.savefig(DOCS / "images" / "monitoring.png", dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    main()
