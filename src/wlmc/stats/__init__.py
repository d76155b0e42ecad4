"""From rows to statistics with error bars.

    batch → `SufficientStatistics` → `Sums` → `Contrast` → a test or an interval

Arrays over cells have the shape (groups, columns), where group 0 is everyone. The columns are
bands of scores, followed by any witnesses that are not constant within a band.
"""

from wlmc.stats.bands import Columns
from wlmc.stats.contrasts import Contrast
from wlmc.stats.sufficient import SufficientStatistics
from wlmc.stats.sums import Sums

__all__ = ["Columns", "Contrast", "SufficientStatistics", "Sums"]
