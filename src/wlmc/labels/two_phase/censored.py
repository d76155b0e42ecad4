"""Whether an event comes by a horizon, where follow-up may end before either.

Let W(t) be 1 over the chance that follow-up lasts beyond t, and Q(t) the chance of the event by the
horizon for a row that is still free of any at t. A row whose follow-up ends at U has

    ỹ = W(U) · V − ∫₀ᵁ Q(t) dW(t),

where V is its outcome if that is known, and else Q(U). The first term is the outcome, weighted by
its inverse chance of being known. The rest hands each censored row's place on to the rows that
outlast it. The mean of ỹ is the risk if either W or Q is right. With no covariates it is Kaplan and
Meier's estimate, and the scatter of ỹ gives Greenwood's variance, so the weights' own error counts.

References
----------
Rubin and van der Laan (2007), A doubly robust censoring unbiased transformation, The International
Journal of Biostatistics 3(1).
"""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import exprel

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.arrays import Bools, ColumnLike, Floats, Ints
from wlmc.labels.arguments import Events, Features, Number
from wlmc.labels.linearisation import Sampling
from wlmc.labels.two_phase.incomplete import (
    Completion,
    Incomplete,
    IncompleteModel,
    feature_frame,
)
from wlmc.labels.two_phase.learning import LEAST_GOLD
from wlmc.labels.two_phase.overlap import Overlap, has_run_out, lowest_chances
from wlmc.models.outcome.hazards import FollowUp, Hazard
from wlmc.models.outcome.in_memory import MOST_LEARNING_ROWS, Predictors
from wlmc.models.regions import Traits

#: Q is constant over each of so many spans, which hold equal numbers of censored rows. If W is
#: right, any Q is unbiased. If only Q is, the steps' error is of the second order. A judgement.
CENSORING_SPANS = 16
#: m(1 − m) is taken as at least this, only so that a certain outcome has a chance above 0.
LEAST_OUTCOME_VARIANCE = 1e-12
#: A larger code for an event is more likely a time, given in the wrong place. A judgement.
MOST_EVENT_CODE = 20


@dataclass(frozen=True)
class CensoredModel(IncompleteModel):
    """Here ξ is the chance at which `Gold`'s pseudo-outcome would vary as much as this one does.

    The true chance of a known outcome depends on the outcome, since an early event is always seen.
    This one does not, which the test's law and the correctors need.
    """

    def sampling(self) -> Sampling:
        """Every row tells something. A split by whose outcome is known would follow the events."""
        return replace(super().sampling(), labeled=np.ones(len(self.y), dtype=bool))


