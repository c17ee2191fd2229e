"""What joins several references into one string."""

import re

from capscore._native import Needles

# A caption without any of these holds no separator.
NEEDLES = Needles(*"|｜&#@\t/]")
# Stands for the quotes and commas of a list that was printed.
PRINTED_LIST = "', '"

# One ` / ` is as often a unit's, and a semicolon parts the panels of a figure.
_BETWEEN = r"[^\s|｜]\s{0,9}?([|｜]{1,9}|&&|#{3,9}|@{3,9}|\t)\s{0,9}[^\s|｜]"
_SLASHES = r"[^\W\d][^/]{0,9}( / )(?:(?! / ).)+ / "
_PRINTED = r"""(?s)\s*\[['"].*['"], ?['"]"""
# Lines or a leading bar show a table, and bars about one word show a formula.
_LAID_OUT = r"[^\s|] ?(?:\r?\n|<0x0A>)\s{0,9}[^\s|]|^\s*[|#]"
_FORMULA = r"(?<!\S)\|[^\s|]+\|(?!\w)|[({\[][^\s(){}\[\]|]* ?\| ?[^\s(){}\[\]|]*[)}\]]"


def find_separator(caption: str) -> str:
    """What seems to join several captions in this one, or else nothing."""
    if caption.rstrip().endswith(("']", '"]')) and re.match(_PRINTED, caption):
        return PRINTED_LIST
    match = re.search(_BETWEEN, caption) or re.search(_SLASHES, caption)
    if not match or re.search(_LAID_OUT, caption) or re.search(_FORMULA, caption):
        return ""
    return match[1]
