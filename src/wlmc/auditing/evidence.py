"""What a pass over the rows leaves, and the audit that follows from it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wlmc.auditing import tables
from wlmc.auditing.contradictions import cautions, contradictions
from wlmc.auditing.inference import Inference
from wlmc.auditing.intervals import brier_interval, finite_sample_bound, mc_margin
from wlmc.auditing.precision import error_shares, gold_worth
from wlmc.auditing.result import Audit
from wlmc.auditing.settings import Settings
from wlmc.auditing.slopes import looks_reversed
from wlmc.auditing.wording import IMPOSSIBLE_RATE, is_impossible
from wlmc.groups import Groups
from wlmc.labels import Annotators, Supervision
from wlmc.stats import Digest, Sums, sums_of


@dataclass(frozen=True)
class Evidence(ABC):
    """Scores, groups and observations. Its methods take its ``labels``, under any assumptions."""

    settings: Settings
    family: Groups
    labels: Supervision

    @abstractmethod
    def sums(self, labels: Supervision, for_draws: bool = True) -> Sums: ...

    def failed_probes(self, labels: Supervision) -> tuple[str, ...]:
        return ()

    def unmeasured(self, groups: pd.DataFrame) -> tuple[str, ...]:
        return ()

    def inference(self, labels: Supervision) -> Inference:
        sums = self.sums(labels)
        return Inference(sums, self.settings.level, self.settings.null(sums))

    def contradictions(self, labels: Supervision, sums: Sums) -> tuple[str, ...]:
        return (*contradictions(sums, labels, self.family.names), *self.failed_probes(labels))

    def cautions(self, labels: Supervision, sums: Sums) -> tuple[str, ...]:
        return (*labels.cautions(), *cautions(sums.support), *self.family.doubts())

    def audit(self, inference: Inference | None = None) -> Audit:
        """As stated. Give its `inference` if you have it."""
        labels, names, level = self.labels, self.family.names, self.settings.level
        inference = inference or self.inference(labels)
        sums, support = inference.sums, inference.sums.support
        groups, cells = tables.groups(inference, names), tables.cells(inference, names)
        contradicted, cautioned = self.contradictions(labels, sums), self.cautions(labels, sums)
        if not contradicted and is_impossible(next(groups.itertuples())):
            cautioned += (IMPOSSIBLE_RATE,)
        # Hoeffding's inequality covers neither a ratio of weighted sums nor unequal clusters.
        bounded = labels.drawn.weight is None and labels.drawn.cluster is None
        bound = finite_sample_bound(support.sampling, len(cells), 1 - level)
        margin = mc_margin(inference)
        return Audit(
            mc=inference.mc,
            mc_interval=inference.mc_interval(margin),
            ece=float(inference.bins.summed[0, 0]),
            worst_group_ece=float(groups["ece"].max()),
            brier=sums.brier,
            accuracy=sums.accuracy,
            p_value=float(np.min(inference.group_p_values)),
            miscalibrated=inference.evidence > 1,
            evidence=inference.evidence,
            noise_floor=float(inference.largest_error.mean()),
            mc_margin=margin,
            finite_sample_bound=bound if bounded else None,
            level=level,
            rows=support.rows,
            assumptions=labels.assumptions,
            warnings=(*contradicted, *cautioned),
            groups=groups,
            cells=cells,
            contradictions=contradicted,
            looks_reversed=looks_reversed(sums),
            effective_rows=support.effective_rows,
            clusters=support.clusters,
            strata=support.strata,
            brier_interval=brier_interval(sums, level),
            condition=labels.condition,
            gold_labels=support.gold_labels,
            gold_worth=gold_worth(sums),
            standard_errors={name: own.standard_error for name, own in labels.estimates.items()},
            error_shares=error_shares(sums, labels),
            annotators=labels.rates() if isinstance(labels, Annotators) else None,
            unmeasured=self.unmeasured(groups),
            bands=tables.bands(inference, names),
        )


@dataclass(frozen=True)
class Digested(Evidence):
    """Independent rows, which were gone over once. The labels have one entry for each kind."""

    digest: Digest

    def sums(self, labels: Supervision, for_draws: bool = True) -> Sums:
        return sums_of(self.digest, labels, for_draws)
