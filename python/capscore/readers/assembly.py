"""Files and records, as sources."""

import json
import os
from collections.abc import Sequence
from typing import Any

from capscore.errors import InputError
from capscore.readers.ids import show
from capscore.readers.options import ReadOptions
from capscore.readers.sources import ReferenceSet, Source


def _groups(given: Any) -> tuple[str, dict[Any, list[str]]]:
    name = "the records"
    if isinstance(given, str | os.PathLike):
        name = str(given)
        try:
            with open(given, "rb") as file:
                given = json.load(file)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {name}: {error}") from error
    if isinstance(given, dict) and "annotations" not in given:
        return name, {id_: v if isinstance(v, list) else [v] for id_, v in given.items()}
    groups: dict[Any, list[str]] = {}
    for record in given["annotations"] if isinstance(given, dict) else given:
        groups.setdefault(record["image_id"], []).append(record["caption"])
    return name, groups


def read_candidates(given: Any, options: ReadOptions, *, repeats: bool) -> Source:
    """One caption for each id."""
    name, groups = _groups(given)
    for id_, captions in groups.items():
        if len(captions) != 1:
            raise InputError(f"{name}: item {show(id_)} has {len(captions)} candidates. Give one.")
    return Source(name, list(groups), [captions[0] for captions in groups.values()])


def read_references(given: Sequence[Any], options: ReadOptions) -> ReferenceSet:
    """The captions of each id."""
    (only,) = given
    name, groups = _groups(only)
    return ReferenceSet(name, list(groups), list(groups.values()))
