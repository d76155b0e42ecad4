"""How the rows were drawn: each one's weight, cluster and stratum.

A *unit* is what was drawn independently: a row, or a cluster of rows. `Design` checks the user's
columns, and gives the variance of a total over the units. The functions below it sum, number and
split rows by unit. docs/methods/designs.md explains the method.

References
----------
Särndal, Swensson and Wretman (1992), Model Assisted Survey Sampling, for sampling designs.
Kish (1965), Survey Sampling, for the design effect and the effective sample size.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from wlmc import inputs
from wlmc.errors import InputError, choices
from wlmc.inputs.arrays import ColumnLike, Floats, Ints
from wlmc.inputs.randomness import stream

#: What may be done with a stratum of one unit.
#: "centre" is what R's survey package calls "adjust", and Stata "centered".
LONELY_STRATA = ("refuse", "centre")
#: `folds_of` orders units by their content to this many decimals, which the order of the rows
#: cannot move.
CONTENT_DECIMALS = 8


class PooledClusters(NamedTuple):
    """The clusters of rows that were pooled into entries.

    Attributes
    ----------
    number : how many there are.
    products : (entries, entries) Σ kkᵀ over them. A cluster's k is its weight in each entry, in
        units of the entry's mean weight. Only checks of assumptions read it, so it is None for
        labels that have none.
    """

    number: int
    products: Floats | None


@dataclass(frozen=True)
class Design:
    """A sampling design. By default it is a simple random sample.

    Attributes
    ----------
    weight : (rows,) d, how many of the population a row stands for, on any scale. None if equal.
    cluster : (rows,) the independent unit that holds a row, from 0. None if each row is its own.
    stratum : (rows,) the part of the population, sampled by itself, that holds a row, from 0.
    repeats, design_effect : (entries,) where one entry stands for many rows that are alike but
        for their weights: how many, and their design effect n Σd² / (Σd)². The ``weight`` is then
        their mean.
    pooled_clusters : if such rows were in clusters, what stands in for ``cluster``.
    cluster_name : (rows,) in a batch of a table, the user's name for each row's cluster. Unlike
        its number, that is the same in every batch and every pass.
    lonely_strata : what to do with a stratum of one unit, as in `wlmc.audit`.
    """

    weight: Floats | None = None
    cluster: Ints | None = None
    stratum: Ints | None = None
    repeats: Floats | None = None
    design_effect: Floats | float = 1.0
    pooled_clusters: PooledClusters | None = None
    cluster_name: pd.Index | None = None
    lonely_strata: str = "refuse"

    @classmethod
    def of(
        cls,
        sample_weight: ColumnLike | None = None,
        clusters: ColumnLike | None = None,
        strata: ColumnLike | None = None,
        lonely_strata: str = "refuse",
    ) -> Self:
        """From a user's columns, which are known to have one length."""
        if lonely_strata not in LONELY_STRATA:
            hint = choices(lonely_strata, LONELY_STRATA)
            raise InputError("lonely_strata", f"{lonely_strata!r} is unknown. {hint}")
        weight = None if sample_weight is None else checked_weights(sample_weight)
        cluster = None if clusters is None else codes_of("clusters", clusters)
        stratum = None if strata is None else codes_of("strata", strata)
        if cluster is not None and stratum is not None:
            # Surveys number their clusters afresh in each stratum.
            cluster = renumbered(stratum * (cluster.max() + 1) + cluster)
        design = cls(weight, cluster, stratum, lonely_strata=lonely_strata)
        design.check_units(strata)
        return design

    @property
    def is_simple(self) -> bool:
        return self.weight is None and not self.has_clusters and self.stratum is None

    @property
    def has_clusters(self) -> bool:
        return self.cluster is not None or self.pooled_clusters is not None

    @property
    def n_clusters(self) -> int | None:
        if self.pooled_clusters is not None:
            return self.pooled_clusters.number
        return None if self.cluster is None else int(self.cluster.max()) + 1

    def __getitem__(self, rows: Any) -> Self:
        """Some of the rows.

        They forget their strata, which they might leave with one cluster each. That can only
        widen an interval.
        """
        weight = None if self.weight is None else self.weight[rows]
        cluster = None if self.cluster is None else renumbered(self.cluster[rows])
        name = None if self.cluster_name is None else self.cluster_name[rows]
        return type(self)(weight, cluster, cluster_name=name)

    def __add__(self, other: Self) -> Self:
        """The design of these rows followed by the other's. They share no cluster or stratum."""
        both = self
        if self.weight is not None and other.weight is not None:
            both = replace(both, weight=np.concatenate([self.weight, other.weight]))
        if self.cluster is not None and other.cluster is not None:
            renumbered_after = other.cluster + self.cluster.max() + 1
            both = replace(both, cluster=np.concatenate([self.cluster, renumbered_after]))
        if self.cluster_name is not None and other.cluster_name is not None:
            both = replace(both, cluster_name=self.cluster_name.append(other.cluster_name))
        return both

    def with_pairs(self, pair: Ints | None) -> Self:
        """A pair is a cluster too. Clusters that share a pair become one."""
        if pair is None:
            return self
        if self.stratum is not None:
            apart = self.stratum != of_units(self.stratum, pair)[pair]
            inputs.refuse_rows("strata", apart, "the two rows of a pair must be in one stratum")
        cluster = pair if self.cluster is None else linked(self.cluster, pair)
        joined = replace(self, cluster=cluster)
        if self.cluster is not None or self.stratum is not None:
            joined.check_units(None, ", once the rows of each pair are kept together")
        return joined

    def units(self, rows: int) -> tuple[Ints, Ints]:
        """Each row's independent unit, and each unit's stratum."""
        assert self.pooled_clusters is None, "pooled rows no longer know their clusters"
        unit = np.arange(rows) if self.cluster is None else self.cluster
        if self.stratum is None:
            return unit, np.zeros(unit.max() + 1, dtype=int)
        return unit, of_units(self.stratum, unit)

    def variance_of_totals(self, terms: Floats) -> Floats:
        """(statistics,) the variance of the sum of each column of (rows, statistics).

        With t a unit's total, and n the units in its stratum, it is Σ n / (n − 1) · (t − t̄)², where
        t̄ is the stratum's mean. That takes units as drawn with replacement. A lonely unit adds t².
        """
        unit, stratum = self.units(len(terms))
        sizes = np.bincount(stratum)
        totals = terms if self.cluster is None else summing(unit, len(stratum)) @ terms
        per_unit = np.where(sizes > 1, 1 / sizes, 0)
        means = summing(stratum, len(sizes)) @ totals * per_unit[:, None]
        return np.asarray(small_sample_factor(sizes)[stratum] @ (totals - means[stratum]) ** 2)

    def check_units(self, names: ColumnLike | None, case: str = "") -> None:
        """A variance comes from the differences between units, so it needs two in each stratum.

        ``names`` is the user's column of strata, and ``case`` a clause to add to the error.
        """
        if self.stratum is not None and self.lonely_strata == "refuse":
            self._refuse_lonely_strata(self.stratum, names, case)
        elif self.n_clusters == 1:
            cause = f"all rows are in one cluster{case}, so no variance can be estimated"
            raise InputError("clusters", cause)

    def _refuse_lonely_strata(self, stratum: Ints, names: ColumnLike | None, case: str) -> None:
        _, stratum_of_unit = self.units(len(stratum))
        is_lonely = (np.bincount(stratum_of_unit) == 1)[stratum]
        if not is_lonely.any():
            return
        row = int(is_lonely.argmax())
        unit = "row" if self.cluster is None else "cluster"
        which = "a stratum"
        if names is not None:
            which = f"stratum {inputs.plain(inputs.as_series('strata', names).iloc[row])!r}"
        raise InputError(
            "strata",
            f"{which} has only one {unit}{case}, so its variance cannot be estimated. "
            "Merge it with a similar stratum, or centre lonely strata on the overall mean",
            row,
        )

    def total(self, terms: Floats) -> float:
        """The sum of one term for each row. An entry's term counts once for each of its repeats."""
        return float(terms.sum() if self.repeats is None else terms @ self.repeats)

    def standard_error(self, terms: Floats) -> float:
        """That of `total`, by the formula of `variance_of_totals`.

        Where an entry stands for k rows, their squared terms add up to k · design effect · term².
        """
        if self.repeats is not None:
            if self.pooled_clusters is None:
                units = self.repeats.sum()
                squares = self.repeats @ (self.design_effect * terms**2)
            else:
                units, products = self.pooled_clusters
                assert products is not None
                squares = terms @ products @ terms
            centred_squares = max(squares - self.total(terms) ** 2 / units, 0)
            return float(np.sqrt(centred_squares * small_sample_factor(units)))
        # For one column, counting is faster than the sparse products of `variance_of_totals`.
        unit, stratum = self.units(len(terms))
        sizes = np.bincount(stratum)
        totals = np.bincount(unit, terms)
        means = np.where(sizes > 1, np.bincount(stratum, totals) / sizes, 0)
        deviations = totals - means[stratum]
        return float(np.sqrt(deviations**2 @ small_sample_factor(sizes)[stratum]))


