"""`audit` and `sensitivity` for rows in memory, and the way from any `Evidence` to an `Audit`.

rows → `Evidence` (sums) → `Inference` (the test) → metrics, tables and checks → `Audit`
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wlmc import inputs
from wlmc.auditing import precision, tables
from wlmc.auditing.contradictions import cautions, contradicted_assumptions, has_impossible_rate
from wlmc.auditing.events import combined
from wlmc.auditing.evidence import Evidence
from wlmc.auditing.inference import Inference, inferences
from wlmc.auditing.metrics.accuracy import accuracy
from wlmc.auditing.metrics.brier import brier_interval, brier_score
from wlmc.auditing.metrics.calibration_error import mc, mc_interval, mc_margin, noise_floor
from wlmc.auditing.result import DEFAULT_POINTS, Audit, Sensitivity
from wlmc.auditing.row_checks import check_rows
from wlmc.auditing.sensitivity import Varied, checked_range
from wlmc.auditing.settings import AuditSettings
from wlmc.auditing.varying import Varying, gold_labels_to_settle, likeliest_group
from wlmc.errors import AssumptionWarning
from wlmc.inputs.arrays import Bools, ColumnLike, Floats, Ints, TableLike
from wlmc.inputs.sources import Whole
from wlmc.labels import Incomplete, Learner, Supervision
from wlmc.labels.rows import Rows, checked_labels, with_hashed_groups
from wlmc.models.regression.threads import one_thread
from wlmc.progress import progress
from wlmc.results.deferred import Deferred, later
from wlmc.stats import Sums
from wlmc.stats.marginals import divided
from wlmc.stats.sufficient import COUNTED, WEIGHT
from wlmc.stats.witnesses import Witnesses
from wlmc.views.wording.audit import IMPOSSIBLE_RATE


def audit(
    scores: ColumnLike,
    labels: Supervision,
    groups: TableLike | None = None,
    *,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    lonely_strata: str = "refuse",
    witnesses: Witnesses | None = None,
    depth: int = 1,
    min_size: int = 30,
    level: float = 0.95,
    draws: int = 2_000,
    random_state: int = 0,
) -> Audit:
    """Measure how far scores are from true probabilities, within every group.

    Parameters
    ----------
    scores : column or table
        In [0, 1], or `Logits` or `Amounts`. They must not have been fitted or corrected on these
        rows. For several classes, a column for each, with rows that sum to 1. Of two, the positive
        one is that with a name such as yes, true or 1, or else the second.
    labels : Supervision
        What is known of each row, such as `Clean`, `Gold` or `PU`.
    groups : table, optional
        A true/false, categorical or text column, or whole numbers with at most 20 values, gives a
        group for each value. Any other is cut at its quartiles. Missing values form a group, and
        "everyone" is always one. In `Members`, a true/false column is one group: its true rows.
    sample_weight : column, optional
        How many of the population each row stands for, on any scale. These are not counts: a row
        that was seen three times should be three rows.
    clusters : column, optional
        A name shared by rows that are not independent, such as one person's.
    strata : column, optional
        The parts of the population that were sampled separately. A cluster lies in one stratum, so
        the same name in two strata is two clusters.
    lonely_strata : {"refuse", "centre"}
        A stratum of one cluster has no variance of its own. With "centre", that cluster is compared
        with the overall mean, which errs on the wide side.
    witnesses : Witnesses, optional
        Ten bins of equal width by default, or for amounts, of about equal mass.
    depth : int
        Also audit the intersections of groups from up to this many columns.
    min_size : int
        The fewest rows that an intersection needs. A column's own groups are audited however small.
    level : float
        The confidence of the intervals and of the verdict. If `choose_rows` drew the labels in
        rounds, it is that of all the planned looks together, and each has a stricter one.
    draws : int
        How many Gaussian draws make the null. The least p-value is 1 / (draws + 1).
    random_state : int
        The seed of those draws.

    Returns
    -------
    Audit
        The verdict, and the estimates for every group and cell.

    Examples
    --------
    >>> import wlmc
    >>> result = wlmc.audit([0.2, 0.2, 0.9, 0.9], wlmc.Clean([0, 0, 1, 0]))
    >>> round(result.mc, 3), round(result.ece, 3), result.status
    (0.2, 0.3, 'no fault found')
    """
    rows = Rows.checked(
        scores,
        labels,
        groups,
        sample_weight=sample_weight,
        clusters=clusters,
        strata=strata,
        lonely_strata=lonely_strata,
    )
    settings = AuditSettings.checked(
        witnesses=witnesses,
        depth=depth,
        min_size=min_size,
        level=level,
        draws=draws,
        random_state=random_state,
    )
    return warned(audit_rows(rows, settings))


def sensitivity(
    scores: ColumnLike,
    labels: Supervision,
    groups: TableLike | None = None,
    *,
    parameter: str | None = None,
    between: Sequence[float] | None = None,
    points: int = DEFAULT_POINTS,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    lonely_strata: str = "refuse",
    **audit_options: Any,
) -> Sensitivity:
    """Repeat the audit over a range of one assumption, with the others as stated.

    Parameters
    ----------
    scores : column
        The model's scores, in [0, 1].
    labels : Supervision
        Labels that assume a prior, share or rate.
    groups : table, optional
        The group columns, as in `audit`.
    parameter : str, optional
        A key of ``labels.assumptions``, such as ``"prior"`` or ``"shares[0]"``. The first by
        default. A rate that differs by row is shifted as a whole, and named by its mean.
    between : (float, float), optional
        The lowest and highest value to try. By default the stated one ± 0.05.
    points : int
        How many values to try.
    sample_weight, clusters, strata : column, optional
        How the rows were drawn, as in `audit`.
    lonely_strata : str
        As in `audit`.
    **audit_options : any
        The other arguments of `audit`, such as ``depth`` or ``level``.

    Returns
    -------
    Sensitivity
        MC at each value, and the nearest value that would overturn the verdict.

    Examples
    --------
    >>> import wlmc
    >>> labels = wlmc.PU([1, 0, 0, 0, 0] * 100, design="one-sample", label_frequency=0.5)
    >>> result = wlmc.sensitivity([0.1] * 500, labels)
    >>> result.parameter, result.miscalibrated, result.tipping_value
    ('label_frequency', True, None)
    """
    inputs.refuse_amounts(scores, "sensitivity")
    # A bad range is refused before the audit's work is done.
    checked_range(checked_labels(labels), parameter, between, points)
    rows = Rows.checked(
        scores,
        labels,
        groups,
        sample_weight=sample_weight,
        clusters=clusters,
        strata=strata,
        lonely_strata=lonely_strata,
    )
    result = audit_rows(rows, AuditSettings.checked(**audit_options))
    return result.sensitivity(parameter, between, points)


def warned(result: Audit) -> Audit:
    """Make the test, and raise the warnings as from the line that called the public function."""
    _ = result.status
    for message in result.warnings:
        warnings.warn(message, AssumptionWarning, stacklevel=3)
    return result


@one_thread()
def audit_rows(rows: Rows, settings: AuditSettings) -> Audit:
    """`audit`, for checked input, and with no warning raised. Other entry points call this."""
    with progress("Auditing"):
        rows = replace(with_hashed_groups(rows), labels=rows.labels.about(rows.scores))
        settings = settings.for_labels(rows.labels)
        has_remarks = bool(rows.labels.assumptions)
        remarks = partial(rows.labels.remarks, rows.scores) if has_remarks else no_remarks
        return result_of(Evidence.of(Whole(rows), rows, settings), remarks)


def no_remarks() -> tuple[str, ...]:
    return ()


def result_of(
    evidence: dict[str, Evidence], remarks: Callable[[], tuple[str, ...]] = no_remarks
) -> Audit:
    """Test each event's evidence, and give one result.

    ``remarks`` gives what the rows themselves say of the assumptions. It reads the rows, so it is
    called only if the user asks for a sensitivity analysis.
    """
    first = next(iter(evidence.values()))
    tests = inferences([event.sums() for event in evidence.values()], first.settings)
    vary = Varied(evidence, tests, remarks)
    varying = Varying(tests)
    audits = {
        name: event_result(event, test, len(tests), vary, varying)
        for (name, event), test in zip(evidence.items(), tests, strict=True)
    }
    if len(audits) == 1:
        return audits[""]
    return combined(audits, tests, first.squared_errors)


def event_result(
    evidence: Evidence, inference: Inference, events: int, vary: Varied, varying: Varying
) -> Audit:
    """The result of one event, among so many ``events`` that share the risk."""
    sums = inference.sums
    labels = sums.labels
    support = sums.support
    names = evidence.family.names

    unmeasured = unmeasured_shares(sums)
    unknown_outcomes = None
    if isinstance(labels, Incomplete):
        unknown_outcomes = int(rows_by_group(sums, ~labels.checked)[0])
    groups = Deferred(partial(tables.groups, inference, names, unmeasured))
    n_cells = len(names) * len(sums.columns.names)

    checks = check_rows(evidence, inference.intervals)
    contradictions = checks.copies + contradicted_assumptions(inference.intervals, names, events)
    other_warnings = cautions(sums) + checks.lookalikes
    # Gold labels and amounts rest on no prior or rate that the user could check.
    has_no_rates = support.gold_labels is not None or labels.are_amounts
    if not contradictions and not has_no_rates and has_impossible_rate(sums, groups):
        other_warnings += (IMPOSSIBLE_RATE,)

    has_gold_labels = unknown_outcomes is None
    return Audit(
        mc=later(mc, inference),
        mc_interval=later(mc_interval, inference),
        ece=float(np.abs(sums.columns.binned @ sums.residual[0]).sum()),
        worst_group_ece=later(lambda: float(groups()["ece"].max())),
        brier=later(brier_score, inference),
        accuracy=accuracy(sums),
        p_value=later(lambda: inference.p_value),
        miscalibrated=later(lambda: inference.miscalibrated),
        evidence=later(lambda: inference.evidence),
        noise_floor=later(noise_floor, inference),
        mc_margin=later(mc_margin, inference),
        finite_sample_bound=precision.bound_if_valid(inference, cells=n_cells * events),
        level=inference.level,
        rows=support.rows,
        assumptions=labels.assumptions,
        warnings=contradictions + other_warnings,
        groups=later(lambda: groups().copy()),  # The user may edit it before the rest is read.
        cells=later(tables.cells, inference, names),
        bands=later(tables.bands, inference, names),
        ranges=later(tables.ranges, inference, names),
        likeliest_group=later(lambda: names[likeliest_group(inference)]),
        contradictions=contradictions,
        looks_reversed=later(lambda: checks.looks_reversed),
        effective_rows=support.effective_rows,
        clusters=support.design.n_clusters,
        strata=count_of(support.design.stratum),
        brier_interval=later(brier_interval, inference),
        condition=labels.condition,
        gold_labels=support.gold_labels if has_gold_labels else None,
        gold_worth=later(precision.gold_worth, inference) if has_gold_labels else None,
        unknown_outcomes=unknown_outcomes,
        standard_errors={name: rate.standard_error for name, rate in labels.estimates.items()},
        error_shares=precision.error_shares(sums),
        annotators=labels.rates() if isinstance(labels, Learner) else None,
        unmeasured=tuple(name for name, share in zip(names, unmeasured, strict=True) if share == 1),
        positive_class=labels.positive_class,
        are_amounts=labels.are_amounts,
        variation=labels.variation,
        miscalibrated_if_even=later(lambda: inference.if_even.miscalibrated),
        p_value_if_even=later(lambda: inference.if_even.p_value),
        gold_labels_needed=later(gold_labels_to_settle, inference),
        look=inference.settings.look,
        _vary=vary,
        _varying=varying,
    )


def count_of(numbers: Ints | None) -> int | None:
    """How many strata there are, from each row's number, which counts from 0."""
    return None if numbers is None else int(numbers.max()) + 1


