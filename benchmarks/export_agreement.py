"""How far from `predict` are a corrector's exports, and its answers for one row at a time?"""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

import wlmc
from benchmarks.output import publish
from benchmarks.speed.serving import in_duckdb, in_onnxruntime

ROWS, FITTED_ROWS, REQUESTS = 1_000_000, 5_000, 100
TOLERANCE = 1e-6
GROUPS = ["region", "site", "age", "member"]
CLASSES = ["cat", "dog", "bird"]
#: Each corrector, its scores, its labels and its features.
CASES = {
    "Multicalibrator": (wlmc.Multicalibrator(), "p", "y", None),
    "Multicalibrator, monotone": (wlmc.Multicalibrator(monotone=True), "p", "y", None),
    "Multicalibrator, three classes": (wlmc.Multicalibrator(), CLASSES, "animal", None),
    "Multicalibrator, features": (wlmc.Multicalibrator(), "p", "y", ["dose", "income"]),
    "WLMC": (wlmc.WLMC(), "p", "y", None),
    "PlattScaling": (wlmc.PlattScaling(), "p", "y", None),
    "HistogramBinning": (wlmc.HistogramBinning(), "p", "y", None),
}


def population(size: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "p": rng.beta(2, 4, size),
            "region": rng.choice([f"region {number}" for number in range(5)], size),
            "site": rng.choice(list("abcdefghij"), size),
            "age": rng.uniform(20, 80, size),
            "member": rng.random(size) < 0.3,
            "dose": rng.normal(size=size),
            "income": rng.normal(size=size),
        }
    )
    fault = 0.8 * rows["member"] - 0.5 * (rows["region"] == "region 1") + np.sin(6 * rows["p"]) / 2
    by_features = (rows["dose"] > 1) * (rows["p"] > 0.3) + 0.3 * rows["income"]
    rows["y"] = rng.random(size) < expit(logit(rows["p"]) + fault + by_features)
    logits = rng.normal(size=(size, 3))
    rows[CLASSES] = softmax(logits, axis=1)
    truth = 0.6 * logits + np.outer(fault, [1, 0, 0]) + rng.gumbel(size=(size, 3))
    return rows.assign(animal=np.array(CLASSES)[truth.argmax(axis=1)])


def agreement(name: str, rows: pd.DataFrame) -> dict[str, object]:
    model, score, label, features = CASES[name]
    fitting = population(FITTED_ROWS, seed=0)
    labels = wlmc.Clean(fitting[label])
    model.fit(fitting[score], labels, fitting[GROUPS], features=features and fitting[features])
    assert model.changed_, name
    expected = model.predict(rows[score], rows[GROUPS], features=features and rows[features])
    expected = np.reshape(np.asarray(expected), (len(rows), -1))
    exported = [np.ravel(engine(model, rows, score)()) for engine in (in_duckdb, in_onnxruntime)]
    apart = np.abs(np.reshape(exported, (2, *expected.shape)) - expected).max(axis=(0, 2))
    found = {
        "corrector": name,
        "furthest apart": f"{apart.max():.0e}",
        "rows over 10⁻⁶": np.count_nonzero(~(apart <= TOLERANCE)),
        "one row at a time": "",
    }
    if score == "p" and features is None:
        requests = rows[["p", *GROUPS]].head(REQUESTS).to_dict("records")
        answers = [model.predict(request.pop("p"), request) for request in requests]
        found["one row at a time"] = f"{np.abs(answers - expected[:REQUESTS, 0]).max():.0e}"
    return found


def main() -> None:
    rows = population(ROWS, seed=1)
    with warnings.catch_warnings(action="ignore", category=wlmc.AssumptionWarning):
        publish("export", pd.DataFrame([agreement(name, rows) for name in CASES]))


if __name__ == "__main__":
    main()
