"""The corrector that we recommend. docs/multicalibrator.md gives the method."""

from wlmc.calibration.multicalibrator.estimator import Multicalibrator

__all__ = ["Multicalibrator"]
