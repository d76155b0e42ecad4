"""How a varied setting is written in tables and figures."""

import json
from collections.abc import Mapping
from typing import Any


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def short_name(key: str) -> str:
    """The last part of a dotted key. A misstated number says so, or it would read as its value."""
    _, misstated, name = key.partition(".misstate.")
    return f"error in {name}" if misstated else key.rpartition(".")[2]


def label_of(varied: Mapping[str, Any]) -> str:
    """What follows a title, such as ``, shares=[0.8,0.2]``. An empty value does not apply."""
    texts = {key: as_text(value) for key, value in varied.items()}
    return "".join(f", {short_name(key)}={text}" for key, text in texts.items() if text)
