"""What Snakemake plans for a config. Nothing runs here but the check of the config."""

import json
import re
from pathlib import Path

import grimp
import pytest
import yaml
from support import ROOT

from wlmc.pipeline.planning.schema import GROUPS

PAPER = "experiment=paper"
#: Messages, type names and the parsing of yes and no: they are imported, and change no number.
HARMLESS = {
    "wlmc.errors",
    "wlmc.arrays",
    "wlmc.inputs",
    "wlmc.io.values",
    "wlmc.pipeline.targets",
}


def scores(plan):
    return {job.output.scores.removeprefix("data/interim/") for job in plan.of("train")}


def settings(job):
    return json.loads(job.params["config"])


def expensive(plan):
    """All that Snakemake compares to decide on these jobs, and on those before them."""
    jobs = [job for own in plan.of("embed") + plan.of("finetune") for job in own.lineage]
    return {job.output[0]: (set(job.input), job.params) for job in jobs}


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def test_the_plain_run_has_plain_paths_and_downloads_nothing(plan):
    jobs = plan("")
    assert len(scores(jobs)) == 12 and "adult/forest/scores.parquet" in scores(jobs)
    assert {len(job.input.views) for job in jobs.of("estimate")} == {3}
    assert not jobs.of("download")
    assert jobs.of("tables")[0].output.runs == "results/default/runs.csv"


@pytest.mark.parametrize(
    ("groups", "keys", "models"),
    [
        (
            "dataset=adult backbone=forest regime=uu",
            "sweep.datasets=[adult] sweep.backbones=[forest] sweep.regimes=[uu]",
            ["adult/forest"],
        ),
        (
            "experiment=default dataset=[credit] backbone=tree,svm",
            "sweep.datasets=[credit] sweep.backbones=[tree,svm]",
            ["credit/tree", "credit/svm"],
        ),
    ],
)
def test_hydras_groups_choose_what_runs(groups, keys, models, plan):
    chosen = plan(groups)
    assert scores(chosen) == {f"{model}/scores.parquet" for model in models}
    assert [job.output for job in chosen] == [job.output for job in plan(keys)]


def test_a_changed_setting_marks_only_its_own_part_of_a_path(plan):
    jobs = plan("dataset=adult backbone=[forest,tree] backbone.forest.model.max_depth=5,7")
    forests = sorted(scores(jobs) - {"adult/tree/scores.parquet"})
    assert [bool(re.fullmatch(r"adult/forest-\w{8}/scores.parquet", f)) for f in forests] == [1, 1]
    assert sorted(settings(job)["model"]["max_depth"] for job in jobs.of("train")) == [5, 7, 10]


def test_a_count_and_a_share_that_are_equal_as_numbers_are_different_settings(plan):
    edit("conf/backbone/tree.yaml", "max_depth: 10", "max_features: 1.0")
    jobs = plan("dataset=adult backbone=tree sweep.vary.backbone.tree.model.max_features=[1,1.0]")
    assert {repr(settings(job)["model"]["max_features"]) for job in jobs.of("train")} == {
        "1",
        "1.0",
    }


def test_every_option_names_a_real_target_with_real_arguments(plan):
    everything = [f"{g}=[{','.join(f.stem for f in Path('conf', g).iterdir())}]" for g in GROUPS]
    (written,) = plan(" ".join(everything)).make("check_config")
    assert yaml.safe_load(Path(written[0]).read_text())["sweep"]["seeds"] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("experiment=cpuu", "Could not find 'experiment/cpuu'"),
        ("sweep.seed=[0]", "Did you mean 'seeds'"),
        ("+swep.seeds=[0]", "Did you mean 'sweep'"),
        ("backbone=forrest", "Did you mean 'forest'"),
        ("sweep.seeds=[0, 1]", "no space in a list"),
        ("source=web", "expected one of [bundled, download]"),
        ("dataset.adult.rows=many", "could not be converted to Integer"),
        ("backbone.tree.model.max_dept=3", "Did you mean 'max_depth'"),
        ("sweep.vary.regime.uu.draw.share=[1,2]", "Did you mean 'shares'"),
        ("training=weak", "logistic cannot learn from weak labels"),
        ("dataset=celeba", "has none for celeba"),
        ("dataset.adult.folder=nowhere", "there is no file or folder 'nowhere'"),
        ("splits.test=0.5", "sum to 1"),
        ("backbone.logistic.model.C.by_dataset.Credit=1", "Did you mean 'credit'"),
        ("experiment=weak_training training=weak", "is varied in this sweep"),
        ("sweep.vary.method.wlmc_clean.corrector.step=[0.1]", "follows method.wlmc.corrector"),
        ("name=../up", "only letters"),
    ],
)
def test_a_mistake_is_refused_with_the_right_form(overrides, message, plan):
    with pytest.raises(SystemExit, match=re.escape(message)):
        plan(overrides).make("check_config")


