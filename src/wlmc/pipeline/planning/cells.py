"""A sweep's cells: each data set, backbone and regime, with its wildcards and its settings."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from wlmc.errors import InputError
from wlmc.pipeline.misstating import misinforms
from wlmc.pipeline.planning.checks import Settings
from wlmc.pipeline.planning.config import Experiment, digest
from wlmc.pipeline.planning.slices import pick, reference_of, reference_slices, slices_of

#: Aggregate estimates of the data sets whose labels may not be bundled.
KEPT = "data/bundled/estimates/{kept}.parquet"
#: What such estimates follow from, besides the slices of their own last stages.
BEFORE_ESTIMATES = ("prepare", "group", "split", "stored", "reference", "teach")


class Cell(NamedTuple):
    wildcards: Settings  # None where one does not apply: a table has no {encoder}.
    slices: Settings
    about: Settings  # What labels its rows of runs.csv. Empty if it only serves other cells.

    @property
    def is_redrawn(self) -> bool:
        """Whether its labels are not at hand, so that kept estimates must stand in for it."""
        return self.slices["location"] is None


def segment(name: str, settings: Any, plain: Any) -> str:
    """A part of a path. Settings that differ from their YAML files add a suffix."""
    return name if digest(settings) == digest(plain) else f"{name}-{digest(settings)[:8]}"


class Paths(NamedTuple):
    """Names the parts of a cell's paths, from its slices and those that the YAML files give."""

    slices: Settings
    plain: Settings

    def named(self, name: str, *stages: str) -> str:
        changed = [s for s in stages if digest(self.slices[s]) != digest(self.plain[s])]
        return segment(name, pick(self.slices, *changed), {})

    def of_rows(self, dataset: str, is_table: bool) -> Settings:
        is_downloaded = self.slices["prepare"]["source"] == "download"
        name = f"{dataset}_scored" if self.slices["stored"] else dataset
        kind = "table" if is_table or self.slices["stored"] else "media"
        return {
            "download": self.named(dataset, "download") if is_downloaded else None,
            kind: self.named(name, "location", "prepare"),
            "dataset": self.named(name, "location", "prepare", "split", "group"),
        }


def encoder_of(config: Settings, yaml: Settings, pretrained: Settings | None) -> str | None:
    """Named after the first backbone that has it, so that heads share its features."""
    if not pretrained:
        return None
    name = min(n for n, b in config["backbone"].items() if b["pretrained"] == pretrained)
    return segment(name, pretrained, yaml["backbone"][name]["pretrained"])


def model_cell(
    config: Settings, yaml: Settings, paths: Paths, dataset: str, backbone: str, finetuned: bool
) -> Cell:
    """As far as the scores of a base model that learns from clean labels."""
    slices = paths.slices
    part = paths.named(backbone, "train", "embed", "finetune", "stored")
    wildcards = paths.of_rows(dataset, config["dataset"][dataset]["modality"] == "table") | {
        "encoder": None if finetuned else encoder_of(config, yaml, slices["embed"]),
        "network": paths.named(backbone, "finetune") if finetuned else None,
        "backbone": part,
        "model": part + (".finetuned" if finetuned else ".stored" if slices["stored"] else ""),
    }
    return Cell(wildcards, slices, {})


def reference_cell(config: Settings, yaml: Settings, dataset: str, backbone: str) -> Cell:
    name = reference_of(config, dataset, backbone)
    if not reads(config, name, dataset):
        raise InputError(f"dataset.{dataset}.reference", f"{name} cannot score this data set")
    # Its plain settings are its own file's, whichever reference the data set's file names.
    plain = slices_of(yaml, dataset, name, config["sweep"]["regimes"][0])
    paths = Paths(reference_slices(config, dataset, backbone), plain)
    return model_cell(config, yaml, paths, dataset, name, finetuned=False)


def check_training(config: Settings, slices: Settings, backbone: str, finetuned: bool) -> None:
    if config["training"] == "weak" and (finetuned or not slices["train"]["learns_from_weights"]):
        able = [name for name, b in config["backbone"].items() if b["learns_from_weights"]]
        cause = f"{backbone} cannot learn from weak labels. These can, with mode=frozen: {able}"
        raise InputError("training=weak", cause)
    if finetuned and slices["split"]["fixed_train"] and slices["finetune"]["early_stopping"]:
        cause = "must be false with fixed_train: one seed's validation rows are another's test rows"
        raise InputError(f"backbone.{backbone}.finetune.early_stopping", cause)


