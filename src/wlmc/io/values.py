"""What a column's cells mean. An error's ``argument`` is the column's name."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wlmc.arrays import Bools, Floats, Ints
from wlmc.errors import InputError
from wlmc.groups.columns import MAX_WHOLE_NUMBERS
from wlmc.groups.values import as_text, plain_spelling
from wlmc.inputs import refuse_rows
from wlmc.io.table import Table

NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
COMMA_NUMBER = r"^[-+]?[\d.]*\d(,\d+)*(\.\d+)?([eE][-+]?\d+)?$"
DATE = r"^\d\d?\.\d\d?\.\d\d(\d\d)?$"
#: These mean "missing" among numbers. Among words, NA can be North America.
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", ".", "?", "-")
YES, NO = ("1", "true", "yes", "t", "y"), ("0", "false", "no", "f", "n")


def as_strings(name: str, column: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    """Without the spaces around them. A gap is empty."""
    try:
        if pa.types.is_temporal(column.type) and not pa.types.is_date(column.type):
            # Arrow's own text depends on the unit that they are stored in.
            texts = ["" if own is None else as_text(own) for own in column.to_pylist()]
            column = pa.array(texts, pa.string())
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_nan(column), None, column)
        return pc.utf8_trim_whitespace(pc.fill_null(column.cast(pa.string()), ""))
    except pa.ArrowException:
        raise InputError(name, "holds neither numbers nor text") from None
    except (OverflowError, ValueError) as error:
        raise InputError(name, f"holds a time that cannot be read: {error}") from None


def trimmed(table: Table, name: str) -> pa.ChunkedArray:
    return as_strings(name, table.column(name))


def encoded(table: Table, name: str) -> tuple[Ints, pa.Array]:
    """Each row's position among the distinct cells, and those cells as they are stored."""
    column = table.column(name)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        column = as_strings(name, column)
    try:
        found = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    except pa.ArrowNotImplementedError:
        raise InputError(name, "holds neither numbers nor text") from None
    return found.indices.to_numpy(), found.dictionary


def distinct(table: Table, name: str) -> tuple[Ints, pd.Series]:
    """As `encoded`, but as text. Trimming can repeat a cell."""
    codes, stored = encoded(table, name)
    return codes, pd.Series(as_strings(name, stored), dtype="string[pyarrow]")


def is_all_missing(table: Table, name: str) -> bool:
    return bool(distinct(table, name)[1].str.lower().isin(MISSING).all())


def parsed(cells: pd.Series, decimal: str) -> Floats:
    """NaN where a cell is not a number."""
    cells = cells.str.replace("−", "-")
    if decimal == ",":
        cells = cells.mask(cells.str.contains(".", regex=False), "").str.replace(",", ".")
    numbers = pa.array(cells.where(cells.str.match(NUMBER)).str.removeprefix("+"))
    return np.asarray(numbers.cast(pa.float64()).to_numpy(zero_copy_only=False))


def numbers(table: Table, name: str) -> Floats:
    """A number in every row. 35% is 0.35."""
    if table.dialect.decimal == ".":
        try:
            found = np.asarray(table.column(name).cast(pa.float64()).to_numpy())
            if not np.isnan(found).any():
                return found
        except pa.ArrowException:
            pass  # The slower way below reads more spellings, and finds the row at fault.
    cells = pd.Series(trimmed(table, name), dtype="string[pyarrow]")
    found = parsed(cells.str.removesuffix("%").str.rstrip(), table.dialect.decimal)
    if (unread := np.isnan(found)).any():
        cell = cells[unread].iloc[0]
        cause = "a value is missing" if cell.lower() in MISSING else f"{cell!r:.60} is not a number"
        if "," in cell and table.dialect.decimal == ".":
            cause += ". For decimal commas, add --decimal ,"
        refuse_rows(name, unread, cause)
    return np.where(cells.str.endswith("%").to_numpy(bool), (found / 100).round(15), found)


def has_percent_signs(table: Table, name: str) -> bool:
    return bool(pc.any(pc.ends_with(trimmed(table, name), "%")).as_py())


def spellings(cells: pd.Series, decimal: str) -> pd.Series:
    """One spelling for each value, so that 1.0 is 1 and Yes is yes."""
    found = parsed(cells, decimal)
    whole = (found == np.round(found)) & (np.abs(found) < 1e15)
    return cells.str.lower().mask(
        whole, pd.Series(np.where(whole, found, 0).astype(int)).astype(str)
    )


def spelling(typed: str) -> str:
    return str(spellings(pd.Series([typed.strip()], dtype="string[pyarrow]"), ".")[0])


