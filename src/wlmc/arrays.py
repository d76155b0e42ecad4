"""Names for the array types that the package passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

#: One value per row: a list, a numpy array, or a pandas, polars or Arrow column.
ColumnLike: TypeAlias = Any
#: A pandas or polars DataFrame, an Arrow table, a dict of columns, a 2-D array or one column.
TableLike: TypeAlias = Any
