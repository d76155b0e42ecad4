"""All that a monitor remembers, and how one batch changes it. It holds no rows.

Nothing here is changed in place, so an update that fails leaves no trace.
"""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import Floats
from wlmc.errors import InputError, choices
from wlmc.labels import Gold
from wlmc.monitoring.batches import Observations
from wlmc.monitoring.bets import DIRECTIONS, SHAPE, Bets, log_factors
from wlmc.monitoring.cells import RANGES, ClusterUnits, RowUnits, Watched
from wlmc.monitoring.outcome_model import OnlineOutcomeModel
from wlmc.monitoring.periods import PERIODS
from wlmc.monitoring.residuals import Residuals, check_gold_count

#: The batches whose gaps are kept for the plots: five years of weeks. The alarm forgets none.
HISTORY = 260
#: Decimals of a gap in that history.
DECIMALS = 6
#: How far rounding may take a cluster's total past ``max_weight``, as a share of it.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Settings:
    """As in `Monitor`."""

    tolerance: float = 0.0
    level: float = 0.95
    period: str | None = None
    delay: int | None = None
    depth: int = 1
    max_weight: float | None = None

    def checked(self) -> Self:
        if self.period is not None and self.period not in list(PERIODS):
            hint = choices(self.period, PERIODS)
            raise InputError("period", f"{self.period!r:.60} is unknown. {hint}")
        most = inputs.plain(self.max_weight)
        if most is not None and not (isinstance(most, int | float) and 0 < most < np.inf):
            raise InputError("max_weight", f"must be a number above 0, but got {most!r:.60}")
        return type(self)(
            inputs.fraction("tolerance", self.tolerance, closed=True),
            inputs.fraction("level", self.level),
            self.period,
            None if self.delay is None else inputs.whole_number("delay", self.delay, least=0),
            inputs.whole_number("depth", self.depth, least=1),
            None if most is None else float(most),
        )

    @property
    def log_threshold(self) -> float:
        """Of 1/α, the evidence that raises the alarm."""
        return float(-np.log(1 - self.level))


class Suspect(NamedTuple):
    """A group, and the bet on it that has won the most. ``onset`` counts from the last restart."""

    group: str
    log_evidence: float
    direction: str
    scores: str
    gap: float
    onset: int


class Record(NamedTuple):
    """One batch. ``gaps`` has the gap and its standard error for each group with labels."""

    name: str
    rows: int
    restarts: int
    log_evidence: float
    gaps: dict[str, list[float]]


