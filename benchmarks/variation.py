"""What the default variation saves and costs, on real labels that are told their true rates."""

import argparse
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import wlmc
from benchmarks import real_labels
from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from wlmc.calibration.preparing import Prepared
from wlmc.inputs.randomness import stream
from wlmc.labels.rows import Rows
from wlmc.pipeline.real_labels import ways
from wlmc.results.base import MISCALIBRATED

TABLES = ("diabetes", "comments", "product pairs", "cifar10", "relevance")
FEW_ROWS, SPLITS, VARIATIONS = 1_000, 20, (1, 2)
#: Changes in the Brier score are shown in these units.
UNIT = 1e-4


def trials(name: str, is_half: bool, split: int, data: Path | None) -> list[dict[str, object]]:
    """Audited and fitted on some rows, and judged on the half of the table that they are not in."""
    warnings.simplefilter("ignore")
    table, found = real_labels.load(name, data), []
    order = stream(split, "variation benchmark", name).permutation(len(table.truth))
    fitting, judged = np.array_split(order, 2)
    fitting, even = ways.view(table, fitting[: None if is_half else FEW_ROWS], ways.TRUE_RATES, 0)
    members = table.members
    for score, variation in product(("faultless", "cheap", "gold"), VARIATIONS):
        scores = table.faultless if score == "faultless" else table.scores[score]
        given = scores[fitting], even.with_variation(variation), members.iloc[fitting]
        prepared = Prepared.of(Rows.checked(*given))  # It holds the audit that `fit` makes.
        corrected, refused = scores[judged], bool(prepared.contradictions)
        if not refused:
            model = wlmc.Multicalibrator().fit_prepared(prepared)
            corrected = np.asarray(model.predict(corrected, members.iloc[judged]))
        # The faultless score is itself the true rate, which leaves no noise in its loss.
        truth = (scores if score == "faultless" else table.outcomes)[judged]
        change = np.sum((corrected - truth) ** 2 - (scores[judged] - truth) ** 2) / len(judged)
        about = {"table": name, "rows": len(fitting), "score": score, "variation": variation}
        accused = prepared.audit.status == MISCALIBRATED
        found.append(about | {"accused": accused, "refused": refused, "change": change / UNIT})
    return found


def side_by_side(means: pd.Series, shape: str) -> pd.Series:
    """Each line's values at the two variations."""
    return means.unstack("variation").map(shape.format).agg(" → ".join, axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="holds the tables that are not bundled")
    jobs = product(TABLES, (False, True), range(SPLITS), [parser.parse_args().data])
    runs = pd.DataFrame([line for lines in in_parallel(trials, jobs) for line in lines])
    means = runs.groupby(["score", "table", "rows", "variation"], sort=True).mean()
    columns = {
        "faultless: accused": side_by_side(means["accused"]["faultless"], "{:.0%}"),
        "faultless: refused": side_by_side(means["refused"]["faultless"], "{:.0%}"),
        "cheap-trained: accused": side_by_side(means["accused"]["cheap"], "{:.0%}"),
        "faultless: Brier": side_by_side(means["change"]["faultless"], "{:+z.1f}"),
        "gold-trained: Brier": side_by_side(means["change"]["gold"], "{:+z.1f}"),
        "cheap-trained: Brier": side_by_side(means["change"]["cheap"], "{:+z.1f}"),
    }
    publish("variation", pd.DataFrame(columns).loc[list(TABLES)].reset_index())
    changes = means["change"].drop("faultless").unstack("variation")
    gains = -changes[changes[1] < 0]
    is_few = gains.index.get_level_values("rows") == FEW_ROWS
    totals = gains.groupby(np.where(is_few, f"{FEW_ROWS:,} rows", "half of each table")).sum()
    kept = (totals[2] / totals[1]).map("{:.0%}".format).rename("share of the gains that is kept")
    publish("variation gains", kept.rename_axis("fitted on").reset_index())


if __name__ == "__main__":
    main()
