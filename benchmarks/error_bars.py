"""Do the audit's error bars hold? A seeded simulation of every regime, where the truth is known."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from wlmc.arrays import Floats
from wlmc.auditing.auditor import Auditor
from wlmc.auditing.result import Audit
from wlmc.randomness import stream
from wlmc.simulation import designs, drawing
from wlmc.simulation.worlds import World, make_world

SIZES = (2_000, 20_000)
REPEATS, DESIGN_REPEATS = 1_000, 300
#: The last group, which holds 3% of the rows.
SMALL_GROUP, SHIFT = "g7", 0.15
#: The columns of `Audit.groups` that have limits.
BY_GROUP = ("ece", "gap", "observed_over_expected", "slope")
COVERAGES = ["mc_covered", "cells_covered", "groups_covered"]


@dataclass(frozen=True)
class Setting:
    sample: Callable[..., drawing.View] = designs.simple
    rows: int = 4_000
    base_rate: float | None = None


SETTINGS = {
    "weights": Setting(designs.weighted),
    "2 to 20 rows a cluster": Setting(designs.repeated, 10_000),
    "30 clusters": Setting(designs.few_clusters),
    "base rate 0.5%": Setting(rows=10_000, base_rate=0.005),
    "base rate 0.1%": Setting(rows=20_000, base_rate=0.001),
}


@cache
def world_at(base_rate: float | None) -> World:
    world = make_world("score_and_group")
    return world if base_rate is None else world.made_rare(base_rate)


def regimes(world: World) -> dict[str, Callable[..., drawing.View]]:
    missed = np.where(world.groups["g4"], 0.5, 0.2)
    by_group = partial(drawing.noisy, false_negative_rate=missed)
    return drawing.REGIMES | {
        "pconf": partial(drawing.pconf, floor=0),
        "pu_one_sample, told the prior": partial(drawing.pu_one_sample, told="prior"),
        "noisy by group, own rates": by_group,
        "noisy by group, pooled rates": partial(by_group, told="pooled_rates"),
    }


def true_slope(scores: Floats, eta: Floats) -> float:
    inside = (scores > 0) & (scores < 1)
    x, eta = np.tile(logit(scores[inside]), 2)[:, None], eta[inside]
    y, weight = np.repeat([1, 0], len(eta)), np.concatenate([eta, 1 - eta])
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    return float(model.fit(x, y, sample_weight=weight).coef_[0, 0])


@cache
def predictor(name: str, base_rate: float | None) -> tuple[Floats, dict[str, Floats]]:
    """Its scores, and the true value of all that an audit estimates."""
    world = world_at(base_rate)
    shifted = np.clip(world.eta + SHIFT * world.groups[SMALL_GROUP].to_numpy(), 0, 1)
    scores = {"perfect": world.eta, "faulty": world.scores, "shifted": shifted}[name]
    return scores, true_values(world, scores)


def true_values(world: World, scores: Floats) -> dict[str, Floats]:
    own, members = world.truth(scores), [slice(None), *world.groups.to_numpy().T]
    return {
        "moment": own.moment.ravel(),
        "ece": own.by_group(np.abs(own.moment)) / own.by_group(own.mass),
        "gap": own.by_group(own.moment) / own.by_group(own.mass),
        "observed_over_expected": np.array([world.eta[m].sum() / scores[m].sum() for m in members]),
        "slope": np.array([true_slope(scores[m], world.eta[m]) for m in members]),
    }


def holds(low: Floats, true: Floats, high: Floats) -> bool:
    """An interval that is not given, which is NaN, claims nothing."""
    return not np.any((np.asarray(low) > true + 1e-9) | (np.asarray(high) < true - 1e-9))


def outcomes(result: Audit, truth: dict[str, Floats]) -> dict[str, float]:
    cells, groups, moment = result.cells, result.groups, truth["moment"]
    error, (low, high) = np.abs(cells["moment"].to_numpy() - moment).max(), result.mc_interval
    return {
        "accused": result.miscalibrated,
        "found": groups["significant"].iloc[-1],
        "mc_covered": holds(low, np.abs(moment).max(), high),
        "cells_covered": holds(cells["low"], moment, cells["high"]),
        **{n: holds(groups[f"{n}_low"], truth[n], groups[f"{n}_high"]) for n in BY_GROUP},
        "bound_failed": error > (result.finite_sample_bound or np.inf),
        "warned": bool(result.contradictions),
        "margin": result.mc_margin,
        "error": error,
    }


def trials(
    regime: str, setting: Setting, repeats: int, others: list[str], draws: int
) -> Iterator[dict[str, object]]:
    """Every repeat audits the perfect predictor, and the ``others`` take turns. "" is a rest."""
    world = world_at(setting.base_rate)
    draw, rng = regimes(world)[regime], stream(setting.rows, "error bars", regime)
    for repeat in range(repeats):
        view = setting.sample(world, draw, setting.rows, rng)
        groups = world.groups.iloc[view.rows]
        auditor = Auditor(world.eta[view.rows], groups, draws=draws, random_state=repeat)
        for name in filter(None, ["perfect", others[repeat % len(others)]]):
            scores, truth = predictor(name, setting.base_rate)
            result = auditor.with_scores(scores[view.rows]).audit(view.labels)
            yield {"predictor": name, **outcomes(result, truth)}


def shares(table: pd.DataFrame) -> dict[str, float]:
    """Percentages of repeats. A coverage is the perfect predictor's or the others', if lower."""
    mean = table.groupby("predictor").mean()
    covered = table.groupby(table["predictor"] == "perfect").mean(numeric_only=True).min()
    covered["groups_covered"] = covered[list(BY_GROUP)].min()
    found = {"accused": mean.loc["perfect", "accused"], **covered[COVERAGES]}
    found |= dict(mean[["bound_failed", "warned"]].max())
    return {name: round(100 * float(share), 1) for name, share in found.items()}


def simulate(regime: str, size: int, repeats: int, draws: int = 2_000) -> dict[str, object]:
    """In simple random samples, with the power and the width of the interval."""
    others = ["faulty", "", "shifted", ""]
    table = pd.DataFrame(trials(regime, Setting(rows=size), repeats, others, draws))
    by_predictor = table.groupby("predictor")
    # Given exact probabilities, a perfect predictor's estimates have no error to compare with.
    needed = by_predictor["error"].quantile(0.95)[["perfect", "faulty"]]
    width = float((by_predictor["margin"].mean() / needed[needed > 1e-12]).max())
    power = 100 * float(by_predictor["found"].mean()["shifted"])
    about = {"regime": regime, "rows": size, "repeats": repeats}
    return about | shares(table) | {"power": round(power, 1), "width": round(width, 2)}


def simulate_design(regime: str, name: str, repeats: int, draws: int = 500) -> dict[str, object]:
    table = pd.DataFrame(trials(regime, SETTINGS[name], repeats, ["faulty"], draws))
    return {"regime": regime, "setting": name} | shares(table)


def side_by_side(table: pd.DataFrame) -> pd.DataFrame:
    lowest = table[COVERAGES].min(axis=1)
    table = table.assign(shown=table["accused"].astype(str) + " / " + lowest.astype(str))
    wide = table.pivot(index="regime", columns="setting", values="shown")
    return wide.loc[table["regime"].unique(), list(SETTINGS)].reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["simple", "designs"])
    options = parser.parse_args()
    names = list(regimes(world_at(None)))
    if "simple" in options.tables:
        publish("error_bars", pd.DataFrame(in_parallel(simulate, product(names, SIZES, [REPEATS]))))
    if "designs" in options.tables:
        cases = product(
            [name for name in names if "by group" not in name], SETTINGS, [DESIGN_REPEATS]
        )
        table = pd.DataFrame(in_parallel(simulate_design, cases))
        print(table.to_string())
        publish("designs", side_by_side(table))


if __name__ == "__main__":
    main()