@dataclass(frozen=True)
class Watch:
    """What has been learned since the last restart.

    Attributes
    ----------
    described : the kind of label and the columns, which every batch must share.
    heaviest_row, most_rows : the largest weight so far, and (groups, ranges) a unit's most rows.
    names : of the batches so far.
    positive_class : its name, if the batches have had one for it.
    raised : the name of the batch that raised the alarm, if any has.
    suspects : as they stood when the evidence was last enough for the alarm.
    """

    described: dict[str, Any]
    watched: Watched
    bets: Bets
    heaviest_row: float
    most_rows: Floats
    outcome_model: OnlineOutcomeModel | None
    names: tuple[str, ...] = ()
    rows: int = 0
    raised: str | None = None
    suspects: tuple[Suspect, ...] = ()
    positive_class: str | None = None

    @classmethod
    def before(cls, first: Observations, settings: Settings, quartiles: dict[str, Any]) -> Self:
        """The first batch's scores and columns decide the cells. Its labels decide nothing."""
        watched = Watched.of(first.scores, first.groups, settings.depth, quartiles)
        labels = first.labels
        model = OnlineOutcomeModel.untaught(labels.cheap) if isinstance(labels, Gold) else None
        groups = len(watched.groups.terms)
        return cls(
            first.described, watched, Bets.none(groups), 0.0, np.ones((groups, RANGES)), model
        )

    def check_like(self, batch: Observations) -> None:
        """Refuse rows that differ in kind from those so far."""
        check_same(batch.described, self.described)
        now, before = batch.labels.positive_class, self.positive_class
        if now and before and now != before:
            raise InputError(
                "scores",
                f"the positive class is {now!r} now, but was {before!r} for this monitor. Give the "
                "same columns in the same order, or restart the monitor",
            )

    def with_new_groups(self, frame: pd.DataFrame, depth: int) -> Self:
        if (watched := self.watched.extended(frame, depth)) is self.watched:
            return self
        names = pd.Index(watched.groups.names)
        old, most_rows = names.get_indexer(self.watched.groups.names), np.ones((len(names), RANGES))
        most_rows[old] = self.most_rows
        bets = self.bets.among(len(names), old)
        return replace(self, watched=watched, bets=bets, most_rows=most_rows)

    def after(
        self, name: str, batch: Observations, settings: Settings
    ) -> tuple[Self, dict[str, list[float]]]:
        """Also gives the batch's own gaps. It must already know the batch's groups."""
        cells = self.watched.cells(batch.scores, self.watched.groups.assign(batch.groups))
        units = RowUnits(cells) if batch.cluster is None else ClusterUnits(cells, batch.cluster)
        weight = np.ones(len(batch)) if batch.weight is None else batch.weight
        heaviest_row = max(self.heaviest_row, float(weight.max()))
        most_rows = np.maximum(self.most_rows, units.most_rows())
        heaviest = heaviest_row * most_rows
        if (stated := settings.max_weight) is not None:
            if (found := units.sums(weight).max()) > stated * (1 + ROUNDING):
                unit = "row" if batch.cluster is None else "cluster"
                cause = f"is {stated:g}, but a {unit} of batch {name} weighs {found:g}"
                raise InputError("max_weight", cause)
            heaviest = np.full(most_rows.shape, stated)

        residuals, outcome_model = self._residuals(name, batch)
        factors = log_factors(residuals, weight, units, heaviest, settings.tolerance)
        mass = units.sums(weight * residuals.known)
        residual = units.sums(weight * residuals.known * residuals.least)
        masses, totals, squares = (units.by_cell(part) for part in (mass, residual, residual**2))
        has_rows = cells.membership.sizes() > 0
        watch = replace(
            self,
            bets=self.bets.after(len(self.names), has_rows, factors, totals, masses),
            heaviest_row=heaviest_row,
            most_rows=most_rows,
            outcome_model=outcome_model,
            names=(*self.names, name),
            rows=self.rows + len(batch),
            positive_class=self.positive_class or batch.labels.positive_class,
        )
        if watch.log_evidence >= settings.log_threshold:
            raised = name if self.raised is None else self.raised
            watch = replace(watch, raised=raised, suspects=watch.leading_bets())
        seen = np.flatnonzero(masses[:, 0] > 0)
        gaps = np.column_stack([totals[seen, 0], np.sqrt(squares[seen, 0])]) / masses[seen, :1]
        names = self.watched.groups.names
        return watch, dict(
            zip([names[i] for i in seen], gaps.round(DECIMALS).tolist(), strict=True)
        )

    def _residuals(
        self, name: str, batch: Observations
    ) -> tuple[Residuals, OnlineOutcomeModel | None]:
        """The outcome model predicts the batch first, and only then learns from it."""
        labels, model = batch.labels, self.outcome_model
        if model is None or not isinstance(labels, Gold):
            return Residuals.of_channel(batch.scores, labels), None
        check_gold_count(labels, name)
        terms = model.terms(batch.scores, labels.cheap)
        residuals = Residuals.of_gold(batch.scores, labels, model.predict(terms))
        return residuals, model.taught(terms[labels.checked], labels.y[labels.checked])

    @property
    def log_evidence(self) -> float:
        return self.bets.log_evidence(len(self.names))

    def leading_bets(self) -> tuple[Suspect, ...]:
        """One for each group that has had labels, the strongest evidence first."""
        bets, ranges, found = self.bets, self.watched.range_names, []
        by_group = bets.log_wealth_by_group().tolist()
        for group, name in enumerate(self.watched.groups.names):
            wealth = np.where(bets.mass[group] > 0, bets.log_wealth[group], -np.inf)
            score_range, direction, stake = np.unravel_index(wealth.argmax(), SHAPE)
            if mass := bets.mass[at := (group, score_range, direction, stake)]:
                which = DIRECTIONS[direction], ranges[score_range]
                gap, onset = float(bets.residual[at] / mass), int(bets.onset[at])
                found.append(Suspect(name, by_group[group], *which, gap, onset))
        return tuple(sorted(found, key=lambda suspect: -suspect.log_evidence))

    def to_dict(self) -> dict[str, Any]:
        saved = vars(self) | {
            "watched": self.watched.to_dict(),
            "bets": self.bets.to_dict(),
            "most_rows": self.most_rows.astype(int).tolist(),
            "outcome_model": self.outcome_model and self.outcome_model.to_dict(),
        }
        if self.positive_class is None:
            del saved["positive_class"]  # Earlier releases can then read the file too.
        return saved

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        model = saved["outcome_model"]
        rebuilt: dict[str, Any] = {
            "watched": Watched.from_dict(saved["watched"]),
            "bets": Bets.from_dict(saved["bets"]),
            "most_rows": np.array(saved["most_rows"], float),
            "outcome_model": model and OnlineOutcomeModel.from_dict(model),
            "names": tuple(saved["names"]),
            "suspects": tuple(Suspect(*suspect) for suspect in saved["suspects"]),
        }
        return cls(**saved | rebuilt)


