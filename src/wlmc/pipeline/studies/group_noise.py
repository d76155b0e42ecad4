"""What happens to a perfect predictor when one group's positives are missed more often?"""

from collections.abc import Iterator
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from wlmc.auditing.auditor import Auditor
from wlmc.pipeline.studies import common
from wlmc.randomness import stream
from wlmc.simulation.drawing import noisy

GROUP, DRAWS = "g4", 500
TOLD: tuple[Literal["own_rates", "pooled_rates"], ...] = ("own_rates", "pooled_rates")


def simulate(
    missed: float,
    extras: list[float],
    correctors: dict[str, common.Spec],
    rows: int,
    repeats: int,
) -> pd.DataFrame:
    world = common.study_world()
    world, inside = world.with_scores(world.eta), world.groups[GROUP].to_numpy()

    def trials() -> Iterator[common.Spec]:
        for told, extra, repeat in product(TOLD, extras, range(repeats)):
            population = world.population(rows, stream(repeat, "group noise"))
            view = noisy(population, false_negative_rate=missed + extra * inside, told=told)
            auditor = Auditor(world.scores[view.rows], world.groups.iloc[view.rows], draws=DRAWS)
            trial = {"rates": told.removesuffix("_rates"), "extra_missed": extra}
            yield (
                trial
                | {"accused": auditor.audit(view.labels).miscalibrated}
                | {
                    name: np.mean((common.corrected(world, view, corrector) - world.eta)[inside])
                    for name, corrector in correctors.items()
                }
            )

    return common.captioned(
        common.averaged(trials(), ["rates", "extra_missed"]),
        f"The scores are perfect. Labels miss {missed:.0%} of positives, and an extra share in one "
        f"group of 30% of the rows. Accused is the share of {repeats} audits of {rows:,} rows "
        "that found a fault. Under each corrector is the mean error put into the group's scores.",
    )
