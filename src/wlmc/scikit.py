"""A scikit-learn meta-estimator and scorer, for which ``y`` is the weak observation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_predict
from sklearn.utils import get_tags, metadata_routing
from sklearn.utils.validation import check_is_fitted

from wlmc import inputs, losses
from wlmc.arrays import ColumnLike, Floats, TableLike
from wlmc.auditing.estimates import Estimates
from wlmc.correction.base import Corrector
from wlmc.correction.multicalibrator import Multicalibrator
from wlmc.errors import InputError, choices
from wlmc.groups import Membership, find_groups
from wlmc.rows import Rows, checked_labels
from wlmc.supervision import Clean, Supervision, Weights
from wlmc.witnesses import Bins

#: The regimes' arguments that can have a value for each row, and so are passed as metadata.
PER_ROW = (
    "false_positive_rate",
    "false_negative_rate",
    "label_frequency",
    "pair",
    "cheap",
    "chance",
    "workers",
)
#: The sampling design. Like those, it is requested by default.
DRAWN = ("sample_weight", "clusters", "strata")
# scikit-learn keeps the name `groups` for the metadata of its splitters.
GROUPS = "sensitive_features"
METRICS = ("brier", "mc", "ece")


def labels_from(
    supervision: Callable[..., Supervision], y: Any, given: dict[str, Any]
) -> Supervision:
    per_row = {name: given[name] for name in PER_ROW if given.get(name) is not None}
    return checked_labels(supervision(y, **per_row))


def drawn_from(given: dict[str, Any]) -> dict[str, Any]:
    return {name: given.get(name) for name in DRAWN}


def weighed(rows: Rows) -> tuple[Weights, Membership]:
    grouped = find_groups(rows.groups)
    return rows.labels.given(rows.scores, grouped).weights(), grouped.membership


def groups_from(X: Any, columns: Sequence[Any] | None, given: TableLike | None) -> TableLike | None:
    if columns is None:
        return given
    if given is not None:
        raise InputError(GROUPS, "was given as well as groups. Use one of them")
    frame = inputs.as_frame("X", X)
    names = [columns] if isinstance(columns, str) else [str(column) for column in columns]
    for name in names:
        if name not in frame.columns:
            raise InputError("groups", f"X has no column {name!r}. {choices(name, frame.columns)}")
    return frame[names]


class MulticalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A classifier whose probabilities are corrected within groups, from weak labels.

    Parameters
    ----------
    estimator : a classifier with ``predict_proba``. It learns the class that each observation
        suggests, and the corrector learns from its out-of-fold scores. One that is wrapped in
        ``FrozenEstimator`` is used as it is.
    supervision : makes labels of ``y``, such as ``partial(wlmc.PU, design=..., prior=...)``.
    groups : the columns of ``X`` that define groups. Or pass them as ``sensitive_features``.
    corrector : a `Multicalibrator` by default.
    cv, random_state : the number of folds, and their seed. A pair or cluster stays in one fold.

    Examples
    --------
    >>> from functools import partial
    >>> from sklearn.linear_model import LogisticRegression
    >>> import wlmc
    >>> flagged = partial(wlmc.PU, design="one-sample", label_frequency=0.5)
    >>> logistic = LogisticRegression()
    >>> model = wlmc.MulticalibratedClassifier(logistic, supervision=flagged, groups=[0])
    >>> X, y = [[0], [1]] * 500, [0, 1, 0, 0, 0, 0, 0, 0] * 125
    >>> model.fit(X, y).predict_proba([[1]]).round(1)
    array([[0.5, 0.5]])
    """

    __metadata_request__fit: ClassVar = dict.fromkeys((GROUPS, *PER_ROW, *DRAWN), True)
    __metadata_request__predict: ClassVar = {GROUPS: True}
    __metadata_request__predict_proba: ClassVar = {GROUPS: True}
    __metadata_request__score: ClassVar = dict.fromkeys((GROUPS, *PER_ROW, *DRAWN), True)

    def __init__(
        self,
        estimator: Any,
        *,
        supervision: Callable[..., Supervision] = Clean,
        groups: Sequence[Any] | None = None,
        corrector: Corrector | None = None,
        cv: int = 5,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.supervision = supervision
        self.groups = groups
        self.corrector = corrector
        self.cv = cv
        self.random_state = random_state

    def fit(
        self, X: Any, y: ColumnLike, sensitive_features: TableLike | None = None, **metadata: Any
    ) -> Self:
        """``metadata`` are the regime's per-row arguments, the sampling design, and any others for
        the estimator's ``fit``. ``sample_weight`` goes to both the estimator and the corrector."""
        labels = labels_from(self.supervision, y, metadata)
        groups = groups_from(X, self.groups, sensitive_features)
        ours, drawn = (*PER_ROW, "clusters", "strata"), drawn_from(metadata)
        others = {name: value for name, value in metadata.items() if name not in ours}
        self.estimator_ = clone(self.estimator)
        if isinstance(self.estimator, FrozenEstimator):
            scores = self.estimator_.predict_proba(X)[:, 1]
        else:
            design = Rows.checked(np.zeros(len(labels)), labels, None, **drawn).labels.drawn
            weights, pair = labels.weights(), design.with_pairs(labels.pair_numbers()).cluster
            suggested = (weights.positive > weights.negative).astype(int)
            splitter = StratifiedKFold if pair is None else StratifiedGroupKFold
            folds = splitter(self.cv, shuffle=True, random_state=self.random_state)
            crossed = {"cv": list(folds.split(X, suggested, pair)), "method": "predict_proba"}
            scores = cross_val_predict(self.estimator, X, suggested, params=others, **crossed)[:, 1]
            if get_config()["enable_metadata_routing"]:
                others = metadata_routing.process_routing(self, "fit", **others).estimator.fit
            self.estimator_.fit(X, suggested, **others)
        self.corrector_ = clone(self.corrector or Multicalibrator()).fit(
            scores, labels, groups, **drawn
        )
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X: Any, sensitive_features: TableLike | None = None) -> Floats:
        check_is_fitted(self)
        groups = groups_from(X, self.groups, sensitive_features)
        scores = self.corrector_.predict(self.estimator_.predict_proba(X)[:, 1], groups)
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Any, sensitive_features: TableLike | None = None) -> np.ndarray:
        return (self.predict_proba(X, sensitive_features)[:, 1] >= 0.5).astype(int)

    def score(
        self, X: Any, y: ColumnLike, sample_weight: ColumnLike | None = None, **metadata: Any
    ) -> float:
        """The accuracy on the true labels, as estimated from the weak ones."""
        scores = self.predict_proba(X, metadata.get(GROUPS))[:, 1]
        labels = labels_from(self.supervision, y, metadata)
        drawn = drawn_from(metadata) | {"sample_weight": sample_weight}
        return losses.accuracy(scores, weighed(Rows.checked(scores, labels, None, **drawn))[0])

    def get_metadata_routing(self) -> metadata_routing.MetadataRouter:
        fits = metadata_routing.MethodMapping().add(caller="fit", callee="fit")
        router = metadata_routing.MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=fits)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        tags.classifier_tags.multi_class = False
        return tags


