"""Every regime's weights, averaged exactly over every data set that a tiny population can give.

The laws here are written from each regime's story, and share nothing with the library.
"""

from functools import partial
from itertools import product

import numpy as np
import pytest

import wlmc

MASS, ETA = np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.4, 0.85])
PRIOR = float(MASS @ ETA)
PEOPLE = [(x, y, MASS[x] * (ETA[x] if y else 1 - ETA[x])) for x in range(3) for y in (0, 1)]

# A unit's law is a list of (probability, rows), and a row is (x, what was observed).


def person(observe):
    return [(p * q, [(x, seen)]) for x, y, p in PEOPLE for seen, q in observe(x, y)]


def mixture(share, name):
    weight = {1: share / PRIOR, 0: (1 - share) / (1 - PRIOR)}
    return [(p * weight[y], [(x, name)]) for x, y, p in PEOPLE]


def pairs(keep, observe):
    law = [
        (p * q, list(zip((x, z), observe(x, z), strict=True)))
        for (x, y, p), (z, w, q) in product(PEOPLE, PEOPLE)
        if keep(y, w)
    ]
    total = sum(p for p, _ in law)
    return [(p / total, rows) for p, rows in law]


def merged(law):
    found = {}
    for p, rows in law:
        found[tuple(rows)] = found.get(tuple(rows), 0) + p
    return [(p, rows) for rows, p in found.items() if p]


def expectation(units, weigh):
    """Of the two weights that fall on each x."""
    total = np.zeros((2, 3))
    for outcome in product(*map(merged, units)):
        x, seen, pair = zip(
            *((x, seen, unit) for unit, (_, rows) in enumerate(outcome) for x, seen in rows),
            strict=True,
        )
        weights = weigh(np.array(x), np.array(seen), pair)
        total += np.prod([p for p, _ in outcome]) * np.array(
            [np.bincount(x, w, 3) for w in weights]
        )
    return total


def plain(regime, paired=False, **given):
    def weigh(x, seen, pair):
        own = {
            name: value[x] if isinstance(value, np.ndarray) else value
            for name, value in given.items()
        }
        if regime is wlmc.PU and not seen.any():  # Refused as input, but it has a probability.
            return np.zeros(len(x)), np.full(len(x), 1 / len(x))
        weights = regime(seen, **own, **({"pair": pair} if paired else {})).weights()
        return weights.positive, weights.total

    return weigh


def flipped(alpha, beta):
    def observe(x, y):
        one = np.broadcast_to(1 - beta if y else alpha, 3)[x]
        return [(1, one), (0, 1 - one)]

    return [person(observe)] * 2


def same_class(x, z):
    return [ETA[x] * ETA[z] + (1 - ETA[x]) * (1 - ETA[z])] * 2


ALPHAS, BETAS = np.array([0.0, 0.1, 0.3]), np.array([0.5, 0.2, 0.1])
ANSWERS = [[0.6, 0.1], [0.25, 0.3], [0.15, 0.6]]
SIMILAR = pairs(lambda y, w: y == w, lambda x, z: (1, 1))
with_pairs = partial(plain, paired=True, prior=PRIOR)

