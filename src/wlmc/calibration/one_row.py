"""One row, as a request gives it: a number, and a dict of its groups."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from wlmc.arrays import TableLike
from wlmc.groups.family import OneRow


def quick_row(corrector: Any, score: Any, groups: Any) -> Any:
    """What ``correct`` can take in place of a frame. None if the row needs a table's checks."""
    values = {} if groups is None else groups
    # wlmc's own correctors only hand their frame to `Groups.assign`. Yours may do anything with it.
    if corrector._is_built_in() and isinstance(values, Mapping) and 0 <= score <= 1:
        return OneRow.of(corrector.group_columns_, values)
    return None


def as_table(groups: Any) -> TableLike:
    """A row's values as columns of one value each. A table stays as it is."""
    if not isinstance(groups, Mapping | pd.Series):
        return groups
    is_column = pd.api.types.is_list_like
    return {name: value if is_column(value) else [value] for name, value in groups.items()} or None
