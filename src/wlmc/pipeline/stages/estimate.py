"""Oracle and weak estimates for one base model, in each regime and after each method."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from wlmc import Audit, Bins, Clean, audit
from wlmc.arrays import Bools, Floats, Ints
from wlmc.auditing.estimates import Estimates
from wlmc.groups import Groups
from wlmc.pipeline.artefacts import clean_labels, read_by_seed, read_splits
from wlmc.pipeline.reporting.results import OF_A_MODEL
from wlmc.randomness import stream
from wlmc.simulation.drawing import View
from wlmc.stats.losses import brier


def auc(scores: Floats, labels: Bools) -> float:
    """By ranks: importing scikit-learn for this would double the job's time."""
    ranks, positives = pd.Series(scores).rank().to_numpy(), labels.sum()
    return float((ranks[labels].mean() - (positives + 1) / 2) / (len(labels) - positives))


def as_list(values: Floats) -> list[float]:
    return values.astype(float).round(7).tolist()


class Judge:
    """Measures scores on one view. The oracle is the view whose labels are clean."""

    def __init__(self, groups: pd.DataFrame, view: View, bins: Bins, draws: int) -> None:
        self.view, self.bins, self.weights = view, bins, view.labels.weights()
        groups = groups.iloc[view.rows]
        self.groups, self.draws = groups, draws
        self.members = np.nonzero(np.column_stack([np.ones(len(groups)), groups]))

    def audit(self, scores: Floats) -> Audit:
        seen = (scores[self.view.rows], self.view.labels, self.groups)
        return audit(*seen, witnesses=self.bins, draws=self.draws)

    def criteria(self, scores: Floats) -> dict[str, float]:
        scores = scores[self.view.rows]
        membership = Groups.of(self.groups).assign(self.groups)
        mc = Estimates.of(scores, self.view.labels, membership, self.bins).mc
        return {"validation_weak_mc": mc, "validation_weak_brier": brier(scores, self.weights)}

    def resampled_errors(self, scores: Floats, counts: Floats) -> Floats:
        """(cells, resamples), with everyone's bins first. ``counts`` is from `resample_counts`."""
        (row, group), scores = self.members, scores[self.view.rows]
        basis, residual = self.bins.at(scores), self.weights.residual(scores).astype(np.float32)
        where = (group * basis.size + basis.index[0, row], self.view.rows[row])
        terms = sparse.coo_array((residual[row], where), (where[0].max() + 1, len(counts)))
        return np.asarray(np.abs(terms @ counts))


def run(
    corrected: Path,
    views: list[Path],
    labels: Path,
    groups: Path,
    splits: Path,
    confidence: Path | None,
    estimates: Path,
    *,
    bins: int,
    draws: int,
    resamples: int,
) -> None:
    stored, members = pd.read_parquet(corrected), pd.read_parquet(groups)
    methods, truth, rows_by_seed = stored.attrs["labels"], clean_labels(labels), read_splits(splits)
    views_by_regime = dict(zip(stored["regime"].unique(), map(pd.read_pickle, views), strict=True))
    taught = read_by_seed(confidence) if confidence else {}

    def runs_of(seed: int, of_seed: pd.DataFrame) -> Iterator[dict[str, Any]]:
        test = rows_by_seed[seed]["test"]
        oracle = Judge(members, View(test, Clean(truth[test]), truth[test]), Bins(bins), draws)
        counts = resample_counts(test, len(truth), resamples)
        teacher = teacher_values(oracle, taught[seed]) if taught else {}
        known = {}  # Uncorrected scores, for one, are the same in every regime.
        for regime, table in of_seed.groupby("regime", sort=False):
            drawn = views_by_regime[regime][seed]
            weak = Judge(members, drawn["test"], Bins(bins), draws)
            validation = Judge(members, drawn["validation"], Bins(bins), draws)
            for method, method_labels in methods.items():
                scores = np.full(len(truth), np.nan)
                scores[table["row"]] = table[method]
                if (key := scores.tobytes()) not in known:
                    known[key] = oracle_values(oracle, scores, counts)
                yield (
                    {"regime": regime, "method": method, "seed": seed}
                    | {"test_rows": len(test), "labels": method_labels}
                    | known[key]
                    | weak_values(weak, scores, counts)
                    | validation.criteria(scores)
                    | teacher
                )

    by_seed = stored.groupby("seed", sort=False)
    runs = pd.DataFrame(row for seed, of_seed in by_seed for row in runs_of(seed, of_seed))
    runs.attrs = pd.read_parquet(labels).attrs | members.attrs | {"groups": list(members)}
    runs.to_parquet(estimates, index=False)


def resample_counts(test: Ints, rows: int, resamples: int) -> Floats:
    """How often each row is in each resample, shape (rows, resamples).

    It is the Poisson bootstrap, with a row's counts the same in every seed. So seeds whose test
    splits overlap, wholly or in part, do not pass for independent evidence.
    """
    rng, counts = stream(0, "test resamples"), np.zeros((rows, resamples), dtype=np.float32)
    for column in counts.T:
        drawn = rng.poisson(1, rows)[test]
        column[test] = drawn / drawn.mean()
    return counts


def shared_values(kind: str, result: Audit) -> dict[str, Any]:
    low, high = result.mc_interval
    values = {"mc": result.mc, "mc_low": low, "mc_high": high, "ece": result.ece}
    values |= {"noise_floor": result.noise_floor, "p_value": result.p_value}
    return {f"{kind}_{name}": value for name, value in values.items()}


def headline_values(judge: Judge, scores: Floats, result: Audit) -> dict[str, Any]:
    return shared_values("oracle", result) | {
        "worst_group_ece": result.worst_group_ece,
        "brier": result.brier,
        "accuracy": result.accuracy,
        "auc": auc(scores[judge.view.rows], judge.view.face_value == 1),
    }


def oracle_values(judge: Judge, scores: Floats, counts: Floats) -> dict[str, Any]:
    result = judge.audit(scores)
    moments = result.cells["moment"].to_numpy().reshape(len(result.groups), -1)
    errors, rows = judge.resampled_errors(scores, counts), judge.view.rows
    squared_errors = (scores[rows] - judge.view.face_value).astype(np.float32) ** 2
    return headline_values(judge, scores, result) | {
        "group_eces": result.groups["ece"].round(7).tolist(),
        "group_mcs": np.abs(moments).max(axis=1).round(7).tolist(),
        "oracle_resampled": as_list(errors.max(axis=0)),
        "ece_resampled": as_list(errors[: len(judge.bins.names)].sum(axis=0)),
        "brier_resampled": as_list(squared_errors @ counts[rows] / len(rows)),
    }


def teacher_values(judge: Judge, confidence: Floats) -> dict[str, Any]:
    """Labels that carry a confidence are only as good as the teacher that gave it."""
    values = headline_values(judge, confidence, judge.audit(confidence))
    return {f"teacher_{name}": values[name] for name in OF_A_MODEL}


def weak_values(judge: Judge, scores: Floats, counts: Floats) -> dict[str, Any]:
    result = judge.audit(scores)
    return shared_values("weak", result) | {
        "weak_warnings": len(result.contradictions),
        "weak_resampled": as_list(judge.resampled_errors(scores, counts).max(axis=0)),
    }
