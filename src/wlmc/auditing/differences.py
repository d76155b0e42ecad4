"""Paired differences between two scores of the same rows: the second's value less the first's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.auditing.metrics.calibration_error import MEAN_SIZE, mass_limits
from wlmc.labels import Batch
from wlmc.stats import Columns, Contrast, SufficientStatistics, Sums
from wlmc.stats.law import Law
from wlmc.stats.limits import Interval, Ratio, margins, two_sided
from wlmc.stats.marginals import NO_MASS, divided, per_mass
from wlmc.stats.saddlepoint import deviates
from wlmc.stats.witnesses import Basis, Bins, Witnesses

#: A cell this many standard errors from 0 is taken to have the sign that it shows.
SURE = 3.0


@dataclass(frozen=True)
class Paired:
    """Sums in which each row stands three times, so that the noise which the scores share cancels.

    The columns are the first score's bins, the second's, and two for the Brier scores. Their
    difference is 2(f₁ − f₂) times the residual at their mean, with a column for each sign.
    """

    sums: Sums
    law: Law
    brier_difference: Contrast

    @classmethod
    def of(cls, batch: Batch, first: Floats, second: Floats, witnesses: Witnesses) -> Self:
        mass = np.tile(batch.labels.weights().total, 2)
        bins = witnesses.fitted(np.concatenate([first, second]), mass)
        bins = bins if isinstance(bins, Bins) else Bins()
        count, factor = len(bins.names), 2 * (first - second)
        # In units of the difference on the rows that make most of the noise, a row is one label.
        unit = float(np.sqrt(divided(np.sum(factor**4), np.sum(factor**2), 1.0)))
        in_bins = [bins.at(scores).index[0].astype(int) for scores in (first, second)]
        index = np.stack([in_bins[0], count + in_bins[1], 2 * count + (factor < 0)])
        value = np.stack([np.ones(len(factor)), np.ones(len(factor)), np.abs(factor) / unit])
        columns, scores = (
            Columns.plain(count, count + 2),
            np.stack([first, second, (first + second) / 2]),
        )
        sums = Sums(
            SufficientStatistics.by_row(batch, Basis(index, value, columns.size), scores), columns
        )
        last_two = columns.tested[-2:]
        return cls(sums, Law.of(sums), Contrast.over(unit * (last_two[:1] - last_two[1:])))

    def overall_brier(self, level: float) -> tuple[float, float, float]:
        """Everyone's, with limits for it alone."""
        value = self.sums.value(self.brier_difference)[0, 0]
        below, above = margins(self.sums, self.law, self.brier_difference, two_sided(level))[
            :, 0, 0
        ]
        return tuple(np.clip([value, value - below, value + above], -1, 1).tolist())

    def brier(self, level: float) -> Interval:
        """Each group's, with limits that hold for all at once."""
        sums = self.sums
        ratio = Ratio.of(sums, self.brier_difference, Contrast.over(sums.columns.whole, 0.0, 1.0))
        found = ratio.interval(sums, self.law, two_sided(level, len(sums.mass)))
        return Interval(*np.clip(found, -1, 1)[..., 0])

    def ece(self, level: float) -> Interval:
        """Each group's, with limits that hold for all at once.

        A cell whose sign is sure errs linearly, and such errors largely cancel between the scores.
        Any other can be overstated by its whole error, so that much is allowed for.
        """
        sums, critical = self.sums, two_sided(level, len(self.sums.mass))
        of_first = sums.columns.whole[0]
        of_second = np.roll(of_first, int(of_first.sum()))
        each = Contrast.over(sums.columns.tested)
        variance = sums.variance(each)
        unsure = np.abs(deviates(sums, self.law, each, variance)) < SURE
        linear = Contrast.over((of_second - of_first)[None], np.sign(sums.residual))
        difference, of_linear = sums.value(linear)[:, 0], sums.variance(linear)

        def allowance(side: int, of_score: Floats) -> Floats:
            doubtful = (variance * unsure * of_score).sum(axis=1, keepdims=True)
            margin = margins(sums, self.law, linear, critical, of_linear + doubtful)[side, :, 0]
            return np.asarray(margin + MEAN_SIZE * np.sqrt(variance * unsure) @ of_score)

        masses = np.clip(mass_limits(sums, critical), NO_MASS, None)
        low = ((difference - allowance(0, of_second)) / masses).min(axis=0)
        high = ((difference + allowance(1, of_first)) / masses).max(axis=0)
        return Interval(
            *np.clip([per_mass(difference, sums.by_group(sums.mass)), low, high], -1, 1)
        )
