"""The public tables, each read from the folder of its files."""

from pathlib import Path

import pandas as pd

from wlmc.errors import InputError
from wlmc.pipeline.datasets.locating import one_file

ADULT_COLUMNS = (
    *("age", "workclass", "fnlwgt", "education", "education_num", "marital_status", "occupation"),
    *("relationship", "race", "sex", "capital_gain", "capital_loss", "hours", "country", "income"),
)
ACS_FEATURES = ("AGEP", "COW", "SCHL", "MAR", "OCCP", "POBP", "RELP", "WKHP", "SEX", "RAC1P")


def adult(folder: Path) -> pd.DataFrame:
    # The test file starts with a remark after a bar, and its labels end in a full stop.
    options = {"names": ADULT_COLUMNS, "skipinitialspace": True, "na_values": "?", "comment": "|"}
    files = [one_file(folder, name, f"{name}.gz") for name in ("adult.data", "adult.test")]
    table = pd.concat([pd.read_csv(file, **options) for file in files], ignore_index=True)
    return table.assign(income=table["income"].str.rstrip("."))


def credit(folder: Path) -> pd.DataFrame:
    return pd.read_csv(one_file(folder, "data.csv", "data.csv.gz"))


def acs_income(folder: Path) -> pd.DataFrame:
    """The Census Bureau's person file, or an extract of the task whose PINCP is already 0 or 1."""
    file = one_file(folder, "psam_p*.csv", "*.csv", "*.csv.gz")
    table = pd.read_csv(file, usecols=lambda name: name in (*ACS_FEATURES, "PINCP", "PWGTP"))
    if table["PINCP"].isin([0, 1]).all():
        high_income = table["PINCP"] == 1
    else:
        table = table.query("AGEP > 16 and PINCP > 100 and WKHP > 0 and PWGTP >= 1")
        high_income = table["PINCP"] > 50_000
    return table[list(ACS_FEATURES)].assign(high_income=high_income)


def side_by_side(folder: Path, parts: list[pd.DataFrame]) -> pd.DataFrame:
    if len({len(part) for part in parts}) > 1:
        raise InputError(str(folder), "its files differ in length, so their rows cannot be matched")
    return pd.concat(parts, axis=1).rename(columns=str.strip)


def hmda(folder: Path) -> pd.DataFrame:
    names = ("features", "protected", "target")
    files = [one_file(folder, f"*-{name}.zip", f"*-{name}.csv") for name in names]
    return side_by_side(folder, [pd.read_csv(file, low_memory=False) for file in files])


def meps(folder: Path) -> pd.DataFrame:
    """The test files, and the train files if they are there."""
    parts = ["train", "test"] if any(folder.glob("meps*_train_*")) else ["test"]
    pairs = [(f"meps_{part}_processed.csv", f"mepsdata_{part}_labels.txt") for part in parts]
    tables = [[pd.read_csv(one_file(folder, name)) for name in pair] for pair in pairs]
    return pd.concat([side_by_side(folder, pair) for pair in tables], ignore_index=True)


def celeba_attributes(folder: Path, rows: int | None = None) -> pd.DataFrame:
    """Of the first so many images, indexed by their names."""
    listing = one_file(folder, "list_attr_celeba.txt", "Anno/list_attr_celeba.txt")
    return pd.read_csv(listing, sep=r"\s+", skiprows=1, nrows=rows) == 1


def comment_labels(folder: Path) -> pd.DataFrame:
    return pd.read_csv(one_file(folder, "labels.csv.gz"))
