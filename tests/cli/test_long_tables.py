"""A table that is read in batches gives what it gives when it is held whole."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wlmc
from wlmc.cli.commands import audit, fit
from wlmc.io.formats import delimited, feather
from wlmc.simulation import agreement

COLUMNS = "--score p --groups site,member,age,children"
REGIMES = [
    "--regime clean --label y --witnesses thresholds --depth 2",
    "--regime soft --label eta --weight w",
    "--regime pconf --label eta --prior 93/300",
    "--regime pu --label flagged --design one-sample --prior 0.3 --weight w --sensitivity",
    "--regime uu --label answer --shares yes=0.8,no=0.1,unsure=0.4 --prior 0.3",
    "--regime gold --label checked --cheap said,rating,answer,site --chance chance --weight w",
]


@pytest.fixture(autouse=True)
def small_batches(wlmc_command, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 150_000)
    monkeypatch.setattr("wlmc.io.reading.GATHERED_ROWS", 2_000)
    monkeypatch.setattr(feather, "BATCH_ROWS", 1_500)
    agreement.table().to_csv("long.csv", index=False)


@pytest.fixture
def both_ways(wlmc_command, monkeypatch):
    def run(line, exits=0):
        whole = wlmc_command(line, exits)
        with monkeypatch.context() as patch:
            patch.setattr(audit, "SHORT", 100)
            patch.setattr(audit, "Loaded", None)
            return whole, wlmc_command(line, exits)

    return run


@pytest.mark.parametrize("regime", REGIMES)
def test_an_audit_in_batches_is_the_same(regime, both_ways):
    whole, streamed = (
        json.loads(r.stdout) for r in both_ways(f"audit long.csv {COLUMNS} {regime} --json")
    )
    tables = (pd.DataFrame(each["groups"]) for each in (whole, streamed))
    pd.testing.assert_frame_equal(*tables, rtol=1e-3, atol=1e-6)
    assert streamed["mc"] == pytest.approx(whole["mc"], abs=1e-9)
    assert (streamed["status"], streamed["warnings"]) == (whole["status"], whole["warnings"])


def test_what_the_first_batch_does_not_show_is_read_all_the_same(both_ways):
    rows = agreement.table().sort_values(["y", "site"]).assign(p=lambda t: (100 * t["p"]).round(1))
    rows["y"] = rows["y"].map({0: "well", 1: "sick"})
    rows.iloc[:2500, rows.columns.get_indexer(["age", "site"])] = np.nan, "NA"
    rows.to_csv("sorted.csv", index=False)
    line = f"audit sorted.csv {COLUMNS} --regime clean --label y --positive sick --percent"
    whole, streamed = both_ways(line)
    assert streamed.stdout == whole.stdout


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"p": "high"}, "", "column 'p', row 5002: 'high' is not a number"),
        ({"y": "2"}, "", "column 'y', row 5002: '2' is not 1/0"),
        ({"y": "2"}, "--positive 1", "column 'y', row 5002: '2' makes three values"),
        ({"w": "-1"}, "--weight w", "column 'w', row 5002: must not be negative"),
        ({"y": ""}, "--weight w", "column 'y', row 5002: a value is missing"),
        ({"age": "old"}, "", "column 'age', row 5002: 'old' is not a number"),
        ({"children": "007"}, "--groups eta --categorical eta", "column 'eta': has .* identifier"),
        ({}, "--percent", "--percent: every score in 'p' lies in"),
    ],
)
def test_a_bad_cell_in_a_late_batch_is_named(change, flags, message, both_ways):
    rows = agreement.table().astype(object)
    rows.loc[5000, list(change)] = list(change.values())
    rows.to_csv("bad.csv", index=False)
    for result in both_ways(f"audit bad.csv {COLUMNS} --regime clean --label y {flags}", exits=2):
        assert pd.Series([result.stderr]).str.contains(message).all()


def with_column(first, last):
    """Writes mixed.csv, whose column x has some values in its first half and others after."""
    halves = np.resize(first, 3000), np.resize(last, 3000)
    agreement.table().assign(x=np.concatenate(halves)).to_csv("mixed.csv", index=False)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("halves", "flags"),
    [
        ((["1", "2"], ["007", "many"]), "--regime clean --label y --groups x"),
        ((["yes", "no"], ["unsure"]), "--regime gold --label even --cheap x"),
        ((["yes", "no"], ["1", "0"]), "--regime gold --label even --cheap x"),
        ((["1"], ["0", "2"]), "--regime gold --label even --cheap x --positive 1"),
        (([*map(str, range(30)), "x"], ["a", "b"]), "--regime clean --label y --groups x"),
    ],
)
def test_a_column_is_read_alike_whatever_comes_first(halves, flags, order, both_ways):
    with_column(*halves[::order])
    whole, streamed = both_ways(f"audit mixed.csv --score p {flags}")
    assert streamed.stdout == whole.stdout


@pytest.mark.parametrize("order", [1, -1])
def test_a_word_among_many_numbers_is_refused_wherever_it_is(order, both_ways):
    with_column(*(["old"], list(map(str, range(40))))[::order])
    whole, streamed = both_ways("audit mixed.csv --score p --regime clean --label y --groups x", 2)
    assert "'old' is not a number" in whole.stderr and streamed.stderr == whole.stderr


@pytest.mark.parametrize("order", [1, -1])
def test_audit_table_takes_a_column_for_booleans_only_if_all_of_it_is(order):
    with_column(*(["true", "false"], ["yes"])[::order])
    found = wlmc.audit_table("mixed.csv", score="p", label="y", groups="x")
    assert found.groups["group"].tolist() == ["everyone", "x=False", "x=True", "x=yes"]


def test_blank_lines_keep_the_numbers_of_later_rows(both_ways):
    lines = Path("long.csv").read_text().splitlines()
    lines[5000] = "high" + lines[5000][lines[5000].index(",") :]
    lines[100:100], lines[3000:3000] = [" ", ",,"], [""] * 3
    Path("bad.csv").write_text("\n".join(lines))
    for result in both_ways(f"audit bad.csv {COLUMNS} --regime clean --label y", exits=2):
        assert "row 5006: 'high'" in result.stderr


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("audit long.csv --score p --label y --regime clean --stratum site", "--stratum"),
        ("audit long.csv --score p --label y,said --regime annotators", "--regime annotators"),
        ("compare long.csv --scores p,eta --label y --regime clean", "comparing"),
        ("choose long.csv --score p --budget 50 --output o.csv", "choosing"),
    ],
)
def test_what_needs_all_rows_at_once_has_a_limit(line, reason, wlmc_command):
    message = wlmc_command(f"{line} --max-rows 1000", exits=2).stderr
    assert f"in memory for {reason}, and is over the limit of 1,000 rows" in message


def test_too_many_combinations_for_batches_are_audited_whole(wlmc_command, monkeypatch):
    line = f"audit long.csv {COLUMNS} --regime clean --label y"
    whole = wlmc_command(line).stdout
    monkeypatch.setattr(audit, "SHORT", 100)
    monkeypatch.setattr("wlmc.stats.sufficient.MOST_ENTRIES", 100)
    assert wlmc_command(line).stdout == whole


@pytest.mark.parametrize("output", ["o.csv", "o.csv.gz", "o.parquet", "o.feather", "o.jsonl"])
@pytest.mark.parametrize("source", ["long.csv", "folder"])
def test_apply_in_batches_gives_the_librarys_scores(source, output, wlmc_command):
    agreement.table().astype({"site": "category"}).to_parquet("folder", partition_cols=["children"])
    wlmc_command(f"fit long.csv {COLUMNS} --regime clean --label y --output m.json")
    warnings = wlmc_command(f"apply m.json {source} --output {output}").stderr
    assert "was fitted on" in warnings and "never saw" not in warnings
    read = {".parquet": pd.read_parquet, ".feather": pd.read_feather}.get(Path(output).suffix)
    read = read or (lambda name: pd.read_csv(name, dtype=str, keep_default_na=False))
    found = pd.read_json(output, lines=True, dtype=False) if "json" in output else read(output)
    rows = agreement.table()
    rows = rows if source == "long.csv" else rows.sort_values("children", kind="stable")
    expected = wlmc.load("m.json").predict(rows["p"], rows[agreement.GROUPS])
    np.testing.assert_allclose(found["calibrated"].astype(float), expected, atol=1e-12)


def test_fit_says_what_sample_it_took(wlmc_command):
    line = f"fit long.csv {COLUMNS} --regime clean --label y --output m.json --max-rows 2000"
    assert "a random sample of 2,000 of 6,000 rows" in wlmc_command(line).stdout


def test_a_sample_keeps_pairs_together(wlmc_command):
    rows = agreement.table().assign(pair=np.arange(6000) % 3000, same=np.arange(6000) % 3 > 0)
    rows.to_csv("pairs.csv", index=False)
    line = "fit pairs.csv --score p --regime sd --label same --pair pair --prior 0.3"
    done = json.loads(wlmc_command(f"{line} --output m.json --max-rows 2000 --json").stdout)
    assert (done["rows"], done["rows_available"]) == (2000, 6000)


def test_a_sample_keeps_every_gold_label_and_stands_for_all_rows(wlmc_command, monkeypatch):
    taken = []
    monkeypatch.setattr(
        fit, "fit_or_stop", lambda *a, fit=fit.fit_or_stop: taken.append(a[1:]) or fit(*a)
    )
    line = "fit long.csv --score p --groups member --regime gold --label checked --chance chance"
    wlmc_command(f"{line} --output m.json --max-rows 600")
    ((rows, labels),), whole = taken, agreement.table()
    assert labels.checked.sum() == whole["checked"].notna().sum()
    result = wlmc.audit(rows.scores, labels, rows.groups)
    # Without its weights, the sample would have members at about 0.39.
    assert result.groups["mass"].iloc[-1] == pytest.approx(whole["member"].mean(), abs=0.04)
    assert not result.contradictions


CLUSTERED = "audit people.csv --score p --groups site --cluster person --weight w --json"


def people(person):
    agreement.table().assign(person=person).to_csv("people.csv", index=False)


@pytest.mark.parametrize("regime", [REGIMES[2], "--regime gold --label even --cheap said"])
def test_clusters_that_lie_together_are_read_in_batches(regime, both_ways):
    people([f"no. {row // 7}" for row in range(6_000)])
    whole, streamed = (json.loads(r.stdout) for r in both_ways(f"{CLUSTERED} {regime}"))
    tables = (pd.DataFrame(each["groups"]) for each in (whole, streamed))
    pd.testing.assert_frame_equal(*tables, rtol=1e-3, atol=1e-6)
    assert whole["clusters"] == streamed["clusters"] == 858


def test_a_cluster_that_comes_back_is_read_whole(wlmc_command, monkeypatch):
    people(np.arange(6_000) // 7 % 857)
    line = f"{CLUSTERED} --regime clean --label y"
    whole = wlmc_command(line).stdout
    monkeypatch.setattr(audit, "SHORT", 100)
    assert wlmc_command(line).stdout == whole
    message = wlmc_command(f"{line} --max-rows 1000", exits=2).stderr
    assert "unless the file is sorted by that column" in message


def test_a_missing_cluster_is_placed_in_its_row(both_ways):
    people(np.where(np.arange(6_000) == 5_000, np.nan, np.arange(6_000) // 7))
    for result in both_ways(f"{CLUSTERED} --regime clean --label y", exits=2):
        assert "column 'person', row 5002: a value is missing" in result.stderr


@pytest.fixture
def rows_parsed(monkeypatch):
    """The length of each batch of delimited text that has been parsed."""
    lengths, batches = [], delimited.Delimited.batches

    def counted(*arguments):
        for table in batches(*arguments):
            lengths.append(len(table))
            yield table

    monkeypatch.setattr(delimited.Delimited, "batches", counted)
    return lengths


def test_a_long_file_is_parsed_twice_besides_its_head(wlmc_command, rows_parsed, monkeypatch):
    monkeypatch.setattr(audit, "SHORT", 100)
    # A group that comes late changes no decision.
    agreement.table().sort_values("site").to_csv("sorted.csv", index=False)
    wlmc_command("audit sorted.csv --score p --groups site,children --regime clean --label y")
    assert 2 * 6000 <= sum(rows_parsed) <= 2 * 6000 + 2 * rows_parsed[0] < 3 * 6000


def test_a_short_file_is_parsed_once_for_its_report_too(wlmc_command, rows_parsed, monkeypatch):
    monkeypatch.setattr("wlmc.views.html.page.draw_and_write", lambda *_: None)
    wlmc_command("audit long.csv --score p --regime clean --label y --report r.html")
    assert sum(rows_parsed) == 6000


def test_a_late_code_makes_names_of_the_numbers_before_it(both_ways):
    with_column(["1", "7"], ["7", "007"])
    whole, streamed = both_ways(
        "audit mixed.csv --score p --regime clean --label y --groups x --json"
    )
    for result in (whole, streamed):
        groups = [row["group"] for row in json.loads(result.stdout)["groups"]]
        assert sorted(groups) == ["everyone", "x=007", "x=1", "x=7"]
