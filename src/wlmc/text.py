"""Users' text and our numbers, made fit to show."""


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey and a font cannot draw."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def points(fraction: float) -> str:
    return f"{100 * fraction:.1f}"
