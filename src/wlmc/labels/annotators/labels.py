"""The regime: votes, and who cast them."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.arrays import Bools, Floats, Ints, TableLike
from wlmc.inputs.design import effective_weights, totals_by
from wlmc.inputs.groups.membership import distinct_rows
from wlmc.inputs.groups.values import as_text, natural_order
from wlmc.inputs.sources import Source
from wlmc.labels import arguments
from wlmc.labels.annotators.learning import learn_rates
from wlmc.labels.annotators.observation import Voted
from wlmc.labels.annotators.profile_likelihood import is_ruled_out
from wlmc.labels.annotators.rates import LearnedRates
from wlmc.labels.annotators.screening import MIN_OVERLAP, excess_agreement, without_tie_breaks
from wlmc.labels.annotators.votes import Votes
from wlmc.labels.batch import Batch
from wlmc.labels.learning import Learner
from wlmc.labels.uncertainty import Uncertainty

#: The covariance of the rates is a dense matrix with two rows for each annotator, and is inverted
#: at every fit. The limit is a judgement, and ``benchmarks.speed`` runs up to it.
MAX_ANNOTATORS = 1_000
#: Rows with the same range and votes are pooled, if there are at most this many such patterns. That
#: is enough for five annotators with gaps: 9 ranges × 3⁵ = 2,187.
MAX_VOTE_PATTERNS = 2_500
#: An audit of this many votes fits in 8 GB, if the rows are pooled, and if they are not.
MAX_VOTES = 60_000_000
MAX_UNPOOLED_VOTES = 6_000_000
#: Scores are cut into ranges at these quantiles. They are a judgement: fine at the ends, where the
#: classes are purest, and which therefore say most of the rates.
RANGE_QUANTILES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)
#: The rates count as unknown if `Voted.relative_rate_error` is above this. It is a judgement: the
#: estimates are divided by p₁ − p₀, and the delta method fails as that comes within reach of 0.
MAX_RELATIVE_RATE_ERROR = 0.25
#: Votes that agree by fewer standard errors than this conventional number show no classes, and a
#: fit would invent some.
MIN_AGREEMENT_Z = 3.0
CANNOT_TELL = (
    "The votes cannot tell the annotators' error rates. That takes three who beat chance, or two "
    "and scores that separate the classes, and enough rows of both classes."
)


def check_size(cast: Bools, limit: int, case: str = "") -> None:
    """Refuse more votes than ``limit``. ``case`` says in the error when that limit applies."""
    # A row with no vote takes about as much memory as one with two.
    votes = max(int(np.count_nonzero(cast)), 2 * len(cast))
    if votes > limit:
        raise InputError(
            "votes",
            f"has {votes:,} votes, counting at least two a row, and the limit{case} is {limit:,}. "
            "Use a sample of the rows",
        )


def read_votes(frame: pd.DataFrame) -> Ints:
    """(rows, columns) 0, 1, or −1 for a gap."""
    vote = np.empty(frame.shape, dtype=np.int8)
    for position, name in enumerate(frame):
        yes, present = inputs.binary_with_gaps(f"votes[{name!r}]", frame[name])
        vote[:, position] = np.where(present, yes, -1)
    return vote


def read_workers(workers: TableLike, cast: Bools) -> tuple[Ints, list[str]]:
    """(rows, columns) the number of each vote's annotator, or −1, and the annotators' names."""
    frame = inputs.as_frame("workers", workers)
    if frame.shape != cast.shape:
        cause = f"needs the shape of votes, {cast.shape}, but has {frame.shape}"
        raise InputError("workers", cause)
    codes, distinct = pd.factorize(frame.astype(object).where(cast).to_numpy().ravel())
    texts = [as_text(worker) for worker in distinct]
    names = sorted(set(texts), key=lambda name: (natural_order(name), name))
    number_by_code = np.append(pd.Index(names).get_indexer(texts), -1)  # A gap's code is −1.
    voter = number_by_code[codes].reshape(frame.shape)
    inputs.refuse_rows("workers", (cast & (voter < 0)).any(axis=1), "a vote has no worker")
    ordered = np.sort(voter, axis=1)
    twice = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(axis=1)
    inputs.refuse_rows("workers", twice, "one worker votes twice on a row, which is one opinion")
    return voter.astype(np.int32), names


class Annotators(Learner):
    """Two or more votes a row, from annotators whose error rates are unknown.

    Given a row's true label, each annotator is taken to err at two rates of their own, whatever the
    groups. The rates vary with the score if the votes show that they do. The intervals allow for
    errors that come together on hard rows, as far as the votes leave room for that. A mistake that
    all annotators share looks like a true label, so with some true labels, `Gold` is safer.

    Parameters
    ----------
    votes : table
        0, 1 or missing, with a column for each annotator. A row with no useful vote is left out,
        so gaps must not depend on the label. Third votes that only break ties are left out too.
    workers : table, optional
        Who cast each vote, in the shape of ``votes``, if the columns are not the annotators.

    References
    ----------
    Dawid and Skene (1979), Maximum likelihood estimation of observer error-rates using the EM
    algorithm, Applied Statistics 28(1).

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

    per_row = ("vote", "voter", "score_range", "pattern")
    usage = ("--label ann,bob,eve",)
    streams = False

    #: (rows, columns) 0, 1, or −1 for a gap.
    vote: Ints
    #: (rows, columns) the position in ``names`` of each vote's annotator.
    voter: Ints

    # These are set by `learned_from`, once the scores are known.

    #: (rows,) each row's range of scores.
    score_range: Ints | None = None
    #: (rows,) a number shared by rows with the same range and votes, if they are to be pooled.
    pattern: Ints | None = None
    learned: LearnedRates | None = None
    #: How many votes were left out because they only broke a tie.
    _tie_breaks = 0
    #: What `excess_agreement` found.
    _excess_agreement: tuple[str, ...] = ()

    def __init__(self, votes: arguments.Votes, workers: arguments.Voters = None) -> None:
        frame = inputs.as_frame("votes", votes)
        self.index = inputs.check_aligned({"votes": votes, "workers": workers})
        if frame.shape[1] < 2:
            raise InputError("votes", "needs at least two columns. For one, use Noisy or Gold")
        self.vote = read_votes(frame)
        cast = self.vote >= 0
        check_size(cast, MAX_VOTES)
        if workers is None:
            self.names = list(frame.columns)
            columns = np.arange(len(self.names), dtype=np.int16)
            self.voter = np.broadcast_to(columns, cast.shape)
        else:
            self.voter, self.names = read_workers(workers, cast)
        if len(self.names) > MAX_ANNOTATORS:
            cause = f"has {len(self.names):,} annotators, and the limit is {MAX_ANNOTATORS:,}"
            raise InputError("votes" if workers is None else "workers", cause)
        overlap = int((cast.sum(axis=1) > 1).sum())
        if overlap < MIN_OVERLAP:
            cause = f"{overlap} rows have two or more votes, and at least {MIN_OVERLAP} must"
            raise InputError("votes", cause)

    def learned_from(self, scores: Floats) -> Self:
        """A copy that holds the rates, learned from the votes and the ranges of these scores."""
        if self.learned is not None:
            return self
        labels = copy.copy(self)
        edges = np.unique(np.quantile(scores, RANGE_QUANTILES, method="lower"))
        labels.score_range = np.searchsorted(edges, scores).astype(np.int8)
        labels.vote = without_tie_breaks(self.voter, self.vote, scores)
        labels._tie_breaks = int(np.count_nonzero(labels.vote != self.vote))

        # Rows with the same range, voters and votes are fitted as one, from an example of them.
        voter_and_vote = np.where(labels.vote < 0, 0, 2 * self.voter + labels.vote + 1)
        pattern, examples = distinct_rows([labels.score_range, *voter_and_vote.T], len(self))
        independent = self.drawn.cluster is None and self.drawn.stratum is None
        if independent and len(examples) <= MAX_VOTE_PATTERNS:
            labels.pattern = pattern.astype(np.int16)
        else:
            case = " for many annotators, or with clusters or strata,"
            check_size(labels.vote >= 0, MAX_UNPOOLED_VOTES, case)

        votes = labels[examples]._votes(ranges=int(labels.score_range.max()) + 1)
        weight = effective_weights(self.drawn.weight, len(self))
        labels.learned = learn_rates(votes, totals_by(pattern, weight))
        repeats = totals_by(pattern, np.sign(weight)) / labels._cluster_design_effect()
        labels._excess_agreement = excess_agreement(votes, repeats, labels.learned, self.names)
        return labels

    def fitted(self, source: Source[Batch], names: list[str]) -> Source[Batch]:
        return source.map(lambda rows: replace(rows, labels=rows.labels.learned_from(rows.scores)))

    def __copy__(self) -> Self:
        """A copy is made to be changed, so it forgets the model."""
        other = object.__new__(type(self))
        vars(other).update({name: kept for name, kept in vars(self).items() if name != "_model"})
        return other

    @cached_property
    def _model(self) -> Voted:
        """If no scores have been given, all rows are taken to be in one range."""
        labels = self.learned_from(np.zeros(len(self)))
        assert labels.learned is not None
        return Voted(
            votes=labels._votes(labels.learned.layout.ranges),
            learned=labels.learned,
            names=self.names,
            pattern=labels.pattern,
            design_effect=self.drawn.design_effect,
            sample_weight=self.drawn.weight,
            repeats=self.drawn.repeats,
        )

    def _votes(self, ranges: int) -> Votes:
        assert self.score_range is not None
        return Votes.of(self.voter, self.vote, len(self.names), self.score_range, ranges)

    def model(self) -> Voted:
        return self._model

    def weighted_model(self) -> Voted:
        return self._model

    def discrete_labels(self) -> Ints:
        """(rows,) a coarse code of the votes: the highest plus the lowest, where a gap is −1."""
        return self.vote.max(axis=1) + self.vote.min(axis=1)

    def pair_numbers(self) -> None:
        return None

    @property
    def condition(self) -> str:
        if self.learned is not None and self.learned.layout.is_wide:
            return (
                "the annotators' errors ignore the groups, and depend on the score and on each "
                "other no more than the votes show"
            )
        return (
            "the annotators' errors ignore the score and the groups, and they do not share most of "
            "their mistakes"
        )

    @property
    def uncertainty(self) -> Uncertainty[Self]:
        return LearnedUncertainty(self)

    def rates(self) -> pd.DataFrame:
        """Each annotator's number of votes and two error rates, with their standard errors."""
        model = self.model()
        rates, errors = model.mean_rates(self.drawn)
        table = pd.DataFrame(
            {
                "annotator": self.names,
                "votes": model.votes.by_annotator(model.votes_by_seat).astype(int),
                "false_positive_rate": rates[0],
                "false_positive_standard_error": errors[0],
                "false_negative_rate": 1 - rates[1],
                "false_negative_standard_error": errors[1],
            }
        )
        return table[table["votes"] > 0].reset_index(drop=True)

    def contradictions(self) -> tuple[str, ...]:
        if self._agreement_z() < MIN_AGREEMENT_Z:
            return (CANNOT_TELL,)
        if self._excess_agreement:
            return self._excess_agreement
        rate_error = self.model().relative_rate_error * self._cluster_design_effect() ** 0.5
        return (CANNOT_TELL,) if rate_error > MAX_RELATIVE_RATE_ERROR else ()

    def _agreement_z(self) -> float:
        """The sum of the covariances between a row's votes, over its standard error.

        A row's term is Σ eⱼeₖ over j ≠ k, where eⱼ is a vote less that annotator's mean vote.
        """
        model = self.model()
        cast = self.vote >= 0
        voter = self.voter[cast]
        vote = self.vote[cast]
        weight = np.broadcast_to(model.for_all_rows(model.share)[:, None], cast.shape)[cast]
        total = totals_by(voter, weight, len(self.names))
        mean_vote = totals_by(voter, weight * vote, len(self.names)) / np.where(total > 0, total, 1)
        # Someone who is worse than chance agrees by disagreeing.
        rates, _ = model.mean_rates(self.drawn)
        sign = np.where(rates[1] < rates[0], -1, 1)
        centred = np.zeros(cast.shape)
        centred[cast] = (vote - mean_vote[voter]) * sign[voter]
        terms = model.share * (centred.sum(axis=1) ** 2 - (centred**2).sum(axis=1))
        error = self.drawn.standard_error(terms)
        return self.drawn.total(terms) / error if error else np.inf

    def _cluster_design_effect(self) -> float:
        """The variance of the share of votes for 1, over that for independent rows. It is ≥ 1.

        The fit takes rows as independent, so the checks divide their counts of rows by this.
        """
        if self.drawn.cluster is None:
            return 1.0
        weight = effective_weights(self.drawn.weight, len(self))
        yes_share = (self.vote == 1).mean(axis=1)
        terms = weight * (yes_share - np.average(yes_share, weights=weight))
        if_independent = terms @ terms
        if if_independent == 0:
            return 1.0
        return max(self.drawn.standard_error(terms) ** 2 / if_independent, 1.0)

    def cautions(self) -> tuple[str, ...]:
        model = self.model()
        left_out = {
            "rows have no useful vote": int(model.counts @ ~model.usable),
            "votes only break a tie between two others": self._tie_breaks,
        }
        return tuple(f"{n:,} {why}, and were left out." for why, n in left_out.items() if n)

    def __repr__(self) -> str:
        return f"Annotators({len(self):,} rows, {len(self.names):,} annotators)"


AnnotatorLabels = TypeVar("AnnotatorLabels", bound=Annotators)


class LearnedUncertainty(Uncertainty[AnnotatorLabels]):
    """For rates that were learned from the votes. Errors are those of `LearnedRates.mixing`."""

    @property
    def size(self) -> int:
        learned = self.labels.learned
        return 0 if learned is None else learned.mixing.shape[1]

    def moved(self, errors: Floats) -> AnnotatorLabels:
        changed = copy.copy(self.labels)
        changed.learned = self.labels.model().learned.moved(errors)
        return changed

    def checked_move(self, errors: Floats) -> AnnotatorLabels:
        moved = self.moved(errors)
        if is_ruled_out(self.labels.model(), moved.model(), errors):
            raise InputError("votes", "could not have come from those error rates")
        return moved

    def without_allowances(self) -> AnnotatorLabels:
        changed = copy.copy(self.labels)
        changed.learned = self.labels.model().learned.without_allowances()
        return changed
