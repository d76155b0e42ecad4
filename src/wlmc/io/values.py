"""Read a column's cells as numbers, as yes and no, or as names. An error names the column."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wlmc.errors import InputError
from wlmc.inputs.arrays import CHUNK, Bools, Floats, Ints, as_bytes, looked_up
from wlmc.inputs.classes import Classes
from wlmc.inputs.groups.values import as_text, plain_spelling
from wlmc.io.table import Table

TEXT = "string[pyarrow]"
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
#: As pandas, R and JavaScript write it. INF, in capitals, is more often a code.
INFINITY = r"^[-+]?([iI]nf|Infinity)$"
#: A number whose thousands are set apart by one of some marks, and its decimals by another.
GROUPED = r"^[-+]?[1-9]\d{{0,2}}([{marks}]\d{{3}})+({decimal}\d+)?$"
#: The marks between thousands that are never a decimal mark.
PLAIN_MARKS = "' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
OTHER_MARK = {".": ",", ",": "."}
#: These mean "missing" among numbers. Among words, NA can be North America.
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", ".", "?", "-")
YES, NO = ("1", "true", "yes", "t", "y"), ("0", "false", "no", "f", "n")


@dataclass(frozen=True)
class Coding:
    """The words for yes, for no and for a gap, as `spellings` gives them.

    Labels that are not yes or no have ``keys``, the values that they may name. Those that are
    two classes have ``expected``, which says what a cell should have been.
    """

    yes: tuple[str, ...] = YES
    no: tuple[str, ...] = NO
    gaps: tuple[str, ...] = MISSING
    keys: tuple[str, ...] = ()
    expected: str = ""

    @classmethod
    def of_keys(cls, keys: Sequence[str], gaps: Sequence[str] = ("",)) -> Self:
        """A key such as "none" is no gap."""
        words = spelled(keys)
        return cls(words, (), tuple(gap for gap in spelled(gaps) if gap not in words), tuple(keys))

    @classmethod
    def of_two(cls, classes: Classes, gaps: Sequence[str]) -> Self:
        """For two classes whose positive one is known. Yes means that one, as do its own names."""
        stems = classes.stems if all(classes.stems) else classes.names
        no, yes = map(spelled, zip(classes.names, stems, strict=True))
        expected = "matches neither {!r} nor {!r}, the columns of the scores".format(*classes.names)
        if set(no) & set(yes):
            raise InputError("--score", "its two classes differ only in case. Rename one")
        # With the classes 1 and 2, or where "no" is the positive one, 1 cannot also mean positive.
        if classes.position_of_yes != 0 and not (set(no) & set(YES) or set(yes) & set(NO)):
            no, yes = (*no, *NO), (*yes, *YES)
        gaps = tuple(gap for gap in spelled(gaps) if gap not in (*no, *yes))
        return cls(yes, no, gaps, expected=expected)

    @classmethod
    def stated(cls, positive: str | None, abstain: Sequence[str]) -> Self:
        """With ``positive``, the word for no is left for the column's cells to show."""
        gaps = (*MISSING, *spelled(abstain))
        if positive is None:
            return cls(gaps=gaps)
        # Beside a value such as "severe", "none" is the other value.
        return cls(spelled([positive]), (), tuple(word for word in gaps if word != "none"))


def encoded(table: Table, name: str) -> tuple[Ints, pa.Array]:
    """Each row's position among the distinct cells, and those cells as they are stored."""
    if name not in table.encodings:
        table.encodings[name] = encoding_of(name, table.column(name))
    return table.encodings[name]