def test_a_mistyped_key_in_an_experiments_file_is_refused(plan):
    edit("conf/experiment/smoke.yaml", "draws:", "draw:")
    with pytest.raises(SystemExit, match="Did you mean 'draws'"):
        plan("experiment=smoke")


def test_only_their_own_settings_reach_embedding_and_fine_tuning(plan):
    before = plan(PAPER)
    assert [len(before.of(rule)) for rule in ("finetune", "embed", "download")] == [12, 2, 5]
    edit("conf/dataset/celeba.yaml", "groups:\n", "groups:\n  Bald: Bald\n")
    others = "dataset.celeba.groups.Goatee=Goatee min_group_share=0.01 evaluation.bins=5"
    after = plan(f"{PAPER} {others} method=wlmc sweep.seeds=[0,1,2,9] backbone.vit.max_seeds=4")
    old, new = expensive(before), expensive(after)
    assert [file for file in old if old[file] != new[file]] == []
    assert [file.split("/")[-2] for file in new.keys() - old.keys()] == ["seed9"]

    resplit = expensive(plan(f"{PAPER} test_seed=1"))
    assert sum("/seed" in file for file in resplit.keys() - old.keys()) == 12
    assert len(resplit.keys() - old.keys()) == 12


def test_each_job_declares_the_code_that_it_imports(plan):
    imports = grimp.build_graph("wlmc", cache_dir=None)
    harmless = HARMLESS.union(*map(imports.find_upstream_modules, HARMLESS))
    jobs = plan(f"{PAPER} study=price")
    for job in jobs:
        if job.command is None or job.rule in ("download", "check_config"):
            continue  # Gigabytes are not fetched again for an edit, and a check changes no result.
        stage = f"wlmc.pipeline.stages.{job.command.split()[3]}"
        files = [file.removeprefix("src/").removesuffix(".py") for file in job.input]
        declared = {file.removesuffix("/__init__").replace("/", ".") for file in files}
        needed = {stage, *imports.find_upstream_modules(stage)}
        if "figure" not in job.rule:  # A result can draw itself, which these jobs never ask for.
            needed = {module for module in needed if not module.startswith("wlmc.plots")}
        assert needed - declared - harmless - {"wlmc"} == set(), job.rule

    sources = {f for inputs, _ in expensive(jobs).values() for f in inputs if f.endswith(".py")}
    outside = {file for file in sources if not file.startswith("src/wlmc/pipeline/")}
    assert outside == {"src/wlmc/randomness.py"} and len(sources) <= 12


def test_an_override_beats_a_value_that_depends_on_the_data_set(plan):
    for overrides, expected in (("", {1, 4}), ("backbone.logistic.model.C=7", {7})):
        jobs = [j for j in plan(overrides).of("train") if "logistic" in j.wildcards["backbone"]]
        assert {settings(job)["model"]["C"] for job in jobs} == expected


def test_a_new_backbone_regime_or_head_is_one_file(plan):
    Path("conf/backbone/knn.yaml").write_text("model: {_target_: neighbours.Nearest}")
    Path("neighbours.py").touch()
    Path("conf/backbone/vit_wide.yaml").write_text("{defaults: [vit, _self_], standardize: false}")
    Path("conf/regime/close.yaml").write_text(
        "draw: {_target_: wlmc.simulation.drawing.uu, shares: [0.6, 0.4]}"
    )
    jobs = plan("dataset=[adult,celeba] backbone=[knn,vit,vit_wide] regime=close")
    models = ("adult/knn", "celeba/vit", "celeba/vit_wide")
    assert scores(jobs) == {f"{model}/scores.parquet" for model in models}
    assert "neighbours.py" in jobs.of("train")[0].input
    assert [job.output.features for job in jobs.of("embed")] == [
        "data/prepared/media/celeba/vit/features.parquet"
    ]
    assert settings(jobs.of("weak_labels")[0])["draw"]["shares"] == [0.6, 0.4]


def test_jobs_get_the_same_packages_from_conda_as_the_project_does():
    whole, jobs = (
        {
            own
            for own in yaml.safe_load((ROOT / f).read_text())["dependencies"]
            if isinstance(own, str)
        }
        for f in ("environment.yml", "rules/envs/stages.yml")
    )
    assert jobs <= whole
    left_out = {re.match(r"[\w-]+", package)[0] for package in whole - jobs}
    assert left_out == {"click", "filelock", "jinja2", "packaging", "pip"}
