"""A comparison as a figure. matplotlib is imported only when one is drawn."""

import os
from types import ModuleType
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from capscore._files import replacing
from capscore.analysis.design import Keys, listed_keys
from capscore.analysis.findings import Findings
from capscore.analysis.steps import steps_of
from capscore.errors import InputError, ResourceError
from capscore.result import Keyed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PlotBy: TypeAlias = Literal["system", "group", "step"]

_FORMATS = ("pdf", "png", "svg")
_DOTS_PER_INCH = 150


def draw(found: Findings, keys: Keys, by: PlotBy | None) -> "Figure":
    """See `Comparison.plot`."""
    spellings = Keyed[str](found.keys, {key: key for key in found.shown(details=True)})
    try:
        chosen = list(dict.fromkeys(spellings[key] for key in listed_keys(keys) or found.keys))
    except KeyError as error:
        raise InputError(f"{error.args[0]} Choose from those.") from None
    steps = steps_of(found.estimates)
    if by is None:
        are_steps = any(step.counter for step in steps.values())
        by = "group" if found.groups else "step" if are_steps else "system"
    check_layout(by, has_groups=bool(found.groups), has_steps=bool(steps))
    figure: Figure = drawing().figure(found, chosen, by)
    return figure


def check_layout(by: str, *, has_groups: bool, has_steps: bool) -> None:
    if by not in get_args(PlotBy):
        raise InputError(f"a plot cannot be by {by!r}. Choose from {', '.join(get_args(PlotBy))}.")
    if by == "group" and not has_groups:
        raise InputError("a plot by group needs groups. Compare with --by.")
    if by == "step" and not has_steps:
        raise InputError(
            "a plot by step needs names that differ only in a number, such as step-500 and "
            "step-1000. Give them with --name."
        )


def drawing() -> ModuleType:
    """The module that draws, if matplotlib is installed."""
    try:
        from capscore.analysis import _drawing
    except ImportError as error:
        raise ResourceError("plots need matplotlib: pip install 'capscore[plot]'") from error
    return _drawing


def format_of(path: str) -> str:
    ending = os.path.splitext(path)[1][1:].lower()
    if ending not in _FORMATS:
        raise InputError(f"cannot tell the format of {path}. End its name in .pdf, .png or .svg.")
    return ending


def save(figure: "Figure", path: str) -> None:
    with replacing(path) as temporary:
        figure.savefig(temporary, format=format_of(path), dpi=_DOTS_PER_INCH)
