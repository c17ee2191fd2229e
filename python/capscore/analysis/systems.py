"""Several systems' candidates: named, lined up item by item, and measured."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from capscore._native import Corpus, Rows
from capscore.engine import Aggregator, NamingItems, Plan, Prepared
from capscore.engine.checks import Unused, review
from capscore.errors import InputError
from capscore.readers import Candidates, ReadOptions, ReferenceSet
from capscore.readers.ids import examples, show
from capscore.readers.items import check_applied
from capscore.readers.matching import locate
from capscore.readers.memory import read_candidates
from capscore.readers.options import DEFAULTS, FilePath
from capscore.result import Result

Systems: TypeAlias = FilePath | Mapping[str, Candidates] | Sequence[Candidates]

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


class System(NamedTuple):
    """One system's captions, and what the metrics made of them."""

    captions: list[str]
    encoded: list[Corpus]
    statistics: list[Rows]
    result: Result


class Lineup(NamedTuple):
    """Systems by name, the baseline first, all in the order of `ids`.

    `positions` says where each item is in the reference set.
    """

    ids: list[Any]
    positions: list[int]
    prepared: Prepared
    systems: dict[str, System]


def name_systems(systems: Systems) -> dict[str, Candidates]:
    """Each system's candidates under a name of its own."""
    if isinstance(systems, str | os.PathLike):
        systems = [systems]
    if not isinstance(systems, Iterable) or not (given := list(_values(systems))):
        raise InputError("no systems were given. Give a mapping from names to candidates.")
    if len(given) > 1 and all(map(_is_caption, given)):
        raise InputError(
            f"{show(given[0])} is a caption, not a system or a file. For one system, give "
            "{'its name': candidates}."
        )
    names = list(map(str, systems)) if isinstance(systems, Mapping) else _default_names(given)
    return dict(zip(distinct(names), given, strict=True))


def _values(systems: Iterable[Any]) -> Iterable[Any]:
    return systems.values() if isinstance(systems, Mapping) else systems


def _is_caption(value: object) -> bool:
    if not isinstance(value, str) or os.path.exists(value):
        return False
    return " " in value and not os.path.splitext(value)[1][1:].isalnum()


def _default_names(systems: Sequence[Candidates]) -> list[str]:
    """The shortest ends of the files' paths that tell different files apart."""
    paths = {
        place: Path(os.path.abspath(system))
        for place, system in enumerate(systems)
        if isinstance(system, str | os.PathLike)
    }
    spellings = {path: _spellings(path) for path in paths.values()}
    uses = Counter(name for names in spellings.values() for name in set(names))
    shortest = {
        path: next((name for name in names if uses[name] == 1), str(path))
        for path, names in spellings.items()
    }
    return [
        shortest[paths[place]] if place in paths else f"system {place}" if place else "baseline"
        for place in range(len(systems))
    ]


def _spellings(path: Path) -> list[str]:
    stem = Path(path.stem).stem if path.suffix in _COMPRESSED else path.stem
    folders = path.parts[1:-1]
    longer = ("/".join([*folders[-depth:], stem]) for depth in range(1, len(folders) + 1))
    return [stem, path.name, *longer]


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after those that repeat."""
    taken: list[str] = []
    for name in names:
        spelled, number = name, 1
        while spelled in taken:
            number += 1
            spelled = f"{name} ({number})"
        taken.append(spelled)
    return taken


def line_up(
    plan: Plan, systems: Systems, references: ReferenceSet, read: ReadOptions | None, common: bool
) -> Lineup:
    """Score the systems on the same items, taken in the references' order.

    That order makes resampling independent of how each file is sorted, and of which is first.
    """
    entries = _matched(name_systems(systems), references, read or DEFAULTS)
    positions = _shared_positions(entries, common)
    baseline = next(iter(entries.values()))
    ids = [baseline[position][0] for position in positions]
    unused = len(references.ids) - len(ids)
    # What `common` leaves out is left out on purpose, and needs no warning.
    unclaimed = len(references.ids) - len(set().union(*entries.values()))

    with NamingItems(ids, references.name):
        prepared = Prepared.of(plan, [references.captions[position] for position in positions], ids)
    measured = {}
    for name, own in entries.items():
        ordered = [own[position][1] for position in positions]
        with NamingItems(ids, source := f"system {name!r}"):
            encoded = prepared.encode(ordered, ids)
            review(prepared, encoded, None, Unused(unclaimed), source)
            statistics = prepared.statistics(encoded)
        result = Aggregator(plan).add(statistics).result(ids, unused)
        measured[name] = System(ordered, encoded, statistics, result)
    return Lineup(ids, positions, prepared, measured)


def _matched(
    systems: dict[str, Candidates], references: ReferenceSet, options: ReadOptions
) -> dict[str, dict[int, tuple[Any, str]]]:
    """Each system's ids and captions, by the position of their references."""
    sources, entries = [], {}
    for name, candidates in systems.items():
        try:
            sources.append(source := read_candidates(candidates, options, repeats=False))
            positions = locate(source, references, repeats=False)
        except InputError as error:
            if isinstance(candidates, str | os.PathLike):
                raise
            raise InputError(f"system {name!r}: {error}") from None
        rows = zip(source.ids, source.captions, strict=True)
        entries[name] = dict(zip(positions, rows, strict=True))
    check_applied(options, *sources, references)  # One system with the field is enough.
    return entries


def _shared_positions(entries: dict[str, dict[int, tuple[Any, str]]], common: bool) -> list[int]:
    shared = set.intersection(*map(set, entries.values()))
    if not shared:
        raise InputError(
            f"no item has a candidate from each of {', '.join(map(repr, entries))}. Check that "
            "all are of the same data set and split."
        )
    for name, own in entries.items():
        if len(own) > len(shared) and not common:
            other, lacking = next(
                (other, lacking)
                for other, theirs in entries.items()
                if (lacking := [id_ for place, (id_, _) in own.items() if place not in theirs])
            )
            raise InputError(
                f"{other!r} has no candidate for {len(lacking):,} of the {len(own):,} items of "
                f"{name!r}: {examples(lacking)}. Systems are compared item by item. Add those "
                f"candidates, or use only the {len(shared):,} items that all systems have, with "
                "--common (common=True in Python)."
            )
    return sorted(shared)
