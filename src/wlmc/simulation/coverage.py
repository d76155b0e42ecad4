"""Do the audit's error bars hold? Repeated audits of worlds whose every true value is known."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from wlmc.arrays import Floats
from wlmc.auditing.auditor import audit
from wlmc.auditing.result import Audit
from wlmc.errors import AssumptionWarning
from wlmc.randomness import stream
from wlmc.simulation import designs, drawing
from wlmc.simulation.worlds import World, make_world

#: The last group, which holds 3% of the rows, and what one predictor adds to its scores.
SMALL_GROUP, SHIFT = "g7", 0.15
#: The columns of `Audit.groups` that must have limits, and one that may have none.
BY_GROUP, OPTIONAL = ("ece", "gap", "observed_over_expected"), "slope"
COVERAGES = ["mc_covered", "cells_covered", "groups_covered", "alone_covered"]
#: A limit that misses by less than this has only been rounded.
ROUNDING = 1e-9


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


def true_slope(scores: Floats, eta: Floats, mass: Floats | None = None) -> float:
    inside = (scores > 0) & (scores < 1)
    x, eta = np.tile(logit(scores[inside]), 2)[:, None], eta[inside]
    y, weight = np.repeat([1, 0], len(eta)), np.concatenate([eta, 1 - eta])
    weight *= 1 if mass is None else np.tile(mass[inside], 2)
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    return float(model.fit(x, y, sample_weight=weight).coef_[0, 0])


def true_values(world: World, scores: Floats) -> dict[str, Floats]:
    """Of all that an audit estimates."""
    truth, eta, members = world.truth(scores), world.eta, [slice(None), *world.groups.to_numpy().T]
    return {
        "moment": truth.moment.ravel(),
        "brier": np.mean(scores**2 - 2 * scores * eta + eta, keepdims=True),
        "ece": truth.by_group(np.abs(truth.moment)) / truth.by_group(truth.mass),
        "gap": truth.by_group(truth.moment) / truth.by_group(truth.mass),
        "observed_over_expected": np.array(
            [eta[rows].sum() / scores[rows].sum() for rows in members]
        ),
        "slope": np.array([true_slope(scores[rows], eta[rows]) for rows in members]),
    }


@cache
def predictor(name: str, base_rate: float | None) -> tuple[Floats, dict[str, Floats]]:
    """Its scores, and their `true_values`."""
    world = world_at(base_rate)
    shifted = np.clip(world.eta + SHIFT * world.groups[SMALL_GROUP].to_numpy(), 0, 1)
    scores = {"perfect": world.eta, "faulty": world.scores, "shifted": shifted}[name]
    return scores, true_values(world, scores)


def holds(low: Floats, true: Floats, high: Floats) -> Floats:
    """Whether each interval holds its true value. One that is NaN does not."""
    return np.asarray((np.asarray(low) <= true + ROUNDING) & (np.asarray(high) >= true - ROUNDING))


def outcomes(result: Audit, truth: dict[str, Floats]) -> dict[str, float]:
    """A slope may be missing, and is then counted as that. Any other missing interval is a miss."""
    cells, groups, moment = result.cells, result.groups, truth["moment"]
    error = np.abs(cells["moment"].to_numpy() - moment).max()
    held = {
        n: holds(groups[f"{n}_low"], truth[n], groups[f"{n}_high"]) for n in (*BY_GROUP, OPTIONAL)
    }
    missing = groups[OPTIONAL].isna().to_numpy()
    held[OPTIONAL] = held[OPTIONAL][~missing]
    low, high = np.array(result.brier_interval)
    return {
        "accused": result.miscalibrated,
        "found": groups["significant"].iloc[-1],
        "mc_covered": holds(*np.insert(result.mc_interval, 1, np.abs(moment).max())).all(),
        "cells_covered": holds(cells["low"], moment, cells["high"]).all(),
        **{name: each.all() for name, each in held.items()},
        "gap_alone": holds(groups["gap_low_alone"], truth["gap"], groups["gap_high_alone"]).mean(),
        "error_alone": holds(0 * low, truth["ece"], groups["error_high_alone"]).mean(),
        "brier": holds(low, truth["brier"], high).all(),
        "no_slope": missing.mean(),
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
        for name in filter(None, ["perfect", others[repeat % len(others)]]):
            scores, truth = predictor(name, setting.base_rate)
            with warnings.catch_warnings(action="ignore", category=AssumptionWarning):
                result = audit(
                    scores[view.rows], view.labels, groups, draws=draws, random_state=repeat
                )
            yield {"repeat": repeat, "predictor": name, **outcomes(result, truth)}


def shares(table: pd.DataFrame) -> dict[str, float]:
    """Percentages of `trials`. A coverage is the perfect predictor's or the others', if lower."""
    mean = table.groupby("predictor").mean()
    covered = table.groupby(table["predictor"] == "perfect").mean(numeric_only=True).min()
    covered["groups_covered"] = covered[[*BY_GROUP, OPTIONAL]].min()
    covered["alone_covered"] = covered[["gap_alone", "error_alone", "brier"]].min()
    found = {"accused": mean.loc["perfect", "accused"], **covered[COVERAGES]}
    found |= {"power": mean["accused"].get("faulty", np.nan), "no_slope": table["no_slope"].mean()}
    found |= dict(mean[["bound_failed", "warned"]].max())
    return {name: round(100 * float(share), 1) for name, share in found.items()}
