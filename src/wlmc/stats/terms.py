"""What each row adds to the sums, and how much evidence all the rows hold."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wlmc.arrays import Bools, Floats, Ints
from wlmc.labels import Parameters, Sampling, Supervision, Weights
from wlmc.labels.design import Design, effective_count, totals_by
from wlmc.labels.forms import unbounded_extremes

#: One row dominates if it holds this share of all the mass, and this many times the mean of the
#: others in its sample.
DOMINANT_SHARE, DOMINANT_TIMES = 0.05, 50


@dataclass(frozen=True)
class Support:
    """The few facts about the whole sample that inference needs beside the sums.

    Attributes
    ----------
    sampling : the regime's own. Only its extremes and ranges are read.
    rows, effective_rows : how many have any weight, and how many equal rows they are worth.
    clusters, strata : how many there are, or None if there are none. Pairs are clusters.
    freedom : the degrees of freedom of a variance.
    heaviest : the sampling weight of the heaviest unit, where that of an average row is 1.
    outside_variance : (parameters,) the part of each one's variance that is from other data.
    gold_labels : how many rows have a label, where only some do.
    dominant : the share of the population that one row stands for, if that is far too much.
    widening : what the rows' own noise is multiplied by. Estimated rates set the scale of that
        noise, and where they happen to make it small, a sparse cell would look significant.
    """

    sampling: Sampling
    rows: int
    effective_rows: float
    clusters: int | None
    strata: int | None
    freedom: float
    heaviest: float
    outside_variance: Floats
    gold_labels: int | None
    dominant: float | None
    widening: float


@dataclass(frozen=True)
class Terms:
    """Each row's score, weights, sampling weight, chance of a label, parameters and unit.

    ``unit`` numbers the independent units, and ``stratum`` has an entry for each of them. Both
    are None if the rows are one stratum of independent rows.
    """

    scores: Floats
    weights: Weights
    relative: Floats
    chance: Floats | None
    parameters: Parameters
    unit: Ints | None
    stratum: Ints | None
    support: Support

    @classmethod
    def of(cls, scores: Floats, labels: Supervision, by_unit: bool = False) -> Self:
        """``by_unit`` numbers the units even if each is one row."""
        form = labels.weighted_form()
        sampling, weights, relative = form.sampling(), form.weights(), form.relative
        parameters = labels.parameters(form, weights)
        if labels.movable:
            # A count of labels takes its rates as exact.
            sampling = replace(sampling, countable=False, squared_ranges=(np.inf,))
        design = labels.drawn.with_pairs(sampling.pair)
        by_unit = by_unit or design.cluster is not None or design.stratum is not None
        unit, stratum = design.units(len(scores)) if by_unit else (None, None)
        labeled, size = sampling.labeled, np.abs(weights.total)
        support = Support(
            sampling,
            rows=int(np.count_nonzero(relative)),
            effective_rows=effective_count(relative),
            clusters=None if design.cluster is None else int(design.cluster.max()) + 1,
            strata=None if design.stratum is None else int(design.stratum.max()) + 1,
            freedom=degrees_of_freedom(design, sampling, relative),
            heaviest=float((relative if unit is None else np.bincount(unit, relative)).max()),
            outside_variance=parameters.variance,
            gold_labels=None if labeled is None else int(np.count_nonzero(relative[labeled])),
            dominant=dominant_share(size, size, size > 0, sampling.sample),
            widening=1 + labels.doubt_of_scale(),
        )
        return cls(scores, weights, relative, sampling.chance, parameters, unit, stratum, support)

    def of_sum(self, weights: Weights, parameters: Parameters, jump: float) -> Self:
        """For the sum of ``weights.positive`` in place of the residuals, which one label could
        move by ``jump``. The rows keep their units, and all get a score of 0."""
        extremes = unbounded_extremes(jump)
        sampling = replace(self.support.sampling, extremes=extremes, countable=False)
        support = replace(self.support, sampling=sampling, outside_variance=parameters.variance)
        scores = np.zeros_like(self.scores)
        return replace(self, scores=scores, weights=weights, parameters=parameters, support=support)

    def __getitem__(self, rows: slice | Ints) -> Self:
        return replace(
            self,
            scores=self.scores[rows],
            weights=self.weights[rows],
            relative=self.relative[rows],
            chance=None if self.chance is None else self.chance[rows],
            parameters=self.parameters[rows],
            unit=None if self.unit is None else self.unit[rows],
        )


def dominant_share(
    mass: Floats, largest: Floats, rows: Floats | Bools, sample: Ints
) -> float | None:
    """`Support.dominant`, from each entry's absolute mass, its largest row's, and its rows."""
    heaviest = int(largest.argmax())
    share = float(largest[heaviest] / mass.sum())
    if share < DOMINANT_SHARE:
        return None
    alike = (sample == sample[heaviest]) & (mass > 0)
    others = (mass[alike].sum() - largest[heaviest]) / max(rows[alike].sum() - 1, 1)
    return share if rows[alike].sum() > 1 and largest[heaviest] > DOMINANT_TIMES * others else None


def degrees_of_freedom(design: Design, sampling: Sampling, relative: Floats) -> float:
    """Units less strata, counting unequal units as fewer. The poorest sample decides."""
    found, sample = [], sampling.sample
    if sampling.labeled is not None and sampling.chance is not None:
        rows = np.flatnonzero(sampling.labeled)
        weight: Floats = relative[rows] / sampling.chance[rows]
        if design.cluster is not None:
            weight = totals_by(design.cluster[rows], weight)
        found.append(effective_count(weight) - 1)
    if design.is_simple and relative.min() == 1:
        sizes = np.bincount(sample) if sample.any() else np.array([len(sample)])
        return max(min([*found, sizes[sizes > 0].min() - 1.0]), 1.0)
    for own in range(sample.max() + 1):
        rows = np.flatnonzero((sample == own) & (relative > 0))
        if not len(rows):
            continue
        weight = relative[rows]
        if design.cluster is not None:
            weight = totals_by(design.cluster[rows], weight)
        strata = 1 if design.stratum is None else len(np.unique(design.stratum[rows]))
        found.append(effective_count(weight) * (1 - strata / np.count_nonzero(weight)))
    return max(min(found), 1.0)
