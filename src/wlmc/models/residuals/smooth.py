"""A smooth change to the logit: a line in every number, and a few curves and products.

The lines share one prior, which finds a fault that is spread thinly over many columns. Each curve,
or product of two lines, is probably absent, so its prior variance is scaled by the posterior
probability that it is real. That finds a fault in a few columns among many. The fit is one step of
Fisher scoring from no change. This way of joining the two ideas below is our own.

References
----------
Mitchell and Beauchamp (1988), Bayesian variable selection in linear regression, JASA 83(404), for
the spike and slab. Fan and Lv (2008), Sure independence screening for ultrahigh dimensional feature
space, JRSS B 70(5), for weighing each candidate by itself before the joint fit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import expit

from wlmc.inputs.arrays import Floats, Ints, chunks
from wlmc.models.cross_fitting import FoldRows, predict_out_of_fold, split_by_fold
from wlmc.models.regression.shrinkage import PICKED, PICKED_VARIANCE, Posterior, Quadratic
from wlmc.models.residuals.features import Encoded
from wlmc.models.residuals.likelihood import RowFit, log_bayes_factor

#: A curve is a polynomial of this degree in a number's place among its bins. It is a judgement,
#: which allows up to three turns and leaves sharper shapes to the trees. Saved models depend on it.
CURVE_DEGREE = 4
#: The prior variance of a real product's coefficient, and of a real curve's over its degree. It is
#: a change of 0.15 in the logit, which a few thousand labels can just show.
SLAB_VARIANCE = 0.15**2
#: How many terms of curves and products join the fit. It is a judgement, which bounds its cost.
MOST_SCREENED_TERMS = 100
#: The score's logit is clipped to this, lest scores near 0 or 1 decide a slope. It is a judgement.
MOST_BASIS_LOGIT = 6
#: How many values of the basis are held at once, as a limit on memory: 4 MB.
BASIS_CHUNK_VALUES = 1 << 20
#: And of at most so many rows, whose terms then stay in the processor's cache.
BASIS_CHUNK_ROWS = 1 << 12
#: Positions in the basis: the constant 1, the score's logit, and the first number's line.
CONSTANT, LOGIT, FIRST_LINE = range(3)


@cache
def polynomials(n_cuts: int) -> Floats:
    """(degrees, bins) Legendre's polynomials, on a number's bins spread evenly over [−1, 1].

    They are scaled to a variance of about 1. They are 0 in the last bin, which holds the gaps.
    """
    degrees = np.arange(1, CURVE_DEGREE + 1)
    places = np.linspace(-1, 1, n_cuts + 1)
    shapes = legvander(places, CURVE_DEGREE)[:, 1:] * np.sqrt(2 * degrees + 1)
    # Through a few values, a higher degree would only repeat the lower ones.
    shapes = shapes * (degrees <= n_cuts)
    return np.pad(shapes, [(0, 1), (0, 0)]).T.astype(np.float32)


@dataclass(frozen=True)
class FeatureBasis:
    """Functions of some rows, each less its entry in ``centres``.

    In order they are 1, the score's logit, every number's polynomial of degree 1 (its line), every
    number's of degree 2, and so on. Categories have none.
    """

    rows: Encoded
    logits: Floats
    centres: Floats | float = 0.0

    @property
    def numbers(self) -> list[int]:
        """The positions of the features that are numbers."""
        return [i for i, feature in enumerate(self.rows.features) if feature.is_number]

    def centred(self) -> Self:
        """With each function but 1 centred on its mean, so that no product repeats its lines."""
        sums = [values.sum(axis=1, dtype=float) for _, values in self.in_chunks()]
        centres = np.sum(sums, axis=0) / len(self.logits)
        centres[CONSTANT] = 0
        return replace(self, centres=centres)

    def in_chunks(self, among: Ints | None = None) -> Iterator[tuple[Ints, Floats]]:
        """These rows, or all, a chunk at a time: their positions, and (functions, rows) values."""
        if among is None:
            among = np.arange(len(self.logits))
        numbers = self.numbers
        n_functions = FIRST_LINE + CURVE_DEGREE * len(numbers)
        for chunk in chunks(len(among), min(BASIS_CHUNK_VALUES // n_functions, BASIS_CHUNK_ROWS)):
            rows = among[chunk]
            values = np.ones((n_functions, len(rows)), np.float32)
            values[LOGIT] = self.logits[rows].clip(-MOST_BASIS_LOGIT, MOST_BASIS_LOGIT)
            for line, position in enumerate(numbers, start=FIRST_LINE):
                shapes = polynomials(len(self.rows.features[position].cuts))
                every_degree = slice(line, None, len(numbers))
                values[every_degree] = shapes.take(self.rows.bins[position, rows], axis=1)
            values -= np.reshape(self.centres, (-1, 1))
            yield rows, values


@dataclass(frozen=True)
class SmoothChange:
    """δ = Σ coefficient × term, where each term is a product of two of the `FeatureBasis`.

    Attributes
    ----------
    centres : (functions,) those of the basis.
    factors : (2, terms) the positions of each term's two functions. The second is the constant in
        a line or a curve.
    coefficients : (terms,).
    """

    centres: Floats
    factors: Ints
    coefficients: Floats

    def predict(self, rows: Encoded, logits: Floats) -> Floats:
        """(rows,) δ."""
        return self._change(FeatureBasis(rows, logits, self.centres))

    def _change(self, basis: FeatureBasis, among: Ints | None = None) -> Floats:
        first, second = self.factors
        by_chunk = [
            self.coefficients @ (values[first] * values[second])
            for _, values in basis.in_chunks(among)
        ]
        return np.concatenate(by_chunk)

    def times(self, share: float) -> Self:
        """The model that makes this share of the change."""
        return replace(self, coefficients=share * self.coefficients)

    @classmethod
    def cross_fitted(
        cls, rows: Encoded, logits: Floats, start: RowFit, fold: Ints
    ) -> tuple[Self, Floats]:
        """The fit to all the rows, and each row's change by a fit without its fold.

        ``start`` has the rows' derivatives at no change. Every fit is made from the folds' sums, so
        the folds cost no further pass. They share the list of terms, and the lines' priors.
        """
        basis = FeatureBasis(rows, logits).centred()
        splits = split_by_fold(fold)
        picked_factors, picked_variance = screened(basis, start, splits)

        lines = np.arange(FIRST_LINE + len(basis.numbers))
        factors = np.hstack([times_constant(lines), picked_factors])
        # The offset and the slope have a prior each, and the numbers' lines share a third.
        block = np.append(lines.clip(max=FIRST_LINE), np.full(picked_factors.shape[1], PICKED))
        # Picked terms have one fixed prior, so each is scaled to have the variance that it should.
        line_scales = np.ones((len(picked_variance), len(lines)))
        scales = np.hstack([line_scales, (picked_variance / PICKED_VARIANCE) ** 0.5])

        by_fold = [derivatives(basis, factors, start, split.held_out) for split in splits]
        gradients = sums_for_each_fit([gradient for gradient, _ in by_fold])
        informations = sums_for_each_fit([information for _, information in by_fold])
        quadratics = [
            Quadratic(information * np.outer(scale, scale), gradient * scale, block)
            for gradient, information, scale in zip(gradients, informations, scales, strict=True)
        ]

        posterior = Posterior.tuned(quadratics[0])
        model = cls(np.asarray(basis.centres), factors, posterior.mean * scales[0])
        fold_models = []
        for quadratic, scale in zip(quadratics[1:], scales[1:], strict=True):
            coefficients = Posterior.of(quadratic, posterior.prior_variance).mean * scale
            fold_models.append(replace(model, coefficients=coefficients))
        out_of_fold = predict_out_of_fold(
            splits, fold_models, lambda fold_model, held_out: fold_model._change(basis, held_out)
        )
        return model, out_of_fold

    def to_dict(self) -> dict[str, Any]:
        return {
            "centres": self.centres.tolist(),
            "factors": self.factors.tolist(),
            "coefficients": self.coefficients.tolist(),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        return cls(
            centres=np.array(saved["centres"]),
            factors=np.array(saved["factors"]),
            coefficients=np.array(saved["coefficients"]),
        )


def times_constant(functions: Ints) -> Ints:
    """(2, terms) the factors of terms that are each just one function of the basis."""
    return np.stack([functions, np.full_like(functions, CONSTANT)])


def sums_for_each_fit(by_fold: Sequence[Floats]) -> Floats:
    """(1 + folds, ...) from each fold's sums: those of all rows, then those without each fold."""
    whole = np.sum(by_fold, axis=0)
    return np.stack([whole, *(whole - in_fold for in_fold in by_fold)])


