"""Each benchmark writes its table into docs/evidence/, so that no figure is copied by hand."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).parent / "results"
DOCS = Path(__file__).parents[1] / "docs"
EVIDENCE = DOCS / "evidence"
#: A line for each table, which says how it was measured.
MEASURED = RESULTS / "measured.csv"
#: A change to these files can move a figure.
CODE = "src", "conf", "benchmarks/*.py"


def commit_of(root: Path) -> str:
    """With "+changes" if the code differs from that commit's."""

    def git(*words: str) -> str:
        return subprocess.check_output(["git", *words], cwd=root, text=True).strip()

    try:
        changes = git("--no-optional-locks", "status", "--porcelain", "--", *CODE)
        return git("rev-parse", "--short", "HEAD") + ("+changes" if changes else "")
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


#: Read at the start, since commits may be made while a long benchmark runs.
COMMIT = commit_of(DOCS.parent)
#: The CPU seconds that each of this process's tables has been charged.
charged: list[float] = []


def as_markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


def record(name: str, page: Path) -> None:
    """A table is charged the CPU time since the one before it, with that of finished workers."""
    times = os.times()
    seconds = times.user + times.system + times.children_user + times.children_system
    charged.append(seconds - sum(charged))
    # A path would mean nothing on another machine.
    words = ["PATH" if os.sep in word else word for word in sys.orig_argv[1:]]
    line = {
        "page": page.name,
        "table": name,
        "commit": COMMIT,
        "CPU minutes": f"{charged[-1] / 60:.1f}",
        "command": shlex.join(["python", *words]),
    }
    earlier = pd.read_csv(MEASURED, dtype=str).to_dict("records")
    lines = pd.DataFrame([*earlier, line]).drop_duplicates("table", keep="last")
    lines.sort_values(["page", "table"]).to_csv(MEASURED, index=False)


def publish(name: str, table: pd.DataFrame) -> None:
    """Replace what stands between ``<!-- name -->`` and ``<!-- end -->``."""
    text = as_markdown(table)
    print(text)
    for page in EVIDENCE.glob("*.md"):
        before, marker, rest = page.read_text("utf-8").partition(f"<!-- {name} -->\n")
        if marker:
            after = rest[rest.index("<!-- end -->") :]
            page.write_text(f"{before}{marker}\n{text}\n{after}", encoding="utf-8")
            record(name, page)
            return
    raise LookupError(f"No page of {EVIDENCE} has the marker <!-- {name} -->.")
