"""`prevalence` beside ppi_py and GLIDE, on real tables: coverage, and width at equal coverage."""

import argparse
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

import wlmc
from benchmarks import real_labels
from benchmarks.output import RESULTS, publish
from wlmc.inputs.arrays import Bools, Floats, Ints
from wlmc.inputs.randomness import stream

ROWS, BUDGETS, LEVEL = 5_000, (100, 500), 0.95
#: The column whose values are each table's groups.
GROUPS = {"diabetes": "age", "comments": "length", "product pairs": "brand", "relevance": "query"}
#: A passage passes from this grade up, and the 25 queries are dealt into so many groups.
RELEVANT, QUERY_GROUPS = 2, 3
#: The folds of ppi_py's cross-prediction, and the resamples behind a ratio's standard error.
FOLDS, RESAMPLES = 5, 200
GLIDE_SCRIPT = Path(__file__).with_name("glide_peer.py")
NO_GLIDE = (
    "GLIDE was NOT run: {} cannot import it. It needs Python 3.12. Install glide-py in such an "
    "environment, and give its interpreter as --glide. The docs and results are left alone."
)

#: By method, (samples, groups, 3): each estimate with its limits. Everyone is the first group.
Intervals = dict[str, Floats]


@dataclass(frozen=True)
class JudgedTable:
    """wlmc gets the ``cheap`` columns as they are. The peers take no gaps, and mostly one proxy."""

    truth: Floats
    cheap: pd.DataFrame
    group: Ints

    @classmethod
    def named(cls, name: str, data: Path | None) -> "JudgedTable":
        table = real_labels.load(name, data)
        group = pd.factorize(table.groups[GROUPS[name]], sort=True)[0]
        if name == "relevance":
            return cls((table.truth >= RELEVANT) * 1.0, table.cheap, group % QUERY_GROUPS)
        return cls(table.truth * 1.0, table.cheap, group)

    @property
    def members(self) -> Bools:
        each = self.group == np.unique(self.group)[:, None]
        return np.vstack([np.ones(len(self.group), dtype=bool), each])

    @property
    def signals(self) -> Floats:
        """Each from 0 to 1, with its mean in any gap."""
        filled = self.cheap.astype(float).fillna(self.cheap.mean()).to_numpy()
        return (filled - filled.min(axis=0)) / np.ptp(filled, axis=0)


def ours(table: JudgedTable, rows: Ints, gold: Floats) -> Floats:
    labels = wlmc.Gold(gold, table.cheap.iloc[rows].reset_index(drop=True))
    found = wlmc.prevalence(labels, {"group": table.group[rows]}, draws=100).table
    return found[["estimate", "low", "high"]].to_numpy()


def by_ppi_py(gold: Floats, signals: Floats, members: Bools) -> Intervals:
    """PPI++ on the signals' mean, and cross-prediction by a logistic fit to signals and groups."""
    from ppi_py import crossppi_mean_ci, ppi_mean_ci

    checked = ~np.isnan(gold)
    features = np.column_stack([signals, members[1:].T])
    fold = np.cumsum(checked) % FOLDS
    by_fold = np.empty((len(gold), FOLDS))
    for held_out in range(FOLDS):
        fitted = checked & (fold != held_out)
        model = LogisticRegression().fit(features[fitted], gold[fitted])
        by_fold[:, held_out] = model.predict_proba(features)[:, 1]
    out_of_fold = by_fold[np.arange(len(gold)), fold]
    proxy = signals.mean(axis=1)

    found = {name: np.full((len(members), 3), np.nan) for name in ("PPI++", "cross-prediction")}
    for group, inside in enumerate(members):
        seen, unseen = inside & checked, inside & ~checked
        if seen.sum() < 2:
            continue
        given = {
            "PPI++": (ppi_mean_ci, proxy[seen], proxy[unseen]),
            "cross-prediction": (crossppi_mean_ci, out_of_fold[seen], by_fold[unseen]),
        }
        for name, (method, *predictions) in given.items():
            low, high = np.ravel(method(gold[seen], *predictions, alpha=1 - LEVEL))
            found[name][group] = (low + high) / 2, low, high
    return found


def by_glide(python: str, table: JudgedTable, rows: Ints, gold: Floats) -> Intervals:
    columns = {"signals": table.signals, "proxy": table.signals.mean(axis=1), "group": table.group}
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "samples.npz"), Path(folder, "intervals.npz")
        np.savez(source, rows=rows, gold=gold, members=table.members, **columns)
        subprocess.run([python, "-I", GLIDE_SCRIPT, source, target], check=True)
        with np.load(target) as found:
            return dict(found)


