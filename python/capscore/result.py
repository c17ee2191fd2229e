"""What scoring returns."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from capscore._native import Rows

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Value = TypeVar("Value")

_IGNORED = str.maketrans("", "", "-_")


def fold(key: str) -> str:
    """The form in which keys are compared: without case, `-` or `_`."""
    return key.lower().translate(_IGNORED)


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


class _PerItem(Keyed["NDArray[np.float64]"]):
    """Makes arrays when asked, so that corpus scores alone never import numpy."""

    def __init__(self, keys: Sequence[str], columns: Mapping[str, tuple[Rows, int]]) -> None:
        super().__init__(keys, columns)
        self._arrays: dict[str, NDArray[np.float64]] = {}

    def __getitem__(self, key: str) -> "NDArray[np.float64]":
        key = self._find(key)
        if key not in self._arrays:
            rows, column = self._values[key]
            self._arrays[key] = rows.array(column)
            self._arrays[key].flags.writeable = False
        return self._arrays[key]


class Result(Keyed[float]):
    """Corpus scores by key, on pycocoevalcap's scale. Look-up ignores case, `-` and `_`.

    Secondary values, such as `ROUGE-L-P`, are listed in `details` and are found here and in
    `per_item` as well.
    """

    def __init__(
        self,
        keys: Sequence[str],
        scores: Mapping[str, float],
        columns: Mapping[str, tuple[Rows, int]],
        ids: Sequence[Any],
        signature: str,
        unused_references: int,
    ) -> None:
        super().__init__(keys, scores)
        self._columns = columns
        # A copy, since the sequence may be the caller's own.
        self._ids = ids if isinstance(ids, range) else tuple(ids)
        self._signature = signature
        self._unused_references = unused_references

    @cached_property
    def ids(self) -> list[Any]:
        """The items' ids, in the candidates' order. For a list of candidates, their positions."""
        return list(self._ids)

    @cached_property
    def per_item(self) -> Mapping[str, "NDArray[np.float64]"]:
        """For each key, the items' scores in the order of `ids`."""
        return _PerItem(self._keys, self._columns)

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

    def __repr__(self) -> str:
        scores = ", ".join(f"{key}={value:.4f}" for key, value in self.items())
        return f"Result({scores}, items={len(self._ids)})"

    def _repr_html_(self) -> str:
        from capscore.analysis.notebook import result_table

        return result_table(self)


def item_count(result: Result) -> int:
    """The number of items, without making the list of their ids."""
    return len(result._ids)


def item_values(result: Result, key: str) -> list[float]:
    """The items' scores as a list, without numpy."""
    rows, column = result._columns[result._find(key)]
    return rows.column(column)