def totals_by(part: Ints, values: Floats, parts: int = 0) -> Floats:
    """The sum of the values in each part. There are at least ``parts`` of them."""
    return np.bincount(part, values, parts).astype(float, copy=False)


def summing(part: Ints, parts: int) -> sparse.csr_array:
    """(parts, entries) the matrix that adds up the entries of each part."""
    entries = np.ones(len(part)), part, np.arange(len(part) + 1)
    return sparse.csc_array(entries, (parts, len(part))).tocsr()


def scaled_rows(factor: Floats, table: sparse.csr_array) -> sparse.csr_array:
    """The table, with each row multiplied by its factor."""
    data = table.data * np.repeat(factor, np.diff(table.indptr))
    return sparse.csr_array((data, table.indices, table.indptr), table.shape)


def effective_weights(weight: Floats | None, rows: int) -> Floats:
    """d · Σd / Σd², so that the weights add up to the effective sample size (Σd)² / Σd²."""
    return np.ones(rows) if weight is None else weight * weight.sum() / (weight @ weight)


def small_sample_factor(units: Ints | float) -> Floats:
    """n / (n − 1), which makes a sum of squares about its own mean unbiased. It is 1 if n is."""
    return units / np.maximum(units - 1, 1)


def check_each_weight(name: str, weight: Floats) -> Floats:
    """The checks that hold for any part of the rows, as a batch is."""
    inputs.refuse_rows(name, ~np.isfinite(weight), "must be finite", weight)
    inputs.refuse_rows(name, weight < 0, "must not be negative", weight)
    return weight


