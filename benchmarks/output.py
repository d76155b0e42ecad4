"""Where the benchmarks leave their tables."""

from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).parent / "results"


def publish(name: str, table: pd.DataFrame) -> None:
    text = table.to_markdown(index=False, disable_numparse=True)
    (RESULTS / f"{name}.md").write_text(text + "\n", encoding="utf-8")
    print(text)
