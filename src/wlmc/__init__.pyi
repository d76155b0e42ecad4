from . import plots
from .auditing.auditor import audit, sensitivity
from .auditing.choosing import choose_rows
from .auditing.error_rates import check_errors
from .auditing.result import Audit, ErrorCheck, Sensitivity
from .auditing.table import audit_table
from .calibration.base import Corrector
from .calibration.boosting import WLMC
from .calibration.checking.result import Gain
from .calibration.holdout import hold_out
from .calibration.multicalibrator import Multicalibrator
from .calibration.preparing import ContradictionError
from .calibration.scaling import HistogramBinning, PlattScaling, TemperatureScaling
from .calibration.scikit import MulticalibratedClassifier, make_scorer
from .discovery.finder import find_groups
from .discovery.result import FoundGroups
from .errors import AssumptionWarning, ConvergenceWarning, GroupWarning, InputError, NeedsRowsError
from .evaluation.comparison import compare
from .evaluation.performance import evaluate
from .evaluation.prevalence import prevalence
from .evaluation.result import Comparison, Evaluation, Prevalence
from .inputs import Amounts, Logits
from .inputs.groups import Members
from .labels import (
    DU,
    PU,
    SD,
    SU,
    UU,
    Annotators,
    Censored,
    Clean,
    Complementary,
    Contaminated,
    Gold,
    Noisy,
    Pcomp,
    Pconf,
    Sconf,
    Selected,
    Soft,
    Stratified,
    Supervision,
)
from .labels.estimated import Estimated
from .labels.rows import Rows
from .loading import load
from .monitoring.monitor import Monitor
from .monitoring.result import MonitorResult
from .stats.witnesses import Bins, Custom, QuantileBins, Smooth, Thresholds, Witnesses

__all__ = [
    "DU",
    "PU",
    "SD",
    "SU",
    "UU",
    "WLMC",
    "Amounts",
    "Annotators",
    "AssumptionWarning",
    "Audit",
    "Bins",
    "Censored",
    "Clean",
    "Comparison",
    "Complementary",
    "Contaminated",
    "ContradictionError",
    "ConvergenceWarning",
    "Corrector",
    "Custom",
    "ErrorCheck",
    "Estimated",
    "Evaluation",
    "FoundGroups",
    "Gain",
    "Gold",
    "GroupWarning",
    "HistogramBinning",
    "InputError",
    "Logits",
    "Members",
    "Monitor",
    "MonitorResult",
    "MulticalibratedClassifier",
    "Multicalibrator",
    "NeedsRowsError",
    "Noisy",
    "Pcomp",
    "Pconf",
    "PlattScaling",
    "Prevalence",
    "QuantileBins",
    "Rows",
    "Sconf",
    "Selected",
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
    "evaluate",
    "find_groups",
    "hold_out",
    "load",
    "make_scorer",
    "plots",
    "prevalence",
    "sensitivity",
]

__version__: str
