"""Trim extreme weights, so that no one row dominates a fit.

In each sample, a row's influence is capped at 3 times that of the sixth most influential row. This
trades a little bias for much less variance. The rule by rank is our own.

References
----------
Potter (1990), A study of procedures to identify and trim extreme sampling weights, Proceedings of
the Survey Research Methods Section, American Statistical Association, for trimming in general.
"""

from dataclasses import replace

import numpy as np

from wlmc.inputs.arrays import Floats
from wlmc.inputs.classes import TOP_LABEL
from wlmc.labels import TwoPhase
from wlmc.labels.observation import ObservationModel
from wlmc.labels.rows import Rows
from wlmc.labels.two_phase.learning import PhaseCounts, with_predictions

#: The cap is `CAP_MULTIPLE` times the influence of the row of `CAP_RANK`, from the heaviest. Both
#: are judgements: up to five strays are cut down, and a class that was thinned on purpose is not.
CAP_MULTIPLE = 3
CAP_RANK = 6
#: A total weight below this share of the row's sampling weight is rounding error.
NEGLIGIBLE_MASS = 1e-9


def with_trimmed_weights(rows: Rows) -> Rows:
    """The rows, with each sampling weight dᵢ times min(1, cap / influenceᵢ).

    If no row is above its sample's cap, the same object is returned.
    """
    event = rows.event(TOP_LABEL)
    labels = event.labels
    if isinstance(labels, TwoPhase) and labels.prediction is None:
        # No weight depends on the outcome model, so the scores stand in for one.
        labels = with_predictions(labels, event.scores, PhaseCounts.of(labels))
    model = labels.weighted_model()
    design = rows.labels.drawn
    has_weights = design.weight is not None
    influence = influence_of_rows(model, has_weights)
    factor = np.ones(len(rows.scores))
    for sample in range(len(model.sizes)):
        members = np.flatnonzero((model.sample == sample) & (influence > 0))
        if len(members) > CAP_RANK:
            cap = influence_cap(influence[members], has_weights)
            factor[members] = np.minimum(1, cap / influence[members])
    if factor.min() == 1:
        return rows
    weight = factor if design.weight is None else factor * design.weight
    return replace(rows, labels=rows.labels.drawn_by(replace(design, weight=weight)))


def influence_of_rows(model: ObservationModel, has_weights: bool) -> Floats:
    """(rows,) the size of the total weight, |bᵢ|. For a gold label it is |bᵢ| / ξᵢ."""
    influence = np.abs(model.weights().total)
    if has_weights:
        # A row may have no mass of its own, as a labeled positive has none beside unlabeled rows.
        influence = np.where(influence > NEGLIGIBLE_MASS * model.share, influence, model.share)
    sampling = model.sampling()
    if sampling.labeled is not None and sampling.inclusion is not None:
        influence = np.where(sampling.labeled, influence / sampling.inclusion, influence)
    return np.asarray(influence)


def influence_cap(influence: Floats, has_weights: bool) -> float:
    """The most that any of one sample's rows may count for."""
    cap = CAP_MULTIPLE * np.partition(influence, -CAP_RANK)[-CAP_RANK]
    if has_weights:
        # A weight that rows share is a stratum's, however few of them were drawn.
        values, counts = np.unique(influence, return_counts=True)
        cap = max(cap, values[counts > 1].max(initial=0))
    return float(cap)
