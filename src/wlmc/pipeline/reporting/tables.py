"""Each table of a sweep, as its caption, its numbers and what a reader is shown."""

from typing import Any

import numpy as np
import pandas as pd

from wlmc.pipeline.reporting.results import BACKBONE, DATASET, METHOD, OF_A_MODEL, REGIME, beside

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
    paired = beside(runs)[
        [DATASET, BACKBONE, REGIME, METHOD, *columns, *(f"{c}_before" for c in columns)]
    ]
    means = paired.groupby([REGIME, METHOD, DATASET, BACKBONE], observed=True).mean()
    ratios = pd.DataFrame({f"{c}_ratio": means[c] / means[f"{c}_before"] for c in columns})
    by = {"level": [REGIME, METHOD], "observed": True}
    numbers = np.exp(np.log(ratios).groupby(**by).mean())
    numbers["models_harmed"] = (ratios["oracle_mc_ratio"] > 1).groupby(**by).sum()
    numbers["models"] = ratios.groupby(**by).size()
    shown = pd.DataFrame({HEADINGS[c]: numbers[f"{c}_ratio"].map("{:.2f}".format) for c in columns})
    shown["MC rose in"] = (
        numbers["models_harmed"].astype(str) + " of " + numbers["models"].astype(str)
    )
    caption = (
        "After correction over before, as a geometric mean over data sets and base models, each "
        "averaged over seeds. Below 1 is better."
    )
    return finished(caption, numbers, shown)


def data_used(data: list[dict[str, Any]]) -> Table:
    table = pd.DataFrame(
        {key: about[key] for key in ("dataset", "source", "rows", "rows_available", "test_rows")}
        | {"groups": "; ".join(about["groups"])}
        | {"left_out": "; ".join(f"{name} ({why})" for name, why in about["left_out"].items())}
        for about in data
    ).drop_duplicates()
    shown = table.rename(columns=lambda name: name.replace("_", " "))
    return "The rows and groups that were used, and the groups that were left out.", table, shown