def checked_weights(sample_weight: ColumnLike) -> Floats | None:
    """The weights over their largest, so that their powers cannot overflow. None if all equal."""
    weight = check_each_weight("sample_weight", inputs.numbers("sample_weight", sample_weight))
    if not weight.any():
        raise InputError("sample_weight", "every weight is 0, so the rows stand for nobody")
    return None if np.ptp(weight) == 0 else weight / weight.max()


def codes_of(name: str, values: ColumnLike) -> Ints:
    """A user's column of names, which must have no gaps, as numbers."""
    return renumbered(inputs.complete(name, values))


def renumbered(values: Any) -> Ints:
    """Numbers from 0 for the distinct values, in the order in which they first appear."""
    return np.asarray(pd.factorize(values)[0], dtype=np.int64)


def of_units(values: Ints, unit: Ints) -> Ints:
    """One value for each unit, where all of a unit's rows have the same."""
    by_unit = np.zeros(unit.max() + 1, dtype=values.dtype)
    by_unit[unit] = values
    return by_unit


def linked(first: Ints, second: Ints) -> Ints:
    """Join two numberings of the rows into units: the smallest that split no unit of either.

    They are the connected components of a graph in which each row links its two units.
    """
    from scipy.sparse.csgraph import connected_components  # Slow to import, and seldom needed.

    n_first = first.max() + 1
    n_nodes = n_first + second.max() + 1
    links = sparse.coo_array((np.ones(len(first)), (first, n_first + second)), (n_nodes, n_nodes))
    _, component = connected_components(links, directed=False)
    return renumbered(component[first])


def folds_of(content: Floats, cluster: Ints | None, count: int) -> Ints:
    """Each row's fold: at random, with clusters kept whole, and the same for any order of the rows.

    ``content`` is a number that tells rows apart by what they hold. Units are put in its order,
    shuffled with a fixed seed, and dealt in turn to the ``count`` folds.
    """
    unit = np.arange(len(content)) if cluster is None else np.unique_inverse(cluster)[1]
    by_content = np.argsort(np.bincount(unit, content).round(CONTENT_DECIMALS), kind="stable")
    shuffled = stream(0, "gold folds").permutation(by_content)
    position = np.argsort(shuffled)
    return np.asarray(position[unit] % count)