def rows_by_group(sums: Sums, kinds: Bools) -> Floats:
    """(groups,) how many rows of these kinds have any weight."""
    has_weight = sums.coefficients.relative > 0
    return sums.by_group(sums.total((1.0 * (kinds & has_weight), COUNTED))).round()


def unmeasured_shares(sums: Sums) -> Floats:
    """(groups,) the share of each group that the regime could not use, as for want of a vote."""
    is_unused = sums.coefficients.relative == 0
    if isinstance(sums.labels, Incomplete):
        # The intervals already allow for a part of a group, so only a whole one counts.
        supported = rows_by_group(sums, ~np.asarray(sums.labels.unsupported))
        return np.asarray(
            1.0 * (supported == 0) * (rows_by_group(sums, sums.labels.unknowable) > 0)
        )
    if not is_unused.any():
        return np.zeros(len(sums.mass))
    drawn = sums.labels.drawn
    if drawn.weight is not None and drawn.repeats is None:
        weight = drawn.weight
    else:  # There are no weights, or the rows are pooled and carry their weights in their moments.
        weight = np.ones(len(is_unused))
    unused = sums.by_group(sums.total((weight * is_unused, WEIGHT)))
    total = sums.by_group(sums.total((weight, WEIGHT)))
    # Rounding makes the share exactly 1 where no row is used.
    return divided(unused, total).round(12)
