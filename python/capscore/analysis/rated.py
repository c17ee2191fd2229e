"""Candidates beside what people made of them."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

from capscore._formatting import counted
from capscore.analysis.ratings import ratings_in, read_ratings
from capscore.batch import Batch
from capscore.engine.plan import Plan
from capscore.errors import InputError, collecting, warn
from capscore.readers import ReadOptions, are_files, find_files
from capscore.readers.ids import examples, show
from capscore.readers.options import DEFAULTS, field_names
from capscore.tasks.captions.aligning import Aligned, Entry, align
from capscore.tasks.task import Request

_NAME = "candidates"


class Sources(NamedTuple):
    """The inputs as the caller gave them, and where in those to look.

    Attributes:
        pair_fields: The fields of a pair's two candidates, if it has no list of them.
        fields: The other fields that the items must have.
    """

    candidates: Any
    references: Any
    ratings: Any
    rating_fields: Sequence[str]
    are_pairs: bool
    pair_fields: Sequence[str]
    fields: Sequence[str]
    read: ReadOptions | None


class Judged(NamedTuple):
    """A candidate or a pair: its item's position, its rows among the scored, and its ratings."""

    item: int
    rows: Sequence[int]
    ratings: list[float]


class Rated(NamedTuple):
    """The items, the candidates to score, and those of them that people judged."""

    aligned: Aligned
    batch: Batch
    judged: list[Judged]


def read_rated(plan: Plan, given: Sources) -> Rated:
    """Ratings that stand beside the candidates belong to their row.

    So an item may then have several candidates, and a candidate several rows.
    """
    rated = _pairs_in_fields(plan, given) if given.pair_fields else _read(plan, given)
    ids, judged = rated.aligned.items.ids, rated.judged
    if given.ratings is not None:
        ratings = given.ratings
        if isinstance(ids, range) and _share_an_index(given.candidates, ratings):
            ratings = ratings.reset_index(drop=True)
        by_item = read_ratings(ratings, given.rating_fields, ids, given.read)
        judged = [one._replace(ratings=by_item[one.item]) for one in judged]
    if given.are_pairs:
        _check_votes(judged, ids)
    return rated._replace(judged=_with_ratings(judged, ids))


def _share_an_index(first: Any, second: Any) -> bool:
    """Whether two pandas objects have their rows in step, as a frame and its column do."""
    return hasattr(first, "iloc") and hasattr(second, "iloc") and first.index.equals(second.index)


def _read(plan: Plan, given: Sources) -> Rated:
    """The candidates, with any ratings in their rows."""
    own_fields = given.rating_fields if given.ratings is None else ()
    options = {"several": "mean", "rated": True} if given.are_pairs or own_fields else {}
    if options and given.references is None:
        _check_rereadable(given.candidates)
    reading = copy(plan)
    reading.columns = (*plan.columns, *own_fields, *given.pair_fields)
    systems = {_NAME: [given.candidates]}
    request = Request(systems, given.references, read=given.read, fields=given.fields)
    aligned = _without_made_up_ids(align(reading, replace(request, options=options)))
    (entry,) = aligned.systems[_NAME]
    columns = {name: entry.batch.columns[name] for name in own_fields}
    by_row = ratings_in(columns, [f"item {show(id_)}" for id_ in entry.batch.ids])
    if given.are_pairs:
        return Rated(aligned, entry.batch, _pairs_in_rows(entry, by_row, aligned.items.ids))
    return Rated(aligned, *_each_candidate_once(entry, by_row))


def _check_rereadable(candidates: Any) -> None:
    files = find_files(candidates) if are_files(candidates, captions=True) else []
    if isinstance(candidates, Iterator) or any(file.piped for file in files):
        raise InputError(
            "candidates in this layout are read twice, which a pipe or an iterator cannot be. "
            "Give a file or a list."
        )


