"""A frozen backbone's features for every row, which all heads, seeds and regimes share."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from wlmc.pipeline.models.pretrained import Encoder


def run(inputs: Path, features: Path, **pretrained: Any) -> dict[str, str]:
    encoder = Encoder(inputs, **pretrained)
    vectors = encoder.infer(np.arange(len(encoder.inputs)), torch.nn.Identity())
    table = pd.DataFrame(vectors, copy=False).rename(columns=str)
    table.attrs["pretrained"] = pretrained
    table.to_parquet(features, index=False, use_dictionary=False)
    return encoder.record
