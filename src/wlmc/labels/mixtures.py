"""Regimes given by a contamination matrix."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.arrays import ColumnLike, Ints
from wlmc.inputs.classes import Classes, Target, classes_of_one_column
from wlmc.labels.arguments import Categories, Matrix, Number, Share, Shares
from wlmc.labels.base import Supervision
from wlmc.labels.estimated import Estimated, plain_value
from wlmc.labels.observation import Channel, Mixtures, ObservationModel, unbiased_estimates
from wlmc.labels.stochastic import has_rows, set_share
from wlmc.labels.variation import USUAL_VARIATION, checked_variation

#: Shares of positives that differ by less than this count as equal. It is a judgement: the weights
#: are divided by that difference, so they would multiply noise a millionfold.
MIN_SHARE_DIFFERENCE = 1e-6


def by_key(entries: Mapping[Any, Any] | Sequence[Any]) -> dict[Any, Any]:
    """Named entries as they are; a sequence keyed by position."""
    return dict(entries.items() if hasattr(entries, "items") else enumerate(entries))


def positions(name: str, values: ColumnLike, keys: Sequence[Any], keys_name: str) -> Ints:
    """Each row's position among ``keys``. The two names are those of arguments, for the error."""
    series = inputs.complete(name, values)
    codes, distinct = pd.factorize(series)
    position_of = {key: i for i, key in enumerate(keys)}
    position = np.array([position_of.get(value, -1) for value in distinct])[codes]
    cause = f"must be one of {[inputs.plain(key) for key in keys]}, as given in {keys_name}"
    inputs.refuse_rows(name, position < 0, cause, series)
    return position


def check_filled(name: str, codes: Ints, keys: Sequence[Any]) -> None:
    """Refuse a sample that has no rows."""
    sizes = np.bincount(codes, minlength=len(keys))
    if not sizes.all():
        raise InputError(name, f"the sample {keys[int(sizes.argmin())]!r} is empty")


def checked_mixtures(name: str, shares: dict[Any, float], sample: Ints, prior: Any) -> Mixtures:
    """The model of samples with these shares of positives, given as the argument ``name``."""
    values = np.array([inputs.fraction(name, share, closed=True) for share in shares.values()])
    if len(values) < 2:
        raise InputError(name, "needs at least two samples")
    if np.ptp(values) < MIN_SHARE_DIFFERENCE:
        raise InputError(name, "the shares are equal, so the samples say nothing of the classes")
    return Mixtures.of_two(sample, values, inputs.fraction("prior", prior))


