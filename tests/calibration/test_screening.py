import pickle
import warnings

import numpy as np
import pytest

import wlmc
from wlmc.calibration import preparing
from wlmc.calibration.base import NOT_CONVERGED
from wlmc.simulation.classes import ClassWorld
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
    no_last_class = wlmc.Noisy(world.y % 7, confusion=0.6 * np.eye(8) + 0.05, variation=1)
    return {
        "reversed": ((1 - scores, wlmc.Clean(y)), {}),
        "a heavy row": ((world.truth, classes), heavy),
        "soft classes swapped": ((swapped, wlmc.Soft(world.truth)), {}),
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


def test_many_sound_classes_are_fitted_without_an_audit_of_each(monkeypatch):
    monkeypatch.setattr(preparing, "audit_rows", lambda *_: pytest.fail("They were audited."))
    world = ClassWorld.drawn(300, 100, np.random.default_rng(0))
    assert wlmc.Multicalibrator().fit(world.truth, wlmc.Clean(world.y)).warnings_ == ()


def nearly_right(classes, rows=1_200):
    """Scores and labels in which an audit finds no fault."""
    scores = np.full((rows, classes), 1 / classes) + 0.002 * (np.eye(classes)[0] - 1 / classes)
    return scores, np.arange(rows) % classes


@pytest.mark.parametrize("classes", [2, 3])
def test_the_notes_are_of_the_rows_as_they_were_fitted(classes):
    scores, y = nearly_right(classes)
    expected = wlmc.TemperatureScaling().fit(scores, wlmc.Clean(y)).notes_
    model = wlmc.TemperatureScaling().fit(scores, wlmc.Clean(y))
    scores[:], y[:] = np.eye(classes)[1], 0
    assert expected and model.notes_ == expected


@pytest.mark.parametrize("classes", [2, 3])
def test_a_pickle_holds_the_notes_and_no_rows(classes):
    scores, y = nearly_right(classes, rows=30_000)
    model = wlmc.TemperatureScaling().fit(scores, wlmc.Clean(y))
    stored = pickle.dumps(model)
    assert len(stored) < 10_000
    assert model.notes_ and pickle.loads(stored).notes_ == model.notes_


def test_more_classes_than_an_audit_takes_are_fitted_with_no_notes(monkeypatch):
    monkeypatch.setattr("wlmc.auditing.settings.MAX_CELLS_OF_CLASSES", 20)
    scores, y = nearly_right(3)
    assert wlmc.TemperatureScaling().fit(scores, wlmc.Clean(y)).notes_ == ()
