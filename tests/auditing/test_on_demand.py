"""An audit works out what is read, and gives the same whenever and however that happens."""

import copy
import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

import wlmc
from wlmc.auditing.auditor import audit_rows
from wlmc.auditing.settings import AuditSettings
from wlmc.results.deferred import Deferred
from wlmc.stats import Sums, gaussian

ROWS = 600


def columns():
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.1, 0.9, ROWS)
    return {
        "scores": scores,
        "classes": rng.dirichlet(np.ones(3), ROWS),
        "y": 1.0 * (rng.random(ROWS) < scores**2),
        "class": rng.integers(3, size=ROWS),
        "site": rng.integers(3, size=ROWS),
        "weight": rng.uniform(1, 2, ROWS),
        "cluster": rng.integers(150, size=ROWS),
        "rate": rng.uniform(0.05, 0.1, ROWS),
        "amount": rng.gamma(2, scores),
    }


def noisy(c):
    labels = wlmc.Noisy(c["y"], false_positive_rate=c["rate"], false_negative_rate=c["rate"])
    return wlmc.audit(c["scores"], labels, c["site"], draws=100)


def clustered(c):
    design = {"clusters": c["cluster"], "sample_weight": c["weight"], "strata": c["site"]}
    return wlmc.audit(c["scores"], wlmc.Clean(c["y"]), c["site"], draws=100, **design)


def classes(c):
    return wlmc.audit(c["classes"], wlmc.Clean(c["class"]), c["site"], draws=100)


def amounts(c):
    given = wlmc.Amounts(c["scores"]), wlmc.Clean(c["amount"]), c["site"]
    return wlmc.audit(*given, clusters=c["cluster"], draws=100)


@pytest.mark.parametrize("audit", [noisy, clustered, classes, amounts])
def test_fields_read_backwards_after_the_input_was_overwritten_are_the_same(audit):
    given = columns()
    result = audit(given)
    for column in given.values():
        column[:] = column[::-1].copy()
    for field in reversed(fields(result)):
        assert not isinstance(getattr(result, field.name), Deferred)
    assert result.to_dict() == audit(columns()).to_dict()


def test_the_checks_of_the_rows_need_no_draws(monkeypatch):
    given = columns()
    monkeypatch.delattr(Sums, "draw_errors")
    rows = wlmc.Rows.checked(1 - given["scores"], wlmc.Clean(given["y"]), given["site"])
    result = audit_rows(rows, AuditSettings.checked())
    assert result.looks_reversed and not result.warnings
    with pytest.raises(AttributeError, match="draw_errors"):
        _ = result.p_value


def test_deferred_work_is_done_once_and_its_copies_hold_the_value():
    calls = []
    value = Deferred(lambda: calls.append(1) or [7])
    assert not calls
    assert pickle.loads(pickle.dumps(value))() == copy.deepcopy(value)() == value() == [7]
    assert calls == [1]


def test_the_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(gaussian, "DRAWS_IN_STREAM", 10_000)
    given = columns()
    groups = pd.DataFrame({name: (given[name] % 9).astype(str) for name in ("site", "cluster")})
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(wlmc.audit(given["scores"], wlmc.Clean(given["y"]), groups).to_dict())
    assert results[0] == results[1]


@pytest.mark.parametrize(("scores", "y"), [("scores", "y"), ("classes", "class")])
def test_editing_a_table_changes_nothing_that_is_read_later(scores, y):
    c = columns()
    plain, edited = (wlmc.audit(c[scores], wlmc.Clean(c[y]), c["site"], draws=100) for _ in "12")
    for event in list(edited.by_class.values()) if edited.by_class else [edited]:
        event.groups[["ece", "gap"]] *= 100
        event.cells["moment"] *= 100
    assert (edited.worst_group_ece, edited.accuracy) == (plain.worst_group_ece, plain.accuracy)
    if edited.by_class:
        pd.testing.assert_frame_equal(edited.groups, plain.groups)
        pd.testing.assert_frame_equal(edited.cells, plain.cells)
