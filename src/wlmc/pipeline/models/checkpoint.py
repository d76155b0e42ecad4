"""What a fine-tuning job saves, so that it can go on after it is stopped."""

import hashlib
import json
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch


@dataclass
class Progress:
    step: int = 0
    batch_losses: list[float] = field(default_factory=list)  # Of the epoch that is under way.
    history: list[dict[str, float]] = field(default_factory=list)  # A line for each ended epoch.
    best: dict[str, torch.Tensor] | None = None  # The weights that early stopping would keep.


class Checkpoint:
    """Not an output of the rule, since Snakemake deletes those, so it checks its own origin."""

    def __init__(self, file: Path, parts: dict[str, Any], made_from: list[Path], settings: Any):
        self.file, self.parts = file, parts
        contents = [json.dumps(settings).encode(), *(path.read_bytes() for path in made_from)]
        self.origin = hashlib.sha256(b"".join(contents)).hexdigest()

    def restore(self) -> Progress:
        """Load the parts, and return the progress."""
        saved = torch.load(self.file, "cpu") if self.file.exists() else {}
        if saved.get("origin") != self.origin:
            return Progress()
        for name, part in self.parts.items():
            if saved[name]:  # A loss scaler that ran on a CPU has no state.
                part.load_state_dict(saved[name])
        logging.getLogger(__name__).info("Resuming after step %d.", saved["progress"]["step"])
        return Progress(**saved["progress"])

    def save(self, progress: Progress) -> None:
        states = {name: part.state_dict() for name, part in self.parts.items()}
        draft = self.file.with_suffix(".partial")
        torch.save(states | {"origin": self.origin, "progress": vars(progress)}, draft)
        draft.replace(self.file)
