"""The synthetic runs of a sweep: its studies, and the error curves of Figure 1."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from wlmc.pipeline.naming import label_of
from wlmc.pipeline.planning.cells import segment
from wlmc.pipeline.planning.checks import Settings
from wlmc.pipeline.planning.config import Experiment
from wlmc.pipeline.planning.slices import for_dataset, pick

CURVE = "wlmc.pipeline.studies.convergence.simulate"


class Simulation(NamedTuple):
    name: str  # A study's, or curve_<regime>.
    part: str  # Of a path.
    settings: Settings
    label: str  # The varied settings that set it apart from others of its name.


def settings_in(config: Settings, studies: list[str], regimes: list[str]) -> Settings:
    found = {name: config["study"][name]["simulate"] for name in studies}
    for name in regimes:
        regime = config["regime"][name]
        drawn = {regime["title"] or name: pick(regime, "draw", "misstate")}
        found[f"curve_{name}"] = {"_target_": CURVE, **config["error_curve"], "regimes": drawn}
    return dict(for_dataset(found, None))


def simulations_of(
    experiment: Experiment, studies: list[str], regimes: list[str]
) -> Iterator[Simulation]:
    """One for each study and regime, and one more for each varied value that changes it."""
    for name, plain in settings_in(experiment.plain, studies, regimes).items():
        settings, variants = {}, defaultdict(list)
        for varied, config in experiment.variants:
            found = settings_in(config, studies, regimes)[name]
            part = segment(name, found, plain)
            settings[part] = found
            variants[part].append(varied)
        for part, (first, *others) in variants.items():
            # A key that does not change this simulation takes all its values among these variants.
            telling = {k: v for k, v in first.items() if all(other[k] == v for other in others)}
            yield Simulation(name, part, settings[part], label_of(telling) * (len(variants) > 1))
