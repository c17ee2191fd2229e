"""Finding each candidate's references."""

from collections.abc import Sequence
from itertools import product
from typing import Any, cast

from capscore.errors import InputError
from capscore.readers.ids import canonical, examples, likely_cause
from capscore.readers.sources import ReferenceSet, Source, spelled_twice


def locate(candidates: Source, references: ReferenceSet, *, repeats: bool) -> Sequence[int]:
    """For each candidate, the position of its references."""
    if candidates.ordered and references.ordered and _pair_in_order(candidates, references):
        return range(len(candidates.ids))
    if not candidates.keyed:
        raise _only_one_has_ids(references, candidates)
    if not references.keyed and (references.from_file or candidates.from_file):
        raise _only_one_has_ids(candidates, references)
    if not references.other_ids and not candidates.other_ids:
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
                raise spelled_twice(candidates.name, first[position], value)
            first[position] = value
    return positions


def _pair_in_order(candidates: Source, references: ReferenceSet) -> bool:
    if candidates.keyed and references.keyed:
        return candidates.ids == references.ids
    count = len(candidates.ids)
    if 0 < (short := len(references.ids) - count) <= candidates.padding:
        count += short
        candidates.ids, candidates.captions = range(count), [*candidates.captions, *[""] * short]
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
    """Match `42` with `"42"`, and by whichever of an item's names the two sides share."""
    ours = candidates.other_ids or {candidates.id_field: candidates.ids}
    theirs = references.other_ids or {references.id_field: references.ids}
    pairs = list(product(ours, theirs))
    if len(pairs) > 1:
        from capscore.readers.names import GENERIC_ID, plain

        alike = [pair for pair in pairs if plain(pair[0]) == plain(pair[1]) not in GENERIC_ID]
        pairs = alike or pairs
    readings: dict[str, list[int]] = {}
    failures = []
    for our_field, their_field in pairs:
        ids = ours[our_field]
        found = list(map(references.index(their_field).get, map(canonical, ids)))
        if None in found:
            missing = [id_ for id_, position in zip(ids, found, strict=True) if position is None]
            failures.append((missing, theirs[their_field]))
        else:
            field = their_field if references.other_ids else our_field
            readings[field] = cast("list[int]", found)
    if not readings:
        raise _unmatched(candidates, references, *min(failures, key=lambda pair: len(pair[0])))
    first, *others = readings.values()
    if any(other != first for other in others):
        raise InputError(
            f"the ids of {candidates.name} and {references.name} match by both "
            f"{' and '.join(map(repr, readings))}, which pair different items. "
            "Choose one with --id-field."
        )
    return first


def _only_one_has_ids(keyed: Source, plain: Source) -> InputError:
    return InputError(
        f"there are ids in {keyed.name} ({examples(keyed.ids)}) but none in {plain.name}, so "
        "they cannot be paired. Give ids on both sides, or pair a file's rows in order with "
        "--id-field '#'."
    )


def _unmatched(
    candidates: Source, references: ReferenceSet, missing: list[Any], known: Sequence[Any]
) -> InputError:
    cause = likely_cause(missing, known)
    if cause:
        advice = f"It looks as if {cause}. Spell the ids alike, or choose others with --id-field."
    elif len(missing) == len(candidates.ids):
        advice = "Check that both are of the same data set and split, or set --id-field."
    else:
        advice = "Remove those candidates, or give the references of their split."
    return InputError(
        f"no references for {len(missing):,} of the {len(candidates.ids):,} ids in "
        f"{candidates.name}: {examples(missing)}. The ids in {references.name} are "
        f"{examples(known)}. {advice}"
    )
