"""What does the monitor gain by allowing for errors that vary, and what does it cost?"""

import numpy as np
import pandas as pd

from benchmarks.output import publish
from wlmc.randomness import stream
from wlmc.simulation.streams import Scenario, Stream

RIGHT, WRONG, BATCHES, ONSET = 20, 10, 60, 10
#: A shift of the logit, and the site that has it.
FAULTS = {"everyone": (0.3, None), "one site": (0.6, "b"), "one site, gross": (1.5, "b")}


def watched(scenario: Scenario, seed: int, shift: float = 0, site: str | None = None) -> list[bool]:
    """Whether it alarms, and whether it would with a variation of 1."""
    result = Stream.drawn(scenario, stream(seed, "uneven"), shift, site, ONSET).watched(10)
    return [result.alarm, result.alarm or result.depends]


def line(runs: list[list[bool]], *case: str) -> list[str]:
    return [*case, *(f"{count} of {len(runs)}" for count in np.sum(runs, axis=0))]


def main() -> None:
    lines = []
    for regime in ("noisy", "pu"):
        for uneven in ("site", "score"):
            for drifts in (False, True):
                scenario = Scenario(
                    regime, mix_drifts=drifts, variation=2, uneven=uneven, batches=BATCHES
                )
                runs = [watched(scenario, seed) for seed in range(RIGHT)]
                lines.append(line(runs, regime, f"by {uneven}" + ", mix drifts" * drifts, "none"))
        for name, fault in FAULTS.items():
            scenario = Scenario(regime, variation=2, batches=BATCHES)
            runs = [watched(scenario, seed, *fault) for seed in range(WRONG)]
            lines.append(line(runs, regime, "even", name))
    columns = ["labels", "errors", "fault", "alarms", "alarms or depends"]
    publish("monitoring_uneven", pd.DataFrame(lines, columns=columns))


if __name__ == "__main__":
    main()
