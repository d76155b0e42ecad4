import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import drawn

import wlmc
from wlmc.calibration.loading import CORRECTORS
from wlmc.calibration.saving import VERSION

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize(
    "model",
    [*(c() for c in CORRECTORS.values()), wlmc.WLMC(witnesses=wlmc.QuantileBins(5), depth=2)],
    ids=repr,
)
def test_a_loaded_corrector_predicts_identically(model, tmp_path):
    scores, labels, groups = drawn("uu", 8000, "two_way")
    groups = groups.assign(age=scores * 90, site=["é", "b", None, "d"] * 2000)
    model.fit(scores, labels, groups).save(tmp_path / "model.json")
    loaded = wlmc.load(tmp_path / "model.json")
    assert loaded.get_params() == model.get_params()
    assert np.array_equal(loaded.predict(scores, groups), model.predict(scores, groups))
    assert not np.array_equal(loaded.predict(scores, groups), scores)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
@pytest.mark.parametrize("kind", CORRECTORS)
def test_a_file_of_every_released_version_predicts_as_it_did(kind, version):
    rows = pd.read_csv(SAVED / f"v{version}" / "predictions.csv")
    model = wlmc.load(SAVED / f"v{version}" / f"{kind}.json")
    np.testing.assert_allclose(model.predict(rows["score"], rows), rows[kind], atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:50], "damaged"),
        (lambda text: text.replace('"slope": ', '"slope": 1'), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"version": VERSION + 1}), "upgrade wlmc"),
        (lambda text: "[]", "not a corrector"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message, tmp_path):
    (tmp_path / "model.json").write_text(change((SAVED / "v1" / "platt.json").read_text()))
    with pytest.raises(wlmc.InputError, match=message):
        wlmc.load(tmp_path / "model.json")


@pytest.mark.parametrize("version", ["v1", "v2", "v3"])
@pytest.mark.parametrize("kind", CORRECTORS)
def test_an_old_corrector_that_is_saved_again_still_predicts_as_it_did(kind, version, tmp_path):
    rows = pd.read_csv(SAVED / version / "extremes.csv")
    wlmc.load(SAVED / version / f"{kind}.json").save(tmp_path / "again.json")
    for path in (SAVED / version / f"{kind}.json", tmp_path / "again.json"):
        np.testing.assert_allclose(wlmc.load(path).predict(rows["score"], rows), rows[kind], 1e-6)


def test_a_version_3_temperature_of_several_classes_predicts_as_it_did():
    model = wlmc.load(SAVED / "v3" / "class_temperature.json")
    expected = [[0.998366081190456, 0.0014606906546614068, 0.00017322815488263766]]
    np.testing.assert_allclose(model.predict([[1 - 1e-12, 1e-12, 0]]), expected, rtol=1e-9)


def test_a_version_4_file_fades_as_it_did():
    model = wlmc.load(SAVED / "v4" / "faded.json")
    expected = [0.026614, 0.131651, 0.170495, 0.337899, 0.9]
    np.testing.assert_allclose(model.predict([0.01, 0.2, 0.3, 0.4, 0.9]), expected, atol=1e-6)
