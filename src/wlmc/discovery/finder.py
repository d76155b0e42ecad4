"""`find_groups`: search on half of the rows, and confirm on the other half.

1. `halved` splits the rows, keeping clusters and pairs whole.
2. `searched` learns from one half: some rules, and a prediction of each logit's error.
3. `p_value_along` tests that one prediction on the held-out half. This is the verdict.
4. An audit of the held-out half gives each rule's gap, with limits that hold for all at once.
   `distinct_rules` drops the rules that only borrow their gap from other rows.

Nothing that is tested was chosen with the held-out labels, so the search needs no correction.
"""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from wlmc import inputs
from wlmc.auditing.auditor import audit_rows
from wlmc.auditing.settings import AuditSettings
from wlmc.calibration.holdout import held_out
from wlmc.calibration.logits import logits
from wlmc.calibration.trimming import with_trimmed_weights
from wlmc.discovery.amounts import likelihood_of_amounts
from wlmc.discovery.confirming import in_steps, p_value_along
from wlmc.discovery.result import TOO_HIGH, TOO_LOW, FoundGroups
from wlmc.discovery.rules import Rule, covered_by, members_of, name_of
from wlmc.discovery.search import CandidateRule, search_rules
from wlmc.errors import AssumptionWarning, InputError
from wlmc.inputs.arrays import Bools, ColumnLike, Floats, Ints, TableLike
from wlmc.inputs.groups import Grouped, Members
from wlmc.labels import Batch, Supervision, TwoPhase
from wlmc.labels.leaks import leak_warnings, leaking_columns
from wlmc.labels.learning import learned
from wlmc.labels.rows import Rows
from wlmc.labels.two_phase.learning import LEAST_GOLD, checked_rows
from wlmc.models.regression.threads import one_thread, side_by_side
from wlmc.models.residuals.features import Encoded, checked_features
from wlmc.models.residuals.likelihood import ChangeLikelihood, RowLikelihood, with_imputed_labels
from wlmc.models.residuals.model import ResidualModel
from wlmc.stats.marginals import divided
from wlmc.views.wording.audit import hints

#: The fewest rows, and the fewest clusters or pairs. Each half needs folds to learn from, and a
#: variance to be tested by. The numbers are judgements.
LEAST_ROWS = 100
LEAST_UNITS = 10
#: The most rules that may be asked for. A judgement: each costs a search, and few people read more.
MOST_RULES = 20
#: The share of the held-out rows, at each end of the prediction, that is reported as suspected. A
#: tenth, as in the usual tables by decile.
SUSPECTED_SHARE = 0.1
#: To the search, a score of exactly 0 or 1 lies this far from it, since at the end itself the
#: likelihood of a weak label has no slope. The distance is a judgement.
HARD_SCORE_MARGIN = 0.01
#: The held-out audit has `audit`'s usual number of draws, or for a strict level, enough for
#: `TAIL_DRAWS` to lie beyond the critical value. `STRICTEST_LEVEL` then limits them to 200,000.
USUAL_DRAWS = 2_000
TAIL_DRAWS = 20
STRICTEST_LEVEL = 0.9999


