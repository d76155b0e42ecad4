"""Colours and text that all plots share."""

import textwrap

from wlmc.text import printable

# Okabe and Ito's palette, which stays distinct in the common kinds of colour-blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
GREY = "#6E6E6E"
DIVERGING = "RdBu"


def literal(text: object, width: int = 60, lines: int = 2) -> str:
    """Users' text, wrapped, with nothing that matplotlib would take for mathematics."""
    wrapped = textwrap.wrap(printable(str(text)), width)
    return ("\n".join(wrapped[:lines]) + "…" * (len(wrapped) > lines)).replace("$", r"\$")
