"""Draw each regime's observations from a population whose labels, or their chances, are known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wlmc import supervision
from wlmc.arrays import Bools, Floats, Ints
from wlmc.errors import InputError
from wlmc.supervision.pairwise import share_in_similar_pairs


@dataclass(frozen=True)
class View:
    """What a weak observer has: some of the population's rows, and their weak labels.

    ``face_value`` is what someone would use as labels who ignored how they were made.
    """

    rows: Ints
    labels: supervision.Supervision
    face_value: Floats | Bools


@dataclass(frozen=True)
class Population:
    """Rows to draw from.

    Attributes
    ----------
    eta : each row's chance of being positive; on real data, its label.
    prior : the prior that the observer is told.
    confidence : each row's P(Y=1 | x) as a teacher gives it, for the regimes that need it.
    size : how many rows a view has, drawn with replacement. None makes it as large as the
        population, and lets one-sample regimes see each row once.
    """

    eta: Floats
    prior: float
    rng: np.random.Generator
    confidence: Floats | None = None
    size: int | None = None

    @property
    def n(self) -> int:
        return self.size or len(self.eta)

    def anyone(self, count: int) -> Ints:
        return self.rng.integers(len(self.eta), size=count)

    def everyone(self) -> Ints:
        return np.arange(self.n) if self.size is None else self.anyone(self.n)

    def labels(self, rows: Ints) -> Bools:
        return self.rng.random(len(rows)) < self.eta[rows]

    def of_class(self, positive: Bools) -> Ints:
        """One row for each entry, from the class that the entry names."""
        rows = np.empty(len(positive), dtype=int)
        for wanted, chance in ((positive, self.eta), (~positive, 1 - self.eta)):
            if not chance.any():
                raise InputError("labels", "a split has only one class: use more rows")
            running = np.cumsum(chance)
            points = self.rng.random(wanted.sum()) * running[-1]
            rows[wanted] = np.searchsorted(running, points, side="right")
        return rows

    def mixture(self, share: float, count: int) -> Ints:
        return self.of_class(self.rng.random(count) < share)

    def positives(self) -> Ints:
        """As many as a sample of the view's size would hold."""
        return self.mixture(1, max(1, round(self.n * self.eta.mean())))

    def teacher(self, rows: Ints) -> Floats:
        if self.confidence is None:
            raise InputError("confidence", "this regime needs a teacher")
        return self.confidence[rows]


def joined(*samples: Ints) -> tuple[Ints, Ints]:
    """The samples' rows in turn, and which sample each is from."""
    return np.concatenate(samples), np.repeat(np.arange(len(samples)), [len(s) for s in samples])


def pair_names(rows: int) -> Ints:
    return np.arange(rows) // 2


def clean(population: Population) -> View:
    rows = population.everyone()
    y = population.labels(rows)
    return View(rows, supervision.Clean(y), y)


def soft(population: Population) -> View:
    rows = population.everyone()
    return View(rows, supervision.Soft(population.teacher(rows)), population.teacher(rows))


def noisy(
    population: Population,
    false_positive_rate: float | Floats = 0.1,
    false_negative_rate: float | Floats = 0.3,
    told: Literal["own_rates", "pooled_rates"] = "own_rates",
) -> View:
    """Each rate is a number, or one for each row of the population."""
    rows, eta = population.everyone(), population.eta
    rates = (false_positive_rate, false_negative_rate)
    alpha, beta = (rate[rows] if isinstance(rate, np.ndarray) else rate for rate in rates)
    y = population.rng.random(len(rows)) < np.where(population.labels(rows), 1 - beta, alpha)
    if told == "pooled_rates":
        alpha = float(np.mean(false_positive_rate * (1 - eta)) / np.mean(1 - eta))
        beta = float(np.mean(false_negative_rate * eta) / np.mean(eta))
    return View(rows, supervision.Noisy(y, false_positive_rate=alpha, false_negative_rate=beta), y)


def pu(population: Population) -> View:
    rows, labeled = joined(population.anyone(population.n), population.positives())
    labels = supervision.PU(labeled, design="two-sample", prior=population.prior)
    return View(rows, labels, labeled == 1)


def pu_one_sample(
    population: Population,
    label_frequency: float = 0.5,
    told: Literal["label_frequency", "prior"] = "label_frequency",
) -> View:
    rows = population.everyone()
    labeled = population.labels(rows) & (population.rng.random(len(rows)) < label_frequency)
    known = {told: population.prior if told == "prior" else label_frequency}
    return View(rows, supervision.PU(labeled, design="one-sample", **known), labeled)


