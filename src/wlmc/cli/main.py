"""The commands' flags and exit codes. `commands` does the work."""

import sys
from pathlib import Path
from typing import Any

import click

from wlmc.cli import options, terminal
from wlmc.errors import InputError
from wlmc.text import printable

METHODS = ("multicalibrator", "wlmc", "platt", "temperature", "histogram")


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        terminal.print_anything()
        try:
            with terminal.cleaning_up_when_stopped(), terminal.showing_warnings():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            sys.exit(terminal.BAD_INPUT)


class RegimeCommand(click.Command):
    """Takes its other flags, and their help, from the regimes' declarations.

    That imports the library, so it waits until this command is used. `wlmc --help` stays instant.
    """

    def make_context(self, *arguments: Any, **named: Any) -> click.Context:
        from wlmc.cli import regimes

        if self.epilog is None:
            after = [parameter.name for parameter in self.params].index("label") + 1
            self.params[after:after], self.epilog = regimes.options(), regimes.described()
        return super().make_context(*arguments, **named)


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="wlmc")
def main() -> None:
    """Check whether scores are true probabilities within every group, and correct them, without
    clean labels. A table can be CSV, TSV or JSON Lines, which may be compressed; Parquet, a folder
    of Parquet files or Feather; a workbook; or a file of Stata, SAS or SPSS. In place of a table's
    name, - is standard input or output.

    \b
      wlmc audit scores.csv --score p --label flagged --groups sex,race \\
          --regime pu --design one-sample --prior 0.24
      wlmc fit scores.csv (the same options) --output model.json
      wlmc choose scores.csv --score p --cheap judge --budget 300 --output todo.csv
      wlmc evaluate scores.csv --threshold 0.3 (the options of audit)
      wlmc compare scores.csv --scores old,new (the options of audit)
      wlmc find scores.csv --features age,income,site (the score and labels of audit)
      wlmc apply model.json new.csv --output corrected.csv
      wlmc monitor scores.csv (the options of fit) --time week --state monitor.json

    wlmc audit --help describes each kind of label. Exit codes: 0 done, 2 bad input, 3 a fault
    above --fail-above or --pass-below, or an alarm, 4 the data contradict the assumptions of a
    gate or a fit, or cannot settle --pass-below.
    """


@main.command(cls=RegimeCommand)
@click.argument("table", type=options.TABLE)
@options.score
@options.label
@options.columns
@options.item
@options.drawn
@options.inference
@click.option("--sensitivity", is_flag=True, help="Also say how much each assumption matters.")
@click.option(
    "--check-errors",
    is_flag=True,
    help="In gold, also test whether the cheap labels' errors depend on the score or group.",
)
@click.option(
    "--fail-above",
    type=options.FRACTION,
    metavar="ECE",
    help="Exit with code 3 if a group's ECE is significantly above this, and 4 if the data "
    "contradict the assumptions. 0 fails on any fault.",
)
@click.option(
    "--pass-below",
    type=options.FRACTION,
    metavar="ECE",
    help="Exit with code 0 only if every group is surely within this, 3 if one is surely beyond "
    "it, and 4 if the data cannot tell or contradict the assumptions.",
)
@click.option("--report", type=options.OUTPUT, help="Write a report, as one HTML file.")
@options.file_format
@options.held_rows
def audit(table: Path, **flags: Any) -> None:
    """Say whether the scores are miscalibrated, and for whom."""
    from wlmc.cli.commands import audit as command

    command.audit(table, **flags)


@main.command(cls=RegimeCommand)
@click.argument("table", type=options.TABLE)
@options.score
@options.label
@options.columns
@options.item
@options.drawn
@options.features("Raw columns to learn faults from too: numbers or categories, with gaps.")
@click.option(
    "--method", type=click.Choice(METHODS), default=METHODS[0], help="The first by default."
)
@click.option("--monotone", is_flag=True, help="Keep the order of scores within the same groups.")
@click.option(
    "--despite-contradictions",
    is_flag=True,
    help="Fit even if the data contradict the assumptions. The result may harm the scores.",
)
@click.option("--output", required=True, type=options.OUTPUT, help="The corrector, as JSON.")
@click.option("--json", "as_json", is_flag=True, help="Print what was done as one object.")
@click.option("--report", type=options.OUTPUT, help="Write a before and after, as one HTML file.")
@options.file_format
@options.sampled_rows
def fit(table: Path, **flags: Any) -> None:
    """Learn a correction of the scores, and save it."""
    from wlmc.cli.commands import fit as command

    command.fit(table, **flags)


@main.command()
@click.argument("model", type=options.MODEL)
@click.argument("table", type=options.TABLE)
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
    from wlmc.cli.commands import apply as command

    command.apply(model, table, **flags)


