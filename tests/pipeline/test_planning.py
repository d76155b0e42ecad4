import re
import shutil

import pytest
from support import ROOT

from wlmc import InputError
from wlmc.pipeline.planning.checks import check_targets
from wlmc.pipeline.planning.schema import AXES


def names(plan):
    return {stage: set(jobs) for stage, jobs in plan.jobs.items()}


def test_the_plain_run_has_180_cells_and_downloads_nothing(plan):
    jobs = plan("").jobs
    assert sum(len(job.parents["views"]) for job in jobs["estimate"].values()) == 180
    assert not jobs["download"]
    assert jobs["tables"][""].folder == "results/default"


def test_every_option_names_a_real_target_with_real_arguments(plan):
    config = plan("").experiment.config
    config["sweep"] |= {plural: list(config[axis]) for axis, plural in AXES.items()}
    check_targets(config)
    config["backbone"]["tree"]["model"]["depth"] = 3
    with pytest.raises(InputError, match="takes no 'depth'"):
        check_targets(config)


def test_the_paper_experiment_fine_tunes_four_backbones_on_three_seeds(plan):
    jobs = plan("experiment=paper").jobs
    assert (len(jobs["finetune"]), len(jobs["download"])) == (12, 5)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("experiment=cpuu", "Did you mean 'cpu'"),
        ("sweep.seed=[0]", "Did you mean 'seeds'"),
        ("+swep.seeds=[0]", "Did you mean 'sweep'"),
        ("sweep.backbones=[forrest]", "Did you mean 'forest'"),
        ("sweep.seeds=[0, 1]", "no space in a list"),
        ("dataset=adult", "sweep.datasets=[adult]"),
        ("test_seed=1,2", "sweep.vary.test_seed=[1,2]"),
        ("source=web", "Choose from: 'bundled', 'download'"),
        ("backbone.tree.model.max_dept=3", "Did you mean 'max_depth'"),
        ("sweep.vary.regime.uu.draw.share=[1,2]", "Did you mean 'shares'"),
        ("training=weak", "logistic cannot learn from weak labels"),
        ("sweep.datasets=[celeba]", "has none for celeba"),
        ("dataset.adult.folder=nowhere", "there is no folder 'nowhere'"),
        ("splits.test=0.5", "sum to 1"),
        ("backbone.logistic.model.C.by_dataset.Credit=1", "Did you mean 'credit'"),
        ("experiment=weak_training training=weak", "is varied in this sweep"),
        ("sweep.vary.method.wlmc_clean.corrector.step=[0.1]", "follows method.wlmc.corrector"),
        ("name=../up", "only letters"),
    ],
)
def test_a_mistake_is_refused_with_the_right_form(overrides, message, plan):
    with pytest.raises(InputError, match=re.escape(message)):
        plan(overrides)


def test_a_new_seed_adds_only_its_own_jobs_in_a_new_folder(plan):
    before, after = plan(""), plan("sweep.seeds=[0,1,2,3,4,5]")
    assert after.name != before.name
    for stage in ("prepare", "teach", "weak_labels", "train", "correct", "estimate"):
        old, new = names(before)[stage], names(after)[stage]
        assert old <= new and all(name.split("-")[-2] == "5" for name in new - old)


def test_an_override_beats_a_value_that_depends_on_the_data_set(plan):
    for overrides, expected in (("", {1, 4}), ("backbone.logistic.model.C=7", {7})):
        jobs = plan(f"sweep.backbones=[logistic] {overrides}").jobs["train"].values()
        assert {job.settings["model"]["C"] for job in jobs} == expected


def test_a_new_backbone_or_regime_is_one_file(plan, tmp_path):
    conf = shutil.copytree(ROOT / "conf", tmp_path / "conf")
    (conf / "backbone/knn.yaml").write_text(
        "model: {_target_: sklearn.neighbors.KNeighborsClassifier}"
    )
    (conf / "regime/close.yaml").write_text(
        "draw: {_target_: wlmc.simulation.drawing.uu, shares: [0.6, 0.4]}"
    )
    jobs = plan("experiment=smoke sweep.backbones=[knn] sweep.regimes=[close]", conf).jobs
    assert [job.label for job in jobs["train"].values()] == ["adult-knn-0"]
    assert [job.settings["draw"]["shares"] for job in jobs["weak_labels"].values()] == [[0.6, 0.4]]