def simulate(
    table: JudgedTable, budget: int, repeats: int, glide: str | None, rng: np.random.Generator
) -> dict[tuple[str, str], Floats]:
    """Every library's methods, on the same samples and the same gold labels."""
    rows = rng.integers(len(table.truth), size=(repeats, ROWS))
    gold = np.where(np.arange(ROWS) < budget, table.truth[rows], np.nan)
    samples = list(zip(rows, gold, strict=True))
    found = {("wlmc", ""): np.array([ours(table, *sample) for sample in samples])}
    signals, members = table.signals, table.members
    ppi = [by_ppi_py(labels, signals[drawn], members[:, drawn]) for drawn, labels in samples]
    found |= {("ppi_py", name): np.array([each[name] for each in ppi]) for name in ppi[0]}
    if glide is not None:
        found |= {
            ("GLIDE", name): each for name, each in by_glide(glide, table, rows, gold).items()
        }
    return found


def width_at_level(intervals: Floats, truth: Floats, is_counted: Bools) -> float:
    """The mean width, once all margins are scaled by the factor that makes 95% of them cover."""
    estimate, low, high = intervals[is_counted].T
    error = np.broadcast_to(truth, is_counted.shape)[is_counted] - estimate
    needed = np.abs(error) / np.where(error > 0, high - estimate, estimate - low)
    factor = np.quantile(np.nan_to_num(needed), LEVEL)
    widths = (estimate + factor * (high - estimate)).clip(0, 1)
    return float(np.mean(widths - (estimate - factor * (estimate - low)).clip(0, 1)))


def measured(own: Floats, intervals: Floats, truth: Floats) -> dict[str, float]:
    """One method's figures. The ratios are wlmc's over its, where both have an interval."""
    estimate, low, high = np.moveaxis(intervals, -1, 0)
    has_interval = high - low > 1e-9
    both = has_interval & ~np.isnan(own[..., 0])

    def ratio(samples: Ints) -> float:
        each = [width_at_level(found[samples], truth, both[samples]) for found in (own, intervals)]
        return each[0] / each[1]

    count = len(intervals)
    resamples = stream(0, "resamples").integers(count, size=(RESAMPLES, count))
    squared_errors = [np.mean((each - truth)[both] ** 2) for each in (own[..., 0], estimate)]
    return {
        "coverage": 100 * np.mean((low <= truth) & (truth <= high) & ~np.isnan(estimate)),
        "width": np.mean((high.clip(0, 1) - low.clip(0, 1))[has_interval]),
        "no interval": 100 * np.mean(~has_interval),
        "width ratio": ratio(np.arange(count)),
        "its standard error": np.std([ratio(samples) for samples in resamples]),
        "error ratio": np.sqrt(squared_errors[0] / squared_errors[1]),
    }


def shown(results: pd.DataFrame) -> pd.DataFrame:
    """Of each peer, the method that is narrowest at equal coverage in that very case."""
    lines = []
    for (table, budget), case in results.groupby(["table", "gold"], sort=False):
        line = {"table": table, "gold": budget}
        for library, methods in case.groupby("library", sort=False):
            best = methods.loc[methods["width ratio"].idxmax()]
            line[library] = f"{best['coverage']:.1f} ({100 * best['width']:.1f})"
            if library != "wlmc":
                ratio = f"{best['width ratio']:.2f} ± {best['its standard error']:.2f}"
                line[f"wlmc / {library}"] = ratio
        lines.append(line)
    return pd.DataFrame(lines)


def has_glide(python: str) -> bool:
    try:
        tried = subprocess.run([python, "-I", "-c", "import glide.estimators"], capture_output=True)
    except OSError:
        return False
    return tried.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="holds the tables that are not bundled")
    parser.add_argument("--glide", default=sys.executable, help="a Python that has glide-py")
    parser.add_argument("--repeats", type=int, default=150)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    glide = options.glide if has_glide(options.glide) else None
    if glide is None:
        print(NO_GLIDE.format(options.glide), file=sys.stderr)

    records = []
    for name in tqdm(GROUPS, mininterval=30):
        table = JudgedTable.named(name, options.data)
        truth = table.members @ table.truth / table.members.sum(axis=1)
        for budget in BUDGETS:
            found = simulate(table, budget, options.repeats, glide, stream(budget, "shares", name))
            for who, groups in {"everyone": slice(1), "groups": slice(1, None)}.items():
                for (library, method), intervals in found.items():
                    about = {"of": who, "table": name, "gold": budget}
                    about |= {"library": library, "method": method}
                    own = found["wlmc", ""][:, groups]
                    records.append(about | measured(own, intervals[:, groups], truth[groups]))
    results = pd.DataFrame(records)
    for who, part in results.groupby("of"):
        if glide is None:
            print(who, shown(part).to_string(index=False), sep="\n")
        else:
            publish(f"prevalence {who}", shown(part))
    if glide is None:
        sys.exit(NO_GLIDE.format(options.glide))
    results.round(4).to_csv(RESULTS / "prevalence.csv", index=False)


if __name__ == "__main__":
    main()