def encoding_of(name: str, column: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    if pa.types.is_nested(column.type):
        cause = "holds lists or objects, and a cell must be one value"
        advice = "For votes, write a row for each vote, and name the item's column with --item"
        raise InputError(f"column {name!r}", f"{cause}. {advice}")
    try:
        if pa.types.is_null(column.type):
            column = column.cast(pa.string())
        return numbered(column.combine_chunks())
    except pa.ArrowNotImplementedError:
        raise InputError(f"column {name!r}", "holds neither numbers nor text") from None


def numbered(cells: pa.Array) -> tuple[Ints, pa.Array]:
    """Each cell's number, and the distinct cells, in the order in which they first appear."""
    if pa.types.is_dictionary(cells.type):
        # A gap gets the place after the dictionary's last.
        known = pa.concat_arrays([cells.dictionary, pa.nulls(1, cells.type.value_type)])
        places = cells.indices
        if places.null_count:
            places = places.cast(pa.int32()).fill_null(len(known) - 1)
        codes, seen = numbered(places)
        return codes, known.take(seen)
    is_whole = pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type)
    if not is_whole or (small := as_bytes(cells.to_numpy(zero_copy_only=False))) is None:
        found = pc.dictionary_encode(cells, "encode")
        narrowest = np.min_scalar_type(len(found.dictionary))
        return found.indices.to_numpy().astype(narrowest), found.dictionary
    number = np.zeros(int(small.max()) + 1, np.uint8)
    seen = pc.unique(small[:CHUNK])  # The first rows mostly hold them all.
    if len(seen) < len(number):
        seen = pc.unique(small)
    number[seen.to_numpy()] = np.arange(len(seen))
    return looked_up(number, small), seen.cast(cells.type)


def as_texts(name: str, stored: pa.Array) -> pd.Series:
    """Without the spaces around them. A gap is empty."""
    try:
        if pa.types.is_temporal(stored.type) and not pa.types.is_date(stored.type):
            # Arrow's own text depends on the unit that they are stored in.
            stored = pa.array(["" if t is None else as_text(t) for t in stored.to_pylist()])
        if pa.types.is_floating(stored.type):
            stored = pc.if_else(pc.is_nan(stored), None, stored)
        texts = pc.utf8_trim_whitespace(pc.fill_null(stored.cast(pa.string()), ""))
    except pa.ArrowException:
        raise InputError(f"column {name!r}", "holds neither numbers nor text") from None
    except (OverflowError, ValueError) as error:
        raise InputError(f"column {name!r}", f"holds a time that cannot be read: {error}") from None
    return pd.Series(pd.arrays.ArrowStringArray(texts))


def distinct(table: Table, name: str) -> tuple[Ints, pd.Series]:
    """As `encoded`, but as text. Trimming can repeat a cell."""
    codes, stored = encoded(table, name)
    return codes, as_texts(name, stored)


def decimal_of(table: Table, name: str) -> str:
    """Stored numbers become text with a point, whatever the file's own text has."""
    stored = table.header.type_of(name)
    is_number = stored is not None and (pa.types.is_floating(stored) or pa.types.is_decimal(stored))
    return "." if is_number else table.header.decimal


def value_codes(table: Table, name: str) -> Mapping[str, str]:
    """The code of each value label, in a statistics package's file."""
    codebook = table.header.codebooks.get(table.header.find(name))
    return {label.strip(): code for label, code in codebook.codes.items()} if codebook else {}


def is_among(cells: pd.Series, words: Sequence[str]) -> Bools:
    """`isin`, which in pandas costs more than all else that is done with a few cells."""
    return np.asarray(pc.is_in(pa.array(cells), pa.array(words, pa.string())))


def is_gap(cells: pd.Series) -> Bools:
    return is_among(cells.str.lower(), MISSING)


def refuse_cells(
    name: str, codes: Ints, cells: pd.Series, bad: Bools, cause: Callable[[str], str]
) -> None:
    """Raise for the first row whose cell is ``bad``. ``cause`` says what is wrong with a cell."""
    if bad.any():
        row = int(bad[codes].argmax())
        cell = cells.iloc[codes[row]]
        raise InputError(name, f"{cell!r:.60} {cause(cell)}", row)


