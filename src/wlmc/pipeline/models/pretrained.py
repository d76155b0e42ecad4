"""A pretrained backbone, as a map from images or texts to one vector each."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import torch
import transformers
from PIL import Image, ImageOps
from tqdm import tqdm

from wlmc.arrays import Floats, Ints
from wlmc.errors import InputError

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision() -> AbstractContextManager[Any]:
    """Only on a GPU: on a CPU, half precision is slower."""
    return torch.autocast(DEVICE.type, torch.float16, enabled=DEVICE.type == "cuda")


def centre_square(image: Image.Image, size: int) -> Image.Image:
    """CelebA's usual crop to 178 pixels and resizing, for a copy of any size."""
    return ImageOps.fit(image.convert("RGB"), (size, size))


class Encoder(torch.nn.Module):
    """A backbone together with a prepared data set's inputs. It is called with row numbers."""

    def __init__(
        self,
        data: Path,
        name: str,
        revision: str | None,
        batch_size: int,
        max_tokens: int,
        image_size: int,
    ) -> None:
        super().__init__()
        self.inputs, self.batch_size = datasets.load_from_disk(data / "inputs"), batch_size
        self.image_size = image_size
        self.reads_images = isinstance(self.inputs.features["input"], datasets.Image)
        kind = transformers.AutoImageProcessor if self.reads_images else transformers.AutoTokenizer
        transformers.logging.set_verbosity_error()  # Dropping the pretraining head is intended.
        transformers.logging.disable_progress_bar()
        try:
            self.network = transformers.AutoModel.from_pretrained(name, revision=revision)
            self.processor = kind.from_pretrained(name, revision=revision)
        except OSError as error:
            cause = f"could not be loaded: {error}\nRun again, or set pretrained.name to a folder"
            raise InputError(name, cause) from None
        self.lengths = np.zeros(len(self.inputs), dtype=int)
        if not self.reads_images:
            texts = [text or "" for text in self.inputs["input"][:]]
            self.tokens = self.processor(texts, truncation=True, max_length=max_tokens)["input_ids"]
            self.lengths = np.array([len(tokens) for tokens in self.tokens])
        self.to(DEVICE)

    def batch(self, rows: Ints) -> Any:
        if self.reads_images:
            images = self.inputs[rows.tolist()]["input"]
            squares = [centre_square(image, self.image_size) for image in images]
            batch = self.processor(squares, do_resize=False, return_tensors="pt").to(DEVICE)
            patches = hasattr(self.network.config, "patch_size")
            return {**batch, "interpolate_pos_encoding": True} if patches else batch
        tokens = {"input_ids": [self.tokens[row] for row in rows]}
        return self.processor.pad(tokens, return_tensors="pt").to(DEVICE)

    def batches(self, rows: Ints, size: int) -> Iterator[Ints]:
        """Positions in ``rows``, with texts of like length together so that little is padded."""
        order = np.argsort(-self.lengths[rows], kind="stable")
        return (order[start : start + size] for start in range(0, len(order), size))

    def forward(self, rows: Ints) -> torch.Tensor:
        batch = self.batch(rows)
        states = self.network(**batch).last_hidden_state
        if not self.reads_images:
            mask = batch["attention_mask"][..., None]
            return (states * mask).sum(dim=1) / mask.sum(dim=1)
        # A convolutional network gives a map to average, and a transformer a class token.
        return states.mean(dim=(2, 3)) if states.ndim == 4 else states[:, 0]

    def infer(self, rows: Ints, head: Callable[[torch.Tensor], torch.Tensor]) -> Floats:
        self.eval()
        batches = list(self.batches(rows, self.batch_size))
        with torch.inference_mode(), mixed_precision():
            parts = [
                head(self(rows[batch])).float().cpu().numpy().copy()
                for batch in tqdm(batches, "inference", unit="batch", mininterval=30)
            ]
        return np.concatenate(parts)[np.argsort(np.concatenate(batches))]