def uu(population: Population, shares: Sequence[float] = (0.8, 0.2)) -> View:
    count = population.n // len(shares)
    rows, sample = joined(*(population.mixture(share, count) for share in shares))
    labels = supervision.UU(sample, shares=shares, prior=population.prior)
    return View(rows, labels, np.asarray(shares)[sample] > np.mean(shares))


def contaminated(
    population: Population,
    matrix: Sequence[Sequence[float]] = ((0.6, 0.1), (0.25, 0.3), (0.15, 0.6)),
) -> View:
    """Answers such as yes, unsure and no, each with its chance for a positive and a negative."""
    rows, chances = population.everyone(), np.asarray(matrix)
    running = chances.cumsum(axis=0)[:-1, np.where(population.labels(rows), 0, 1)]
    answer = (population.rng.random(len(rows)) >= running).sum(axis=0)
    labels = supervision.Contaminated(answer, matrix=matrix, design="one-sample")
    return View(rows, labels, (chances[:, 0] > chances[:, 1])[answer])


def pconf(population: Population, floor: float = 0.01) -> View:
    rows: Ints
    if population.size is None:
        rows = np.flatnonzero(population.labels(population.everyone()))
    else:
        rows = population.positives()
    confidence = np.maximum(population.teacher(rows), floor)
    least = max(floor, population.teacher(np.arange(len(population.eta))).min())
    labels = supervision.Pconf(confidence, prior=population.prior, min_confidence=least or None)
    return View(rows, labels, confidence)


def sconf(population: Population) -> View:
    rows = population.anyone(population.n // 2 * 2)
    first, second = population.teacher(rows).reshape(-1, 2).T
    same = np.repeat(first * second + (1 - first) * (1 - second), 2).clip(0, 1)
    labels = supervision.Sconf(same, pair=pair_names(len(rows)), prior=population.prior)
    return View(rows, labels, same if population.prior > 0.5 else 1 - same)


def similar_pairs(population: Population, count: int) -> Ints:
    share = share_in_similar_pairs(population.eta.mean())
    return population.of_class(np.repeat(population.rng.random(count) < share, 2))


def dissimilar_pairs(population: Population, count: int) -> Ints:
    return population.of_class(np.tile([True, False], count))


def flagged_pairs(
    regime: Callable[..., supervision.pairwise.FlaggedPairs],
    population: Population,
    rows: Ints,
    flag: Bools,
) -> View:
    labels = regime(flag, pair=pair_names(len(rows)), prior=population.prior)
    without, with_flag = labels.shares(population.prior)
    return View(rows, labels, flag == (with_flag > without))


def su(population: Population) -> View:
    pairs = similar_pairs(population, population.n // 2)
    rows, sample = joined(pairs, population.anyone(population.n))
    return flagged_pairs(supervision.SU, population, rows, sample == 0)


def du(population: Population) -> View:
    pairs = dissimilar_pairs(population, population.n // 2)
    rows, sample = joined(pairs, population.anyone(population.n))
    return flagged_pairs(supervision.DU, population, rows, sample == 0)


def sd(population: Population) -> View:
    pairs, share = population.n // 2, population.eta.mean()
    mixed = round(pairs * 2 * share * (1 - share))
    rows, sample = joined(
        similar_pairs(population, pairs - mixed), dissimilar_pairs(population, mixed)
    )
    return flagged_pairs(supervision.SD, population, rows, sample == 0)


def pcomp(population: Population) -> View:
    pairs, share = population.n // 2, population.eta.mean()
    orders = np.array([[True, True], [True, False], [False, False]])
    chances = np.array([share**2, share * (1 - share), (1 - share) ** 2])
    drawn = population.rng.choice(orders, pairs, p=chances / chances.sum())
    preferred = np.tile([True, False], pairs)
    return flagged_pairs(
        supervision.Pcomp, population, population.of_class(drawn.ravel()), preferred
    )


REGIMES: dict[str, Callable[..., View]] = {
    draw.__name__: draw
    for draw in (
        *(clean, soft, noisy, pu, pu_one_sample, uu, contaminated, pconf),
        *(sconf, su, du, sd, pcomp),
    )
}