def parsed(cells: pd.Series, decimal: str) -> Floats:
    """NaN where a cell is not a number."""
    other_marks = "[^-+.0-9A-Za-z]" if decimal == "." else "[^-+0-9A-Za-z]"
    if pc.any(pc.match_substring_regex(pa.array(cells), other_marks)).as_py():
        cells = in_plain_marks(cells, decimal)
    text = pa.array(cells)
    is_number = pc.match_substring_regex(text, f"{NUMBER}|{INFINITY}")
    plain = pc.utf8_ltrim(pc.if_else(is_number, text, None), "+")
    return np.asarray(plain.cast(pa.float64()).to_numpy(zero_copy_only=False))


def in_plain_marks(cells: pd.Series, decimal: str) -> pd.Series:
    """With ASCII's digits and minus, a decimal point, and nothing between the thousands."""
    cells = cells.str.replace("−", "-")
    if (full_width := cells.str.contains("[０-９]")).any():
        cells = cells.mask(full_width, cells.str.normalize("NFKC"))
    cells = without_thousands(cells, decimal)
    if decimal == ",":
        cells = cells.mask(cells.str.contains(".", regex=False), "").str.replace(",", ".")
    return cells


def without_thousands(cells: pd.Series, decimal: str) -> pd.Series:
    """1,234 could be either, unless some cell such as 1,234.5 shows what the comma is."""

    def grouped_by(marks: str) -> pd.Series:
        return cells.str.match(GROUPED.format(marks=marks, decimal=re.escape(decimal)))

    if not (grouped := grouped_by(PLAIN_MARKS + OTHER_MARK[decimal])).any():
        return cells
    if not cells[grouped].str.contains(decimal, regex=False).any():
        grouped = grouped_by(PLAIN_MARKS)
    return cells.mask(grouped, cells.str.replace(rf"[^-+\d{decimal}]", "", regex=True))


def numbers(table: Table, name: str) -> Floats:
    """NaN for a gap. 35% is 0.35."""
    decimal, code_of = decimal_of(table, name), value_codes(table, name)
    if decimal == "." and not code_of:
        try:
            return np.asarray(table.column(name).cast(pa.float64()).to_numpy())
        except pa.ArrowException:
            pass  # The slower way below reads more spellings, and finds the row at fault.

    def cause(cell: str) -> str:
        advice = ". Set --decimal to the file's decimal mark, and remove any thousands separators"
        return "is not a number" + (advice if OTHER_MARK[decimal] in cell else "")

    codes, cells = distinct(table, name)
    cells = cells.replace(dict(code_of)) if code_of else cells
    found = parsed(cells.str.removesuffix("%").str.rstrip(), decimal)
    refuse_cells(name, codes, cells, np.isnan(found) & ~is_gap(cells), cause)
    is_percent = cells.str.endswith("%").to_numpy(bool)
    return np.asarray(np.where(is_percent, from_percent(found), found)[codes])


def from_percent(percentages: Floats) -> Floats:
    """Rounded, so that 35 gives the very number that 0.35 does."""
    return (percentages / 100).round(15)


def spellings(cells: pd.Series, decimal: str = ".") -> pd.Series:
    """One spelling for each value, so that 1.0 is 1 and Yes is yes."""
    found = parsed(cells, decimal)
    is_whole = (found == np.round(found)) & (np.abs(found) < 1e15)
    digits = pd.Series(np.where(is_whole, found, 0).astype(int)).astype(TEXT)
    return cells.str.lower().mask(is_whole, digits)


def spelled(typed: Sequence[str]) -> tuple[str, ...]:
    """The `spellings` of what a user typed."""
    return tuple(spellings(pd.Series([text.strip() for text in typed], dtype=TEXT)))


