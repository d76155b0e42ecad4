"""The commands' flags and exit codes. `commands` does the work."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from wlmc.cli import options
from wlmc.cli.parsing import Commands, RegimeCommand
from wlmc.cli.terminal import importing


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="wlmc")
def main() -> None:
    """Check whether scores are true probabilities within every group, and correct them, without
    clean labels. A table can be CSV, TSV or JSON Lines, which may be compressed; a JSON array;
    Parquet, a folder of Parquet files or Feather; a workbook; or a file of Stata, SAS or SPSS. In
    place of a table's name, - is standard input or output.

    \b
      wlmc audit scores.csv --score p --label flagged --groups sex,race \\
          --regime pu --design one-sample --prior 0.24
      wlmc audit scores.csv --score cat,dog,bird --label animal --regime clean
      wlmc fit scores.csv (the same options) --output model.json
      wlmc choose scores.csv --score p --cheap judge --budget 300 --output todo.csv
      wlmc evaluate scores.csv --threshold 0.3 (the options of audit)
      wlmc prevalence answers.csv --label checked --regime gold --cheap judge
      wlmc compare scores.csv --scores old,new (the options of audit)
      wlmc find scores.csv --features age,income,site (the score and labels of audit)
      wlmc apply model.json new.csv --output corrected.csv
      wlmc export model.json --to sql --dialect postgres
      wlmc monitor scores.csv (the options of fit) --time week --state monitor.json

    wlmc audit --help lists the kinds of label. Exit codes: 0 done, 2 bad input, 3 a fault
    above --fail-above or --pass-below, an alarm, or a correction that harms, 4 the data
    contradict the assumptions of a gate or a fit, or a gate or a monitor cannot tell.
    """


def run(module: str, flags: dict[str, Any]) -> None:
    """The function of the command's name. Its module is imported only now, as that is slow."""
    name = click.get_current_context().command.name or module
    with importing():
        command = getattr(import_module(f"wlmc.cli.commands.{module}"), name)
    command(**flags)


@main.command(cls=RegimeCommand)
@options.table
@options.score
@options.labelled_rows
@options.inference
@options.switch("--sensitivity", "Also say how much each assumption matters.")
@options.switch(
    "--check-errors",
    "In binary gold, also test whether the cheap labels' errors depend on the score or group.",
)
@click.option(
    "--fail-above",
    type=options.SIZE,
    metavar="SIZE",
    help="Exit with code 3 if a group's scores are surely off by more than this, such as 0.05 for "
    "5 points, and 4 if the data contradict the assumptions or the verdict depends on them. 0 "
    "fails on any fault.",
)
@click.option(
    "--pass-below",
    type=options.SIZE,
    metavar="SIZE",
    help="Exit with code 0 only if every group is surely within this, 3 if one is surely beyond "
    "it, and 4 if the data cannot tell or contradict the assumptions.",
)
@options.report
@options.overwrite
@options.file_format
@options.held_rows
def audit(**flags: Any) -> None:
    """Say whether the scores are miscalibrated, and for whom."""
    run("audit", flags)


@main.command(cls=RegimeCommand)
@options.table
@options.score
@options.labelled_rows
@options.columns("--features", "Raw columns to learn faults from too: numbers or categories.")
@click.option("--method", type=click.Choice(list(options.METHODS)), default="multicalibrator")
@options.switch("--monotone", "Keep the order of scores within the same groups.")
@options.switch(
    "--despite-contradictions",
    "Fit even if the data contradict the assumptions. The result may harm the scores.",
)
@options.switch("--skip-check", "Save it without cross-fitting its gain, which is slow.")
@click.option(
    "--pass-below",
    type=options.SIZE,
    metavar="SIZE",
    help="As in audit, for the corrected scores. They are saved whatever the exit code.",
)
@options.output("The corrector, as JSON.")
@options.as_json
@options.report
@options.overwrite
@options.file_format
@options.count("--max-rows", 5_000_000, "From a longer table, fit a random sample of this many.")
def fit(**flags: Any) -> None:
    """Learn a correction of the scores, check that it helps, and save it."""
    run("fit", flags)


@main.command()
@click.argument("model", type=options.MODEL)
@options.table
@options.output("The table, with the corrected scores added.")
@options.overwrite
@options.column("--score", "If not named as in fitting.")
@options.columns("--groups", "If not named as in fitting. In its order.")
@click.option(
    "--column", default="calibrated", help="The new column, or the start of each class's."
)
@options.file_format
def apply(**flags: Any) -> None:
    """Add corrected scores to a table. It needs no labels."""
    run("apply", flags)


@main.command()
@click.argument("model", type=options.MODEL)
@click.option("--to", required=True, type=click.Choice(["sql", "onnx"]), help="What to write.")
@click.option("--dialect", metavar="NAME", help="duckdb, duckdb1, postgres, spark or sqlite.")
@click.option("--missing", metavar="TEXT", help="For ONNX: what stands for a gap, if not ''.")
@click.option("--output", default="-", type=options.OUTPUT, help="The file. SQL can be printed.")
@options.overwrite
@options.column("--score", "If not named as in fitting. For several classes, a list of columns.")
@options.switch("--percent", "The scores run from 0 to 100.")
@options.switch("--logits", "The scores are logits.")
def export(**flags: Any) -> None:
    """Write a saved corrector as SQL or ONNX, to run without Python."""
    run("export", flags)