def flags(
    table: Table, name: str, positive: str | None = None, seen: set[str] | None = None
) -> Bools:
    """A yes or a no in every row. With ``positive``, that value and any one other.

    For a batch, ``seen`` gathers the values of all batches, and `check_seen` follows the last.
    """
    found = flags_with_gaps(table, name, positive, seen)
    refuse_rows(name, np.isnan(found), "a value is missing")
    return np.asarray(found == 1)


def check_seen(name: str, positive: str | None, seen: set[str]) -> None:
    if positive is not None and seen and (wanted := spelling(positive)) not in seen:
        raise InputError(name, f"never holds {wanted!r}, the value given as --positive")


def flags_with_gaps(
    table: Table, name: str, positive: str | None = None, seen: set[str] | None = None
) -> Floats:
    """As `flags`, but as 1 and 0, with NaN where a cell is empty."""
    codes, cells = distinct(table, name)
    words = spellings(cells, table.dialect.decimal)
    if positive is not None:
        positive = spelling(positive)
    missing = words.isin(MISSING) & ((words != "none") | (positive is None))
    if positive is None:
        yes, known = words.isin(YES), words.isin(YES + NO)
        cause = "is not 1/0, yes/no or true/false. Name the value that means yes with --positive"
    else:
        yes = words == positive
        if seen is None:
            check_seen(name, positive, set(words[~missing]))
        others = [*((seen or set()) - {positive}), *words[~yes & ~missing]]
        known = yes | words.isin(others[:1])
        cause = "is a third value, and a label has only two"
    if (unknown := ~(known | missing)).any():
        refuse_rows(name, unknown.to_numpy(bool)[codes], f"{cells[unknown].iloc[0]!r:.60} {cause}")
    if seen is not None:
        seen.update(words[~missing])
    return np.asarray(np.where(missing, np.nan, yes.to_numpy(bool))[codes])


def written_as_flag(table: Table, name: str, positive: str | None) -> tuple[bool, str | None]:
    """Whether a column is written as a label is, and if so, the ``positive`` to read it with."""
    words = set(spellings(distinct(table, name)[1], table.dialect.decimal)) - set(MISSING)
    if positive is not None and len(words) <= 2 and spelling(positive) in words:
        return True, positive
    return words <= {*YES, *NO}, None


def signal(table: Table, name: str, positive: str | None = None) -> pd.Series:
    """A cheap signal: 1 and 0 if it is written as a label is, and otherwise numbers or names."""
    is_flag, positive = written_as_flag(table, name, positive)
    if is_flag:
        return pd.Series(flags_with_gaps(table, name, positive))
    return numbers_or_names(table, name)


def identifiers(table: Table, name: str) -> pd.Series:
    """As `names`, but 38.0 is 38, since a column with gaps is often written that way."""
    codes, cells = distinct(table, name)
    return categories(codes, cells.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True))


def names(table: Table, name: str) -> pd.Series:
    """Text as it was written, without the spaces around it. Only an empty cell is missing."""
    return categories(*distinct(table, name))


def categories(codes: Ints, cells: pd.Series) -> pd.Series:
    cells = cells.map(plain_spelling).astype(cells.dtype)
    cells = cells.mask(cells.str.lower().isin(("true", "false")), cells.str.capitalize())
    merged, values = pd.factorize(cells.mask(cells == ""))
    return pd.Series(pd.Categorical.from_codes(merged[codes], values, validate=False))


def numbers_or_names(table: Table, name: str) -> pd.Series:
    """Numbers if all the cells are, and text if not. A code such as 007 is text."""
    if pa.types.is_dictionary(table.column(name).type):
        return names(table, name)
    if pa.types.is_float64(table.column(name).type):
        return pd.Series(table.column(name).to_numpy())
    codes, cells = distinct(table, name)
    found, missing = parsed(cells, table.dialect.decimal), cells.str.lower().isin(MISSING)
    present, unread = cells[~missing], np.isnan(found) & ~missing.to_numpy(bool)
    if len(present) and not unread.any():
        # Beyond 15 digits, two codes could be read as one number.
        if not present.str.match(r"^(0\d+|\d{16,})$").any():
            return pd.Series(found[codes])
    elif (
        len(present) and present.str.match(COMMA_NUMBER).all() and not present.str.match(DATE).all()
    ):
        cause = (
            f"{cells[unread].iloc[0]!r:.60} could be a number or a category. Set --decimal to the "
            "file's decimal mark, remove any thousands separators, or add it to --categorical"
        )
        refuse_rows(name, unread[codes], cause)
    elif 0 < unread.sum() < len(present) / MAX_WHOLE_NUMBERS:
        cause = (
            f"{cells[unread].iloc[0]!r:.60} is not a number, as most of the column is. Correct it, "
            "or add it to --categorical"
        )
        refuse_rows(name, unread[codes], cause)
    return categories(codes, cells)
