"""Independent rows, compressed to a few moments that hold no assumption.

An *atom* is the rows of one kind of label, one pattern of groups and one band of scores. Its
moments are sums of products of each row's factors, and are named by their letters:

    w   the sampling weight            z   the mass, as in `Kinds`
    f   the score                      g   1 / the chance of having a label
    e   x − zf, with x as in `Kinds`   c   1 if w is above 0

So "wwe" is Σw²e. Where a kind fixes the label, x is the score rounded to 0 or 1, which keeps e
small in both tails, and saves digits there.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc.arrays import Floats, Ints, chunks
from wlmc.groups import Membership
from wlmc.labels import Kinds
from wlmc.stats.columns import Columns, band_of
from wlmc.stats.marginals import Cells, indicators

OF_WEIGHTS = ("", "c", "w", "ww", "www", "wg", "wwgg")
OF_ERRORS = ("we", "wwe", "wwwe", "wwee", "wwwee", "wwweee")
OF_MASSES = ("wz", "wwz", "wwzz", "wwez")
#: Where a kind fixes the label, these follow from "we" and "wee".
OF_SCORES = ("wzf", "wef", "wzff")
#: The products of which each kind's largest is kept.
LARGEST = ("w", "wz")


@dataclass(frozen=True)
class Factors:
    """Which factors differ between rows. The others are 1, and drop out of every name."""

    weight: bool = False
    estimate: bool = False
    mass: bool = False
    chance: bool = False

    @property
    def by_kind(self) -> bool:
        """Whether a row's kind fixes its label."""
        return not (self.estimate or self.mass)

    @property
    def has_sides(self) -> bool:
        """Whether each kind is split by the sign of e, which unequal weights need to know."""
        return self.weight and not self.by_kind

    def shortened(self, name: str) -> str:
        varies = {"w": self.weight, "c": self.weight, "z": self.mass, "g": self.chance}
        return "".join(letter for letter in name if varies.get(letter, True))

    @property
    def moments(self) -> list[str]:
        """Those to be summed, each after any that its name starts with."""
        names = (*OF_WEIGHTS, *OF_ERRORS, *OF_MASSES, *(["wee"] if self.by_kind else OF_SCORES))
        return sorted(set(map(self.shortened, names)))

    @property
    def largest(self) -> list[str]:
        return sorted(set(map(self.shortened, LARGEST)) - {""})


def product_of(name: str, known: dict[str, Any]) -> Any:
    """Of these factors, which are arrays or expressions. Every step is added to ``known``."""
    if name not in known:
        known[name] = product_of(name[:-1], known) * known[name[-1]]
    return known[name]


