"""The one pass over the rows. It leaves sums that add across batches, and inference sees no more.

Arrays over cells have the shape (groups, columns), where group 0 is everyone. The columns are
bands of scores, followed by any witnesses that are not constant within a band.

Independent rows of a few kinds go through a `Digest`, which serves for any assumptions. Other rows
go through their `Terms`.
"""

from wlmc.stats.columns import Columns
from wlmc.stats.contrasts import Contrast
from wlmc.stats.digest import Digest
from wlmc.stats.tally import Sums
from wlmc.stats.terms import Support, Terms
from wlmc.stats.weighing import pooled, sums_of

__all__ = ["Columns", "Contrast", "Digest", "Sums", "Support", "Terms", "pooled", "sums_of"]
