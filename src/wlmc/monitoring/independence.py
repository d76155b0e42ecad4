"""Refuse rows that would count as new evidence though they are none."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from wlmc.auditing.repeats import COPIES, Ties
from wlmc.errors import InputError
from wlmc.monitoring.batches import Observations
from wlmc.monitoring.ledger import Entry
from wlmc.monitoring.marks import mixed, row_keys

#: Rows are an earlier batch's if new ones would match so many of those with less than this chance.
BY_LUCK = 1e-9
#: A small batch is taken to have this many more tied rows, since it can lack ties by luck.
SPARE_TIES = 10


def check_copies(rows: Observations, which: str) -> None:
    """The audit's own check, for rows that a join has repeated."""
    ties = Ties.of(rows.scores, rows.labels) if rows.cluster is None else None
    if ties is not None and (found := ties.contradiction()):
        cause = f"in {which}: {found} Or give each row's identifier, and it counts once"
        raise InputError("scores", cause)


def tied_share(rows: Observations) -> float:
    """Good and Turing's estimate of the chance that a new row would equal one of these."""
    tied = pd.Index(rows.keys).duplicated(keep=False).sum()
    return float((tied + SPARE_TIES) / (len(rows) + SPARE_TIES))


def check_overlap(rows: Observations, name: str, entries: Sequence[Entry]) -> None:
    """Refuse rows among which some of an earlier batch's are, as in a rolling export."""
    entries = [e for e in entries if len(e.sample) and (rows.ids is None or not len(e.ids))]
    if not entries:
        return
    sample = pd.Index(np.concatenate([entry.sample for entry in entries]))
    sizes = np.array([len(entry.sample) for entry in entries])
    # Samples hold only low marks, so most of a large batch need not be looked up.
    own, flipped = mixed(rows.keys), mixed(row_keys(rows.scores, 1 - rows.observed))
    if not (agrees := sample.isin(own[own <= sample.max()])).any():
        return
    # People who are scored alike again, and have new outcomes, often differ in their labels.
    differs = sample.isin(flipped[flipped <= sample.max()]) & ~agrees
    same, other = (
        np.add.reduceat(x.astype(int), sizes.cumsum() - sizes) for x in (agrees, differs)
    )
    chance = tied_share(rows)
    is_too_many = bdtrc(same - 1, sizes, chance) < BY_LUCK
    is_copied = is_too_many & (other <= COPIES * same + chance * (sizes - same))
    if is_copied.any():
        raise InputError(
            "ids",
            f"is needed. Batch {name} repeats rows of batch {entries[is_copied.argmax()].name}, "
            "which would count twice. Give only the new rows. Or give each row's identifier or "
            "time, from a monitor's first batch on",
        )


def check_new_clusters(rows: Observations, name: str, entries: Sequence[Entry]) -> None:
    if rows.cluster_marks is None or not entries:
        return
    earlier = np.concatenate([entry.clusters for entry in entries])
    if returned := pd.Index(earlier).isin(rows.cluster_marks).sum():
        raise InputError(
            "fresh_clusters",
            f"is needed, as {returned:,} clusters of batch {name} were in earlier batches. One "
            "that stays high or low would raise a false alarm. State it if each batch numbers its "
            "clusters afresh, or if a cluster's luck does not last from batch to batch. Otherwise "
            "give each cluster's rows in one batch only",
        )
