"""Stored backbones, and the estimates that stand in for CelebA's labels."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from wlmc.pipeline.planning.available import available_cells
from wlmc.pipeline.planning.cells import KEPT
from wlmc.pipeline.planning.config import load_experiment

QUICK = "method=wlmc sweep.seeds=[0]"


def cells_and_notes(overrides=""):
    return available_cells(load_experiment(Path("conf"), {"hydra": overrides}), Path.cwd())


def test_the_comments_are_recomputed_from_the_bundled_labels(plan):
    sweep = plan(f"dataset=civilcomments regime=pconf {QUICK} test_seed=3")
    run = sweep.runs().set_index("method").loc["none"]
    assert (run["source"], run["rows"], run["model"]) == ("bundled", 15000, "fine-tuned")
    assert 0.8 < run["auc"] < run["teacher_auc"] + 0.005 < 0.86


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("dataset.civilcomments.label=muslim", "is not of these 15,000 rows and labels"),
        ("dataset.civilcomments.scored.test_seed=1", "had another train split"),
    ],
)
def test_stored_scores_of_other_labels_or_another_split_are_refused(overrides, message, plan):
    with pytest.raises(SystemExit, match=message):
        plan(f"dataset=civilcomments {overrides}").make("stored")


def test_without_its_attributes_celeba_is_redrawn_and_says_so(plan):
    sweep = plan("dataset=celeba")
    assert not sweep.of("correct")
    assert sweep.runs()["source"].str.startswith("estimates kept at commit").all()
    table = Path(sweep.make("tables")[0].runs).with_name("table_celeba.md")
    assert "redrawn from committed estimates" in table.read_text("utf-8")
    assert "celeba is redrawn" in cells_and_notes()[1][0]


@pytest.mark.parametrize(
    "overrides",
    [
        "regime.pu.misstate.prior=0.1",
        "method.wlmc.corrector.step=0.1",
        "evaluation.bins=5",
        "teacher.knots=3",
    ],
)
def test_committed_estimates_never_stand_in_for_other_settings(overrides, plan):
    cells, (note,) = cells_and_notes(overrides)
    assert {cell.about.get("dataset") for cell in cells} == {
        "adult",
        "credit",
        "civilcomments",
        None,
    }
    assert note.startswith("celeba is left out")


def test_every_committed_estimate_serves_an_experiment(plan):
    names = [file.stem for file in Path("conf/experiment").iterdir()]
    cells = [cell for name in names for cell in cells_and_notes(f"experiment={name}")[0]]
    used = {KEPT.format(**cell.wildcards) for cell in cells if cell.is_redrawn}
    assert used == {f.relative_to(ROOT).as_posix() for f in ROOT.glob("data/bundled/estimates/*/*")}


def test_with_its_attributes_celeba_is_recomputed_and_what_is_kept_redraws_the_same(plan):
    """The attributes are made up, and follow the stored scores."""
    Path("data/bundled").unlink()
    shutil.copytree(ROOT / "data/bundled/scores", "data/bundled/scores")
    scores = pd.read_parquet("data/bundled/scores/celeba/vit/scores.parquet").iloc[:, 0].fillna(0.2)
    rng = np.random.default_rng(0)
    blond, male = rng.random(10_000) < scores.to_numpy(), rng.random(10_000) < 0.4
    lines = [
        f"{i:06}.jpg {2 * b - 1:2} {2 * m - 1:2}"
        for i, (b, m) in enumerate(zip(blond, male, strict=True))
    ]
    Path("data/local/celeba").mkdir(parents=True)
    listing = ["202599", "Blond_Hair Male ", *lines, "010001.jpg  1  1"]
    Path("data/local/celeba/list_attr_celeba.txt").write_text("\r\n".join(listing))

    checksum = hashlib.sha256(np.packbits(blond)).hexdigest()
    overrides = f"dataset=celeba backbone=vit_stored regime=pu {QUICK}"
    overrides += f" dataset.celeba.scored.labels_sha256={checksum}"
    assert cells_and_notes(overrides)[1] == [
        "celeba is recomputed from its labels and the stored scores."
    ]
    recomputed = plan(overrides).runs()
    plan(overrides, "keep_estimates").make("keep_estimates")

    for folder in ("data/local", "data/interim", "results"):
        shutil.rmtree(folder)
    redrawn = plan(overrides).runs()
    assert set(recomputed["source"]) == {"local"} != set(redrawn["source"])
    pd.testing.assert_frame_equal(redrawn.drop(columns="source"), recomputed.drop(columns="source"))