@dataclass(frozen=True)
class State:
    """A watch, and what outlasts a restart.

    Attributes
    ----------
    counted : each batch's fingerprint, by its name, in the order of counting.
    quartiles : those from before the last restart, so that a group can be followed across it.
    columns : the names of a file's columns that `wlmc monitor` reads, by their flags.
    """

    settings: Settings
    counted: dict[str, str] = field(default_factory=dict)
    history: tuple[Record, ...] = ()
    restarts: int = 0
    quartiles: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Any] | None = None
    watch: Watch | None = None

    def after(self, name: str, fingerprint: str, batch: Observations) -> Self:
        watch = self.watch or Watch.before(batch, self.settings, self.quartiles)
        watch = watch.with_new_groups(batch.groups, self.settings.depth)
        watch, gaps = watch.after(name, batch, self.settings)
        record = Record(name, len(batch), self.restarts, watch.log_evidence, gaps)
        history = (*self.history, record)[-HISTORY:]
        return replace(
            self, counted=self.counted | {name: fingerprint}, history=history, watch=watch
        )

    def restarted(self, settings: Settings) -> Self:
        restarts = self.restarts + (self.watch is not None)
        quartiles = self.watch.watched.quartiles if self.watch else self.quartiles
        return type(self)(settings, self.counted, self.history, restarts, quartiles)

    def follows(self, earlier: Self) -> bool:
        """Whether it has all that the other has counted, and has missed none of its restarts."""
        return earlier.counted.items() <= self.counted.items() and earlier.restarts <= self.restarts

    def to_dict(self) -> dict[str, Any]:
        watch = self.watch and self.watch.to_dict()
        counted = list(self.counted.items())  # A tool may sort an object's keys.
        return vars(self) | {"settings": asdict(self.settings), "counted": counted, "watch": watch}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        rebuilt: dict[str, Any] = {
            "settings": Settings(**saved["settings"]),
            "counted": dict(saved["counted"]),
            "history": tuple(Record(*record) for record in saved["history"]),
            "watch": saved["watch"] and Watch.from_dict(saved["watch"]),
        }
        return cls(**saved | rebuilt)


def check_same(now: dict[str, Any], before: dict[str, Any]) -> None:
    """Refuse what differs from the batches so far. Each key names an argument."""
    for name in before | now:
        if now.get(name) != before.get(name):
            new, old = (
                "not given" if value in (None, []) else f"{value!r:.200}"
                for value in (now.get(name), before.get(name))
            )
            raise InputError(
                name,
                f"is {new} now, but was {old} for this monitor. Give the same as before, or "
                "restart the monitor",
            )
