"""What Snakemake plans for a config. Nothing runs here but the check of the config."""

import json
import re
from itertools import product
from pathlib import Path

import grimp
import pytest
import yaml
from support import ROOT

import wlmc
from wlmc.pipeline.planning.schema import GROUPS

PAPER = "experiment=paper"
#: Messages, progress, type names and the parsing of yes and no: they change no number.
HARMLESS = {
    "wlmc.progress",
    "wlmc.errors",
    "wlmc.inputs.arrays",
    "wlmc.inputs",
    "wlmc.views.text",
    "wlmc.pipeline.targets",
}
#: Files, engines and views. Results and correctors use them when asked to, which no job does.
OUTER = ("export", "io", "views.html", "views.result", "views.wording", "cli", "calibration.scikit")


def scores(plan):
    """Of the base models that are trained, less the teachers' reference."""
    return {job.output.scores.removeprefix("data/interim/") for job in trained(plan)}


def trained(plan):
    return [job for job in plan.of("train") if not job.wildcards["backbone"].startswith("boosting")]


def source_of(file):
    return file.removeprefix(".snakemake/code/")


def settings(job):
    return json.loads(job.params["config"])


def expensive(plan):
    """All that Snakemake compares to decide on these jobs, and on those before them."""
    jobs = [job for long in plan.of("embed") + plan.of("finetune") for job in long.lineage]
    return {job.output[0]: (set(job.input), job.params) for job in jobs}


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def test_the_plain_run_has_plain_paths_and_downloads_nothing(plan):
    jobs = plan("")
    assert len(scores(jobs)) == 12 and "adult/forest/scores.parquet" in scores(jobs)
    assert {len(job.input.views) for job in jobs.of("estimate")} == {3}
    assert not jobs.of("download") + jobs.of("embed") + jobs.of("finetune")
    drawn = {Path(file).name for job in jobs for file in job.output if file.endswith(".png")}
    for dataset, number in product(("adult", "credit", "celeba", "civilcomments"), range(2, 7)):
        assert f"figure{number}_{dataset}.png" in drawn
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
    assert sorted(settings(job)["model"]["max_depth"] for job in trained(jobs)) == [5, 7, 10]


def test_a_count_and_a_share_that_are_equal_as_numbers_are_different_settings(plan):
    edit("conf/backbone/tree.yaml", "max_depth: 10", "max_features: 1.0")
    jobs = plan("dataset=adult backbone=tree sweep.vary.backbone.tree.model.max_features=[1,1.0]")
    assert {repr(settings(job)["model"]["max_features"]) for job in trained(jobs)} == {
        "1",
        "1.0",
    }


def test_every_option_names_a_real_target_with_real_arguments(plan):
    everything = [f"{g}=[{','.join(f.stem for f in Path('conf', g).iterdir())}]" for g in GROUPS]
    (written,) = plan(" ".join(everything)).make("check_config")
    assert yaml.safe_load(Path(written[0]).read_text())["sweep"]["seeds"] == list(range(10))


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
        ("dataset=celeba backbone=tree", "has none for celeba"),
        ("dataset=celeba regime=noisy", "put them in data/local/celeba"),
        ("dataset.civilcomments.rows=500", "cannot change the rows of stored scores"),
        ("dataset.adult.reference=boost", "Did you mean 'boosting'"),
        ("dataset.adult.reference=vit", "vit cannot score this data set"),
        ("experiment=known_truth test_seed=1,2", "cannot be used with sweep.vary"),
        ("dataset.adult.folder=nowhere", "there is no file or folder 'nowhere'"),
        ("splits.test=0.5", "sum to 1"),
        ("backbone.logistic.model.C.by_dataset.Credit=1", "Did you mean 'credit'"),
        ("experiment=weak_training training=weak", "is varied in this sweep"),
        ("sweep.vary.teacher.knots=[4]", "at least two"),
        ("sweep.vary.method.wlmc_clean.corrector.step=[0.1,0.2]", "follows method.wlmc.corrector"),
        ("regime.pu.misstate.priors=0.1", "Did you mean 'prior'"),
        ("experiment=finetuned dataset.celeba.rotate_test=true", "needs rotate_test=false"),
        ("real_labels=diabetes evaluation.draws=200,400", "cannot vary with real labels"),
        ("method.wlmc.variation=0.5", "method.wlmc.variation: must be a number from 1"),
        ("experiment=annotators method=multicalibrator_varying", "must be 1 with annotators"),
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


def within(module, *packages):
    return any(f"{module}.".startswith(f"wlmc.{package}.") for package in packages)


