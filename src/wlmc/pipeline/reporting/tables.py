"""Each table of a sweep, as its caption, its numbers and what a reader is shown."""

from typing import Any

import numpy as np
import pandas as pd

from wlmc.pipeline.naming import short_name
from wlmc.pipeline.reporting.intervals import RISK, mc_ratio
from wlmc.pipeline.reporting.results import (
    BACKBONE,
    BROKEN,
    DATASET,
    METHOD,
    OF_A_MODEL,
    REGIME,
    beside,
    with_condition,
)

Table = tuple[str, pd.DataFrame, pd.DataFrame]
HEADINGS = {
    DATASET: "data set",
    BACKBONE: "base model",
    REGIME: "regime",
    METHOD: "method",
    "oracle_mc": "oracle MC",
    "oracle_noise_floor": "noise floor",
    "weak_mc": "weak MC",
    "oracle_ece": "oracle ECE",
    "weak_ece": "weak ECE",
    "worst_group_ece": "worst group's ECE",
    "brier": "Brier",
    "accuracy": "accuracy",
    "auc": "AUC",
}
SPREAD = "In percent, on the test split: the mean ± the standard deviation over seeds."


def percent(values: pd.Series) -> pd.Series:
    return values.map(lambda value: "" if np.isnan(value) else f"{100 * value:.2f}").astype(str)


