"""Keep any one row from dominating a fit."""

from dataclasses import replace

import numpy as np

from wlmc.rows import Rows

#: No row counts for more than this many times the row of this rank, from the heaviest, in its
#: sample. A few strays are cut down, and a class that was sampled thinly on purpose is not.
TIMES, RANK = 3, 6


def tempered(rows: Rows) -> Rows:
    """The same rows, with less sampling weight on any that would count for too much."""
    form, drawn = rows.labels.weighted_form(), rows.labels.drawn
    counts_for, kept = np.abs(form.weights().total), np.ones(len(rows.scores))
    if drawn.weight is not None:
        # A row may have no mass of its own, as a labeled positive has none beside unlabeled rows.
        counts_for = np.where(counts_for > 1e-9 * form.share, counts_for, form.share)
    sampling = form.sampling()
    if sampling.labeled is not None and sampling.chance is not None:
        counts_for = np.where(sampling.labeled, counts_for / sampling.chance, counts_for)
    for sample in range(len(form.sizes)):
        own = np.flatnonzero((form.sample == sample) & (counts_for > 0))
        if len(own) > RANK:
            limit = TIMES * np.partition(counts_for[own], -RANK)[-RANK]
            kept[own] = np.minimum(1, limit / counts_for[own])
    if kept.min() == 1:
        return rows
    weight = kept if drawn.weight is None else kept * drawn.weight
    return replace(rows, labels=rows.labels.drawn_by(replace(drawn, weight=weight)))
