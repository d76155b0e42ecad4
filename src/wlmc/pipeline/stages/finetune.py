"""Train every layer of a pretrained backbone, from its last checkpoint if there is one."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from wlmc.arrays import Ints
from wlmc.atomic import whole_file
from wlmc.pipeline.datasets.prepared import Prepared
from wlmc.pipeline.models.pretrained import DEVICE, Encoder, mixed_precision
from wlmc.randomness import stream

#: Texts are sorted by length within this many batches, which saves padding and keeps them mixed.
BATCHES_SORTED = 50


def shuffled_batches(
    encoder: Encoder, rows: Ints, size: int, rng: np.random.Generator
) -> list[Ints]:
    span = size * BATCHES_SORTED
    pools = np.split(rng.permutation(rows), range(span, len(rows), span))
    batches = [pool[batch] for pool in pools for batch in encoder.batches(pool, size)]
    return [batches[i] for i in rng.permutation(len(batches))]


def run(
    output: Path,
    *,
    data: Path,
    seed: int,
    pretrained: dict[str, Any],
    epochs: int,
    batch_size: int,
    learning_rate: float,
    weight_decay: float,
    checkpoint_steps: int,
) -> None:
    prepared = Prepared(data)
    labels, splits = prepared.clean_labels().astype(np.float32), prepared.splits(seed)
    torch.manual_seed(seed)
    encoder = Encoder(data, **pretrained)
    width = encoder.infer(np.arange(1), torch.nn.Identity()).shape[1]
    head = torch.nn.Sequential(torch.nn.Linear(width, 1), torch.nn.Flatten(0)).to(DEVICE)
    model = torch.nn.Sequential(encoder, head)
    optimizer = torch.optim.AdamW(model.parameters(), learning_rate, weight_decay=weight_decay)
    scaler = torch.amp.GradScaler(DEVICE.type, enabled=DEVICE.type == "cuda")
    parts = {"model": model, "optimizer": optimizer, "scaler": scaler}

    def scores(rows: Ints) -> np.ndarray:
        return encoder.infer(rows, lambda features: head(features).float().sigmoid())

    # Beside the job's folder, which is discarded when the job is stopped.
    checkpoint = output.with_name(output.name.split(".")[1] + ".checkpoint")
    state: dict[str, Any] = {"step": 0, "brier": np.inf, "best": None}
    if checkpoint.exists():
        state = torch.load(checkpoint, DEVICE)
        for name, part in parts.items():
            part.load_state_dict(state.pop(name))
        print(f"Resuming after step {state['step']}.")

    rng = stream(seed, "fine-tuning")
    steps = [
        b
        for _ in range(epochs)
        for b in shuffled_batches(encoder, splits["train"], batch_size, rng)
    ]
    done = state["step"]
    for rows in tqdm(steps[done:], "training", len(steps), initial=done, mininterval=30):
        model.train()
        # Dropout depends on the step alone, so a resumed run goes on exactly as it would have.
        torch.manual_seed(int(stream(seed, "step", str(state["step"])).integers(2**31)))
        with mixed_precision():
            target = torch.from_numpy(labels[rows]).to(DEVICE)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(model(rows), target)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        state["step"] += 1
        epoch_ended = state["step"] % (len(steps) // epochs) == 0
        if epoch_ended:
            brier = float(
                np.mean((scores(splits["validation"]) - labels[splits["validation"]]) ** 2)
            )
            if brier < state["brier"]:
                weights = {name: value.clone() for name, value in model.state_dict().items()}
                state |= {"brier": brier, "best": weights}
        if epoch_ended or state["step"] % checkpoint_steps == 0:
            with whole_file(checkpoint) as draft:
                torch.save(state | {name: part.state_dict() for name, part in parts.items()}, draft)

    model.load_state_dict(state["best"])
    needed = np.setdiff1d(np.arange(len(labels)), splits["train"])
    all_scores = np.full(len(labels), np.nan)
    all_scores[needed] = scores(needed)
    np.save(output / "scores.npy", all_scores)
    checkpoint.unlink()