def find_groups(
    scores: ColumnLike,
    labels: Supervision,
    features: TableLike,
    *,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    lonely_strata: str = "refuse",
    max_groups: int = 5,
    level: float = 0.95,
    random_state: int = 0,
) -> FoundGroups:
    """Search raw features for where the scores are wrong, and describe those rows by short rules.

    Half of the rows are searched. The verdict, and every size, gap and interval, come from the
    other half. A cluster or a pair is never divided between the halves.

    Parameters
    ----------
    scores : column
        In [0, 1], or `Logits` or `Amounts`. They must not have been fitted or corrected on these
        rows.
    labels : Supervision
        What is known of each row, such as `Clean`, `Gold` or `PU`.
    features : table
        Up to 1,000 columns of numbers, or of up to 1,000 names. Gaps are allowed. Numbers are cut
        into ranges, so give codes as text or as categories.
    sample_weight, clusters, strata : column, optional
        How the rows were drawn, as in `audit`.
    lonely_strata : str
        As in `audit`.
    max_groups : int
        The most rules to look for, up to 20.
    level : float
        The confidence of the intervals and of the verdict.
    random_state : int
        The seed of the split. Trying several until a fault is found voids the ``level``.

    Returns
    -------
    FoundGroups
        The verdict, and the rules that the held-out rows confirm.

    Examples
    --------
    >>> import numpy as np, wlmc
    >>> rng = np.random.default_rng(0)
    >>> people = {"age": rng.integers(20, 80, 8000), "site": rng.choice(["north", "south"], 8000)}
    >>> rate = np.where((people["age"] > 61) & (people["site"] == "north"), 0.7, 0.3)
    >>> found = wlmc.find_groups(np.full(8000, 0.3), wlmc.Clean(rng.random(8000) < rate), people)
    >>> found.status, found.groups["group"].tolist()
    ('miscalibrated', ['age > 61 and site = north'])
    """
    settings = AuditSettings.checked(level=level, random_state=random_state, draws=draws_for(level))
    if inputs.whole_number("max_groups", max_groups, least=1) > MOST_RULES:
        raise InputError("max_groups", f"is {max_groups}, and the limit is {MOST_RULES}")
    rows = Rows.checked(
        scores,
        labels,
        groups=None,
        sample_weight=sample_weight,
        clusters=clusters,
        strata=strata,
        lonely_strata=lonely_strata,
    )
    rows.binary("find_groups")
    frame = checked_features(features, scores=scores, labels=labels)
    result = search_and_confirm(rows, frame, max_groups, settings)
    for message in result.warnings:
        warnings.warn(message, AssumptionWarning, stacklevel=2)
    return result


def draws_for(level: float) -> int:
    """How many draws make the null of the held-out audit."""
    if inputs.fraction("level", level) > STRICTEST_LEVEL:
        raise InputError("level", f"must be at most {STRICTEST_LEVEL}, but got {level}")
    return max(USUAL_DRAWS, round(TAIL_DRAWS / (1 - level)))


@one_thread()
def search_and_confirm(
    rows: Rows, frame: pd.DataFrame, most: int, settings: AuditSettings
) -> FoundGroups:
    """`find_groups`, for checked input, and with no warning raised."""
    settings = settings.for_labels(rows.labels)
    prepared, features = side_by_side(
        lambda: (halved(rows, settings.random_state), with_learned_labels(rows)),
        partial(Encoded.of, frame),
    )
    is_held, all_rows = prepared
    seen = np.flatnonzero(~is_held)
    held = np.flatnonzero(is_held)
    checked = features, rows.scores, all_rows.labels.weights(), units_of(rows)
    found, leaks = side_by_side(
        partial(searched, rows, features, seen, held, most),
        partial(leaking_columns, *checked, rows.labels.outcome_law),
    )
    candidates, predicted = found

    held_rows = rows[held]
    proposed = {name_of(candidate.rule): candidate.rule for candidate in candidates}
    members = members_of(proposed, frame.iloc[held])
    groups = members.assign(**suspected(predicted))
    held_audit = audit_rows(replace(held_rows, groups=groups), settings)

    batch = batch_to_test(held_rows, members)
    direction = in_steps(predicted, batch.labels.drawn.weight)
    p_value = p_value_along(batch, direction)
    p_value_if_even = p_value
    if batch.labels.varies:
        even_batch = replace(batch, labels=batch.labels.with_variation(1))
        p_value_if_even = p_value_along(even_batch, direction)
    distinct = distinct_rules(candidates, members, batch, settings.level)

    # The checks of the rows and of the assumptions involve no search, so they use all the rows.
    overall = audit_rows(all_rows, settings)
    cautions = (*leak_warnings(leaks), *features.cautions(), *hints(overall))
    return FoundGroups.of(p_value, p_value_if_even, distinct, held_audit, overall, leaks, cautions)


