"""The last pass: the engine sums each atom's moments, which make a `Digest`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from wlmc.arrays import Ints
from wlmc.groups import Groups
from wlmc.stats import Digest
from wlmc.stats.digest import Factors, product_of
from wlmc.tables.engines import ROWS, Expressions, Query, TooManyEntries, as_number
from wlmc.tables.survey import Survey, edges_passed

MAX_ATOMS = 1_000_000
SIDE, SLOT = "side", "slot"
TOO_MANY_ATOMS = TooManyEntries(
    "groups",
    f"their values, the labels and the ranges of scores combine in over {MAX_ATOMS:,} ways. "
    "Audit fewer of these columns at a time",
)


@dataclass(frozen=True)
class Observed:
    """What `Kinds` says of rows in memory, as expressions. ``keys`` tell the kinds apart."""

    keys: Expressions = field(default_factory=dict)
    estimate: nw.Expr | None = None
    mass: nw.Expr | None = None
    chance: nw.Expr | None = None

    def factors(self, survey: Survey) -> Factors:
        given = survey.weight, self.estimate, self.mass, self.chance
        return Factors(*(own is not None for own in given))


def moments_of(factors: Factors, known: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The products to be summed, and those of which the largest is wanted, by their columns."""
    sums = {f"sum_{name}": product_of(name, known) for name in factors.moments if name}
    return sums, {f"largest_{name}": product_of(name, known) for name in factors.largest}


def summed_atoms(survey: Survey, observed: Observed, where: nw.Expr | None = None) -> pd.DataFrame:
    factors, f = observed.factors(survey), nw.col("f")
    first = {"f": survey.scores}
    if survey.weight is not None:
        first |= {"w": survey.weight, "c": as_number(survey.weight > 0).cast(nw.Float64)}
    if observed.chance is not None:
        first["g"] = 1 / observed.chance
    if observed.mass is not None:
        first["z"], excess = observed.mass, 1 - nw.col("z") * f
    else:
        excess = (as_number(f >= 0.5) if observed.estimate is None else observed.estimate) - f

    keys = {**survey.group_keys(), **observed.keys}
    keys[SLOT] = edges_passed(f, np.append(survey.columns.edges, 0.5))
    if factors.has_sides:
        keys[SIDE] = as_number(nw.col("e") > 0)
    sums, highs = moments_of(factors, {letter: nw.col(letter) for letter in (*first, "e")})
    limit: dict[str, Any] = {"most": MAX_ATOMS, "refusal": TOO_MANY_ATOMS}
    query = Query(keys, sums, highs=highs, where=where, steps=(first, {"e": excess}), **limit)
    return survey.engine.answers({"atoms": query})["atoms"]


def kinds_of(atoms: pd.DataFrame, keys: list[str]) -> tuple[Ints, pd.DataFrame]:
    """Each atom's kind, and the keys of each kind."""
    if not (keys := keys + [SIDE] * (SIDE in atoms)):
        return np.zeros(len(atoms), dtype=int), pd.DataFrame(index=range(1))
    kind = atoms.groupby(keys, dropna=False).ngroup().to_numpy()
    return kind, atoms[keys].iloc[np.unique(kind, return_index=True)[1]].reset_index(drop=True)


def digest_of(
    survey: Survey, factors: Factors, atoms: pd.DataFrame, kind: Ints
) -> tuple[Groups, Digest]:
    family, membership = survey.large_enough(atoms)
    moments: Mapping[str, Any] = {
        name: atoms[f"sum_{name}" if name else ROWS].to_numpy(float) for name in factors.moments
    }
    largest = {
        name: atoms[f"largest_{name}"].groupby(kind).max().to_numpy() for name in factors.largest
    }
    slot = atoms[SLOT].to_numpy(int)
    return family, Digest(survey.columns, factors, membership, kind, slot, moments, largest)
