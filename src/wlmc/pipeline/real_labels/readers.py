"""Read each table from upstream's files, and give it groups and scores."""

import ast
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import SplineTransformer, StandardScaler

from wlmc.errors import InputError
from wlmc.pipeline.datasets.locating import one_file
from wlmc.pipeline.real_labels.table import RealLabels, out_of_fold_scores

#: The usual clinical limits: HbA1c in percent, and BMI.
DIABETIC_HBA1C, OBESE_BMI = 6.5, 30
JUDGES = (
    "Llama-3.1-8B-Instruct",
    "Mistral-7B-Instruct-v0.3",
    "Qwen2.5-14B-Instruct",
    "gemma-2-9b-it",
)
#: The largest of the four, and the one that errs least, which favours the cheap label.
TRUSTED_JUDGE = JUDGES[2]
KEYWORDS = {"politics": "trump|obama|liberal|democrat|republican", "you": r"\byou\b"}
#: Without it, the default penalty would leave the scores of so sparse a model near a half.
WORD_SCALE = 2
#: The commonest brands are groups, and the rest form one more.
BRANDS = 4


def read_csv(
    file: Path, *, columns: Sequence[str], yes_no: Sequence[str], **options: Any
) -> pd.DataFrame:
    try:
        table = pd.read_csv(file, usecols=[*columns, *yes_no], **options)
    except (ValueError, OSError, EOFError) as error:
        raise InputError(str(file), f"is not the file that was expected: {error}") from None
    for column in yes_no:
        if set(table[column]) != {0, 1}:
            raise InputError(str(file), f"must have 0s and 1s, and nothing else, in {column!r}")
    return table


def checksums(*files: Path) -> dict[str, str]:
    return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def diabetes(folder: Path) -> RealLabels:
    file = one_file(folder, "diabetes.csv.gz", "diabetes.csv")
    kinds = ["sex", "race", "education"]
    measured = ["age", "bmi", "hba1c", "family_history"]
    table = read_csv(file, columns=kinds + measured, yes_no=["diagnosed"])
    groups = table[kinds].fillna(table[kinds].mode().iloc[0])
    ages = pd.cut(table["age"], [0, 39, 59, np.inf], labels=["20-39", "40-59", "60+"])
    groups = groups.assign(age=ages.astype(str), obese=table["bmi"] >= OBESE_BMI)
    curves = SplineTransformer(knots="quantile").fit_transform(table[["age", "bmi"]])
    dummies = pd.get_dummies(groups[kinds]).to_numpy(float)
    features = np.column_stack([curves, dummies, table["family_history"]])
    diagnosed = table["diagnosed"].to_numpy(bool)
    truth = diagnosed | (table["hba1c"] >= DIABETIC_HBA1C).to_numpy()
    return RealLabels(
        truth=truth,
        cheap=table[["diagnosed"]],
        labels=pd.DataFrame({"diagnosis": diagnosed}),
        face_value=diagnosed,
        groups=groups,
        scores=out_of_fold_scores(features, cheap=diagnosed, gold=truth),
        checksums=checksums(file),
        only_misses=True,
    )


