"""Sums over cells. A cell is one group and one witness."""

import copy
from collections.abc import Iterator

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import ColumnLike, Floats, Ints, TableLike
from wlmc.errors import InputError
from wlmc.groups import Membership
from wlmc.supervision import Supervision
from wlmc.witnesses import Basis

#: A mass below this is rounding error.
NO_MASS = 1e-12


def per_mass(amount: Floats, mass: Floats) -> Floats:
    """NaN where signed weights leave no positive mass."""
    return np.divide(amount, mass, out=np.full_like(amount, np.nan), where=mass > NO_MASS)


def checked_rows(
    scores: ColumnLike, groups: TableLike | None, labels: Supervision | None = None
) -> tuple[Floats, pd.DataFrame]:
    """Scores and groups as an array and a frame, once all are known to be the same rows."""
    array = inputs.probabilities("scores", scores)
    frame = inputs.as_frame("groups", groups) if groups is not None else None
    inputs.check_aligned({"scores": scores, "labels": labels, "groups": groups})
    return array, pd.DataFrame(index=range(len(array))) if frame is None else frame


def checked_labels(labels: object) -> Supervision:
    if not isinstance(labels, Supervision):
        raise InputError(
            "labels",
            "must say what kind of labels they are, as in wlmc.Clean(y) or wlmc.PU(flagged, ...), "
            f"but got a {type(labels).__name__}",
        )
    return labels


class Cells:
    """The cells of these groups and witnesses.

    Rows are first summed into *atoms*, each one witness and one pattern of groups, so that the
    work that grows with the rows does not grow with the groups.
    """

    def __init__(self, membership: Membership, basis: Basis) -> None:
        self.membership, self.basis = membership, basis
        self.atom = basis.index.astype(np.int64) * membership.n_patterns + membership.pattern
        self._indicators = basis.value.shape == (1, 1)

    def of_groups(self, groups: Ints) -> "Cells":
        chosen = copy.copy(self)
        chosen.membership = self.membership.only(groups)
        return chosen

    @property
    def disjoint(self) -> bool:
        """Whether each row has one witness, as with bins."""
        return len(self.atom) == 1

    def _atoms(self, values: Floats | None, power: int) -> Floats:
        """(witnesses, patterns): Σ values · witness^power."""
        if not self._indicators:
            scaled = self.basis.value**power * (1.0 if values is None else values)
            values = np.broadcast_to(scaled, self.atom.shape).ravel()
        shape = (self.basis.size, self.membership.n_patterns)
        sums = np.bincount(self.atom.ravel(), values, shape[0] * shape[1])
        return sums.astype(float, copy=False).reshape(shape)

    def sums(self, values: Floats | None = None, power: int = 1) -> Floats:
        """(groups, witnesses): Σ c · w^power · values. With no values, it counts rows."""
        return self.membership.sum_patterns(self._atoms(values, power)).T

    def products_by_witness(self, values: Floats) -> Iterator[Floats]:
        """For `disjoint` cells, Σ (c w values)(c w values)ᵀ: a (groups, groups) block each."""
        for squares in self._atoms(values**2, power=2):
            patterns = np.flatnonzero(squares)
            yield self.membership.gram(patterns, squares[patterns])

    def products(self, values: Floats, unit: Ints | None) -> Floats:
        """Σ x xᵀ over units, where x sums c w values over a unit's rows. Witness-major."""
        from scipy import sparse  # Slow to import, and the default audit does not come here.

        groups, patterns = self.membership.n_groups, self.membership.n_patterns
        unit = np.arange(len(values)) if unit is None else unit
        terms, units = (
            np.broadcast_to(array, self.atom.shape).ravel()
            for array in (self.basis.value * values, unit)
        )
        shape = (unit.max() + 1, self.basis.size * patterns)
        by_unit = sparse.csr_array((terms, (units, self.atom.ravel())), shape)
        joint = (by_unit.T @ by_unit).tocoo()
        (first, left), (second, right) = divmod(joint.row, patterns), divmod(joint.col, patterns)
        total = np.zeros((self.basis.size, groups, self.basis.size, groups))
        block = first.astype(np.int64) * self.basis.size + second
        for key, at in pd.Series(block).groupby(block).indices.items():
            one, other = divmod(key, self.basis.size)
            if one <= other:
                gram = self.membership.gram(left[at], joint.data[at], right[at])
                total[one, :, other], total[other, :, one] = gram, gram.T
        return total.reshape(self.basis.size * groups, -1)
