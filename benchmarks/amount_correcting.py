"""The Multicalibrator beside MCGrad's regression, on real amounts with clean outcomes."""

import argparse
import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import wlmc
from benchmarks.amount_tables import TABLES, AmountProblem, loans
from benchmarks.output import RESULTS, publish
from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.randomness import stream
from wlmc.models.regression.threads import one_thread
from wlmc.simulation.amounts import lognormal

SIZES, REPEATS = (300, 3_000), 20
#: The tables that have rows enough for both sizes, and so make the mean.
FOUR_TABLES = list(TABLES)[:4]
LARGE = 100_000
FACTORS = {
    "twice too high everywhere": {"a": 2.0, "b": 2.0, "c": 2.0},
    "40% too high in one group, and 40% too low in another": {"a": 1.4, "b": 1.0, "c": 0.6},
}

#: A fitted corrector, from predictions and groups to corrected predictions.
Predict = Callable[[Floats, pd.DataFrame], Floats]
Method = Callable[[Floats, Floats, pd.DataFrame], Predict]


def multicalibrator(predicted: Floats, y: Floats, groups: pd.DataFrame) -> Predict:
    return wlmc.Multicalibrator().fit(wlmc.Amounts(predicted), wlmc.Clean(y), groups).predict


def mcgrad(predicted: Floats, y: Floats, groups: pd.DataFrame) -> Predict:
    """With its defaults. It gets a column of numbers as numbers, where we cut it into groups."""
    from mcgrad.methods import RegressionMCGrad

    logging.getLogger("mcgrad").setLevel(logging.ERROR)
    numbers = list(groups.select_dtypes("number"))
    names = [column for column in groups if column not in numbers]
    columns = {
        "prediction_column_name": "predicted",
        "categorical_feature_column_names": names,
        "numerical_feature_column_names": numbers or None,
    }

    def frame(scores: Floats, table: pd.DataFrame) -> pd.DataFrame:
        return table.astype(dict.fromkeys(names, str)).assign(predicted=scores)

    training = frame(predicted, groups).assign(y=y)
    model = RegressionMCGrad().fit(df_train=training, label_column_name="y", **columns)
    return lambda scores, table: model.predict(df=frame(scores, table), **columns)


def with_features(predicted: Floats, y: Floats, groups: pd.DataFrame) -> Predict:
    """The group columns are features too, so that it sees each number as MCGrad does."""
    model = wlmc.Multicalibrator()
    model.fit(wlmc.Amounts(predicted), wlmc.Clean(y), groups, features=groups)
    return lambda scores, table: model.predict(scores, table, features=table)


def with_gold(predicted: Floats, y: Floats, groups: pd.DataFrame) -> Predict:
    labels = wlmc.Gold(np.where(np.arange(len(y)) < SIZES[0], y, np.nan))
    return wlmc.Multicalibrator().fit(wlmc.Amounts(predicted), labels, groups).predict


METHODS: dict[str, Method] = {"Multicalibrator": multicalibrator, "MCGrad": mcgrad}
#: By table, other ways to fit its larger samples.
VARIANTS: dict[str, dict[str, Method]] = {
    "BMI": {f"`Gold`, with {SIZES[0]} of the outcomes": with_gold},
    "hours (unseen)": {"The groups as `features` too": with_features},
}


def trial(
    problem: AmountProblem, order: Ints, size: int, methods: dict[str, Method] = METHODS
) -> Iterator[dict[str, object]]:
    """Fit on the first rows. The gain is the percentage of the others' squared error that goes."""
    fitting, others = order[:size], order[size:]
    y, predicted = problem.y[others], problem.predicted[others]
    given = problem.predicted[fitting], problem.y[fitting], problem.groups.iloc[fitting]
    for name, method in methods.items():
        predict = method(*given)
        corrected = predict(predicted, problem.groups.iloc[others])
        gain = 100 * (1 - np.mean((y - corrected) ** 2) / np.mean((y - predicted) ** 2))
        yield {"model": problem.model, "rows": size, "method": name, "gain": gain}


def shuffled(problem: AmountProblem, table: str, size: int, repeat: int) -> Ints:
    return stream(repeat, "amounts", table, str(size)).permutation(len(problem.y))


