"""What each corrector did to the two heads on frozen features."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wlmc.pipeline.reporting.intervals import changes
from wlmc.pipeline.reporting.results import BACKBONE, DATASET, METHOD, REGIME, beside
from wlmc.pipeline.reporting.tables import HEADINGS

QUESTIONS = (
    ("fixed_epochs", "oracle_mc", "Did correcting help the fixed-epoch head's MC?"),
    ("tuned", "oracle_mc", "Did it harm the tuned head's MC?"),
    ("tuned", "brier", "Did it harm the tuned head's Brier score?"),
)


def outcomes(runs: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each question that the sweep can answer, with a column for each corrector."""
    paired = beside(runs).query("labels == 'weak' and method != 'none'")
    for head, measure, question in QUESTIONS:
        of_head = paired[paired["head"] == head]
        if len(of_head):
            found = changes(of_head, measure, [DATASET, BACKBONE, REGIME, METHOD])
            word = np.select(
                [~found["clear"], found["points"] < 0], ["unclear", "helped"], "HARMED"
            )
            size = found.apply("{0.points:+.2f} ± {0.margin:.2f}".format, axis=1)
            table = (pd.Series(word, found.index) + " " + size).unstack(fill_value="")
            yield question, table.rename(columns=str).reset_index().rename(columns=HEADINGS)