@dataclass(frozen=True)
class Digest:
    """The moments of every atom.

    Attributes
    ----------
    membership, kind, slot : of the atoms. A slot is a band, plus 1 for scores from 0.5 up.
    moments : (atoms,) each, by their shortened names.
    largest : (kinds,) each, likewise.
    """

    columns: Columns
    factors: Factors
    membership: Membership
    kind: Ints
    slot: Ints
    moments: Mapping[str, Floats]
    largest: Mapping[str, Floats]

    @classmethod
    def of(
        cls,
        scores: Floats,
        kinds: Kinds,
        weight: Floats | None,
        membership: Membership,
        columns: Columns,
    ) -> tuple[Self, Ints]:
        """Of rows in memory. Also a row of each kind."""
        given = (weight, kinds.estimate, kinds.mass, kinds.chance)
        factors = Factors(*(own is not None for own in given))
        kind = kinds.kind
        if factors.has_sides:
            kind = 2 * kind + (excess(scores, kinds, slice(None)) > 0)

        def factors_of(rows: slice) -> dict[str, Floats]:
            found = {"f": scores[rows], "e": excess(scores, kinds, rows)}
            if weight is not None:
                found |= {"w": weight[rows], "c": np.sign(weight[rows])}
            if kinds.mass is not None:
                found["z"] = kinds.mass[rows]
            if kinds.chance is not None:
                found["g"] = 1 / kinds.chance[rows]
            return found

        shape = int(kind.max()) + 1, len(columns.edges) + 2, membership.n_patterns
        slot = band_of(scores, np.sort(np.append(columns.edges, 0.5)))
        key, atoms = atom_numbers(kind, slot, membership.pattern, shape)
        size = int(np.prod(shape)) if atoms is None else len(atoms)
        moments = {name: np.zeros(size) for name in factors.moments}
        largest = {name: np.zeros(shape[0]) for name in factors.largest}
        for rows in chunks(len(scores)):
            own, known = key[rows].astype(np.intp), factors_of(rows)
            for name, total in moments.items():
                np.add.at(total, own, product_of(name, known) if name else 1.0)
            for name, most in largest.items():
                np.maximum.at(most, kind[rows], product_of(name, known))

        filled = np.flatnonzero(moments[""] > 0)
        own_kind, own_slot, pattern = np.unravel_index(filled if atoms is None else atoms, shape)
        seen = np.flatnonzero(np.bincount(own_kind))
        digest = cls(
            columns,
            factors,
            membership.for_entries(pattern),
            np.searchsorted(seen, own_kind),
            own_slot,
            {name: total[filled] for name, total in moments.items()},
            {name: most[seen] for name, most in largest.items()},
        )
        return digest, np.array([np.argmax(kind == own) for own in seen.tolist()])

    @property
    def n_kinds(self) -> int:
        return int(self.kind.max()) + 1

    @cached_property
    def rounded(self) -> Floats:
        """(slots,) 1 for those from 0.5 up, and otherwise 0."""
        below = np.searchsorted(self.columns.edges, 0.5, side="right")
        return (np.arange(len(self.columns.edges) + 2) > below).astype(float)

    @cached_property
    def band(self) -> Ints:
        """(slots,)."""
        return np.arange(len(self.rounded)) - self.rounded.astype(int)

    def by_atom(self, name: str) -> Floats:
        return self.moments[self.factors.shortened(name)]

    def by_kind(self, name: str) -> Floats:
        return np.asarray(self.by_group(name)[:, 0].sum(axis=1))

    def largest_of(self, name: str) -> Floats:
        return self.largest.get(self.factors.shortened(name), np.ones(self.n_kinds))

    def by_group(self, name: str) -> Floats:
        """(kinds, groups, slots)."""
        if not (self.factors.by_kind and name in OF_SCORES):
            return self._by_group[self.factors.shortened(name)]
        # Here f = x − e, and x is its own square.
        w, we, wee = map(self.by_group, ("w", "we", "wee"))
        x = self.rounded
        return {"wzf": x * w - we, "wef": x * we - wee, "wzff": x * (w - 2 * we) + wee}[name]

    @cached_property
    def _by_group(self) -> dict[str, Floats]:
        slots = len(self.rounded)
        cells = Cells(
            self.membership, indicators(self.kind * slots + self.slot, self.n_kinds * slots)
        )
        found = {name: cells.sums(own) for name, own in self.moments.items()}
        return {
            name: own.reshape(len(own), -1, slots).swapaxes(0, 1) for name, own in found.items()
        }


def excess(scores: Floats, kinds: Kinds, rows: slice) -> Floats:
    """The factor e."""
    f = scores[rows]
    if kinds.mass is not None:
        return 1 - kinds.mass[rows] * f
    return (f >= 0.5 if kinds.estimate is None else kinds.estimate[rows]) - f


def atom_numbers(
    kind: Ints, slot: Ints, pattern: Ints, shape: tuple[int, int, int]
) -> tuple[Ints, Ints | None]:
    """Each row's place in an array of this shape.

    If that would be mostly empty: its number among the places that have rows, and those places.
    """
    size = int(np.prod(shape))
    key = kind.astype(np.min_scalar_type(size))
    for code, radix in ((slot, shape[1]), (pattern, shape[2])):
        key *= radix
        np.add(key, code, out=key, casting="unsafe")
    if size <= 4 * len(key):
        return key, None
    number, places = pd.factorize(key.astype(np.int64), sort=True)
    return number, places
