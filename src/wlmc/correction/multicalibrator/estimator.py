"""The Multicalibrator: fit, search, and keep the result only if the data call for it."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from wlmc.arrays import Floats
from wlmc.correction.base import Corrector, Rows
from wlmc.correction.multicalibrator import search
from wlmc.correction.multicalibrator.design import Design, Product, Scale, intersect
from wlmc.correction.multicalibrator.fitting import Objective
from wlmc.errors import InputError
from wlmc.groups import Groups, find_groups

MAX_GROUPS = 1_000
SEARCH_ROUNDS = 3
#: The log of the Bayes factor, against "nothing is wrong", that any change needs.
GATE = 2.5


class Multicalibrator(Corrector):
    """Correct scores by the likelihood of the weak labels. There is nothing to tune.

    It adds to the logit a curve in the score, an offset and a slope for each group, and whichever
    intersections of groups and score ranges the data ask for. It needs no ``validation`` rows, and
    does not use them.

    Attributes
    ----------
    changed_ : False if the data showed no fault, in which case `predict` returns its input.
    log_evidence_ : the log of the Bayes factor for a fault.
    changes_ : how the fitting rows moved, the most moved first. One row for each group and each
        intersection found: ``group``, ``rows``, the mean score ``before`` and ``after``, their
        difference ``shift``, and the mean absolute change ``moved``.

    Examples
    --------
    >>> import wlmc
    >>> site = {"site": ["a", "b"] * 500}
    >>> model = wlmc.Multicalibrator().fit([0.5] * 1000, wlmc.Clean([1, 0, 1, 1] * 250), site)
    >>> model.predict([0.5, 0.5], {"site": ["a", "b"]}).round(1)
    array([1. , 0.5])
    """

    def _fit(self, rows: Rows, validation: Rows | None) -> None:
        self.groups_, membership = find_groups(rows.groups)
        if membership.n_groups > MAX_GROUPS:
            cause = f"these columns give {membership.n_groups:,}, and the limit is {MAX_GROUPS:,}"
            raise InputError("groups", cause)
        self.scale_ = Scale.of(rows.scores)
        design = Design(self.scale_, rows.scores, membership)
        objective = Objective(design, rows.labels)

        products: list[Product] = []
        point, posterior = objective.maximise(objective.start(), products)
        for _ in range(SEARCH_ROUNDS):
            candidates = search.shortlist(design, point, products)
            padded = np.pad(point.coefficients, (0, len(candidates)))
            prices = np.array([search.price(design, product) for product in candidates])
            found = search.select(objective.at(padded, products + candidates).quadratic, prices)
            if not found:
                break
            products += [candidates[position] for position in found]
            point, posterior = objective.maximise(
                np.pad(point.coefficients, (0, len(found))), products
            )

        beta = point.coefficients
        fit = (point.log_likelihood - objective.unchanged()) / point.dispersion
        cost = beta @ (beta / posterior.prior_variance) / 2 + posterior.complexity
        self.log_evidence_ = float(fit - cost - sum(search.price(design, p) for p in products))
        self.changed_ = self.log_evidence_ > GATE
        self.products_ = products if self.changed_ else []
        self.coefficients_: Floats = beta if self.changed_ else np.zeros(0)
        self.changes_ = self._changes(design)

    def _corrected(self, design: Design) -> Floats:
        if not self.changed_:
            return design.scores.copy()
        change = [
            self.coefficients_ @ design.terms(rows, self.products_) for rows in design.slices()
        ]
        return np.asarray(expit(design.logits + np.concatenate(change)))

    def _changes(self, design: Design) -> pd.DataFrame:
        before, after = design.scores, self._corrected(design)
        values = np.stack([np.ones_like(before), before, after, np.abs(after - before)], axis=1)
        names = self.groups_.names
        conditions = design.condition_names(names[1:])
        found = [p for p in self.products_ if len(p) > 1 or p[0] >= design.n_groups]
        shown = [(group,) for group in range(design.n_groups)] + found
        sums = sum(intersect(design.conditions(r), shown) @ values[r] for r in design.slices())
        count, *totals = np.vstack([values.sum(axis=0), sums]).T
        means = dict(zip(("before", "after", "moved"), totals / count.clip(1), strict=True))
        names += [" & ".join(conditions[factor] for factor in product) for product in found]
        table = pd.DataFrame({"group": names, "rows": count.astype(int), **means})
        table.insert(4, "shift", table["after"] - table["before"])
        return table[count > 0].sort_values(
            "moved", ascending=False, kind="stable", ignore_index=True
        )

    def _predict(self, scores: Floats, groups: pd.DataFrame) -> Floats:
        return self._corrected(Design(self.scale_, scores, self.groups_.assign(groups)))

    def _state(self) -> dict[str, Any]:
        return {
            "groups": self.groups_.to_dict(),
            "scale": asdict(self.scale_),
            "products": self.products_,
            "coefficients": self.coefficients_.tolist(),
            "log_evidence": self.log_evidence_,
            "changes": self.changes_.to_dict("list"),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.groups_, self.scale_ = Groups.from_dict(state["groups"]), Scale(**state["scale"])
        self.products_ = [tuple(product) for product in state["products"]]
        self.coefficients_ = np.array(state["coefficients"], dtype=float)
        self.changed_, self.log_evidence_ = bool(state["coefficients"]), state["log_evidence"]
        self.changes_ = pd.DataFrame(state["changes"])
