"""The regime: votes, and who cast them."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import Floats, Ints, TableLike
from wlmc.errors import InputError
from wlmc.groups.values import as_text, natural_order
from wlmc.labels import arguments
from wlmc.labels.annotators.observation import Voted
from wlmc.labels.annotators.rates import Learned, Model, Votes, logit_variances
from wlmc.labels.base import Batch, Supervision
from wlmc.labels.design import effective_weights
from wlmc.streaming.sources import Source

MAX_ANNOTATORS = 1_000
#: Scores are cut at these quantiles: finely at the ends, where the classes are purest, and which
#: therefore say most of the rates.
QUANTILES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)
#: The rows with two or more votes that are needed to learn anything of the rates.
LEAST_OVERLAP = 30
#: Rates whose typical error is more than this share of the distance between them are not known.
MOST_DOUBT = 0.25


def read_workers(
    workers: TableLike, votes: pd.DataFrame, cast: np.ndarray
) -> tuple[Ints, list[str]]:
    frame = inputs.as_frame("workers", workers)
    if frame.shape != votes.shape:
        raise InputError(
            "workers", f"needs the shape of votes, {votes.shape}, but has {frame.shape}"
        )
    codes, seen = pd.factorize(frame.astype(object).where(cast).to_numpy().ravel())
    texts = [as_text(worker) for worker in seen]
    names = sorted(set(texts), key=lambda name: (natural_order(name), name))
    voter = np.append(pd.Index(names).get_indexer(texts), -1)[codes].reshape(frame.shape)
    inputs.refuse_rows("workers", (cast & (voter < 0)).any(axis=1), "a vote has no worker")
    ordered = np.sort(voter, axis=1)
    twice = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(axis=1)
    inputs.refuse_rows("workers", twice, "one worker votes twice on a row, which is one opinion")
    return voter, names


class Annotators(Supervision):
    """Two or more votes a row, from annotators whose error rates are unknown.

    It assumes that, given a row's true label, each annotator errs at two rates of their own,
    independently of the others, the score and the groups. An audit tests that, and real crowds
    often fail, since hard rows are hard for all. With some true labels, `Gold` is safer.

    Parameters
    ----------
    votes : table
        0, 1 or missing, with a column for each annotator. A row with no useful vote is left out,
        so gaps must not depend on the label.
    workers : table, optional
        Who cast each vote, in the shape of ``votes``, if the columns are not the annotators.

    Examples
    --------
    >>> import numpy as np, wlmc
    >>> rng = np.random.default_rng(0)
    >>> scores = rng.random(20_000)
    >>> truth = rng.random(20_000) < scores
    >>> votes = truth[:, None] ^ (rng.random((20_000, 3)) < [0.1, 0.2, 0.3])
    >>> result = wlmc.audit(scores, wlmc.Annotators(votes))
    >>> result.annotators["false_positive_rate"].round(1).tolist()
    [0.1, 0.2, 0.3]
    """

    usage = ("--label ann,bob,eve",)
    learns, streams = True, False

    def __init__(self, votes: arguments.Votes, workers: arguments.Voters = None) -> None:
        frame = inputs.as_frame("votes", votes)
        self.index = inputs.check_aligned({"votes": votes, "workers": workers})
        if frame.shape[1] < 2:
            raise InputError("votes", "needs at least two columns. For one, use Noisy or Gold")
        columns = [inputs.binary_with_gaps(f"votes[{name!r}]", frame[name]) for name in frame]
        #: (rows, columns) 0, 1, or −1 for a gap.
        self.vote = np.column_stack([np.where(cast, yes, -1) for yes, cast in columns]).astype(
            np.int8
        )
        cast = self.vote >= 0
        if workers is None:
            self.names = list(frame.columns)
            self.voter: Ints = np.broadcast_to(np.arange(len(self.names)), cast.shape)
        else:
            self.voter, self.names = read_workers(workers, frame, cast)
        if len(self.names) > MAX_ANNOTATORS:
            cause = f"has {len(self.names):,} annotators, and the limit is {MAX_ANNOTATORS:,}"
            raise InputError("votes" if workers is None else "workers", cause)
        if (overlap := int((cast.sum(axis=1) > 1).sum())) < LEAST_OVERLAP:
            cause = f"{overlap} rows have two or more votes, and at least {LEAST_OVERLAP} must"
            raise InputError("votes", cause)
        #: Each row's range of scores, and the rates, once the scores are known.
        self.bin: Ints | None = None
        self.learned: Learned | None = None

    def learned_from(self, scores: Floats) -> Self:
        if self.learned is not None:
            return self
        known, edges = copy.copy(self), np.unique(np.quantile(scores, QUANTILES, method="lower"))
        known.bin = np.searchsorted(edges, scores)
        weight = effective_weights(self.drawn.weight, len(self))
        known.learned = Learned.of(self.voter, self.vote, len(self.names), known.bin, weight)
        return known

    def fitted(self, source: Source[Batch], names: list[str]) -> Source[Batch]:
        return source.map(lambda rows: replace(rows, labels=rows.labels.learned_from(rows.scores)))

    def __copy__(self) -> Self:
        """A copy is made to be changed, so it forgets the form."""
        other = object.__new__(type(self))
        vars(other).update({name: own for name, own in vars(self).items() if name != "_form"})
        return other

    @cached_property
    def _form(self) -> Voted:
        known = self.learned_from(np.zeros(len(self)))
        assert known.learned is not None and known.bin is not None
        bins = len(known.learned.parameters) - 2 * len(self.names) - 2
        model = Model(Votes.of(self.voter, self.vote, len(self.names)), known.bin, bins)
        return Voted(model, known.learned, self.names, sample_weight=self.drawn.weight)

    def model(self) -> Voted:
        return self._form

    def weighted_model(self) -> Voted:
        return self._form

    def discrete_labels(self) -> Ints:
        return self.vote.max(axis=1) + self.vote.min(axis=1)

    def pair_numbers(self) -> None:
        return None

    @property
    def condition(self) -> str:
        return "the annotators err independently of each other, the score and the groups"

    @property
    def movable(self) -> int:
        return 0 if self.learned is None else len(self.learned.parameters)

    def moved(self, errors: Floats) -> Self:
        changed = copy.copy(self)
        changed.learned = self.model().moved(errors)
        return changed

    def rates(self) -> pd.DataFrame:
        """Each annotator's number of votes and two error rates, with their standard errors."""
        form = self.model()
        variances = logit_variances(form.rate_covariance(self.drawn), len(self.names))
        errors = np.sqrt(variances) * form.rates * (1 - form.rates)
        return pd.DataFrame(
            {
                "annotator": self.names,
                "votes": form.model.votes.cast.sum(axis=0).astype(int),
                "false_positive_rate": form.rates[0],
                "false_positive_standard_error": errors[0],
                "false_negative_rate": 1 - form.rates[1],
                "false_negative_standard_error": errors[1],
            }
        )

    def contradictions(self) -> tuple[str, ...]:
        if self.model().doubt <= MOST_DOUBT:
            return ()
        return (
            "The votes cannot tell the annotators' error rates. That takes three who beat chance, "
            "or two and scores that separate the classes, and enough rows of both classes.",
        )

    def cautions(self) -> tuple[str, ...]:
        left_out = int((~self.model().usable).sum())
        return (f"{left_out:,} rows have no useful vote, and were left out.",) if left_out else ()

    def __repr__(self) -> str:
        return f"Annotators({len(self):,} rows, {len(self.names):,} annotators)"
