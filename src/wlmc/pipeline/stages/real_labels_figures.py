"""Draw the figures of the experiment on real labels."""

from pathlib import Path

import pandas as pd

from wlmc.pipeline.figures import real_labels
from wlmc.pipeline.figures.canvas import canvas


def run(findings: Path, pictures: list[Path], *, budget: int, rows: int) -> None:
    titles = {
        "outcomes": (
            "What audits with real cheap labels conclude",
            f"Samples of {rows:,} rows. The ways marked * also have {budget:,} gold labels.",
        ),
        "gap_errors": (
            "An audit's error in each group's gap between true rate and score: lower is better",
            f"Samples of {rows:,} rows, a score trained on cheap labels, and 95% intervals",
        ),
        "brier": (
            "What correcting does to the Brier score: left of the line is better",
            "The corrector is Multicalibrator, unless WLMC is named.",
            f"The ways marked * have {budget:,} gold labels. Bars are 95% intervals.",
        ),
        "error_rates": (
            "Do a cheap label's errors depend on the score?",
            "The paper assumes the flat, dotted lines. Bars are 95% intervals.",
        ),
    }
    for picture in pictures:
        name = picture.stem.removeprefix("real_")
        table = pd.read_parquet(findings / f"{name}.parquet")
        if name == "outcomes":
            table = table[table["gold_labels"].isin([0, budget])]
        with canvas(picture, *titles[name]) as blank:
            getattr(real_labels, name)(blank, table)
