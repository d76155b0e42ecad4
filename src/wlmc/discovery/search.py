"""Search for short rules that describe where the scores are off, one rule after another.

Each row has a *score* and an *information*: the first derivative, and minus the second, of its
log-likelihood in a shift of its logit. Rows with the sums S and I, and a prior N(0, τ²) on their
common shift, have

    offset = S / (I + 1/τ²),      B = ½ [τ² S² / (1 + τ² I) − log(1 + τ² I)],

where B is the log Bayes factor for that shift against none. A rule's *evidence* is its B, allowing
that the other rows may be off too, less a penalty for each condition.

A beam search adds conditions one at a time, and then chooses each again given the others. The best
rule's rows are set aside, and the search starts over. Boosted trees predict better, but their
splits are greedy and their leaves are many, so they make poor descriptions.

References
----------
Clark and Niblett (1989), The CN2 induction algorithm, for a beam search of rules. Friedman and
Fisher (1999), Bump hunting in high-dimensional data, for boxes that are refined and set aside in
turn. The evidence and the penalties are our own.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wlmc.discovery.conditions import name_conditions, range_conditions
from wlmc.discovery.rules import Condition, Rule, covered_by
from wlmc.inputs.arrays import Bools, Floats
from wlmc.models.residuals.features import Encoded, Feature
from wlmc.models.residuals.likelihood import log_bayes_factor
from wlmc.progress import progress

#: The most conditions in a rule. A judgement of what is still easy to read.
MOST_CONDITIONS = 3
#: How many rules of each length are extended. A judgement: each costs a pass over every feature.
BEAM_WIDTH = 3
#: Two rules may share this much of the smaller one's rows. A judgement of when they are two faults.
MOST_OVERLAP = 0.25
#: τ², the prior variance of a rule's offset in the logit. A judgement: it allows for large faults,
#: and keeps a few odd rows from being a group.
OFFSET_PRIOR_VARIANCE = 1.0
#: The log Bayes factor that the rows outside a rule need before they count as off too. A judgement.
PENALTY_FOR_THE_REST = 2.0


@dataclass(frozen=True)
class CandidateRule:
    """A rule, with its ``evidence`` on the log scale and its rows' ``offset`` in the logit."""

    rule: Rule
    evidence: float
    offset: float


def offset_evidence(score: Floats, information: Floats) -> Floats:
    """B, for rows with these sums."""
    return log_bayes_factor(score, information, OFFSET_PRIOR_VARIANCE)


def offset_of(score: Floats, information: Floats) -> Floats:
    """The posterior mean of the shift in the logit, for rows with these sums."""
    return score / (information.clip(0) + 1 / OFFSET_PRIOR_VARIANCE)


def best_first(candidates: Iterable[CandidateRule]) -> list[CandidateRule]:
    return sorted(candidates, key=lambda candidate: -candidate.evidence)


def best_of(candidates: Iterable[CandidateRule]) -> CandidateRule:
    return max(candidates, key=lambda candidate: candidate.evidence)


def search_rules(
    rows: Encoded, score: Floats, information: Floats, most: int
) -> list[CandidateRule]:
    """Up to ``most`` rules. The search stops after the first whose evidence is below 0.

    That last rule is likelier false than real, but it is kept, since the held-out rows may yet
    confirm it.
    """
    kept: list[CandidateRule] = []
    for _ in progress("Searching for rules", range(most), unit="rules"):
        search = RuleSearch(rows, score, information)
        best = search.best()
        if best is None:
            break
        separate = search.apart_from(kept, best)
        if separate is not None:
            kept.append(separate)
        if best.evidence < 0:
            break
        outside = ~search.inside((separate or best).rule)
        score = score * outside
        information = information * outside
    return kept