class UU(Supervision):
    """Unlabeled samples with known, different shares of positives.

    Parameters
    ----------
    sample : column
        Which sample each row is from: a position in ``shares``, or one of its keys.
    shares : list or dict
        Each sample's share of positives. With several classes, a list or a dict of each one's
        shares of the classes. There must be at least as many samples as classes.
    prior : float or Estimated, list or dict
        The same of the population that the scores are meant for.
    variation : float
        The factor by which a row's odds of being in each sample may differ from its class's.
        1 means exactly even.

    References
    ----------
    Lu, Niu, Menon and Sugiyama (2019), On the minimal supervision for training any binary
    classifier from only unlabeled data, ICLR.

    Examples
    --------
    >>> import wlmc
    >>> labels = wlmc.UU(["ward", "street"] * 200, shares={"ward": 0.8, "street": 0.2}, prior=0.3)
    >>> round(wlmc.audit([0.5] * 400, labels).ece, 2)
    0.2
    """

    per_row = ("sample",)
    usage = ("--shares north=0.8,south=0.2 --prior 0.3",)
    assumed: tuple[str, ...] = ("prior", "shares")

    def __init__(
        self,
        sample: Categories,
        *,
        shares: Shares,
        prior: Share,
        variation: Number = USUAL_VARIATION,
    ) -> None:
        self.variation = checked_variation(variation)
        if np.isscalar(plain_value(shares)):
            raise InputError("shares", "needs one share for each sample, such as (0.8, 0.2)")
        self.index = inputs.check_aligned({"sample": sample})
        if has_rows(shares):
            self.assumed = ()
            self._state_matrix("prior", prior)
            self._state_matrix("shares", shares)
            self.keys = self.matrices["shares"].keys
        else:
            self.prior = self.stated("prior", prior)
            self.shares = {k: self.stated(f"shares[{k}]", s) for k, s in by_key(shares).items()}
            self.keys = tuple(self.shares)
        sample = self.observed_column("sample", sample, filler=next(iter(self.keys), None))
        self.sample = positions("sample", sample, self.keys, "shares")
        self.model()

    def match(self, classes: Classes | None) -> None:
        if not self.matrices:
            return super().match(classes)
        stated = self.matrices["shares"].classes
        classes = classes or classes_of_one_column("shares", stated)
        self.classes = classes
        self.matrices = {name: table.for_classes(classes) for name, table in self.matrices.items()}
        self._note_prior()

    def event(self, target: Target) -> Self:
        changed = super().event(target)
        changed._note_prior()
        return changed

    def _assume(self, name: str, value: float) -> None:
        super()._assume(name, value)
        self._note_prior()

    def _note_prior(self) -> None:
        """Set ``prior`` from the matrix of priors, if all rows have the same positive class."""
        positive = 1 if self.target is None and not self.has_several_classes else self.target
        if self.matrices and isinstance(positive, int):
            self.prior = float(self.matrices["prior"].values[0, positive])

    def check_sample(self) -> None:
        check_filled("sample", self.sample, self.keys)

    def model(self) -> ObservationModel:
        if not self.matrices:
            return checked_mixtures("shares", self.shares, self.sample, self.prior)
        shares = self.matrices["shares"]
        prior = self.matrices["prior"].for_classes(shares.classes).values
        if len(prior) > 1 or not prior.all():
            raise InputError("prior", "needs one share for each class, and none can be 0")
        if shares.is_singular:
            cause = "the matrix is singular, so the samples cannot tell all the classes apart"
            raise InputError("shares", cause)
        return Mixtures(self.sample, shares.values, prior[0], target=self.target)


