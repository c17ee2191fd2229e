"""Choosing the fields that hold the ids, the candidates and the references."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.ids import examples, show
from capscore.readers.names import plain, stem, suggests
from capscore.readers.options import ReadOptions, field_names
from capscore.readers.table import KEY, PAIRED, SAMPLE, VALUE, Side, Table
from capscore.readers.values import Fault, as_id, entries

# A field, and those inside it that lead to a value.
Path = tuple[Any, ...]


class Layout(NamedTuple):
    """The meaning of a table's fields.

    Attributes:
        ids: Each way to identify an item, as the fields to join; none if rows pair in order.
        candidate: One field, unless only references are read.
        partitions: Fields such as the split, in which the rows of an item must agree.
        split: The fields that `split` looks at.
        columns: Those of the other fields asked for that are here.
        flags: Fields that mark references as unfit.
        used: The options that named fields of this table, and as `option=name` which.
    """

    ids: dict[str, list[Path]]
    candidate: list[Path]
    references: list[Path]
    partitions: list[Path]
    split: list[Path]
    columns: dict[str, Path]
    flags: list[Path]
    used: set[str]

    @property
    def needed(self) -> dict[Any, bool]:
        """As `Table.needed`."""
        texts = (self.candidate, self.references, self.partitions, self.split, self.flags)
        found = {path[0]: False for path in chain(*self.ids.values(), *texts)}
        return found | {path[0]: True for path in self.columns.values()}

    def extends(self, old: "Layout") -> bool:
        """Whether rows that were read by the `old` layout would be read alike by this."""
        same = (self.ids, self.candidate, self.split) == (old.ids, old.candidate, old.split)
        return same and set(old.references) <= set(self.references)


def label(path: Path) -> str:
    """A field as an option would name it."""
    return ".".join(str(field).strip("()") for field in path)


class Fields(dict[Any, list[Any]]):
    """The first values of each field of a table, or of the records inside a field."""

    def inside(self, path: Path) -> "Fields":
        """The fields of the records at `path`, if that is what most of its values are."""
        values = list(chain.from_iterable(map(entries, self[path[0]])))[: 4 * SAMPLE]
        records = [value for value in values if isinstance(value, dict)]
        inner = Fields()
        for record in records if 2 * len(records) > len(values) else ():
            for field, value in record.items():
                inner.setdefault(field, []).extend([] if value is None else [value])
        return inner.inside(path[1:]) if path[1:] else inner

    def called(self, name: str) -> list[Path]:
        """The field of this name, or the numbered fields of this name, or else those of a path."""
        for spell in (_unnumbered, lambda field: plain(_unnumbered(field)), plain, stem):
            wanted = name if spell is _unnumbered else plain(name) or None
            if found := [(f,) for f in self if f != VALUE and (f == name or spell(f) == wanted)]:
                return found
        for dot in re.finditer(r"\.", name):
            for outer in self.called(name[: dot.start()])[:1]:
                if found := self.inside(outer).called(name[dot.end() :]):
                    return [outer + path for path in found]
        return []

    def texts(self, field: Any) -> list[str]:
        firsts = chain.from_iterable(entries(value)[:1] for value in self[field])
        found = (
            [one[key] for key in _among(one, names.CAPTION)] if isinstance(one, dict) else [one]
            for one in firsts
        )
        return [text for text in chain.from_iterable(found) if isinstance(text, str)]

    def are_numbers(self, field: Any) -> bool:
        """As for a `ref` that counts the references."""
        return bool(self[field]) and all(re.fullmatch(r"[\d.]+", str(v)) for v in self[field])

    def are_fractions(self, field: Any) -> bool:
        """As for a score, unless its name says that it is an id."""
        fractions = (re.fullmatch(r"-?\d*\.\d*[1-9]\d*", str(v)[:30]) for v in self[field][:9])
        return not plain(field).endswith("id") and any(fractions)

    def are_sentences(self, field: Any) -> bool:
        """Whether a field holds text that could be captions, whatever its name."""
        texts = self.texts(field)
        long = sum(len(t.split()) > 2 or (len(t) > 5 and min(t) > "\u0e00") for t in texts)
        return 2 * long > len(texts) and (len(texts) == 1 or len(set(texts)) > 1)

    def are_ids(self, field: Any) -> bool:
        try:
            return bool(list(map(as_id, self[field])))
        except Fault:
            return False

    def listed(self) -> str:
        """The fields, with some of those inside them, for a message."""
        paths = [[(f, inner) for inner in self.inside((f,))][:3] or [(f,)] for f in list(self)[:20]]
        return examples(map(label, chain.from_iterable(paths)), 20) or "missing"


class Chooser:
    """Finds a table's `layout`."""

    def __init__(self, table: Table, fields: Fields, side: Side, options: ReadOptions) -> None:
        self.table, self.every, self.side, self.options = table, fields, side, options
        self.fields = Fields({f: v for f, v in fields.items() if f not in table.hidden})
        self.used = set(table.used)

    def layout(self, columns: Sequence[str]) -> Layout:
        side = "candidates" if self.side == "alone" else self.side
        candidate, references = self._captions(self.fields, side)
        partitions: list[Path] = [(f,) for f in self.fields if plain(f) in names.PARTITION]
        split = self._split()
        found = {name: paths[0] for name in columns if (paths := self._called(self.every, name))}
        taken = {path[0] for path in (*candidate, *references, *partitions, *split)}
        ids = self._ids(taken, list(found.values()))
        labelled = {"+".join(map(label, paths)): paths for paths in ids}
        flags: list[Path] = [(f,) for f in names.FLAGS if f in self.fields and references]
        return Layout(labelled, candidate, references, partitions, split, found, flags, self.used)

    def _called(self, fields: Fields, name: str) -> list[Path]:
        return fields.called(name) or fields.called(name.removeprefix(self.table.prefix))

    def _named(self, fields: Fields, option: str) -> list[Path]:
        """Every reference field adds references; the other options' names are alternatives."""
        found: list[Path] = []
        for name in field_names(getattr(self.options, option)):
            if (option == "reference_field" or not found) and (more := self._called(fields, name)):
                self.used.update((option, f"{option}={name}"))
                found += more
        return list(dict.fromkeys(found))

    def _split(self) -> list[Path]:
        if self.options.split is None:
            return []
        name, equals, _ = str(self.options.split).partition("=")
        found = self._called(self.every, name) if equals else []
        for group in () if equals else (names.PARTITION, names.SUBSET):
            found = found or [(field,) for field in self.every if plain(field) in group]
        self.used.update(["split"] if found else [])
        return found

    def _captions(self, fields: Fields, side: Side) -> tuple[list[Path], list[Path]]:
        candidate: list[Path] = []
        references = [] if side == "candidates" else self._named(fields, "reference_field")
        if side != "references":
            candidate = self._named(fields, "caption_field")
            candidate = candidate or self._known(fields, "candidates", references)
            if len(candidate) > 1:
                raise self._several("candidates", candidate)
        elif not references and all(map(fields.are_numbers, _among(fields, names.REFERENCE))):
            # Where there are references by name, or "caption" beside it, it is the candidate's.
            references = self._named(fields, "caption_field")
            neutral = any(_among(fields, group) for group in names.NEUTRAL)
            if references and neutral and suggests(references[0][-1], names.CANDIDATE):
                references = []
        if side != "candidates":
            references = references or self._known(fields, "references", candidate)
        if candidate and candidate[0] in references:
            raise self._several("candidates and the references", references)
        candidate = self._deeper(fields, candidate, "candidates")
        return candidate, self._deeper(fields, references, "references")

    def _deeper(self, fields: Fields, paths: list[Path], side: Side) -> list[Path]:
        """The paths, led on to the captions wherever they end at records."""
        found = []
        for path in paths:
            inner = fields.inside(path)
            rests = chain(*self._captions(inner, side)) if inner else [()]
            found += [path + rest for rest in rests]
        return found

    def _known(self, fields: Fields, side: str, taken: list[Path]) -> list[Path]:
        """The fields with a name of this side, or else with a name that both sides use."""
        ours, theirs = names.CANDIDATE, names.REFERENCE | names.LABEL
        groups = [ours, *names.NEUTRAL]
        if side == "references":
            ours, theirs = names.REFERENCE, names.CANDIDATE
            groups = [ours, *names.NEUTRAL, names.LABEL]
        free = [field for field in fields if (field,) not in taken and field != KEY]
        known = _among(free, names.CAPTION)
        if len(known) > 1:
            known = [field for field in known if not fields.are_numbers(field)]

        def rivals(field: Any, rank: int) -> bool:
            """Whether this could as well hold them as a field of that rank in `groups`."""
            if plain(field).endswith(names.ID_ENDINGS) or plain(field) in names.ID:
                return False
            if suggests(field, names.ASIDE):
                return False
            if plain(field).startswith("model"):
                return side == "candidates" and fields.are_sentences(field)
            if suggests(field, ours):
                return fields.are_sentences(field) or " " in "".join(fields.texts(field))
            if not rank or suggests(field, theirs):
                return False
            vague = rank > 1
            if field in known and vague and stem(field) not in names.LABEL:
                return bool(fields.texts(field))
            hinted = field not in known and suggests(field, names.CAPTION)
            return (hinted or vague or side == "candidates") and fields.are_sentences(field)

        for rank, group in enumerate(groups):
            if found := _among(known, group):
                found += [field for field in free if field not in found and rivals(field, rank)]
                if len(set(map(stem, found))) > 1:
                    raise self._several(side, [(field,) for field in found])
                return [(field,) for field in found]
        options = ["caption_field", "reference_field"][: 1 + (side == "references")]
        if self.side == "both" and side == "references":
            raise self._error(
                f"there are no references beside its captions; the fields are {fields.listed()}. "
                "Give the references' file after it, or name their field with --reference-field.",
                options,
            )
        swapped = ", or check that the candidates come before the references"
        raise self._error(
            f"no field is known to hold the {side}; the fields are {fields.listed()}. Name it "
            f"with --caption-field{swapped if known and self.side != 'both' else ''}.",
            options,
        )

    def _error(self, message: str, options: Iterable[str]) -> InputError:
        """An error that first names those of the `options` that were given in vain."""
        for option in options:
            if (value := getattr(self.options, option)) and option not in self.used:
                message = f"--{option.replace('_', '-')} {value!r} matches no field, and {message}"
        return InputError(f"{self.table.name}: {message}")

    def _several(self, what: str, paths: list[Path]) -> InputError:
        flag = "reference" if what == "references" else "caption"
        advice = f"Choose with --{flag}-field."
        if self.side == "both":
            advice = "Give the references' file too, or set --caption-field and --reference-field."
        message = f"the {what} could be in any of {examples(map(label, paths), 12)}. {advice}"
        return self._error(message, [f"{flag}_field"])

    def _ids(self, taken: set[Any], carried: list[Path]) -> list[list[Path]]:
        for name in field_names(self.options.id_field):
            parts = [name] if name in self.every else name.split("+")
            found = [self._called(self.every, part) for part in parts]
            if name == names.ROW_ORDER or all(found):
                self.used.add("id_field")
                if any(len(paths) > 1 for paths in found):
                    raise InputError(f"{self.table.name}: {name!r} stands twice. Give it once.")
                return [] if name == names.ROW_ORDER else [list(chain(*found))]
        fields = self.fields
        free = [f for f in fields if f not in taken and f != KEY and not fields.are_fractions(f)]
        simple = [f for f in free if not any(isinstance(v, dict | list | bytes) for v in fields[f])]
        if KEY in fields and self.table.unit != "row":  # The keys may only number the rows.
            return [[(f,)] for f in (*(f for f in simple if plain(f) in names.ITEM_ID), KEY)]
        spelled = {plain(field): field for field in simple}
        for signs, parts_ in names.COMPOSITE_IDS:
            if signs <= set(map(plain, fields)) and set(parts_) <= set(spelled):
                return [[(spelled[part],) for part in parts_]]
        # Bytes, lists and records of images count only if nothing simpler identifies the items.
        usable = [f for f in free if f in simple or fields.are_ids(f)]
        known = _id_fields([f for f in simple if (f,) not in carried])
        known = known or _id_fields(simple) or _id_fields(usable)
        known = [f for f in known if fields[f]] or (known if self.side in PAIRED else [])
        if known or KEY in fields:
            return [[(field,)] for field in known or [KEY]]
        # Rows pair in order only if no field is left that could identify them.
        single = [f for f in usable if all(len(entries(value)) == 1 for value in fields[f])]
        inner = [label((f, i)) for f in free for i in fields.inside((f,)) if plain(i) in names.ID]
        free = [f for f in free if f in simple + single or plain(f) in names.ID]
        free = inner + [field for field in free if stem(field) not in names.CAPTION]
        if len(free) == 1 and plain(free[0]) in names.INDEX:
            return [[(free[0],)]]
        if free and self.side in PAIRED:
            raise self._error(
                "no field is known to identify the items; could it be "
                f"{' or '.join(map(show, free[:8]))}? Name it with --id-field, or pair the rows "
                f"in order with --id-field '{names.ROW_ORDER}'.",
                ["id_field"],
            )
        return []


def _unnumbered(field: Any) -> str:
    """A name without the number that is put after a repeated column's."""
    return re.sub(r"\.\d+$", "", str(field))


def _among(fields: Iterable[Any], group: frozenset[str]) -> list[Any]:
    return [field for field in fields if stem(field) in group]


def _id_fields(fields: list[Any]) -> list[Any]:
    spelled = {field: plain(_unnumbered(field)) for field in fields}
    known = [field for field in fields if spelled[field] in names.ITEM_ID]
    groups = (names.FILE_NAME,) if known else (names.GENERIC_ID, names.FILE_NAME)
    known += [field for group in groups for field in fields if spelled[field] in group]
    return known or [
        field
        for field, name in spelled.items()
        if name.endswith(names.ID_ENDINGS) and name not in names.CAPTION_ID
    ]
