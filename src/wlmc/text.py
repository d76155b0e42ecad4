"""Users' text and our numbers, made fit to show."""

import math

#: A smaller number than this many decimals can show is rounding error.
MOST_DECIMALS = 9


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey and a font cannot draw."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def decimal(number: float, decimals: int) -> str:
    """With this many decimals, or as many more as show two digits."""
    if math.isfinite(number) and abs(number) >= 10.0 ** (1 - MOST_DECIMALS):
        decimals = max(decimals, 1 - math.floor(math.log10(abs(number))))
    return f"{number:z.{decimals}f}"


def points(fraction: float) -> str:
    return decimal(100 * fraction, 1)


def probability(chance: float) -> str:
    """To three digits, counted from 0 or from 1, whichever is nearer."""
    if 0.99 < chance < 1:
        return f"{chance:.{2 - math.floor(math.log10(1 - chance))}f}".rstrip("0")
    return f"{chance:.3g}" if chance > 1e-300 else "0"
