"""The part of the config that each stage depends on, for one data set, backbone and regime."""

from pathlib import Path
from typing import Any

from wlmc.pipeline.planning.checks import Settings


def pick(settings: Settings, *keys: str) -> Settings:
    return {key: settings[key] for key in keys}


def for_dataset(settings: Any, dataset: str | None) -> Any:
    """Replace each ``{by_dataset: ...}`` by this data set's value."""
    if not isinstance(settings, dict):
        return settings
    if "by_dataset" in settings:
        return settings["by_dataset"].get(dataset, settings["by_dataset"].get("default"))
    return {key: for_dataset(value, dataset) for key, value in settings.items()}


def reference_of(config: Settings, dataset: str, backbone: str) -> str:
    """The backbone whose score this one's teacher also reads."""
    data = config["dataset"][dataset]
    return str((data["scored"] if config["backbone"][backbone]["scores"] else data)["reference"])


def whole_rows(config: Settings, data: Settings) -> tuple[Any, Settings, Settings]:
    """Where a data set is, how it is read, and how it is split."""
    local = data["path"] or data["folder"]
    bundled = config["source"] == "bundled" and data["bundled"]
    source = "local" if local else "bundled" if bundled else "download"
    columns = ("drop", "categorical", "terciles") if data["modality"] == "table" else ("input",)
    reading = {"source": source, **pick(data, "reader", "label", "keep", "rows", *columns)}
    splitting = pick(config, "splits", "test_seed") | pick(data, "rotate_test", "fixed_train")
    return local or bundled or pick(data, "hub", "downloads"), reading, splitting


def scored_rows(config: Settings, data: Settings) -> tuple[Any, Settings, Settings]:
    """Likewise for the rows that stored backbones scored. Their place is None if not at hand.

    Their train split is the one that those backbones learned from, whatever the config says.
    """
    scored = data["scored"]
    usual = scored["folder"] if scored["folder"] and Path(scored["folder"]).exists() else None
    source = "bundled" if scored["bundled"] else "local"
    reading = {"source": source, **pick(scored, "reader", "unit"), "label": data["label"]}
    splitting = {
        "splits": config["splits"] | {"train": scored["train"]},
        "test_seed": scored["test_seed"],
        "rotate_test": False,
        "fixed_train": True,
    }
    return scored["bundled"] or data["folder"] or usual, reading, splitting


def model_slices(config: Settings, dataset: str, backbone: str) -> Settings:
    """Of the stages up to a base model's scores."""
    data, model = config["dataset"][dataset], for_dataset(config["backbone"][backbone], dataset)
    location, reading, splitting = (scored_rows if model["scores"] else whole_rows)(config, data)
    training = pick(model, "model", "standardize", "learns_from_weights", "max_seeds")
    return {
        "download": {"name": dataset, **pick(data, "hub", "downloads")},
        "location": location,
        "prepare": reading,
        "group": pick(data, "groups", "categorical") | pick(config, "min_group_share"),
        "split": splitting | pick(config["sweep"], "seeds"),
        "embed": model["pretrained"],
        "train": training | pick(splitting, "fixed_train") | {"folds": 0},
        "finetune": pick(model, "pretrained")
        | (model["finetune"] or {})
        | {"splitting": splitting},
        "stored": model["scores"]
        and {"file": model["scores"].get(dataset), **pick(data["scored"], "labels_sha256")},
    }


def reference_slices(config: Settings, dataset: str, backbone: str) -> Settings:
    """Of this backbone's reference. Weak training also needs its scores of the train rows."""
    slices = model_slices(config, dataset, reference_of(config, dataset, backbone))
    folds = config["teacher"]["folds"] if config["training"] == "weak" else 0
    return slices | {"train": slices["train"] | {"max_seeds": None, "folds": folds}}


def method_slice(method: Settings) -> Settings:
    """A variation of 1 is that of the labels as drawn, so it is no part of a digest."""
    varying = ["variation"] * (method["variation"] != 1)
    return pick(method, "corrector", "labels", "sees_groups", *varying)


def slices_of(config: Settings, dataset: str, backbone: str, regime: str) -> Settings:
    sweep, weak = config["sweep"], config["training"] == "weak"
    regimes, drawn = [regime] if weak else sweep["regimes"], for_dataset(config["regime"], dataset)
    draws = {name: pick(drawn[name], "draw", "misstate", "needs_teacher") for name in regimes}
    methods = {name: method_slice(config["method"][name]) for name in ("none", *sweep["methods"])}
    audited = [name for name in methods if config["method"][name]["audited"]]
    panels = pick(config["annotators"], "counts", "rates") if config["annotators"] else {}
    trials = for_dataset(config["known_truth"], dataset) or {}
    judging = pick(config["evaluation"], "bins", "draws") | pick(config["teacher"], "knots")
    return model_slices(config, dataset, backbone) | {
        "reference": pick(reference_slices(config, dataset, backbone), "train", "embed", "stored"),
        "teach": config["teacher"],
        "weak_labels": pick(drawn[regime], "draw", "misstate") | {"weak_training": weak},
        "draws": list(draws.values()),
        "correct": {"regimes": regimes, "methods": methods},
        "estimate": config["evaluation"] | {"audited": audited},
        "annotate": {"methods": methods, "bins": config["evaluation"]["bins"], **panels},
        "known_truth": {"regimes": draws, "methods": methods, **judging, **trials},
    }