def gains(data: Path) -> pd.DataFrame:
    found = []
    for table, problems in TABLES.items():
        for problem in problems(data):
            for size in (size for size in SIZES if size < len(problem.y)):
                for repeat in range(REPEATS):
                    order = shuffled(problem, table, size, repeat)
                    keys = {"table": table, "repeat": repeat}
                    found += [keys | each for each in trial(problem, order, size)]
    return pd.DataFrame(found)


def gain_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Means over the repeats, with their standard errors. In the mean, each table counts once."""
    four = trials[trials["table"].isin(FOUR_TABLES)]
    by_table = four.groupby(["table", "rows", "method", "repeat"])["gain"].mean()
    means = by_table.groupby(["rows", "method", "repeat"]).mean().reset_index()
    every = pd.concat([trials, means.assign(table="**mean of the first four**", model="")])
    rows = []
    for (table, model, size), part in every.groupby(["table", "model", "rows"], sort=False):
        row = {"table": table, "prediction": model, "rows": f"{size:,}"}
        for name in METHODS:
            gain = part.loc[part["method"] == name, "gain"]
            row[name] = f"{gain.mean():.2f} ± {gain.sem():.2f}"
            row[f"{name}'s worst"] = f"{gain.min():.1f}"
        rows.append(row)
    return pd.DataFrame(rows)


def variant_table(data: Path) -> pd.DataFrame:
    rows = []
    size = SIZES[-1]
    for table, methods in VARIANTS.items():
        for problem in TABLES[table](data):
            orders = (shuffled(problem, table, size, repeat) for repeat in range(REPEATS))
            found = pd.DataFrame(each for o in orders for each in trial(problem, o, size, methods))
            gain = f"{found['gain'].mean():.2f} ± {found['gain'].sem():.2f}"
            rows.append(
                {
                    "table": table,
                    "prediction": problem.model,
                    "fit": next(iter(methods)),
                    "gain": gain,
                }
            )
    return pd.DataFrame(rows)


def factor_table() -> pd.DataFrame:
    """The percentage of a factor's excess squared error that is left, in synthetic amounts."""

    def drawn(size: int, rng: np.random.Generator) -> tuple[Floats, pd.DataFrame]:
        return lognormal(size, 1.0, rng), pd.DataFrame({"site": rng.choice(["a", "b", "c"], size)})

    new_mean, new_groups = drawn(20_000, stream(0, "new amounts"))
    rows = []
    for fault, by_site in FACTORS.items():
        row = {"the scores are": fault}
        new_scores = new_mean * new_groups["site"].map(by_site).to_numpy()
        for size in (*SIZES, 30_000):
            left = []
            for repeat in range(REPEATS // 2):
                rng = stream(repeat, "factors", str(size))
                mean, groups = drawn(size, rng)
                scores = mean * groups["site"].map(by_site).to_numpy()
                predict = multicalibrator(scores, mean * lognormal(size, 0.3, rng), groups)
                errors = predict(new_scores, new_groups) - new_mean, new_scores - new_mean
                left.append(100 * np.divide(*np.square(errors).sum(axis=1)))
            row[f"{size:,} rows"] = f"{np.mean(left):.0f} ± {pd.Series(left).sem():.0f}"
        rows.append(row)
    return pd.DataFrame(rows)


def large_table(data: Path) -> pd.DataFrame:
    """The gains of one fit to many rows."""
    rows = []
    for problem in loans(data):
        order = stream(0, "timed amounts").permutation(len(problem.y))
        found = {each["method"]: f"{each['gain']:.2f}" for each in trial(problem, order, LARGE)}
        rows.append({"prediction": problem.model} | found)
    return pd.DataFrame(rows)


@one_thread()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["gain", "variants", "factors", "large"])
    parser.add_argument("--data", type=Path, required=True, help="the folder of real tables")
    options = parser.parse_args()
    if "gain" in options.parts:
        trials = gains(options.data)
        trials.round(4).to_csv(RESULTS / "amount_correcting.csv", index=False)
        publish("amount gains", gain_table(trials))
    if "variants" in options.parts:
        publish("amount variants", variant_table(options.data))
    if "factors" in options.parts:
        publish("amount factors", factor_table())
    if "large" in options.parts:
        publish("amount large", large_table(options.data))


if __name__ == "__main__":
    main()
