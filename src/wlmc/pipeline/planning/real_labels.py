"""Where each chosen table of real labels comes from, and what its files' paths are named."""

from pathlib import Path
from typing import NamedTuple

from wlmc.errors import InputError
from wlmc.pipeline.planning.cells import segment
from wlmc.pipeline.planning.checks import Settings
from wlmc.pipeline.planning.config import Experiment
from wlmc.pipeline.planning.slices import pick

#: `Gold` refuses fewer labels.
LEAST_BUDGET = 20


class RealTable(NamedTuple):
    name: str
    source: str
    settings: Settings


def real_tables(experiment: Experiment) -> dict[str, RealTable]:
    """By their part of a path."""
    config, found = experiment.config, {}
    check_trials(config["label_trials"])
    for name in config["sweep"]["real_labels"]:
        settings, keys = config["real_labels"][name], ("reader", "folder", "bundled", "downloads")
        if settings["folder"] and not Path(settings["folder"]).expanduser().is_dir():
            raise InputError(
                f"real_labels.{name}.folder", f"there is no folder {settings['folder']!r}"
            )
        source = "local" if settings["folder"] else "bundled" if settings["bundled"] else "download"
        part = segment(
            name, pick(settings, *keys), pick(experiment.plain["real_labels"][name], *keys)
        )
        found[part] = RealTable(name, source, settings)
    return found


def check_trials(trials: Settings) -> None:
    if not all(
        LEAST_BUDGET <= n < trials["rows"] for n in [trials["budget"], *trials["other_budgets"]]
    ):
        cause = f"each budget must be at least {LEAST_BUDGET}, and below label_trials.rows"
        raise InputError("label_trials", cause)
    if min(trials["halvings"], *trials["samples"].values(), *trials["class_samples"].values()) < 2:
        raise InputError("label_trials", "an interval needs at least 2 samples and 2 halvings")
    if trials["seed"] < 0:
        raise InputError("label_trials.seed", "cannot be negative")


def trial_slices(config: Settings) -> Settings:
    """The part of the config that each of the two slow stages depends on."""
    trials = config["label_trials"]
    audits = pick(trials, "seed", "budget", "other_budgets", "rows", "samples", "class_samples")
    return {
        "audits": audits | pick(config["evaluation"], "draws"),
        "briers": pick(trials, "seed", "budget", "halvings"),
    }
