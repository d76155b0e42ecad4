"""The list of features. To time another, add an entry."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import wlmc
from benchmarks.speed import peers, serving, tables
from benchmarks.speed.measuring import Setup, Work
from benchmarks.speed.tables import FEW, GROUPS, MILLION, class_scores


class Feature(NamedTuple):
    name: str
    table: tables.Maker
    #: From the table's file to the work in Python.
    setup: Setup | None
    #: The words after ``wlmc``. TABLE, CSV and MODEL stand for files.
    command: str | None
    peer: peers.Peer = peers.FLOOR
    sizes: tuple[int, ...] = (FEW, MILLION)


def on_rows(call: Callable[[pd.DataFrame], object]) -> Setup:
    """The rows are in memory. The result is put into words, so that no lazy part goes untimed."""

    def setup(path: Path) -> Work:
        table = pd.read_parquet(path)
        return lambda: repr(call(table))

    return setup


def on_file(**options: str) -> Setup:
    options |= {"score": "p", "label": "y"}
    return lambda path: lambda: repr(wlmc.audit_table(path, groups=GROUPS, **options))


def served(way: Callable[[Any, pd.DataFrame], Work], path: Path) -> Work:
    return way(corrector(), pd.read_parquet(path))


@cache
def corrector() -> "wlmc.Multicalibrator":
    model = wlmc.Multicalibrator().fit(*clean(tables.drawn(tables.scored, peers.FITTED_ROWS)))
    assert model.changed_
    return model


def clean(t: pd.DataFrame) -> tuple[Any, ...]:
    return t.p, wlmc.Clean(t.y), t[GROUPS]


def of_amounts(t: pd.DataFrame) -> tuple[Any, ...]:
    return wlmc.Amounts(t.p), wlmc.Clean(t.y), t[GROUPS]


def of_classes(t: pd.DataFrame) -> tuple[Any, ...]:
    return class_scores(t), wlmc.Clean(t.y), t[GROUPS]


def audit_of(labels: Callable[[pd.DataFrame], object]) -> Setup:
    return on_rows(lambda t: wlmc.audit(t.p, labels(t), t[GROUPS]))


def fit_of(arguments: Callable[[pd.DataFrame], tuple[Any, ...]]) -> Setup:
    return on_rows(lambda t: wlmc.Multicalibrator().fit(*arguments(t)))


def reported(path: Path) -> Work:
    table = pd.read_parquet(path)
    return lambda: wlmc.audit(*clean(table)).save_report(path.with_suffix(".html"))


RATES = {"false_positive_rate": tables.FALSE_POSITIVE, "false_negative_rate": tables.FALSE_NEGATIVE}
BY_GROUP = f"--groups {','.join(GROUPS)}"
SCORED = f"TABLE --score p {BY_GROUP}"
LABELS = "--label y --regime clean"
CLEAN = f"{SCORED} {LABELS}"
GOLD = "--label y --regime gold --cheap judge"
CLASSES = f"TABLE --score p0,p1,p2,p3,p4 {BY_GROUP} {LABELS}"
RAW = f"TABLE --score p {LABELS} --features {','.join(tables.FEATURES)}"
SAVED = "--output model.json"
PREDICT = peers.Peer("our `predict`", partial(served, serving.in_python))

FEATURES = [
    Feature(
        "audit",
        tables.scored,
        on_rows(lambda t: wlmc.audit(*clean(t))),
        f"audit {CLEAN}",
        peers.MCGRAD_TEST,
    ),
    Feature("audit, CSV", tables.scored, None, f"audit CSV --score p {BY_GROUP} {LABELS}"),
    Feature(
        "audit, Noisy",
        tables.noisy,
        audit_of(lambda t: wlmc.Noisy(t.y, **RATES)),
        f"audit {SCORED} --label y --regime noisy --false-positive-rate {tables.FALSE_POSITIVE} "
        f"--false-negative-rate {tables.FALSE_NEGATIVE}",
        peers.MCGRAD_NOISY,
    ),
    Feature(
        "audit, Gold",
        tables.gold,
        audit_of(lambda t: wlmc.Gold(t.y, t.judge)),
        f"audit {SCORED} {GOLD}",
        peers.PPI_GAPS,
    ),
    Feature(
        "audit, Annotators",
        tables.voted,
        audit_of(lambda t: wlmc.Annotators(t[tables.VOTES])),
        f"audit {SCORED} --label {','.join(tables.VOTES)} --regime annotators",
        peers.CROWD_KIT,
    ),
    Feature(
        "audit, Selected",
        tables.selected,
        audit_of(lambda t: wlmc.Selected(t.y, t[["x0"]])),
        f"audit {SCORED} --label y --regime selected --features x0",
    ),
    Feature(
        "audit, Censored",
        tables.censored,
        audit_of(lambda t: wlmc.Censored(t.days, t.event, horizon=tables.HORIZON)),
        f"audit {SCORED} --label days --regime censored --event event --horizon {tables.HORIZON}",
        peers.LIFELINES,
    ),
    Feature(
        "audit, Amounts",
        tables.amounts,
        on_rows(lambda t: wlmc.audit(*of_amounts(t))),
        f"audit {CLEAN} --amounts",
        peers.MCGRAD_AMOUNTS,
    ),
    Feature(
        "audit, five classes",
        tables.classes,
        on_rows(lambda t: wlmc.audit(*of_classes(t))),
        f"audit {CLASSES}",
    ),
    Feature(
        "audit, weights",
        tables.weighted,
        on_rows(lambda t: wlmc.audit(*clean(t), sample_weight=t.w)),
        f"audit {CLEAN} --weight w",
        peers.MCGRAD_WEIGHTED,
    ),
    Feature(
        "audit, clusters",
        tables.shuffled_clusters,
        on_rows(lambda t: wlmc.audit(*clean(t), clusters=t.household)),
        f"audit {CLEAN} --cluster household",
        peers.SVY,
    ),
    Feature("audit, report", tables.scored, reported, f"audit {CLEAN} --report report.html"),
    Feature("audit_table", tables.scored, on_file(), None, peers.DUCKDB),
    Feature(
        "audit, streamed clusters",
        tables.clustered,
        on_file(clusters="household"),
        f"audit {CLEAN} --cluster household",
        peers.DUCKDB,
    ),
    Feature(
        "choose_rows",
        tables.unlabelled,
        on_rows(lambda t: wlmc.choose_rows(t.p, t.judge, t[GROUPS], budget=300)),
        f"choose {SCORED} --cheap judge --budget 300 --output copy.parquet",
    ),
    Feature(
        "evaluate",
        tables.scored,
        on_rows(lambda t: wlmc.evaluate(*clean(t))),
        f"evaluate {CLEAN}",
        peers.SCIKIT_METRICS,
    ),
    Feature(
        "compare",
        tables.rivals,
        on_rows(lambda t: wlmc.compare({"p": t.p, "q": t.q}, wlmc.Clean(t.y), t[GROUPS])),
        f"compare TABLE --scores p,q {BY_GROUP} {LABELS}",
        peers.T_TEST,
    ),
    Feature(
        "prevalence",
        tables.gold,
        on_rows(lambda t: wlmc.prevalence(wlmc.Gold(t.y, t.judge), t[GROUPS])),
        f"prevalence TABLE {BY_GROUP} {GOLD}",
        peers.PPI_SHARES,
    ),
    Feature(
        "find_groups",
        tables.featured,
        on_rows(lambda t: wlmc.find_groups(t.p, wlmc.Clean(t.y), t[tables.FEATURES])),
        f"find {RAW}",
        peers.SCIKIT_TREES,
    ),
    Feature(
        "fit", tables.scored, fit_of(clean), f"fit {CLEAN} --skip-check {SAVED}", peers.MCGRAD_FIT
    ),
    Feature(
        "fit, raw features",
        tables.featured,
        on_rows(
            lambda t: wlmc.Multicalibrator().fit(t.p, wlmc.Clean(t.y), features=t[tables.FEATURES])
        ),
        f"fit {RAW} --skip-check {SAVED}",
        peers.MCGRAD_FIT,
    ),
    Feature(
        "fit, five classes",
        tables.classes,
        fit_of(of_classes),
        f"fit {CLASSES} --skip-check {SAVED}",
        peers.PROBMETRICS,
    ),
    Feature(
        "fit, Amounts",
        tables.amounts,
        fit_of(of_amounts),
        f"fit {CLEAN} --amounts --skip-check {SAVED}",
        peers.MCGRAD_REGRESSION,
    ),
    Feature(
        "cross_fit",
        tables.scored,
        on_rows(lambda t: wlmc.Multicalibrator().cross_fit(*clean(t))),
        f"fit {CLEAN} {SAVED}",
    ),
    Feature(
        "predict",
        tables.scored,
        PREDICT.setup,
        "apply MODEL TABLE --score p --output copy.parquet",
        peers.MCGRAD_PREDICT,
    ),
    Feature(
        "predict, one row",
        tables.scored,
        partial(served, serving.of_one_row),
        None,
        peers.MCGRAD_ONE_ROW,
        sizes=(1,),
    ),
    Feature(
        "to_sql",
        tables.scored,
        partial(served, serving.in_duckdb),
        "export MODEL --score p --to sql",
        PREDICT,
    ),
    Feature(
        "to_onnx",
        tables.scored,
        partial(served, serving.in_onnxruntime),
        "export MODEL --score p --to onnx --output model.onnx",
        PREDICT,
    ),
    Feature(
        "Monitor",
        tables.weekly,
        on_rows(lambda t: wlmc.Monitor(final_labels=True).update(*clean(t), time=t.week)),
        f"monitor {CLEAN} --time week --final-labels --state monitor.json",
    ),
]
BY_NAME = {feature.name: feature for feature in FEATURES}


def work_of(name: str, path: Path) -> Work:
    """Another process finds a feature by its name, since a lambda cannot be sent to it."""
    return BY_NAME[name].setup(path)
