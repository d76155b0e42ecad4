"""Which jobs a sweep needs. Each gets only its own slice of the config."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wlmc.errors import InputError, choices
from wlmc.pipeline.planning.checks import targets_in
from wlmc.pipeline.planning.config import Experiment, Variant
from wlmc.pipeline.planning.jobs import Job
from wlmc.pipeline.planning.schema import AXES
from wlmc.pipeline.planning.stamps import code_stamp, files_stamp

Settings = dict[str, Any]


def pick(settings: Settings, *keys: str) -> Settings:
    return {key: settings[key] for key in keys}


def for_dataset(settings: Any, dataset: str) -> Any:
    """Replace each ``{by_dataset: ...}`` by this data set's value."""
    if not isinstance(settings, dict):
        return settings
    if "by_dataset" in settings:
        return settings["by_dataset"].get(dataset, settings["by_dataset"].get("default"))
    return {key: for_dataset(value, dataset) for key, value in settings.items()}


class Plan:
    """All jobs of an experiment, as ``jobs[stage][key]``. The key is the rule's wildcard."""

    def __init__(self, experiment: Experiment, root: Path) -> None:
        self.experiment, self.root, self.name = experiment, root, experiment.name
        self.jobs: dict[str, dict[str, Job]] = defaultdict(dict)
        config = experiment.config
        self.datasets, self.studies = config["sweep"]["datasets"], config["sweep"]["studies"]
        evidence: dict[str, Any] = {"studies": {name: self._study(name) for name in self.studies}}
        if self.datasets:
            evidence |= self._sweep()
        titles = {name: study["title"] or name for name, study in config["study"].items()}
        self.publish("claims", "results", evidence, titles=titles)
        about: Settings = {"config": config, "overrides": experiment.overrides, "root": str(root)}
        self.publish("provenance", "results", evidence, **about)

    def add(
        self, stage: str, label: str, parents: Settings, /, *, stamp: str = "", **settings: Any
    ) -> Job:
        targets = sorted({spec["_target_"] for _, spec in targets_in("", settings)})
        if stage != "download":  # Gigabytes are not fetched again because code changed.
            stamp += code_stamp(f"wlmc.pipeline.stages.{stage}", *targets)
        job = Job(stage, label, settings, parents, stamp)
        return self.jobs[stage].setdefault(job.name, job)

    def publish(
        self, stage: str, top: str, parents: Settings, key: str = "", **settings: Any
    ) -> None:
        stamp = code_stamp(f"wlmc.pipeline.stages.{stage}", settings.get("figure", "wlmc"))
        job = Job(stage, key or stage, settings, parents, stamp, f"{top}/{self.name}")
        self.jobs[stage][key] = job

    def shared_modules(self) -> list[str]:
        """The modules that many jobs import."""
        stages = ("teach", "weak_labels", "train", "correct", "estimate")
        settings = {job.name: job.settings for s in stages for job in self.jobs[s].values()}
        targets = {spec["_target_"].rpartition(".")[0] for _, spec in targets_in("", settings)}
        return [f"wlmc.pipeline.stages.{stage}" for stage in stages] + sorted(targets)

    def _study(self, name: str) -> Job:
        study = self.experiment.config["study"][name]
        table = self.add("simulate", name, {}, simulate=study["simulate"])
        self.publish("study_table", "results", {"simulation": table}, name, name=name)
        drawing = {"name": name, **pick(study, "title", "figure")}
        self.publish("study_figure", "figures", {"simulation": table}, name, **drawing)
        return table

    def _sweep(self) -> dict[str, Job]:
        config, variants = self.experiment.config, self.experiment.variants
        cells = [cell for variant in variants for cell in Cells(self, variant)]
        results = self.add(
            "collect",
            self.name,
            {"estimates": {job.name: job for job, _ in cells}},
            cells=[{"estimate": job.name, **cell} for job, cell in cells],
            untouched=self.experiment.untouched(),
            titles={
                axis: {name: option["title"] or name for name, option in config[axis].items()}
                for axis in AXES
            },
        )
        regimes = {
            config["regime"][name]["title"] or name: config["regime"][name]["draw"]
            for name in config["sweep"]["regimes"]
        }
        simulate: Settings = {"_target_": "wlmc.pipeline.studies.convergence.simulate"}
        simulate |= {"regimes": regimes, **config["error_curve"]}
        both = {"results": results, "curve": self.add("simulate", "curve", {}, simulate=simulate)}
        published = {name: config["dataset"][name]["published"] for name in self.datasets}
        self.publish("tables", "results", {"results": results}, published=published)
        self.publish("estimation_figure", "figures", both)
        for name in self.datasets:
            choice = {"dataset": name, "selection": config["selection"]}
            self.publish("correction_figures", "figures", {"results": results}, name, **choice)
        return both


