"""Cheap signals of any kind, as a few levels each."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit

from wlmc import inputs
from wlmc.arrays import Floats, Ints, TableLike
from wlmc.errors import InputError
from wlmc.groups.columns import NUMERIC
from wlmc.groups.values import as_text

MAX_SIGNALS = 100
#: Text keeps its commonest values, and numbers this many distinct ones, before they are pooled.
MOST_LEVELS = 30
#: Other numbers are cut here: evenly, and more finely in the tails, where a rare class lies.
TAILS = np.array([0.001, 0.003, 0.01, 0.02])
QUANTILES = np.concatenate([TAILS, np.arange(1, 25) / 25, 1 - TAILS[::-1]])
#: A probability nearer than this to 0 or 1 says no more.
SURE = 1e-3
#: Standardised values are cut off here, so that an outlier cannot decide a guess.
FURTHEST = 5.0


@dataclass(frozen=True)
class Signal:
    """One cheap column. Its last level is "missing".

    Attributes
    ----------
    names : (levels,).
    values : (levels − 1,) the mean of each level that is present. None for text.
    main : (levels, terms) what the signal most likely says: its value, or for text, its level.
    detail : (levels, terms) what it might say beyond that.
    """

    name: str
    names: list[str]
    values: Floats | None
    main: Floats
    detail: Floats

    @classmethod
    def of(cls, name: str, series: pd.Series, counts: Ints | None = None) -> tuple[Self, Ints]:
        """The signal, and each row's level. ``counts`` says how many rows each entry stands for."""
        kind = pd.api.types.infer_dtype(series)
        if series.dtype == bool and series.any() and not series.all():
            codes, values, names = (
                series.to_numpy().view(np.uint8),
                np.array([0.0, 1.0]),
                ["0", "1"],
            )
        elif kind == "boolean" or kind in NUMERIC:
            numbers = series.to_numpy(float, na_value=np.nan)
            codes, values = levels_of_numbers(name, numbers, counts)
            names = [f"{value:.3g}" for value in values]
        else:
            (codes, names), values = levels_of_text(series, counts), None
        sizes = np.bincount(codes, counts, len(names) + 1)
        share = sizes / sizes.sum()
        own_level = (np.eye(len(share)) - share)[:, share > 0]
        main, detail = own_level, own_level[:, :0]
        if values is not None:
            main = np.column_stack([standardised(own, share) for own in readings(values, share)])
            detail = own_level if np.count_nonzero(share) > 2 else detail
        return cls(name, [*names, "missing"], values, main, detail), codes


def sizes_of(codes: Ints, size: int, counts: Ints | None) -> Floats:
    """How many rows have each code, leaving out −1."""
    return np.bincount(codes + 1, counts, size + 1)[1:].astype(float)


def level_ends(sizes: Ints | Floats) -> Ints:
    """Which of many rising values, with these counts, are the last of their levels."""
    return np.unique(np.searchsorted(sizes.cumsum(), QUANTILES * sizes.sum()))


def levels_of_numbers(name: str, numbers: Floats, counts: Ints | None) -> tuple[Ints, Floats]:
    inputs.refuse_rows(f"cheap[{name!r}]", np.isinf(numbers), "must be finite", numbers)
    codes, values = pd.factorize(numbers, sort=True)
    if len(values) > MOST_LEVELS:
        sizes = sizes_of(codes, len(values), counts)
        level = np.searchsorted(level_ends(sizes), np.arange(len(values)))
        values = np.bincount(level, values * sizes) / np.bincount(level, sizes)
        codes = np.append(level, -1)[codes]
    return np.where(codes < 0, len(values), codes).astype(np.uint8), values


def levels_of_text(series: pd.Series, counts: Ints | None) -> tuple[Ints, list[str]]:
    codes, seen = pd.factorize(series)
    texts = np.array([as_text(value) for value in seen], dtype=object)
    by_count = np.lexsort([texts, -sizes_of(codes, len(texts), counts)])
    names = [*texts[by_count[:MOST_LEVELS]], *["any other"] * (len(texts) > MOST_LEVELS)]
    level = np.minimum(np.argsort(by_count), MOST_LEVELS)
    return np.append(level, len(names))[codes].astype(np.uint8), names


def readings(values: Floats, share: Floats) -> list[Floats]:
    """The scales on which a number's effect might be a straight line."""
    if len(values) <= 2:
        return [values]
    ranks = share[:-1].cumsum() - share[:-1] / 2
    if values.min() >= 0 and values.max() <= 1:
        return [values, logit(values.clip(SURE, 1 - SURE))]
    return [values, ranks]


def standardised(values: Floats, share: Floats) -> Floats:
    """With one more entry, of 0, for "missing"."""
    if len(values) < 2:
        return np.zeros(len(share))
    centred = values - np.average(values, weights=share[:-1])
    spread = np.sqrt(np.average(centred**2, weights=share[:-1]))
    return np.append((centred / spread).clip(-FURTHEST, FURTHEST), 0)


def read_signals(argument: str, table: TableLike | None, rows: int) -> tuple[list[Signal], Ints]:
    """The signals, and their levels as (rows, signals)."""
    frame = pd.DataFrame() if table is None else inputs.as_frame(argument, table, unnamed=argument)
    if frame.shape[1] > MAX_SIGNALS:
        cause = f"has {frame.shape[1]:,} columns, and the limit is {MAX_SIGNALS}"
        raise InputError(argument, cause)
    signals, levels = [], np.empty((frame.shape[1], rows), dtype=np.uint8)
    for own, name in zip(levels, frame.columns, strict=True):
        signal, own[:] = Signal.of(name, frame[name])
        signals.append(signal)
    return signals, levels.T
