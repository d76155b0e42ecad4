"""Every feature's time and peak memory, beside a peer or a floor. It needs Linux and idle cores."""

import argparse
import compileall
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

import wlmc
from benchmarks.output import RESULTS, as_markdown, publish
from benchmarks.speed import doors, growth, targets
from benchmarks.speed.measuring import Line
from benchmarks.speed.tables import Files

RAW = RESULTS / "speed.csv"
#: Each part's names, and what measures one of them.
PARTS = {
    "targets": (list(targets.TARGETS), targets.measured),
    "python": (doors.IN_PYTHON, doors.in_python),
    "commands": (doors.AS_COMMANDS, doors.as_command),
    "growth": (list(growth.CASES), growth.measured),
}
#: Any of these would take the place of the default threads.
THREAD_LIMITS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"


def merged(raw: pd.DataFrame, part: str, lines: list[Line]) -> pd.DataFrame:
    """With these lines in place of those of the same name, and all in the order of the lists."""
    new = pd.DataFrame(lines).assign(part=part)
    kept = raw[(raw["part"] != part) | ~raw["name"].isin(new["name"])]
    listed = [(each, name) for each, (names, _) in PARTS.items() for name in names]
    every = pd.concat([kept, new]) if len(kept) else new
    return pd.DataFrame(listed, columns=["part", "name"]).merge(every)


def figure(value: float) -> str:
    """Three digits, and no exponent."""
    return f"{float(f'{value:.3g}'):,f}".rstrip("0").rstrip(".")


def shown(part: str, line: Line) -> dict[str, str]:
    found = {
        "task": line.name,
        "rows": f"{line.rows:,}" if line.rows else "",
        "seconds": figure(line.seconds),
        "peak MB": f"{line.peak_mb:,.0f}",
        "beside": line.beside,
        "its seconds": figure(line.its_seconds),
        "its MB": f"{line.its_peak_mb:,.0f}",
    }
    if part == "targets":
        return found | targets.TARGETS[line.name].verdict(line)
    return found | {"time ratio": figure(line.seconds / line.its_seconds)}


def table_of(raw: pd.DataFrame, part: str) -> pd.DataFrame:
    lines = raw.loc[raw["part"] == part, list(Line._fields)].itertuples(index=False)
    return pd.DataFrame([shown(part, Line(*line)) for line in lines])


def parsed() -> tuple[dict[str, list[str]], int | None]:
    """By part, the names to measure. And the most rows, if this is a trial."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="keep the other tasks' results")
    parser.add_argument("--trial", type=int, metavar="ROWS", help="cut each table; write nothing")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{sorted(unknown)} is not among the parts {list(PARTS)}.")
    listed = {part: PARTS[part][0] for part in options.parts or PARTS}
    known = list(dict.fromkeys(name for names in listed.values() for name in names))
    only = options.only or known
    if unknown := set(only) - set(known):
        parser.error(f"{sorted(unknown)} is not among the tasks {known}.")
    chosen = {part: [name for name in names if name in only] for part, names in listed.items()}
    return {part: names for part, names in chosen.items() if names}, options.trial


def main() -> None:
    chosen, trial = parsed()
    # pip compiles what it installs, as it did the peers, but not an editable checkout.
    compileall.compile_dir(Path(wlmc.__file__).parent, quiet=1)
    raw = pd.DataFrame(columns=["part", *Line._fields])
    if not trial:
        raw = pd.read_csv(RAW) if RAW.exists() else raw
        for limit in THREAD_LIMITS:
            os.environ.pop(limit, None)
    with tempfile.TemporaryDirectory() as folder:
        files = Files(Path(folder), trial or sys.maxsize)
        for part, names in chosen.items():
            for number, name in enumerate(names, 1):
                print(f"{part}, {number} of {len(names)}: {name}", file=sys.stderr)
                raw = merged(raw, part, list(PARTS[part][1](name, files)))
                if not trial:
                    raw.to_csv(RAW, index=False, float_format="%.5g")
            if trial:
                print(as_markdown(table_of(raw, part)))
            else:
                publish(f"speed {part}", table_of(raw, part))


if __name__ == "__main__":
    main()