def halved(rows: Rows, random_state: int) -> Bools:
    """(rows,) which are held out. It refuses too few rows, clusters or gold labels to share."""
    why = "since half are searched and half confirm"
    weight = rows.labels.drawn.weight
    counted = np.ones(len(rows.scores), dtype=bool) if weight is None else weight > 0
    if counted.sum() < LEAST_ROWS:
        raise InputError("scores", f"has {counted.sum()} rows, and needs {LEAST_ROWS}, {why}")
    unit = units_of(rows)
    if unit is not None and len(np.unique(unit[counted])) < LEAST_UNITS:
        raise InputError("clusters", f"at least {LEAST_UNITS} are needed, {why}")
    if isinstance(rows.labels, TwoPhase):
        gold_labels = len(checked_rows(rows.labels))
        if gold_labels < 2 * LEAST_GOLD:
            cause = f"has {gold_labels} {rows.labels.label_name}, and needs {2 * LEAST_GOLD}, {why}"
            raise InputError("y", cause)

    is_held = held_out(rows, 0.5, random_state, "confirming")
    if isinstance(rows.labels, TwoPhase):
        for half in (is_held, ~is_held):
            if len(checked_rows(rows.labels[half])) < LEAST_GOLD:
                raise InputError("y", f"has {rows.labels.label_name} in too few clusters, {why}")
    return is_held


def units_of(rows: Rows) -> Ints | None:
    """Each row's independent unit, which is its cluster or pair. None if the rows are the units."""
    return rows.labels.drawn.with_pairs(rows.labels.pair_numbers()).cluster


def with_learned_labels(rows: Rows) -> Rows:
    """`Gold` learns from these rows alone, so that neither half knows the other's labels."""
    return replace(rows, labels=learned(rows.labels, rows.scores, Grouped.of(rows.groups)))


def searched(
    rows: Rows, features: Encoded, seen: Ints, held: Ints, most: int
) -> tuple[list[CandidateRule], Floats]:
    """Learn from the ``seen`` rows: some rules, and how far each ``held`` row's logit is too low.

    The prediction is the residual model's, plus half of each rule's offset times the probability
    expit(evidence) that the rule is real. Trees smooth over a rule's edges, and this sharpens them.
    The half is a judgement, since the trees have already learned some of the offset.
    """
    seen_rows = rows[seen]
    seen_features = features[seen]
    held_features = features[held]
    all_logits = logits_to_search(rows)
    seen_logits = all_logits[seen]

    likelihood = likelihood_to_search(seen_rows, seen_logits)
    candidates = rules_by(likelihood, seen_features, most)
    if isinstance(seen_rows.labels, TwoPhase) and candidates:
        # A cheap label's own errors look like faults, until the outcome model is told where to
        # look for them. So it learns again with the rules as groups, and the search is repeated.
        groups = groups_of_rules(candidates, seen_features)
        likelihood = likelihood_to_search(replace(seen_rows, groups=groups), seen_logits)
        candidates = rules_by(likelihood, seen_features, most)

    units = units_of(seen_rows)
    model = ResidualModel.cross_fitted(seen_features, seen_logits, likelihood, units)[0]
    predicted = model.predict(held_features, all_logits[held])
    for candidate in candidates:
        inside = covered_by(candidate.rule, held_features)
        predicted += inside * expit(candidate.evidence) * candidate.offset / 2
    return candidates, predicted


def logits_to_search(rows: Rows) -> Floats:
    scores = rows.scores
    if rows.are_amounts:
        return rows.labels.outcome_law.link(scores)
    is_hard = (scores == 0) | (scores == 1)
    softened = scores.clip(HARD_SCORE_MARGIN, 1 - HARD_SCORE_MARGIN)
    return logits(np.where(is_hard, softened, scores))


