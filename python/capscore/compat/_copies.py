"""Which modules belong to a copy of pycocoevalcap or of a fork, and what stands in for each.

A package named `pycocoevalcap` or `pyciderevalcap` is a copy, and so is one that the user names.
One named `evaluation` is if it has a known fork's files. A name such as `bleu` alone tells nothing.
"""

import os
from collections.abc import Collection, Iterator
from importlib.machinery import ModuleSpec
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

_SCORERS = "bleu.bleu cider.cider meteor.meteor rouge.rouge"
_INNER = f"{_SCORERS} bleu.bleu_scorer cider.cider_scorer spice.spice tokenizer.ptbtokenizer"
_EVALUATORS = ("eval", "eval_spice", "refEvaluation")


def _mirror(package: str, modules: str) -> dict[str, str]:
    return {inner: f"{package}.{inner.rstrip('/')}" for inner in modules.split()}


# Each table maps a module's name within a copy to its stand-in in `capscore.compat`, or to "" for
# an empty one. A package's name ends in a slash.
_COCO = _mirror("pycocoevalcap", "bleu/ cider/ meteor/ rouge/ spice/ tokenizer/ eval eval_spice")
_COCO |= _mirror("pycocoevalcap", f"{_INNER} spice.get_stanford_models")
_CIDER = _mirror("pyciderevalcap", "cider/ cider.cider cider.cider_scorer ciderD/ ciderD.ciderD")
_CIDER |= _mirror("pyciderevalcap", "ciderD.ciderD_scorer tokenizer/ tokenizer.ptbtokenizer")
_NAMED = {"pycocoevalcap": {"/": "", **_COCO}, "pyciderevalcap": {"/": "", **_CIDER}}
_NLG_EVAL = dict.fromkeys(["bleu/", "bleu.bleu", "meteor/", "meteor.meteor"], "nlgeval")
# Some renamed copies have all their files in one folder.
_FLAT = {inner.split(".")[1]: _COCO[inner] for inner in _INNER.split()}
_REFER = _mirror("pycocoevalcap", f"{_SCORERS} tokenizer.ptbtokenizer")
_REFER["refEvaluation"] = "refer"
_MESHED_MEMORY = dict.fromkeys([*_SCORERS.split(), "tokenizer"], "meshed_memory")
# Supplied only where the real thing is missing.
_MISSING_PACKAGES = {"coco_caption": "", "nlgeval": "nlgeval"}
_MISSING_PARTS = {"wmd/": "pycocoevalcap.wmd", "wmd.wmd": "pycocoevalcap.wmd.wmd"}

# Every name that `recognise` accepts ends in one of these, or is one that the user gave.
_NAMES = chain(_NAMED, *_NAMED.values(), _REFER, _MISSING_PACKAGES, _MISSING_PARTS)
LAST_PARTS = frozenset(name.rstrip("/").rpartition(".")[2] for name in _NAMES)


class Member(NamedTuple):
    """A module of a copy. `copy` is a dotted name, or that of a folder that is on `sys.path`."""

    copy: str
    inner: str
    stand_in: str
    folder: str | None


def recognise(name: str, found: ModuleSpec | None, renamed: Collection[str]) -> Member | None:
    """The module `name` as part of a copy. `found` is what Python would import for it."""
    if name.partition(".")[0] == "capscore":
        return None
    if found is None and (name in _MISSING_PACKAGES or name in renamed):
        return Member(name, "/", _MISSING_PACKAGES.get(name, ""), None)
    endings = ["/", ""] if found is None else ["/" * (found.submodule_search_locations is not None)]
    for copy, inner, folder in _readings(name, found):
        table = _stand_ins(name, copy, folder, renamed)
        if found is None and table.get("spice/"):
            table = table | _MISSING_PARTS
        for ending in endings:
            if inner + ending in table:
                return Member(copy, inner + ending, table[inner + ending], folder)
    return None


def _readings(name: str, found: ModuleSpec | None) -> Iterator[tuple[str, str, str | None]]:
    """The ways to see a module as a copy, a name within it, and the copy's folder."""
    place = None
    if found and found.submodule_search_locations:
        place = Path(os.path.abspath(next(iter(found.submodule_search_locations))))
    elif found and found.has_location:
        place = Path(os.path.abspath(str(found.origin))).with_suffix("")
    folders = [place, *place.parents] if place else []
    parts = name.split(".")
    for depth in range(min(3, len(parts))):
        at = len(parts) - depth
        folder = str(folders[depth]) if depth < len(folders) else None
        yield ".".join(parts[:at]), ".".join(parts[at:]), folder
    for path in (place, place.parent.resolve() / place.name) if place else ():
        for depth, above in enumerate(path.parents[:2], 1):
            yield above.name, ".".join(path.parts[-depth:]), str(above)


def _stand_ins(name: str, copy: str, folder: Any, renamed: Collection[str]) -> dict[str, str]:
    def holds(*files: str) -> bool:
        return folder is not None and all(Path(folder, file).is_file() for file in files)

    last = copy.rpartition(".")[2]
    if last in _NAMED:
        return _NAMED[last] | (_NLG_EVAL if f".{copy}".endswith(".nlgeval.pycocoevalcap") else {})
    # `--replace metrics` must not take `sacrebleu.metrics.bleu`.
    if any(f".{copy}".endswith(f".{one}") for one in renamed) and (
        (copy in renamed and name.startswith(f"{copy}."))
        or any(map(holds, ["bleu/bleu.py", "cider/cider.py", "cider_scorer.py", "bleu_scorer.py"]))
    ):
        if holds("ciderD/ciderD.py"):
            return _CIDER
        return _MESHED_MEMORY if holds("tokenizer.py", "cider/cider.py") else _FLAT | _COCO
    if last != "evaluation" or folder is None:
        return {}
    if holds("bleu/bleu_scorer.py", "cider/cider_scorer.py", "meteor/meteor.py", "rouge/rouge.py"):
        if holds("refEvaluation.py"):
            return _REFER
        return _MESHED_MEMORY if holds("tokenizer.py") else {}
    # That project's tokenizer is also copied alone.
    source = Path(folder, "tokenizer.py").read_bytes().lower() if holds("tokenizer.py") else b""
    is_copied = b"class ptbtokenizer" in source and b"java" in source
    return {"tokenizer": "meshed_memory"} if is_copied else {}


def widened(kept: str, renamed: Collection[str]) -> list[str]:
    """What must be left alone for the module `kept` to be used.

    That is its whole metric, and the copy's own evaluators, since ours would not call it.
    """
    copies = {*_NAMED, "evaluation", *(name.rpartition(".")[2] for name in renamed)}
    parts = kept.split(".")
    for at in reversed(range(len(parts) - 1)):
        if parts[at] in copies and parts[at + 1] not in copies:
            return [".".join([*parts[: at + 1], inner]) for inner in (parts[at + 1], *_EVALUATORS)]
    return [kept]
