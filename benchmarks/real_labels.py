"""Real tables that have both cheap labels and true ones. No label here is simulated."""

import ast
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import SplineTransformer, StandardScaler

from wlmc.arrays import Bools, Floats

DIABETES = Path(__file__).parents[1] / "data/bundled/nhanes/diabetes.csv.gz"
JUDGES = (
    "Llama-3.1-8B-Instruct",
    "Mistral-7B-Instruct-v0.3",
    "Qwen2.5-14B-Instruct",
    "gemma-2-9b-it",
)
KEYWORDS = {"politics": "trump|obama|liberal|democrat|republican", "you": r"\byou\b"}


@dataclass(frozen=True)
class RealLabels:
    """``face_value`` is the one cheap label that someone would use if they trusted it."""

    truth: Bools
    cheap: pd.DataFrame
    face_value: Bools
    groups: pd.DataFrame
    #: Out-of-fold scores of a model trained on the "cheap" labels, and of one trained on "gold".
    scores: dict[str, Floats]

    @classmethod
    def of(
        cls, features: object, truth: Bools, cheap: pd.DataFrame, face: Bools, groups: pd.DataFrame
    ) -> "RealLabels":
        folds, model = KFold(5, shuffle=True, random_state=0), LogisticRegression(max_iter=1_000)
        scores = {
            name: cross_val_predict(model, features, y, cv=folds, method="predict_proba")[:, 1]
            for name, y in (("cheap", face), ("gold", truth))
        }
        return cls(truth, cheap, face, groups, scores)


@cache
def diabetes_table() -> pd.DataFrame:
    return pd.read_csv(DIABETES)


def diabetes() -> RealLabels:
    table = diabetes_table()
    groups = table[["sex", "race", "education"]].fillna("unknown")
    ages = pd.cut(table["age"], [0, 39, 59, 99], labels=["20-39", "40-59", "60+"])
    groups = groups.assign(age=ages.astype(str), obese=table["bmi"] >= 30)
    groups["education"] = groups["education"].replace("unknown", groups["education"].mode()[0])
    curves = SplineTransformer(knots="quantile").fit_transform(table[["age", "bmi"]])
    kinds = pd.get_dummies(groups[["sex", "race", "education"]]).to_numpy(float)
    features = np.column_stack([curves, kinds, table["family_history"]])
    diagnosed = table["diagnosed"].to_numpy(bool)
    truth = diagnosed | (table["hba1c"] >= 6.5).to_numpy()
    return RealLabels.of(features, truth, table[["diagnosed"]], diagnosed, groups)


def comments(folder: Path) -> RealLabels:
    """``folder`` is laid out as the repository SprocketLab/CARE is."""
    table, cheap = pd.read_csv(folder / "data/binary/civilcomments.csv"), {}
    for judge in JUDGES:
        path = folder / f"judge_outputs/gaussian_mixture/civilcomments/{judge}.csv"
        own = pd.read_csv(path, lineterminator="\n")
        cheap |= {
            f"{judge} label": own["pred_label_binary"],
            f"{judge} rating": own["parsed_output"],
        }
    text = table["text"]
    groups = pd.DataFrame({k: text.str.contains(v, case=False) for k, v in KEYWORDS.items()})
    groups["length"] = pd.qcut(text.str.len(), 3, ["short", "middling", "long"]).astype(str)
    words = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(text)
    # Scaled up, since the default penalty would leave the scores of so sparse a model near a half.
    face = (cheap[f"{JUDGES[2]} label"] == 1).to_numpy()
    return RealLabels.of(
        2 * words, table["label"].to_numpy(bool), pd.DataFrame(cheap), face, groups
    )


def product_votes(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Each pair's three votes, who cast them, and the truth."""
    truth = pd.read_csv(folder / "truth.csv", index_col="question")["truth"]
    answers = pd.read_csv(folder / "answer.csv")
    answers["turn"] = "vote " + (answers.groupby("question").cumcount() + 1).astype(str)
    votes, workers = (
        answers.pivot(index="question", columns="turn", values=own).loc[truth.index]
        for own in ("answer", "worker")
    )
    return votes.reset_index(drop=True), workers.reset_index(drop=True), truth


def product_pairs(folder: Path) -> RealLabels:
    """``folder`` is datasets/d_jn-product of the repository zhydhkcws/crowd_truth_infer."""
    votes, _, truth = product_votes(folder)
    header, *lines = map(
        ast.literal_eval, (folder / "data_product").read_text("latin-1").splitlines()
    )
    names = pd.DataFrame(lines, columns=header).set_index("id")["name"].str.lower()
    ids = truth.index.str.split("_", expand=True).to_frame().astype(int)
    left, right = (names.loc[ids[side]] for side in (0, 1))
    likeness = []
    for options in ({}, {"analyzer": "char_wb", "ngram_range": (3, 5)}):
        vectors = TfidfVectorizer(**options).fit(names)
        likeness.append(vectors.transform(left).multiply(vectors.transform(right)).sum(axis=1).A1)
    brand = left.str.split().str[0].reset_index(drop=True)
    brand = brand.where(brand.isin(brand.value_counts().index[:4]), "other")
    features = StandardScaler().fit_transform(np.column_stack(likeness))
    majority = (votes.mean(axis=1) > 0.5).to_numpy()
    return RealLabels.of(features, truth.to_numpy(bool), votes, majority, brand.to_frame("brand"))


@cache
def load(name: str, data: Path | None = None) -> RealLabels:
    """``data`` holds the folders judged_comments and product_pairs, which are not bundled."""
    if name == "diabetes":
        return diabetes()
    if data is None:
        raise SystemExit(f"The {name} need --data. See docs/benchmarks.md.")
    if name == "comments":
        return comments(data / "judged_comments")
    return product_pairs(data / "product_pairs")
