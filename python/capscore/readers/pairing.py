"""The one rule for repeated ids, and the one join of candidates with references."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from capscore._native import Column, Index
from capscore.batch import Batch
from capscore.errors import InputError, warn
from capscore.readers.columns import take
from capscore.readers.ids import canonical, examples, keys, likely_cause, show, spelled_twice
from capscore.readers.limits import REFERENCES_PER_ITEM
from capscore.readers.names import GENERIC_ID, plain
from capscore.readers.options import Duplicates
from capscore.readers.rows import CANDIDATES, PARTITION, REFERENCES, SHARD, Rows

_KEEP_ONE = "keep one with --duplicates first or --duplicates last."


def drop_repeats(
    ids: Sequence[Any],
    same: Callable[[int, int], bool],
    duplicates: Duplicates,
    *,
    clash: Callable[[int, int], str] | None = None,
    notice: str = "dropped {} identical repeated items",
) -> list[int]:
    """For each id, in the order in which they first stand, the position of the item to keep.

    `same` says whether two items are identical, and `clash` words the error if they are not.
    """
    kept: dict[int, int] = {}
    identical = []
    for row, first in enumerate(Index(keys(ids)).find()):
        if (earlier := kept.setdefault(first, row)) == row:
            continue
        if same(earlier, row):
            identical.append(first)
        elif duplicates == "last":
            kept[first] = row
        elif duplicates == "error":
            twice = f"item {show(ids[row])} was given twice, with different captions. Give each id"
            raise InputError(clash(earlier, row) if clash else f"{twice} once, or {_KEEP_ONE}")
    if identical and notice:
        shown = examples(map(ids.__getitem__, dict.fromkeys(identical)))
        warn(
            f"{notice.replace('{}', f'{len(identical):,}')} (ids {shown}), such as distributed "
            "samplers add. Each item counts once."
        )
    return list(kept.values())


def miscounted(candidates: Sequence[Any]) -> str:
    """What is wrong with an item that has these candidates, and not one."""
    advice = f"check that the candidates come before the references, or {_KEEP_ONE}"
    return f"has {len(candidates)} candidates. Give one" + (f": {advice}" if candidates else ".")


def repeated(index: Index) -> list[int]:
    """The rows whose id stands more than once."""
    again = {first: row for row, first in enumerate(index.find()) if row != first}
    return [row for row, first in enumerate(index.find()) if first in again]


def distinct(rows: Rows, duplicates: Duplicates, *, others: int = 0, files: bool = False) -> Rows:
    """A row for each id, where it first stands. Rows that each hold one reference are merged.

    `others` counts the input's rows that are not given. With `files`, the rows are those of several
    files of references, which are merged in any case.
    """
    if not rows.ids or all(len(rows.index(field)) == rows.size for field in rows.ids):
        return rows.bare()
    if len(rows.ids) > 1 and any(rows.index(f).find() != rows.index().find() for f in rows.ids):
        choices = " or ".join(f"{f!r} ({len(rows.index(f)) + others:,} items)" for f in rows.ids)
        raise InputError(
            f"{rows.name}: an item could be identified by {choices}. Choose with --id-field."
        )
    kept, order, counts = rows.index().groups()
    merging = REFERENCES in rows.values and (files or not rows.whole)
    compared = [key for key in rows.values if key.startswith(PARTITION)]
    compared += [CANDIDATES] * (CANDIDATES in rows.values)
    compared += [REFERENCES] * (REFERENCES in rows.values and not merging)
    again = repeated(rows.index()) if compared else []
    chosen: Sequence[int] = kept
    for key in compared:
        # With one reference to a row, the candidate is meant to be repeated.
        quiet = merging or key != CANDIDATES
        own = _rows_to_keep(rows, again, key, duplicates if key == CANDIDATES else "error", quiet)
        if key == CANDIDATES and duplicates == "last":
            last = dict(zip(take(rows.index().find(), own), own, strict=True))
            chosen = [last.get(row, row) for row in kept]
    merged = {REFERENCES: take(rows.values[REFERENCES], order, counts)} if merging else {}
    merged |= {SHARD: take(rows.values[SHARD], kept)} if SHARD in rows.values else {}
    return rows.bare().take(chosen, **merged)


def _rows_to_keep(
    rows: Rows, again: list[int], key: str, duplicates: Duplicates, quiet: bool
) -> Any:
    """Those to keep of the rows that repeat an id, by their values under `key`."""
    ids, values = take(rows.main_ids, again), list(take(rows.values[key], again))
    if key != REFERENCES:
        values = list(map(str.strip if key == CANDIDATES else canonical, values))

    def clash(first: int, row: int) -> str:
        new, old = show(values[row]), show(values[first])
        what = {
            CANDIDATES: f"with another candidate: {new} after {old}. Check that the candidates "
            f"come before the references, or {_KEEP_ONE}",
            REFERENCES: "with other references. Merge the two, or tell the items apart with "
            "--id-field.",
        }.get(
            key,
            f"but {key.removeprefix(PARTITION)!r} is {new}, not {old}. Choose one with --split.",
        )
        (file, here), (other, there) = (rows.where(again[n]).rsplit(", ", 1) for n in (row, first))
        here = f"{file}, {here}" if file == other else f"{here} of {file}"
        there += "" if file == other else f" of {other}"
        return f"{here} (id {show(ids[row])}) repeats the id of {there} {what}"

    notice = "" if quiet else f"{rows.name}: dropped {{}} identical repeated candidates"
    kept = drop_repeats(
        ids, lambda a, b: values[a] == values[b], duplicates, clash=clash, notice=notice
    )
    return take(again, kept)


def locate(ours: Rows, theirs: Rows, *, repeats: bool, skip: bool) -> Sequence[int]:
    """For each candidate, the position of its references; with `skip`, -1 if it has none."""
    if all(side.ordered or not side.ids for side in (ours, theirs)) and not (
        ours.ids and theirs.ids
    ):
        return _in_order(ours, theirs)
    if not ours.ids or (not theirs.ids and (ours.from_file or theirs.from_file)):
        keyed, without = (ours, theirs) if ours.ids else (theirs, ours)
        raise InputError(
            f"there are ids in {keyed.name} ({examples(keyed.main_ids)}) but none in "
            f"{without.name}, so they cannot be paired. Give ids on both sides, or pair a file's "
            "rows in order with --id-field '#'. If each line starts with an id, add --id-field 1."
        )
    # An item answers to any of its names, unless the two sides share the name of one.
    pairs = list(product(ours.ids, theirs.ids or [""]))
    if len(pairs) > 1:
        pairs = [(a, b) for a, b in pairs if plain(a) == plain(b) not in GENERIC_ID] or pairs
    readings = {pair: _find(ours, theirs, *pair) for pair in pairs}
    lacking = {pair: found.count(-1) for pair, found in readings.items()}
    (own, other), *rivals = [pair for pair in pairs if lacking[pair] == min(lacking.values())]
    positions, ids = readings[own, other], ours.ids[own]
    if lacking[own, other]:
        missing = [id_ for id_, position in zip(ids, positions, strict=True) if position < 0]
        message = _unmatched(ours, theirs, missing, theirs.ids.get(other, range(theirs.size)))
        if not skip or len(missing) == ours.size:
            raise InputError(message)
        warn(f"skipped {len(missing):,} of the candidates: {message}")
    if any(readings[pair] != positions for pair in rivals):
        fields = dict.fromkeys(pair[len(theirs.ids) > 1] for pair in [(own, other), *rivals])
        raise InputError(
            f"the ids of {ours.name} and {theirs.name} match by both "
            f"{' and '.join(map(repr, fields))}, which pair different items. "
            "Choose one with --id-field."
        )
    if not repeats:
        _refuse_two_spellings(ours, own)
    return positions


def _find(ours: Rows, theirs: Rows, own: str, other: str) -> list[int]:
    _refuse_two_spellings(theirs, other)
    return list(theirs.index(other).find(keys(ours.ids[own])))


def _refuse_two_spellings(rows: Rows, field: str) -> None:
    if len(index := rows.index(field)) < rows.size:
        row, first = next(pair for pair in enumerate(index.find()) if pair[0] != pair[1])
        raise spelled_twice(rows.name, rows.ids[field][first], rows.ids[field][row])


def _in_order(ours: Rows, theirs: Rows) -> range:
    if not ours.size - ours.padding <= theirs.size <= ours.size:
        hint = " If blank lines part groups of references, add --reference-groups."
        raise InputError(
            f"{ours.name}: {ours.size - ours.padding:,} captions, but {theirs.name}: "
            f"{theirs.size:,} items. Without ids they are paired in order, so give one candidate "
            "and one list of references (or one line in each file) for every item."
            + hint
            * (theirs.from_file and theirs.size > ours.size)
        )
    for side in (ours, theirs):
        ids, order = side.main_ids, range(side.size)
        if side.ids and list(ids) != list(order) and set(ids) == set(order):
            raise InputError(
                f"{side.name} have a shuffled index, so they could be paired by index or in "
                "order. Give both sides an index, or call .tolist() to pair them in order."
            )
    return range(theirs.size)


def _unmatched(ours: Rows, theirs: Rows, missing: list[Any], known: Sequence[Any]) -> str:
    if cause := likely_cause(missing, known[:200_000]):
        advice = (
            f"It looks as if {cause}. Spell the ids alike, choose others with --id-field, or take "
            r"the part that they share with --id-pattern, such as '0*(\d+)\.jpg'."
        )
    elif len(missing) == ours.size:
        advice = (
            "Check that both are of the same data set and split, or set --id-field or --id-pattern."
        )
    else:
        advice = "Remove those candidates, or give the references of their split."
    return (
        f"no references for {len(missing):,} of the {ours.size:,} ids in {ours.name}: "
        f"{examples(missing)}. The ids in {theirs.name} are {examples(known)}. {advice}"
    )


def to_batch(ours: Rows, theirs: Rows | None, columns: Sequence[str]) -> Batch:
    """Rows of one item each. `theirs` are their references, if those were apart."""
    values = ours.values if theirs is None else theirs.values | ours.values
    for name in columns:
        if name not in values:
            sides = [ours, theirs] if theirs else [ours]
            fields = ", ".join(side.fields for side in sides if side.fields)
            raise InputError(
                f"there is no field {name!r} in {' or '.join(side.name for side in sides)}. "
                + (f"The fields are {fields}." if fields else "Give records that have it.")
            )
    references = values[REFERENCES] if REFERENCES in values else [()] * ours.size
    check_references(references, ours.main_ids, (theirs or ours).name)
    extra = {name: values[name] for name in columns}
    beside = {name: theirs.values[name] for name in columns if theirs and name in theirs.values}
    return Batch(
        ours.main_ids,
        values[CANDIDATES],
        references,
        extra,
        reference_columns=beside,
        borrowed=[name for name in beside if name not in ours.values],
    )


def check_references(references: Sequence[Any], ids: Sequence[Any], name: str) -> None:
    """Refuse an item of a file that has too many."""
    if isinstance(references, Column) and (most := references.extremes[1]) > REFERENCES_PER_ITEM:
        raise InputError(
            f"{name}: item {show(ids[list(map(len, references)).index(most)])} has {most:,} "
            f"references, over the limit of {REFERENCES_PER_ITEM:,}. Check --id-field."
        )
