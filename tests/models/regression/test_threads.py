from threading import get_ident

import numpy as np
import pytest

import wlmc
from wlmc.models.regression.threads import controller, in_threads, one_thread, side_by_side


def test_results_keep_their_order_and_few_pieces_are_taken_ahead(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    pieces = iter(range(100))
    results = in_threads(lambda piece: -piece, pieces)
    assert [next(results) for _ in range(5)] == [0, -1, -2, -3, -4]
    assert next(pieces) < 10


def test_an_error_in_a_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda piece: 1 / piece, [1, 0, 2]))


@pytest.mark.parametrize("threads", [1, 2])
def test_work_aside_takes_a_thread_only_if_there_is_one_to_spare(monkeypatch, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
    idents = side_by_side(get_ident, get_ident)
    assert idents[0] == get_ident() and len(set(idents)) == threads


def test_a_fit_is_the_same_on_any_number_of_threads(monkeypatch):
    rng = np.random.default_rng(0)
    rows = 30_000
    scores = rng.uniform(0.1, 0.7, rows)
    groups = {"site": rng.integers(15, size=rows), "young": rng.random(rows) < 0.3}
    labels = wlmc.Clean(rng.random(rows) < scores + 0.2 * (groups["young"] & (groups["site"] == 3)))
    clusters = rng.integers(rows // 3, size=rows)
    saved = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        model = wlmc.Multicalibrator().fit(scores, labels, groups, clusters=clusters)
        saved.append(model.to_json())
    assert model.changed_ and saved[0] == saved[1]


def test_blocks_that_overlap_leave_blas_as_it_was():
    def counts():
        return {each.num_threads for each in blas.lib_controllers}

    blas = controller().select(user_api="blas")
    with blas.limit(limits=2):
        before, first, second = counts(), one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert counts() == {1}
        second.__exit__(None, None, None)
        assert counts() == before
