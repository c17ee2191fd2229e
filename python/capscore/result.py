"""What scoring returns."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeAlias, TypeVar

from capscore._formatting import UNDEFINED, counted, finite, html_table
from capscore._native import Rows
from capscore.errors import InputError, ResourceError

if TYPE_CHECKING:
    import numpy as np
    import pandas
    from numpy.typing import NDArray

# By key: the items' scores in any number of parts, and which of their columns it is.
Columns: TypeAlias = Mapping[str, tuple[Sequence[Rows], int]]
Value = TypeVar("Value")

# Of the JSON of results and comparisons, which `capscore.table` reads again.
JSON_VERSION = 1

_IGNORED = str.maketrans("", "", "-_")


@lru_cache(maxsize=1024)
def fold(key: str) -> str:
    """The form in which keys are compared: without case, `-` or `_`."""
    return key.lower().translate(_IGNORED)


class Key(NamedTuple):
    """The name of a score, and how to read it.

    Attributes:
        factor: What tables multiply it by.
        better: The sign of a gain, or 0 if neither end of its scale is better.
        detail: Whether it is secondary, and only shown on request.
    """

    name: str
    factor: int = 100
    better: int = 1
    detail: bool = False

    def show(self, value: float, decimals: int = 2, *, signed: bool = False) -> str:
        """One of its scores, as tables show it."""
        if not math.isfinite(value):
            return UNDEFINED
        sign = "+" if signed and value else ""
        return f"{self.factor * value:{sign}.{decimals}f}"


def scale_note(keys: Iterable[Key]) -> str:
    """How a table of these keys is scaled: "x100", with any keys that are not."""
    plain = [key.name for key in keys if key.factor == 1]
    return f"x100 (not {', '.join(plain)})" if plain else "x100"


def json_ending(keys: Iterable[Key]) -> dict[str, Any]:
    """What a saved document needs for its scores to be shown again."""
    scales = {key.name: {"factor": key.factor, "better": key.better} for key in keys}
    return {"scales": scales, "version": JSON_VERSION}


class Keyed(Mapping[str, Value]):
    """A read-only mapping that lists `keys` and finds any key of `values`, however spelled."""

    def __init__(self, keys: Sequence[str], values: Mapping[str, Any]) -> None:
        self._keys = keys
        self._values = values

    def _find(self, key: str) -> str:
        if key in self._values:
            return key
        for known in self._values:
            if isinstance(key, str) and fold(known) == fold(key):
                return known
        raise KeyError(f"{key!r} was not computed. There are: {', '.join(self._keys)}.")

    def __getitem__(self, key: str) -> Value:
        value: Value = self._values[self._find(key)]
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return repr(dict(self))


class _PerItem(Keyed["NDArray[np.float64]"], dict[str, Any]):
    """A dict, since data frames take nothing else for columns. Details are made when asked."""

    def __init__(self, keys: Sequence[str], columns: Columns) -> None:
        super().__init__(keys, columns)
        self._arrays: dict[str, NDArray[np.float64]] = {}
        dict.update(self, {key: self[key] for key in keys})

    def __getitem__(self, key: str) -> "NDArray[np.float64]":
        import numpy as np

        key = self._find(key)
        if key not in self._arrays:
            parts, column = self._values[key]
            self._arrays[key] = np.concatenate([rows.array(column) for rows in parts])
            self._arrays[key].flags.writeable = False
        return self._arrays[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._keys, self._values)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("per_item is read-only. Copy it with dict(result.per_item).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


class Result(Keyed[float]):
    """Corpus scores by key, on pycocoevalcap's scale. Look-up ignores case, `-` and `_`.

    Secondary values, such as `ROUGE-L-P`, are listed in `details` and are found here and in
    `per_item` as well.
    """

    def __init__(
        self,
        keys: Sequence[Key],
        scores: Mapping[str, float],
        columns: Columns,
        ids: Sequence[Any],
        signature: str,
        unused_references: int,
        remarks: Sequence[str],
        groups: "Mapping[Any, Result]",
    ) -> None:
        super().__init__([key.name for key in keys if not key.detail], scores)
        self._all_keys = keys
        self._columns = columns
        # A copy, since a list may be the caller's own.
        self._ids = tuple(ids) if isinstance(ids, list) else ids
        self._signature = signature
        self._unused_references = unused_references
        self._remarks = tuple(remarks)
        self._groups = groups

    def _item_columns(self) -> Columns:
        if not self._columns:
            raise InputError(
                "the items' ids and scores were not kept: per_item=False was given, or they were "
                "written to the output by a cluster. Read them there, or leave that option out."
            )
        return self._columns

    @cached_property
    def ids(self) -> list[Any]:
        """The items' ids, in the candidates' order. For a list of candidates, their positions."""
        self._item_columns()
        return list(self._ids)

    @cached_property
    def per_item(self) -> Mapping[str, "NDArray[np.float64]"]:
        """For each key, the items' scores in the order of `ids`."""
        return _PerItem(self._keys, self._item_columns())

    @property
    def groups(self) -> "Mapping[Any, Result]":
        """With `by=`, each group's result as a corpus of its own."""
        return MappingProxyType(self._groups)

    @property
    def details(self) -> Mapping[str, float]:
        """Secondary corpus values: precisions, recalls, penalties and categories."""
        secondary = {key: value for key, value in self._values.items() if key not in self._keys}
        return Keyed(list(secondary), secondary)

    @property
    def signature(self) -> str:
        """One line that pins every setting that a number depends on."""
        return self._signature

    @property
    def unused_references(self) -> int:
        """How many items had references but no candidate."""
        return self._unused_references

    @property
    def warnings(self) -> list[str]:
        """The remarks about the input: what is surprising, though the scores are right."""
        return list(dict.fromkeys(self._remarks))

    def to_dict(self, *, per_item: bool = False, details: bool = False) -> dict[str, Any]:
        """What `capscore score --json` prints. An undefined value is None.

        `per_item` adds `"items": [{"id": ..., key: value}]`, and `details` the secondary values.
        Any groups are `"groups": {name: {"scores": {key: value}}}`.
        """
        keys = [key.name for key in shown_keys(self, details)]
        document: dict[str, Any] = {"scores": {key: finite(self[key]) for key in keys}}
        document["signature"] = self.signature
        document["size"] = item_count(self)
        document |= json_ending(shown_keys(self, details))
        if self._remarks:
            document["warnings"] = self.warnings
        if self._groups:
            document["groups"] = {
                str(label): {"scores": group.to_dict(details=details)["scores"]}
                for label, group in self._groups.items()
            }
        if per_item:
            document["items"] = list(item_records(self, keys))
        return document

    def to_pandas(self, *, details: bool = False) -> "pandas.DataFrame":
        """A row for each item: its id, its group if there are any, and its scores in the whole."""
        try:
            import pandas
        except ImportError as error:
            raise ResourceError("to_pandas needs pandas: pip install pandas") from error
        columns: dict[str, Any] = {"id": self.ids}
        if self._groups:
            labels = {id_: label for label, group in self._groups.items() for id_ in group._ids}
            columns["group"] = [labels[id_] for id_ in self.ids]
        scores = {key.name: self.per_item[key.name] for key in shown_keys(self, details)}
        return pandas.DataFrame(columns | scores)

    def __repr__(self) -> str:
        scores = ", ".join(f"{key}={value:.4f}" for key, value in self.items())
        return f"Result({scores}, items={len(self._ids)})"

    def _repr_html_(self) -> str:
        keys = shown_keys(self, details=False)

        def cells(result: Result) -> list[str]:
            return [key.show(result[key.name]) for key in keys]

        rows = [list(self), cells(self)]
        if self._groups:
            rows = [["Group", *rows[0]], ["All", *rows[1]]]
            rows += [[str(label), *cells(group)] for label, group in self._groups.items()]
        scale = f"Scores {scale_note(keys)} on {counted(item_count(self), 'item')}."
        return html_table(rows, [scale, *self.warnings, self.signature], 1 if self._groups else 0)


def shown_keys(result: Result, details: bool) -> list[Key]:
    """The main keys and then, with `details`, the secondary ones."""
    main = [key for key in result._all_keys if not key.detail]
    return main + [key for key in result._all_keys if key.detail] if details else main


def item_count(result: Result) -> int:
    """The number of items, without making the list of their ids."""
    return len(result._ids)


def item_values(result: Result, key: str) -> list[float]:
    """The items' scores as a list, without numpy."""
    return list(_values(result, key))


def item_records(result: Result, keys: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Each item's id and scores, for JSON, without holding them all."""
    for id_, *values in zip(result._ids, *(_values(result, key) for key in keys), strict=True):
        yield {"id": id_, **dict(zip(keys, map(finite, values), strict=True))}


def _values(result: Result, key: str) -> Iterator[float]:
    parts, column = result._item_columns()[result._find(key)]
    return chain.from_iterable(rows.column(column) for rows in parts)