def label_words(table: Table, name: str, coding: Coding) -> tuple[Ints, pd.Series, pd.Series]:
    """As `distinct`, and the cells' spellings. Value labels that the coding lacks are codes."""
    codes, cells = distinct(table, name)
    code_of, words = value_codes(table, name), cells
    if code_of and not {*coding.yes, *coding.no}.intersection(spelled(list(code_of))):
        words = cells.mask(~cells.str.lower().isin(coding.gaps), cells.replace(dict(code_of)))
    return codes, cells, spellings(words, decimal_of(table, name))


def is_labelled(table: Table, name: str, coding: Coding) -> Bools:
    codes, _, words = label_words(table, name, coding)
    return np.asarray(~is_among(words, coding.gaps)[codes])


def flags(table: Table, name: str, coding: Coding) -> Floats | Ints:
    """1 for yes, 0 for no, and NaN for a gap. With no gap, each takes one byte."""
    codes, cells, words = label_words(table, name, coding)
    yes, no, gap = (is_among(words, known) for known in (coding.yes, coding.no, coding.gaps))
    advice = "If it means that there is no answer, name it with --abstain"
    if coding.yes == YES:
        cause = "is not 1/0, yes/no or true/false. Name the value that means yes with --positive"
    elif coding.expected:
        cause = coding.expected
    else:
        # The word for no is only the first other one in the file, so it too may be the odd one.
        others = " and ".join(map(repr, (*coding.yes, *coding.no)))
        cause = f"makes three values with {others}, and a label has only two"
        advice = "If one of them means that there is no answer, name that one with --abstain"
    refuse_cells(name, codes, cells, ~(yes | no | gap), lambda _: f"{cause}. {advice}")
    return looked_up(np.where(gap, np.nan, yes) if gap.any() else yes.astype(np.int8), codes)


def categories(codes: Ints, cells: pd.Series) -> pd.Series:
    """Equal cells are one category, and a missing cell is none."""
    merged, found = pd.factorize(cells)
    by_row = looked_up(merged.astype(np.min_scalar_type(-1 - len(found))), codes)
    return pd.Series(pd.Categorical.from_codes(by_row, found, validate=False), copy=False)


def tidied(cells: pd.Series) -> pd.Series:
    """Text as it was written, but with one spelling of an accent, and of TRUE and FALSE."""
    texts = pa.array(cells)
    # Python takes a cell at a time, so it is given only those that it could change.
    is_foreign = pc.invert(pc.string_is_ascii(texts))
    respelled = map(plain_spelling, texts.filter(is_foreign).to_pylist())
    texts = pc.replace_with_mask(texts, is_foreign, pa.array(respelled, texts.type))
    is_boolean = pc.is_in(pc.ascii_lower(texts), pa.array(["true", "false"]))
    texts = pc.if_else(is_boolean, pc.ascii_capitalize(texts), texts)
    return pd.Series(pd.arrays.ArrowStringArray(pc.if_else(pc.equal(texts, ""), None, texts)))


def names(table: Table, name: str) -> pd.Series:
    """Only an empty cell is missing."""
    codes, cells = distinct(table, name)
    return categories(codes, tidied(cells))


def identifiers(table: Table, name: str) -> pd.Series:
    """As `names`, but 38.0 is 38, as a column with gaps is often written.

    Among identifiers that all have digits, NA is missing.
    """
    codes, cells = distinct(table, name)
    gaps = is_gap(cells)
    if cells[~gaps].str.contains(r"\d").all():
        cells = cells.mask(gaps, "")
    return categories(codes, tidied(cells.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)))


def named_like(table: Table, name: str, coding: Coding) -> pd.Series:
    """As `names`, but a cell that matches one of the coding's keys is spelled as that key is."""
    codes, cells, words = label_words(table, name, coding)
    matches = words.map(dict(zip(coding.yes, coding.keys, strict=True)))
    named = cells.where(cells.isin(coding.keys) | matches.isna(), matches)
    return categories(codes, named.mask(words.isin(coding.gaps)))