CASES = {
    "clean": (flipped(0, 0), plain(wlmc.Clean)),
    "soft": ([person(lambda x, y: [(ETA[x], 1)])] * 2, plain(wlmc.Soft)),
    "noisy": (
        flipped(0.1, 0.3),
        plain(wlmc.Noisy, false_positive_rate=0.1, false_negative_rate=0.3),
    ),
    "noisy by row": (
        flipped(ALPHAS, BETAS),
        plain(wlmc.Noisy, false_positive_rate=ALPHAS, false_negative_rate=BETAS),
    ),
    "pu, one sample": (flipped(0, 0.6), plain(wlmc.PU, design="one-sample", label_frequency=0.4)),
    "pu by row": (
        flipped(0, BETAS),
        plain(wlmc.PU, design="one-sample", label_frequency=1 - BETAS),
    ),
    "pu, two samples": (
        [mixture(1, 1), mixture(PRIOR, 0), mixture(PRIOR, 0)],
        plain(wlmc.PU, design="two-sample", prior=PRIOR),
    ),
    "uu": (
        [mixture(0.8, 0), mixture(0.8, 0), mixture(0.3, 1)],
        plain(wlmc.UU, shares=(0.8, 0.3), prior=PRIOR),
    ),
    "uu, three named samples": (
        [mixture(0.8, "a"), mixture(0.5, "b"), mixture(0.5, "b"), mixture(0.1, "c")],
        plain(wlmc.UU, shares={"c": 0.1, "a": 0.8, "b": 0.5}, prior=PRIOR),
    ),
    "pconf": (
        [[(p, [(x, ETA[x])]) for p, [(x, _)] in mixture(1, None)]] * 2,
        plain(wlmc.Pconf, prior=PRIOR),
    ),
    "own matrix, one sample": (
        [person(lambda x, y: [(k, row[1 - y]) for k, row in enumerate(ANSWERS)])] * 2,
        plain(wlmc.Contaminated, matrix=ANSWERS, design="one-sample"),
    ),
    "own matrix, two samples": (
        [mixture(0.7, 0), mixture(0.2, 1)],
        plain(
            wlmc.Contaminated, matrix=[[0.7, 0.3], [0.2, 0.8]], design="multi-sample", prior=PRIOR
        ),
    ),
    "sconf": ([pairs(lambda y, w: True, same_class)] * 2, with_pairs(wlmc.Sconf)),
    "su": ([SIMILAR, mixture(PRIOR, 0)], with_pairs(wlmc.SU)),
    "du": (
        [pairs(lambda y, w: y != w, lambda x, z: (1, 1)), mixture(PRIOR, 0)],
        with_pairs(wlmc.DU),
    ),
    "sd": ([SIMILAR, pairs(lambda y, w: y != w, lambda x, z: (0, 0))], with_pairs(wlmc.SD)),
    "pcomp": ([pairs(lambda y, w: y >= w, lambda x, z: (1, 0))] * 2, with_pairs(wlmc.Pcomp)),
}


@pytest.mark.parametrize("case", CASES)
def test_weights_are_exactly_unbiased(case):
    np.testing.assert_allclose(expectation(*CASES[case]), [MASS * ETA, MASS], atol=1e-12)


def test_one_sample_pu_told_the_prior_is_unbiased_once_a_row_is_flagged():
    positive, total = expectation(flipped(0, 0.6), plain(wlmc.PU, design="one-sample", prior=PRIOR))
    np.testing.assert_allclose(positive / (1 - (1 - 0.4 * PRIOR) ** 2), MASS * ETA, atol=1e-12)
    np.testing.assert_allclose(total, MASS, atol=1e-12)


def test_strata_with_their_own_shares_are_exactly_unbiased():
    strata, shares = {"low": [0, 1], "high": [2]}, {"low": (0.7, 0.1), "high": (0.9, 0.5)}
    masses = {name: MASS[xs].sum() for name, xs in strata.items()}
    priors = {name: (MASS * ETA)[xs].sum() / masses[name] for name, xs in strata.items()}
    units = [
        [
            (
                p
                / masses[name]
                * (share / priors[name] if y else (1 - share) / (1 - priors[name])),
                [(x, k)],
            )
            for x, y, p in PEOPLE
            if x in strata[name]
        ]
        for name in strata
        for k, share in enumerate(shares[name])
    ]

    def weigh(x, seen, pair):
        own = {name: wlmc.UU([0, 1], shares=shares[name], prior=priors[name]) for name in strata}
        weights = wlmc.Stratified(["low", "low", "high", "high"], own, masses=masses).weights()
        return weights.positive, weights.total

    np.testing.assert_allclose(expectation(units, weigh), [MASS * ETA, MASS], atol=1e-12)


def test_the_enumeration_notices_a_wrong_prior():
    found = expectation(CASES["uu"][0], plain(wlmc.UU, shares=(0.8, 0.3), prior=PRIOR + 0.01))
    assert np.abs(found - [MASS * ETA, MASS]).max() > 1e-3
