"""Which of Stata's columns are dates, by their display formats (its manual's "datetime")."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

#: What follows the letter of the unit only says how a value is shown. %d is the old name of %td.
DATE, MOMENT = re.compile(r"%-?t?d"), re.compile(r"%-?t[cC]")
TIME_OF_DAY = re.compile(r"%-?t[cC][HhMmSsAaPp:._!]+$")
#: Weeks, months, quarters and halves count from the start of 1960, with so many in each year.
PERIOD, IN_A_YEAR = re.compile(r"%-?t([wmqh])"), {"w": 52, "m": 12, "q": 4, "h": 2}


def date_options(formats: Iterable[str]) -> dict[str, list[str]]:
    """For pyreadstat, which knows only a few formats, each by its exact text."""
    moments = set(filter(MOMENT.match, formats := list(formats)))
    times = set(filter(TIME_OF_DAY.match, moments))
    return {
        "extra_date_formats": list(filter(DATE.match, formats)),
        "extra_datetime_formats": list(moments - times),
        "extra_time_formats": list(times),
    }


def first_days(numbers: pd.Series, display: str) -> pd.Series | None:
    """The day on which each period starts. None for another format, or a year beyond 1 to 9999."""
    if not (period := PERIOD.match(display)):
        return None
    present = pd.to_numeric(numbers, errors="coerce").dropna()
    years, within = np.divmod(present.to_numpy(np.int64), IN_A_YEAR[period[1]])
    if not len(years) or years.min() + 1960 < 1 or years.max() + 1960 > 9999:
        return None
    if period[1] == "w":
        since_new_year = within * np.timedelta64(7, "D")
    else:
        since_new_year = within * np.timedelta64(12 // IN_A_YEAR[period[1]], "M")
    days = (np.datetime64("1960") + years.astype("m8[Y]") + since_new_year).astype("M8[D]")
    return pd.Series(days.tolist(), present.index, dtype=object).reindex(numbers.index)
