"""A frozen backbone's features for every row, which all seeds and regimes share."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from wlmc.pipeline.models.pretrained import Encoder


def run(output: Path, *, data: Path, **pretrained: Any) -> None:
    encoder = Encoder(data, **pretrained)
    features = encoder.infer(np.arange(len(encoder.inputs)), torch.nn.Identity())
    np.save(output / "features.npy", features)
