"""The embedding stage's speed, as a share of a bare loop's. Arguments are Hydra overrides."""

import sys
import time

import numpy as np
import pandas as pd
import torch

from benchmarks.output import publish
from benchmarks.problems import ROOT, run_pipeline
from wlmc.pipeline.models.pretrained import Encoder

BATCHES = 4


def speeds(encoder: Encoder) -> dict[str, str]:
    """The two take turns at each batch, so that a busy machine slows both alike."""
    rows, ours, bare = np.arange(BATCHES * encoder.batch_size), 0.0, 0.0
    encoder.infer(rows[:2], torch.nn.Identity())
    for batch in encoder.inputs.batches(rows, encoder.batch_size):
        ready, started = next(encoder.load([batch])), time.perf_counter()
        encoder.infer(np.sort(batch), torch.nn.Identity())
        middle = time.perf_counter()
        with torch.inference_mode():
            encoder.states(ready).cpu()
        ours, bare = ours + middle - started, bare + time.perf_counter() - middle
    return {
        "items a second": f"{len(rows) / ours:.1f}",
        "share of a bare loop": f"{bare / ours:.0%}",
    }


def main() -> None:
    cells = run_pipeline(" ".join(["experiment=frozen", *sys.argv[1:]]), "prepare_media")
    by_encoder, table = {cell.wildcards["encoder"]: cell for cell in cells}, []
    for cell in (cell for encoder, cell in by_encoder.items() if encoder):
        folder = ROOT / "data/prepared/media" / cell.wildcards["media"]
        encoder = Encoder(folder / "inputs", **cell.slices["embed"])
        table.append({"backbone": cell.slices["embed"]["name"], **speeds(encoder)})
    publish("embedding", pd.DataFrame(table))


if __name__ == "__main__":
    main()
