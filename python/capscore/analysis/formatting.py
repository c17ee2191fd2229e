"""Numbers and users' text, as people read them."""

import math

UNDEFINED = "n/a"


def finite(value: float) -> float | None:
    """The value for JSON, which has no NaN."""
    return value if math.isfinite(value) else None


def hundredfold(value: float, digits: int = 2, *, signed: bool = False) -> str:
    """A score as tables show it."""
    if not math.isfinite(value):
        return UNDEFINED
    return f"{100 * value:{'+' if signed and value else ''}.{digits}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """The text with escapes for line breaks and control characters, which a terminal obeys."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
