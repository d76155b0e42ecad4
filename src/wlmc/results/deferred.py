"""Values that are worked out when they are first read, since most callers read only a few."""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, ParamSpec, TypeVar, cast

from wlmc.models.regression.threads import one_thread
from wlmc.progress import progress

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class Deferred(Generic[Value]):
    """Call it for the value of ``work``, which is done once. What that reads must not change."""

    def __init__(self, work: Callable[[], Value]) -> None:
        self._work: Callable[[], Value] | None = work

    def __call__(self) -> Value:
        if (work := self._work) is not None:
            with one_thread(), progress("Auditing"):
                self._value = work()
            self._work = None
        return self._value

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle holds the value, and not the work."""
        return {"_value": self(), "_work": None}


def later(
    function: Callable[Arguments, Value], *arguments: Arguments.args, **named: Arguments.kwargs
) -> Value:
    """The function's value as a field of `WithDeferred`, whose readers see only that value."""
    return cast(Value, Deferred(partial(function, *arguments, **named)))


class WithDeferred:
    """A dataclass whose fields may be given by `later`."""

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        return value() if isinstance(value, Deferred) else value


Holder = TypeVar("Holder", bound=WithDeferred)


def replaced(holder: Holder, **changes: Any) -> Holder:
    """As `dataclasses.replace`, which would read all the other fields."""
    return type(holder)(**vars(holder) | changes)
