"""The part of the test that no variation changes: the score statistics, and their null draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from wlmc.auditing.directions import Directions
from wlmc.auditing.null import Null, nugget_variance, standard_errors_of_draws
from wlmc.auditing.settings import AuditSettings
from wlmc.inputs.arrays import Floats
from wlmc.inputs.randomness import stream
from wlmc.stats import Sums
from wlmc.stats.law import Law


@dataclass(frozen=True)
class ScoreStatistics:
    """The statistic S of every direction of one event. Nothing is worked out until it is read."""

    sums: Sums

    @cached_property
    def law(self) -> Law:
        """That of each cell's residual, if the scores are right."""
        return Law.of(self.sums)

    @cached_property
    def directions(self) -> Directions:
        return Directions.of(self.sums, self.law)

    @cached_property
    def value(self) -> Floats:
        """(groups, directions) each S."""
        return self.sums.value(self.directions.contrast)

    @cached_property
    def variance(self) -> Floats:
        """(groups, directions) its estimated variance."""
        return self.sums.variance(self.directions.contrast)

    @cached_property
    def null_standard_error(self) -> Floats:
        """(groups, directions) its standard deviation in the null's draws."""
        contrast = self.directions.contrast
        return standard_errors_of_draws(self.sums, contrast, self.variance, self._nugget)

    @cached_property
    def _nugget(self) -> Floats:
        return nugget_variance(self.law)

    def draw_null(self, event: int, settings: AuditSettings) -> Null:
        """The null of this event alone. Each event's number gives it a random stream of its own."""
        purpose = ["audit"] if event == 0 else ["audit", str(event)]
        rng = stream(settings.random_state, *purpose)
        errors = self.sums.draw_errors(settings.draws, rng, self._nugget)
        return Null.of(errors, self.directions, self.null_standard_error, settings.level)


def joined_nulls(events: Sequence[ScoreStatistics], settings: AuditSettings) -> list[Null]:
    """Each event's null, which allows for all the others."""
    return Null.joined([event.draw_null(number, settings) for number, event in enumerate(events)])