def judged_comments(folder: Path) -> RealLabels:
    """``folder`` is the repository SprocketLab/CARE, or has its five files side by side."""
    file = one_file(folder, "data/binary/civilcomments.csv", "civilcomments.csv")
    table = read_csv(file, columns=["text"], yes_no=["label"])
    text, truth = table["text"], table["label"].to_numpy(bool)
    outputs = "judge_outputs/gaussian_mixture/civilcomments"
    files = {j: one_file(folder, f"{outputs}/{j}.csv", f"{j}.csv") for j in JUDGES}
    cheap, votes = pd.DataFrame(), pd.DataFrame()
    for judge, path in files.items():
        # Some of the judges' answers hold a bare carriage return.
        said = read_csv(
            path,
            columns=["text", "parsed_output"],
            yes_no=["pred_label_binary"],
            lineterminator="\n",
        )
        if not said["text"].equals(text):
            raise InputError(str(path), f"must have the comments of {file.name}, in their order")
        cheap[f"{judge} label"] = votes[judge] = said["pred_label_binary"]
        cheap[f"{judge} rating"] = said["parsed_output"]
    groups = pd.DataFrame({k: text.str.contains(v, case=False) for k, v in KEYWORDS.items()})
    groups["length"] = pd.qcut(text.str.len(), 3, ["short", "middling", "long"]).astype(str)
    words = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(text)
    trusted = votes[TRUSTED_JUDGE].to_numpy(bool)
    return RealLabels(
        truth=truth,
        cheap=cheap,
        labels=votes.astype(bool),
        face_value=trusted,
        groups=groups,
        scores=out_of_fold_scores(WORD_SCALE * words, cheap=trusted, gold=truth),
        checksums=checksums(file, *files.values()),
        votes=votes,
    )


def product_pairs(folder: Path) -> RealLabels:
    """``folder`` is datasets/d_jn-product of the repository zhydhkcws/crowd_truth_infer."""
    files = [one_file(folder, name) for name in ("truth.csv", "answer.csv", "data_product")]
    truth_file, answer_file, product_file = files
    pairs = read_csv(truth_file, columns=["question"], yes_no=["truth"])
    votes, workers = crowd_votes(answer_file, pairs["question"])
    names = product_names(product_file)
    # A question's name starts with the ids of its two products.
    ids = pairs["question"].astype(str).str.extract(r"^(\d+)_(\d+)")
    if not ids.isin(names.index).all(axis=None):
        raise InputError(
            str(truth_file), f"has a question whose products {product_file.name} lacks"
        )
    left, right = (names.loc[ids[side]] for side in ids)
    likeness = []
    for options in ({}, {"analyzer": "char_wb", "ngram_range": (3, 5)}):
        vectors = TfidfVectorizer(**options).fit(names)
        likeness.append(vectors.transform(left).multiply(vectors.transform(right)).sum(axis=1).A1)
    features = StandardScaler().fit_transform(np.column_stack(likeness))
    brand = left.str.split().str[0].reset_index(drop=True)
    brand = brand.where(brand.isin(brand.value_counts().index[:BRANDS]), "other")
    truth, majority = pairs["truth"].to_numpy(bool), (votes.mean(axis=1) > 0.5).to_numpy()
    return RealLabels(
        truth=truth,
        cheap=votes,
        labels=pd.DataFrame({"majority vote": majority}),
        face_value=majority,
        groups=brand.to_frame("brand"),
        scores=out_of_fold_scores(features, cheap=majority, gold=truth),
        checksums=checksums(*files),
        votes=votes,
        workers=workers,
    )


def crowd_votes(file: Path, questions: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each question's votes, and who cast them."""
    answers = read_csv(file, columns=["question", "worker"], yes_no=["answer"])
    if (unanswered := ~questions.isin(answers["question"])).any():
        raise InputError(str(file), f"has no vote on {questions[unanswered].iloc[0]!r}")
    answers["turn"] = "vote " + (answers.groupby("question").cumcount() + 1).astype(str)
    wide = answers.set_index(["question", "turn"]).unstack().loc[questions].reset_index(drop=True)
    return wide["answer"], wide["worker"]


def product_names(file: Path) -> pd.Series:
    """By id. Each line of the file is a Python list."""
    try:
        header, *lines = map(ast.literal_eval, file.read_text("latin-1").splitlines())
        products = pd.DataFrame(lines, columns=header).astype({"id": str})
        return products.set_index("id")["name"].str.lower()
    except (SyntaxError, ValueError, TypeError, KeyError):
        cause = "must have a Python list on each line, and 'id' and 'name' in the first"
        raise InputError(str(file), cause) from None
