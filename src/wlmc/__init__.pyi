from . import plots
from .auditing.auditor import audit
from .auditing.comparison import Comparison, compare
from .auditing.error_rates import ErrorCheck, check_errors
from .auditing.result import Audit
from .auditing.sensitivity import Sensitivity, sensitivity
from .choosing import choose_rows
from .correction.base import Corrector
from .correction.boosting import WLMC
from .correction.multicalibrator import Multicalibrator
from .correction.saving import load
from .correction.scaling import HistogramBinning, PlattScaling, TemperatureScaling
from .errors import AssumptionWarning, ConvergenceWarning, GroupWarning, InputError
from .estimated import Estimated
from .inputs import Logits
from .scikit import MulticalibratedClassifier, make_scorer
from .supervision import (
    DU,
    PU,
    SD,
    SU,
    UU,
    Annotators,
    Clean,
    Contaminated,
    Gold,
    Noisy,
    Pcomp,
    Pconf,
    Sconf,
    Soft,
    Stratified,
    Supervision,
)
from .tables.auditing import audit_table
from .witnesses import Bins, Custom, QuantileBins, Smooth, Thresholds, Witnesses

__all__ = [
    "DU",
    "PU",
    "SD",
    "SU",
    "UU",
    "WLMC",
    "Annotators",
    "AssumptionWarning",
    "Audit",
    "Bins",
    "Clean",
    "Comparison",
    "Contaminated",
    "ConvergenceWarning",
    "Corrector",
    "Custom",
    "ErrorCheck",
    "Estimated",
    "Gold",
    "GroupWarning",
    "HistogramBinning",
    "InputError",
    "Logits",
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
    "audit_table",
    "check_errors",
    "choose_rows",
    "compare",
    "load",
    "make_scorer",
    "plots",
    "sensitivity",
]
