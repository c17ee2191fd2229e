"""Which fields identify the items.

An option wins, then the layout's own, then the known names. Other fields of text are kept as
spares, in case one of them turns out to hold the other side's ids.
"""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any, NamedTuple

from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.chunks import KEY, PAIRED, TWO_KEYS, VALUE, Role
from capscore.readers.ids import are_distinctive, show
from capscore.readers.layouts import Layout
from capscore.readers.names import plain
from capscore.readers.options import ROW_ORDER, field_names
from capscore.readers.samples import Lookup, Path, label, unnumbered
from capscore.readers.values import entries, is_sentence, most

# No id is longer. Text that is may be a picture in Base64.
_LONGEST_SPARE = 300


class IdFields(NamedTuple):
    """How an input's items are identified.

    Attributes:
        ways: By its label, each way to identify them, as the fields to join. There is none if the
            rows pair in order.
        doubt: If there is no way, but a field that could be one, the message that asks.
    """

    ways: dict[str, list[Path]]
    spare: list[Path]
    doubt: str = ""


class IdChooser:
    """Chooses among the fields of one input that are not `taken` for something else."""

    def __init__(self, lookup: Lookup, layout: Layout, role: Role, taken: Collection[Any]) -> None:
        self.lookup, self.layout, self.role, self.taken = lookup, layout, role, taken
        self.samples = samples = lookup.shown
        self.free = [
            field
            for field in samples
            if field not in (*taken, KEY, TWO_KEYS) and not samples.are_fractions(field)
        ]
        self.scalars = list(filter(samples.are_scalars, self.free))

    def choose(self, carried: Mapping[str, Path]) -> IdFields:
        for name in field_names(self.lookup.options.id_field):
            paths = [] if name == ROW_ORDER else self._called(name)
            if paths or name == ROW_ORDER:
                self.lookup.applied.add("id_field")
                # The option may have been meant for the other side, whose ids the key holds whole.
                spare = [(KEY,)] if len(paths) > 1 or paths == [(TWO_KEYS,)] else []
                return IdFields(_labelled([paths] if paths else []), self._usable_spares(spare))
        ways = self._of_layout() or [[(field,)] for field in self._by_name(carried)]
        spare = [(field,) for field in self.lookup.every if [(field,)] not in ways]
        return IdFields(_labelled(ways), self._usable_spares(spare), "" if ways else self._doubt())

    def _called(self, name: str) -> list[Path]:
        """The fields of a name such as `video+start`, if they are all here."""
        every = self.lookup.every
        parts = [name] if name in every else name.split("+")
        found = [self.lookup.called(part) for part in parts]
        if len(parts) == 2 and KEY in every and not found[0]:  # A mapping's keys have no name.
            if TWO_KEYS in every and not found[1]:
                return [(TWO_KEYS,)]
            inner = every.inside((VALUE,)).called(parts[1]) if VALUE in every else []
            found = [[(KEY,)], found[1] or [(VALUE, *path) for path in inner]]
        if not all(found):
            return []
        if any(len(paths) > 1 for paths in found):
            raise InputError(f"{self.lookup.raw.name}: {name!r} stands twice. Give it once.")
        return list(chain(*found))

    def _of_layout(self) -> list[list[Path]]:
        if KEY in self.samples:
            return []
        spelled = {plain(field): field for field in self.samples if self.samples[field]}
        ways = ([plain(part) for part in name.split("+")] for name in self.layout.ids)
        return [[(spelled[part],) for part in way] for way in ways if spelled.keys() >= set(way)]

    def _by_name(self, carried: Mapping[str, Path]) -> list[Any]:
        samples, scalars = self.samples, self.scalars
        if KEY in samples and self.lookup.raw.unit != "row":  # The keys may only number the rows.
            return [*(field for field in scalars if plain(field) in names.ITEM_ID), KEY]
        # Bytes, lists and records of images count only if nothing simpler identifies the items.
        known = (
            _with_an_ids_name([field for field in scalars if (field,) not in carried.values()])
            or _with_an_ids_name(scalars)
            or _with_an_ids_name(list(filter(samples.are_ids, self.free)))
        )
        filled = [field for field in known if samples[field]]
        if filled or (known and self.role in PAIRED):
            return filled or known
        if KEY in samples:
            return [KEY]
        others = self._possible_ids()
        return others if len(others) == 1 and plain(others[0]) in names.INDEX else []

    def _possible_ids(self) -> list[Any]:
        """The fields that could identify the items, whatever their names."""
        samples = self.samples
        inner = [
            label((field, inside))
            for field in self.free
            for inside in samples.inside((field,))
            if plain(inside) in names.ID
        ]

        def is_possible(field: Any) -> bool:
            if field in self.scalars or plain(field) in names.ID:
                return True
            return samples.are_ids(field) and all(len(entries(v)) == 1 for v in samples[field])

        unknown = [
            field
            for field in self.free
            if not (names.names_captions(field) or names.stem(field) in names.RATING)
        ]
        return inner + list(filter(is_possible, unknown))

    def _doubt(self) -> str:
        """Rows pair in order only if no field is left that could identify them."""
        possible = self._possible_ids() if self.role in PAIRED else []
        if not possible:
            return ""
        choices = " or ".join(map(show, possible[:8]))
        message = (
            f"no field is known to identify the items; could it be {choices}? Name it with "
            f"--id-field, or pair the rows in order with --id-field '{ROW_ORDER}'."
        )
        return str(self.lookup.error(message, "id_field"))

    def _usable_spares(self, paths: list[Path]) -> list[Path]:
        samples = self.lookup.every

        def is_usable(field: Any) -> bool:
            values = samples.get(field, [])
            short = (isinstance(v, str | int) and len(str(v)) <= _LONGEST_SPARE for v in values)
            if field in self.taken or not all(short) or not are_distinctive(values):
                return False
            if names.names_an_id(field):
                return True
            # A hidden field needs such a name, since it costs a join to read it.
            return field in self.samples and not most(map(is_sentence, samples.texts(field)))

        return [path for path in paths if is_usable(path[0])] if self.role in PAIRED else []


def _labelled(ways: list[list[Path]]) -> dict[str, list[Path]]:
    """pandas leaves the column of its index without a name."""
    return {"+".join(map(label, paths)) or "index": paths for paths in ways}


def _with_an_ids_name(fields: list[Any]) -> list[Any]:
    spelled = {field: plain(unnumbered(field)) for field in fields}
    known = [field for field in fields if spelled[field] in names.ITEM_ID]
    groups = (names.FILE_NAME,) if known else (names.GENERIC_ID, names.FILE_NAME)
    known += [field for group in groups for field in fields if spelled[field] in group]
    return known or [
        field
        for field, name in spelled.items()
        if name.endswith(names.ID_ENDINGS) and name not in names.CAPTION_ID
    ]
