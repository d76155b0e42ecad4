"""From a digest to the sums, under any assumptions, without going back to the rows.

A row's residual is r = γw + β·we and its mass is b = β·wz, where γ = α − βx. So each sum is a few
of the digest's moments, times numbers that depend only on the kind and the slot.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.labels import Supervision
from wlmc.labels.design import Design, totals_by
from wlmc.stats.digest import Digest
from wlmc.stats.marginals import Cells, indicators
from wlmc.stats.row_noise import RowNoise
from wlmc.stats.tally import MASSLESS, Sums
from wlmc.stats.terms import Support, Terms, dominant_share


def over(amount: Floats, divisor: Floats) -> Floats:
    """0 for a kind whose rows all have no weight."""
    return np.divide(amount, divisor, out=np.zeros(np.shape(amount)), where=divisor != 0)


def pooled(examples: Supervision, digest: Digest) -> Supervision:
    """The labels of one row of each kind, made to stand for all its rows."""
    rows, weight, squares = map(digest.by_kind, ("c", "w", "ww"))
    mean = over(weight, rows) if digest.factors.weight else None
    unevenness = over(squares * rows, weight**2)
    return examples.drawn_by(Design(mean, repeats=rows, unevenness=unevenness))


@dataclass(frozen=True)
class Rates:
    """What turns moments into residuals and masses. Both broadcast to (kinds, groups, slots)."""

    gamma: Floats
    beta: Floats

    @classmethod
    def of(cls, digest: Digest, positive: Floats, total: Floats) -> Self:
        """From each kind's α and β, or their derivatives."""
        alpha, beta = positive[:, None, None], total[:, None, None]
        gamma = alpha - beta * digest.rounded
        return cls(gamma if digest.factors.by_kind else np.zeros_like(gamma), beta)

    def residual(self, digest: Digest) -> Floats:
        return self.gamma * digest.by_group("w") + self.beta * digest.by_group("we")

    def mass(self, digest: Digest) -> Floats:
        return self.beta * digest.by_group("wz")


def sums_of(digest: Digest, labels: Supervision, for_draws: bool = True) -> Sums:
    """``labels`` are `pooled`."""
    terms, m = Terms.of(np.zeros(len(labels)), labels), digest.by_group
    mean_weight = np.ones(len(labels)) if labels.drawn.weight is None else labels.drawn.weight
    own_mass = labels.form().kinds().mass  # type: ignore[union-attr]
    mean_mass = mean_weight if own_mass is None else mean_weight * own_mass
    in_bands = np.eye(len(digest.columns.edges) + 1)[digest.band]

    def rates_of(positive: Floats, total: Floats) -> Rates:
        return Rates.of(digest, over(positive, mean_weight), over(total, mean_mass))

    def cells(by_kind: Floats) -> Floats:
        """Turn (..., kinds, groups, slots) into (..., groups, columns)."""
        return np.asarray(by_kind.sum(axis=-3) @ in_bands)

    rates, parameters = rates_of(terms.weights.positive, terms.weights.total), terms.parameters
    gamma, beta, v = rates.gamma, rates.beta, over(terms.relative, mean_weight)[:, None, None]
    derivatives = parameters.positive.toarray().T, parameters.total.toarray().T
    slopes = [rates_of(*own) for own in zip(*derivatives, strict=True)]
    influence = over(parameters.influence.toarray().T, mean_weight)
    support = support_of(digest, terms, v.ravel(), beta.ravel())

    residual, weighed = rates.residual(digest), gamma * m("ww") + beta * m("wwe")
    size, above = np.abs(beta) + MASSLESS * v / support.rows, residual[:, 0] > 0
    size = beta if beta.min() > 0 else size
    positives = residual + beta * m("wzf")
    brier = residual - 2 * (gamma * m("wzf") + beta * m("wef")) + beta * (m("wzf") - m("wzff"))
    right = np.where(digest.rounded, positives, rates.mass(digest) - positives)
    cubes = gamma**3 * m("www") + 3 * gamma**2 * beta * m("wwwe")
    cubes += 3 * gamma * beta**2 * m("wwwee") + beta**3 * m("wwweee")
    squares = gamma**2 * m("ww") + 2 * gamma * beta * m("wwe") + beta**2 * m("wwee")

    def by_side(by_kind: Floats) -> Floats:
        return np.array([by_kind[:, 0][~above].sum(), by_kind[:, 0][above].sum()])

    noise = RowNoise(
        rr=cells(squares.clip(0)),
        rb=cells(beta * (gamma * m("wwz") + beta * m("wwez"))),
        bb=cells(beta**2 * m("wwzz")),
        rrr=cells(cubes),
        ru=cells(influence[..., None, None] * weighed),
        bu=cells(influence[..., None, None] * beta * m("wwz")),
        uu=influence * digest.by_kind("ww") @ influence.T,
        overlaps=overlaps(digest, rates) if for_draws else np.zeros(0),
    )
    return Sums(
        digest.columns,
        support,
        residual=cells(residual),
        mass=cells(rates.mass(digest)),
        predicted=cells(beta * m("wzf")),
        bulk=cells(size * m("wz")),
        bulk_score=cells(size * m("wzf")),
        rows=cells(m("c")),
        trials=cells(v * m("w")),
        trials_squared=cells(v**2 * m("ww")),
        rarity=cells(v * m("wg")),
        sides=by_side(v * m("w")),
        sides_squared=by_side(v**2 * m("ww")),
        residual_slope=np.array([cells(own.residual(digest)) for own in slopes]),
        mass_slope=np.array([cells(own.mass(digest)) for own in slopes]),
        brier=float(brier[:, 0].sum()),
        accuracy=float(right[:, 0].sum()),
        noise=noise,
    )


def overlaps(digest: Digest, rates: Rates) -> Floats:
    """`RowNoise.overlaps`, which alone needs the atoms themselves."""
    gamma, beta = rates.gamma[digest.kind, 0, digest.slot], rates.beta.ravel()[digest.kind]
    ww, wwe, wwee = map(digest.by_atom, ("ww", "wwe", "wwee"))
    squares = gamma * (gamma * ww + 2 * beta * wwe) + beta * beta * wwee
    bands = indicators(digest.band[digest.slot], len(digest.columns.edges) + 1)
    return Cells(digest.membership, bands).overlaps(squares.clip(0))


def support_of(digest: Digest, terms: Terms, v: Floats, beta: Floats) -> Support:
    """``v`` and ``beta`` turn each kind's w into relative weights, and its wz into masses."""
    sampling, rows = terms.support.sampling, digest.by_kind("c")
    weight, squares = v * digest.by_kind("w"), v**2 * digest.by_kind("ww")
    counts, totals, total_squares = (
        totals_by(sampling.sample, own) for own in (rows, weight, squares)
    )
    freedom = (over(totals**2, total_squares) * over(counts - 1, counts))[counts > 0].tolist()
    gold_labels = None
    if (labeled := sampling.labeled) is not None:
        standing, spread = digest.by_kind("wg")[labeled], digest.by_kind("wwgg")[labeled]
        freedom.append(standing.sum() ** 2 / spread.sum() - 1)
        gold_labels = round(rows[labeled].sum())
    size = np.abs(beta)
    masses = size * digest.by_kind("wz"), size * digest.largest_of("wz")
    return replace(
        terms.support,
        rows=round(rows.sum()),
        effective_rows=float(weight.sum() ** 2 / squares.sum()),
        freedom=max(float(min(freedom)), 1.0),
        heaviest=float((v * digest.largest_of("w")).max()),
        gold_labels=gold_labels,
        dominant=dominant_share(*masses, rows, sampling.sample),
    )
