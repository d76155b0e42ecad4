"""Images and texts, with tiny made-up data sets and tiny models."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wlmc import InputError
from wlmc.pipeline.datasets.prepared import Prepared

ROWS = 300
POSITIVE, MEMBER = np.arange(ROWS) % 3 == 0, np.arange(ROWS) % 2 == 0
BACKBONES = {"celeba": "vit", "civilcomments": "distilbert"}


def picture(bright):
    from PIL import Image

    file = io.BytesIO()
    Image.new("RGB", (18, 22), (230, 200, 90) if bright else (40, 30, 20)).save(file, "JPEG")
    return file.getvalue()


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Each data set as a folder and in the hub's form, and a model for each modality."""
    import datasets
    import torch
    import transformers as hf

    root, names = tmp_path_factory.mktemp("media"), [f"{row:06}.jpg" for row in range(ROWS)]
    (root / "celeba/img_align_celeba").mkdir(parents=True)
    lines = [
        f"{n} {2 * y - 1:2} {2 * m - 1:2}" for n, y, m in zip(names, POSITIVE, MEMBER, strict=True)
    ]
    (root / "celeba/list_attr_celeba.txt").write_text(
        "\n".join([str(ROWS), "Blond_Hair Male ", *lines])
    )
    for name, bright in zip(names, POSITIVE, strict=True):
        (root / "celeba/img_align_celeba" / name).write_bytes(picture(bright))
    texts = [
        f"{'rude' if y else 'kind'} {'word ' * (row % 5)}{row % 150}"
        for row, y in enumerate(POSITIVE)
    ]
    comments = {"comment_text": texts, "toxicity": 0.1 + 0.4 * POSITIVE, "male": 0.6 * MEMBER}
    (root / "civilcomments").mkdir()
    pd.DataFrame(comments).to_csv(root / "civilcomments/all_data_with_identities.csv")

    faces = {
        "image": [{"bytes": picture(y), "path": None} for y in POSITIVE],
        "Blond_Hair": POSITIVE,
        "Male": MEMBER,
    }
    for name, config, table in (
        (
            "celeba",
            "img_align+identity+attr",
            datasets.Dataset.from_dict(faces).cast_column("image", datasets.Image()),
        ),
        ("civilcomments", "raw", datasets.Dataset.from_dict(comments)),
    ):
        repository = root / f"hub_{name}"
        for index, split in enumerate(("train", "test")):
            table.shard(2, index).to_parquet(
                repository / config / f"{split}-00000-of-00001.parquet"
            )
        (repository / "README.md").write_text(
            f"---\nconfigs:\n- config_name: {config}\n  data_dir: {config}\n---\n"
        )

    torch.manual_seed(0)
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 2, "hidden_size": 16}
    hf.ViTModel(
        hf.ViTConfig(image_size=32, patch_size=8, intermediate_size=16, **sizes)
    ).save_pretrained(root / "vit")
    hf.ResNetModel(
        hf.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    ).save_pretrained(root / "resnet")
    for name in ("vit", "resnet"):
        (root / name / "preprocessor_config.json").write_text(
            '{"image_processor_type": "ViTImageProcessor"}'
        )
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "rude", "kind", "word"]
    hf.DistilBertTokenizer({word: i for i, word in enumerate(words)}).save_pretrained(
        root / "distilbert"
    )
    hf.DistilBertModel(hf.DistilBertConfig(vocab_size=8, hidden_dim=16, **sizes)).save_pretrained(
        root / "distilbert"
    )
    return root


