"""The objects that each image holds: from COCO's files of instances, or from a mapping."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from capscore.errors import InputError
from capscore.readers.chunks import Chunk
from capscore.readers.files import decode, find_files, whole
from capscore.readers.formats.jsonfiles import parse_document
from capscore.readers.ids import canonical, examples, likely_cause, show, spelled_twice
from capscore.readers.jsontext import pairs_of

_WANTED = "Give COCO's instances, such as instances_val2014.json, or {id: [category]}."


class Objects:
    """The names of each image's objects.

    Attributes:
        name: What messages call their source.
        has_instances: Whether any came from COCO's instances.
    """

    def __init__(self, given: Any) -> None:
        self.has_instances = False
        self._names: dict[str, frozenset[str]] = {}
        self._ids_of_files: dict[str, str] = {}
        sources = []
        for document, source in _documents(given):
            sources.append(source)
            self._add(document, source)
        self.name = " and ".join(sources)
        if not self._names:
            raise InputError(f"there is no image in {self.name or 'objects'}. {_WANTED}")
        self.distinct_names = frozenset().union(*self._names.values())
        listed = sorted((id_, sorted(names)) for id_, names in self._names.items())
        self.digest = hashlib.sha256(json.dumps(listed).encode()).hexdigest()[:12]

    def __repr__(self) -> str:
        return f"<the objects of {len(self._names):,} images>"

    def _add(self, document: Any, source: str) -> None:
        if not hasattr(document, "items"):
            raise InputError(f"{source} does not say what each image holds. {_WANTED}")
        if "annotations" in document or "images" in document:
            found = self._of_instances(document, source)
            self.has_instances = True
        else:
            found = _of_mapping(document, source)
        for id_, names in found.items():
            if self._names.setdefault(id_, names) != names:
                raise InputError(
                    f"image {id_} has other objects in {source} than in a file before it. Give "
                    "only the files of one release of COCO."
                )

    def _of_instances(self, document: Any, source: str) -> dict[str, frozenset[str]]:
        """Crowds count too. An image that is listed and has no annotation holds nothing."""

        def column(part: str, field: str) -> list[Any]:
            values = _column(document.get(part), field)
            if not values or None in values:
                raise InputError(f"{source} lacks {field!r} in its {part!r}. {_WANTED}")
            return values

        numbers = list(map(canonical, column("annotations", "category_id")))
        known = map(canonical, column("categories", "id"))
        names = dict(zip(known, map(str, column("categories", "name")), strict=True))
        if unknown := set(numbers).difference(names):
            raise InputError(f"{source} has no category {min(unknown)}, yet uses it. Add it.")
        images = list(map(canonical, column("images", "id"))) if document.get("images") else []
        for id_, file in zip(images, _column(document.get("images"), "file_name"), strict=True):
            if file:
                self._ids_of_files[canonical(file)] = id_
        found: dict[str, set[str]] = {id_: set() for id_ in images}
        for id_, number in zip(column("annotations", "image_id"), numbers, strict=True):
            found.setdefault(canonical(id_), set()).add(names[number])
        return {id_: _tidy(own) for id_, own in found.items()}

    def of(self, ids: Sequence[Any]) -> list[frozenset[str]]:
        """The names for each of these images, which are given by id or by COCO's file name."""
        spellings = [self._ids_of_files.get(one, one) for one in map(canonical, ids)]
        unknown = [id_ for id_, one in zip(ids, spellings, strict=True) if one not in self._names]
        if not unknown:
            return [self._names[one] for one in spellings]
        if list(ids) == list(range(len(ids))):
            remedy = "Give each candidate its image's id (to explain one, with --id or item=)."
        else:
            cause = likely_cause(unknown, list(self._names))
            remedy = f"It seems that {cause}. " if cause else ""
            remedy += "Give the objects of every image, under the ids that the candidates have."
        raise InputError(
            f"CHAIR does not know what {len(unknown):,} of {len(ids):,} images hold "
            f"({examples(unknown)}): the ids in {self.name} are {examples(self._names)}. {remedy} "
            "If another field holds the images' ids, name it with --id-field."
        )


def _documents(given: Any) -> Iterator[tuple[Any, str]]:
    """Each document, and what messages call it."""
    if isinstance(given, list | tuple):
        for one in given:
            yield from _documents(one)
    elif isinstance(given, str | os.PathLike):
        for file in find_files(given):
            text = "".join(whole(decode(file.blocks(), file.name, None), file.name))
            # The native parser passes over the outlines, which are most of COCO's 160 MB.
            yield parse_document(text, file.name), file.name
    else:
        yield getattr(given, "dataset", given), "objects"  # pycocotools' COCO


def _column(rows: Any, field: str) -> list[Any]:
    """A field's values, with None for each row that lacks it."""
    if isinstance(rows, Chunk):
        return list(rows.column(field)) if field in rows.fields else [None] * len(rows.places)
    listed = rows if isinstance(rows, list) else ()
    return [row.get(field) if isinstance(row, Mapping) else None for row in listed]


def _of_mapping(mapping: Any, source: str) -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for id_, given in pairs_of(mapping):
        is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
        names = list(given) if is_list else []
        if not is_list or not all(isinstance(name, str) for name in names):
            raise InputError(
                f"{source}: image {show(id_)} has {given!r:.60}, not a list of names such as "
                f"['dog', 'dining table']. {_WANTED}"
            )
        if canonical(id_) in found:
            raise spelled_twice(source, canonical(id_), id_)
        found[canonical(id_)] = _tidy(names)
    return found


def _tidy(names: Iterable[str]) -> frozenset[str]:
    return frozenset(" ".join(name.lower().replace("_", " ").split()) for name in names)
