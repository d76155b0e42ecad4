import numpy as np
import pandas as pd
import pytest

import wlmc

RNG = np.random.default_rng(0)
SCORES = RNG.uniform(0.1, 0.9, 6000)
Y, WEEK = RNG.random(6000) < SCORES, np.arange(6000) // 500
#: A positive is known at once, and a negative after up to two weeks.
ARRIVES = WEEK + ~Y * RNG.integers(0, 3, 6000)


def test_a_batch_given_twice_counts_once_in_any_order_and_precision():
    monitor = wlmc.Monitor(final_labels=True)
    first = monitor.update(SCORES, wlmc.Clean(Y))
    again = monitor.update(SCORES[::-1].astype(np.float32), wlmc.Clean(Y[::-1]))
    assert (again.evidence, again.repeated, again.is_stuck) == (first.evidence, ["#1"], False)
    assert monitor.update(SCORES, wlmc.Clean(~Y)).counted == ["#2"]


def test_batches_that_could_agree_by_chance_need_names():
    monitor, batch = wlmc.Monitor(), ([0.01] * 50, wlmc.Clean([0] * 50))
    monitor.update(*batch)
    with pytest.raises(wlmc.InputError, match="Give each batch a name"):
        monitor.update(*batch)
    assert [monitor.update(*batch, batch=name).batches for name in (7, "7.0", 8)] == [2, 2, 3]


def test_a_table_that_grew_needs_a_time():
    monitor = wlmc.Monitor()
    monitor.update(SCORES[:500], wlmc.Clean(Y[:500]))
    with pytest.raises(wlmc.InputError, match="would count twice"):
        monitor.update(SCORES, wlmc.Clean(Y))


def test_a_batch_that_changed_is_a_warning_and_does_not_count():
    monitor = wlmc.Monitor()
    first = monitor.update(SCORES, wlmc.Clean(Y), batch="May")
    with pytest.warns(wlmc.AssumptionWarning, match="May had other scores or labels"):
        again = monitor.update(SCORES, wlmc.Clean(~Y), batch="May")
    assert again.evidence == first.evidence and again.is_stuck


@pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")
@pytest.mark.parametrize(("pending", "delay"), [("missing", None), ("missing", 2), ("absent", 2)])
def test_labels_that_are_still_arriving_change_nothing(pending, delay):
    def weekly(monitor, pending):
        for now in range(12):
            rows = (WEEK if pending == "missing" else ARRIVES) <= now
            labels = wlmc.Clean(np.where(now >= ARRIVES, Y, np.nan)[rows])
            result = monitor.update(SCORES[rows], labels, time=WEEK[rows])
        return result

    result = weekly(wlmc.Monitor(delay=delay), pending)
    complete = wlmc.Monitor().update(SCORES[:5000], wlmc.Clean(Y[:5000]), time=WEEK[:5000])
    assert result.waiting == ["10", "11"] and not result.alarm
    pd.testing.assert_frame_equal(result.history, complete.history)
    assert "delay" in weekly(wlmc.Monitor(), "absent").notes[-1]


def test_a_batch_with_a_missing_label_holds_up_the_later_ones_unless_its_row_has_no_weight():
    given = {"scores": [0.5] * 3, "labels": wlmc.Clean([1, None, 0]), "time": [1, 2, 3]}
    with pytest.warns(wlmc.AssumptionWarning, match="Batch 2 has missing labels"):
        assert wlmc.Monitor().update(**given).waiting == ["2", "3"]
    with pytest.warns(wlmc.AssumptionWarning, match="Batch 2 had no label"):
        result = wlmc.Monitor(max_weight=1).update(**given, sample_weight=[1, 0, 1])
    assert (result.counted, result.account["weightless"]) == (["1", "3"], 1)


def test_a_batch_of_pu_labels_that_are_all_still_missing_waits():
    labels = wlmc.PU([None] * 3, design="one-sample", label_frequency=0.5)
    with pytest.warns(wlmc.AssumptionWarning, match="Batch 1 has missing labels"):
        assert wlmc.Monitor().update([0.5] * 3, labels, time=[1] * 3).waiting == ["1"]


def test_gold_labels_far_fewer_than_their_chances_are_refused():
    labels = wlmc.Gold(np.where(Y & (SCORES > 0.88), 1, np.nan), chance=np.full(6000, 0.1))
    with pytest.raises(wlmc.InputError, match="still arriving"):
        wlmc.Monitor().update(SCORES, labels)


