"""Write the tables of the experiment on real labels."""

from pathlib import Path

import pandas as pd

from wlmc.pipeline.reporting.formats import write_table

CAPTIONS = {
    "scores": "What all of a table's true labels say of each score. MC and the mean absolute gap "
    "of a group are in percent. The least p-value that the audit gives is 0.0005.",
    "outcomes": "How many audits came to each outcome. The last column is the percentage that "
    "reported a fault, with its 95% interval: false alarms for the faultless score, and power "
    "for a faulty one. Rates are taken to be even, unless a variation is named.",
    "gap_errors": "The mean absolute error in a group's gap between true rate and score, in "
    "percentage points, and its ratio to that of as many gold labels alone. Audits whose "
    "assumptions were contradicted count too. The 95% intervals resample the samples.",
    "brier": "Brier score × 100 after Multicalibrator, or WLMC where that is named, by the true "
    "labels of rows that it was not fitted to, and its difference from two others. Lower is "
    "better. The 95% intervals resample both the rows and the halvings.",
    "error_rates": "Each cheap label's error rates in percent, overall and by range of the score, "
    "with 95% intervals.",
    "dependence": "Each cheap label's error rates in percent, in the part of the rows where they "
    "differ most from elsewhere. The 95% interval is for the largest difference, and allows for "
    "the search. The p-value is that of wlmc.check_errors, on all the rows.",
}
#: Columns of fractions that are shown times 100, with their decimals.
PERCENTS = {"share_reported": 1, "rate": 1, "overall": 1, "elsewhere": 1, "difference": 1}
PERCENTS |= dict.fromkeys(["mc", "mean_gap", "error"], 2)
PERCENTS |= dict.fromkeys(["brier", "less_uncorrected", "less_gold_alone"], 3)
SCORES = {"cheap": "trained on cheap labels", "gold": "trained on gold"}
#: A normal approximation says nothing of tails beyond this.
LEAST_P_VALUE = 1e-6


def run(findings: Path, csvs: list[Path]) -> None:
    for csv in csvs:
        name = csv.stem.removeprefix("real_")
        numbers = pd.read_parquet(findings / f"{name}.parquet")
        columns = [column for column in numbers if not column.endswith(("_low", "_high"))]
        shown = pd.DataFrame({name.replace("_", " "): as_text(numbers, name) for name in columns})
        write_table(csv, CAPTIONS[name], numbers, shown)


def as_text(numbers: pd.DataFrame, column: str) -> pd.Series:
    values = numbers[column]
    if column == "score":
        return values.replace(SCORES)
    if column == "against":
        return values.replace({name: f"score {text}" for name, text in SCORES.items()})
    if column == "kind":
        return values.str.replace("_", " ")
    if column == "gold_labels":
        return values.map(lambda count: str(count or ""))
    if column == "p_value":
        return values.map(lambda p: f"< {LEAST_P_VALUE:g}" if p < LEAST_P_VALUE else f"{p:.2g}")
    if values.dtype.kind != "f":
        return values
    scale, decimals = (100, PERCENTS[column]) if column in PERCENTS else (1, 2)

    def rounded(name: str) -> pd.Series:
        return numbers[name].map(lambda value: f"{scale * value:z.{decimals}f}")

    text = rounded(column)
    if f"{column}_low" in numbers:
        text += " (" + rounded(f"{column}_low") + " to " + rounded(f"{column}_high") + ")"
    return text.where(values.notna(), "")
