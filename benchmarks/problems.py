"""The problems on which correctors are compared."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from wlmc.arrays import Bools, Floats
from wlmc.pipeline.datasets.prepared import Prepared
from wlmc.pipeline.planning.config import load_experiment
from wlmc.pipeline.planning.plan import Plan
from wlmc.pipeline.runner import run_whole
from wlmc.pipeline.views import load_views
from wlmc.randomness import stream
from wlmc.rows import Rows
from wlmc.simulation import drawing
from wlmc.simulation.worlds import FAULTS, make_world

ROOT = Path(__file__).parents[1]
REGIMES = ("clean", "pu_one_sample", "noisy", "pu", "uu", "pconf")
SIZES, SEEDS, POPULATION = (4_000, 20_000), (0, 1, 2), 30_000
TABLES = (
    "experiment=cpu sweep.datasets=[adult,credit,acsincome,hmda,meps] sweep.seeds=[0,1] "
    f"sweep.backbones=[logistic,naive_bayes] sweep.regimes=[{','.join(REGIMES)}]"
)


@dataclass(frozen=True)
class Problem:
    """Rows to fit on, and rows to be judged on. ``truth`` is η, or on real data the label."""

    about: dict[str, object]
    fitting: Rows
    scores: Floats
    groups: pd.DataFrame
    truth: Floats
    #: A hold-out that keeps the copies of a row together, where a view has copies.
    held: Bools | None = None


def worlds() -> Iterator[Problem]:
    for seed, fault in product(SEEDS, FAULTS):
        world = make_world(fault, seed=seed, rows=POPULATION)
        for size, regime in product(SIZES, REGIMES):
            rng = stream(seed, "correctors", fault, regime, str(size))
            view = drawing.REGIMES[regime](world.population(size, rng))
            rows = Rows(world.scores[view.rows], view.labels, world.groups.iloc[view.rows])
            about = {"kind": "world", "case": fault, "setting": f"{size:,} rows"}
            about |= {"regime": regime, "seed": seed}
            yield Problem(about, rows, world.scores, world.groups, world.eta)


def tables(overrides: str) -> Iterator[Problem]:
    """The pipeline's own splits, base models and weak labels. Its cache is used and filled."""
    plan = Plan(load_experiment(ROOT / "conf", {"hydra": f"{TABLES} {overrides}"}), ROOT)
    for stage in ("download", "prepare", "teach", "weak_labels", "train"):
        for job in plan.jobs[stage].values():
            if not Path(job.record).exists():
                run_whole(json.loads(job.to_json()))
    for job in plan.jobs["correct"].values():
        data, (case, backbone, seed) = (
            Prepared(Path(job.parents["data"].folder)),
            job.label.split("-"),
        )
        scores = np.load(Path(job.parents["model"].folder, "scores.npy"))
        test = data.splits(int(seed))["test"]
        judged = (scores[test], data.groups.iloc[test], data.clean_labels()[test].astype(float))
        for regime, weak in job.parents["views"].items():
            view = load_views(Path(weak.folder))["calibration"]
            rows = Rows(scores[view.rows], view.labels, data.groups.iloc[view.rows])
            about = {"kind": "table", "case": case, "setting": backbone}
            held = (stream(int(seed), "hold-out").random(len(scores)) < 0.3)[view.rows]
            yield Problem(about | {"regime": regime, "seed": int(seed)}, rows, *judged, held)
