"""True labels on some rows, and cheap signals on all."""

from wlmc.labels.gold.labels import Gold

__all__ = ["Gold"]