def derivatives(
    basis: FeatureBasis, factors: Ints, start: RowFit, among: Ints
) -> tuple[Floats, Floats]:
    """The gradient Σ Uᵢxᵢ and the information Σ Iᵢxᵢxᵢᵀ of these terms x, over these rows."""
    n_terms = factors.shape[1]
    gradient = np.zeros(n_terms)
    information = np.zeros((n_terms, n_terms))
    for rows, values in basis.in_chunks(among):
        terms = values[factors[0]] * values[factors[1]]
        gradient += terms @ start.score[rows]
        terms *= np.sqrt(start.information[rows])
        information += terms @ terms.T
    return gradient, information


def screened(basis: FeatureBasis, start: RowFit, splits: Sequence[FoldRows]) -> tuple[Ints, Floats]:
    """The likeliest curves and products: (2, terms) factors, and (1 + folds, terms) variances.

    The candidates are every polynomial of every number, and then the product of every two lines,
    among which the score's logit counts as one. Each gets a `log_bayes_factor` by itself, and a
    curve's is the sum over its degrees. The prior odds are 1 to 1 + the number of its kind, so that
    about one curve is expected to be real, and one product. Then

        prior variance = P(real | data) × the slab's variance.

    That is worked out for each fit of `sums_for_each_fit`, from its own rows. The terms that are
    kept are those with the highest odds in any fit.
    """
    n_numbers = len(basis.numbers)
    curve_terms = np.arange(CURVE_DEGREE * n_numbers)
    pairs = np.array(np.triu_indices(1 + n_numbers, 1))
    n_products = pairs.shape[1]
    factors = np.hstack([times_constant(FIRST_LINE + curve_terms), LOGIT + pairs])
    degree = 1 + curve_terms // n_numbers
    slab = np.append(SLAB_VARIANCE / degree, np.full(n_products, SLAB_VARIANCE))

    by_fold = [candidate_derivatives(basis, pairs, start, split.held_out) for split in splits]
    score = sums_for_each_fit([score for score, _ in by_fold])
    information = sums_for_each_fit([information for _, information in by_fold])
    evidence = log_bayes_factor(score, information, slab)

    term_evidence, product_evidence = np.split(evidence, [len(curve_terms)], axis=1)
    curve_evidence = term_evidence.reshape(len(evidence), CURVE_DEGREE, n_numbers).sum(axis=1)
    curve_log_odds = np.tile(curve_evidence, CURVE_DEGREE) - np.log1p(n_numbers)
    product_log_odds = product_evidence - np.log1p(n_products)
    log_odds = np.hstack([curve_log_odds, product_log_odds])

    likeliest = np.argsort(-log_odds.max(axis=0), kind="stable")[:MOST_SCREENED_TERMS]
    variance = expit(log_odds) * slab
    return factors[:, likeliest], variance[:, likeliest]


def candidate_derivatives(
    basis: FeatureBasis, pairs: Ints, start: RowFit, among: Ints
) -> tuple[Floats, Floats]:
    """(candidates,) the score Σ Uᵢxᵢ and the information Σ Iᵢxᵢ² of each candidate x by itself.

    ``pairs`` is (2, products), and counts the lines from the score's logit.
    """
    n_numbers = len(basis.numbers)

    def weighted_sums(functions: Floats, weight: Floats) -> Floats:
        lines = functions[LOGIT : FIRST_LINE + n_numbers]
        # One matrix product sums every pair of lines, without forming their products row by row.
        products = (lines * weight) @ lines.T
        return np.append(functions[FIRST_LINE:] @ weight, products[pairs[0], pairs[1]])

    n_candidates = CURVE_DEGREE * n_numbers + pairs.shape[1]
    score = np.zeros(n_candidates)
    information = np.zeros(n_candidates)
    for rows, values in basis.in_chunks(among):
        score += weighted_sums(values, start.score[rows])
        information += weighted_sums(values**2, start.information[rows])
    return score, information
