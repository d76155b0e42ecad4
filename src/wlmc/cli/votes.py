"""Votes as crowd platforms export them, with one row for each item and worker."""

import numpy as np
import pandas as pd

from wlmc.errors import InputError
from wlmc.inputs import refuse_rows

#: Every item gets a place for as many votes as any has, so the table could otherwise be vast.
MOST_PLACES = 100_000_000


class Items:
    """The items that the column ``name`` gives its rows, in the order of their first rows."""

    def __init__(self, name: str, column: pd.Series) -> None:
        refuse_rows(name, column.isna().to_numpy(), "a value is missing")
        self.item = pd.factorize(column)[0]
        self.place = column.groupby(self.item).cumcount().to_numpy()
        self.is_first = self.place == 0

    def check_constant(self, frame: pd.DataFrame) -> None:
        """An item has one score and one value of each group."""
        first = np.flatnonzero(self.is_first)[self.item]
        for name, column in frame.items():
            codes = pd.factorize(column)[0]
            refuse_rows(name, codes != codes[first], "differs from an earlier row of the same item")

    def side_by_side(self, columns: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """From one column of votes and one of workers, to a row for each item."""
        if [table.shape[1] for table in columns.values()] != [1, 1]:
            raise InputError("--item", "needs one column in --label, and one in --workers")
        if (self.item.max() + 1) * (most := self.place.max() + 1) > MOST_PLACES:
            cause = f"one item has {most:,} votes, which is too many for so many items"
            raise InputError("--item", f"{cause}. Leave out the items that test the workers")
        index = pd.MultiIndex.from_arrays([self.item, self.place])
        return {
            argument: table.iloc[:, 0].set_axis(index).unstack().reset_index(drop=True)
            for argument, table in columns.items()
        }
