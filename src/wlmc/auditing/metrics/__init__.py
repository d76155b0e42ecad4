"""What an audit estimates for each group. A metric is a function of an `Inference` and a critical
value, which returns an `Interval` with an entry for each group."""

from collections.abc import Callable

from wlmc.auditing.inference import Inference
from wlmc.auditing.metrics.calibration_error import ece, error
from wlmc.auditing.metrics.gap import gap, observed_over_expected
from wlmc.auditing.metrics.slope import slope
from wlmc.stats.limits import Interval

#: Each gives three columns of `Audit.groups`. Beside it is its value for right scores, if they
#: have one: unless the test names a group, its interval reaches that.
METRICS: dict[Callable[[Inference, float], Interval], float | None] = {
    gap: 0.0,
    ece: 0.0,
    observed_over_expected: 1.0,
    slope: 1.0,
    error: 0.0,
}
