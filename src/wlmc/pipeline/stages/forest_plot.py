"""Draw the pooled effect for each claim and regime."""

from pathlib import Path

import pandas as pd

from wlmc.pipeline.figures.canvas import canvas
from wlmc.pipeline.figures.forest import pooled_effects


def run(claims: Path, picture: Path) -> None:
    title = "Each claim's effect, pooled over base models, with its 95% intervals"
    key = 'Thin: for data sets and models like ours. Thick: "here", for these very models.'
    with canvas(picture, title, key) as blank:
        pooled_effects(
            blank,
            pd.read_csv(claims, na_values={"low_here": "", "high_here": ""}, keep_default_na=False),
        )