@pytest.mark.parametrize(
    "convert", [list, pd.to_datetime, lambda days: pd.to_datetime(days, utc=True), pd.Categorical]
)
def test_a_period_counts_once_it_has_ended_and_its_delay_has_passed(convert):
    time = convert(["2026-03-09 00:00", "2026-03-08 23:59", "2026-03-02 00:00", "2026-03-16 09:00"])
    monitor, given = wlmc.Monitor(period="week", delay=1), ([0.5] * 4, wlmc.Clean([0, 1, 0, 1]))
    assert monitor.update(*given, time=time, as_of="2026-03-15 23:59").is_stuck
    result = monitor.update(*given, time=time, as_of="2026-03-16")
    assert (result.counted, result.rows) == (["2026-03-02"], 2)
    assert result.waiting == ["2026-03-09", "2026-03-16"]


def test_by_default_a_period_has_ended_if_it_has_now():
    days = pd.Timestamp.now() + pd.to_timedelta([-3, 1], "D")
    result = wlmc.Monitor(period="day").update([0.5] * 2, wlmc.Clean([0, 1]), time=days)
    assert (len(result.counted), len(result.waiting)) == (1, 1)


@pytest.mark.parametrize(
    "later_first",
    [
        ["10", "9"],
        ["week 10", "week 9"],
        ["2026-W01", "2025-W52"],
        ["2026-01-01", "2025-12-31"],
        ["-1", "-2"],
        ["202101", "202012"],
        ["2025.10", "2025.9"],
        ["01/2026", "12/2025"],
        ["01/01/2026", "31/12/2025"],
        ["Jan 2026", "Dec 2025"],
        pd.Categorical(["Feb", "Jan"], ["Jan", "Feb"], ordered=True),
    ],
)
def test_batches_count_in_the_order_of_their_times(later_first):
    result = wlmc.Monitor().update([0.5] * 2, wlmc.Clean([0, 1]), time=later_first)
    assert result.counted == list(later_first)[::-1]


@pytest.mark.parametrize(
    ("time", "period", "cause"),
    [
        (["Jan", "Feb"], None, "order"),
        (["01/12/2025", "01/01/2026"], None, "order"),
        (["12.2025", "01.2026"], None, "order"),
        ([122025, 12026], None, "order"),
        ([2025.09, 2025.1], None, "order"),
        ([2025.25, 2025.5], None, "order"),
        (["13/01/2026", "01/13/2026"], "week", "needs dates"),
        (["01.2026", "02.2026"], "month", "needs dates"),
        (["5 Jan", "6 Jan"], "week", "needs dates"),
        (["01/02/2026", "02/02/2026"], "week", "needs dates"),
        ([1, 2], "week", "needs dates"),
        ([1, None], None, "missing"),
        (None, "week", "is needed"),
        (pd.date_range("2026", periods=100, freq="s"), None, "state a period"),
        (pd.date_range("2026", periods=100, freq="D"), "day", "longer period"),
    ],
)
def test_times_that_make_no_sure_batches_are_refused(time, period, cause):
    rows = 2 if time is None else len(time)
    with pytest.raises(wlmc.InputError, match=cause):
        wlmc.Monitor(period=period).update([0.5] * rows, wlmc.Clean([0] * rows), time=time)


@pytest.mark.parametrize(
    ("written", "settings"),
    [
        ("2026-03-29T23:30:00Z", {}),
        ("2026-03-29 23:30:00.250 UTC", {}),
        ("2026-03-30 01:30+02:00", {}),
        ("2026/03/29 23:30", {}),
        ("29.03.2026 23:30", {}),
        ("3/29/2026 11:30 PM", {}),
        ("29 Mar 2026 23:30", {}),
        (1774827000, {}),
        (1774827000000, {"time_format": "ms"}),
        (46110.98, {"time_format": "excel"}),
        ("29/03/26 23h", {"time_format": "%d/%m/%y %Hh"}),
        ("2026-03-29 23:30", {"time_zone": "Asia/Tokyo"}),
        ("2026-03-29 14:30 UTC", {"time_zone": "Asia/Tokyo"}),
        (1774827000 - 9 * 3600, {"time_zone": "Asia/Tokyo"}),
        (pd.Period("2026-03-29 23:00", "h"), {}),
    ],
)
def test_a_time_is_read_however_it_is_written(written, settings):
    monitor = wlmc.Monitor(period="hour", **settings)
    result = monitor.update([0.5], wlmc.Clean([1]), time=[written], as_of="2027-01-01")
    assert result.counted == ["2026-03-29 23:00"]


def test_a_time_format_gives_the_order_and_must_fit():
    given = [0.5] * 2, wlmc.Clean([0, 1])
    result = wlmc.Monitor(time_format="%m.%Y", delay=1).update(*given, time=["01.2026", "12.2025"])
    assert (result.counted, result.waiting) == (["12.2025"], ["01.2026"])
    for time_format, cause in (("%m.%Y", "'2026', which does not fit"), ("%Q", "cannot be used")):
        with pytest.raises(wlmc.InputError, match=cause):
            wlmc.Monitor(time_format=time_format).update(*given, time=["12.2025", "2026"])
