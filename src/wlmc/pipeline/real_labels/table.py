"""A table with cheap and true labels, and the scores that are audited on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from wlmc.arrays import Bools, Floats

FOLDS = 5
#: Enough for the faultless score to follow the model, with many rows in most kinds.
SCORE_RANGES = 5


@dataclass(frozen=True)
class RealLabels:
    """All that is known of each row.

    Attributes
    ----------
    cheap : every cheap signal, as `Gold` gets them.
    labels : the cheap yes/no labels whose errors are studied.
    face_value : the one of those that someone would use if they trusted it.
    scores : of a model trained on that "cheap" label, and of one trained on "gold".
    checksums : of the files that it was read from.
    votes, workers : as `Annotators` takes them, where a row has several votes.
    only_misses : whether the cheap label can have no false positive, which makes it PU data.
    """

    truth: Bools
    cheap: pd.DataFrame
    labels: pd.DataFrame
    face_value: Bools
    groups: pd.DataFrame
    scores: dict[str, Floats]
    checksums: dict[str, str]
    votes: pd.DataFrame | None = None
    workers: pd.DataFrame | None = None
    only_misses: bool = False

    @property
    def members(self) -> pd.DataFrame:
        """A yes/no column for each group, so that every sample has the same groups."""
        return pd.get_dummies(self.groups, prefix_sep="=")

    @property
    def faultless(self) -> Floats:
        """The true rate among rows with the same groups and range of the gold-trained score.

        Rows with one value of it in any group have exactly that rate. So if rows are drawn from
        this table, any fault that an audit reports is a false alarm.
        """
        ranges = pd.qcut(self.scores["gold"], SCORE_RANGES, labels=False, duplicates="drop")
        kinds = [ranges, *self.groups.T.to_numpy()]
        return pd.Series(self.truth * 1.0).groupby(kinds).transform("mean").to_numpy()

    def true_gaps(self, scores: Floats) -> Floats:
        """The true rate less the mean score, for everyone and then for each group."""
        inside = np.vstack([np.ones(len(scores)), self.members.to_numpy().T])
        return np.asarray(inside @ (self.truth - scores) / inside.sum(axis=1))


def out_of_fold_scores(features: Any, *, cheap: Bools, gold: Bools) -> dict[str, Floats]:
    folds, model = KFold(FOLDS, shuffle=True, random_state=0), LogisticRegression(max_iter=1_000)
    return {
        name: cross_val_predict(model, features, y, cv=folds, method="predict_proba")[:, 1]
        for name, y in (("cheap", cheap), ("gold", gold))
    }
