"""The flags of the regimes, and their help, from what each regime declares of itself."""

import inspect
import re
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import click

import wlmc
from wlmc.cli.options import flag
from wlmc.errors import InputError
from wlmc.io.table import Header
from wlmc.labels import REGIMES
from wlmc.labels.arguments import Argument, Holds, arguments_of

SEVERAL_COLUMNS = (Holds.VOTES, Holds.VOTERS, Holds.SIGNALS)
YES_OR_NO = (Holds.BINARY, Holds.BINARY_WITH_GAPS, Holds.VOTES)
METAVARS = dict.fromkeys(SEVERAL_COLUMNS, "COLUMN,...") | {
    Holds.RATE: "RATE|COLUMN",
    Holds.SHARE: "SHARE",
    Holds.NUMBER: "NUMBER",
    Holds.SHARES: "NAME=SHARE,...",
    Holds.MATRIX: "NAME=P:N,...",
    Holds.CHOICE: "NAME",
}
#: In a docstring of numpydoc's style, a parameter's name and the lines that describe it.
PARAMETER = re.compile(r"^(\w+) : .*\n((?: +.*\n)+)", re.MULTILINE)


def descriptions(regime: type) -> dict[str, str]:
    found = PARAMETER.findall(inspect.getdoc(regime) or "")
    return {name: " ".join(text.replace("`", "").split()) for name, text in found}


def flag_arguments() -> dict[str, Argument]:
    """Of all regimes, but for each one's first, which is --label."""
    return {found.name: found for kind in REGIMES.values() for found in arguments_of(kind)[1:]}


def options() -> list[click.Parameter]:
    choice = click.Choice(list(REGIMES), case_sensitive=False)
    kind_of_label = "The kind of label: one of those below."
    found: list[click.Parameter] = [
        click.Option(["--regime"], required=True, type=choice, metavar="NAME", help=kind_of_label)
    ]
    for name, argument in flag_arguments().items():
        users = defaultdict(list)
        for regime, kind in REGIMES.items():
            if name in (found.name for found in arguments_of(kind)[1:]):
                users[descriptions(kind).get(name, "")].append(regime)
        found.append(
            click.Option(
                [flag(name)],
                type=float if argument.holds is Holds.NUMBER else str,
                multiple=argument.holds in SEVERAL_COLUMNS,
                metavar=METAVARS.get(argument.holds, "COLUMN"),
                help=" ".join(f"In {', '.join(names)}: {text}" for text, names in users.items()),
            )
        )
    return found


def assumed(regime: type) -> int:
    return sum(argument.required for argument in arguments_of(regime)[1:])


def described() -> str:
    """The regimes that need the least come first."""
    # click leaves a paragraph's lines as they are if it starts with \b.
    lines = ["\b", "Regimes, and what the --label column holds in each:"]
    for name, kind in sorted(REGIMES.items(), key=lambda item: (assumed(item[1]), item[0])):
        summary = (inspect.getdoc(kind) or "").partition("\n")[0]
        label = descriptions(kind).get(arguments_of(kind)[0].name, "")
        lines += textwrap.wrap(f"  {name}: {summary} Label: {label}", 76, subsequent_indent=" " * 4)
        lines += [f"      --regime {name} {usage}".rstrip() for usage in kind.usage]
    return "\n".join(lines) + (
        "\n\nA prior, share or rate that was itself estimated can be a count, as in 72/300, or "
        "have its standard error, as in 0.24+-0.01. Its error is then counted."
    )


class Field(NamedTuple):
    """An argument of the library's that the file's columns ``names`` give."""

    argument: str
    holds: Holds
    names: Sequence[str]


