"""Several votes a row, from annotators whose error rates are unknown."""

from wlmc.supervision.annotators.labels import Annotators

__all__ = ["Annotators"]
