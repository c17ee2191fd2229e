"""Stops for files that are given in another's place: a shard or a system as references.

A shell that expands a pattern does so easily, and files without ids then pair all the same.
"""

import os
import re
from collections.abc import Sequence

from capscore.errors import InputError
from capscore.readers.ids import show
from capscore.readers.items import CANDIDATES, REFERENCES, Items
from capscore.readers.names import plain
from capscore.readers.options import ROW_ORDER

_SHARD_NUMBER = r"(?i)(?<![a-z])(?:part|shard|rank|chunk)[-_ .]?(\d+)|(\d+)[-_]of[-_]\d"
_PARTITION = r"(?i)(?<=/)(?!(?:part|shard|rank|chunk|batch)=)[^/=]+=[^/]*(?=/)"
_ROWS_TO_COMPARE = 200
# By what says that a file's captions are references, what in another file outweighs it.
_OUTWEIGHED_BY = {"neutral": {"references", "layout"}, "bare": {"references"}}


def are_named_as_shards(names: Sequence[str]) -> bool:
    """Whether each name has a number of its own after a word such as `part`."""
    numbers = [tuple(re.findall(_SHARD_NUMBER, name)) for name in names]
    return all(numbers) and len(set(numbers)) == len(names)


def check_reference_files(files: list[Items]) -> None:
    """Refuse a file among several of references that looks like a system's."""
    namings = {file.notes.naming for file in files}
    for file in files:
        naming = file.notes.naming
        if naming == "candidates" and namings != {naming}:
            why = "its captions have a candidate's name"
        elif namings & _OUTWEIGHED_BY.get(naming, set()) and _has_one_caption_an_item(file):
            why = "it has one caption an item and, unlike another, does not call them references"
        else:
            continue
        raise InputError(
            f"{file.name} is given among the references, but looks like a system's file: {why}. "
            "Give systems before the references, and a pattern of shards in quotes. If it does "
            "hold references, name their field, as in --reference-field caption."
        )


def _has_one_caption_an_item(file: Items) -> bool:
    return not file.notes.lists_references and len(file.index()) == file.size


def check_not_parallel(shards: list[Items], name: str) -> None:
    """Refuse shards without ids that may each hold one reference for every item."""
    longest = max(shard.size - shard.padding for shard in shards)
    if any(shard.size < longest or shard.notes.lists_references for shard in shards):
        return
    if not are_named_as_shards([shard.name for shard in shards]) and _run_alike(*shards[:2]):
        raise InputError(
            f"the files of {name} are read as shards that follow each other, but their lines seem "
            "to describe the same items. If each holds a reference for every item, name them one "
            "by one, or leave the pattern out of quotes. If they are shards, join them in one file."
        )


def check_same_order(candidates: Items, references: Items) -> None:
    """Refuse to pair rows in order where the names of their files say that the orders differ."""
    sides = candidates, references
    if any("id_field" in side.notes.applied for side in sides):
        return
    remedy = f"Give both sides ids or, if their rows are in step, add --id-field '{ROW_ORDER}'."
    partitions = [_partitions(side.notes.shards) for side in sides]
    if partitions[0] != partitions[1]:
        side, folders = next(pair for pair in zip(sides, partitions, strict=True) if pair[1])
        raise InputError(
            f"the rows of {side.name} have no ids, and were sorted into folders such as "
            f"{show(folders[0])}, which loses their order. {remedy}"
        )
    first, second = ({_stem(name) for name in side.notes.shards} for side in sides)
    if first & second and first - second and second - first:
        raise InputError(
            f"{candidates.name} and {references.name} have files of the same names, but only the "
            f"first has {show(min(first - second))} and only the second "
            f"{show(min(second - first))}. Add the missing files. {remedy}"
        )


def _partitions(files: Sequence[str]) -> list[str]:
    """The folders named `key=value` that part some files, unless they only number shards."""
    folders = [re.findall(_PARTITION, name) for name in files]
    in_all = {one for own in folders[:1] for one in own}.intersection(*folders)
    paths = dict.fromkeys("/".join(one for one in own if one not in in_all) for own in folders)
    return list(paths) if len(paths) > 1 else []


def _stem(name: str) -> str:
    return os.path.splitext(os.path.basename(name))[0]


def _run_alike(first: Items, second: Items) -> bool:
    """Whether a row of one file is mostly far more like the other's same row than its next."""
    count = min(first.size, second.size, _ROWS_TO_COMPARE)
    if count < 2:
        return False
    left, right = (list(map(_trigrams, one.values[REFERENCES][:count])) for one in (first, second))
    same = list(map(_overlap, left, right))
    shifted = list(map(_overlap, left, right[1:] + right[:1]))
    wins = sum(own > other for own, other in zip(same, shifted, strict=True))
    losses = sum(own < other for own, other in zip(same, shifted, strict=True))
    return wins > 2 * losses and sum(same) > 1.2 * sum(shifted)


def _trigrams(captions: list[str]) -> set[str]:
    text = " ".join(captions).lower()[:1000]
    return {text[start : start + 3] for start in range(len(text) - 2)}


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(len(first | second), 1)


def check_not_a_shard(candidates: Items, references: Items) -> None:
    """Refuse paired items whose references come from another shard of the candidates' file."""
    in_order = not (candidates.ids or references.ids)
    is_shard = in_order and are_named_as_shards([candidates.name, references.name])
    if is_shard and _without_numbers(candidates.name) == _without_numbers(references.name):
        why = "the two are named as shards are"
    elif _has_other_references(candidates, references):
        why = "each holds candidates and references of its own, and those differ"
    else:
        return
    raise InputError(
        f"{references.name} is given as the references of {candidates.name}, but {why}. If both "
        "are shards, give one pattern for them in quotes, such as 'part-*.jsonl'. If not, save "
        "the references alone, under a name of their own."
    )


def _without_numbers(name: str) -> str:
    return re.sub(r"[0-9a-f]{8,}|\d+", "", name)


def _has_other_references(candidates: Items, references: Items) -> bool:
    own = candidates.notes.own_references
    if not own or candidates.notes.both_sides != references.notes.both_sides:
        return False
    count = min(len(own), candidates.size)
    pairs = zip(
        candidates.values[CANDIDATES][:count], references.values[REFERENCES][:count], strict=True
    )
    differ = [
        set(map(plain, own[candidate])).isdisjoint(map(plain, given))
        for candidate, given in pairs
        if candidate in own
    ]
    return 4 * sum(differ) > len(differ)
