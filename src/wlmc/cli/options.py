"""The flags that several commands share. Nothing heavy is imported, so that --help is instant."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

#: Each family of witnesses, by its class.
WITNESSES = {
    "bins": "Bins",
    "quantiles": "QuantileBins",
    "thresholds": "Thresholds",
    "smooth": "Smooth",
}


class Fraction(click.FloatRange):
    """From 0 to 1. A plain range lets NaN through, and a gate at NaN would never close."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("nan is not a number", param, ctx) if math.isnan(number) else number


FRACTION = Fraction(0, 1)
MODEL = click.Path(exists=True, dir_okay=False, path_type=Path)
TABLE = click.Path(exists=True, allow_dash=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def flag(argument: str) -> str:
    return "--" + argument.replace("_", "-")


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


score = click.option(
    "--score", required=True, metavar="COLUMN", help="The model's scores, from 0 to 1."
)
label = click.option(
    "--label",
    required=True,
    metavar="COLUMN",
    help="What was observed of each row. See the regimes below.",
)
cheap = click.option(
    "--cheap",
    multiple=True,
    metavar="COLUMN,...",
    help="Cheap signals of the outcome: labels, ratings, probabilities or categories.",
)


def threshold(default: float | None, help: str) -> Decorator:
    between = Fraction(0, 1, min_open=True, max_open=True)
    return click.option("--threshold", type=between, default=default, show_default=True, help=help)


def max_rows(default: int, help: str) -> Decorator:
    return click.option(
        "--max-rows",
        type=click.IntRange(1),
        default=default,
        show_default=True,
        metavar="N",
        help=help,
    )


held_rows = max_rows(20_000_000, "The most rows to hold in memory, where all are needed at once.")
sampled_rows = max_rows(5_000_000, "From a longer table, fit a random sample of this many rows.")

groups = click.option(
    "--groups", multiple=True, metavar="COLUMN,...", help="The group columns, with commas between."
)


def features(help: str, required: bool = False) -> Decorator:
    return click.option(
        "--features", multiple=True, required=required, metavar="COLUMN,...", help=help
    )


codes = together(
    click.option(
        "--categorical",
        multiple=True,
        metavar="COLUMN,...",
        help="Columns whose numbers are codes, and are not to be cut into ranges.",
    ),
    click.option(
        "--positive", metavar="VALUE", help="The label that means 1, if not 1, yes or true."
    ),
    click.option(
        "--abstain",
        multiple=True,
        metavar="VALUE",
        help="A label or a vote that means no answer, such as -1. It is read as an empty cell.",
    ),
)
columns = together(groups, codes)

drawn = together(
    click.option("--weight", metavar="COLUMN", help="How many people or cases a row stands for."),
    click.option("--cluster", metavar="COLUMN", help="Shared by rows that are not independent."),
    click.option("--stratum", metavar="COLUMN", help="The parts that were sampled separately."),
    click.option(
        "--lonely-strata",
        type=click.Choice(["refuse", "centre"]),
        default="refuse",
        show_default=True,
        help="For a stratum of one cluster. centre compares it with the overall mean.",
    ),
)

item = click.option(
    "--item",
    metavar="COLUMN",
    help="For votes with one row for each item and worker: the column that names the item.",
)

inference = together(
    click.option("--depth", default=1, help="Also audit intersections of up to this many columns."),
    click.option(
        "--min-size", default=30, show_default=True, help="Rows that an intersection needs."
    ),
    click.option(
        "--witnesses",
        type=click.Choice(list(WITNESSES), case_sensitive=False),
        default="bins",
        help="How scores are divided: into equal bins by default.",
    ),
    click.option(
        "--bins",
        type=click.IntRange(1, 1000),
        default=10,
        show_default=True,
        help="How many witnesses.",
    ),
    click.option("--level", default=0.95, show_default=True, help="The confidence of the verdict."),
    click.option("--json", "as_json", is_flag=True, help="Print the whole result as one object."),
)

file_format = together(
    click.option("--percent", is_flag=True, help="The scores run from 0 to 100."),
    click.option("--logits", is_flag=True, help="The scores are logits."),
    click.option("--sheet", metavar="NAME", help="If several sheets have the columns."),
    click.option("--delimiter", metavar="CHAR", help="If not a comma, semicolon, tab or bar."),
    click.option("--decimal", type=click.Choice([".", ","]), help="If the scores do not show it."),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, or UTF-16 with its mark."),
    click.option(
        "--skip-rows",
        type=click.IntRange(0),
        default=0,
        metavar="N",
        help="Lines above the header, if one of them also names the columns.",
    ),
)
