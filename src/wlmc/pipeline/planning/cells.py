"""A sweep's cells: each data set, backbone and regime, with its wildcards and its settings."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from wlmc.errors import InputError, choices
from wlmc.pipeline.planning.checks import Settings
from wlmc.pipeline.planning.config import Experiment, digest


class Cell(NamedTuple):
    wildcards: Settings  # None where one does not apply: a table has no {encoder}.
    slices: Settings
    about: Settings  # What labels its rows of runs.csv.


def segment(name: str, settings: Any, plain: Any) -> str:
    """A part of a path. Settings that differ from their YAML files add a suffix."""
    return name if digest(settings) == digest(plain) else f"{name}-{digest(settings)[:8]}"


def pick(settings: Settings, *keys: str) -> Settings:
    return {key: settings[key] for key in keys}


def for_dataset(settings: Any, dataset: str | None) -> Any:
    """Replace each ``{by_dataset: ...}`` by this data set's value."""
    if not isinstance(settings, dict):
        return settings
    if "by_dataset" in settings:
        return settings["by_dataset"].get(dataset, settings["by_dataset"].get("default"))
    return {key: for_dataset(value, dataset) for key, value in settings.items()}


def pretrained_for(config: Settings, modality: str) -> list[Settings]:
    """Each of the sweep's pretrained networks that reads such inputs, once."""
    backbones = [config["backbone"][name] for name in sorted(config["sweep"]["backbones"])]
    networks = [
        backbone["pretrained"] for backbone in backbones if backbone["modality"] == modality
    ]
    return list({digest(network): network for network in networks if network}.values())


def slices_of(config: Settings, dataset: str, backbone: str, regime: str) -> Settings:
    """The part of the config that each stage depends on."""
    data, model = config["dataset"][dataset], for_dataset(config["backbone"][backbone], dataset)
    sweep, teacher, weak = config["sweep"], config["teacher"], config["training"] == "weak"
    columns = ("drop", "categorical", "terciles") if data["modality"] == "table" else ("input",)
    local, bundled = (
        data["path"] or data["folder"],
        config["source"] == "bundled" and data["bundled"],
    )
    source = "local" if local else "bundled" if bundled else "download"
    splitting = pick(config, "splits", "test_seed") | pick(data, "rotate_test", "fixed_train")
    regimes, folds = [regime] if weak else sweep["regimes"], teacher["folds"] if weak else 0
    methods = {
        name: pick(config["method"][name], "corrector", "labels", "sees_groups")
        for name in ("none", *sweep["methods"])
    }
    panels = pick(config["annotators"], "counts", "rates") if config["annotators"] else {}
    drawn = for_dataset(config["regime"], dataset)
    return {
        "download": {"name": dataset, **pick(data, "hub", "downloads")},
        "location": local or bundled or pick(data, "hub", "downloads"),
        "prepare": {"source": source, **pick(data, "reader", "label", "keep", "rows", *columns)},
        "group": pick(data, "groups", "categorical") | pick(config, "min_group_share"),
        "split": splitting | pick(sweep, "seeds"),
        "embed": model["pretrained"],
        "teachers_embed": pretrained_for(config, data["modality"]),
        "teach": pick(teacher, "model", "head") | {"folds": folds},
        "weak_labels": pick(drawn[regime], "draw", "misstate") | {"weak_training": weak},
        "draws": [pick(drawn[name], "draw", "misstate", "needs_teacher") for name in regimes],
        "train": pick(model, "model", "standardize", "learns_from_weights", "max_seeds"),
        "finetune": pick(model, "pretrained")
        | (model["finetune"] or {})
        | {"splitting": splitting},
        "correct": {"regimes": regimes, "methods": methods},
        "estimate": config["evaluation"],
        "annotate": {"methods": methods, "bins": config["evaluation"]["bins"], **panels},
    }


def cells_at(config: Settings, yaml: Settings, variant: int, **names: str) -> Iterator[Cell]:
    slices, plain = slices_of(config, **names), slices_of(yaml, **names)
    dataset, backbone, regime = names["dataset"], names["backbone"], names["regime"]

    def named(name: str, *stages: str) -> str:
        changed = [stage for stage in stages if digest(slices[stage]) != digest(plain[stage])]
        return segment(name, pick(slices, *changed), {})

    def encoder(pretrained: Settings) -> str:
        """Named after the first backbone that has it, so that heads share its features."""
        name = min(n for n, b in config["backbone"].items() if b["pretrained"] == pretrained)
        return segment(name, pretrained, yaml["backbone"][name]["pretrained"])

    is_table, weak = config["dataset"][dataset]["modality"] == "table", config["training"] == "weak"
    model = config["backbone"][backbone]
    finetuned = bool(slices["embed"] and model["finetune"]) and config["mode"] == "finetune"
    if weak and (finetuned or not slices["train"]["learns_from_weights"]):
        able = [name for name, b in config["backbone"].items() if b["learns_from_weights"]]
        cause = f"{backbone} cannot learn from weak labels. These can, with mode=frozen: {able}"
        raise InputError("training=weak", cause)
    if finetuned and slices["split"]["fixed_train"] and slices["finetune"]["early_stopping"]:
        cause = "must be false with fixed_train: one seed's validation rows are another's test rows"
        raise InputError(f"backbone.{backbone}.finetune.early_stopping", cause)
    teaching = ("teach", "teachers_embed") if config["regime"][regime]["needs_teacher"] else ()
    found = {
        "download": named(dataset, "download")
        if slices["prepare"]["source"] == "download"
        else None,
        "table" if is_table else "media": named(dataset, "location", "prepare"),
        "encoder": encoder(slices["embed"]) if slices["embed"] and not finetuned else None,
        "network": named(backbone, "finetune") if finetuned else None,
        "dataset": named(dataset, "location", "prepare", "split", "group"),
        "teacher": named("teacher", *teaching) if teaching else None,
        "regime": named(regime, "weak_labels", *teaching),
        "backbone": named(backbone, "train", "embed", "finetune"),
        "corrected": named("corrected", "correct", "draws", "teach", "teachers_embed"),
        "estimates": named("estimates", "estimate"),
        "annotated": named("annotated", "annotate"),
    }
    trained = ".finetuned" if finetuned else f".weak-{found['regime']}" if weak else ""
    kind = "fine-tuned" if finetuned else "frozen features" if slices["embed"] else ""
    head = "" if finetuned else model["head"] or ""
    about = {"variant": variant, **names, "model": kind, "head": head}
    yield Cell(found | {"model": f"{found['backbone']}{trained}"}, slices, about)
    for pretrained in slices["teachers_embed"] if teaching else ():
        # The teacher reads each backbone's frozen features, even if the sweep fine-tunes it.
        encoders = dict.fromkeys(("encoder", "teachers_encoder"), encoder(pretrained))
        yield Cell(pick(found, "media", "dataset", "teacher") | encoders, {"embed": pretrained}, {})


def cells_of(experiment: Experiment) -> Iterator[Cell]:
    for variant, (_, config) in enumerate(experiment.variants):
        for dataset in config["sweep"]["datasets"]:
            modality = config["dataset"][dataset]["modality"]
            suitable = [n for n, b in config["backbone"].items() if b["modality"] == modality]
            backbones = [name for name in config["sweep"]["backbones"] if name in suitable]
            if not backbones:
                raise InputError("backbone", f"has none for {dataset}. {choices('', suitable)}")
            for backbone, regime in product(backbones, config["sweep"]["regimes"]):
                names = {"dataset": dataset, "backbone": backbone, "regime": regime}
                yield from cells_at(config, experiment.plain, variant, **names)
