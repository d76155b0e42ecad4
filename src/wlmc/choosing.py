"""Which rows to check, for a budget of gold labels."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from wlmc import inputs
from wlmc.arrays import Bools, ColumnLike, Floats, Ints, TableLike
from wlmc.errors import InputError
from wlmc.groups import Membership, find_groups
from wlmc.labels import Gold
from wlmc.labels.gold.signals import Signal, read_signals
from wlmc.randomness import stream
from wlmc.rows import checked_rows

#: The share of the budget that is spread evenly, so that a wrong guess cannot cost much.
EVEN_SHARE = 0.5
#: Each group is due this many labels, or fewer if all groups' dues would pass this share of them.
GROUP_LABELS, GROUPS_SHARE = 20, 0.5
#: Without labels, a signal's errors are read off this share of the lowest and highest scores.
ENDS = 0.1
#: And it is taken to err at least this often, and to miss at most this share of the positives.
LEAST_ERROR, MOST_MISSED = 0.003, 0.3


def choose_rows(
    scores: ColumnLike,
    signals: TableLike | None = None,
    groups: TableLike | None = None,
    *,
    budget: int,
    y: ColumnLike | None = None,
    chance: ColumnLike | None = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """Draw the rows to label: more often where the label is in doubt, and in small groups.

    Parameters
    ----------
    scores : column
        The model's scores, in [0, 1].
    signals : column or table, optional
        The cheap signals, as in `Gold`.
    groups : table, optional
        The group columns, as in `audit`.
    budget : int
        How many new rows to choose.
    y, chance : column, optional
        The labels of a first round and their chances, as in `Gold`, to learn from.
    random_state : int
        The seed of the draw, which also depends on the order of the rows.

    Returns
    -------
    DataFrame
        A row for each score. ``chosen`` marks the rows to label now. ``chance`` is each row's
        chance of a label in any round: give it to `Gold` with the labels of all rounds.

    Examples
    --------
    >>> import numpy as np, wlmc
    >>> plan = wlmc.choose_rows(np.linspace(0, 1, 1000), budget=100)
    >>> int(plan["chosen"].sum()), round(float(plan["chance"].sum()))
    (100, 100)
    """
    index = inputs.check_aligned({"scores": scores, "signals": signals, "groups": groups, "y": y})
    array, frame = checked_rows(scores, groups, chance=chance)
    grouped, budget = find_groups(frame), inputs.whole_number("budget", budget, least=1)
    rng = stream(inputs.whole_number("random_state", random_state, least=0), "choose rows")
    if y is None:
        if chance is not None:
            raise InputError("chance", "belongs to a first round, so it needs that round's labels")
        guess = unlabeled_guess(array, *read_signals("signals", signals, len(array)))
        earlier, done = np.zeros(len(array)), np.zeros(len(array), dtype=bool)
    else:
        first = Gold(y, signals, chance).given(array, grouped)
        if found := first.contradictions():
            raise InputError("y", found[0].rstrip("."))
        guess, earlier, done = first.form().guess, first.chance, first.checked
    if budget > (left := int((~done).sum())):
        raise InputError("budget", f"is {budget:,}, but only {left:,} rows have no label")

    wanted = ideal_chances(guess, grouped.membership, budget + int(done.sum()))
    # A row that the first round has over-served keeps a trace, so that any budget can be spent.
    shortfall = np.maximum(wanted - earlier, wanted / 100) / np.maximum(1 - earlier, 1e-12)
    now = np.minimum(shortfall * scale_for(shortfall[~done], budget), 1)
    chosen = np.zeros(len(array), dtype=bool)
    chosen[~done] = systematic_sample(now[~done], rng)
    return pd.DataFrame({"chosen": chosen, "chance": earlier + (1 - earlier) * now}, index)


def unlabeled_guess(scores: Floats, signals: list[Signal], levels: Ints) -> Floats:
    """By Bayes's rule, with each numeric signal read as a vote."""
    columns = zip(signals, levels.T, strict=True)
    found = [
        own for signal, level in columns if (own := evidence(scores, signal, level)) is not None
    ]
    logits = logit(scores.clip(1e-6, 1 - 1e-6))
    if len(found) > 1:
        # Signals err together. k of them with a mean correlation ρ count as k / (1 + (k − 1)ρ).
        redundancy = max(np.corrcoef(found).sum() / len(found), 1)
        return np.asarray(expit(logits + np.sum(found, axis=0) / redundancy))
    return np.asarray(expit(logits + sum(found)))


def evidence(scores: Floats, signal: Signal, level: Ints) -> Floats | None:
    """Each row's log likelihood ratio, or None for a signal that hardly follows the score.

    A vote's false positives are at most its 1s among the lowest scores, and likewise its misses.
    """
    if signal.values is None or len(signal.values) < 2:
        return None
    present, value = level < len(signal.values), np.append(signal.values, 0)[level]
    lowest, highest = np.quantile(scores, [ENDS, 1 - ENDS])
    ends = [present & (scores <= lowest), present & (scores >= highest)]
    if not all(end.any() for end in ends):
        return None
    vote = value > (signal.values[0] + signal.values[-1]) / 2
    at_low, at_high = (vote[end].mean() for end in ends)
    if at_high < at_low:
        vote, at_low, at_high = ~vote, 1 - at_low, 1 - at_high
    if at_high <= 2 * at_low and 1 - at_low <= 2 * (1 - at_high):
        return None
    false, missed = (
        np.clip(at_low, LEAST_ERROR, 0.5),
        np.clip(1 - at_high, LEAST_ERROR, MOST_MISSED),
    )
    return np.asarray(present * np.log(np.where(vote, (1 - missed) / false, missed / (1 - false))))


def ideal_chances(guess: Floats, members: Membership, labels: int) -> Floats:
    """In proportion to the label's standard deviation (Neyman), with each group given its due."""
    doubt = np.sqrt(guess * (1 - guess)) + 1e-9
    wanted = (1 - EVEN_SHARE) * doubt / doubt.mean() + EVEN_SHARE
    sizes = members.sizes()
    groups_of_a_row = max(sizes[1:].sum() / sizes[0], 1)
    due = np.minimum(sizes, min(GROUP_LABELS, GROUPS_SHARE * labels * groups_of_a_row / len(sizes)))
    for _ in range(5):
        chance = np.minimum(wanted * scale_for(wanted, labels), 1)
        expected = members.sum_patterns(np.bincount(members.pattern, chance))
        raised = np.ones(members.n_patterns)
        for group in np.flatnonzero(expected < due):
            inside = members.only([int(group)]).indicator(slice(None))[0]
            raised[inside] = np.maximum(raised[inside], due[group] / expected[group])
        wanted = chance * raised[members.pattern]
    return np.minimum(wanted * scale_for(wanted, labels), 1)


def scale_for(sizes: Floats, total: int) -> float:
    """The factor that makes these add up to the total, when none may then pass 1."""
    factor, capped = total / sizes.sum(), 0
    while capped < (now := int((sizes * factor >= 1).sum())) < len(sizes):
        factor, capped = (total - now) / sizes[sizes * factor < 1].sum(), now
    return float(factor)


def systematic_sample(chance: Floats, rng: np.random.Generator) -> Bools:
    """Exactly Σ chance rows, each by its own chance: a comb over the rows in a random order."""
    order, chosen = rng.permutation(len(chance)), np.zeros(len(chance), dtype=bool)
    ends = chance[order].cumsum()
    teeth = rng.random() + np.arange(round(ends[-1]))
    chosen[order[np.searchsorted(ends, teeth).clip(max=len(ends) - 1)]] = True
    return chosen
