"""A file as people save it gives the clean file's result, or a message that names the cause."""

import csv
import json
from pathlib import Path

import pytest


def saved(name="v.csv", change=lambda table: table, text=None, **options):
    def write(table):
        change(table).to_csv(name, **{"index": False} | options)
        if text:
            Path(name).write_bytes(text(Path(name).read_bytes().decode()).encode())
        return name

    return write


def labelled(one, zero):
    return saved(change=lambda table: table.assign(flagged=table["flagged"].map({1: one, 0: zero})))


def parquet(table):
    table.to_parquet("v.parquet")
    return "v.parquet"


def legacy_note(table):
    text = table.assign(note="caf~").to_csv(index=False)
    Path("v.csv").write_bytes(text.encode().replace(b"~", "é".encode("cp1252")))
    return "v.csv"


SAME = {
    "semicolons": saved(sep=";"),
    "tabs": saved("v.tsv", sep="\t"),
    "byte-order mark and CRLF": saved(encoding="utf-8-sig", lineterminator="\r\n"),
    "R's quotes and row names": saved(index=True, quoting=csv.QUOTE_NONNUMERIC),
    "blank rows": saved(text=lambda t: "\n" + t.replace("\n", "\n\n,,,,\n  \n", 2) + "\n\n"),
    "spaces after commas": saved(text=lambda t: t.replace(",", ", ")),
    "other headers": saved(change=lambda t: t.rename(columns=lambda name: f" {name.upper()} ")),
    "decomposed accents": saved(text=lambda t: t.replace("ü", "u\u0308", 9)),
    "yes and no": labelled("Yes", "no"),
    "TRUE and FALSE": labelled("TRUE", "FALSE"),
    "1.0 and 0.0": labelled(1.0, 0.0),
    "percent signs": saved(change=lambda t: t.assign(p=t["p"].map("{:.2%}".format))),
    **{packed: saved(f"v.csv.{packed}") for packed in ("gz", "bz2", "xz", "zip")},
    "parquet": parquet,
    "a padded title": saved(text=lambda t: "Scores for May,,,,\n\n" + t),
    "details above the header": saved(text=lambda t: "Scores; May\nscore column,p\n" + t),
    "a sep= line": saved(sep=";", text=lambda t: "sep=;\n" + t),
    "full-width digits": saved(text=lambda t: t.replace("0.1", "０．１")),
    "decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "UTF-16": saved(encoding="utf-16", sep="\t"),
    "packed UTF-16": saved("v.csv.gz", encoding="utf-16"),
    "R's row names with no header": saved(index=True, index_label=False, sep="\t"),
    "a last comma on each row": saved(
        text=lambda t: t.replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "another encoding in a column that is not used": legacy_note,
}
NEEDS_A_FLAG = {
    "--skip-rows 2": saved(text=lambda t: "p,flagged,region,member,age\nA key\n" + t),
    "--delimiter :": saved(sep=":"),
    "--encoding cp1252": saved(encoding="cp1252"),
    "--encoding utf-16-le": saved(encoding="utf-16-le", sep="\t"),
    "--percent": saved(change=lambda t: t.assign(p=(100 * t["p"]).round(2))),
    "--positive 1": labelled(1, -1),
}


@pytest.fixture
def audit(wlmc_command, flags):
    return lambda name, more="": json.loads(
        wlmc_command(f"audit {name} {flags} --json {more}").stdout
    )


@pytest.mark.parametrize("variant", SAME)
def test_the_result_is_the_clean_files(variant, table, audit):
    assert audit(SAME[variant](table)) == audit("scores.csv")


@pytest.mark.parametrize("flag", NEEDS_A_FLAG)
def test_an_ambiguous_file_names_the_flag_that_settles_it(flag, table, audit, wlmc_command, flags):
    name = NEEDS_A_FLAG[flag](table)
    assert flag.split()[0] in wlmc_command(f"audit {name} {flags}", exits=2).stderr
    assert audit(name, flag) | {"positive_class": None} == audit("scores.csv")


def test_dates_with_dots_and_names_with_unbreakable_spaces_are_plain_categories(table, audit):
    table = table.assign(day=["05.01.2024", "11.02.2024"] * 1000, to=["a b", "a\u00a0b"] * 1000)
    names = {group["group"] for group in audit(saved()(table), "--groups day,to")["groups"]}
    assert {name for name in names if name[:3] in ("day", "to=")} == {
        "day=05.01.2024",
        "day=11.02.2024",
        "to=a b",
    }


def test_only_an_empty_cell_is_a_missing_category(table, audit):
    table = table.astype({"age": object}).assign(code=["01", "1"] * 1000)
    table.loc[:9, ["region", "age"]] = ["", "NA"]
    groups = audit(saved()(table), "--groups code")["groups"]
    rows = {group["group"]: group["rows"] for group in groups}
    assert rows["region is missing"] == rows["age is missing"] == 10
    assert {"region=NA", "region=None", "code=01", "code=1"} <= rows.keys()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",1,NA,True,30", "column 'p', row 4: a value is missing"),
        ("0.5,NA,NA,True,30", "column 'flagged', row 4: a value is missing"),
        ("0.5,maybe,NA,True,30", "column 'flagged', row 4: 'maybe' is not"),
        ("-0.5,1,NA,True,30", "column 'p', row 4: must lie in [0, 1]"),
        ("0.5,1,NA,True,about 30", "column 'age', row 4: 'about 30' is not a number"),
        ("37.5,1,NA,True,30", "column 'p', row 4: must lie in [0, 1]"),
        ("0.5,1,NA", "row 4 has 3 cells"),
        ('0.5,1,NA,True,"30', "row 4 opens a quote"),
    ],
)
def test_a_bad_cell_is_an_error_that_gives_its_row(row, message, wlmc_command, flags):
    header, first, *rest = Path("scores.csv").read_text(encoding="utf-8").splitlines()
    Path("bad.csv").write_text("\n".join([header, first, "", row, *rest]), encoding="utf-8")
    assert message in wlmc_command(f"audit bad.csv {flags}", exits=2).stderr