@main.command(cls=RegimeCommand)
@click.argument("table", type=options.TABLE)
@click.option(
    "--scores",
    required=True,
    multiple=True,
    metavar="COLUMN,...",
    help="Two or more models' scores.",
)
@options.label
@options.columns
@options.item
@options.drawn
@options.threshold(None, "Also compare the metrics of evaluate, flagging scores from this up.")
@options.inference
@options.file_format
@options.held_rows
def compare(table: Path, **flags: Any) -> None:
    """Say which of several scores is better, and for whom."""
    from wlmc.cli.commands import compare as command

    command.compare(table, **flags)


@main.command(cls=RegimeCommand)
@click.argument("table", type=options.TABLE)
@options.score
@options.label
@options.threshold(
    0.5, "Scores from this up are flagged. It is a probability, on any scale of scores."
)
@options.columns
@options.item
@options.drawn
@options.inference
@click.option("--report", type=options.OUTPUT, help="Write a report, as one HTML file.")
@options.file_format
@options.held_rows
def evaluate(table: Path, **flags: Any) -> None:
    """Give each group's precision, recall, AUC and other metrics."""
    from wlmc.cli.commands import evaluate as command

    command.evaluate(table, **flags)


@main.command(cls=RegimeCommand)
@click.argument("table", type=options.TABLE)
@options.score
@options.label
@options.features("The columns to search: numbers or categories, with gaps.", required=True)
@options.codes
@options.item
@options.drawn
@click.option(
    "--max-groups", type=click.IntRange(1, 20), default=5, show_default=True, help="The most rules."
)
@click.option("--level", default=0.95, show_default=True, help="The confidence of the verdict.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the split.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole result as one object.")
@click.option("--report", type=options.OUTPUT, help="Write a report, as one HTML file.")
@options.file_format
@options.held_rows
def find(table: Path, **flags: Any) -> None:
    """Search raw features for groups where the scores are wrong."""
    from wlmc.cli.commands import find as command

    command.find(table, **flags)


@main.command()
@click.argument("table", type=options.TABLE)
@options.score
@options.cheap
@options.columns
@options.drawn
@click.option("--budget", required=True, type=click.IntRange(1), help="How many rows to choose.")
@click.option(
    "--label",
    default="checked",
    show_default=True,
    metavar="COLUMN",
    help="For the true labels. Any that it already holds are a first round to learn from.",
)
@click.option("--chance", metavar="COLUMN", help="That round's chances, if they were not equal.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the draw.")
@click.option(
    "--output", required=True, type=options.OUTPUT, help="The table, with the new columns."
)
@options.file_format
@options.held_rows
def choose(table: Path, **flags: Any) -> None:
    """Choose the rows to check by hand, for --regime gold."""
    from wlmc.cli.commands import choose as command

    command.choose(table, **flags)


@main.command(cls=RegimeCommand)
@click.argument("table", type=options.TABLE)
@options.score
@options.label
@options.columns
@options.drawn
@click.option(
    "--state",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The monitor's memory, as JSON. The first run makes it, and it keeps the settings.",
)
@click.option("--time", metavar="COLUMN", help="Dates, or the numbers of the batches.")
@click.option("--batch", metavar="NAME", help="Without --time, a name for the table's one batch.")
@click.option(
    "--period",
    metavar="NAME",
    help="An hour, day, week, month or year of dates makes a batch. By default, each value does.",
)
@click.option(
    "--delay",
    type=click.IntRange(0),
    metavar="N",
    help="How many periods the labels take to arrive. A batch waits for that long.",
)
@click.option("--as-of", metavar="DATE", help="When the table was exported, if not just now.")
@click.option(
    "--tolerance", type=options.FRACTION, metavar="GAP", help="A gap to ignore, such as 0.02."
)
@click.option("--level", type=float, help="Right scores never alarm with this chance: 0.95.")
@click.option("--depth", type=int, help="Also watch intersections of up to this many columns.")
@click.option("--max-weight", type=float, help="The most that a row, or a cluster, can weigh.")
@click.option("--restart", is_flag=True, help="Start afresh, after a correction or a new model.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one object.")
@click.option("--report", type=options.OUTPUT, help="Write a report, as one HTML file.")
@options.file_format
@options.held_rows
def monitor(table: Path, **flags: Any) -> None:
    """Watch scores over time, with one alarm for all the looks.

    It counts each of the table's batches that is new and complete. Exit codes: 0 no alarm, 2 bad
    input, 3 an alarm, until --restart, 4 no batch could count, as labels are still to come or an
    old batch's rows have changed.
    """
    from wlmc.cli.commands import monitor as command

    command.monitor(table, **flags)