class Censored(Incomplete):
    """Times to an event, of which some were cut short before the horizon.

    The outcome is whether the event came by the ``horizon``, or at it. The end of follow-up may
    depend on the score, the groups and the features, but on nothing else that foretells the event.

    Parameters
    ----------
    time : column
        How long each row was followed: until its event, or until it was last known to have none.
    event : column
        1 for the event, and 0 for none so far. 2 or more is a competing event, such as death from
        another cause, after which the event cannot come.
    horizon : float
        The time that the scores are for, in the same unit. At least 20 rows must reach it.
    features : table, optional
        All else that both the end of follow-up and the event may depend on, as it was known at the
        start: numbers, dates or categories. Gaps are allowed.

    Examples
    --------
    >>> import numpy as np, wlmc
    >>> rng = np.random.default_rng(0)
    >>> death, leaving = rng.uniform(0, 10, (2, 5000))  # Half die within 5 years.
    >>> labels = wlmc.Censored(np.minimum(death, leaving), death <= leaving, horizon=5)
    >>> wlmc.audit(np.full(5000, 0.5), labels).status
    'no fault found'
    """

    per_row: ClassVar[tuple[str, ...]] = (*Incomplete.per_row, "time", "competed")
    usage = ("--event died --horizon 365", "--event died --horizon 365 --features age,site")
    model_type = CensoredModel
    support_phrase = "that were followed to the horizon"

    def __init__(
        self, time: ColumnLike, event: Events, *, horizon: Number, features: Features = None
    ) -> None:
        self.time = checked_times(time)
        cause = checked_events(event)
        self.horizon = checked_horizon(horizon)
        self.cheap = feature_frame(features, len(self.time))
        self.index = inputs.check_aligned({"time": time, "event": event, "features": features})
        in_time = self.time <= self.horizon
        self.y = in_time & (cause == 1)
        self.competed = in_time & (cause > 1)
        self.checked = self.y | self.competed | (self.time >= self.horizon)
        self.has_competing_events = bool(self.competed.any())

    def completed(self, traits: Traits) -> tuple[Completion, Overlap]:
        self._check_reach()
        censored = ~self.checked & self.counted
        # At one time, events come before censoring, as in Kaplan and Meier's estimate.
        had_event = self.y | self.competed
        time = 2 * np.unique_inverse(self.time.clip(max=self.horizon))[1] + ~had_event
        weight = np.ones(len(self)) if self.drawn.weight is None else self.drawn.weight
        any_event = FollowUp(time, had_event, np.zeros(len(self), dtype=np.uint8), weight)

        # A row that had an event before the horizon does not show whether it could have reached it.
        reached = self.time >= self.horizon
        overlap = Overlap.of(traits, reached, self.counted & (reached | censored))
        overlap = overlap.except_where(partial(has_run_out, any_event), traits)
        unsupported = overlap.unsupported.copy()

        rows = traits.sampled(self.counted, MOST_LEARNING_ROWS)
        columns = self.predictor_columns()
        by_score = Predictors.of(traits.scores, traits.membership, columns)
        even = np.full(len(self), 0.5)
        plain = Predictors.of(even, traits.membership, [*columns, pd.Series(traits.scores)])

        # Each leaf has its own baseline, as follow-up often ends at a time that differs by site.
        censoring = plain.hazard(
            FollowUp(time, censored, overlap.leaf, weight * ~unsupported), rows
        )
        lasting = np.exp(-censoring.until(time.max()))
        is_unlikely, floor = lowest_chances(lasting, reached, self.counted & ~unsupported)
        unsupported |= is_unlikely
        censoring = replace(censoring, risk=censoring.risk * ~unsupported)

        events = [by_score.hazard(replace(any_event, happened=self.y), rows)]
        if self.competed.any():
            events.append(plain.hazard(replace(any_event, happened=self.competed), rows))
        return Completion(*transformed(self.y, censoring, events, floor), unsupported), overlap

    def _check_reach(self) -> None:
        """Refuse a horizon that too few rows reach, unless every outcome is known all the same."""
        times = self.time[self.counted]
        reaching = np.count_nonzero(times >= self.horizon)
        if len(times) < LEAST_GOLD:
            raise InputError("time", f"has {len(times)} rows, and at least {LEAST_GOLD} are needed")
        if reaching < LEAST_GOLD and not self.checked[self.counted].all():
            latest = np.partition(times, -LEAST_GOLD)[-LEAST_GOLD]
            raise InputError(
                "horizon",
                f"{reaching} of {len(times):,} rows were followed as far as {self.horizon:g}, and "
                f"at least {LEAST_GOLD} are needed. That many reach {latest:g}. Check its unit, or "
                "use scores for an earlier horizon",
            )

    @property
    def condition(self) -> str:
        condition = (
            f"rows that left early are like those that stayed, with the same {self.likeness}"
        )
        if self.has_competing_events:
            condition += ", and an event of 2 or more rules out event 1"
        return condition

    def __repr__(self) -> str:
        counts = f"{len(self):,} rows, {np.sum(~self.checked):,} censored"
        return f"Censored({counts}, horizon={self.horizon:g}, features={list(self.cheap)})"


