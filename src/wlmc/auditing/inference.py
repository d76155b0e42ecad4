"""The test of the scores: one statistic over all groups and directions, against one null law.

The null hypothesis is that the scores are right in every group: R(c, w) = 0 for every group c, and
every band and witness w. If the labels' errors may vary, it is that some allowed errors make it so.

1. `directions` gives score statistics S_k, one for each group and shape of fault, and their prior
   weights p_k.
2. `wlmc.stats.saddlepoint` turns each into a deviate z_k, which is close to N(0, 1) under the null.
   With a variation, z_k is measured from the nearest mean that uneven errors could give S_k.
3. `heterogeneity` adds one more deviate, for small offsets in many groups at once.
4. If z ~ N(δ, 1), and a fault's size δ has the prior N(0, τ²), its Bayes factor is proportional to
   exp(κz²/2), with κ = τ² / (1 + τ²). The test's statistic is the log of their weighted mean:

       T = log Σ_k p_k exp(κ z_k² / 2).

5. `null` draws T for right scores. The p-value is T's rank among those draws, so the Bayes factors
   only shape the test, and its level does not rest on the prior.
6. If the test finds a fault, a group is *named* when one of its terms p_k exp(κ z_k² / 2) exceeds
   the critical value of the largest term of any group.

References
----------
Andrews and Ploberger (1994), Optimal tests when a nuisance parameter is present only under the
alternative, for tests with the best weighted average power. Westfall and Young (1993),
Resampling-Based Multiple Testing, for the single-step adjustment by the largest statistic.
"""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property, partial, wraps
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np

from wlmc.auditing.directions import Directions
from wlmc.auditing.inversion import least_size
from wlmc.auditing.null import KAPPA, Null, monte_carlo_p_values
from wlmc.auditing.score_statistics import ScoreStatistics, joined_nulls
from wlmc.auditing.settings import AuditSettings
from wlmc.inputs.arrays import Bools, Floats
from wlmc.results.deferred import Deferred
from wlmc.stats import Sums
from wlmc.stats.allowance import allowance_if_right, least_true
from wlmc.stats.law import Law
from wlmc.stats.limits import Intervals
from wlmc.stats.marginals import divided
from wlmc.stats.margins import as_gaussian
from wlmc.stats.saddlepoint import deviates

Returned = TypeVar("Returned")
#: Gives each event's null, and draws them all at the first call.
Nulls: TypeAlias = Deferred[list[Null]]


