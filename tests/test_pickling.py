"""Results can be pickled, as joblib and multiprocessing need, and then read the same."""

import pickle

import numpy as np
import pytest

import wlmc
from wlmc.simulation.validity.cases import Case
from wlmc.simulation.validity.samples import sample_of

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")

ENTRIES = {
    "audit": lambda p, *given, **design: wlmc.audit(p, *given, **design, draws=99),
    "evaluate": lambda p, *given, **design: wlmc.evaluate(p, *given, **design, draws=99),
    "compare": lambda p, *given, **design: wlmc.compare({"a": p, "b": p**2}, *given, **design),
    "prevalence": lambda p, *given, **design: wlmc.prevalence(*given, **design),
    "find_groups": wlmc.find_groups,
    "cross_fit": lambda *given, **design: wlmc.Multicalibrator().cross_fit(*given, **design),
    "check_errors": wlmc.check_errors,
    "monitor": lambda *given: wlmc.Monitor(final_labels=True).update(*given, batch="first"),
}
REGIMES = "clean", "noisy", "annotators", "selected", "censored", "classes, clean", "classes, gold"
CASES = [
    *(Case(entry, "gold") for entry in ENTRIES),
    *(Case("audit", regime) for regime in REGIMES),
    *(Case("audit", regime, clusters="30") for regime in ("clean", "pu")),
]


@pytest.mark.parametrize("case", CASES, ids=lambda c: f"{c.entry}; {c.regime}; {c.design}")
def test_a_pickled_result_reads_the_same(case):
    sample = sample_of(case, True, np.random.default_rng(0))
    given = sample.scores(True), sample.labels, sample.groups
    result = ENTRIES[case.entry](*given, **sample.design)
    copy = pickle.loads(pickle.dumps(result))
    assert repr(copy) == repr(result) and copy.to_dict() == result.to_dict()
