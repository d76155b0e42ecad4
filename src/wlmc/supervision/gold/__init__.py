"""True labels on some rows, and cheap signals on all."""

from wlmc.supervision.gold.labels import Gold

__all__ = ["Gold"]