class Cells:
    """The jobs from download to estimates, for one variant of the config."""

    def __init__(self, plan: Plan, variant: Variant) -> None:
        self.add, self.root = plan.add, plan.root
        self.config, self.varied = variant.config, variant.varied
        self.sweep = self.config["sweep"]
        names = dict.fromkeys(["none", *self.sweep["methods"]])
        self.methods = {n: pick(self.config["method"][n], "corrector", "labels") for n in names}

    def __iter__(self) -> Iterator[tuple[Job, Settings]]:
        for dataset in self.sweep["datasets"]:
            data, backbones = self.prepare(dataset), self.backbones(dataset)
            for position, seed in enumerate(self.sweep["seeds"]):
                views = {r: self.weak_labels(data, r, seed) for r in self.sweep["regimes"]}
                for backbone, settings in backbones.items():
                    if position < (settings["max_seeds"] or position + 1):
                        cell = {"dataset": dataset, "backbone": backbone, "seed": seed}
                        cell |= {"varied": self.varied, "model": self.kind(settings)}
                        for job in self.estimates(data, backbone, settings, seed, views):
                            yield job, cell

    def backbones(self, dataset: str) -> dict[str, Settings]:
        modality = self.config["dataset"][dataset]["modality"]
        suitable = {n: b for n, b in self.config["backbone"].items() if b["modality"] == modality}
        chosen = {
            n: for_dataset(suitable[n], dataset) for n in self.sweep["backbones"] if n in suitable
        }
        if not chosen:
            raise InputError("sweep.backbones", f"has none for {dataset}. {choices('', suitable)}")
        return chosen

    def kind(self, backbone: Settings) -> str:
        if not backbone["pretrained"]:
            return ""
        return "frozen features" if self.config["mode"] == "frozen" else "fine-tuned"

    def prepare(self, name: str) -> Job:
        dataset = self.config["dataset"][name]
        keys = ("modality", "reader", "input", "label", "groups", "keep", "rows", "drop")
        settings = pick(dataset, *keys, "categorical", "terciles")
        settings |= pick(self.config, "splits", "test_seed", "min_group_share")
        key = "path" if dataset["path"] else "folder"
        if dataset[key]:
            source, location = "local", Path(dataset[key]).expanduser()
        elif dataset["bundled"] and self.config["source"] == "bundled":
            source, location = "bundled", Path(os.path.relpath(self.root / dataset["bundled"]))
        elif dataset["hub"] or dataset["downloads"]:
            files = self.add("download", name, {}, name=name, **pick(dataset, "hub", "downloads"))
            if dataset["hub"]:
                settings["reader"] = {"_target_": "wlmc.pipeline.datasets.media.hub_copy"}
            return self.add("prepare", name, {"location": files}, source="download", **settings)
        else:
            raise InputError(f"dataset.{name}", "needs a path, a folder, downloads or a hub")
        if not location.exists() or (key == "folder" and not location.is_dir()):
            cause = f"there is no {'file' if key == 'path' else key} {str(location)!r}. Correct it"
            raise InputError(f"dataset.{name}.{key}", f"{cause}, or leave it out to download")
        settings |= {"source": source, "location": str(location)}
        return self.add("prepare", name, {}, stamp=files_stamp(location), **settings)

    def inputs(self, data: Job, backbone: str) -> dict[str, Job]:
        """The data, with this backbone's frozen features if they are images or texts."""
        if data.settings["modality"] == "table":
            return {"data": data}
        pretrained = self.config["backbone"][backbone]["pretrained"]
        label = f"{data.label}-{backbone}"
        return {"data": data, "embedding": self.add("embed", label, {"data": data}, **pretrained)}

    def weak_labels(self, data: Job, name: str, seed: int) -> Job:
        regime, parents = self.config["regime"][name], {"data": data}
        weak = self.config["training"] == "weak"
        if regime["needs_teacher"]:
            teacher = self.config["teacher"]
            inputs = self.inputs(data, teacher["backbones"].get(data.settings["modality"]))
            settings = pick(teacher, "model", "components")
            settings["folds"] = teacher["folds"] if weak else None
            parents["teacher"] = self.add(
                "teach", f"{data.label}-{seed}", inputs, seed=seed, **settings
            )
        label = f"{data.label}-{name}-{seed}"
        return self.add(
            "weak_labels", label, parents, seed=seed, draw=regime["draw"], weak_training=weak
        )

    def estimates(
        self, data: Job, name: str, backbone: Settings, seed: int, views: dict[str, Job]
    ) -> Iterator[Job]:
        """One job for each base model, which loops over the regimes that share it."""
        label = f"{data.label}-{name}-{seed}"
        weak, finetuned = self.config["training"] == "weak", self.kind(backbone) == "fine-tuned"
        if weak and (finetuned or not backbone["learns_from_weights"]):
            able = [n for n, b in self.config["backbone"].items() if b["learns_from_weights"]]
            cause = f"{name} cannot learn from weak labels. These can, with mode=frozen: {able}"
            raise InputError("training=weak", cause)
        for shared in [{r: view} for r, view in views.items()] if weak else [views]:
            if finetuned:
                settings = pick(backbone, "pretrained") | backbone["finetune"]
                model = self.add("finetune", label, {"data": data}, seed=seed, **settings)
            else:
                inputs = self.inputs(data, name)
                if weak:
                    (inputs["view"],) = shared.values()
                settings = pick(backbone, "model", "standardize", "learns_from_weights")
                model = self.add("train", label, inputs, seed=seed, **settings)
            parents = {"data": data, "views": shared}
            corrected = self.add(
                "correct", label, parents | {"model": model}, seed=seed, methods=self.methods
            )
            yield self.add(
                "estimate",
                label,
                parents | {"corrected": corrected},
                seed=seed,
                methods={method: own["labels"] for method, own in self.methods.items()},
                **self.config["evaluation"],
            )
