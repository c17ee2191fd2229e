"""Choosing the fields that hold the captions, the ids and whatever else was asked for."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.caption_fields import CaptionChooser, CaptionFields
from capscore.readers.chunks import PAIRED, RawInput, Role
from capscore.readers.id_fields import IdChooser, IdFields
from capscore.readers.layouts import find_layout
from capscore.readers.names import plain
from capscore.readers.options import ReadOptions, field_names
from capscore.readers.samples import Lookup, Path, Samples


class Filter(NamedTuple):
    """Keeps the rows that have one of some values in one of some fields.

    Attributes:
        values: Each value without case, and the `split` option that asked for it.
    """

    fields: list[Path]
    values: dict[str, str]


class Choice(NamedTuple):
    """The meaning of an input's fields.

    Attributes:
        both_sides: If an input that is read for one side holds both, the fields of those.
        partitions: Fields such as the split, in which the rows of an item must agree.
        filters: What `split` asks for. A row must pass them all.
        carried: Those of the other fields asked for that are here, by the name given.
        flags: Fields that mark references as unfit.
        applied: The options that named fields of this input, and as `option=name` which.
    """

    captions: CaptionFields
    both_sides: CaptionFields | None
    ids: IdFields
    partitions: list[Path]
    filters: list[Filter]
    carried: dict[str, Path]
    flags: list[Path]
    applied: frozenset[str]

    @property
    def needed(self) -> dict[Any, bool]:
        """As `RawInput.needed`."""
        paths = chain(
            self.captions.paths,
            self.both_sides.paths if self.both_sides else (),
            *self.ids.ways.values(),
            self.ids.spare,
            self.partitions,
            *(one.fields for one in self.filters),
            self.flags,
        )
        return {path[0]: False for path in paths} | {p[0]: True for p in self.carried.values()}

    def extends(self, old: "Choice") -> bool:
        """Whether rows that were read by the `old` choice would be read alike by this."""
        return (
            (self.ids.ways, self.filters) == (old.ids.ways, old.filters)
            and self.captions.candidate == old.captions.candidate
            and set(self.captions.references) >= set(old.captions.references)
        )


def choose_fields(
    raw: RawInput, samples: Samples, role: Role, options: ReadOptions, columns: Sequence[str]
) -> Choice:
    """Settle what each field of an input is, or stop with the option that would settle it."""
    lookup = Lookup(raw, samples, options)
    layout = find_layout(lookup.shown, raw.path.rpartition(".")[2])
    captions = CaptionChooser(lookup, layout, role).choose()
    partitions: list[Path] = [(field,) for field in lookup.shown if plain(field) in names.PARTITION]
    filters = _filters(lookup)
    asked_for = {name: lookup.called(name) for name in columns}
    carried = {name: paths[0] for name, paths in asked_for.items() if paths}
    taken = chain(captions.paths, partitions, *(one.fields for one in filters))
    ids = IdChooser(lookup, layout, role, {path[0] for path in taken}).choose(carried)
    both_sides = None
    has_others = any(names.names_captions(f) for f in lookup.shown if (f,) not in captions.paths)
    if role in PAIRED and (has_others or options.reference_field):
        with suppress(InputError):
            both_sides = CaptionChooser(Lookup(raw, samples, options), layout, "both").choose()
    flags = _flags(samples, captions.references)
    return Choice(
        captions, both_sides, ids, partitions, filters, carried, flags, frozenset(lookup.applied)
    )


def _filters(lookup: Lookup) -> list[Filter]:
    """One for the bare names of splits, and one for each field that is named before a `=`."""
    filters: dict[tuple[Path, ...], dict[str, str]] = {}
    for split in field_names(lookup.options.split):
        field, equals, value = split.partition("=")
        if equals:
            fields = lookup.called(field)
        else:
            value = split
            fields = _among(lookup.every, names.PARTITION) or _among(lookup.every, names.SUBSET)
        if fields:
            lookup.applied.add("split")
            filters.setdefault(tuple(fields), {})[value.casefold()] = split
    return [Filter(list(fields), values) for fields, values in filters.items()]


def _among(samples: Samples, group: frozenset[str]) -> list[Path]:
    return [(field,) for field in samples if plain(field) in group]


def _flags(samples: Samples, references: list[Path]) -> list[Path]:
    """VizWiz's flags stand beside the caption: in its row, or in its record of a list."""
    if not references or len(references[0]) > 2:
        return []
    outer = references[0][:-1]
    beside = samples.inside(outer) if outer else samples
    return [(*outer, flag) for flag in names.FLAGS if flag in beside]
