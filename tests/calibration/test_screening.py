import pickle
import warnings

import numpy as np
import pytest

import wlmc
from wlmc.calibration import notes, preparing
from wlmc.calibration.base import NOT_CONVERGED
from wlmc.simulation.classes import ClassWorld, labeled
from wlmc.views.wording.audit import hints

ROWS = 2_000


def troubles():
    """Rows of which an audit has something to say, as the arguments of `fit`."""
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.05, 0.95, ROWS)
    y = rng.random(ROWS) < scores
    world = ClassWorld.drawn(ROWS, 8, rng)
    classes = wlmc.Clean(world.y)
    swapped = world.truth[:, [0, 1, 2, 3, 4, 5, 7, 6]]
    twice = np.repeat(np.arange(ROWS // 2), 2)
    spelt = {"site": rng.choice(["South", "south", "north"], ROWS)}
    heavy = {"sample_weight": np.append(np.ones(ROWS - 1), ROWS)}
    rates = {"false_positive_rate": 0.12, "false_negative_rate": 0.1}
    no_last_class = wlmc.Noisy(world.y % 7, confusion=0.6 * np.eye(8) + 0.05, variation=1)
    return {
        "reversed": ((1 - scores, wlmc.Clean(y)), {}),
        "falling amounts": ((wlmc.Amounts(1 - scores), wlmc.Clean(scores + y)), {}),
        "copies": ((scores[twice], wlmc.Clean(y[twice])), {}),
        "lookalikes": ((scores, wlmc.Clean(y), spelt), {}),
        "a heavy row": ((scores, wlmc.Clean(y)), heavy),
        "a wrong prior": ((scores, wlmc.PU(y, design="one-sample", prior=0.2)), {}),
        "a rate below 0": ((scores, wlmc.Noisy(np.arange(ROWS) % 9 == 0, **rates)), {}),
        "two classes swapped": ((swapped, classes), {}),
        "copies of classes": ((world.truth[twice], wlmc.Clean(world.y[twice])), {}),
        "lookalikes of classes": ((world.truth, classes, spelt), {}),
        "one class contradicted": ((world.truth, no_last_class), {}),
    }


@pytest.mark.parametrize("name", troubles())
def test_fit_warns_of_all_that_an_audit_does(name):
    given, design = troubles()[name]
    with warnings.catch_warnings(action="ignore"):
        audit = wlmc.audit(*given, **design)
        model = wlmc.Multicalibrator().fit(*given, **design, despite_contradictions=True)
    said = [text for text in model.warnings_ if text != NOT_CONVERGED]
    assert said and said == [*audit.warnings, *hints(audit)]


@pytest.mark.parametrize(("regime", "classes"), [("clean", 100), ("noisy", 3)])
def test_sound_rows_are_fitted_without_an_audit(regime, classes, monkeypatch):
    monkeypatch.setattr(preparing, "audit_rows", lambda *_: pytest.fail("They were audited."))
    rng = np.random.default_rng(0)
    world = ClassWorld.drawn(300, classes, rng)
    assert wlmc.Multicalibrator().fit(world.truth, labeled(regime, world, rng)).warnings_ == ()


def test_the_notes_are_of_the_rows_as_they_were_fitted():
    scores, y = np.full(1000, 0.51), np.tile([False, True], 500)
    expected = wlmc.PlattScaling().fit(scores, wlmc.Clean(y)).notes_
    model = wlmc.PlattScaling().fit(scores, wlmc.Clean(y))
    scores[:], y[:] = 0.9, False
    assert expected and model.notes_ == expected


def test_a_pickle_holds_the_notes_and_no_rows():
    model = wlmc.PlattScaling().fit(np.full(50_000, 0.501), wlmc.Clean([0, 1] * 25_000))
    stored = pickle.dumps(model)
    assert len(stored) < 10_000
    assert model.notes_ and pickle.loads(stored).notes_ == model.notes_


def test_rows_that_an_audit_refuses_have_no_notes(monkeypatch):
    def refuse(rows):
        raise wlmc.InputError("classes, groups", "are too many")

    monkeypatch.setattr(notes, "default_audit", refuse)
    assert wlmc.PlattScaling().fit([0.51] * 1000, wlmc.Clean([0, 1] * 500)).notes_ == ()