def _without_made_up_ids(aligned: Aligned) -> Aligned:
    """Items with several candidates are numbered to hold those together, but still go in order."""
    numbers = range(len(aligned.items))
    has_own_order = aligned.known is not None and not isinstance(aligned.known.ids, range)
    if has_own_order or list(aligned.items.ids) != list(numbers):
        return aligned
    return aligned._replace(items=replace(aligned.items, ids=numbers))


def _each_candidate_once(entry: Entry, by_row: list[list[float]]) -> tuple[Batch, list[Judged]]:
    judged: dict[tuple[int, str], Judged] = {}
    kept: list[int] = []
    for row, (item, text) in enumerate(zip(entry.owners, entry.batch.candidates, strict=True)):
        if (item, text) not in judged:
            judged[item, text] = Judged(item, [len(kept)], [])
            kept.append(row)
        judged[item, text].ratings.extend(by_row[row])
    return entry.batch.select(kept), list(judged.values())


def _pairs_in_rows(entry: Entry, by_row: list[list[float]], ids: Sequence[Any]) -> list[Judged]:
    judged = []
    for item, id_ in enumerate(ids):
        rows = entry.positions_of(item)
        if len(rows) != 2:
            raise _not_a_pair(id_, len(rows))
        if by_row[rows[0]] != by_row[rows[1]]:
            raise InputError(
                f"the two candidates of item {show(id_)} have different labels. Give the pair one: "
                "0 if people prefer the first, or 1 if the second."
            )
        judged.append(Judged(item, rows, by_row[rows[0]]))
    return judged


def _pairs_in_fields(plan: Plan, given: Sources) -> Rated:
    """Each field is read as the candidates, and then the two take turns."""

    def side(field: str) -> Rated:
        read = given.read or DEFAULTS
        read = replace(read, caption_field=(field, *field_names(read.caption_field)))
        return _read(plan, given._replace(are_pairs=False, read=read))

    _check_rereadable(given.candidates)
    first = side(given.pair_fields[0])
    with collecting():  # The remarks on the file have been made.
        second = side(given.pair_fields[1])
    ids = first.aligned.items.ids
    if list(second.aligned.items.ids) != list(ids):
        raise InputError(f"some rows have only one of {examples(given.pair_fields)}. Give both.")
    for own in first, second:
        if len(own.judged) > len(ids):
            extra = next(one for place, one in enumerate(own.judged) if one.item != place)
            rows = sum(one.item == extra.item for one in (*first.judged, *second.judged))
            raise _not_a_pair(ids[extra.item], rows)
    both = first.batch.select([row for row in range(len(ids)) for _ in range(2)])
    pairs = zip(first.batch.candidates, second.batch.candidates, strict=True)
    judged = [one._replace(rows=[2 * one.item, 2 * one.item + 1]) for one in first.judged]
    captions = [caption for pair in pairs for caption in pair]
    return Rated(first.aligned, replace(both, candidates=captions), judged)


def _not_a_pair(id_: Any, count: int) -> InputError:
    return InputError(
        f"accuracy is for pairs, but item {show(id_)} has {counted(count, 'candidate')}. Give each "
        "pair an id of its own, and its candidates in a list or in the two --pair-fields."
    )


def _check_votes(judged: Sequence[Judged], ids: Sequence[Any]) -> None:
    for one in judged:
        if odd := set(one.ratings) - {0, 0.5, 1}:
            raise InputError(
                f"item {show(ids[one.item])} has the label {min(odd):g}. Give 0 if people prefer "
                "the first candidate, 1 if the second, or 0.5 if neither."
            )


def _with_ratings(judged: list[Judged], ids: Sequence[Any]) -> list[Judged]:
    unrated = [ids[one.item] for one in judged if not one.ratings]
    if len(unrated) == len(judged):
        raise InputError("no item has a rating. Check --rating-field, and that the ids agree.")
    if unrated:
        warn(
            f"{len(unrated):,} of {len(judged):,} items have no rating ({examples(unrated)}). They "
            "are scored in one corpus with the others, and then left out."
        )
    return [one for one in judged if one.ratings]
