"""A scikit-learn meta-estimator and scorer, for which ``y`` is the weak observation.

>>> from sklearn.linear_model import LogisticRegression
>>> from sklearn.model_selection import cross_val_score
>>> model = MulticalibratedClassifier(LogisticRegression())
>>> cross_val_score(model, [[0]] * 200, [0, 1] * 100, scoring=make_scorer(), cv=2).round(2)
array([-0.25, -0.25])
"""

from wlmc.calibration.scikit.classifier import MulticalibratedClassifier
from wlmc.calibration.scikit.scorer import make_scorer

__all__ = ["MulticalibratedClassifier", "make_scorer"]
