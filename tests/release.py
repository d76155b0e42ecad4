"""Audits whose estimates and standard errors must stay those of the last release.

Run it with that release on the path to write release.json.
"""

import json
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import wlmc
from wlmc.simulation.drawing import REGIMES
from wlmc.simulation.worlds import make_world

SNAPSHOT = Path(__file__).with_suffix(".json")
DESIGNS = ("simple", "weights", "weights, clusters and strata")
OF_GROUPS = ["mass", "mean_score", "gap", "gap_standard_error", "ece", "observed_over_expected"]
OF_AUDIT = ["mc", "ece", "brier", "accuracy", "effective_rows"]


def estimated_rates(y, scores, rng):
    rate = wlmc.Estimated.from_counts(20, 200)
    said = y ^ (rng.random(len(y)) < 0.1)
    return wlmc.Noisy(said, false_positive_rate=rate, false_negative_rate=rate)


def rates_by_row(y, scores, rng):
    rate = np.where(scores > 0.3, wlmc.Estimated(0.2, 0.02), 0.1)
    said = y ^ (rng.random(len(y)) < np.where(scores > 0.3, 0.2, 0.1))
    return wlmc.Noisy(said, false_positive_rate=rate, false_negative_rate=rate)


def gold(y, scores, rng):
    chance = 0.1 + 0.2 * scores
    cheap = {"judge": y ^ (rng.random(len(y)) < 0.1), "rating": y + rng.normal(size=len(y))}
    cheap["word"] = np.where(rng.random(len(y)) < 0.3 + 0.4 * y, "yes", "no")
    return wlmc.Gold(np.where(rng.random(len(y)) < chance, y, np.nan), cheap, chance)


def gold_alone(y, scores, rng):
    return wlmc.Gold(np.where(rng.random(len(y)) < 0.2, y, np.nan))


def annotators(y, scores, rng):
    return wlmc.Annotators(y[:, None] ^ (rng.random((len(y), 3)) < [0.1, 0.15, 0.2]))


def stratified(y, scores, rng):
    north = np.arange(len(y)) % 3 == 0
    parts = {
        True: wlmc.Clean(y[north]),
        False: wlmc.PU(y[~north], design="two-sample", prior=wlmc.Estimated(0.3, 0.01)),
    }
    return wlmc.Stratified(north, parts, masses={True: 0.4, False: 0.6})


FROM_LABELS = (estimated_rates, rates_by_row, gold, gold_alone, annotators, stratified)
DRAWS = REGIMES | {"pu, told the prior": partial(REGIMES["pu_one_sample"], told="prior")}
CASES = [*DRAWS, *(make.__name__ for make in FROM_LABELS)]


def estimates(case, design):
    world, rng = make_world("score_and_group", rows=5_000), np.random.default_rng(0)
    view = DRAWS.get(case, REGIMES["clean"])(world.population(2_000, rng))
    scores, labels = world.scores[view.rows], view.labels
    if case not in DRAWS:
        labels = globals()[case](labels.y, scores, rng)
    # The rows of a pair stand side by side, and share their weight and their cluster.
    pair = np.arange(len(scores)) // 2
    drawn = {}
    if "weights" in design:
        drawn["sample_weight"] = (rng.lognormal(0, 0.5, len(pair)) * (pair % 50 > 0))[pair]
    if "clusters" in design:
        drawn |= {"clusters": pair % 60, "strata": pair % 3}
    with warnings.catch_warnings(action="ignore"):
        result = wlmc.audit(scores, labels, world.groups.iloc[view.rows, :2], draws=200, **drawn)
    overall = [getattr(result, name) for name in OF_AUDIT]
    by_group = result.groups[[*OF_GROUPS, "slope"]].to_numpy().ravel()
    return [*overall, *by_group.tolist(), *result.cells["moment"][:10]]


if __name__ == "__main__":
    lines = [
        f"{json.dumps(f'{case}; {design}')}: {estimates(case, design).round(12).tolist()}"
        for case in CASES
        for design in DESIGNS
    ]
    SNAPSHOT.write_text("{\n" + ",\n".join(lines) + "\n}\n")
