"""Weak views on disk: one for each split, whose rows are numbered as in the whole data set."""

import pickle
from pathlib import Path

from wlmc.simulation.drawing import View


def save_views(folder: Path, views: dict[str, View]) -> None:
    (folder / "views.pickle").write_bytes(pickle.dumps(views))


def load_views(folder: Path) -> dict[str, View]:
    return dict(pickle.loads((folder / "views.pickle").read_bytes()))
