"""The embedding stage's speed, as a share of a bare loop's. Arguments are Hydra overrides."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.output import publish
from benchmarks.problems import ROOT
from wlmc.pipeline.models.pretrained import Encoder
from wlmc.pipeline.planning.config import load_experiment
from wlmc.pipeline.planning.plan import Plan

BATCHES = 4


def speeds(encoder: Encoder) -> dict[str, str]:
    """The two take turns at each batch, so that a busy machine slows both alike."""
    rows, ours, bare = np.arange(BATCHES * encoder.batch_size), 0.0, 0.0
    encoder.infer(rows[:2], torch.nn.Identity())
    for batch in encoder.batches(rows, encoder.batch_size):
        ready, started = encoder.batch(batch), time.perf_counter()
        encoder.infer(batch, torch.nn.Identity())
        middle = time.perf_counter()
        with torch.inference_mode():
            encoder.network(**ready).last_hidden_state.cpu()
        ours, bare = ours + middle - started, bare + time.perf_counter() - middle
    return {
        "items a second": f"{len(rows) / ours:.1f}",
        "share of a bare loop": f"{bare / ours:.0%}",
    }


def main() -> None:
    overrides = {"hydra": " ".join(["experiment=cpu", *sys.argv[1:]])}
    plan, table = Plan(load_experiment(ROOT / "conf", overrides), ROOT), []
    for job in plan.jobs["embed"].values():
        data = Path(job.parents["data"].folder)
        if not data.exists():
            sys.exit("Run experiment=cpu first, with the same overrides.")
        table.append({"backbone": job.label, **speeds(Encoder(data, **job.settings))})
    publish("embedding", pd.DataFrame(table))


if __name__ == "__main__":
    main()
