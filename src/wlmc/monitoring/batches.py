"""The rows that a monitor is given: checked, described, and recognised if they come again."""

import hashlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import ColumnLike, Floats, Ints, TableLike
from wlmc.labels import Gold, Supervision
from wlmc.labels.design import check_each_weight, codes_of, renumbered
from wlmc.monitoring.residuals import check_regime, observed
from wlmc.rows import check_binary, checked_labels, checked_rows, classes_of

#: With this many different scores, two batches do not agree by chance in any order of their rows.
DISTINCTIVE = 30


@dataclass(frozen=True)
class Observations:
    """Unlike an audit's, its weights keep their scale, and its rows may all be in one cluster.

    ``observed`` is each row's label, or NaN.
    """

    scores: Floats
    labels: Supervision
    observed: Floats
    groups: pd.DataFrame
    weight: Floats | None
    cluster: Ints | None

    @classmethod
    def checked(
        cls,
        scores: ColumnLike,
        labels: Supervision,
        groups: TableLike | None,
        sample_weight: ColumnLike | None,
        clusters: ColumnLike | None,
        strata: ColumnLike | None,
        time: ColumnLike | None,
    ) -> Self:
        check_regime(checked_labels(labels))
        others = {"sample_weight": sample_weight, "clusters": clusters, "strata": strata}
        array, frame = checked_rows(scores, groups, labels=labels, time=time, **others)
        check_binary(array, "Monitor")
        labels = labels.for_classes(classes_of(scores))
        weight = cluster = None
        if sample_weight is not None:
            weight = inputs.numbers("sample_weight", sample_weight)
            check_each_weight("sample_weight", weight)
        if clusters is not None:
            cluster = codes_of("clusters", clusters)
        # Strata only tell clusters apart. A bet holds whether or not their gaps differ.
        if cluster is not None and strata is not None:
            cluster = renumbered(codes_of("strata", strata) * (cluster.max() + 1) + cluster)
        return cls(array, labels, observed(labels), frame, weight, cluster)

    def __len__(self) -> int:
        return len(self.scores)

    def of_rows(self, rows: Ints) -> Self:
        """Those of these rows that have any weight."""
        rows = rows if self.weight is None else rows[self.weight[rows] > 0]
        if len(rows) == len(self):
            return self
        weight = None if self.weight is None else self.weight[rows]
        cluster = None if self.cluster is None else self.cluster[rows]
        parts = self.scores[rows], self.labels[rows], self.observed[rows], self.groups.take(rows)
        return type(self)(*parts, weight, cluster)

    @property
    def described(self) -> dict[str, Any]:
        """What must be the same in every batch, by the name of its argument."""
        labels = self.labels
        found: dict[str, Any] = {"labels": type(labels).__name__}
        for name, value in labels.assumptions.items():
            found[name] = "one for each row" if np.ndim(getattr(labels, name)) else value
        columns = {"sample_weight": self.weight, "clusters": self.cluster}
        if isinstance(labels, Gold):
            found["cheap"], columns["chance"] = sorted(labels.cheap.columns), labels.chance
        found |= {name: "a column" for name, column in columns.items() if column is not None}
        return found | {"groups": sorted(self.groups.columns)}

    def fingerprint(self, rows: int | None = None) -> str:
        """Of the scores and labels of the first ``rows``, from which neither can be read back.

        It survives a trip through a text file and, if the scores are distinctive, a new order.
        """
        scores = self.scores[:rows].astype(np.float32)
        label = np.nan_to_num(self.observed[:rows], nan=2).astype("<u8")
        keys = (scores.view(np.uint32).astype(np.uint64) * 4 + label).astype("<u8")
        if self.is_distinctive(rows):
            keys.sort()
        return hashlib.blake2b(keys.tobytes(), digest_size=8).hexdigest()

    def is_distinctive(self, rows: int | None = None) -> bool:
        return len(pd.unique(self.scores[:rows].astype(np.float32))) >= DISTINCTIVE
