"""The commands' flags and exit codes. `commands` does the work."""

import sys
from pathlib import Path
from typing import Any

import click

from wlmc.cli import options
from wlmc.errors import InputError
from wlmc.text import printable

# 1 is left to Python's own failures, so that a crash is never taken for a verdict.
BAD_INPUT, FAULT_FOUND, CANNOT_TELL = 2, 3, 4
METHODS = ("multicalibrator", "wlmc", "platt", "temperature", "histogram")


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            sys.exit(BAD_INPUT)


@click.group(
    cls=Commands,
    epilog=options.REGIME_HELP,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="wlmc")
def main() -> None:
    """Check whether scores are true probabilities within every group, and correct them, without
    clean labels. Tables can be CSV, TSV, their .gz, .bz2, .xz and .zip forms, or Parquet.

    \b
      wlmc audit scores.csv --score p --label flagged --groups sex,race \\
          --regime pu --design one-sample --prior 0.24
      wlmc fit scores.csv (the same options) --output model.json
      wlmc apply model.json new.csv --output corrected.csv

    Exit codes: 0 done, 2 bad input, 3 a fault above --fail-above or --pass-below,
    4 the data cannot settle --pass-below.
    """


@main.command(epilog=options.REGIME_HELP)
@click.argument("table", type=options.INPUT)
@options.columns
@options.regime
@options.drawn
@click.option("--depth", default=1, help="Also audit intersections of up to this many columns.")
@click.option("--min-size", default=30, show_default=True, help="Rows that an intersection needs.")
@click.option(
    "--witnesses",
    type=click.Choice(list(options.WITNESSES), case_sensitive=False),
    default="bins",
    help="How scores are divided: into equal bins by default.",
)
@click.option(
    "--bins",
    type=click.IntRange(1, 1000),
    default=10,
    show_default=True,
    help="How many witnesses.",
)
@click.option("--level", default=0.95, show_default=True, help="The confidence of the verdict.")
@click.option("--sensitivity", is_flag=True, help="Also say how much each assumption matters.")
@click.option(
    "--fail-above",
    type=options.FRACTION,
    metavar="ECE",
    help="Exit with code 3 if a group's ECE is significantly above this. 0 fails on any fault.",
)
@click.option(
    "--pass-below",
    type=options.FRACTION,
    metavar="ECE",
    help="Exit with code 0 only if every group is surely within this, 3 if one is surely beyond "
    "it, and 4 if the data cannot tell or contradict the assumptions.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as one object.")
@click.option("--report", type=options.OUTPUT, help="Write a report, as one HTML file.")
@options.file_format
def audit(table: Path, fail_above: float | None, pass_below: float | None, **flags: Any) -> None:
    """Say whether the scores are miscalibrated, and for whom."""
    from wlmc.cli import commands

    result = commands.audit(table, **flags)
    if fail_above is not None and (result.faults["ece_low"] >= fail_above).any():
        click.echo(f"Failed: a group's ECE is significantly above {fail_above:g}.", err=True)
        sys.exit(FAULT_FOUND)
    if pass_below is not None:
        click.echo(printable(commands.gate_message(result, pass_below)), err=True)
        sys.exit({True: 0, False: FAULT_FOUND, None: CANNOT_TELL}[result.within(pass_below)])


@main.command(epilog=options.REGIME_HELP)
@click.argument("table", type=options.INPUT)
@options.columns
@options.regime
@options.drawn
@click.option(
    "--method", type=click.Choice(METHODS), default=METHODS[0], help="The first by default."
)
@click.option("--monotone", is_flag=True, help="Keep the order of scores within the same groups.")
@click.option("--output", required=True, type=options.OUTPUT, help="The corrector, as JSON.")
@click.option("--json", "as_json", is_flag=True, help="Print what was done as one object.")
@click.option("--report", type=options.OUTPUT, help="Write a before and after, as one HTML file.")
@options.file_format
def fit(table: Path, **flags: Any) -> None:
    """Learn a correction of the scores, and save it."""
    from wlmc.cli import commands

    commands.fit(table, **flags)


@main.command()
@click.argument("model", type=options.INPUT)
@click.argument("table", type=options.INPUT)
@click.option(
    "--output", required=True, type=options.OUTPUT, help="The table, with one more column."
)
@click.option("--score", metavar="COLUMN", help="If not named as in fitting.")
@click.option(
    "--groups",
    multiple=True,
    metavar="COLUMN,...",
    help="If not named as in fitting. In its order.",
)
@click.option("--column", default="calibrated", show_default=True, help="The new column's name.")
@options.file_format
def apply(model: Path, table: Path, **flags: Any) -> None:
    """Add corrected scores to a table. It needs no labels."""
    from wlmc.cli import commands

    commands.apply(model, table, **flags)
