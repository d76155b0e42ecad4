"""The monitor, as users hold it."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

from wlmc.errors import AssumptionWarning, InputError
from wlmc.inputs.arrays import ColumnLike, TableLike
from wlmc.labels import Supervision
from wlmc.monitoring import storage
from wlmc.monitoring.batches import MonitoredRows
from wlmc.monitoring.counting import Disposition, updated
from wlmc.monitoring.result import MonitorResult
from wlmc.monitoring.settings import DECLARATIONS, MonitorSettings, check_same
from wlmc.monitoring.state import State
from wlmc.progress import progress


class Monitor:
    """Watch a model's calibration in every group, batch after batch, with one alarm.

    While the scores are right, the chance that it ever alarms is at most 1 − ``level``, however
    many batches it is given. It takes `Clean`, `Noisy` and `Gold` labels, and one-sample `PU`
    labels with a ``label_frequency``. It allows for their ``variation``.

    Parameters
    ----------
    tolerance : float
        A gap between true rate and score that is too small to matter. With 0.02, scores count as
        right while each group, and each of its three ranges of scores, is within 2 points.
    level : float
        The chance that right scores never raise the alarm is at least this.
    period : {"hour", "day", "week", "month", "year"}, optional
        What makes a batch of the dates in ``time``. One counts only once it has ended. Without a
        period, each value of ``time`` is a batch.
    delay : int, optional
        How many periods the labels take to arrive. A batch waits for that long after its end, or
        without a period, until the table has that many later batches. A label that is missing even
        then is taken as whichever speaks for the scores. Without a delay, a batch waits until none
        of its labels is missing.
    depth : int
        Also watch the intersections of up to this many group columns.
    max_weight : float, optional
        The most that a row can weigh by the design or, with clusters, all of a cluster's rows. It
        is needed with weights.
    final_labels : bool
        States that each batch is given with all its rows and labels, and that no label changes
        later. Late labels look like a fault, so an alarm that scores are too high, or any with
        `Gold`, needs this or a ``delay``.
    fresh_clusters : bool
        States that a cluster's name in another batch is another cluster, or one whose outcomes are
        independent of its earlier ones. Without it, a cluster that comes again is refused.
    usual_clusters : bool
        States that no rare cluster is far larger than those seen so far. With clusters, an alarm
        needs this or a ``max_weight``.
    time_format : str, optional
        How ``time`` is written, where it could be read in two ways: a pattern of ``strftime``, such
        as ``"%d/%m/%Y"``, or "s", "ms", "us" or "ns" for a number since 1970, or "excel".
    time_zone : str
        Whose midnight ends a period, such as ``"America/New_York"``. Times that name no zone are
        in this one.

    References
    ----------
    Ville (1939), Étude critique de la notion de collectif, for the inequality. Ramdas, Grünwald,
    Vovk and Shafer (2023), Game-theoretic statistics and safe anytime-valid inference, Statistical
    Science 38(4).

    Examples
    --------
    >>> import numpy as np, wlmc
    >>> rng, monitor = np.random.default_rng(0), wlmc.Monitor(final_labels=True)
    >>> for week in range(1, 13):
    ...     scores, site = rng.uniform(0.1, 0.7, 1000), rng.choice(["a", "b", "c"], 1000)
    ...     y = rng.random(1000) < scores + 0.1 * (site == "b") * (week >= 9)
    ...     result = monitor.update(scores, wlmc.Clean(y), {"site": site}, batch=week)
    >>> result.alarm, *result.groups.loc[0, ["group", "direction", "since"]]
    (True, 'site=b', 'too low', '9')
    """

    def __init__(
        self,
        *,
        tolerance: float = 0.0,
        level: float = 0.95,
        period: str | None = None,
        delay: int | None = None,
        depth: int = 1,
        max_weight: float | None = None,
        final_labels: bool = False,
        fresh_clusters: bool = False,
        usual_clusters: bool = False,
        time_format: str | None = None,
        time_zone: str = "UTC",
    ) -> None:
        settings = MonitorSettings(
            tolerance=tolerance,
            level=level,
            period=period,
            delay=delay,
            depth=depth,
            max_weight=max_weight,
            final_labels=final_labels,
            fresh_clusters=fresh_clusters,
            usual_clusters=usual_clusters,
            time_format=time_format,
            time_zone=time_zone,
        )
        self._state = State(settings.checked())

    def update(
        self,
        scores: ColumnLike,
        labels: Supervision,
        groups: TableLike | None = None,
        *,
        sample_weight: ColumnLike | None = None,
        clusters: ColumnLike | None = None,
        strata: ColumnLike | None = None,
        time: ColumnLike | None = None,
        ids: ColumnLike | None = None,
        batch: Any = None,
        as_of: Any = None,
    ) -> MonitorResult:
        """Count a batch, or each of a table's batches that is new and complete.

        Rows that were counted before are passed over, and the result's ``account`` says what became
        of every row. An update that is refused changes nothing.

        Parameters
        ----------
        scores, labels, groups
            As in `audit`. The kind of label, its rates, its variation and the columns must stay
            the same. A value that a group column has for the first time is watched from then on.
        sample_weight, clusters, strata : column, optional
            As in `audit`. Keep the weights on one scale, and each cluster in one batch.
        time : column, optional
            When each row was scored: dates, or the numbers of the batches.
        ids : column, optional
            What names each row. With it, exports may overlap, repeat rows and bring late ones.
        batch : str, number or date, optional
            Without ``time``, its name. A batch with none is known by its scores and labels.
        as_of : date, optional
            With a period, when the table was exported, or "now". By default it is now or, with a
            delay, the time of the table's last row.

        Returns
        -------
        MonitorResult
            How things stand after these batches. Later updates do not change it.
        """
        with progress("Monitoring"):
            given = MonitoredRows.checked(
                scores,
                labels,
                groups,
                sample_weight=sample_weight,
                clusters=clusters,
                strata=strata,
                time=time,
                ids=ids,
            )
            state, outcome = updated(self._state, given, time, batch, as_of)
        result = MonitorResult(state, outcome)
        for message in result.warnings:
            warnings.warn(message, AssumptionWarning, stacklevel=2)
        self._state = state
        return result

    @property
    def result(self) -> MonitorResult:
        """How things stand."""
        return MonitorResult(self._state, Disposition())

    @property
    def alarm(self) -> bool:
        """Whether the alarm has been raised. It stays so until `restart`."""
        return self.result.alarm

    def restart(self, **settings: Any) -> None:
        """Start afresh, after a correction or for a new model.

        The evidence and the alarm are dropped, and the risk of a false alarm is taken anew. The
        columns and the kind of label may change. The batches so far stay in the plots, and never
        count again. So a corrector that was fitted on them is judged only by later ones.

        Parameters
        ----------
        **settings
            Any of the monitor's that are to change, except the period and the time zone.
        """
        before = self._state.settings
        changed = replace(before, **settings).checked()
        for name in ("period", "time_zone"):
            if self._state.counted and getattr(changed, name) != getattr(before, name):
                cause = "cannot change, or old rows would count again in new batches"
                raise InputError(name, cause)
        self._state = self._state.restarted(changed)

    def declare(self, **settings: Any) -> None:
        """State what the monitor has asked for, and keep its evidence.

        Parameters
        ----------
        **settings
            Any of ``final_labels``, ``fresh_clusters``, ``usual_clusters`` and ``time_format``.
            Another of the monitor's is refused if it differs, since that takes a `restart`.
        """
        before = self._state.settings
        changed = replace(before, **settings).checked()
        declared = {name: getattr(changed, name) for name in DECLARATIONS}
        check_same(asdict(changed), asdict(before) | declared)
        if changed != before:
            self._state = replace(self._state, settings=changed)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the state as JSON, for `load`. The file appears whole or not at all.

        It is refused if the file holds batches that this monitor has not counted, as it does when
        another run saved first. Where runs may overlap, use `open`.
        """
        storage.write(path, self._state)

    @classmethod
    @contextmanager
    def open(
        cls, path: str | os.PathLike[str], *, restart: bool = False, **settings: Any
    ) -> Iterator[Self]:
        """Load a monitor or make one, and save it when the block succeeds. Other runs wait.

        Parameters
        ----------
        path : str or path
            The state's file, which need not exist yet.
        restart : bool
            Whether to `restart` it first.
        **settings
            Those of `Monitor`. One that differs from the file's is refused, unless it restarts or
            `declare` takes it.

        Returns
        -------
        context manager of Monitor

        Examples
        --------
        >>> import wlmc
        >>> with wlmc.Monitor.open("monitor.json", tolerance=0.01, final_labels=True) as monitor:
        ...     result = monitor.update([0.9] * 200, wlmc.Clean([0, 1] * 100))
        >>> wlmc.load("monitor.json").alarm
        True
        """
        monitor = cls(**settings)
        asked = {name: getattr(monitor._state.settings, name) for name in settings}
        with storage.lock_of(path):
            saved = storage.read(path) if Path(path).exists() else None
            monitor._state = saved or monitor._state
            if restart:
                monitor.restart(**asked)
            monitor.declare(**asked)
            yield monitor
            if monitor._state is not saved:
                monitor.save(path)

    @classmethod
    def _load(cls, path: str | os.PathLike[str]) -> Self:
        monitor = cls()
        monitor._state = storage.read(path)
        return monitor

    def expect_source(self, columns: dict[str, Any]) -> None:
        """Say where the next batches come from, and refuse a change until a `restart`.

        Parameters
        ----------
        columns : dict
            Anything that JSON can hold, such as the names of a file's columns by their roles.
            A role that is new is kept from then on.
        """
        if self._state.columns is not None and self._state.watch is not None:
            check_same(columns, columns | self._state.columns)
        if columns != self._state.columns:
            self._state = replace(self._state, columns=columns)

    def _repr_html_(self) -> str:
        return self.result._repr_html_()

    def __repr__(self) -> str:
        return repr(self.result)