@main.command(cls=RegimeCommand)
@options.table
@options.columns("--scores", "Two or more models' scores.")
@click.option(
    "--score",
    "models",
    multiple=True,
    metavar="COLUMN,...",
    help="For several classes: one model's columns. Give it once for each model.",
)
@options.labelled_rows
@options.threshold(None, "Also compare the metrics of evaluate, flagging scores from this up.")
@options.inference
@options.report
@options.overwrite
@options.file_format
@options.held_rows
def compare(**flags: Any) -> None:
    """Say which of several scores is better, and for whom."""
    run("analyses", flags)


@main.command(cls=RegimeCommand)
@options.table
@options.score
@options.labelled_rows
@click.option(
    "--threshold",
    type=options.THRESHOLDS,
    multiple=True,
    default=["0.5"],
    metavar="T,...",
    help="Scores from this up are flagged. It is a probability, on any scale.",
)
@click.option(
    "--reference",
    multiple=True,
    metavar="GROUP",
    help="Such as sex=male: what a column's groups are divided by. By default, its largest.",
)
@options.inference
@options.report
@options.overwrite
@options.file_format
@options.held_rows
def evaluate(**flags: Any) -> None:
    """Give each group's precision, recall, AUC and other metrics."""
    run("analyses", flags)


@main.command(cls=RegimeCommand)
@options.table
@options.labelled_rows
@click.option("--classes", metavar="NAME,...", help="For three or more classes, their names.")
@options.intersections
@options.level
@options.as_json
@options.report
@options.overwrite
@options.reading
@options.held_rows
def prevalence(**flags: Any) -> None:
    """Give each group's share of positives, such as a pass rate. It needs no score."""
    run("analyses", flags)


@main.command(cls=RegimeCommand)
@options.table
@options.binary_score
@options.label
@options.columns("--features", "The columns to search: numbers or categories.", required=True)
@options.item
@options.rows
@options.count("--max-groups", 5, "The most rules.", most=20)
@options.level
@options.seed
@options.as_json
@options.report
@options.overwrite
@options.file_format
@options.held_rows
def find(**flags: Any) -> None:
    """Search raw features for groups where the scores are wrong."""
    run("analyses", flags)


@main.command()
@options.table
@click.option(
    "--score",
    "models",
    multiple=True,
    metavar="COLUMN,...",
    help="The model's scores, from 0 to 1. For several classes, a list of columns, and to compare "
    "such models, once for each. For prevalence, give none.",
)
@options.columns("--scores", "In place of --score: two or more models' scores, to compare.")
@click.option("--classes", metavar="NAME,...", help="With no score: three or more classes' names.")
@options.columns("--cheap", "Signals of the outcome: labels, ratings, probabilities or categories.")
@options.groups
@options.rows
@click.option("--budget", required=True, type=click.IntRange(1), help="How many rows to choose.")
@click.option(
    "--total",
    type=click.IntRange(1),
    help="To label in rounds until it is clear: the most labels of all. Give it in the first.",
)
@options.column(
    "--label",
    "For the true labels. Any that it already holds are earlier rounds to learn from.",
    default="checked",
)
@options.column("--chance", "Their chances, if unequal and not from this command.")
@options.seed
@options.output("The table, with the new columns.")
@options.overwrite
@options.file_format
@options.held_rows
def choose(**flags: Any) -> None:
    """Choose the rows to check by hand, for --regime gold."""
    run("choose", flags)


@main.command(cls=RegimeCommand)
@options.table
@options.binary_score
@options.label
@options.groups
@options.rows
@click.option(
    "--state",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The monitor's memory, as JSON. The first run makes it, and it keeps the settings.",
)
@options.column("--time", "Dates, or the numbers of the batches.")
@click.option("--time-format", metavar="FORMAT", help="Such as %d/%m/%Y, excel, or ms since 1970.")
@click.option("--time-zone", metavar="NAME", help="Whose midnight ends a period: UTC.")
@options.column("--id", "What names each row, so that exports may overlap or bring late rows.")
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
@options.switch("--final-labels", "State that no row or label of a batch comes or changes later.")
@options.switch("--usual-clusters", "State that no rare cluster is far larger than the others.")
@options.switch("--fresh-clusters", "State that a cluster is independent of earlier batches.")
@click.option("--as-of", metavar="DATE", help="When the table was exported, or the word now.")
@click.option(
    "--tolerance", type=options.FRACTION, metavar="GAP", help="A gap to ignore, such as 0.02."
)
@click.option("--level", type=float, help="Right scores never alarm with this chance: 0.95.")
@click.option("--depth", type=int, help="Also watch intersections of up to this many columns.")
@click.option("--max-weight", type=float, help="The most that a row, or a cluster, can weigh.")
@options.switch("--restart", "Start afresh, after a correction or a new model.")
@options.as_json
@options.report
@options.overwrite
@options.file_format
@options.held_rows
def monitor(**flags: Any) -> None:
    """Watch scores over time, with one alarm for all the looks.

    It counts each of the table's batches that is new and complete. Exit codes: 0 no alarm, 2 bad
    input, 3 an alarm, until --restart, 4 it cannot see, as labels are missing, the table is stale
    or an old batch's rows have changed. Also 4 if only even errors would show a fault.
    """
    run("monitor", flags)
