"""The one join of candidates with references, for every task."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from capscore._native import Column
from capscore.errors import InputError, warn
from capscore.readers.ids import (
    are_distinctive,
    canonical,
    comparable,
    examples,
    likely_cause,
    pattern_that_pairs,
    refuse_two_spellings,
)
from capscore.readers.items import SPARE_ID, THE_CANDIDATES, THE_REFERENCES, Items
from capscore.readers.mixups import check_same_order
from capscore.readers.names import GENERIC_ID, plain
from capscore.readers.options import ROW_ORDER
from capscore.readers.repeats import choice_of_ids, ways_agree

_MOST_IDS_FOR_A_HINT = 200_000
_IDS_FOR_A_GLANCE = 100


class Link(NamedTuple):
    """The field of each side by which they are joined. A side without ids has ""."""

    candidates: str
    references: str


def pair_ids(
    candidates: Sequence[Any],
    references: Sequence[Any],
    *,
    names: tuple[str, str] = (THE_CANDIDATES, THE_REFERENCES),
    allow_missing: bool = False,
) -> list[int]:
    """For each of the candidates' ids, its position among the references' ids.

    Ids are compared in their one spelling, and each must stand once on its side. An id that the
    references lack is an error; with `allow_missing` it gets -1, unless they lack all. `names` are
    what messages call the two sides.
    """
    sides = []
    for name, ids in zip(names, (list(candidates), list(references)), strict=True):
        if not ids:
            raise InputError(f"there are no items in {name}. Give at least one.")
        refuse_two_spellings(name, ids)
        sides.append(Items(name, len(ids), {"id": ids}, {}))
    link = Link("id", "id")
    positions = list(_find(sides[0], sides[1], link))
    missing = [id_ for id_, at in zip(sides[0].main_ids, positions, strict=True) if at < 0]
    if len(missing) == len(positions) or (missing and not allow_missing):
        raise InputError(_unmatched(sides[0], sides[1], link, missing))
    return positions


def _find(candidates: Items, references: Items, link: Link) -> Column:
    wanted = comparable(candidates.ids_in(link.candidates))
    return references.index(link.references).find(wanted)


def choose_link(candidates: Items, references: Items) -> Link:
    """The fields that join two inputs, in which an id may still stand several times.

    Those with the name of an id come first. Where they leave a choice or match nothing, it is the
    one field of text that holds the other side's ids.
    """
    links = [Link(*fields) for fields in product(candidates.ids, references.ids)]
    if len(links) == 1 and _is_the_only_link(candidates, references):
        return links[0]
    undecided = [side for side in (candidates, references) if not ways_agree(side)]
    found = {link: _find(candidates, references, link) for link in links}
    # An item answers to any of its names, unless the two sides share the name of one.
    shared = [one for one in links if plain(one[0]) == plain(one[1]) not in GENERIC_ID] or links
    if not undecided and any(max(found[link]) >= 0 for link in shared):
        weighed = _with_rivals(shared, links, candidates)
        return _best_link(candidates, references, {link: found[link] for link in weighed})
    link = _link_by_text(candidates, references, found)
    if link:
        return link
    if undecided:
        raise choice_of_ids(undecided[0])
    for side in candidates, references:
        if side.notes.id_doubt:
            raise InputError(side.notes.id_doubt)
    if shared:
        return shared[0]  # It finds nothing, which `locate` puts into words.
    return Link(next(iter(candidates.ids), ""), next(iter(references.ids), ""))


def _with_rivals(shared: list[Link], links: list[Link], candidates: Items) -> list[Link]:
    """The links by a shared name and, if those are small numbers, the links by distinctive ids.

    Numbers under one name may only count each file's rows, which the other links then show.
    """
    rivals = [one for one in links if are_distinctive(candidates.ids_in(one.candidates))]
    return shared if set(shared) & set(rivals) else [*shared, *rivals]


def _is_the_only_link(candidates: Items, references: Items) -> bool:
    """For sides with one way each: whether there are no spares, or that way finds something."""
    if not (candidates.spare_ids or references.spare_ids):
        return True
    first = comparable(candidates.main_ids[:_IDS_FOR_A_GLANCE])
    return bool(max(references.index().find(first)) >= 0)


def _best_link(candidates: Items, references: Items, found: dict[Link, Column]) -> Link:
    lacking = {link: list(positions).count(-1) for link, positions in found.items()}
    best, *rivals = [link for link in found if lacking[link] == min(lacking.values())]
    if any(found[link] != found[best] for link in rivals):
        side = 1 if len(references.ids) > 1 else 0
        fields = dict.fromkeys(link[side] for link in (best, *rivals))
        raise InputError(
            f"the ids of {candidates.name} and {references.name} match by both "
            f"{' and '.join(map(repr, fields))}, which pair different items. "
            "Choose one with --id-field."
        )
    return best


def _link_by_text(candidates: Items, references: Items, found: dict[Link, Column]) -> Link | None:
    """The one link that finds most candidates, unless it does so by small integers."""
    spare = [
        *product(candidates.ids, _without_gaps(references)),
        *product(_without_gaps(candidates), references.ids),
    ]
    found = found | {Link(*one): _find(candidates, references, Link(*one)) for one in spare}
    holding = [link for link in found if 2 * list(found[link]).count(-1) < candidates.size]

    def reading(link: Link) -> tuple[Any, ...]:
        counts = len(candidates.index(link.candidates)), len(references.index(link.references))
        return found[link], counts

    if any(reading(link) != reading(holding[0]) for link in holding[1:]):
        return None
    return next((one for one in holding if are_distinctive(candidates.ids_in(one[0]))), None)


def _without_gaps(items: Items) -> list[str]:
    spares = items.spare_ids
    return [key for key in spares if all(id_ not in (None, "") for id_ in items.values[key])]


def identified_by(items: Items, field: str) -> Items:
    """The items with just the ways to identify them that agree with this one."""
    if field.startswith(SPARE_ID):
        ids = {field: items.ids_in(field)}
    elif not ways_agree(items):
        ids = {field: items.ids[field]}
    else:
        return items
    values = {key: column for key, column in items.values.items() if key != field}
    return replace(items, ids=ids, values=values)


def locate(candidates: Items, references: Items, link: Link, *, skip: bool) -> Sequence[int]:
    """For each candidate, the position of its references, or -1 if it is to be left out."""
    sides = candidates, references
    if not all(link) and all(side.notes.may_pair_in_order or not side.ids for side in sides):
        return _in_order(candidates, references)
    if not candidates.ids or (not link.references and any(side.from_file for side in sides)):
        keyed, without = sides if candidates.ids else sides[::-1]
        raise InputError(
            f"there are ids in {keyed.name} ({examples(keyed.main_ids)}) but none in "
            f"{without.name}, so they cannot be paired. Give ids on both sides, or pair a file's "
            f"rows in order with --id-field '{ROW_ORDER}'."
            + (" If each line starts with an id, add --id-field 1." if without.from_file else "")
        )
    if len(references.index(link.references)) < references.size:
        field = link.references.removeprefix(SPARE_ID)
        raise InputError(
            f"the ids of {candidates.name} are in the field {field!r} of {references.name}, which "
            f"several items there share. Read the references with --id-field {field!r}."
        )
    positions = list(_find(candidates, references, link))
    if -1 in positions:
        _judge_missing(candidates, references, link, positions, skip)
    return positions


def _judge_missing(
    candidates: Items, references: Items, link: Link, positions: list[int], skip: bool
) -> None:
    ids = candidates.ids_in(link.candidates)
    missing = [id_ for id_, position in zip(ids, positions, strict=True) if position < 0]
    flagged = [id_ for id_ in missing if canonical(id_) in references.notes.flagged_ids]
    unknown = [id_ for id_ in missing if canonical(id_) not in references.notes.flagged_ids]
    if unknown:
        message = _unmatched(candidates, references, link, unknown)
        message += _option_for_unmatched(candidates, references, link)
        if not skip or len(missing) == candidates.size:
            raise InputError(message)
        warn(f"skipped {len(unknown):,} of the candidates: {message}")
    if flagged:
        message = (
            f"{references.name}: every reference of {len(flagged):,} of the items "
            f"({examples(flagged)}) is flagged as canned or rejected"
        )
        if len(missing) == candidates.size:
            raise InputError(f"{message}, so there is nothing to score. Give other items.")
        warn(f"{message}, so their candidates are left out.")


def _unmatched(candidates: Items, references: Items, link: Link, missing: list[Any]) -> str:
    known = references.ids_in(link.references)
    cause = likely_cause(missing, known[:_MOST_IDS_FOR_A_HINT])
    if cause:
        advice = f"It looks as if {cause}. Spell the ids alike."
    elif len(missing) == candidates.size:
        advice = "Check that both are of the same data set and split."
    else:
        advice = "Remove those candidates, or give the references of their split."
    return (
        f"no references for {len(missing):,} of the {candidates.size:,} ids in {candidates.name}: "
        f"{examples(missing)}. The ids in {references.name} are {examples(known)}. {advice}"
    )


def _option_for_unmatched(candidates: Items, references: Items, link: Link) -> str:
    """A pattern is advised only after it has been tried."""
    wanted, known = candidates.ids_in(link.candidates), references.ids_in(link.references)
    if max(len(wanted), len(known)) <= _MOST_IDS_FOR_A_HINT:
        pattern = pattern_that_pairs(wanted, known)
        if pattern:
            return f" If they name the same items, --id-pattern '{pattern}' pairs them all."
    if candidates.notes.both_sides and references.notes.both_sides:
        return " If both files are shards, give one pattern for them in quotes."
    if max(_find(candidates, references, link)) < 0:
        return " If other fields hold the ids, name them with --id-field."
    return ""


def _in_order(candidates: Items, references: Items) -> range:
    count = candidates.size - candidates.padding
    if not count <= references.size <= candidates.size:
        hint = ""
        if references.notes.shards:
            hint = (
                " The files of a folder or pattern follow each other, so look for a missing one. "
                "Files that each hold a reference for every item must be named one by one."
            )
        elif references.from_file and references.size > candidates.size:
            hint = " If blank lines part groups of references, add --reference-groups."
        raise InputError(
            f"{candidates.name}: {count:,} captions, but {references.name}: {references.size:,} "
            "items. Without ids they are paired in order, so give one candidate and one list of "
            f"references (or one line in each file) for every item.{hint}"
        )
    check_same_order(candidates, references)
    for side in candidates, references:
        ids, order = side.main_ids, range(side.size)
        if side.ids and list(ids) != list(order) and set(ids) == set(order):
            raise InputError(
                f"{side.name} have a shuffled index, so they could be paired by index or in "
                "order. Give both sides an index, or call .tolist() to pair them in order."
            )
    return range(references.size)
