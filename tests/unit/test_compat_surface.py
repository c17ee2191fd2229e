"""The names and parameters of the `compat` modules. Lines may be added to the record; none may
change or go. Run this file as a program to print today's lines."""

import inspect
import re
from importlib import import_module
from pathlib import Path

from capscore import compat

RECORD = Path(__file__).parents[1] / "fixtures" / "compat-surface.txt"
# Callers of the originals use these too.
UNDERSCORED = {"__iadd__", "_score", "_stat"}


def modules():
    root = Path(compat.__file__).parent
    for path in sorted(root.rglob("*.py")):
        parts = [
            part for part in path.relative_to(root).with_suffix("").parts if part != "__init__"
        ]
        if not any(part.startswith("_") for part in parts):
            yield import_module(".".join([compat.__name__, *parts]))


def names(module):
    """What a module exports, takes from a public neighbour, or defines."""
    yield from getattr(module, "__all__", ())
    yield from re.findall(r"^([A-Z]+) = ", inspect.getsource(module), re.MULTILINE)
    for name, value in vars(module).items():
        home = value.__module__ if inspect.isclass(value) or inspect.isfunction(value) else ""
        if home.startswith("capscore.compat") and "._" not in f"{home}.{name}":
            yield name


def parameters(function):
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        default = "" if one.default is one.empty else f"={one.default!r}"
        where = "keyword" if one.kind is one.KEYWORD_ONLY else place
        if one.name != "self":
            yield stars.get(one.kind, f"{where}: {one.name}{default}")


def is_ours(owner):
    return owner.__module__.startswith("capscore.")


def lines(name, value):
    yield name
    if inspect.isclass(value) or inspect.isfunction(value) or inspect.ismethod(value):
        yield from (f"{name}({parameter})" for parameter in parameters(value))
    for owner in filter(is_ours, value.__mro__ if inspect.isclass(value) else ()):
        for member in [*vars(owner), *inspect.get_annotations(owner)]:
            if member in UNDERSCORED or not member.startswith("_"):
                yield from lines(f"{name}.{member}", getattr(value, member, None))


def surface():
    for module in modules():
        prefix = module.__name__.removeprefix("capscore.")
        yield prefix
        for name in names(module):
            yield from lines(f"{prefix}.{name}", getattr(module, name))


def test_nothing_that_was_released_has_changed_or_gone():
    recorded = set(RECORD.read_text("utf-8").splitlines())
    assert len(recorded) > 1000
    assert sorted(recorded - set(surface())) == []


if __name__ == "__main__":
    print(*sorted(set(surface())), sep="\n")
