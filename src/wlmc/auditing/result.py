"""The public results of `audit`, `sensitivity` and `check_errors`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from wlmc.errors import InputError
from wlmc.progress import progress
from wlmc.results.audit import AuditNumbers
from wlmc.results.error_check import ErrorCheckNumbers
from wlmc.results.evaluation import EvaluationNumbers
from wlmc.results.found_groups import FoundGroupsNumbers
from wlmc.results.sensitivity import SensitivityNumbers
from wlmc.views.html.contents import ReportContents
from wlmc.views.html.record import Data
from wlmc.views.result import Result
from wlmc.views.wording import audit as audit_wording
from wlmc.views.wording import error_check as error_check_wording
from wlmc.views.wording import sensitivity as sensitivity_wording
from wlmc.views.wording.phrases import GROUPS_SHOWN

#: How many values of an assumption are tried by default. It is a judgement: enough for a smooth
#: curve, and odd, so that the stated value is among them.
DEFAULT_POINTS = 9


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity(SensitivityNumbers, Result):
    """The result of `sensitivity`. It prints in plain words, and as HTML in a notebook.

    Attributes
    ----------
    parameter, stated : str, float
        The assumption that was varied, and the value that you gave it.
    miscalibrated : bool
        The verdict at the stated value.
    variation : float or None
        That of the labels, which every verdict and interval allows for.
    tipping_value : float or None
        The nearest value found that overturns it, in or out of the range.
    curve : DataFrame
        A row for each value: ``value``, ``mc``, ``mc_low``, ``mc_high``, ``p_value``,
        ``miscalibrated``, and whether the data have ``contradicted`` that value.
    groups : DataFrame
        A row for each group: its ``ece_min`` and ``ece_max`` over the range, the widest limits
        ``ece_low`` and ``ece_high``, and whether it is ``significant`` "always", "sometimes" or
        "never".
    worst_group : DataFrame
        How far one group is off, in a row for each ``value``. It is the ``group`` (and ``class``)
        with the largest sure error at the stated value, or else everyone. The other columns are as
        in `Audit.groups`: ``mean_score``, and ``gap`` and ``error`` with their limits.
    notes : tuple of str
        What the data say of the assumption itself.

    Examples
    --------
    >>> import wlmc
    >>> labels = wlmc.PU([1, 0, 0, 0, 0] * 100, design="one-sample", label_frequency=0.5)
    >>> result = wlmc.sensitivity([0.1] * 500, labels, between=(0.4, 0.8), points=3)
    >>> result.curve["mc"].round(2).tolist()
    [0.4, 0.23, 0.15]
    """

    _template = "sensitivity"

    @property
    def summary(self) -> list[str]:
        return sensitivity_wording.summary(self)


@dataclass(frozen=True, repr=False, eq=False)
class ErrorCheck(ErrorCheckNumbers, Result):
    """The result of `check_errors`. It prints in plain words, and as HTML in a notebook.

    Attributes
    ----------
    uneven : bool
        Whether some rate depends on the score or a group, at the chosen ``level``.
    p_value : float
        Of the hypothesis that none does. It accounts for all that were tried.
    rates : DataFrame
        A row for each cheap label, kind of error and part of the rows: ``label``, ``kind``,
        ``part``, ``rows`` (the gold rows that could show such an error), their ``rate``, the rate
        ``elsewhere``, and a ``p_value``. The part "the score" is its upper half, though the test
        is of a trend over all scores.

    Examples
    --------
    >>> import numpy as np, wlmc
    >>> scores, truth = np.linspace(0, 1, 400), np.arange(400) % 2
    >>> result = wlmc.check_errors(scores, wlmc.Gold(truth, cheap=np.where(scores > 0.7, 1, truth)))
    >>> result.rates.nsmallest(1, "p_value")[["kind", "part"]].values.tolist()
    [['false_positive_rate', 'the score']]
    """

    _template = "error_check"

    @property
    def summary(self) -> list[str]:
        return error_check_wording.summary(self)


@dataclass(frozen=True, repr=False, eq=False)
class Audit(AuditNumbers, Result):
    """The result of `audit`. It prints as a summary in plain words, and as HTML in a notebook.

    With several classes, the verdict and MC cover the top label's confidence and every class, and
    each table starts with a ``class`` column. The ECEs are the top label's. Limits and tables are
    worked out when they are first read.

    Attributes are fractions, and views give them in percentage points. What views call "off by" is
    a group's ``error``, the average distance between its scores and the true rates at those scores.
    If no more than its ``gap`` is sure, they show the gap's size where that is the smaller.

    Attributes
    ----------
    miscalibrated : bool
        Whether ``p_value`` is at most 1 − ``level``, taking the assumptions as true. `status` also
        says whether the data contradict them.
    p_value : float
        Of the hypothesis that no cell has a fault, whichever errors the ``variation`` allows. It
        accounts for all cells.
    variation : float or None
        That of the labels, if they have one. Every interval allows for it, and no estimate does.
    miscalibrated_if_even, p_value_if_even : bool, float
        The verdict with a variation of 1.
    gold_labels_needed : int or None
        If the status is "depends on the assumptions": about how many true labels, of rows drawn at
        random, would show the fault 4 times in 5 if it is real.
    likeliest_group, likeliest_class : str, str or None
        Where a fault most likely lies, if there is one. A fault can be sure while no group is.
    positive_class : str or None
        The class whose scores were audited, if it is one of two and has a name.
    are_amounts : bool
        Whether the scores were `Amounts`. Every size and every "rate" is then in their unit, and
        ``brier`` and ``accuracy`` are NaN, as is observed over expected if any amount is negative.
    by_class : dict
        With three or more classes, a binary audit for "top label" and for each class, by name.
        Their p-values and limits allow for all the others.
    mc : float
        The largest absolute moment of any cell. Noise biases it upward: see ``noise_floor``.
    mc_interval : (float, float)
        Holds the true MC with probability ``level``. It can start at 0 while the verdict is a
        fault, since MC hardly weighs a small group and the test does.
    noise_floor : float
        The MC that a faultless predictor would show on average, with noise like this.
    ece, worst_group_ece : float
        The sum of everyone's absolute moments, and the largest group ECE that is defined. Noise
        raises an ECE, most of all a tiny group's: `faults` has the ones to trust.
    brier, accuracy : float
        Estimated from the same labels, so noise can take them outside [0, 1]. The summary, the
        report and `to_dict` then leave them out. With several classes the Brier score is the
        sum of theirs, which can reach 2.
    brier_interval : (float, float)
        Holds the true Brier score with probability ``level``.
    groups : DataFrame
        A row for each group: ``group``, ``rows``, ``mass``, ``mean_score``, ``p_value``,
        ``significant`` and ``gap_standard_error``. Five estimates follow, each with its ``_low``
        and ``_high``: ``error``, ``ece``, ``gap``, ``observed_over_expected`` and ``slope``. Those
        limits hold for all groups at once. For one group that was chosen beforehand, use
        ``gap_low_alone`` and ``gap_high_alone``, or the one-sided ``error_high_alone``. A group
        whose estimated mass is not positive has an ECE of NaN. Noise inflates ``ece``, but not
        ``error``.
    cells : DataFrame
        A row for each cell: ``group``, ``bin``, ``scores`` (the bin's name), ``mass``,
        ``mean_score``, ``moment``, ``low``, ``high`` and ``significant``.
    bands : DataFrame
        The same, for the finer ranges that follow the scores.
    ranges : DataFrame
        Each group's scores in ranges as wide as its labels need: ``group``, ``mass``,
        ``mean_score``, the true ``rate``, ``rate_low``, ``rate_high`` and ``significant``.
    contradictions : tuple of str
        How the data contradict the assumptions, if they do.
    warnings : tuple of str
        Those, and anything else that makes the result less trustworthy. Each is also raised as an
        `AssumptionWarning`.
    looks_reversed : bool
        Whether positives clearly have the lower scores.
    assumptions : dict
        Each prior, rate or share that was assumed, by name.
    condition : str
        What the verdict rests on beside the sampling, as a clause, or "".
    level : float
        The confidence of the intervals and of the verdict. With labels in rounds it is that of this
        look, which is stricter than the one that was asked for.
    look : Look or None
        With labels in rounds: this look's ``number``, its ``labels``, the planned ``total``,
        whether it ``is_planned``, and the ``overall_level`` of all the looks together.
    more_labels : int or None
        With labels in rounds: about how many more rows to label, or 0 to stop.
    tolerance : float or None
        That of `with_tolerance`.
    evidence : float
        The test statistic over its critical value, which is above 1 for a fault.
    mc_margin : float
        What chance adds to each side of ``mc_interval``, before that is cut off at 0.
    finite_sample_bound : float or None
        A margin that needs no normal approximation, where there is one.
    rows, effective_rows : int, float
        How many rows have any weight, and how many equal rows they are worth.
    clusters, strata : int or None
        How many there were. Pairs are clusters.
    gold_labels, gold_worth : int, float or None
        With `Gold`: how many there were, and how many alone would give everyone's gap as precisely
        as they did with the cheap signals.
    unknown_outcomes : int or None
        With `Selected` or `Censored`: how many rows have none.
    standard_errors : dict
        Of the assumptions that are `Estimated`.
    error_shares : dict
        The share of the variance that comes from each of those, and from the "rows".
    annotators : DataFrame or None
        With `Annotators`: each one's learned rates and their standard errors.
    unmeasured : tuple of str
        The groups that have rows, all of which were left out for want of a vote, or are unlike
        any whose outcome is known.

    Examples
    --------
    >>> import wlmc
    >>> site = {"site": ["a", "b"] * 500}
    >>> result = wlmc.audit([0.5] * 1000, wlmc.Clean([1, 0, 1, 1] * 250), site)
    >>> result.status, result.within(0.05)
    ('miscalibrated', False)
    >>> result.faults[["group", "gap"]].round(2)
          group   gap
    1    site=a  0.50
    0  everyone  0.25
    """

    _vary: Callable[..., Sensitivity] = field(kw_only=True)

    _template = "audit"

    @property
    def summary(self) -> list[str]:
        return audit_wording.summary(self)

    @property
    def verdict(self) -> str:
        """The status in a sentence or two, with what it rests on."""
        return audit_wording.verdict(self)

    @property
    def advice(self) -> str:
        """With labels in rounds, whether to stop or go on, in a sentence or two. Otherwise ""."""
        return " ".join(audit_wording.advice(self))

    @property
    def tipping(self) -> str:
        """The ``tipping_variation`` in a sentence."""
        return audit_wording.tipping(self)

    def findings(self, most: int = GROUPS_SHOWN) -> list[tuple[str, str]]:
        """Describe the worst faults.

        Returns
        -------
        list of (str, str)
            Each group's name and its fault, for up to ``most`` groups.
        """
        return audit_wording.findings(self, most)

    def sensitivity(
        self,
        parameter: str | None = None,
        between: Sequence[float] | None = None,
        points: int = DEFAULT_POINTS,
    ) -> Sensitivity:
        """Vary one assumption, as `wlmc.sensitivity` does, without reading the rows again.

        Returns
        -------
        Sensitivity
            How far the scores are off at each value, and the nearest that overturns the verdict.
        """
        with progress("Trying other values"):
            return self._vary(parameter, between, points, self.warnings)

    def save_report(
        self,
        path: str | os.PathLike[str],
        *,
        name: str | None = None,
        sensitivities: Sequence[Sensitivity] = (),
        before: "Audit | None" = None,
        corrector: Any = None,
        all_rows: "Audit | None" = None,
        read_as: str = "",
        found: FoundGroupsNumbers | None = None,
        evaluation: EvaluationNumbers | None = None,
        discrimination: EvaluationNumbers | None = None,
        pass_below: float | None = None,
        data: Data | None = None,
        command: str | None = None,
    ) -> None:
        """Write the report: one HTML file with plots, which needs no network and runs no script.

        Parameters
        ----------
        path : str or path
            Where to write it. The name must end in ``.html``.
        name : str, optional
            What to call the table, in the title.
        sensitivities : list of Sensitivity
            Results of `sensitivity` on the same scores, to plot as well.
        before : Audit, optional
            If these scores are corrected ones, the audit of the original scores on the same rows
            and groups. The two are then shown side by side.
        corrector : Corrector, optional
            A fitted corrector, to show what it changes.
        all_rows : Audit, optional
            If these rows were held out, the audit of the original scores on all the rows.
        read_as : str
            A sentence on which columns were read, and how.
        found : FoundGroups, optional
            A result of `find_groups` on the same scores, to show as well.
        evaluation : Evaluation, optional
            Likewise, a result of `evaluate`.
        discrimination : Evaluation, optional
            The same, to show only its AUCs, beside each group's error.
        pass_below : float, optional
            A criterion: the limit of `within`. The report says whether these scores meet it.
        data : path or DataFrame, optional
            The table that the rows came from. The report records its SHA-256.
        command : str, optional
            How to make the result again, such as a script's name. The report records it.

        Examples
        --------
        >>> import wlmc
        >>> wlmc.audit([0.9] * 200, wlmc.Clean([0, 1] * 100)).save_report("report.html")
        """
        from wlmc.views.html.page import write_report  # Matplotlib is slow to import.

        if not isinstance(sensitivities, Sequence):
            raise InputError("sensitivities", "must be a list of results of wlmc.sensitivity")
        sizes = ["group", "rows"]
        if before is not None and not before.groups[sizes].equals(self.groups[sizes]):
            raise InputError("before", "must be an audit of the same rows and groups")
        contents = ReportContents(
            audit=self,
            name=name,
            read_as=read_as,
            sensitivities=sensitivities,
            before=before,
            corrector=corrector,
            all_rows=all_rows,
            found=found,
            evaluation=evaluation,
            discrimination=discrimination,
            pass_below=pass_below,
            data=data,
            command=command,
        )
        write_report(path, contents)
