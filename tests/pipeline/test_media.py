"""Images and texts, with tiny made-up data sets and tiny models."""

import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wlmc.pipeline.artefacts import clean_labels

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
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)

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


def features(planned):
    return pd.read_parquet(planned.make("embed")[0].features).to_numpy()


@pytest.mark.parametrize("dataset", BACKBONES)
def test_both_modes_learn_and_reach_the_tables(dataset, sweep, capsys):
    planned = sweep(dataset, "sweep.vary.mode=[frozen,finetune]")
    runs = planned.runs().query("method == 'none'")
    assert set(runs["model"]) == {"frozen features", "fine-tuned"}
    assert set(zip(runs["source"], runs["rows"], strict=True)) == {("local", ROWS)}
    assert runs["auc"].min() > 0.95

    makers = json.loads(Path(planned.make("provenance")[0][0]).read_text())["artefacts"]
    (maker,) = (one for one in makers if planned.of("finetune")[0].output.record in one["records"])
    assert maker["device"] == "cpu" and "transformers" in maker["packages"]
    assert "finds no GPU" in capsys.readouterr().out


def test_both_heads_share_their_features_and_reach_the_claims_and_one_figure(sweep):
    planned = sweep("civilcomments", "backbone=[distilbert,distilbert_fixed]")
    assert len(planned.of("embed")) == 1
    runs = planned.runs().query("method == 'none'")
    assert set(runs["head"]) == {"tuned", "fixed_epochs"}
    assert min(runs["auc"].min(), runs["teacher_auc"].min()) > 0.95
    page = Path(planned.make("claims")[0][0]).read_text(encoding="utf-8")
    assert page.count("| CivilComments | DistilBERT, fixed epochs | Pconf |") == 1
    assert page.count("| CivilComments | DistilBERT | Pconf |") == 2
    assert Path(planned.make("large_model_figures")[0].pictures[0]).name == "figure3.png"


def test_a_networks_teacher_reads_its_scores_and_a_frozen_reference(sweep):
    planned = sweep("celeba", "backbone=[vit,resnet] mode=finetune")
    (head,) = planned.of("train")
    networks = {job.output.scores for job in planned.of("join_seeds")}
    assert {job.input.scores for job in planned.of("teach")} == networks
    assert {tuple(job.input.reference) for job in planned.of("teach")} == {(head.output.scores,)}
    confidence = pd.read_parquet(planned.make("teach")[0].confidence)["seed0"]
    assert ((confidence > 0.5) == POSITIVE)[confidence.notna()].all()


def test_seeds_that_share_a_train_split_share_a_head_that_saw_no_other_label(sweep):
    fixed = "sweep.seeds=[1,2] dataset.celeba={fixed_train:true,rotate_test:false}"
    planned = sweep("celeba", f"{fixed} regime=pu")
    kept = pd.read_parquet(planned.make("keep_head")[0][0])
    (job,) = planned.of("train")
    is_train = pd.read_parquet(job.input.splits)["seed1"] == "train"
    assert kept.isna().squeeze().tolist() == is_train.tolist()

    labels = pd.read_parquet(job.input.labels[0])
    labels.assign(label=labels["label"] ^ ~is_train).to_parquet(job.input.labels[0])
    Path(job.output.scores).unlink()
    job.run()
    assert pd.read_parquet(job.output.scores)["seed2"].equals(kept["seed1"])


def test_a_gpu_is_asked_for_repeatable_algorithms(monkeypatch):
    import torch

    from wlmc.pipeline.models.pretrained import best_device

    asked = []
    monkeypatch.setattr("os.environ", {})
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "use_deterministic_algorithms", asked.append)
    assert best_device("any").type == "cuda"
    assert asked == [True] and os.environ["CUBLAS_WORKSPACE_CONFIG"] == ":4096:8"


