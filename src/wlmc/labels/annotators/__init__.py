"""Several votes a row, from annotators whose error rates are unknown."""

from wlmc.labels.annotators.labels import Annotators

__all__ = ["Annotators"]
