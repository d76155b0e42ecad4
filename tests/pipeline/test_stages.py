import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wlmc.pipeline.datasets.prepared import Prepared
from wlmc.pipeline.planning.schema import AXES
from wlmc.pipeline.views import load_views
from wlmc.simulation.drawing import REGIMES

SMOKE = "experiment=smoke"


@pytest.mark.parametrize(
    ("overrides", "redone"),
    [("", ["correct"]), ("training=weak sweep.backbones=[linear,mlp]", ["train", "correct"])],
)
def test_scrambling_the_clean_labels_changes_no_weak_method(overrides, redone, plan, execute):
    sweep = plan(f"{SMOKE} sweep.regimes=[pu,uu,pconf] sweep.backbones=[naive_bayes] {overrides}")
    before = [dict(np.load(folder / "scores.npz")) for folder in execute(sweep, "correct")]
    file = execute(sweep, "prepare")[0] / "labels.npy"
    np.save(file, np.random.default_rng(0).permutation(np.load(file)))
    for stage in redone:
        shutil.rmtree(f"data/cache/{stage}")
    for old, folder in zip(before, execute(sweep, "correct"), strict=True):
        new = np.load(folder / "scores.npz")
        changed = {name.split()[-1] for name in old if not np.array_equal(old[name], new[name])}
        assert changed == {"wlmc_clean"}


def test_views_stay_within_their_splits_and_the_test_split_is_fixed(plan, execute):
    regimes = f"sweep.regimes=[{','.join(REGIMES)}]"
    sweep = plan(f"{SMOKE} {regimes} training=weak sweep.backbones=[linear]")
    data = Prepared(execute(sweep, "prepare")[0])
    splits, other = data.splits(0), data.splits(1)
    assert [len(rows) for rows in splits.values()] == [1080, 720, 600, 600]
    assert len(np.unique(np.concatenate(list(splits.values())))) == 3000
    assert np.array_equal(splits["test"], other["test"])
    assert not np.array_equal(splits["train"], other["train"])
    for folder in execute(sweep, "weak_labels"):
        assert all(
            np.isin(view.rows, splits[name]).all() for name, view in load_views(folder).items()
        )


def test_models_trained_on_weak_labels_are_nearly_as_good(plan, execute):
    sweep = plan(f"{SMOKE} sweep.backbones=[linear,mlp] sweep.regimes=[pu,uu,pconf] training=weak")
    data = Prepared(execute(sweep, "prepare")[0])
    test, labels = data.splits(0)["test"], data.clean_labels()
    for folder in execute(sweep, "train"):
        brier = np.mean((np.load(folder / "scores.npy") - labels)[test] ** 2)
        assert brier < 0.9 * labels[test].var(), folder


def test_a_varied_setting_gets_a_column_where_it_applies(plan, execute):
    vary = "sweep.vary.regime.uu.draw.shares=[[0.8,0.2],[0.6,0.4]]"
    sweep = plan(
        f"{SMOKE} sweep.backbones=[naive_bayes] sweep.regimes=[pu,uu] sweep.methods=[wlmc] {vary}"
    )
    runs = pd.read_csv(execute(sweep, "tables")[0] / "runs.csv", keep_default_na=False)
    runs = runs[runs["method"] == "none"]
    assert runs["regime.uu.draw.shares"].tolist() == ["", "[0.8,0.2]", "[0.6,0.4]"]
    assert runs["weak_noise_floor"].iloc[2] > runs["weak_noise_floor"].iloc[1]
    assert len(sweep.jobs["train"]) == 1


def test_every_study_gives_a_table_and_a_figure(plan, execute):
    studies = plan("").experiment.config["study"]
    few = " ".join(f"study.{name}.simulate.repeats=2" for name in studies)
    few += " study.convergence.simulate.sizes=[500,8000] study.convergence.simulate.repeats=4"
    few += " study.price.simulate={rows:2000,clean_sizes:[250,4000],audit_repeats:9}"
    few += " study.price.simulate={share_gaps:[0.6],label_frequencies:[0.5]}"
    few += " study.wrong_matrix.simulate={rows:4000,errors:[0.15],repeats:1}"
    few += " study.group_noise.simulate.extras=[0.3] study.ablation.simulate.rows=1000"
    few += " method.wlmc.corrector.max_rounds=10"
    sweep = plan(f"sweep.datasets=[] sweep.{AXES['study']}=[{','.join(studies)}] {few}")
    results, figures = execute(sweep, "study_table")[0], execute(sweep, "study_figure")[0]
    assert len(list(figures.glob("study_*.png"))) == len(studies) == 5
    assert pd.read_csv(results / "study_convergence.csv")["slope"].mean() == pytest.approx(
        -0.5, abs=0.06
    )
    assert pd.read_csv(results / "study_group_noise.csv")["accused"].tolist() == [0, 1]
    page = Path(execute(sweep, "claims")[0], "claims.md").read_text(encoding="utf-8")
    assert "## WLMC lowers MC without clean labels: not run" in page
