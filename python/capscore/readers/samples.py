"""The first values of each field, by which a field is found and judged."""

import re
from itertools import chain
from typing import Any

from capscore.errors import InputError
from capscore.readers.chunks import SAMPLE, TWO_KEYS, VALUE, RawInput
from capscore.readers.ids import examples
from capscore.readers.names import plain, stem
from capscore.readers.options import ReadOptions
from capscore.readers.values import (
    MEDIA_ENDING,
    Fault,
    as_id,
    entries,
    first_texts,
    is_sentence,
    most,
    unspelled,
)

# A field, and those inside it that lead to a value.
Path = tuple[Any, ...]


def label(path: Path) -> str:
    """A field as an option would name it."""
    return ".".join(str(field).strip("()") for field in path)


def unnumbered(field: Any) -> str:
    """A name without the number that is put after a repeated column's."""
    return re.sub(r"\.\d+$", "", str(field))


class Samples(dict[Any, list[Any]]):
    """The first values of each field of an input, or of the records inside a field."""

    def inside(self, path: Path) -> "Samples":
        """The fields of the records at `path`, if that is what most of its values are."""
        values = list(chain.from_iterable(map(entries, self[path[0]])))[: 4 * SAMPLE]
        records = [value for value in values if isinstance(value, dict)]
        inner = Samples()
        if 2 * len(records) > len(values):
            for field, value in chain.from_iterable(record.items() for record in records):
                inner.setdefault(field, []).extend([] if value is None else [value])
        return inner.inside(path[1:]) if path[1:] else inner

    def called(self, name: str) -> list[Path]:
        """The field of this name, or the numbered fields of this name, or else those of a path."""
        fields = [field for field in self if field != VALUE]
        found = [field for field in fields if name in (field, unnumbered(field))]
        for spell in (lambda field: plain(unnumbered(field)), plain, stem):
            if not found and plain(name):
                found = [field for field in fields if spell(field) == plain(name)]
        if found:
            return [(field,) for field in found]
        for dot in re.finditer(r"\.", name):
            for outer in self.called(name[: dot.start()])[:1]:
                inner = self.inside(outer).called(name[dot.end() :])
                if inner:
                    return [outer + path for path in inner]
        return []

    def texts(self, field: Any) -> list[str]:
        return first_texts(self[field])

    def are_numbers(self, field: Any) -> bool:
        """As for a `ref` that counts the references."""
        return bool(self[field]) and all(re.fullmatch(r"[\d.]+", str(v)) for v in self[field])

    def are_fractions(self, field: Any) -> bool:
        """As for a score, unless its name says that it is an id."""
        fractions = (re.fullmatch(r"-?\d*\.\d*[1-9]\d*", str(v)[:30]) for v in self[field])
        return not plain(field).endswith("id") and any(fractions)

    def are_sentences(self, field: Any) -> bool:
        """Whether a field could hold captions, whatever its name. One text for all is a prompt."""
        texts = self.texts(field)
        return most(map(is_sentence, texts)) and (len(texts) == 1 or len(set(texts)) > 1)

    def are_file_names(self, field: Any) -> bool:
        texts = self.texts(field)
        return bool(texts) and all(re.fullmatch(rf"\S+{MEDIA_ENDING}", t) for t in texts)

    def are_scalars(self, field: Any) -> bool:
        return not any(isinstance(unspelled(value), dict | list | bytes) for value in self[field])

    def are_ids(self, field: Any) -> bool:
        try:
            return bool(list(map(as_id, self[field])))
        except Fault:
            return False

    def listed(self) -> str:
        """The fields, with some of those inside them, for a message."""
        fields = [field for field in self if field != TWO_KEYS][:20]
        paths = [[(f, inner) for inner in self.inside((f,))][:3] or [(f,)] for f in fields]
        return examples(map(label, chain.from_iterable(paths)), 20) or "missing"


class Lookup:
    """Finds the fields of one input that options name, and notes which options `applied`.

    Attributes:
        every: The samples of all its fields.
        shown: Those of the fields that are not hidden.
    """

    def __init__(self, raw: RawInput, samples: Samples, options: ReadOptions) -> None:
        self.raw, self.every, self.options = raw, samples, options
        self.shown = Samples({f: values for f, values in samples.items() if f not in raw.hidden})
        self.applied = set(raw.applied)

    def called(self, name: str, samples: Samples | None = None) -> list[Path]:
        """The fields of a name, which may start with the path to the rows in their document."""
        samples = self.every if samples is None else samples
        return samples.called(name) or samples.called(name.removeprefix(f"{self.raw.path}."))

    def error(self, message: str, *options: str) -> InputError:
        """An error that first names those of the `options` that were given in vain."""
        for option in options:
            value = getattr(self.options, option)
            if value and option not in self.applied:
                message = f"--{option.replace('_', '-')} {value!r} matches no field, and {message}"
        return InputError(f"{self.raw.name}: {message}")