def over_seeds(
    runs: pd.DataFrame, by: list[str], columns: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    grouped = runs.groupby(by, observed=True)[columns]
    mean, spread = grouped.mean(), grouped.std()
    shown = {
        HEADINGS[c]: (percent(mean[c]) + " ± " + percent(spread[c])).str.removesuffix(" ± ")
        for c in columns
    }
    return mean.join(spread.add_suffix("_sd")), pd.DataFrame(shown)


def finished(caption: str, numbers: pd.DataFrame, shown: pd.DataFrame) -> Table:
    numbers = numbers.reset_index().rename(columns=lambda name: name.removesuffix("_title"))
    return caption, numbers, shown.reset_index().rename(columns=HEADINGS)


def scope(runs: pd.DataFrame) -> str:
    """What the runs of one data set rest on."""
    rows = " or ".join(f"{count:,}" for count in runs["rows"].unique())
    seeds, models = runs["seed"].nunique(), [kind for kind in runs["model"].unique() if kind]
    return ", ".join(
        [f"{runs[DATASET].iloc[0]}: {rows} rows", *models, f"{seeds} seed{'s' * (seeds > 1)}"]
    )


def scopes(runs: pd.DataFrame) -> list[str]:
    return [scope(of_dataset) for _, of_dataset in runs.groupby("dataset", sort=False)]


def of_dataset(runs: pd.DataFrame) -> Table:
    by, columns = [BACKBONE, REGIME, METHOD], list(HEADINGS)[4:-1]
    numbers, shown = over_seeds(runs, by, columns)
    extras = ["weak_mc_low", "weak_mc_high", "oracle_mc_before"]
    means = beside(runs).groupby(by, observed=True)[extras].mean()
    numbers = numbers.join(means[extras[:2]])
    numbers["mc_removed"] = 1 - numbers["oracle_mc"] / means["oracle_mc_before"]
    shown["noise floor"] = percent(numbers["oracle_noise_floor"])
    shown.insert(1, "MC removed", numbers["mc_removed"].map("{:.0%}".format))
    limits = percent(numbers["weak_mc_low"]) + " to " + percent(numbers["weak_mc_high"])
    shown.insert(4, "its 95% interval", limits)
    caption = (
        f"{scope(runs)}. {SPREAD} A negative MC removed is harm. The noise floor is the oracle MC "
        "that faultless scores would show. The interval's limits are means over seeds."
    )
    return finished(caption, numbers, shown)


def with_teachers(runs: pd.DataFrame) -> pd.DataFrame:
    """Each data set's teacher, as one more base model."""
    if "teacher_brier" not in runs:
        return runs
    values = {name: runs[f"teacher_{name}"] for name in OF_A_MODEL}
    teachers = runs.assign(backbone="teacher", **{BACKBONE: "Teacher"}, **values)
    teachers = teachers.dropna(subset="brier")
    if (teachers.groupby([DATASET, "seed"], observed=True)["brier"].nunique() > 1).any():
        teachers[BACKBONE] = "Teacher of " + runs[BACKBONE].astype(str)  # The sweep varies it.
    both = pd.concat([runs, teachers], ignore_index=True)
    return both.assign(**{BACKBONE: pd.Categorical(both[BACKBONE], both[BACKBONE].unique())})


def base_models(runs: pd.DataFrame, published: dict[str, Any]) -> Table:
    runs, by = with_teachers(runs[runs["method"] == "none"]), [DATASET, BACKBONE]
    # A model trained on weak labels is a different one in each regime.
    differs = runs.groupby([*by, "seed"], observed=True)["brier"].transform("nunique") > 1
    if differs.any():
        runs, by = (
            runs.assign(**{REGIME: runs[REGIME].astype(str).where(differs, "any")}),
            [*by, REGIME],
        )
    runs = runs.drop_duplicates([*by, "seed"])
    columns = list(OF_A_MODEL)
    numbers, shown = over_seeds(runs, by, columns)
    names = runs.groupby(by, observed=True)[["dataset", "backbone"]].first()
    for key, column in zip(("accuracy", "ece", "worst_group_ece"), columns, strict=False):
        values = [published[d].get(b, {}).get(key, np.nan) / 100 for d, b in names.to_numpy()]
        if not np.isnan(values).all():
            numbers[f"published_{key}"] = values
            position = shown.columns.get_loc(HEADINGS[column]) + 1
            shown.insert(position, "published", percent(numbers[f"published_{key}"]), True)
    caption = (
        f"Uncorrected models, and any teacher that gave confidences. {SPREAD} Published values are "
        "those of Hansen et al. (2024), on the whole of each data set, and with every layer of a "
        "large model trained."
    )
    return finished(caption, numbers, shown)


def summary(runs: pd.DataFrame) -> Table:
    columns = ["oracle_mc", "worst_group_ece", "brier"]
    paired, lines = with_condition(beside(runs)), ["condition", REGIME, METHOD]
    models = paired.groupby([*lines, DATASET, BACKBONE], observed=True)
    means = models[[*columns, *(f"{c}_before" for c in columns)]].mean()
    ratios = pd.DataFrame({f"{c}_ratio": means[c] / means[f"{c}_before"] for c in columns})
    by = {"level": lines, "observed": True}
    numbers = np.exp(np.log(ratios).groupby(**by).mean())
    numbers["models_harmed"] = (ratios["oracle_mc_ratio"] > 1).groupby(**by).sum()
    numbers["models"] = ratios.groupby(**by).size()
    shown = pd.DataFrame({HEADINGS[c]: numbers[f"{c}_ratio"].map("{:.2f}".format) for c in columns})
    shown["MC rose in"] = (
        numbers["models_harmed"].astype(str) + " of " + numbers["models"].astype(str)
    )
    caption = (
        "After correction over before, as a geometric mean over data sets and base models, each "
        f"averaged over seeds. Below 1 is better. A broken model has an MC of {BROKEN:.0%} or more."
    )
    return finished(caption, numbers, shown)


def swept(paired: pd.DataFrame, key: str) -> Table:
    """``paired`` is from `beside` and then `along`."""
    paired = paired.assign(
        value=pd.Categorical(paired[key], paired[key].unique()),
        accused=paired["weak_p_value"] < RISK,
        contradicted=paired["weak_warnings"] > 0,
    )
    by = [DATASET, BACKBONE, REGIME, METHOD, "value"]
    numbers, shown = over_seeds(paired, by, ["oracle_mc", "weak_mc", "brier"])
    cells = paired.groupby(by, observed=True)
    ratios = pd.DataFrame([mc_ratio(cell) for _, cell in cells], numbers.index)
    numbers[["mc_ratio", "mc_ratio_low", "mc_ratio_high"]] = ratios
    shown["MC after over before"] = [
        f"{r:.2f} ({a:.2f} to {b:.2f})" for r, a, b in ratios.to_numpy()
    ]
    for name in ("accused", "contradicted"):
        numbers[name] = cells[name].mean()
        shown[name] = cells[name].sum().astype(str) + " of " + cells.size().astype(str)
    caption = (
        f"The value is that of {key}. {SPREAD} Brackets hold 95% intervals. The last two columns "
        "count the seeds in which the weak audit of these scores found a fault, and found the "
        "assumptions contradicted."
    )
    return finished(caption, numbers, shown.rename_axis(index={"value": short_name(key)}))


def data_used(data: list[dict[str, Any]]) -> Table:
    table = pd.DataFrame(
        {key: about[key] for key in ("dataset", "source", "rows", "rows_available", "test_rows")}
        | {"groups": "; ".join(about["groups"])}
        | {"left_out": "; ".join(f"{name} ({why})" for name, why in about["left_out"].items())}
        for about in data
    ).drop_duplicates()
    shown = table.rename(columns=lambda name: name.replace("_", " "))
    return "The rows and groups that were used, and the groups that were left out.", table, shown