@dataclass(frozen=True)
class Regime:
    """A regime as the flags state it: its class, its columns, and its other arguments."""

    kind: type[wlmc.Supervision]
    fields: Sequence[Field]
    settings: dict[str, Any]

    @classmethod
    def of(cls, flags: dict[str, Any], header: Header) -> Self:
        kind, with_regime = REGIMES[flags["regime"]], f"with --regime {flags['regime']}"
        label, *others = arguments_of(kind)
        taken = {argument.name for argument in others}
        taken |= {"positive", "abstain"} if label.holds in YES_OR_NO else set()
        taken |= {"item"} if label.holds is Holds.VOTES else set()
        for name in (*flag_arguments(), "positive", "abstain", "item"):
            if name not in taken and flags.get(name) not in (None, ()):
                raise InputError(flag(name), f"has no meaning {with_regime}")
        is_several = label.holds in SEVERAL_COLUMNS
        names = listed(header, [flags["label"]]) if is_several else []
        fields, settings = [Field(label.name, label.holds, names or [flags["label"]])], {}
        for argument in others:
            name, holds, given = argument.name, argument.holds, flags.get(argument.name)
            if given in (None, ()):
                if argument.required:
                    raise InputError(flag(name), f"is needed {with_regime}. See --help")
            elif holds in SEVERAL_COLUMNS:
                fields.append(Field(name, holds, listed(header, given) or given))
            elif (value := setting(argument, given)) is not None:
                settings[name] = value
            else:
                fields.append(Field(name, holds, [given]))
        return cls(kind, fields, settings)

    @property
    def categories(self) -> list[str]:
        """The values that its shares or its matrix name."""
        return [key for value in self.settings.values() if isinstance(value, dict) for key in value]

    def names_of(self, *holds: Holds) -> list[str]:
        return [name for field in self.fields if field.holds in holds for name in field.names]


def listed(header: Header, given: Sequence[str]) -> list[str]:
    """Names from a repeatable flag. One that is a column's whole name may hold commas."""
    lists = ([text] if header.matching(text) else text.split(",") for text in given)
    return list(dict.fromkeys(name.strip() for names in lists for name in names if name.strip()))


def setting(argument: Argument, text: Any) -> Any:
    """The value that a flag states for all rows. None if it names a column."""
    if argument.holds in (Holds.SHARES, Holds.MATRIX):
        return entries(argument, text)
    if argument.holds in (Holds.SHARE, Holds.RATE):
        share = share_from(argument, text)
        if share is None and argument.holds is Holds.SHARE:
            cause = f"cannot read {text!r}. Write 0.24, 72/300 or 0.24+-0.01"
            raise InputError(flag(argument.name), cause)
        return share
    return None if argument.per_row else text


def share_from(argument: Argument, text: str) -> float | wlmc.Estimated | None:
    """From ``0.24``, ``72/300`` or ``0.24+-0.01``. None for anything else."""
    try:
        if counts := re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text):
            return wlmc.Estimated.from_counts(int(counts[1]), int(counts[2]))
        value, *error = map(float, re.split(r"\+/?-|±", text, maxsplit=1))
        return wlmc.Estimated(value, *error) if error else value
    except InputError as wrong:
        cause = f"in {text!r}, the {wrong.argument} {wrong.cause}"
        raise InputError(flag(argument.name), cause) from None
    except ValueError:
        return None


def entries(argument: Argument, text: str) -> dict[str, Any]:
    """``a=1,b=2`` by name, or ``1,2`` by position. An entry of a matrix is two numbers."""
    found: dict[str, Any] = {}
    for position, entry in enumerate(text.split(",")):
        name, _, numbers = entry.rpartition("=")
        row = [share_from(argument, number) for number in numbers.split(":")]
        if None in row:
            is_matrix = argument.holds is Holds.MATRIX
            example = "yes=0.9:0.2,no=0.1:0.8" if is_matrix else "north=0.8,south=0.2"
            raise InputError(flag(argument.name), f"cannot read {entry!r}. Write {example}")
        if (name := name.strip() or str(position)) in found:
            raise InputError(flag(argument.name), f"names {name!r} twice")
        found[name] = row[0] if len(row) == 1 else row
    return found