@pytest.mark.parametrize(
    ("abilities", "precision"), [({"avx2": True}, "float32"), ({"avx512_bf16": True}, "bfloat16")]
)
def test_a_cpu_embeds_in_the_precision_that_it_is_built_for(
    abilities, precision, sweep, monkeypatch
):
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: abilities)
    (job,) = sweep("civilcomments", "regime=pu").make("embed")
    assert json.loads(Path(job.record).read_text())["made_with"]["precision"] == precision
    features = pd.read_parquet(job.features)
    assert (features.dtypes == "float32").all() and np.isfinite(features).all(axis=None)


def test_fine_tuning_can_keep_its_last_epoch(sweep):
    planned = sweep(
        "civilcomments", "mode=finetune backbone.distilbert.finetune.early_stopping=false"
    )
    scores = pd.read_parquet(planned.make("finetune")[0].scores)["seed0"]
    assert ((scores > 0.5) == POSITIVE)[scores.notna()].all()


def test_fine_tuning_logs_its_losses_and_keeps_weights_that_give_its_scores(sweep, caplog, capsys):
    import torch

    from wlmc.pipeline.models.pretrained import Encoder

    settings = "backbone.resnet.finetune={keep_weights:true,validation_rows:30}"
    (job,) = sweep("celeba", f"mode=finetune backbone=resnet {settings}").of("finetune")
    job.run()
    losses = pd.read_csv(job.output.losses)
    assert losses["epoch"].tolist() == [1, 2, 3] and set(losses["validation_rows"]) == {30}
    assert losses["training_loss"].is_monotonic_decreasing
    assert "Epoch 3: training loss" in caplog.text
    assert "has not learned" not in capsys.readouterr().out

    kept = Path(job.output.scores).with_name("weights")
    head = torch.nn.Linear(16, 1)
    head.load_state_dict(torch.load(kept / "head.pt"))
    encoder = Encoder(Path(job.input.inputs), str(kept), None, 16, 300, 16)
    scores = pd.read_parquet(job.output.scores)["seed0"].dropna()
    again = encoder.infer(scores.index.to_numpy(), lambda features: head(features).sigmoid())
    np.testing.assert_allclose(again.ravel(), scores, atol=1e-5)


def test_a_network_that_has_not_learned_says_so(sweep, capsys):
    unrelated = """ "dataset.civilcomments.label='male > 0.5'" """
    planned = sweep("civilcomments", f"mode=finetune {unrelated}")
    scores = pd.read_parquet(planned.make("finetune")[0].scores)
    assert not scores.attrs["learned"]
    assert "has not learned" in capsys.readouterr().out


def test_fine_tuning_stops_when_its_loss_is_not_finite(sweep):
    planned = sweep(
        "civilcomments", "mode=finetune backbone.distilbert.finetune.learning_rate=1e30"
    )
    with pytest.raises(SystemExit, match="has diverged: its loss is nan at step 2"):
        planned.make("finetune")
    assert not Path(planned.of("finetune")[0].output.scores).exists()


def test_weights_in_half_precision_are_trained_in_full_precision(sweep, made):
    import transformers

    shutil.copytree(made / "distilbert", "half")
    transformers.AutoModel.from_pretrained("half").half().save_pretrained("half")
    planned = sweep("civilcomments", "mode=finetune backbone.distilbert.pretrained.name=half")
    assert pd.read_parquet(planned.make("finetune")[0].scores).attrs["validation_auc"] > 0.95


def test_seeds_that_share_a_train_split_share_a_network_and_redraw_the_rest(sweep):
    fixed = "mode=finetune sweep.seeds=[1,2] dataset.celeba={fixed_train:true,rotate_test:false}"
    with pytest.raises(SystemExit, match="early_stopping: must be false with fixed_train"):
        sweep("celeba", fixed)
    planned = sweep("celeba", f"{fixed} backbone.vit.finetune.early_stopping=false")
    (network,) = planned.of("finetune")
    assert {job.input[0] for job in planned.of("keep_network")} == set(network.output)
    splits = pd.read_parquet(planned.make("split")[0].splits)
    scores = pd.read_parquet(planned.make("join_seeds")[0].scores)
    assert scores.isna().equals(splits == "train")
    assert not splits["seed1"].eq("test").equals(splits["seed2"].eq("test"))


