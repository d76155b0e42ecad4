"""What tests in several folders share."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from wlmc.simulation.drawing import REGIMES
from wlmc.simulation.worlds import make_world

ROOT = Path(__file__).parents[1]


@cache
def world(fault="score_and_group"):
    return make_world(fault, rows=20_000)


def drawn(regime, size, fault="score_and_group", seed=0, **options):
    """(scores, labels, groups) of one sample."""
    own = world(fault)
    view = REGIMES[regime](own.population(size, np.random.default_rng(seed)), **options)
    return own.scores[view.rows], view.labels, own.groups.iloc[view.rows].reset_index(drop=True)


def code_blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