@pytest.mark.parametrize("name", ["v.csv", "v.csv.gz", "v.csv.zip", "v.parquet", "v.xlsx"])
@pytest.mark.parametrize("content", [b"", b"p,flagged\n", b"\x1f\x8b\x08\xff\xfe"])
def test_an_empty_or_damaged_file_is_refused_by_name(name, content, wlmc_command, flags):
    Path(name).write_bytes(content)
    assert name in wlmc_command(f"audit {name} {flags}", exits=2).stderr


def test_a_terminal_gets_no_control_character_from_a_name(table, wlmc_command, flags):
    name = saved()(table.replace("NA", "\x1b[2Jcleared"))
    assert "region=\\x1b[2Jcleared" in wlmc_command(f"audit {name} {flags}").stdout


@pytest.mark.parametrize(
    ("decimal", "marks"), [(".", {}), (",", {",": ".", ".": ","}), (",", {",": "\u00a0", ".": ","})]
)
def test_thousands_may_be_set_apart_beside_a_decimal_mark(decimal, marks, table, audit):
    table = table.assign(w=(table["age"] * 30.1).round(1))
    table.to_csv("scores.csv", index=False)
    grouped = (
        table["w"].map("{:,.1f}".format).str.removesuffix(".0").str.translate(str.maketrans(marks))
    )
    name = saved(sep=";", decimal=decimal)(table.assign(w=grouped))
    assert audit(name, "--weight w") == audit("scores.csv", "--weight w")


def test_a_lone_comma_before_three_digits_is_ambiguous(table, wlmc_command, flags):
    name = saved()(table.assign(w="1,234"))
    message = wlmc_command(f"audit {name} {flags} --weight w", exits=2).stderr
    assert "column 'w', row 2: '1,234' is not a number. Set --decimal" in message


def test_a_decimal_comma_between_commas_is_not_taken_for_row_names(wlmc_command):
    Path("t.csv").write_text("p,y\n" + "0,5,1\n0,7,0\n" * 50)
    line = "audit t.csv --score p --label y --regime clean --percent"
    assert "row 2 has 3 cells" in wlmc_command(line, exits=2).stderr


@pytest.mark.parametrize("prefix", ["", "c"])
def test_na_among_identifiers_is_missing(prefix, table, wlmc_command, flags):
    clinics = [f"{prefix}{row % 100}" if row != 7 else "NA" for row in table.index]
    name = saved()(table.assign(clinic=clinics))
    message = wlmc_command(f"audit {name} {flags} --cluster clinic", exits=2).stderr
    assert "column 'clinic', row 9: a value is missing" in message


def test_na_among_names_is_a_stratum(audit):
    assert audit("scores.csv", "--stratum region")["strata"] == 3
