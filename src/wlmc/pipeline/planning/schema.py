"""Every key of the config, with its type. docs/pipeline.md explains them."""

from dataclasses import dataclass, field
from typing import Any

from omegaconf import MISSING

#: The folders of conf/ that hold options, each with the key of `sweep` that chooses among them.
AXES = {
    "dataset": "datasets",
    "backbone": "backbones",
    "regime": "regimes",
    "method": "methods",
    "study": "studies",
}
#: Settings that take one of a few words, by the last part of their key.
WORDS = {
    "source": ("bundled", "download"),
    "training": ("clean", "weak"),
    "mode": ("frozen", "finetune"),
    "selection": ("mc", "brier"),
    "modality": ("table", "image", "text"),
    "labels": ("weak", "clean", "face_value"),
}


@dataclass
class Download:
    url: str = MISSING
    sha256: str | None = None
    #: The files to take out of a zip archive.
    members: list[str] = field(default_factory=list)


@dataclass
class Dataset:
    title: str | None = None
    modality: str = "table"
    reader: Any = field(default_factory=lambda: {"_target_": "wlmc.pipeline.datasets.own.table"})
    #: Where it comes from: the first of these five that is set.
    path: str | None = None
    folder: str | None = None
    bundled: str | None = None
    hub: dict[str, Any] | None = None
    downloads: list[Download] = field(default_factory=list)
    #: Each of these is a column's name, or a pandas expression. Groups can be a list of columns.
    label: str = MISSING
    groups: Any = MISSING
    keep: str | None = None
    #: The column of images or texts.
    input: str | None = None
    #: The size of a random subsample.
    rows: int | None = None
    drop: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    terciles: list[str] = field(default_factory=list)
    published: dict[str, dict[str, float]] = field(default_factory=dict)


@dataclass
class Pretrained:
    name: str = MISSING
    revision: str | None = None
    batch_size: int = 16
    max_tokens: int = 300
    image_size: int = 224


@dataclass
class Finetune:
    epochs: int = MISSING
    batch_size: int = MISSING
    learning_rate: float = MISSING
    weight_decay: float = 0.0
    checkpoint_steps: int = 500


@dataclass
class Backbone:
    title: str | None = None
    modality: str = "table"
    model: Any = MISSING
    standardize: bool = False
    learns_from_weights: bool = False
    pretrained: Pretrained | None = None
    finetune: Finetune | None = None
    #: Use only this many of the sweep's seeds.
    max_seeds: int | None = None


@dataclass
class Regime:
    title: str | None = None
    draw: Any = MISSING
    needs_teacher: bool = False


@dataclass
class Method:
    title: str | None = None
    corrector: Any = None
    labels: str = "weak"


@dataclass
class Study:
    title: str | None = None
    simulate: Any = MISSING
    #: The function that draws its table.
    figure: str = MISSING


@dataclass
class Sweep:
    datasets: list[str] = MISSING
    backbones: list[str] = MISSING
    regimes: list[str] = MISSING
    methods: list[str] = MISSING
    studies: list[str] = MISSING
    seeds: list[int] = MISSING
    vary: Any = MISSING


@dataclass
class Splits:
    train: float = MISSING
    calibration: float = MISSING
    validation: float = MISSING
    test: float = MISSING


@dataclass
class Teacher:
    model: Any = MISSING
    folds: int = MISSING
    backbones: dict[str, str] = MISSING
    components: int = MISSING


@dataclass
class Evaluation:
    bins: int = MISSING
    draws: int = MISSING
    resamples: int = MISSING


@dataclass
class ErrorCurve:
    sizes: list[int] = MISSING
    repeats: int = MISSING


@dataclass
class Config:
    name: str | None = None
    sweep: Sweep = field(default_factory=Sweep)
    source: str = MISSING
    training: str = MISSING
    mode: str = MISSING
    splits: Splits = field(default_factory=Splits)
    test_seed: int = MISSING
    min_group_share: float = MISSING
    teacher: Teacher = field(default_factory=Teacher)
    evaluation: Evaluation = field(default_factory=Evaluation)
    selection: str = MISSING
    error_curve: ErrorCurve = field(default_factory=ErrorCurve)
    dataset: dict[str, Dataset] = field(default_factory=dict)
    backbone: dict[str, Backbone] = field(default_factory=dict)
    regime: dict[str, Regime] = field(default_factory=dict)
    method: dict[str, Method] = field(default_factory=dict)
    study: dict[str, Study] = field(default_factory=dict)
