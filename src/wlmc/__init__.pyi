from .auditing.auditor import audit
from .auditing.result import Audit
from .correction.boosting import WLMC
from .correction.saving import load
from .correction.scaling import HistogramBinning, PlattScaling, TemperatureScaling
from .errors import AssumptionWarning, InputError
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
    "Custom",
    "HistogramBinning",
    "InputError",
    "Noisy",
    "Pcomp",
    "Pconf",
    "PlattScaling",
    "QuantileBins",
    "Sconf",
    "Smooth",
    "Soft",
    "Stratified",
    "Supervision",
    "TemperatureScaling",
    "Thresholds",
    "Witnesses",
    "audit",
    "load",
]
