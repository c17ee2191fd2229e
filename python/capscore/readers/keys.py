"""What the keys of a JSON object are: ids, the fields of a record, or the parts of a document."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from capscore.readers import names
from capscore.readers.chunks import Chunk, Role, of_records
from capscore.readers.names import Side, given_names, plain, stem
from capscore.readers.options import ReadOptions, field_names
from capscore.readers.values import first_texts, is_sentence

# "captions" is a string or a list of anything but objects.
Form = Literal["records", "object", "captions", "number", "nothing"]


def form_of(value: Any) -> Form:
    if isinstance(value, Chunk):
        return "records"
    if value is None or (isinstance(value, dict | list) and not value):
        return "nothing"
    if isinstance(value, dict):
        return "object"
    if isinstance(value, list | tuple):
        return "records" if value and isinstance(value[0], dict) else "captions"
    return "captions" if isinstance(value, str) else "number"


def forms_of(values: Iterable[Any]) -> set[Form]:
    """The forms among values. A gap, or a number among captions, is left to be a row's fault."""
    forms = set(map(form_of, values)) - {"nothing"}
    return forms - {"number"} if "captions" in forms else forms


def _holds_captions(value: Any) -> bool:
    """Whether a value is records with a caption, or text that could be no id and no file's name."""
    if isinstance(value, Chunk):
        return any(map(names.names_captions, value.fields))
    texts = first_texts([value])
    if form_of(value) == "records":
        return bool(texts)
    return any((" " in t or is_sentence(t)) and not re.search(r"\w\.\w{2,4}$", t) for t in texts)


class Keys:
    """The keys of one object, sorted by what their names and values say. It stands at `path`.

    Attributes:
        of_captions: Those with a known or given name for captions.
        of_ids: Those with a known or given name for ids, whose value could be one.
        of_lists: Those with the known name of a document's part, which hold a list of records.
        of_objects: Those with such a name that hold an object.
        of_side: By side, those that have its name and hold it in bulk.
        named: Those with which a dotted path in the options starts.
    """

    def __init__(self, members: dict[Any, Any], path: str, options: ReadOptions) -> None:
        self.members, self.forms = members, forms_of(members.values())
        self._given = given_names(options.caption_field, options.reference_field)
        id_names = names.ID | given_names(options.id_field)
        self.of_ids = [k for k in self._called(id_names) if not _holds_captions(members[k])]
        self.of_captions = list(filter(self.names_captions, members))
        if names.are_numbered(self.of_captions) and not self.of_ids:
            self.of_captions = []  # `caption1` may as well be an id.
        self.of_lists = self._holding("records", self._called(names.PARTS))
        self.of_objects = self._holding("object", self._called(names.PARTS))
        self.of_side: dict[Side, list[Any]] = {
            side: [key for key in self._called(group) if _is_bulk(members[key])]
            for side, group in names.PART_OF.items()
        }
        given = field_names(options.caption_field, options.reference_field, options.id_field)
        paths = [name.removeprefix(f"{path}.") for name in given]
        starts = [key for key in members if any(one.startswith(f"{key}.") for one in paths)]
        self.named = self._holding("records", starts) + self._holding("object", starts)

    def _called(self, group: Iterable[str]) -> list[Any]:
        return [key for key in self.members if plain(key) in group]

    def _holding(self, form: Form, keys: list[Any]) -> list[Any]:
        return [key for key in keys if form_of(self.members[key]) == form]

    def names_captions(self, key: Any) -> bool:
        return names.names_captions(key) or not self._given.isdisjoint((plain(key), stem(key)))

    def rows(self, key: Any) -> Chunk:
        """The records under a key."""
        part = self.members[key]
        return part if isinstance(part, Chunk) else of_records(part)

    @property
    def have_both_sides(self) -> bool:
        return all(self.of_side.values())

    @property
    def are_splits(self) -> bool:
        return self.forms == {"records"} and set(map(plain, self.members)) <= names.SPLITS

    @property
    def have_a_column_of_ids(self) -> bool:
        """Whether there is one as pandas writes it, from each row's index to its id."""
        return bool(self._holding("object", self.of_ids))

    @property
    def wrap_several_items(self) -> bool:
        """Whether there is one key, with records of several images, so that it can be no id."""
        if len(self.members) > 1 or self.forms != {"records"}:
            return False
        rows = self.rows(next(iter(self.members)))
        ids = [field for field in rows.fields if plain(field) in ("imageid", "imgid", "videoid")]
        return any(len(set(map(str, rows.sample(field)))) > 1 for field in ids)

    def are_ids(self, role: Role) -> bool:
        """Whether the values have one form, and captions stand where no record would have them."""
        if len(self.forms) > 1 or self.named or (role == "both" and self.forms == {"captions"}):
            return False
        holders = [
            key
            for key, value in self.members.items()
            if _holds_captions(value) and not names.suggests(key, names.ASIDE)
        ]
        if self.of_ids and self.of_captions:
            # It is a record, unless that id is a mapping's caption of one word, under `key` or so.
            unknown = [key for key in holders if not self.names_captions(key)]
            return 2 * len(unknown) > len(self.members)
        if holders and not (self._name_parts(holders) or self._name_fields(holders)):
            return True
        return not (self.of_captions or self.of_lists or self.of_objects or self.are_splits)

    def _name_parts(self, keys: list[Any]) -> bool:
        is_known = set(map(plain, keys)) <= names.PARTS or self.are_splits
        return is_known and self.forms != {"captions"}

    def _name_fields(self, keys: list[Any]) -> bool:
        """Whether these could be a record's captions: one name for each side, and a neutral one."""
        if not all(map(self.names_captions, keys)):
            return False
        sides = set(map(names.side_of, keys)) - {None}
        is_given = not self._given.isdisjoint(map(plain, keys))
        return is_given or len(set(map(stem, keys))) <= len(sides) + 1

    def are_one_record(self) -> bool:
        """Whether the object has an id or a caption of its own, and lists no other items."""
        for key in self.of_lists:
            fields = set(map(plain, self.rows(key).fields))
            if key == "annotations" or not fields.isdisjoint(names.ITEM_ID | names.FILE_NAME):
                return False
        # A whole document may well have a `name` and a `description`, so those say little.
        ids = [self.members[key] for key in self.of_ids if plain(key) != "name"]
        if self.of_captions and any(isinstance(id_, str | int | float) for id_ in ids):
            return True
        texts = [key for key in self.of_captions if isinstance(self.members[key], str)]
        if self.of_lists or self.of_objects:
            return any(stem(key) not in names.VAGUE for key in texts)
        return bool(texts)

    def of_rows(self, role: Role) -> list[Any]:
        """The keys of the parts that could hold the rows: none, if the values are columns."""
        are_columns = role in ("both", "optional") and self.have_both_sides
        if not self.of_lists and (are_columns or (self.have_a_column_of_ids and not self.named)):
            return []
        if self.have_both_sides:
            own = self.of_side["references" if role == "references" else "candidates"]
            parts = [key for key in own if key in self.of_lists + self.of_objects]
            return [key for key in parts if key in self.named] or parts
        return self.named[:1] or self._likeliest_parts()

    def _likeliest_parts(self) -> list[Any]:
        lists = [k for k in self.of_lists if any(map(self.names_captions, self.rows(k).fields))]
        if lists or self._holding("captions", self.of_captions):
            return lists
        return self.of_side["candidates"] or self.of_side["references"] or self.of_objects


def _is_bulk(value: Any) -> bool:
    return isinstance(value, Chunk | dict | list | tuple)
