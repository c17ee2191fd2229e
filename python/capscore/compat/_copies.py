"""Which modules belong to a copy of pycocoevalcap or of a fork, and what stands in for each.

A folder named `pycocoevalcap` or `pyciderevalcap` is a copy. A folder named `evaluation` is one
only if it holds the files of a known fork. Nothing is recognised by a name such as `bleu` alone.
"""

import os
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec
from itertools import chain
from typing import NamedTuple

_SCORERS = ("bleu.bleu", "cider.cider", "meteor.meteor", "rouge.rouge")
_EVALUATORS = ("eval", "eval_spice", "refEvaluation")


def _mirror(package: str, inner_names: Iterable[str]) -> dict[str, str]:
    return {inner: f"{package}.{inner}".rstrip(".") for inner in inner_names}


# For each kind of copy: a module's name within the copy, and its stand-in in `capscore.compat`.
_NAMED = {
    "pycocoevalcap": _mirror(
        "pycocoevalcap",
        [
            *("", "eval", "eval_spice", "bleu", "cider", "meteor", "rouge", "spice", "tokenizer"),
            *(*_SCORERS, "bleu.bleu_scorer", "cider.cider_scorer", "tokenizer.ptbtokenizer"),
            *("spice.spice", "spice.get_stanford_models", "wmd", "wmd.wmd"),
        ],
    ),
    "pyciderevalcap": _mirror(
        "pyciderevalcap",
        [
            *("", "cider", "cider.cider", "cider.cider_scorer"),
            *("ciderD", "ciderD.ciderD", "ciderD.ciderD_scorer"),
        ],
    ),
}
# The `evaluation` folders, each by the file that tells it from the other. Their `__init__.py` is
# the caller's choice of metrics, and still runs.
_EVALUATION = {
    "refEvaluation.py": {
        **_mirror("pycocoevalcap", [*_SCORERS, "tokenizer.ptbtokenizer"]),
        "refEvaluation": "refer",
    },
    "tokenizer.py": dict.fromkeys([*_SCORERS, "tokenizer"], "meshed_memory"),
}
_EVALUATION_FILES = (
    "bleu/bleu_scorer.py",
    "cider/cider_scorer.py",
    "meteor/meteor.py",
    "rouge/rouge.py",
)
# Supplied only where the real thing is missing. `coco_caption` is an empty parent.
_MISSING_PARENTS = {"coco_caption": "", "nlgeval": "nlgeval"}
_MISSING_ONLY = ("wmd", "wmd.wmd")

_PACKAGES = {name.rpartition(".")[0] for table in _NAMED.values() for name in table.values()}
_FOLDERS = (*_NAMED, "evaluation")
# Every name that `recognise` can accept ends in one of these.
LAST_PARTS = frozenset(
    name.rpartition(".")[2]
    for name in chain(_NAMED, _MISSING_PARENTS, *_NAMED.values(), *_EVALUATION.values())
)


class Member(NamedTuple):
    """A module of a copy."""

    copy: str
    """The copy's dotted name, or the name of its folder if that is itself on `sys.path`."""
    inner: str
    """The module's dotted name within the copy. Empty for the copy itself."""
    stand_in: str
    folder: str | None
    """Where the copy is, if there is one."""


def recognise(name: str, found: ModuleSpec | None) -> Member | None:
    """The module `name` as part of a copy. `found` is what Python would import for it."""
    if name.partition(".")[0] == "capscore":
        return None
    if name in _MISSING_PARENTS and found is None:
        return Member(name, "", _MISSING_PARENTS[name], None)
    member = _by_name(name, found) or _by_place(found)
    return None if member and found and member.inner in _MISSING_ONLY else member


def is_package(member: Member) -> bool:
    return not member.inner or member.stand_in in _PACKAGES


def _by_name(name: str, found: ModuleSpec | None) -> Member | None:
    parts = name.split(".")
    for at in reversed(range(len(parts))):
        inner = ".".join(parts[at + 1 :])
        if stand_in := _NAMED.get(parts[at], {}).get(inner):
            if not inner and found and found.submodule_search_locations is None:
                return None  # Somebody's wrapper, in a file named after what it wraps.
            folder = _place(found)
            for _ in parts[at + 1 :]:
                folder = folder and os.path.dirname(folder)
            return Member(".".join(parts[: at + 1]), inner, stand_in, folder)
    return None


def _by_place(found: ModuleSpec | None) -> Member | None:
    place = _place(found)
    if found is None or place is None:
        return None
    for folder, inner in _ancestors(place):
        if stand_in := _stand_ins(folder).get(inner):
            member = Member(os.path.basename(folder), inner, stand_in, folder)
            if is_package(member) == (found.submodule_search_locations is not None):
                return member
    return None


def _place(found: ModuleSpec | None) -> str | None:
    """A package's folder, or a module's file without its suffix."""
    if found is None:
        return None
    if found.submodule_search_locations is not None:
        return next(map(os.path.abspath, found.submodule_search_locations), None)
    if found.has_location and found.origin:
        return os.path.splitext(os.path.abspath(found.origin))[0]
    return None


def _ancestors(place: str) -> Iterator[tuple[str, str]]:
    """The two folders above `place`, each with the dotted name of `place` within it."""
    parent, last = os.path.split(place)
    for folder in dict.fromkeys([parent, os.path.realpath(parent)]):
        yield folder, last
        yield os.path.dirname(folder), f"{os.path.basename(folder)}.{last}"


def _stand_ins(folder: str) -> dict[str, str]:
    def holds(file: str) -> bool:
        return os.path.isfile(os.path.join(folder, file))

    name = os.path.basename(folder)
    if name == "evaluation" and all(map(holds, _EVALUATION_FILES)):
        return next((table for file, table in _EVALUATION.items() if holds(file)), {})
    return _NAMED.get(name, {})


def widened(kept: str) -> list[str]:
    """What must be left alone for the module `kept` to be used.

    That is its whole metric, and the copy's own evaluators, since ours would not call it.
    """
    parts = kept.split(".")
    for at in reversed(range(len(parts) - 1)):
        if parts[at] in _FOLDERS and parts[at + 1] not in _FOLDERS:
            return [".".join([*parts[: at + 1], inner]) for inner in (parts[at + 1], *_EVALUATORS)]
    return [kept]