def transformed(
    y: Bools, censoring: Hazard, events: list[Hazard], floor: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """(rows,) each of ξ, m = Q(0), ỹ and V. The ``events`` are the event, and any competing one.

    The spans are taken from the last to the first, since each one's Q follows from the next's. If
    S(t) is the chance of no event by t, then Var(ỹ) = m(1 − m) + ∫ S·Q(1 − Q) dW, and ξ is m(1 − m)
    over that. No chance of lasting is taken as below the ``floor``.
    """

    def weight_at(time: int | None) -> Floats:
        return np.asarray(1 / np.exp(-censoring.until(time)).clip(floor))

    time = censoring.follow_up.time
    censored_rows = np.flatnonzero(censoring.follow_up.happened)
    censored_times = time[censored_rows]
    own_weight = weight_at(None)
    later = cumulative_hazards(events, time.max())
    rate: Floats = np.zeros(len(y))
    imputed = y.astype(float)
    integral = np.zeros(len(y))
    added_variance = np.zeros(len(y))
    end_weight = weight_at(time.max())
    for first, middle, last in reversed(spans_of(censored_times)):
        hazards = cumulative_hazards(events, middle)
        rate = earlier_rate(rate, later - hazards)
        later = hazards
        in_span = censored_rows[(censored_times >= first) & (censored_times <= last)]
        imputed[in_span] = rate[in_span]

        start_weight = weight_at(first - 1)
        integral += rate * (own_weight.clip(start_weight, end_weight) - start_weight)
        event_free = np.exp(-hazards.sum(axis=0))
        added_variance += event_free * rate * (1 - rate) * (end_weight - start_weight)
        end_weight = start_weight

    rate = earlier_rate(rate, later)
    variance = (rate * (1 - rate)).clip(LEAST_OUTCOME_VARIANCE)
    return variance / (variance + added_variance), rate, own_weight * imputed - integral, imputed


def spans_of(times: Ints) -> list[tuple[int, int, int]]:
    """The first, the median and the last of the censoring times in each span."""
    if not len(times):
        return []
    rising = np.sort(times)
    starts = rising[np.arange(CENSORING_SPANS) * len(rising) // CENSORING_SPANS]
    # A time that fills a span has it to itself.
    edges = np.searchsorted(rising, np.append(starts, starts[1:][np.diff(starts) == 0] + 1))
    spans = np.split(rising, np.unique(edges))
    return [(span[0], span[len(span) // 2], span[-1]) for span in spans if len(span)]


def cumulative_hazards(events: list[Hazard], time: int) -> Floats:
    """(events, rows) up to this time."""
    return np.stack([event.until(time) for event in events])


def earlier_rate(rate: Floats, hazards: Floats) -> Floats:
    """Q at the start of a span, from Q at its end and each event's hazard h over it.

    Some event comes with the chance 1 − exp(−Σh), and is the first kind with the chance h₁ / Σh.
    """
    total = hazards.sum(axis=0)
    return np.asarray(hazards[0] * exprel(-total) + np.exp(-total) * rate)


def checked_times(time: ColumnLike) -> Floats:
    series = inputs.as_series("time", time)
    if series.dtype.kind in "mM":
        raise InputError("time", "must be numbers, such as the days from the start: .dt.days")
    times = inputs.decimals("time", series)
    is_bad = ~np.isfinite(times) | (times < 0)
    inputs.refuse_rows("time", is_bad, "must be finite, and not negative", times)
    return times


def checked_events(event: ColumnLike) -> Floats:
    codes = inputs.numbers("event", event)
    meaning = "must be 1 for the event, 0 for none so far, or 2 or more for a competing event"
    inputs.refuse_rows("event", ~np.isfinite(codes) | (codes < 0), meaning, codes)
    inputs.refuse_rows("event", codes != codes.round(), meaning, codes)
    if codes.max() > MOST_EVENT_CODE:
        cause = f"{meaning}, but goes up to {codes.max():g}. Were the time and the event swapped?"
        raise InputError("event", cause)
    if codes.min() > 0 and codes.max() > 1:
        raise InputError(
            "event",
            f"{meaning}, but holds no 0. If 1 means censored and 2 the event, as in R, subtract 1. "
            "If nobody is censored, every outcome is known, so use Clean",
        )
    return codes


def checked_horizon(horizon: Any) -> float:
    value = inputs.plain(horizon)
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 < float(value) < np.inf:
        cause = f"must be a number above 0, in the unit of the time, but got {horizon!r:.60}"
        raise InputError("horizon", cause)
    return float(value)
