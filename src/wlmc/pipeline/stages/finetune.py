"""Train every layer of a pretrained backbone, from its last checkpoint if there is one."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm

from wlmc.arrays import Floats, Ints
from wlmc.pipeline.datasets.splitting import split_rows
from wlmc.pipeline.models.inputs import Inputs
from wlmc.pipeline.models.pretrained import Encoder
from wlmc.randomness import stream

#: Texts are sorted by length within this many batches, which saves padding and keeps them mixed.
BATCHES_SORTED = 50
log = logging.getLogger(__name__)


def shuffled_batches(inputs: Inputs, rows: Ints, size: int, rng: np.random.Generator) -> list[Ints]:
    span = size * BATCHES_SORTED
    pools = np.split(rng.permutation(rows), range(span, len(rows), span))
    batches = [batch for pool in pools for batch in inputs.batches(pool, size)]
    return [batches[i] for i in rng.permutation(len(batches))]


class Checkpoint:
    """Not an output of the rule, since Snakemake deletes those, so it checks its own origin."""

    def __init__(self, file: Path, parts: dict[str, Any], made_from: list[Path], settings: Any):
        self.file, self.parts = file, parts
        contents = [json.dumps(settings).encode(), *(path.read_bytes() for path in made_from)]
        self.origin = hashlib.sha256(b"".join(contents)).hexdigest()

    def restore(self) -> dict[str, Any]:
        """Load the parts, and return the progress."""
        saved = torch.load(self.file, "cpu") if self.file.exists() else {}
        if saved.get("origin") != self.origin:
            return {"step": 0, "brier": np.inf, "best": None}
        for name, part in self.parts.items():
            if saved[name]:  # A loss scaler that ran on a CPU has no state.
                part.load_state_dict(saved[name])
        log.info("Resuming after step %d.", saved["progress"]["step"])
        return dict(saved["progress"])

    def save(self, progress: dict[str, Any]) -> None:
        states = {name: part.state_dict() for name, part in self.parts.items()}
        draft = self.file.with_suffix(".partial")
        torch.save(states | {"origin": self.origin, "progress": progress}, draft)
        draft.replace(self.file)


def run(
    inputs: Path,
    labels: Path,
    sources: list[Path],
    scores: Path,
    *,
    seed: int,
    splits: dict[str, float],
    test_seed: int,
    rotate_test: bool,
    pretrained: dict[str, Any],
    epochs: int,
    batch_size: int,
    learning_rate: float,
    weight_decay: float,
    early_stopping: bool,
    checkpoint_steps: int,
) -> None:
    """A checkpoint is used only if the settings, the data and the code in ``sources`` match it."""
    table = pd.read_parquet(labels)
    truth = table["label"].to_numpy(np.float32)
    rows = split_rows(table["unit"].to_numpy(), splits, test_seed, seed, rotate_test)

    torch.manual_seed(seed)
    encoder = Encoder(inputs, **pretrained)
    width = encoder.infer(np.arange(1), torch.nn.Identity()).shape[1]
    head = torch.nn.Sequential(torch.nn.Linear(width, 1), torch.nn.Flatten(0)).to(encoder.device)
    model = torch.nn.Sequential(encoder, head)
    optimizer = torch.optim.AdamW(model.parameters(), learning_rate, weight_decay=weight_decay)
    scaler = torch.amp.GradScaler(encoder.device.type, enabled=encoder.on_gpu)

    def predict(own: Ints) -> Floats:
        return encoder.infer(own, lambda features: head(features).float().sigmoid())

    training = [epochs, batch_size, learning_rate, weight_decay, early_stopping]
    checkpoint = Checkpoint(
        scores.with_name("checkpoint.pt"),
        {"model": model, "optimizer": optimizer, "scaler": scaler},
        [labels, *sources],  # The labels' file holds the checksums of the raw data.
        [seed, splits, test_seed, rotate_test, pretrained, *training],
    )
    progress, rng = checkpoint.restore(), stream(seed, "fine-tuning")
    steps = []
    for _ in range(epochs):
        steps += shuffled_batches(encoder.inputs, rows["train"], batch_size, rng)
    left = steps[progress["step"] :]
    batches = zip(left, encoder.load(left), strict=True)
    for own, batch in tqdm(
        batches, "training", len(steps), initial=progress["step"], mininterval=30
    ):
        model.train()
        # Dropout depends on the step alone, so a resumed run goes on exactly as it would have.
        torch.manual_seed(int(stream(seed, "step", str(progress["step"])).integers(2**31)))
        with encoder.mixed_precision():
            target = torch.from_numpy(truth[own]).to(encoder.device)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(model(batch), target)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        progress["step"] += 1
        epoch_ended = progress["step"] % (len(steps) // epochs) == 0
        if epoch_ended and early_stopping:
            brier = float(np.mean((predict(rows["validation"]) - truth[rows["validation"]]) ** 2))
            if brier < progress["brier"]:
                weights = {
                    name: own.to("cpu", copy=True) for name, own in model.state_dict().items()
                }
                progress |= {"brier": brier, "best": weights}
        if epoch_ended or progress["step"] % checkpoint_steps == 0:
            checkpoint.save(progress)

    if early_stopping:
        model.load_state_dict(progress["best"])
    needed = np.setdiff1d(np.arange(len(truth)), rows["train"])
    result = np.full(len(truth), np.nan)
    result[needed] = predict(needed)
    pd.DataFrame({f"seed{seed}": result}).rename_axis("row").to_parquet(scores)
    checkpoint.file.unlink()
