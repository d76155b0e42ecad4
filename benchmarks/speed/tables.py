"""Synthetic tables, and their files. Each has a score first, and only the columns that it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

FEW, SOME, MILLION = 5_000, 100_000, 1_000_000
#: Three columns of text, with 5, 10 and 2 values, and a number with its quartiles: 21 groups.
GROUPS = ["region", "site", "plan", "age"]
FEATURES = [f"x{number}" for number in range(10)]
VOTES = ["vote0", "vote1", "vote2"]
FLAGS = [f"flag{number}" for number in range(16)]
#: The noisy label's rates of false positives and of false negatives.
FALSE_POSITIVE, FALSE_NEGATIVE = 0.1, 0.2
GOLD_LABELS, CLUSTER_SIZE, WEEKS, HORIZON = 1_000, 4, 20, 365

Generator = np.random.Generator
#: Makes the rows of these numbers.
Maker = Callable[[range, Generator], pd.DataFrame]


def expit(logits: np.ndarray) -> np.ndarray:
    """Not SciPy's, whose import would count in the memory of floors that do not need it."""
    return 1 / (1 + np.exp(-logits))


def texts(name: str, values: int, size: int, rng: Generator) -> pd.Series:
    """The k-th commonest value has a share in proportion to 1 / (k + 1)."""
    shares = 1 / np.arange(2, values + 2)
    codes = rng.choice(values, size, p=shares / shares.sum())
    return pa.array([f"{name} {number}" for number in range(values)]).take(codes).to_pandas()


