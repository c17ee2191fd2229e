"""Finding each candidate's references."""

from collections.abc import Sequence
from typing import Any

from capscore.errors import InputError
from capscore.readers.ids import canonical, examples, likely_cause, show
from capscore.readers.sources import ReferenceSet, Source


def locate(candidates: Source, references: ReferenceSet, *, repeats: bool) -> Sequence[int]:
    """For each candidate, the position of its references."""
    if candidates.ordered and references.ordered and _pair_in_order(candidates, references):
        return range(len(candidates.ids))
    if not candidates.keyed:
        raise _only_one_has_ids(references, candidates)
    if not references.keyed and (references.from_file or candidates.from_file):
        raise _only_one_has_ids(candidates, references)
    if not references.other_ids:
        try:
            positions = list(map(references.positions.__getitem__, candidates.ids))
        except (KeyError, TypeError):
            pass
        else:
            return positions
    positions = _by_any_spelling(candidates, references)
    if not repeats and len(set(positions)) < len(positions):
        first: dict[int, Any] = {}
        for value, position in zip(candidates.ids, positions, strict=True):
            if position in first:
                raise _spelled_twice(candidates.name, first[position], value)
            first[position] = value
    return positions


def _pair_in_order(candidates: Source, references: ReferenceSet) -> bool:
    if candidates.keyed and references.keyed:
        return candidates.ids == references.ids
    count = len(candidates.ids)
    if count != len(references.ids):
        raise InputError(
            f"{candidates.name}: {count:,} captions, but {references.name}: "
            f"{len(references.ids):,} items. Without ids they are paired in order, so give one "
            "candidate and one list of references (or one line in each file) for every item."
        )
    for side in (candidates, references):
        if side.keyed and not side.from_file:
            in_order = list(range(count))
            if side.ids != in_order and set(side.ids) == set(in_order):
                raise InputError(
                    f"{side.name} have a shuffled index, so they could be paired by index or in "
                    "order. Give both sides an index, or call .tolist() to pair them in order."
                )
    return True


def _by_any_spelling(candidates: Source, references: ReferenceSet) -> list[int]:
    wanted = list(map(canonical, candidates.ids))
    readings: dict[str, list[int]] = {}
    fewest: list[Any] | None = None
    for field, ids in (references.other_ids or {"id": references.ids}).items():
        index = _index(references.name, ids)
        missing = [id_ for id_, key in zip(candidates.ids, wanted, strict=True) if key not in index]
        if not missing:
            readings[field] = [index[key] for key in wanted]
        elif fewest is None or len(missing) < len(fewest):
            fewest = missing
    if not readings:
        raise _unmatched(candidates, references, fewest or [])
    first, *others = readings.values()
    if any(other != first for other in others):
        raise InputError(
            f"the ids of {candidates.name} match both {' and '.join(map(repr, readings))} in "
            f"{references.name}, which name different items. Choose one with --id-field."
        )
    return first


def _index(name: str, ids: Sequence[Any]) -> dict[str, int]:
    index: dict[str, int] = {}
    for position, value in enumerate(ids):
        first = index.setdefault(canonical(value), position)
        if first != position:
            raise _spelled_twice(name, ids[first], value)
    return index


def _spelled_twice(name: str, first: Any, second: Any) -> InputError:
    return InputError(
        f"{name}: {show(first)} and {show(second)} are the same id. Give each item once."
    )


def _only_one_has_ids(keyed: Source, plain: Source) -> InputError:
    return InputError(
        f"there are ids in {keyed.name} ({examples(keyed.ids)}) but none in {plain.name}, so "
        "they cannot be paired. Give ids on both sides (--id-field names the field), or on neither."
    )


def _unmatched(candidates: Source, references: ReferenceSet, missing: list[Any]) -> InputError:
    cause = likely_cause(missing, references.ids)
    if cause:
        advice = f"It looks as if {cause}. Spell the ids alike, or choose others with --id-field."
    elif len(missing) == len(candidates.ids):
        advice = "Check that both are of the same data set and split, or set --id-field."
    else:
        advice = "Remove those candidates, or give the references of their split."
    return InputError(
        f"no references for {len(missing):,} of the {len(candidates.ids):,} ids in "
        f"{candidates.name}: {examples(missing)}. The ids in {references.name} are "
        f"{examples(references.ids)}. {advice}"
    )