@pytest.mark.parametrize("dataset", BACKBONES)
def test_the_hubs_form_gives_the_same_features_as_a_folder(dataset, sweep):
    plans = [sweep(dataset, "sweep.regimes=[pu]", **where) for where in ({}, {"folder": None})]
    for planned in plans:
        assert np.array_equal(clean_labels(planned.make("prepare_media")[0].labels), POSITIVE)
        assert np.array_equal(pd.read_parquet(planned.make("group")[0].groups).iloc[:, 0], MEMBER)
    assert np.array_equal(*map(features, plans))
    assert [file.name for file in Path(plans[1].make("download")[0][0]).iterdir()] == ["dataset"]
    assert not list(Path("hub cache").rglob("*.arrow"))


def test_repeated_texts_share_a_split_and_absent_groups_are_reported(sweep):
    planned = sweep("civilcomments")
    splits = pd.read_parquet(planned.make("split")[0].splits)["seed0"]
    assert splits[:150].tolist() == splits[150:].tolist()
    left_out = pd.read_parquet(planned.make("group")[0].groups).attrs["left_out"]
    assert left_out["muslim"] == "there is no column muslim"


@pytest.mark.parametrize("dataset", BACKBONES)
def test_features_depend_neither_on_the_batch_nor_on_who_decodes_it(dataset, sweep, monkeypatch):
    import torch

    from wlmc.pipeline.models.pretrained import Encoder

    planned = sweep(dataset, "sweep.regimes=[pu]")
    expected, (job,) = features(planned), planned.of("embed")
    long_name = Path("long" * 40).absolute()  # Too long for a socket's address.
    long_name.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long_name))
    encoder = Encoder(Path(job.input.inputs), **json.loads(job.params["config"]))
    for batch_size, workers in ((1, 0), (100, 1)):
        encoder.batch_size, encoder.workers = batch_size, workers
        found = encoder.infer(np.arange(ROWS), torch.nn.Identity())
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    "spoil", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:300])]
)
def test_a_missing_or_unreadable_image_is_named_and_leaves_nothing(spoil, sweep, made):
    spoil(shutil.copytree(made / "celeba", Path("celeba")) / "img_align_celeba/000007.jpg")
    with pytest.raises(SystemExit, match=r"000007.jpg.*Fetch the images again"):
        sweep("celeba", folder=Path()).make("prepare_media")
    assert list(Path("data/prepared/media").glob("*/*")) == []


@pytest.fixture
def interrupted(sweep, monkeypatch):
    """A fine-tuning job that was stopped at step 10, and the scores of one that was not."""
    from wlmc.pipeline.stages import finetune

    (job,), stream = sweep("civilcomments", "mode=finetune").of("finetune"), finetune.stream
    job.run()
    whole = pd.read_parquet(job.output.scores)
    Path(job.output.scores).unlink()

    def stops_at_step_ten(seed, *purpose):
        if purpose == ("step", "10"):
            raise TimeoutError
        return stream(seed, *purpose)

    with monkeypatch.context() as patch, pytest.raises(TimeoutError):
        patch.setattr(finetune, "stream", stops_at_step_ten)
        job.run()
    return job, whole


def test_interrupted_fine_tuning_resumes_to_the_same_scores(interrupted, caplog):
    job, whole = interrupted
    job.run()
    assert pd.read_parquet(job.output.scores).equals(whole)
    assert "Resuming after step 8." in caplog.text


def test_a_checkpoint_from_a_cpu_resumes_with_the_loss_scaler_on(interrupted, monkeypatch, caplog):
    import torch

    (job, whole), scaler = interrupted, torch.amp.GradScaler
    monkeypatch.setattr(torch.amp, "GradScaler", lambda device, enabled: scaler(device))
    job.run()
    np.testing.assert_allclose(pd.read_parquet(job.output.scores), whole, atol=1e-4)
    assert "Resuming after step 8." in caplog.text


def test_a_checkpoint_of_other_settings_is_not_resumed(interrupted, caplog):
    job, _ = interrupted
    job.command = job.command.replace('"epochs": 3', '"epochs": 2')
    job.run()
    assert "Resuming" not in caplog.text