def library_imports():
    """Who imports whom. A public name, such as ``wlmc.audit``, counts as its module."""
    imports = grimp.build_graph("wlmc", cache_dir=None)
    for file in ROOT.glob("src/wlmc/pipeline/**/*.py"):
        importer = ".".join(file.relative_to(ROOT / "src").with_suffix("").parts)
        for names in re.findall(r"^from wlmc import (.*)", file.read_text("utf-8"), re.M):
            for named in (getattr(wlmc, name, None) for name in names.split(", ")):
                if hasattr(named, "__module__"):
                    imports.add_import(importer=importer, imported=named.__module__)
    for module in [module for module in imports.modules if within(module, *OUTER)]:
        imports.remove_module(module)
    return imports


def test_each_job_declares_the_code_that_it_imports(plan):
    imports = library_imports()
    harmless = HARMLESS.union(*map(imports.find_upstream_modules, HARMLESS))
    jobs = plan(f"{PAPER} study=price regime.uu.draw.shares=[0.9,0.1],[0.8,0.2]")
    others = plan("experiment=known_truth") + plan("experiment=weak_training")
    for job in {job.rule: job for job in others + jobs}.values():
        if job.command is None or job.rule in ("download", "check_config"):
            continue  # Gigabytes are not fetched again for an edit, and a check changes no result.
        stage = f"wlmc.pipeline.stages.{job.command.split()[3]}"
        files = [source_of(file).removeprefix("src/").removesuffix(".py") for file in job.input]
        declared = {file.removesuffix("/__init__").replace("/", ".") for file in files}
        # A corrector is named in the config, so the stage's own imports do not lead to it.
        run = {stage} | {module for module in declared if within(module, "calibration")}
        needed = run.union(*map(imports.find_upstream_modules, run))
        if (
            "figure" not in job.rule and job.rule != "swept"
        ):  # A result can draw itself, which these jobs never ask for.
            needed = {module for module in needed if not within(module, "plots", "views.plots")}
        assert needed - declared - harmless - {"wlmc"} == set(), job.rule
        assert [module for module in declared if within(module, *OUTER)] == [], job.rule

    sources = {
        source_of(f) for inputs, _ in expensive(jobs).values() for f in inputs if f.endswith(".py")
    }
    outside = {file for file in sources if not file.startswith("src/wlmc/pipeline/")}
    assert outside == {"src/wlmc/inputs/randomness.py"} and len(sources) <= 14


#: The rules that compute a result, as against those that gather and show results.
COMPUTING = (
    *("prepare_table", "prepare_media", "split", "group", "embed", "finetune", "join_seeds"),
    *("teach", "weak_labels", "train", "train_weakly", "stored", "correct", "estimate", "simulate"),
)
TABLE = "dataset=adult backbone=linear regime=[uu,pconf] method=wlmc sweep.seeds=[0]"
FACES = "dataset=celeba backbone=vit regime=pconf method=wlmc sweep.seeds=[0]"


def computing(plan):
    return {
        (job.rule, job.output[0], frozenset(job.input), job.params["config"])
        for job in plan
        if job.rule in COMPUTING
    }


@pytest.mark.parametrize(
    ("fixed", "key", "values"),
    [
        (
            f"{TABLE} study=[ablation,convergence]",
            "regime.uu.draw.shares",
            ["[0.7,0.3]", "[0.6,0.4]"],
        ),
        (f"{TABLE} study=price", "method.wlmc.corrector.max_rounds", ["5", "10"]),
        (f"{TABLE} training=weak", "regime.uu.misstate.shares.0", ["-0.1", "0.1"]),
        (TABLE, "backbone.boosting.model.max_leaf_nodes", ["4", "8"]),
        (TABLE, "teacher.sees_score", ["true", "false"]),
        (TABLE, "dataset.adult.rows", ["2000", "4000"]),
        (TABLE, "evaluation.bins", ["5", "20"]),
        (f"{FACES} mode=finetune", "backbone.vit.pretrained.image_size", ["64", "96"]),
        (FACES, "mode", ["frozen", "finetune"]),
    ],
)
def test_a_sweep_runs_exactly_the_jobs_that_its_values_would_run_alone(fixed, key, values, plan):
    """A job is its rule, its files and its settings, so each value reaches all that use it."""
    swept = plan(f"{fixed} {key}={','.join(values)}")
    first, second = (computing(plan(f"{fixed} {key}={value}")) for value in values)
    assert first != second
    assert computing(swept) == first | second
    assert len(swept.of("swept")) == 1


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
            package
            for package in yaml.safe_load((ROOT / f).read_text())["dependencies"]
            if isinstance(package, str)
        }
        for f in ("environment.yml", "rules/envs/stages.yml")
    )
    assert jobs <= whole
    left_out = {re.match(r"[\w-]+", package)[0] for package in whole - jobs}
    assert left_out == {"click", "filelock", "jinja2", "packaging"}
