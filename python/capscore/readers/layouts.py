"""Choosing the fields that hold the ids, the candidates and the references."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.ids import examples, show
from capscore.readers.names import plain, stem
from capscore.readers.options import ReadOptions, field_names
from capscore.readers.table import KEY, VALUE, Record, Side, Table

Fields = tuple[Any, ...]

_SAMPLE = 50


class Layout(NamedTuple):
    """The meaning of a table's fields.

    Attributes:
        ids: Each way to identify an item, as the fields to join; none if rows pair in order.
        candidate: The candidate's field, unless only references are read.
        references: The references' fields, unless only candidates are read.
        partitions: Fields such as the split.
        options_used: The options that named fields of this table, and as `option=name` which.
    """

    ids: tuple[Fields, ...]
    candidate: Any
    references: Fields
    partitions: Fields
    options_used: frozenset[str]


def choose_layout(
    table: Table, records: Sequence[Record], side: Side, options: ReadOptions
) -> Layout:
    """The layout of `table`, judged by its first `records`."""
    return _Chooser(table, records, side, options).layout()


def numbered_like(field: Any, fields: Iterable[Any]) -> Fields:
    """The fields that differ from `field` at most by a number, as those of a wide table do."""
    return tuple(other for other in fields if other != VALUE and stem(other) == stem(field))


def inner_field(record: Record, options: ReadOptions) -> Any:
    """The one field with the text in a nested record, or None."""
    named = {plain(n) for n in field_names(options.reference_field, options.caption_field)}
    for group in (named, *names.NEUTRAL, names.CANDIDATE | names.REFERENCE):
        if found := [field for field in record if plain(field) in group]:
            return found[0] if len(found) == 1 else None
    return None


class _Chooser:
    def __init__(
        self, table: Table, records: Sequence[Record], side: Side, options: ReadOptions
    ) -> None:
        self.table, self.side, self.options = table, side, options
        self.sample = records[:_SAMPLE]
        every = dict.fromkeys(chain.from_iterable(records))
        self.fields = [f for f in every if f is not None and f not in table.hidden]
        self.own = [field for field in self.fields if field not in (KEY, VALUE)]
        self.used: set[str] = set()

    def layout(self) -> Layout:
        candidate, references = self._captions()
        partitions = tuple(field for field in self.own if plain(field) in names.PARTITION)
        if partitions and self.options.split is not None:
            self.used.add("split")
        ids = self._ids({candidate, *references, *partitions})
        return Layout(ids, candidate, references, partitions, frozenset(self.used))

    def _values(self, field: Any) -> list[Any]:
        values = (record.get(field) for record in self.sample)
        return [v for v in values if v is not None and (not isinstance(v, str) or v)]

    def _captions(self) -> tuple[Any, Fields]:
        if (
            VALUE in self.fields
            and self.side != "both"
            and (not self.own or VALUE in self.sample[0])
        ):
            self._note_inner(VALUE)
            return (VALUE, ()) if self.side == "candidates" else (None, (VALUE,))
        candidate = None
        references: Fields = ()
        if self.side != "candidates":
            references = self._named_references()
        if self.side != "references":
            candidate, *others = self._named("caption_field") or self._known(
                "candidates", "--caption-field", names.CANDIDATE, references
            )
            if others:
                raise self._several("candidates", "--caption-field", [candidate, *others])
        if self.side != "candidates" and not references:
            flag = "--reference-field" if self.side == "both" else "--caption-field"
            references = self._known("references", flag, names.REFERENCE, (candidate,))
        if candidate in references:
            raise self._several("candidates and the references", "--reference-field", references)
        for field in (candidate, *references[:1]):
            self._note_inner(field)
        return candidate, references

    def _named_references(self) -> Fields:
        given = list(filter(self._called, field_names(self.options.reference_field)))
        if found := tuple(dict.fromkeys(chain.from_iterable(map(self._called, given)))):
            self.used.update(["reference_field", *(f"reference_field={name}" for name in given)])
            return found
        # In a file that has both sides, `caption_field` is the candidate's.
        if self.side == "references" and not any(
            stem(field) in names.REFERENCE and self._is_text(field) for field in self.own
        ):
            found = self._named("caption_field")
            if found and names.suggests(found[0], names.CANDIDATE):
                return () if self._any_neutral() else found
        return found

    def _any_neutral(self) -> bool:
        return any(stem(field) in group for field in self.own for group in names.NEUTRAL)

    def _called(self, name: str) -> Fields:
        """The field of this name, or else the numbered fields of this name."""
        for matches in (
            lambda field: field == name,
            lambda field: plain(field) == plain(name) != "",
            lambda field: stem(field) == plain(name) != "",
        ):
            if found := tuple(filter(matches, self.own)):
                return found
        return ()

    def _named(self, option: str) -> Fields:
        for name in field_names(getattr(self.options, option)):
            if found := self._called(name):
                self.used.add(option)
                return found
        return ()

    def _note_inner(self, field: Any) -> None:
        """Count an option as used if it names a field of the records inside `field`."""
        for value in self._values(field)[:1]:
            inner = value[0] if isinstance(value, list | tuple) and value else value
            for option in ("caption_field", "reference_field") if isinstance(inner, dict) else ():
                for name in field_names(getattr(self.options, option)):
                    if plain(name) in map(plain, inner):
                        self.used.update((option, f"{option}={name}"))

    def _is_text(self, field: Any) -> bool:
        """False for a field of numbers, such as a `ref` that counts the references."""
        values = self._values(field)
        return not values or not all(
            isinstance(v, int) or (isinstance(v, str) and re.fullmatch(r"[\d.]+", v))
            for v in values
        )

    def _is_prose(self, field: Any) -> bool:
        firsts = (v[0] if isinstance(v, list) and v else v for v in self._values(field))
        return any(isinstance(first, str) and " " in first for first in firsts)

    def _known(self, what: str, flag: str, sided: frozenset[str], taken: Fields) -> Fields:
        """The fields with one of the `sided` names, or else with a name that both sides use."""
        free = [field for field in self.own if field not in taken and stem(field) in names.CAPTION]
        # Beside "pred_text", a field called "caption" is likely to hold the other side.
        rivals = [
            field
            for field in self.own
            if field not in taken and names.suggests(field, sided) and self._is_prose(field)
        ]
        for group in (sided, *names.NEUTRAL):
            found = [field for field in free if stem(field) in group]
            if len(free) > 1:
                found = list(filter(self._is_text, found))
            if found and group is not sided:
                found += rivals
            if len(set(map(stem, found))) > 1:
                raise self._several(what, flag, found)
            if found:
                return tuple(found)
        if self.side == "both" and (what == "references" or not self.own):
            raise InputError(
                f"{self.table.name} holds no references beside its captions. Give the references' "
                "file after it, or name their field with --reference-field."
            )
        swapped = free and self.side != "both"
        raise InputError(
            f"{self.table.name}: no field is known to hold the {what}; the fields are "
            f"{examples(self.own, 12) or 'missing'}. Name it with {flag}"
            + (", or check that the candidates come before the references." if swapped else ".")
        )

    def _several(self, what: str, flag: str, fields: Iterable[Any]) -> InputError:
        advice = f"Choose with {flag}."
        if self.side == "both":
            advice = "Give the references' file too, or set --caption-field and --reference-field."
        return InputError(
            f"{self.table.name}: the {what} could be in any of {examples(fields, 12)}. {advice}"
        )

    def _ids(self, taken: set[Any]) -> tuple[Fields, ...]:
        for name in field_names(self.options.id_field):
            if name == names.ROW_ORDER:
                self.used.add("id_field")
                return ()
            parts = [self._called(name)[:1]] if name in self.own else []
            parts = parts or [self._called(part)[:1] for part in name.split("+")]
            if all(parts):
                self.used.add("id_field")
                return (tuple(chain.from_iterable(parts)),)
            if name == KEY[0] and KEY in self.fields:
                self.used.add("id_field")
                return ((KEY,),)
        free = [
            field
            for field in self.own
            if field not in taken
            and not any(isinstance(v, dict | list | bytes) for v in self._values(field))
        ]
        if KEY in self.fields:  # The keys may only number the rows, as pandas' do.
            return (*((field,) for field in free if plain(field) in names.ITEM_ID), (KEY,))
        spelled = {plain(field): field for field in free}
        for signs, parts_ in names.COMPOSITE_IDS:
            if signs <= set(map(plain, self.own)) and set(parts_) <= set(spelled):
                return (tuple(spelled[part] for part in parts_),)
        known = [field for field in free if plain(field) in names.ITEM_ID]
        groups = (names.FILE_NAME,) if known else (names.GENERIC_ID, names.FILE_NAME)
        known += [field for group in groups for field in free if plain(field) in group]
        known = known or [
            field
            for field in free
            if plain(field).endswith(names.ID_ENDINGS) and plain(field) not in names.CAPTION_ID
        ]
        known = [field for field in known if self._values(field)] or known
        if known:
            return tuple((field,) for field in known)
        free = [field for field in free if stem(field) not in names.CAPTION]
        if len(free) == 1 and plain(free[0]) in ("", "unnamed0", "index", "idx", "indexlevel0"):
            return ((free[0],),)
        if free and self.side != "both":
            raise InputError(
                f"{self.table.name}: no field is known to identify the items; could it be "
                f"{' or '.join(map(show, free[:8]))}? Name it with --id-field, or pair the rows "
                f"in order with --id-field '{names.ROW_ORDER}'."
            )
        return ()
