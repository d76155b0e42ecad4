"""Samples that are not simple, in any regime. Each thins or copies a simple one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wlmc.arrays import Bools, Floats, Ints
from wlmc.labels.design import Design
from wlmc.simulation.drawing import View
from wlmc.simulation.populations import Population
from wlmc.simulation.worlds import World

Draw = Callable[[Population], View]


def pair_of(view: View) -> Ints:
    """Each row's pair, or a number of its own."""
    pair = view.labels.sampling().pair
    return np.arange(len(view.rows)) if pair is None else pair


def selected(view: View, rows: Ints | Bools, **drawn: Any) -> View:
    labels = view.labels[rows].drawn_by(Design.of(**{k: v[rows] for k, v in drawn.items()}))
    return View(view.rows[rows], labels, view.face_value[rows])


def thinned(view: View, chance: Floats, rng: np.random.Generator) -> tuple[Bools, Floats]:
    """Which rows are kept, and by what chance. A pair stays or goes whole, by its mean chance."""
    pair = pair_of(view)
    chance = (np.bincount(pair, chance) / np.bincount(pair))[pair]
    return rng.random(len(pair))[pair] < chance, chance


def looks_positive(view: View) -> Bools:
    return np.asarray(view.face_value > np.mean(view.face_value))


def simple(world: World, draw: Draw, size: int, rng: np.random.Generator) -> View:
    return draw(world.population(size, rng))


def weighted(world: World, draw: Draw, size: int, rng: np.random.Generator) -> View:
    """About ``size`` rows, with weights that differ tenfold: by label, by η and by a group."""
    view = simple(world, draw, 4 * size, rng)
    chance = np.where(looks_positive(view), 1, 1 / 3) * (1 + world.eta[view.rows]) / 2
    chance *= np.where(world.groups.iloc[view.rows, 1], 0.6, 1)
    kept, true_chance = thinned(view, chance, rng)
    return selected(view, kept, sample_weight=1 / true_chance)


def repeated(world: World, draw: Draw, size: int, rng: np.random.Generator) -> View:
    """About ``size`` rows, in which each row or pair stands 2 to 20 times: the worst clusters."""
    view = simple(world, draw, size // 11, rng)
    pair = pair_of(view)
    rows = np.repeat(np.arange(len(pair)), rng.integers(2, 21, len(pair))[pair])
    view = selected(view, rows, clusters=pair)
    if hasattr(view.labels, "pair"):
        nth_copy = np.arange(len(rows)) - np.searchsorted(rows, rows)
        view.labels.pair = pair[rows] * len(rows) + nth_copy
    return view


def few_clusters(
    world: World, draw: Draw, size: int, rng: np.random.Generator, count: int = 30
) -> View:
    """About ``size`` rows in clusters of unequal size. Some run high, and some low.

    Each keeps more of the rows that look positive, or fewer, by a luck whose mean is 0.
    """
    view = simple(world, draw, 2 * size, rng)
    cluster = rng.choice(count, len(view.rows), p=rng.dirichlet([4] * count))[pair_of(view)]
    luck = rng.uniform(-0.3, 0.3, count)[cluster]
    kept, _ = thinned(view, 0.5 + np.where(looks_positive(view), luck, -luck), rng)
    return selected(view, kept, clusters=cluster)
