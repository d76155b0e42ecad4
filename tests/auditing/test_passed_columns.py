"""An engine cannot run the function that makes Soft or Gold, so it must change nothing."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import wlmc
from benchmarks.agreement import table

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")


def audit(label, supervision):
    rows = table().assign(word=table()["answer"], soft=table()["eta"].round(1))
    # Neither among the first rows nor among the checked ones.
    rows.loc[rows["even"].isna() & (rows.index > 5_000), "word"] = "error"
    rows.loc[rows.index > 5_000, "answer"] = "late"
    source = duckdb.from_arrow(pa.table(rows))
    return wlmc.audit_table(source, score="p", label=label, supervision=supervision, draws=200)


def in_place(y):
    y[y == 0] = 1
    return wlmc.Gold(y)


CHANGES = {
    "a label": ("even", lambda y: wlmc.Gold(y.replace({0: 1}))),
    "in place": ("even", in_place),
    "a soft label": ("soft", lambda y: wlmc.Soft(y.replace({0: 1}))),
    "a real soft label": ("soft", lambda y: wlmc.Soft(y.replace({0.3: 0.9}))),
    "by a flag": (["even", "said"], lambda t: wlmc.Gold(t.even.mask(t.said == 1), t.said)),
    "by another column": (["soft", "word"], lambda t: wlmc.Soft(t.soft.mask(t.word == "error", 0))),
    "by a late checked row": (
        ["even", "answer"],
        lambda t: wlmc.Gold(t.even.mask((t.answer == "late") & (t.even == 1)), t.answer),
    ),
    "a late signal": (["even", "word"], lambda t: wlmc.Gold(t.even, t.word.replace("error", "no"))),
    "a chance from the rows": ("even", lambda y: wlmc.Gold(y, chance=y.notna().mean())),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_refused_and_not_ignored(change):
    with pytest.raises(wlmc.InputError, match=r"as (they|it) stand"):
        audit(*CHANGES[change])


@pytest.mark.parametrize(
    ("label", "supervision"),
    [
        (["word", "soft"], lambda t: wlmc.Soft(t["soft"].to_numpy())),
        (["even", "word", "said"], lambda t: wlmc.Gold(t.even, t.said.astype(float), chance=0.05)),
    ],
)
def test_an_unused_column_or_another_container_is_no_change(label, supervision):
    rows = table().assign(soft=table()["eta"].round(1))
    expected = wlmc.audit(rows["p"], supervision(rows), draws=200)
    np.testing.assert_allclose(audit(label, supervision).groups["gap"], expected.groups["gap"])