def people(size: int, rng: Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """The groups, and what the score's logit lacks for each row."""
    values = {"region": 5, "site": 10, "plan": 2}
    groups = pd.DataFrame({name: texts(name, count, size, rng) for name, count in values.items()})
    groups["age"] = np.minimum(18 + rng.gamma(4, 7, size), 99).astype(int)
    fault = 0.4 * (groups["region"] == "region 1") - 0.5 * (groups["site"] == "site 3")
    return groups, (fault + 0.3 * (groups["age"] > 55)).to_numpy()


def with_scores(columns: pd.DataFrame, fault: np.ndarray, rng: Generator) -> pd.DataFrame:
    """Beyond that fault, the scores are a little too extreme."""
    logits = rng.normal(-1, 1.4, len(columns))
    y = rng.random(len(columns)) < expit(0.85 * logits + fault)
    return pd.DataFrame({"p": expit(logits), "y": y.astype(int)}).join(columns)


def flipped(y: pd.Series, rng: Generator) -> pd.Series:
    return y ^ (rng.random(len(y)) < np.where(y, FALSE_NEGATIVE, FALSE_POSITIVE))


def scored(rows: range, rng: Generator) -> pd.DataFrame:
    return with_scores(*people(len(rows), rng), rng)


def rivals(rows: range, rng: Generator) -> pd.DataFrame:
    table = scored(rows, rng)
    logits = np.log(table["p"] / (1 - table["p"]))
    return table.assign(q=expit(0.9 * logits + rng.normal(0, 0.3, len(rows))))


def noisy(rows: range, rng: Generator) -> pd.DataFrame:
    table = scored(rows, rng)
    return table.assign(y=flipped(table["y"], rng))


def gold(rows: range, rng: Generator) -> pd.DataFrame:
    """A tenth of the rows are checked, up to `GOLD_LABELS`."""
    table = scored(rows, rng)
    is_checked = rng.permutation(len(rows)) < min(GOLD_LABELS, len(rows) // 10)
    return table.assign(judge=flipped(table["y"], rng), y=table["y"].where(is_checked))


def unlabelled(rows: range, rng: Generator) -> pd.DataFrame:
    return gold(rows, rng).drop(columns="y")


def voted(rows: range, rng: Generator) -> pd.DataFrame:
    table = scored(rows, rng)
    y = table.pop("y")
    return table.assign(**{name: flipped(y, rng) for name in VOTES})


def selected(rows: range, rng: Generator) -> pd.DataFrame:
    table, x = scored(rows, rng), rng.normal(size=len(rows))
    is_seen = rng.random(len(rows)) < expit(0.7 * x + table["p"])
    return table.assign(x0=x, y=table["y"].where(is_seen))


def censored(rows: range, rng: Generator) -> pd.DataFrame:
    """In whole days. The label says whether the event comes before the horizon."""
    table, size = scored(rows, rng), len(rows)
    day = HORIZON * (rng.random(size) + 1 - table.pop("y"))
    leaving = rng.exponential(3 * HORIZON, size)
    return table.assign(days=np.ceil(day.clip(upper=leaving)), event=(day <= leaving).astype(int))


def amounts(rows: range, rng: Generator) -> pd.DataFrame:
    groups, fault = people(len(rows), rng)
    predicted = rng.lognormal(4, 0.6, len(rows))
    y = predicted * np.exp(fault / 2) * rng.gamma(4, 1 / 4, len(rows))
    return pd.DataFrame({"p": predicted, "y": y}).join(groups)


def classes(rows: range, rng: Generator, count: int = 5) -> pd.DataFrame:
    """The scores are in ``p0``, ``p1`` and so on, and the label is a column's place."""
    groups, fault = people(len(rows), rng)
    logits = rng.normal(0, 2.5, (len(rows), count))
    odds = np.exp(logits)
    scores = pd.DataFrame(odds / odds.sum(axis=1, keepdims=True)).add_prefix("p")
    logits[:, 0] += fault
    y = (0.75 * logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return pd.concat([scores, groups.assign(y=y)], axis=1)


def class_scores(table: pd.DataFrame) -> np.ndarray:
    return table.filter(regex=r"^p\d").to_numpy()


def weighted(rows: range, rng: Generator) -> pd.DataFrame:
    return scored(rows, rng).assign(w=rng.lognormal(0, 0.6, len(rows)))


def clustered(rows: range, rng: Generator) -> pd.DataFrame:
    """Households of uneven sizes, whose rows lie together and share some luck."""
    groups, fault = people(len(rows), rng)
    household = np.cumsum(rng.random(len(rows)) < 1 / CLUSTER_SIZE)
    luck = rng.normal(0, 0.5, household[-1] + 1)[household]
    return with_scores(groups.assign(household=rows.start + household), fault + luck, rng)


def shuffled_clusters(rows: range, rng: Generator) -> pd.DataFrame:
    return clustered(rows, rng).sample(frac=1, random_state=rng, ignore_index=True)


def featured(rows: range, rng: Generator) -> pd.DataFrame:
    """Eight numbers and two columns of text, with a fault in a box and one in a category."""
    x = pd.DataFrame(rng.normal(size=(len(rows), len(FEATURES))), columns=FEATURES)
    x = x.assign(x7=np.exp(x["x7"]), x8=texts("trade", 12, len(rows), rng))
    x = x.assign(x9=texts("device", 4, len(rows), rng))
    fault = 0.8 * ((x["x0"] > 0.5) & (x["x1"] < 0)) - 0.5 * (x["x8"] == "trade 2")
    return with_scores(x, fault.to_numpy(), rng)


def weekly(rows: range, rng: Generator) -> pd.DataFrame:
    return scored(rows, rng).assign(week=np.arange(len(rows)) * WEEKS // len(rows))


def flagged(rows: range, rng: Generator) -> pd.DataFrame:
    """True or false columns that overlap, and hold from a half to 3% of the rows."""
    shares = np.linspace(0.5, 0.03, len(FLAGS))
    flags = rng.random((len(rows), len(FLAGS))) < shares
    fault = 0.4 * flags[:, 0] - 0.3 * flags[:, 5] + 0.8 * (flags[:, 1] & flags[:, 2])
    return with_scores(pd.DataFrame(flags, columns=FLAGS), fault, rng)


def in_text(rows: range, rng: Generator, values: Sequence[int]) -> pd.DataFrame:
    """Group columns that are all text, with so many values. Each region has its own fault."""
    named = zip(GROUPS, values, strict=True)
    groups = pd.DataFrame({name: texts(name, count, len(rows), rng) for name, count in named})
    region, names = pd.factorize(groups["region"], sort=True)
    return with_scores(groups, rng.normal(0, 0.3, len(names))[region], rng)


def drawn(maker: Maker, size: int, start: int = 0) -> pd.DataFrame:
    return maker(range(start, start + size), np.random.default_rng([size, start]))


@dataclass(eq=False)
class Files:
    """Each table is written once, a million rows at a time, and cut to ``most_rows``."""

    folder: Path
    most_rows: int
    written: dict[tuple[Maker, int, str], Path] = field(default_factory=dict)

    def cut(self, *sizes: int) -> list[int]:
        return sorted({min(size, self.most_rows) for size in sizes})

    def of(self, maker: Maker, size: int, suffix: str = "parquet") -> Path:
        key = maker, min(size, self.most_rows), suffix
        if key not in self.written:
            self.written[key] = self.folder / f"{len(self.written)}.{suffix}"
            write(maker, key[1], self.written[key])
        return self.written[key]


def write(maker: Maker, size: int, path: Path) -> None:
    frames = (drawn(maker, min(MILLION, size - start), start) for start in range(0, size, MILLION))
    parts = map(pa.Table.from_pandas, frames)
    first = next(parts)
    kind = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
    with kind(path, first.schema) as writer:
        writer.write_table(first)
        for part in parts:
            writer.write_table(part)