def breaks_assumption(config: Settings, slices: Settings, regime: str) -> bool:
    """Whether the sweep tells the weak methods something false, on purpose."""
    is_blind = config["regime"][regime]["needs_teacher"] and not config["teacher"]["sees_score"]
    return is_blind or misinforms(slices["weak_labels"])


def kept_name(config: Settings, slices: Settings, dataset: str, backbone: str) -> str | None:
    """Estimates are kept under a digest of all their settings, and so serve no other sweep."""
    if not slices["stored"] or slices["prepare"]["source"] == "bundled" or config["annotators"]:
        return None
    last = ("known_truth",) if config["known_truth"] else ("draws", "correct", "estimate")
    return f"{dataset}/{backbone}-{digest(pick(slices, *BEFORE_ESTIMATES, *last))}"


def cells_at(config: Settings, yaml: Settings, variant: int, **names: str) -> Iterator[Cell]:
    """The cell of these names, and then those that it needs."""
    dataset, backbone, regime = names["dataset"], names["backbone"], names["regime"]
    paths = Paths(slices := slices_of(config, **names), slices_of(yaml, **names))
    model, weak = config["backbone"][backbone], config["training"] == "weak"
    finetuned = bool(slices["embed"] and model["finetune"]) and config["mode"] == "finetune"
    check_training(config, slices, backbone, finetuned)

    head = "" if finetuned else model["head"] or ""
    is_network = finetuned or (slices["stored"] and not head and model["modality"] != "table")
    kind = "fine-tuned" if is_network else "frozen features" if head or slices["embed"] else ""
    about = {"variant": variant, **names, "model": kind, "head": head}
    about["breaks_assumption"] = breaks_assumption(config, slices, regime)
    kept = kept_name(config, slices, dataset, backbone)
    if slices["location"] is None:
        yield Cell({"kept": kept}, slices, about)
        return

    is_taught = config["regime"][regime]["needs_teacher"]
    found: Settings = model_cell(config, yaml, paths, dataset, backbone, finetuned).wildcards | {
        "regime": paths.named(regime, "weak_labels", *["reference"] * is_taught),
        "corrected": paths.named("corrected", "correct", "draws", "teach", "reference"),
        "estimates": paths.named("estimates", "estimate"),
        "annotated": paths.named("annotated", "annotate"),
        "truth": paths.named("truth", "known_truth", "reference"),
        "to_keep": kept,
    }
    found["model"] += f".weak-{found['regime']}" * weak
    found["views"] = found["regime"]
    needed: list[Cell] = []
    if is_taught or config["known_truth"]:
        needed.append(reference_cell(config, yaml, dataset, backbone))
        found["reference"] = needed[0].wildcards["model"]
    if is_taught and weak:
        # No model exists yet to have a teacher, so the reference's scores are the confidences.
        rows = {name: found.get(name) for name in ("table", "media", "dataset", "views")}
        needed.append(Cell(rows | {"confidence": f"{found['reference']}/scores"}, slices, {}))
    if is_taught:
        found["teacher"] = paths.named("teacher", "teach", "reference")
        found["confidence"] = f"{found['model']}/{found['teacher']}/confidence"
        found["views"] += f".{found['model']}.{found['teacher']}"
        slices = slices | {"weak_labels": slices["weak_labels"] | {"weak_training": False}}
    yield Cell(found, slices, about)
    yield from needed


def reads(config: Settings, backbone: str, dataset: str) -> bool:
    model, data = config["backbone"][backbone], config["dataset"][dataset]
    if model["scores"]:
        return dataset in model["scores"] and data["scored"] is not None
    return bool(model["modality"] == data["modality"])


def cells_of(experiment: Experiment) -> Iterator[Cell]:
    for variant, (_, config) in enumerate(experiment.variants):
        sweep = config["sweep"]
        for dataset, backbone, regime in product(
            sweep["datasets"], sweep["backbones"], sweep["regimes"]
        ):
            if reads(config, backbone, dataset):
                names = {"dataset": dataset, "backbone": backbone, "regime": regime}
                yield from cells_at(config, experiment.plain, variant, **names)