@dataclass(frozen=True)
class Scorer:
    supervision: Callable[..., Supervision]
    metric: str
    groups: Sequence[Any] | None

    def __call__(self, estimator: Any, X: Any, y: ColumnLike, **metadata: Any) -> float:
        given = metadata.get(GROUPS)
        routing = metadata_routing.get_routing_for_object(estimator)
        wanted = given is not None and routing.consumes("predict_proba", [GROUPS])
        scores = estimator.predict_proba(X, **({GROUPS: given} if wanted else {}))[:, 1]
        labels = labels_from(self.supervision, y, metadata)
        groups = groups_from(X, self.groups, given)
        rows = Rows.checked(scores, labels, groups, **drawn_from(metadata))
        if self.metric == "brier":
            return -losses.brier(rows.scores, weighed(replace(rows, groups=rows.groups[[]]))[0])
        estimates = Estimates.of(rows.scores, *weighed(rows), Bins())
        return -float(getattr(estimates, self.metric))

    def get_metadata_routing(self) -> metadata_routing.MetadataRequest:
        request = metadata_routing.MetadataRequest(owner=type(self).__name__)
        for name in (GROUPS, *PER_ROW, *DRAWN):
            request.score.add_request(param=name, alias=True)
        return request


def make_scorer(
    supervision: Callable[..., Supervision] = Clean,
    *,
    metric: Literal["brier", "mc", "ece"] = "brier",
    groups: Sequence[Any] | None = None,
) -> Scorer:
    """A ``scoring=`` for scikit-learn: minus a metric, as estimated from weak labels.

    The Brier score is the default because a constant score has almost no MC or ECE.
    ``supervision`` and ``groups`` are as for `MulticalibratedClassifier`.
    """
    if metric not in METRICS:
        raise InputError("metric", f"{metric!r} is unknown. {choices(metric, METRICS)}")
    return Scorer(supervision, metric, groups)
