"""The pipeline's tables of real labels, under the names that the benchmarks give them."""

from functools import cache
from pathlib import Path

from wlmc.pipeline.real_labels import readers
from wlmc.pipeline.real_labels.table import RealLabels

DIABETES = Path(__file__).parents[1] / "data/bundled/nhanes/diabetes.csv.gz"


@cache
def load(name: str, data: Path | None = None) -> RealLabels:
    """``data`` holds the folders judged_comments and product_pairs, which are not bundled."""
    if name == "diabetes":
        return readers.diabetes(DIABETES.parent)
    if data is None:
        raise SystemExit(f"The {name} need --data. See docs/benchmarks.md.")
    if name == "comments":
        return readers.judged_comments(data / "judged_comments")
    return readers.product_pairs(data / "product_pairs")