class Inference:
    """The test of one event's sums. Make it with `inferences`. Nothing is worked out unless read.

    Attributes
    ----------
    sums, intervals : the cells' sums, and what makes the limits of any statistic of them.
    law, directions, value, variance, null_standard_error : those of the `ScoreStatistics`.
    nulls, event : those of all the events, and this one's position among them.
    """

    def __init__(
        self,
        sums: Sums,
        settings: AuditSettings,
        statistics: ScoreStatistics,
        nulls: Nulls,
        event: int,
    ) -> None:
        self.sums = sums
        self.settings = settings
        self.level = settings.level
        self.intervals = Intervals(sums)
        self.nulls = nulls
        self.event = event
        self._statistics = statistics
        self._if_even: Self | None = None
        #: What the functions under `once_per_inference` have returned.
        self.cache: dict[Any, Any] = {}

    @property
    def law(self) -> Law:
        return self._statistics.law

    @property
    def directions(self) -> Directions:
        return self._statistics.directions

    @property
    def value(self) -> Floats:
        return self._statistics.value

    @property
    def variance(self) -> Floats:
        return self._statistics.variance

    @property
    def null_standard_error(self) -> Floats:
        return self._statistics.null_standard_error

    @property
    def null(self) -> Null:
        return self.nulls()[self.event]

    # The verdict

    @cached_property
    def z(self) -> Floats:
        """(groups, directions) the deviate of each score statistic."""
        return deviates(self.sums, self.law, self.directions.contrast, self.variance)

    @cached_property
    def log_weights(self) -> Floats:
        """(groups, directions) log p."""
        with np.errstate(divide="ignore"):  # An empty direction has a weight of 0.
            return np.log(self.directions.weights)

    @cached_property
    def log_terms(self) -> Floats:
        """(groups, directions) log p + κz²/2, the log of each weighted Bayes factor."""
        return self.log_weights + KAPPA / 2 * self.z**2

    @cached_property
    def statistic(self) -> float:
        """T = log Σ p exp(κz²/2), over all the directions and the heterogeneity."""
        with np.errstate(divide="ignore"):
            log_weight = np.log(self.directions.heterogeneity_weight)
        heterogeneity = log_weight + KAPPA / 2 * self._heterogeneity_deviate() ** 2
        return float(np.logaddexp.reduce(self.log_terms, axis=None, initial=heterogeneity))

    def _heterogeneity_deviate(self) -> float:
        """From the offsets under even errors, since `Heterogeneity` takes off its own allowance."""
        offset = self.directions.families["offset"]
        standard_error = self.null_standard_error[:, offset]
        t = divided(self.value[:, offset], standard_error)
        plain = np.sign(t) * as_gaussian(t, self.sums.support.freedom)
        offsets_alone = self.directions.contrast.of_statistics([offset.start])
        allowance = allowance_if_right(self.sums, offsets_alone).max(axis=0)
        deviate = self.null.heterogeneity.deviate(
            offsets=self.if_even.z[:, offset],
            plain=plain,
            allowance=divided(allowance, standard_error),
        )
        return float(deviate[0])

    @cached_property
    def p_value(self) -> float:
        return float(monte_carlo_p_values(self.null.draws["statistic"], self.statistic))

    @cached_property
    def evidence(self) -> float:
        """√(T / T's critical value), which is above 1 for a fault.

        T grows as z², so this grows as a deviate does, even where the p-value can fall no further.
        """
        return float(np.sqrt(max(self.statistic, 0) / self.null.critical["statistic"]))

    @property
    def miscalibrated(self) -> bool:
        """Whether the p-value is at most 1 − level."""
        return self.evidence > 1

    # Which groups are at fault

    @cached_property
    def group_p_values(self) -> Floats:
        """(groups,) the rank of each group's largest term among the draws of the largest of any.

        A right group's terms have their null law whatever is wrong with the others, so the risk of
        naming any right group is at most 1 − level. None is below the test's own p-value.
        """
        largest_terms = self.log_terms.max(axis=1)
        adjusted = monte_carlo_p_values(self.null.draws["term"], largest_terms)
        return np.maximum(adjusted, self.p_value)

    @cached_property
    def naming_threshold(self) -> Floats:
        """(groups, directions) the |z| above which a direction names its group.

        It solves log p + κz²/2 = the critical value of the largest term.
        """
        critical = self.null.critical["term"]
        return np.asarray(np.sqrt(((critical - self.log_weights) * 2 / KAPPA).clip(0)))

    @cached_property
    def named(self) -> Bools:
        """(groups,) which are surely at fault. None is unless the test finds a fault."""
        passes_threshold = (np.abs(self.z) > self.naming_threshold).any(axis=1)
        return np.asarray(passes_threshold & self.miscalibrated)

    @property
    def likeliest_group(self) -> int:
        """The group whose terms have the largest sum, and so the most posterior probability."""
        relative_terms = np.exp(self.log_terms - self.log_terms.max())
        return int(relative_terms.sum(axis=1).argmax())

    def least_size(self, critical: Floats | float, family: slice = slice(None)) -> Floats:
        """(groups, directions) a lower limit on each true |S|, above 0 where |z| > ``critical``."""
        value = self._value_less_allowance[:, family]
        return least_size(value, self.variance[:, family], self.z[:, family], critical)

    @cached_property
    def _value_less_allowance(self) -> Floats:
        return least_true(self.sums, self.directions.contrast)

    # Other variations

    def with_variation(self, variation: float) -> Self:
        """The test of the same sums under another Γ. It keeps the null, which Γ does not change."""
        labels = self.sums.labels
        if labels.variation in (None, variation):
            return self
        # Γ enters only through the labels' biases, so every sum that is known still holds.
        sums = copy(self.sums)
        sums.labels = labels.with_variation(variation)
        varied = type(self)(sums, self.settings, self._statistics, self.nulls, self.event)
        if variation != 1:
            varied._if_even = self.if_even
        return varied

    @property
    def if_even(self) -> Self:
        """The test at Γ = 1, where every row's labels err exactly as stated."""
        if self.sums.labels.variation in (None, 1):
            return self
        if self._if_even is None:
            self._if_even = self.with_variation(1)
        return self._if_even


def inferences(
    sums: Sequence[Sums], settings: AuditSettings, nulls: Nulls | None = None
) -> list[Inference]:
    """A test for each event's sums. Give the ``nulls`` of the same rows to save drawing them."""
    events = [ScoreStatistics(event_sums) for event_sums in sums]
    nulls = nulls or Deferred(partial(joined_nulls, events, settings))
    return [
        Inference(statistics.sums, settings, statistics, nulls, event)
        for event, statistics in enumerate(events)
    ]


def once_per_inference(function: Callable[..., Returned]) -> Callable[..., Returned]:
    """Cache a function of an `Inference` and some plain values, as metrics build on each other."""

    @wraps(function)
    def cached(inference: Inference, *arguments: Any) -> Returned:
        key = (cached, arguments)  # The function's name now means this one, so only it pickles.
        if key not in inference.cache:
            inference.cache[key] = function(inference, *arguments)
        returned: Returned = inference.cache[key]
        return returned

    return cached