def likelihood_to_search(rows: Rows, score_logits: Floats) -> ChangeLikelihood:
    """Each row's likelihood, with trimmed weights, and for `Gold` with imputed labels.

    Both add bias and remove noise. That can only change the power, as the test uses neither.
    """
    labels = with_trimmed_weights(with_learned_labels(rows)).labels
    if rows.are_amounts:
        return likelihood_of_amounts(rows.scores, labels)
    return RowLikelihood.of(with_imputed_labels(labels.weighted_model().likelihood()), score_logits)


def rules_by(likelihood: ChangeLikelihood, features: Encoded, most: int) -> list[CandidateRule]:
    """Search from the rows' scores and informations, over the dispersion as a quasi-likelihood."""
    unchanged = likelihood.unchanged()
    dispersion = unchanged.dispersion()
    score = unchanged.score.astype(float) / dispersion
    information = unchanged.information.astype(float) / dispersion
    return search_rules(features, score, information, most)


def groups_of_rules(candidates: list[CandidateRule], rows: Encoded) -> Members:
    """A group for each rule, for each of its conditions, and for each name that one lists."""
    conditions = [condition for candidate in candidates for condition in candidate.rule]
    single_names = []
    for condition in conditions:
        if not condition.feature.is_number:
            # The listed names are those of "one of" or of "none of", whichever are fewer.
            listed = min(condition.bins, condition.opposite().bins, key=len)
            single_names += [replace(condition, bins=frozenset([name])) for name in sorted(listed)]

    rules = [candidate.rule for candidate in candidates]
    rules += [(condition,) for condition in conditions + single_names]
    distinct = dict.fromkeys(rules)
    return Members({str(number): covered_by(rule, rows) for number, rule in enumerate(distinct)})


def suspected(predicted: Floats) -> dict[str, Bools]:
    """Two groups: the rows whose scores are most suspected to be too low, and to be too high."""
    low, high = np.quantile(predicted, [SUSPECTED_SHARE, 1 - SUSPECTED_SHARE])
    return {
        TOO_LOW: (predicted >= high) & (predicted > 0),
        TOO_HIGH: (predicted <= low) & (predicted < 0),
    }


def batch_to_test(rows: Rows, members: pd.DataFrame) -> Batch:
    """The held-out rows as one group. `Gold` learns from them in the groups that were proposed."""
    labels = with_learned_labels(replace(rows, groups=members)).labels
    return Batch(rows.scores, labels, Grouped.of_everyone(len(labels)).membership)


def distinct_rules(
    candidates: list[CandidateRule], members: pd.DataFrame, held: Batch, level: float
) -> dict[str, Rule]:
    """The rules whose gap is their own, and not borrowed from an earlier rule or from everyone.

    Each is tested on the ``held`` rows that no kept rule covers, for the sign that the search saw.

    - Once a rule has been kept, a later one must be off in those rows of its own.
    - The first to be kept, and any with evidence below 0, must be further off than the other rows.
      A later rule with good evidence is spared that, since it may be all the rows that are left.
    """
    law = held.labels.outcome_law
    information = np.abs(held.labels.weights().total) * law.information(held.scores)
    kept: dict[str, Rule] = {}
    uncovered = np.ones(len(members), dtype=bool)
    for candidate, name in zip(candidates, members.columns, strict=True):
        inside = members[name].to_numpy() & uncovered
        directions = []
        if kept:
            directions.append(inside * 1.0)
        if not kept or candidate.evidence < 0:
            # Centring makes the statistic blind to an offset that all the uncovered rows share.
            share = divided(information @ inside, information @ uncovered)
            directions.append(inside - uncovered * share)
        p_values = (p_value_along(held, candidate.offset * direction) for direction in directions)
        if all(p_value <= 1 - level for p_value in p_values):
            kept[name] = candidate.rule
            uncovered = uncovered & ~inside
    return kept
