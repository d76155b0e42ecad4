"""The flags that several commands share. Nothing heavy is imported, so that --help is instant."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

#: Each regime's class, and how its --label column is read.
REGIMES = {
    "clean": ("Clean", "flags"),
    "gold": ("Gold", "flags with gaps"),
    "annotators": ("Annotators", "votes"),
    "noisy": ("Noisy", "flags"),
    "pu": ("PU", "flags"),
    "uu": ("UU", "names"),
    "pconf": ("Pconf", "numbers"),
    "soft": ("Soft", "numbers"),
    "sconf": ("Sconf", "numbers"),
    "su": ("SU", "flags"),
    "du": ("DU", "flags"),
    "sd": ("SD", "flags"),
    "pcomp": ("Pcomp", "flags"),
    "contaminated": ("Contaminated", "names"),
}

#: Each family of witnesses, by its class.
WITNESSES = {
    "bins": "Bins",
    "quantiles": "QuantileBins",
    "thresholds": "Thresholds",
    "smooth": "Smooth",
}

REGIME_HELP = """\b
Regimes, by what the --label column holds:
  clean   The true outcome.
            --regime clean
  gold    The true outcome where a row was checked, and empty elsewhere. Use
          this for judges, crowds and self-reports, which go in --cheap.
            --regime gold --cheap judge_a,judge_b --chance chance
  annotators
          Several columns of votes, which may have gaps. Rates are learned.
            --regime annotators --label ann,bob,eve
  noisy   The outcome, sometimes recorded wrongly, at rates that you know.
            --regime noisy --false-positive-rate 0.1 --false-negative-rate 0.3
  pu      1 for a known positive, 0 for unknown. If some positives were
          flagged within one sample of everybody:
            --regime pu --design one-sample --prior 0.24
          If a list of positives was added to a sample of everybody:
            --regime pu --design two-sample --prior 0.24
  uu      Which sample the row is from. Each has a known share of positives.
            --regime uu --shares north=0.8,south=0.2 --prior 0.3
  pconf   All rows are positives, each with its chance of being one.
            --regime pconf --prior 0.3
  soft    Each row's chance of being positive.
            --regime soft
  sconf   The chance that the two rows of a pair have the same outcome.
            --regime sconf --pair pair_id --prior 0.3
  su      1 for a row of a pair with the same outcome, 0 for an unlabeled row.
            --regime su --pair pair_id --prior 0.3
  du      1 for a row of a pair with different outcomes, 0 for an unlabeled row.
            --regime du --pair pair_id --prior 0.3
  sd      1 for a row of a pair with the same outcome, 0 with different ones.
            --regime sd --pair pair_id --prior 0.3
  pcomp   1 for the row of a pair that is likelier to be positive, else 0.
            --regime pcomp --pair pair_id --prior 0.3
  contaminated
          An answer whose chances for a positive and a negative you know.
            --regime contaminated --design one-sample
            --matrix yes=0.6:0.1,unsure=0.25:0.3,no=0.15:0.6

\b
A prior, share or rate that was itself estimated can be a count, as in 72/300,
or have its standard error, as in 0.24+-0.01. Its error is then counted.
"""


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
    *("--label", "--sample", "--confidence", "label"),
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

columns = together(
    click.option(
        "--groups",
        multiple=True,
        metavar="COLUMN,...",
        help="The group columns, with commas between.",
    ),
    click.option(
        "--categorical",
        multiple=True,
        metavar="COLUMN,...",
        help="Group columns whose numbers are codes, and are not to be cut at quartiles.",
    ),
    click.option(
        "--positive", metavar="VALUE", help="The label that means 1, if not 1, yes or true."
    ),
)

drawn = together(
    click.option("--weight", metavar="COLUMN", help="How many people or cases a row stands for."),
    click.option("--cluster", metavar="COLUMN", help="Shared by rows that are not independent."),
    click.option("--stratum", metavar="COLUMN", help="The parts that were sampled separately."),
)

regime = together(
    click.option(
        "--regime",
        required=True,
        type=click.Choice(list(REGIMES), case_sensitive=False),
        metavar="NAME",
        help="The kind of label: one of those below.",
    ),
    click.option("--design", metavar="NAME", help="How the rows were sampled."),
    click.option("--prior", metavar="SHARE", help="The share of positives in the population."),
    click.option(
        "--label-frequency",
        metavar="RATE|COLUMN",
        help="In one-sample pu, in place of --prior: the chance that a positive is flagged.",
    ),
    click.option("--false-positive-rate", metavar="RATE|COLUMN", help="Negatives recorded as 1."),
    click.option("--false-negative-rate", metavar="RATE|COLUMN", help="Positives recorded as 0."),
    click.option("--shares", metavar="NAME=SHARE,...", help="Each sample's share of positives."),
    click.option("--matrix", metavar="NAME=P:N,...", help="Your own contamination matrix."),
    click.option("--pair", metavar="COLUMN", help="A name that the two rows of a pair share."),
    click.option("--min-confidence", type=float, help="In pconf, a known lower limit on it."),
    cheap,
    click.option("--chance", metavar="COLUMN", help="In gold, each row's chance of being checked."),
    click.option(
        "--workers",
        multiple=True,
        metavar="COLUMN,...",
        help="In annotators, who cast each vote, in the order of --label.",
    ),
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
    click.option("--sheet", metavar="NAME", help="Of a workbook that has several."),
    click.option("--delimiter", metavar="CHAR", help="If not a comma, semicolon, tab or bar."),
    click.option("--decimal", type=click.Choice([".", ","]), default=".", help="The decimal mark."),
    click.option("--encoding", default="utf-8", metavar="NAME", help="If not UTF-8."),
    click.option(
        "--skip-rows",
        type=click.IntRange(0),
        default=0,
        metavar="N",
        help="Lines above the header.",
    ),
)
