"""Each row's term in a sum of statistics over the classes.

In one class it is g₀ (bᵢ − aᵢ) + g₁ aᵢ, for the gradient g of the row's cell. Over all the classes
that is one sparse product. The terms of many groups would fill the memory, so they are made as they
are asked for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from wlmc.evaluation.pooling import Pooled
from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.groups import Membership


class ClassGradient(NamedTuple):
    """One class's g₀ and g₁, as (2, groups, statistics, columns), and the rows in those columns."""

    gradient: Floats
    pooled: Pooled


@dataclass(frozen=True)
class RowTerms:
    """A *place* is the negatives or the positives in one column of one class.

    Attributes
    ----------
    weights : (rows, places) each row's bᵢ − aᵢ and aᵢ, in the places of its columns.
    gradient : (places, groups, statistics).
    """

    weights: sparse.csr_array
    gradient: Floats
    members: Membership

    @classmethod
    def of(cls, classes: Sequence[ClassGradient], members: Membership) -> Self:
        weights = sparse.hstack([in_places(each.pooled) for each in classes], format="csr")
        gradient = np.concatenate([side for each in classes for side in each.gradient], axis=-1)
        return cls(weights, np.moveaxis(gradient, -1, 0), members)

    def of_groups(self, groups: Ints) -> Floats:
        """(groups, statistics, rows), with 0 for a row outside the group."""
        gradient = self.gradient[:, groups]
        terms = self.weights @ gradient.reshape(len(gradient), -1)
        terms = terms.reshape(-1, *gradient.shape[1:])
        terms *= np.column_stack([self.members.rows_of(group) for group in groups])[..., None]
        return np.moveaxis(terms, 0, -1)


def in_places(pooled: Pooled) -> sparse.csr_array:
    """One class's part of `RowTerms.weights`. With true labels, half would be zeros."""
    weights = pooled.labeled.weights
    values = np.column_stack([weights.negative, weights.positive]).ravel()
    places = np.column_stack([pooled.column, pooled.n_columns + pooled.column]).ravel()
    starts = np.arange(0, len(values) + 1, 2)
    table = sparse.csr_array((values, places, starts), (len(pooled.column), 2 * pooled.n_columns))
    table.eliminate_zeros()
    return table
