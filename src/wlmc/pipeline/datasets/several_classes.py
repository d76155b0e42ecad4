"""Two real tables of several classes, with true and cheap labels, read from upstream's files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wlmc.arrays import Ints
from wlmc.errors import InputError
from wlmc.pipeline.datasets.locating import one_file
from wlmc.randomness import stream

CIFAR_CLASSES = (
    *("airplane", "automobile", "bird", "cat", "deer"),
    *("dog", "frog", "horse", "ship", "truck"),
)
GRADES = (0, 1, 2, 3)
#: In alphabetical order. Every other one makes the score, and the rest give the cheap labels.
JUDGES = (
    *("h2oloo-zeroshot1", "NISTRetrieval-instruct0", "Olz-gpt4o", "prophet-setting1"),
    *("RMITIR-llama38b", "RMITIR-llama70B", "TREMA-CoT", "willia-umbrela1"),
)
#: Added to each grade's count of votes, as in Jeffreys's prior, so that no score is 0.
PRIOR_VOTES = 0.5


@dataclass(frozen=True)
class RealClasses:
    """All that is known of each row. Labels are positions among the columns of ``scores``.

    Attributes
    ----------
    cheap : a column for each voter, as `Gold` gets them.
    face_value : the label that someone would use if they trusted the voters.
    files : those that it was read from.
    """

    scores: pd.DataFrame
    truth: Ints
    cheap: pd.DataFrame
    face_value: Ints
    groups: pd.DataFrame
    files: tuple[Path, ...]


def cifar10(folder: Path) -> RealClasses:
    """CIFAR-10's test images: a network's probabilities, and one person's vote on each.

    The scores and classes are from the repository cleanlab/label-errors, and the votes from
    jcpeterson/cifar-10h. Each image has about 50 votes, of which one is drawn.
    """
    names = "cifar10_test_set_pyx", "cifar10_test_set_original_labels", "cifar10h-counts"
    files = tuple(one_file(folder, f"**/{name}.npy") for name in names)
    scores, truth, counts = map(np.load, files)
    if not scores.shape == counts.shape == (len(truth), len(CIFAR_CLASSES)):
        raise InputError(str(folder), "its files must have the same rows, and ten classes")
    shares = counts / counts.sum(axis=1, keepdims=True)
    vote = stream(0, "cifar10 votes").multinomial(1, shares).argmax(axis=1)
    return RealClasses(
        scores=pd.DataFrame(scores, columns=CIFAR_CLASSES),
        truth=truth.astype(int),
        cheap=pd.DataFrame({"vote": vote}),
        face_value=vote,
        groups=pd.DataFrame(index=range(len(truth))),
        files=files,
    )


def relevance(folder: Path) -> RealClasses:
    """Pairs of a query and a passage, graded by people and by eight language-model judges.

    People's grades are from the repository llm4eval/LLMJudge, and the judges' from
    llm4eval/LLMJudge-benchmark. The score is each grade's share of four judges' votes.
    """
    names = "llmjudge_test_qrel_idx", *JUDGES
    files = tuple(one_file(folder, f"**/{name}.txt") for name in names)
    truth, *said = map(read_grades, files)
    # A judge's answer that is no grade counts as no vote.
    votes = pd.DataFrame(dict(zip(JUDGES, said, strict=True))).reindex(truth.index)
    votes = votes.where(votes.isin(GRADES)).reset_index(drop=True)
    scoring, cheap = votes.iloc[:, ::2], votes.iloc[:, 1::2]
    counts = pd.DataFrame({grade: (scoring == grade).sum(axis=1) for grade in GRADES}) + PRIOR_VOTES
    return RealClasses(
        scores=counts.div(counts.sum(axis=1), axis=0),
        truth=truth.to_numpy(),
        cheap=cheap,
        face_value=np.argmax([(cheap == grade).sum(axis=1) for grade in GRADES], axis=0),
        groups=truth.index.to_frame(index=False)[["query"]],
        files=files,
    )


def read_grades(file: Path) -> pd.Series:
    """By query and passage, from TREC's format for relevance judgments."""
    columns = ["query", "iteration", "passage", "grade"]
    try:
        table = pd.read_csv(file, sep=r"\s+", names=columns, dtype={"grade": int})
    except ValueError as error:
        raise InputError(str(file), f"is not the file that was expected: {error}") from None
    return table.set_index(["query", "passage"])["grade"]
