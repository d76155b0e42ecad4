"""The time of one row's prediction, beside that of an earlier release."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import wlmc

#: The last release that took one row only as a table.
RELEASE = "30e6cbc"
ROWS, REQUESTS, REPEATS = 6_000, 100, 3
#: Each corrector, and its number of group columns.
CASES = {
    "Multicalibrator": (wlmc.Multicalibrator, 4),
    "Multicalibrator, one column": (wlmc.Multicalibrator, 1),
    "Multicalibrator, monotone": (partial(wlmc.Multicalibrator, monotone=True), 4),
    "WLMC": (wlmc.WLMC, 4),
    "PlattScaling": (wlmc.PlattScaling, 4),
}


def costs(as_numbers: bool) -> dict[str, tuple[float, float]]:
    """The CPU seconds of a request, and the largest difference from the batch's prediction."""
    rng, found = np.random.default_rng(0), {}
    table = pd.DataFrame({"sex": rng.choice(["f", "m"], ROWS), "age": rng.uniform(20, 80, ROWS)})
    table = table.assign(site=rng.choice(list("abcde"), ROWS), member=rng.random(ROWS) < 0.3)
    scores = rng.beta(2, 4, ROWS)
    labels = wlmc.Clean(rng.random(ROWS) < scores ** np.where(table["sex"] == "f", 0.6, 1.1))
    for name, (corrector, columns) in CASES.items():
        groups = table.iloc[:, :columns]
        model = corrector().fit(scores, labels, groups)
        requests = list(
            zip(scores.tolist(), groups.head(REQUESTS).to_dict("records"), strict=False)
        )
        if not as_numbers:
            requests = [([p], {key: [value] for key, value in row.items()}) for p, row in requests]
        seconds = []
        for _ in range(REPEATS):
            started = time.process_time()
            answers = [model.predict(*request) for request in requests]
            seconds.append((time.process_time() - started) / REQUESTS)
        apart = np.abs(np.ravel(answers) - model.predict(scores, groups)[:REQUESTS]).max()
        found[name] = min(seconds), float(apart)
    return found


def of_release() -> dict[str, list[float]]:
    """This file, run on the release's source from the repository's history."""
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=root)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        environment = os.environ | {"PYTHONPATH": str(Path(folder, "src"))}
        return json.loads(subprocess.check_output([sys.executable, __file__, "-"], env=environment))


def main() -> None:
    from benchmarks.output import publish  # The release's run cannot see this package.

    before = of_release()
    rows = [
        (name, f"{1e3 * now:.2f}", f"{1e3 * then:.1f}", f"{now / then:.3f}", f"{apart:.0e}")
        for (name, (now, apart)), (then, _) in zip(
            costs(True).items(), before.values(), strict=True
        )
    ]
    columns = ["corrector", "CPU ms", f"release {RELEASE}", "ratio", "apart from the batch"]
    publish("serving", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    print(json.dumps(costs(False))) if sys.argv[1:] == ["-"] else main()
