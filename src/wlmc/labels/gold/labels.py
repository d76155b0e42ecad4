"""The regime, and its form: two-phase sampling, also called prediction-powered inference."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wlmc import inputs
from wlmc.arrays import Bools, Floats, Ints
from wlmc.errors import InputError
from wlmc.groups import Grouped
from wlmc.labels.arguments import BinaryWithGaps, Probabilities, Signals
from wlmc.labels.base import Supervision
from wlmc.labels.forms import BinaryChannel, Form, one_sample, unbounded_extremes
from wlmc.labels.gold.balance import Tallies
from wlmc.labels.gold.guess import Predictors, cross_fitted
from wlmc.labels.gold.signals import read_signals
from wlmc.labels.pieces import Kinds, Likelihood, Sampling, Weights

#: Fewer gold labels than this give no estimate whose error can be trusted.
LEAST_GOLD = 20


def check_enough(labels: int) -> None:
    if labels < LEAST_GOLD:
        raise InputError("y", f"has {labels} gold labels, and at least {LEAST_GOLD} are needed")


def check_weighted(with_weight: int, labels: int) -> None:
    if with_weight < min(LEAST_GOLD, labels):
        raise InputError("sample_weight", f"is above 0 for under {LEAST_GOLD} gold labels")


def check_chances(chance: Floats, name: str = "chance") -> None:
    inputs.refuse_rows(
        name,
        chance == 0,
        "is 0, so nothing can be known of this row. Leave such rows out, which narrows the "
        "population that the results are about",
    )


@dataclass(frozen=True)
class TwoPhase(Form):
    """Every row has a guess m. A checked row adds its surprise, over its chance ξ of being seen."""

    y: Bools
    checked: Bools
    chance: Floats
    guess: Floats

    @property
    def sample(self) -> Ints:
        return one_sample(len(self.y))

    def label_estimates(self) -> Floats:
        """m + R (y − m) / ξ, whose mean is the label whatever m is."""
        rows, estimates = np.flatnonzero(self.checked), self.guess.copy()
        estimates[rows] += (self.y[rows] - self.guess[rows]) / self.chance[rows]
        return estimates

    def kinds(self) -> Kinds:
        return Kinds(self.checked.view(np.uint8), self.label_estimates(), chance=self.chance)

    def weights(self) -> Weights:
        return Weights(self.label_estimates() * self.share, self.share)

    def sampling(self) -> Sampling:
        extremes = unbounded_extremes(1 / self.sizes[0])
        return Sampling(
            self.sample,
            extremes,
            (np.inf,),
            countable=False,
            labeled=self.checked,
            chance=self.chance,
        )

    def likelihood(self) -> Likelihood:
        """That of soft labels. They stray far outside [0, 1], but its gradient is unbiased."""
        own = BinaryChannel(self.label_estimates(), 0.0, 1.0, sample_weight=self.sample_weight)
        return replace(own.likelihood(), imputed=np.where(self.checked, self.y, self.guess))


class Gold(Supervision):
    """True labels on some rows, and any cheap signals on all.

    It assumes only that the checked rows were drawn with known chances. The cheap signals may err
    in any way: good ones narrow the intervals, and bad ones cost next to nothing.

    Parameters
    ----------
    y : column
        0 or 1 where the row was checked, and missing elsewhere. At least 20 labels are needed.
    cheap : column or table, optional
        Labels, ratings, probabilities or categories. Gaps are allowed.
    chance : column, optional
        Each row's chance of being checked, as `choose_rows` gives it. It may depend on anything but
        the label itself. By default all rows had the same.

    Examples
    --------
    >>> import numpy as np, wlmc
    >>> rng = np.random.default_rng(0)
    >>> truth = rng.random(5000) < 0.3
    >>> judge, checked = truth ^ (rng.random(5000) < 0.05), rng.random(5000) < 0.06
    >>> labels = wlmc.Gold(np.where(checked, truth, np.nan), cheap=judge)
    >>> wlmc.audit(np.full(5000, 0.5), labels).status
    'miscalibrated'
    """

    usage = ("--cheap judge_a,judge_b --chance chance",)
    learns = True

    def __init__(
        self, y: BinaryWithGaps, cheap: Signals = None, chance: Probabilities = None
    ) -> None:
        self.y, self.checked = inputs.binary_with_gaps("y", y)
        self.index = inputs.check_aligned({"y": y, "cheap": cheap, "chance": chance})
        check_enough(count := int(self.checked.sum()))
        stated = count / len(self.y) if chance is None else inputs.rate("chance", chance)
        self.chance, self._equal_chances = np.broadcast_to(stated, len(self.y)), chance is None
        check_chances(self.chance)
        self.signals, self.levels = read_signals("cheap", cheap, len(self.y))
        #: P(Y=1) for each row, once the scores and groups are known.
        self.guess: Floats | None = None
        self._imbalance: str | None = None

    def given(self, scores: Floats, grouped: Grouped) -> Self:
        if self.guess is not None:
            return self
        predictors = Predictors.of(scores, grouped.membership, self.signals, self.levels)
        known, drawn, rows = copy.copy(self), self.drawn, np.flatnonzero(self.checked)
        if drawn.weight is not None:
            rows = rows[drawn.weight[rows] > 0]
            check_weighted(len(rows), int(self.checked.sum()))
            if self._equal_chances:
                # Rows of no weight are no part of the population, and may have had no chance.
                share = len(rows) / np.count_nonzero(drawn.weight)
                known.chance = np.broadcast_to(share, len(self))
        cluster = None if drawn.cluster is None else drawn.cluster[rows]
        if cluster is not None and np.ptp(cluster) == 0:
            raise InputError("clusters", "all the gold labels are in one cluster")
        weight = drawn[rows].weight
        ties = [scores[rows], known.chance[rows], *([] if weight is None else [weight])]
        guess, unseen = cross_fitted(predictors, rows, self.y[rows], weight, cluster, ties)
        known.guess = predictors.guesses(guess)
        known.guess[rows] = unseen
        tallies = Tallies.of(predictors, known.chance, rows, drawn)
        known._imbalance = tallies.imbalance(grouped.names, self.signals)
        return known

    @classmethod
    def of_kinds(cls, checked: Bools, imbalance: str | None) -> Self:
        """One entry for each kind of row of a digest, which holds their labels and guesses."""
        kinds = cls.__new__(cls)
        kinds.checked, kinds._imbalance, kinds.signals = checked, imbalance, []
        kinds.y, kinds.chance, kinds.guess = checked, np.ones(len(checked)), checked.astype(float)
        return kinds

    def cheap_labels(self) -> Iterator[tuple[str, Bools, Bools]]:
        """Each signal that holds only 0 and 1: its name, where it is 1, and where it is present."""
        for signal, level in zip(self.signals, self.levels.T, strict=True):
            if signal.values is not None and set(signal.values) <= {0, 1}:
                yield (
                    signal.name,
                    np.append(signal.values, 0)[level] == 1,
                    level < len(signal.values),
                )

    def form(self) -> TwoPhase:
        if self.guess is None:
            return self.given(np.full(len(self), 0.5), Grouped.of_everyone(len(self))).form()
        return TwoPhase(self.y, self.checked, self.chance, self.guess)

    def contradictions(self) -> tuple[str, ...]:
        return () if self._imbalance is None else (self._imbalance,)

    def pair_numbers(self) -> None:
        return None

    def __repr__(self) -> str:
        counts = f"{len(self):,} rows, {self.checked.sum():,} checked"
        return f"Gold({counts}, cheap={[signal.name for signal in self.signals]})"