@pytest.fixture
def sweep(plan, made, monkeypatch, tmp_path):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "hub cache")

    def make(dataset, more="", folder=made):
        tiny = "{{pretrained:{{name:{},revision:null,image_size:16}},"
        tiny += "finetune:{{epochs:3,batch_size:16,learning_rate:0.01,checkpoint_steps:4}}}}"
        models = " ".join(
            f"backbone.{n}={tiny.format(made / n)}" for n in ("vit", "resnet", "distilbert")
        )
        source = f"folder={folder / dataset}" if folder else f"hub.path={made}/hub_{dataset}"
        chosen = f"sweep.datasets=[{dataset}] sweep.backbones=[{BACKBONES[dataset]}]"
        chosen += " sweep.methods=[wlmc]"
        return plan(f"experiment=smoke {chosen} {models} dataset.{dataset}.{source} {more}")

    return make


@pytest.mark.parametrize("dataset", BACKBONES)
def test_both_modes_learn_and_reach_the_tables(dataset, sweep, execute):
    planned = sweep(dataset, "sweep.vary.mode=[frozen,finetune]")
    runs = pd.read_csv(execute(planned, "tables")[0] / "runs.csv").query("method == 'none'")
    assert set(runs["model"]) == {"frozen features", "fine-tuned"}
    assert set(zip(runs["source"], runs["rows"], strict=True)) == {("local", ROWS)}
    assert runs["auc"].min() > 0.95


@pytest.mark.parametrize("dataset", BACKBONES)
def test_the_hubs_form_gives_the_same_features_as_a_folder(dataset, sweep, execute):
    plans = [sweep(dataset, "sweep.regimes=[pu]", **where) for where in ({}, {"folder": None})]
    local, hub = (Prepared(execute(planned, "prepare")[0]) for planned in plans)
    assert np.array_equal(hub.clean_labels(), POSITIVE) and np.array_equal(
        local.clean_labels(), POSITIVE
    )
    assert hub.groups.equals(local.groups) and hub.groups.iloc[:, 0].tolist() == MEMBER.tolist()
    assert np.array_equal(
        *(np.load(execute(planned, "embed")[0] / "features.npy") for planned in plans)
    )


def test_repeated_texts_share_a_split_and_absent_groups_are_reported(sweep, execute):
    data = Prepared(execute(sweep("civilcomments"), "prepare")[0])
    assert all(
        set(rows[rows < 150] + 150) == set(rows[rows >= 150]) for rows in data.splits(0).values()
    )
    assert data.about["left_out"]["muslim"] == "there is no column muslim"


def test_a_texts_features_do_not_depend_on_its_batch(sweep, execute):
    plans = [
        sweep("civilcomments", f"backbone.distilbert.pretrained.batch_size={n}") for n in (1, 300)
    ]
    np.testing.assert_allclose(
        *(np.load(execute(p, "embed")[0] / "features.npy") for p in plans), atol=1e-5
    )


@pytest.mark.parametrize(
    "spoil", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:300])]
)
def test_a_missing_or_unreadable_image_is_named_and_leaves_nothing(
    spoil, sweep, execute, made, tmp_path
):
    spoil(shutil.copytree(made / "celeba", tmp_path / "celeba") / "img_align_celeba/000007.jpg")
    with pytest.raises(InputError, match=r"000007.jpg.*Fetch the images again"):
        execute(sweep("celeba", folder=tmp_path), "prepare")
    assert list(Path("data/cache/prepare").iterdir()) == []


def test_interrupted_fine_tuning_resumes_to_the_same_scores(sweep, execute, monkeypatch, capsys):
    from wlmc.pipeline.stages import finetune

    planned, stream = sweep("civilcomments", "mode=finetune"), finetune.stream
    folder = execute(planned, "finetune")[0]
    whole = np.load(folder / "scores.npy")
    shutil.rmtree(folder)

    def stops_at_step_ten(seed, *purpose):
        if purpose == ("step", "10"):
            raise TimeoutError
        return stream(seed, *purpose)

    with monkeypatch.context() as patch, pytest.raises(TimeoutError):
        patch.setattr(finetune, "stream", stops_at_step_ten)
        execute(planned, "finetune")
    np.testing.assert_array_equal(np.load(execute(planned, "finetune")[0] / "scores.npy"), whole)
    assert "Resuming after step 8." in capsys.readouterr().out