class RuleSearch:
    """The search for one rule.

    ``score`` and ``information`` are each row's, and are 0 on rows that an earlier rule covers.
    """

    def __init__(self, rows: Encoded, score: Floats, information: Floats) -> None:
        self.rows = rows
        self.score = score
        self.information = information
        self.total_score = score.sum()
        self.total_information = information.sum()
        #: The penalty of each condition that has been chosen so far.
        self.penalties: dict[Condition, float] = {}
        self._extensions: dict[frozenset[Condition], list[CandidateRule]] = {}

    def best(self) -> CandidateRule | None:
        """The best rule of any length, or None if no rule's rows are worse than the rest."""
        beam = self.extensions(())[:BEAM_WIDTH]
        if not beam:
            return None
        finalists = list(beam)
        for _ in range(MOST_CONDITIONS - 1):
            beam = self.next_beam(beam)
            if beam:
                finalists.append(self.refined(beam[0]))
        best = best_of(finalists)
        return best if np.isfinite(best.evidence) else None

    def next_beam(self, beam: list[CandidateRule]) -> list[CandidateRule]:
        """The best rules with one more condition. No two are on the same set of features."""
        longer = best_first(
            candidate for parent in beam for candidate in self.extensions(parent.rule)[:BEAM_WIDTH]
        )
        best_by_features = {}
        for candidate in reversed(longer):  # So a better one replaces a worse.
            features = frozenset(condition.position for condition in candidate.rule)
            best_by_features[features] = candidate
        return best_first(best_by_features.values())[:BEAM_WIDTH]

    def refined(self, candidate: CandidateRule) -> CandidateRule:
        """Each condition but the newest is in turn kept, dropped or replaced, given the others."""
        for condition in candidate.rule[:-1]:
            others = tuple(kept for kept in candidate.rule if kept != condition)
            if not others:
                continue
            options = [candidate, self.judged(others)]
            if len(others) < MOST_CONDITIONS:
                options += self.extensions(others)[:1]
            candidate = best_of(options)
        return candidate

    def extensions(self, rule: Rule) -> list[CandidateRule]:
        """The rule with the best condition on each feature that it does not use, the best first."""
        key = frozenset(rule)
        if key not in self._extensions:
            self._extensions[key] = best_first(self._extend_by_each_feature(rule))
        return self._extensions[key]

    def _extend_by_each_feature(self, rule: Rule) -> Iterator[CandidateRule]:
        inside = np.flatnonzero(self.inside(rule) & (self.information > 0))
        row_score = self.score[inside]
        row_information = self.information[inside]
        used = {condition.position for condition in rule}
        rule_penalty = sum(self.penalties[condition] for condition in rule)
        feature_penalty = np.log(len(self.rows.features))

        for position, feature in enumerate(self.rows.features):
            if position in used:
                continue
            bins = self.rows.bins[position].take(inside).astype(np.intp)
            bin_score = np.bincount(bins, row_score, feature.n_bins).astype(float)
            bin_information = np.bincount(bins, row_information, feature.n_bins).astype(float)
            allowed, penalties = conditions_on(feature, bin_score, bin_information)
            if not len(allowed):
                continue

            # One product, in single precision for speed, gives every condition's two sums.
            by_bin = np.array([bin_score, bin_information], dtype=np.float32)
            score, information = (by_bin @ allowed.T).astype(float)
            evidence = self.evidence(score, information) - penalties
            best = int(evidence.argmax())

            best_bins = frozenset(np.flatnonzero(allowed[best]).tolist())
            condition = Condition(position, feature, best_bins)
            self.penalties[condition] = penalties[best] + feature_penalty
            yield CandidateRule(
                rule=(*rule, condition),
                evidence=evidence[best] - feature_penalty - rule_penalty,
                offset=float(offset_of(score[best], information[best])),
            )

    def evidence(self, score: Floats, information: Floats) -> Floats:
        """The log Bayes factor for rows with these sums having an offset of their own.

        With P the `PENALTY_FOR_THE_REST`, it is

            B(these rows) + max(B(the rest) − P, 0) − max(B(all rows) − P, 0).

        So a fault that everyone shares is evidence for no rule. It is −∞ unless these rows are
        further off than the rest.
        """
        rest_score = self.total_score - score
        rest_information = self.total_information - information
        for_these = offset_evidence(score, information)
        for_rest = (offset_evidence(rest_score, rest_information) - PENALTY_FOR_THE_REST).clip(0)
        for_all = offset_evidence(self.total_score, self.total_information)
        for_all = (for_all - PENALTY_FOR_THE_REST).clip(0)

        rest_offset = offset_of(rest_score, rest_information)
        is_worse = np.abs(offset_of(score, information)) > np.abs(rest_offset)
        return np.where(is_worse, for_these + for_rest - for_all, -np.inf)

    def inside(self, rule: Rule) -> Bools:
        return covered_by(rule, self.rows)

    def judged(self, rule: Rule) -> CandidateRule:
        """Any rule's evidence and offset. A condition that was not searched for has no penalty."""
        inside = self.inside(rule)
        score = self.score[inside].sum()
        information = self.information[inside].sum()
        penalty = sum(self.penalties.get(condition, 0) for condition in rule)
        evidence = float(self.evidence(score, information)) - penalty
        return CandidateRule(rule, evidence, float(offset_of(score, information)))

    def apart_from(
        self, earlier: Sequence[CandidateRule], candidate: CandidateRule
    ) -> CandidateRule | None:
        """The candidate, kept clear of the earlier rules, or None if it cannot be.

        If it overlaps one too much, it gains the opposite of one of the earlier rules' conditions.
        """
        earlier_rows = [self.inside(other.rule) for other in earlier]

        def is_apart(rule: Rule) -> bool:
            inside = self.inside(rule)
            return bool(inside.any()) and all(
                (inside & other).sum() <= MOST_OVERLAP * min(inside.sum(), other.sum())
                for other in earlier_rows
            )

        if is_apart(candidate.rule):
            return candidate
        opposites = [condition.opposite() for other in earlier for condition in other.rule]
        narrowed = [with_condition(candidate.rule, opposite) for opposite in opposites]
        options = [self.judged(rule) for rule in narrowed if rule is not None and is_apart(rule)]
        if not options:
            return None
        # The added condition may have no penalty, so it must not raise the evidence.
        best = best_of(options)
        return replace(best, evidence=min(best.evidence, candidate.evidence))


def conditions_on(feature: Feature, score: Floats, information: Floats) -> tuple[Floats, Floats]:
    """The (conditions, bins) to try on a feature whose bins have these sums, and the penalties."""
    if feature.is_number:
        return range_conditions(feature.n_bins, feature.column.has_missing)
    return name_conditions(score, information, offset_of(score.sum(), information.sum()))


def with_condition(rule: Rule, added: Condition) -> Rule | None:
    """The rule and one more condition, which merges with any that it has on the same feature.

    It is None if that makes too many conditions, or a range of numbers with a hole in it.
    """
    others = tuple(condition for condition in rule if condition.position != added.position)
    if len(others) >= MOST_CONDITIONS:
        return None
    on_same_feature = [condition.bins for condition in rule if condition.position == added.position]
    merged = replace(added, bins=added.bins.intersection(*on_same_feature))
    value_bins = [number for number in merged.bins if number < merged.missing_bin]
    if added.feature.is_number and value_bins and np.ptp(value_bins) >= len(value_bins):
        return None
    return (*others, merged)
