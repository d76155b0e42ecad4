"""Each feature through its two doors: in Python, and as a command."""

from collections.abc import Iterator
from functools import cache, partial

from benchmarks.speed import peers, tables
from benchmarks.speed.features import BY_NAME, corrector, work_of
from benchmarks.speed.measuring import Cost, Line, Setup, of_calls, of_command
from benchmarks.speed.tables import Files

IN_PYTHON = [name for name, feature in BY_NAME.items() if feature.setup]
AS_COMMANDS = [name for name, feature in BY_NAME.items() if feature.command]

#: Not `read_table`, which imports pandas.
READ = "import sys, pyarrow.parquet as files; table = files.ParquetFile(sys.argv[1]).read()"
READ_CSV = "import sys, pyarrow.csv as files; table = files.read_csv(sys.argv[1])"
COPY = f"{READ}; files.write_table(table, 'copy.parquet')"


@cache
def by_size(setup: Setup, maker: tables.Maker, files: Files, *sizes: int) -> dict[int, Cost]:
    costs = of_calls(setup, [files.of(maker, size) for size in sizes])
    return dict(zip(sizes, costs, strict=True))


def in_python(name: str, files: Files) -> Iterator[Line]:
    """Sizes beyond the peer's stand beside the floor."""
    feature = BY_NAME[name]
    peer = feature.peer
    with_peer = files.cut(*(min(size, peer.most_rows) for size in feature.sizes))
    sizes = files.cut(*with_peer, *feature.sizes)
    ours = by_size(partial(work_of, name), feature.table, files, *sizes)
    for size in sizes:
        other, its_sizes = (peer, with_peer) if size in with_peer else (peers.FLOOR, [size])
        theirs = by_size(other.setup, feature.table, files, *its_sizes)
        yield Line(name, size, *ours[size], other.name, *theirs[size])


def words_of(command: str, maker: tables.Maker, size: int, files: Files) -> list[object]:
    """With each file that the command names, which is written if need be."""

    def saved_model() -> object:
        corrector().save(path := files.folder / "model.json")
        return path

    made = {
        "TABLE": lambda: files.of(maker, size),
        "CSV": lambda: files.of(maker, size, "csv"),
        "MODEL": saved_model,
    }
    return ["-m", "wlmc", *(made[word]() if word in made else word for word in command.split())]


def as_command(name: str, files: Files) -> Iterator[Line]:
    feature = BY_NAME[name]
    command, maker = feature.command, feature.table
    if "TABLE" not in command and "CSV" not in command:
        ours = of_command(*words_of(command, maker, 0, files))
        yield Line(name, 0, *ours, "floor: `--help`", *of_command("-m", "wlmc", "--help"))
        return
    beside, script, suffix = "floor: reading", READ, "parquet"
    if "CSV" in command:
        script, suffix = READ_CSV, "csv"
    if "copy.parquet" in command:
        beside, script = "floor: copying", COPY
    for size in files.cut(*feature.sizes):
        ours = of_command(*words_of(command, maker, size, files))
        floor = of_command("-c", script, files.of(maker, size, suffix))
        yield Line(name, size, *ours, beside, *floor)
