"""The progress bar of a long job."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

#: A job that ends sooner shows nothing.
SECONDS_BEFORE_SHOWING = 1


def progress(
    doing: str, steps: Iterable[Any] | None = None, *, total: int | None = None, unit: str = "steps"
) -> tqdm:
    """A bar to iterate over, or to ``update`` in a ``with`` block.

    It shows only on a terminal, so logs stay clean, and it is wiped when the job ends.
    """
    return tqdm(
        steps,
        desc=doing,
        total=total,
        unit=f" {unit}",
        unit_scale=unit == "rows",
        delay=SECONDS_BEFORE_SHOWING,
        disable=None,
        leave=False,
    )
