"""What the assumptions make of each kind of row, and how much evidence all the rows hold."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wlmc.inputs.arrays import Bools, Floats, Ints
from wlmc.inputs.design import Design, scaled_rows
from wlmc.labels import Parameters, Sampling, Supervision
from wlmc.stats.clusters import UnitSizes
from wlmc.stats.factors import COUNTED, EXCESS, INVERSE_INCLUSION, MASS, WEIGHT
from wlmc.stats.marginals import divided
from wlmc.stats.sufficient import SufficientStatistics

#: One row dominates if it holds this share of all the mass, and `DOMINANT_TIMES` the mean of the
#: others in its sample. Both are judgements, and decide only whether a warning is given.
DOMINANT_SHARE = 0.05
DOMINANT_TIMES = 50
#: Weights count as equal if their variance, where their mean is 1, is below this. It lies well
#: above the rounding error of double precision.
EQUAL_WEIGHTS_VARIANCE = 1e-9


@dataclass(frozen=True)
class Coefficients:
    """What turns a row's factors into its residual d (A − B·e) and its mass d·B·z.

    They include the division by the sample's total weight, so the masses add up to about 1.

    Attributes
    ----------
    positive, total : (kinds,) A and B, which come from the positive and the total weights.
    relative : (kinds,) turns d into a weight whose mean is 1 within each sample.
    parameters : the derivatives of A and B in θ, and a row's influence on θ for each unit of d.
    """

    positive: Floats
    total: Floats
    relative: Floats
    parameters: Parameters

    @classmethod
    def of(cls, statistics: SufficientStatistics, labels: Supervision) -> Self:
        """``labels`` are those of the statistics, under any assumptions."""
        model = labels.weighted_model()
        weights = model.weights()
        parameters = labels.uncertainty.parameters(model, weights)
        if statistics.kinds is None:
            return cls(weights.positive, weights.total, model.relative, parameters)

        # An example's weights include its kind's mean d and its own z, so those are divided out.
        mean_weight = labels.drawn.weight
        per_weight = np.ones(len(labels)) if mean_weight is None else divided(1.0, mean_weight)
        kinds = model.kinds()
        per_mass = per_weight if kinds is None or kinds.mass is None else per_weight / kinds.mass
        # Where the excess holds each row's outcome, A is 0.
        per_outcome = np.zeros_like(per_weight) if EXCESS in statistics.varying else per_weight
        return cls(
            positive=weights.positive * per_outcome,
            total=weights.total * per_mass,
            relative=model.relative * per_weight,
            parameters=replace(
                parameters,
                positive=scaled_rows(per_outcome, parameters.positive),
                total=scaled_rows(per_mass, parameters.total),
                influence=scaled_rows(per_weight, parameters.influence),
            ),
        )


@dataclass(frozen=True)
class Support:
    """The few facts about the whole sample that inference needs beside the sums.

    Attributes
    ----------
    sampling : what the regime says of how its rows were drawn.
    design : the user's, with any pairs as clusters.
    rows : how many have any weight.
    effective_rows : how many equal rows they are worth: (Σd)² / Σd², with relative weights.
    freedom : ν, the `degrees_of_freedom` of the poorest sample, and at least 1. In a second phase
        it is at most the effective number of labeled units, with the weights d/ξ, less 1.
    gold_labels : how many rows have a label, where only some do. Otherwise None.
    dominant : the share of the population that one row stands for, if that is far too much.
    has_plain_mass : whether there are no clusters, and each row's mass is just its weight.
    has_fixed_samples : whether the rows are several samples, whose sizes say nothing.
    noise_inflation : what the rows' own noise is multiplied by: 1, plus the relative standard error
        that estimated rates give to the size of one label. Where those rates happen to make labels
        small, a sparse cell would otherwise look significant. This is our own construction.
    """

    sampling: Sampling
    design: Design
    rows: int
    effective_rows: float
    freedom: float
    gold_labels: int | None
    dominant: float | None
    has_plain_mass: bool
    has_fixed_samples: bool
    noise_inflation: float

    @property
    def has_second_phase(self) -> bool:
        """Whether only some rows were drawn to be labeled."""
        return self.gold_labels is not None

    @property
    def has_equal_masses(self) -> bool:
        """Whether a row stands for as many of the population whatever its label is."""
        return bool(np.ptp(self.sampling.extremes.total) == 0)

    @property
    def has_own_masses(self) -> bool:
        """Whether each row says how many it stands for, as a positive's confidence does."""
        return not self.has_second_phase and not self.sampling.extremes.total.any()

    @property
    def has_weights(self) -> bool:
        """Whether any sampling weights differ within a sample."""
        return self.effective_rows < self.rows * (1 - EQUAL_WEIGHTS_VARIANCE)

    @classmethod
    def of(
        cls, statistics: SufficientStatistics, labels: Supervision, coefficients: Coefficients
    ) -> Self:
        sampling = labels.weighted_model().sampling()
        if labels.uncertainty.size:
            # The finite-sample bound takes rates as exact, so estimated ones leave it infinite.
            sampling = replace(sampling, squared_ranges=(np.inf,))
        design = labels.drawn.with_pairs(sampling.pair)

        relative = coefficients.relative
        rows = statistics.by_kind(COUNTED) * (relative > 0)
        weight = relative * statistics.by_kind(WEIGHT)
        squares = relative**2 * statistics.by_kind(WEIGHT, WEIGHT)
        labeled = None if sampling.labeled is None else sampling.labeled & (rows > 0)
        gold_labels = None if labeled is None else round(rows[labeled].sum())

        absolute = np.abs(coefficients.total)
        dominant = dominant_share(
            mass=absolute * statistics.by_kind(WEIGHT, MASS),
            largest=absolute * statistics.largest_mass,
            rows=rows * (absolute > 0),
            sample=sampling.sample,
        )
        has_plain_mass = (
            MASS not in statistics.varying
            and not design.has_clusters
            and np.allclose(coefficients.total * rows.sum(), relative)
        )
        return cls(
            sampling=sampling,
            design=design,
            rows=round(rows.sum()),
            effective_rows=float(weight.sum() ** 2 / squares.sum()),
            freedom=degrees_of_freedom(statistics, design, sampling, relative),
            gold_labels=gold_labels,
            dominant=dominant,
            has_plain_mass=has_plain_mass,
            has_fixed_samples=labels.prior is not None and bool(sampling.sample.any()),
            noise_inflation=1 + labels.uncertainty.relative_error_of_scale(),
        )


