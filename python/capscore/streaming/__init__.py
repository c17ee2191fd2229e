"""Scoring more captions than memory holds: from files, batch by batch, or on a cluster.

All three read the text once, a chunk at a time, and make a `Piece` of each chunk (`pieces`). CIDEr
then counts its document frequencies on the pieces and scores them in a second pass.
"""

import os
from typing import Any

from capscore.engine import Plan, Scored
from capscore.errors import InputError
from capscore.readers import Items, ReadOptions

# Smaller files are read whole, which is a little faster.
SMALL_FILE = 2_000_000


def score_files(
    plan: Plan, candidates: str | os.PathLike[str], references: Any, options: ReadOptions
) -> Scored | Items | None:
    """The result if the files can be streamed, their items if they turned out to need reading
    whole, or None if that was plain from the start."""
    name = os.fspath(candidates)
    if name != "-" and os.path.isfile(name) and os.path.getsize(name) < SMALL_FILE:
        return None
    from capscore.streaming import local

    if references is None:
        return local.score_shards(plan, name, find_shards(name), options)
    files = references if isinstance(references, list | tuple) else [references]
    if files and all(map(_may_be_parallel, files)):
        return local.score_parallel(plan, name, list(map(os.fspath, files)), options)
    return None


def find_shards(name: str) -> list[str]:
    """The files that a pattern matches, in order of their names, or the one file of that name."""
    if os.path.lexists(name) or not set(name) & set("*?["):
        return [name]
    from glob import glob

    found = sorted(filter(os.path.isfile, glob(name, recursive=True)))
    if not found:
        raise InputError(f"no file matches {name[:300]}. Check the pattern and the folder.")
    return found


def _may_be_parallel(path: object) -> bool:
    """Whether this is a file that can be looked into, and then read again, at little cost."""
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):
        return False
    name = os.fspath(path).lower().removesuffix(".gz")
    return name != "-" and not name.endswith((".json", ".p", ".pkl", ".pickle"))
