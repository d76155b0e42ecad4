"""Embedding's speed, and what bfloat16 costs in AUC. Arguments are Hydra overrides."""

import sys
import time

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

from benchmarks.output import publish
from benchmarks.problems import ROOT, run_pipeline
from wlmc.arrays import Bools
from wlmc.pipeline.artefacts import clean_labels
from wlmc.pipeline.models.pretrained import Encoder
from wlmc.randomness import stream

BATCHES = 4
#: Both precisions see the same rows, so few are needed to tell their AUCs apart.
ROWS, RESAMPLES = 500, 200


def speeds(encoder: Encoder) -> dict[str, str]:
    """The two take turns at each batch, so that a busy machine slows both alike."""
    rows, ours, bare = np.arange(BATCHES * encoder.batch_size), 0.0, 0.0
    encoder.infer(rows[:2], torch.nn.Identity())
    for batch in encoder.inputs.batches(rows, encoder.batch_size):
        ready, started = next(encoder.load([batch])), time.perf_counter()
        encoder.infer(np.sort(batch), torch.nn.Identity())
        middle = time.perf_counter()
        with torch.inference_mode(), encoder.mixed_precision():
            encoder.states(ready).cpu()
        ours, bare = ours + middle - started, bare + time.perf_counter() - middle
    return {
        "items a second": f"{len(rows) / ours:.1f}",
        "share of a bare loop": f"{bare / ours:.0%}",
    }


def cost_of_precision(encoder: Encoder, labels: Bools) -> dict[str, str]:
    """A linear head is cross-validated on each precision's features."""
    rng, own_precision = stream(0, "precision"), encoder.precision
    rows, scores = np.sort(rng.choice(len(labels), ROWS, replace=False)), []
    for encoder.precision in (torch.float32, own_precision):
        features = StandardScaler().fit_transform(encoder.infer(rows, torch.nn.Identity()))
        head = LogisticRegression(C=0.01, max_iter=1_000)
        scores.append(cross_val_predict(head, features, labels[rows], method="decision_function"))

    def lost(drawn: np.ndarray) -> float:
        exact, reduced = (roc_auc_score(labels[rows][drawn], own[drawn]) for own in scores)
        return float(exact - reduced)

    margin = 1.96 * np.std([lost(rng.integers(ROWS, size=ROWS)) for _ in range(RESAMPLES)])
    return {
        "precision": str(own_precision).removeprefix("torch."),
        "AUC lost": f"{lost(np.arange(ROWS)):.4f} ± {margin:.4f}",
    }


def main() -> None:
    cells = run_pipeline(" ".join(["experiment=cpu", *sys.argv[1:]]), "prepare_media")
    by_encoder, table = {cell.wildcards["encoder"]: cell for cell in cells if cell.about}, []
    for cell in (cell for encoder, cell in by_encoder.items() if encoder):
        folder = ROOT / "data/prepared/media" / cell.wildcards["media"]
        encoder = Encoder(folder / "inputs", **cell.slices["embed"])
        cost = cost_of_precision(encoder, clean_labels(folder / "labels.parquet"))
        table.append({"backbone": cell.slices["embed"]["name"], **speeds(encoder), **cost})
    publish("embedding", pd.DataFrame(table))


if __name__ == "__main__":
    main()
