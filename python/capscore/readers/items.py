"""Candidates and references, read and paired."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from capscore.errors import InputError
from capscore.readers import memory
from capscore.readers.matching import locate
from capscore.readers.options import DEFAULTS, Candidates, ReadOptions, References, field_names
from capscore.readers.sources import CANDIDATES, REFERENCES, ReferenceSet, Source

_FIELD_OPTIONS = ("id_field", "caption_field", "reference_field", "split")


class Items(NamedTuple):
    """What is scored, in the candidates' order.

    `unused` counts the items of the references that have no candidate.
    """

    ids: Sequence[Any]
    candidates: Sequence[str]
    references: Sequence[Sequence[str]]
    unused: int = 0
    candidates_name: str = CANDIDATES
    references_name: str = REFERENCES


def load_items(
    candidates: Candidates, references: References | None, options: ReadOptions | None = None
) -> Items:
    """Read both sides and pair them. Without `references`, `candidates` holds both."""
    options = options or DEFAULTS
    if (
        type(candidates) is dict
        and type(references) is dict
        and options is DEFAULTS
        and (items := _from_plain_mappings(candidates, references))
    ):
        return items
    if references is None:
        ours, theirs = memory.read_both(candidates, options)
    else:
        if hasattr(candidates, "iloc"):
            candidates, references = memory.without_repeating_index(candidates, references)
        ours = memory.read_candidates(candidates, options, repeats=False)
        theirs = memory.read_references(references, options)
    if options is not DEFAULTS:
        check_applied(options, ours, theirs)
    positions = locate(ours, theirs, repeats=False)
    captions = theirs.captions
    if not isinstance(positions, range):
        captions = list(map(captions.__getitem__, positions))
    unused = len(theirs.ids) - len(positions)
    return Items(ours.ids, ours.captions, captions, unused, ours.name, theirs.name)


def load_references(
    references: References, options: ReadOptions | None = None, *, columns: Sequence[str] = ()
) -> ReferenceSet:
    """Read references, to be matched with any number of sets of candidates."""
    options = options or DEFAULTS
    found = memory.read_references(references, options)
    check_applied(options, found, names=("reference_field", "split"))
    return found


def match_candidates(
    candidates: Candidates,
    reference_set: ReferenceSet,
    options: ReadOptions | None = None,
    repeats: bool = False,
) -> tuple[Sequence[Any], Sequence[str], Sequence[int]]:
    """The candidates' ids, their captions, and where in `reference_set` their references are.

    With `repeats`, an id may have several candidates, each of which becomes a row.
    """
    options = options or DEFAULTS
    source = memory.read_candidates(candidates, options, repeats=repeats)
    if options is not DEFAULTS:
        check_applied(options, source, reference_set)
    return source.ids, source.captions, locate(source, reference_set, repeats=repeats)


def _from_plain_mappings(candidates: dict[Any, Any], references: dict[Any, Any]) -> Items | None:
    """The commonest keyed call, without building an index: None if it is any other."""
    captions = list(candidates.values())
    lists: list[Any] = list(map(references.get, candidates))
    if not captions or type(captions[0]) is not str or set(map(type, lists)) != {list}:
        return None
    if not lists[0] or type(lists[0][0]) is not str:
        return None
    return Items(list(candidates), captions, lists, len(references) - len(lists))


def check_applied(
    options: ReadOptions, *sources: Source, names: Sequence[str] = _FIELD_OPTIONS
) -> None:
    """Refuse an option that changed nothing, which is probably misspelled."""
    for option in names:
        value = getattr(options, option)
        # Every reference field adds references; the other options' names are alternatives.
        marks = {option: value} if value else {}
        if option == "reference_field":
            marks = {f"{option}={name}": name for name in field_names(value)}
        for mark, given in marks.items():
            if not any(mark in source.options_used for source in sources):
                where = " or ".join(dict.fromkeys(source.name for source in sources))
                raise InputError(
                    f"--{option.replace('_', '-')} is {given!r}, but there is no such field in "
                    f"{where}. Correct it or leave it out."
                )
