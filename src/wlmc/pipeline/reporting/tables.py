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
    REDRAWN,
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
    parts = [f"{runs[DATASET].iloc[0]}: {rows} rows", *models, f"{seeds} seed{'s' * (seeds > 1)}"]
    is_redrawn = runs["source"].str.startswith(REDRAWN).any()
    return ", ".join(parts + ["redrawn from committed estimates"] * int(is_redrawn))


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
    shown.insert(4, "its 95% interval", limits.replace(" to ", ""))
    caption = (
        f"{scope(runs)}. {SPREAD} A negative MC removed is harm. The noise floor is the oracle MC "
        "that faultless scores would show. The interval's limits are means over seeds. Both "
        "are empty for a method that is not audited."
    )
    return finished(caption, numbers, shown)


def teachers(runs: pd.DataFrame) -> Table:
    """Of the regimes whose labels carry a confidence."""
    runs = runs[runs["method"] == "none"].dropna(subset="teacher_brier")
    runs = runs.assign(**{name: runs[f"teacher_{name}"] for name in OF_A_MODEL})
    by = [DATASET, BACKBONE, REGIME]
    numbers, shown = over_seeds(
        runs, by, ["oracle_ece", "oracle_mc", "oracle_noise_floor", "brier", "auc"]
    )
    views = runs.groupby(by, observed=True)
    mass = views["calibration_mass"].agg(["median", "min", "max"])
    numbers[[f"weights_sum_{name}" for name in mass]] = mass
    numbers["effective_rows"] = views["calibration_effective_rows"].median()
    shown["weights' sum"] = [f"{m:.2f} ({a:.2f} to {b:.2f})" for m, a, b in mass.to_numpy()]
    shown["effective rows"] = numbers["effective_rows"].map("{:,.0f}".format)
    caption = (
        f"The teacher that gave each base model's confidences. {SPREAD} The last two columns are "
        "of the calibration view, as the median and range over seeds. Its weights should sum to "
        "1, and its effective rows are their squared sum over their sum of squares."
    )
    return finished(caption, numbers, shown)


def clean_labels(runs: pd.DataFrame, published: dict[str, Any]) -> Table:
    """Our ECEs after correcting with clean labels, beside those that were published."""
    has_published = [
        b in published[d] for d, b in zip(runs["dataset"], runs["backbone"], strict=True)
    ]
    runs = runs[
        np.array(has_published) & ((runs["labels"] == "clean") | (runs["method"] == "none"))
    ]
    by = [DATASET, BACKBONE]
    numbers, shown = over_seeds(
        runs.drop_duplicates([*by, METHOD, "seed"]), [*by, METHOD], ["oracle_ece"]
    )
    numbers, shown = (t.iloc[:, 0].unstack().rename(columns=str) for t in (numbers, shown))
    names = runs.groupby(by, observed=True)[["dataset", "backbone"]].first()
    theirs = pd.DataFrame([published[d][b] for d, b in names.to_numpy()], names.index) / 100
    for method, values in theirs.add_prefix("published ").items():
        numbers[method], shown[method] = values, percent(values)
    caption = (
        f"Oracle ECE after correcting with clean labels. {SPREAD} Published values are those of "
        "Hansen et al. (2024), who correct on as many rows. HKRR's setting is their best on "
        "validation rows."
    )
    return finished(caption, numbers, shown)


def base_models(runs: pd.DataFrame, published: dict[str, Any]) -> Table:
    runs, by = runs[runs["method"] == "none"], [DATASET, BACKBONE]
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
        f"Uncorrected models. {SPREAD} Published values are those of Hansen et al. (2024), on the "
        "whole of each data set, and with every layer of a large model trained."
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
    found = {
        "accused": paired["weak_p_value"] < RISK,
        "contradicted": paired["weak_warnings"] > 0,
    }
    caption = (
        f"The value is that of {key}. {SPREAD} Brackets hold 95% intervals. The last two columns "
        "count the seeds in which the weak audit of these scores found a fault, and found the "
        "assumptions contradicted."
    )
    if "weak_p_value_varying" in paired:
        found = {"accused_with_variation": paired["weak_p_value_varying"] < RISK} | found
        caption += (
            " Both take the errors to be even. The column before them counts the faults that are "
            "still found if the audit allows for the largest variation of any method here."
        )
    is_audited = paired["weak_p_value"].notna()
    paired = paired.assign(
        value=pd.Categorical(paired[key], paired[key].unique()),
        **{name: flags.astype(float).where(is_audited) for name, flags in found.items()},
    )
    by = [DATASET, BACKBONE, REGIME, METHOD, "value"]
    numbers, shown = over_seeds(paired, by, ["oracle_mc", "weak_mc", "brier"])
    cells = paired.groupby(by, observed=True)
    ratios = pd.DataFrame([mc_ratio(cell) for _, cell in cells], numbers.index)
    numbers[["mc_ratio", "mc_ratio_low", "mc_ratio_high"]] = ratios
    shown["MC after over before"] = [
        f"{r:.2f} ({a:.2f} to {b:.2f})" for r, a, b in ratios.to_numpy()
    ]
    for name in found:
        numbers[name] = cells[name].mean()
        shown[name.replace("_", " ")] = [
            f"{n:.0f} of {of:.0f}" * bool(of)
            for n, of in cells[name].agg(["sum", "count"]).to_numpy()
        ]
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
