"""Estimates that the audit of the same rows shows to have no support."""

import numpy as np
import pandas as pd

from wlmc.auditing.result import Audit
from wlmc.evaluation.metrics import SELECTION_RATE

#: The note on every estimate, if the audit finds that.
CONTRADICTED_NOTE = "the data contradict the assumptions"
#: The note on an estimate for a group that the audit calls unmeasured.
UNMEASURED_NOTE = "the labels tell nothing of this group"


def without_guesses(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """Keep the limits of an unmeasured group's metrics, but not a model's guess at them."""
    if not audit.unmeasured:
        return table
    is_guess = table["group"].isin(audit.unmeasured)
    if "metric" in table:
        is_guess &= table["metric"] != SELECTION_RATE.name
    withheld = {"estimate": np.nan, "difference": np.nan, "ratio": np.nan}
    marks = withheld | {"supported": False, "note": UNMEASURED_NOTE}
    return table.assign(**{n: table[n].mask(is_guess, to) for n, to in marks.items() if n in table})