class Contaminated(Supervision):
    """Your own contamination matrix.

    Parameters
    ----------
    observed : column
        For each row, a position in ``matrix``, or one of its keys.
    matrix : list or dict
        A row for each observed value, as (positive, negative).
    design : {"one-sample", "multi-sample"}
        With ``"one-sample"``, each value is an answer about a row, such as yes, no or unsure. Its
        row holds its probability for a positive and for a negative, so columns sum to 1. With
        ``"multi-sample"``, each value names a sample, whose row holds its shares of positives and
        negatives, so rows sum to 1.
    prior : float or Estimated, optional
        The share of positives in the population. Only the multi-sample design takes it.
    variation : float
        The factor by which a row's odds of each observed value may differ from its class's.
        1 means exactly even.

    Examples
    --------
    These are the answers to expect if half of the rows are positive:

    >>> import wlmc
    >>> answers = ["yes"] * 350 + ["unsure"] * 300 + ["no"] * 350
    >>> matrix = {"yes": (0.6, 0.1), "unsure": (0.3, 0.3), "no": (0.1, 0.6)}
    >>> labels = wlmc.Contaminated(answers, matrix=matrix, design="one-sample")
    >>> round(wlmc.audit([0.9] * 1000, labels).ece, 2)
    0.4
    """

    per_row = ("observed",)
    usage = ("--design one-sample --matrix yes=0.6:0.1,unsure=0.25:0.3,no=0.15:0.6",)
    assumed = ("prior",)

    def __init__(
        self,
        observed: Categories,
        *,
        matrix: Matrix,
        design: Literal["one-sample", "multi-sample"],
        prior: Share = None,
        variation: Number = USUAL_VARIATION,
    ) -> None:
        self.variation = checked_variation(variation)
        if design not in ("one-sample", "multi-sample"):
            raise InputError("design", f"must be 'one-sample' or 'multi-sample', not {design!r}")
        if design == "one-sample" and prior is not None:
            raise InputError("prior", "has no use in the one-sample design")
        self.matrix = by_key(matrix)
        self.design = design
        self.prior = self.stated("prior", prior)
        if any(np.shape(row) != (2,) for row in self.matrix.values()):
            raise InputError("matrix", "each row needs two entries: (positive, negative)")
        self._note_estimates()
        self.index = inputs.check_aligned({"observed": observed})
        observed = self.observed_column("observed", observed, filler=next(iter(self.matrix), None))
        self.observed = positions("observed", observed, list(self.matrix), "matrix")
        self.model()

    def check_sample(self) -> None:
        if self.design == "multi-sample":
            check_filled("observed", self.observed, list(self.matrix))

    def _note_estimates(self) -> None:
        """Move the matrix's estimates to `estimates`, and leave their plain values in it.

        Of two entries that sum to 1, only the first has a name. If only the second is an estimate,
        the first takes its error.
        """
        keys = list(self.matrix)
        for name, (key, column) in self._entries().items():
            entry = self.matrix[key][column]
            complement = None
            if self.design == "multi-sample":
                complement = self.matrix[key][1]
            elif len(keys) == 2:
                complement = self.matrix[keys[1]][column]
            if not isinstance(entry, Estimated) and isinstance(complement, Estimated):
                entry = 1 - complement
            self.stated(name, entry)
        self.matrix = {key: tuple(map(plain_value, row)) for key, row in self.matrix.items()}

    def _entries(self) -> dict[str, tuple[Any, int]]:
        """The row and the column of each entry of the matrix that is free to vary, by name."""
        if self.design == "multi-sample":
            return {f"matrix[{key}][positive]": (key, 0) for key in self.matrix}
        # Each column sums to 1, so with two answers the second says nothing more.
        keys = list(self.matrix)[:1] if len(self.matrix) == 2 else list(self.matrix)
        classes = list(enumerate(("positive", "negative")))
        return {f"matrix[{key}][{name}]": (key, i) for key in keys for i, name in classes}

    @property
    def assumptions(self) -> dict[str, float]:
        entries = self._entries().items()
        return super().assumptions | {name: float(self.matrix[k][i]) for name, (k, i) in entries}

    def _assume(self, name: str, value: float) -> None:
        """The rest of the entry's row or column changes in proportion, so that it sums to 1."""
        if name == "prior":
            return super()._assume(name, value)
        key, column = self._entries()[name]
        matrix = np.array(list(self.matrix.values()), float)
        row = list(self.matrix).index(key)
        if self.design == "one-sample":
            set_share(matrix[:, column], row, value)
        else:
            set_share(matrix[row], column, value)
        self.matrix = dict(zip(self.matrix, matrix.tolist(), strict=True))

    def model(self) -> ObservationModel:
        entries = inputs.probabilities("matrix", np.ravel(list(self.matrix.values())))
        matrix = entries.reshape(-1, 2)
        axis, line = (0, "column") if self.design == "one-sample" else (1, "row")
        if not np.allclose(matrix.sum(axis=axis), 1):
            raise InputError("matrix", f"in the {self.design} design each {line} must sum to 1")
        if self.design == "multi-sample":
            shares = dict(zip(self.matrix, matrix[:, 0], strict=True))
            return checked_mixtures("matrix", shares, self.observed, self.prior)
        if np.allclose(matrix[:, 0], matrix[:, 1]):
            raise InputError("matrix", "its columns are equal, so it says nothing of the classes")
        if not matrix.sum(axis=1).all():
            raise InputError("matrix", "a row of zeros is an answer that never occurs: drop it")
        by_class = matrix[:, ::-1]  # The models have the negatives first.
        return Channel(self.observed, by_class, unbiased_estimates(by_class))
