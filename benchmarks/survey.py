"""Do gaps and their standard errors agree with a survey package's, on a real survey?"""

import numpy as np
import pandas as pd
import polars as pl
import svy

import wlmc
from benchmarks import real_labels
from benchmarks.output import publish


def main() -> None:
    table, real = pd.read_csv(real_labels.DIABETES), real_labels.load("diabetes")
    fasting = table["fasting_weight"].notna().to_numpy()
    table, groups = table[fasting], real.groups[fasting].astype(str)
    scores, truth = real.scores["cheap"][fasting], real.truth[fasting]
    ours = wlmc.audit(
        scores,
        wlmc.Clean(truth),
        groups,
        sample_weight=table["fasting_weight"],
        clusters=table["psu"],
        strata=table["stratum"],
    ).groups.set_index("group")

    columns = table[["fasting_weight", "stratum"]].join(groups)
    columns = columns.assign(gap=truth - scores, unit=table["stratum"] * 10 + table["psu"])
    design = svy.Design(stratum="stratum", psu="unit", wgt="fasting_weight")
    estimation = svy.Sample(pl.from_pandas(columns), design).estimation
    theirs = {"everyone": estimation.mean("gap").estimates[0]}
    for name in groups:
        theirs |= {f"{name}={e.by_level[0]}": e for e in estimation.mean("gap", by=name).estimates}
    found = np.array([[theirs[group].est, theirs[group].se] for group in ours.index])
    worst = np.abs(ours[["gap", "gap_standard_error"]].to_numpy() / found - 1).max(axis=0)
    row = {"rows": f"{len(table):,}", "groups": len(ours)}
    row |= {"largest relative difference in a gap": f"{worst[0]:.0e}"}
    publish("survey", pd.DataFrame([row | {"in a standard error": f"{worst[1]:.0e}"}]))


if __name__ == "__main__":
    main()
