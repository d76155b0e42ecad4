from . import plots
from .auditing.auditor import audit
from .auditing.result import Audit
from .auditing.sensitivity import Sensitivity, sensitivity
from .correction.base import Corrector
from .correction.boosting import WLMC
from .correction.multicalibrator import Multicalibrator
from .correction.saving import load
from .correction.scaling import HistogramBinning, PlattScaling, TemperatureScaling
from .errors import AssumptionWarning, ConvergenceWarning, InputError
from .scikit import MulticalibratedClassifier, make_scorer
from .supervision import (
    DU,
    PU,
    SD,
    SU,
    UU,
    Clean,
    Contaminated,
    Noisy,
    Pcomp,
    Pconf,
    Sconf,
    Soft,
    Stratified,
    Supervision,
)
from .witnesses import Bins, Custom, QuantileBins, Smooth, Thresholds, Witnesses

__all__ = [
    "DU",
    "PU",
    "SD",
    "SU",
    "UU",
    "WLMC",
    "AssumptionWarning",
    "Audit",
    "Bins",
    "Clean",
    "Contaminated",
    "ConvergenceWarning",
    "Corrector",
    "Custom",
    "HistogramBinning",
    "InputError",
    "MulticalibratedClassifier",
    "Multicalibrator",
    "Noisy",
    "Pcomp",
    "Pconf",
    "PlattScaling",
    "QuantileBins",
    "Sconf",
    "Sensitivity",
    "Smooth",
    "Soft",
    "Stratified",
    "Supervision",
    "TemperatureScaling",
    "Thresholds",
    "Witnesses",
    "audit",
    "load",
    "make_scorer",
    "plots",
    "sensitivity",
]