def degrees_of_freedom(
    statistics: SufficientStatistics, design: Design, sampling: Sampling, relative: Floats
) -> float:
    """`Support.freedom`. A sample has (units − strata) × effective units / units.

    The first factor is the usual rule of surveys. The second, our own, counts unequal units as
    fewer. ``relative`` is that of the `Coefficients`.
    """
    pooled = statistics.clusters
    rows = statistics.by_kind(COUNTED) * (relative > 0)

    def sizes_among(kinds: Bools, *factors: str) -> UnitSizes:
        """Of the units of these kinds, where a row's weight is the product of these factors."""
        weight = (relative * statistics.by_kind(*factors))[kinds]
        if design.cluster is not None:
            return UnitSizes.of(design.cluster[kinds], weight)
        twice = [factor for factor in factors for _ in range(2)]
        squares = (relative**2 * statistics.by_kind(*twice))[kinds]
        return UnitSizes(rows[kinds].sum(), weight.sum(), squares.sum())

    freedom = []
    for sample in np.unique(sampling.sample[rows > 0]):
        in_sample = sampling.sample == sample
        kinds = in_sample & (rows > 0)
        if pooled is None:
            sizes = sizes_among(kinds, WEIGHT)
        else:
            sizes = pooled.sizes_among(in_sample, statistics.by_kind(WEIGHT))
        strata = 1 if design.stratum is None else len(np.unique(design.stratum[kinds]))
        freedom.append(sizes.effective * (1 - strata / sizes.units))
    if pooled is not None and pooled.labeled is not None:
        freedom.append(pooled.labeled.effective - 1)
    elif sampling.labeled is not None:
        labeled = sampling.labeled & (rows > 0)
        freedom.append(sizes_among(labeled, WEIGHT, INVERSE_INCLUSION).effective - 1)
    return float(max(min(freedom), 1.0))


def dominant_share(mass: Floats, largest: Floats, rows: Floats, sample: Ints) -> float | None:
    """`Support.dominant`, from each kind's absolute mass, its largest row's, and its rows."""
    heaviest = int(largest.argmax())
    share = float(largest[heaviest] / mass.sum())
    if share < DOMINANT_SHARE:
        return None
    in_sample = sample == sample[heaviest]
    other_rows = rows[in_sample].sum() - 1
    mean_of_others = (mass[in_sample].sum() - largest[heaviest]) / max(other_rows, 1)
    if other_rows > 0 and largest[heaviest] > DOMINANT_TIMES * mean_of_others:
        return share
    return None
