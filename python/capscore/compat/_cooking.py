"""The items that `BleuScorer` and `CiderScorer` collect, and their tables of n-gram counts.

No score is computed from the tables. They are made only when somebody looks at `crefs` or `ctest`,
and remember their texts, so that the caller may cut or reorder them.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

from capscore.compat._errors import CaptionsError, NotProvidedError, Partial

Counts = defaultdict[tuple[str, ...], int]
Scorer = TypeVar("Scorer", bound="Collecting")


def count_ngrams(caption: str, n: int) -> Counts:
    words = caption.split()
    counts: Counts = defaultdict(int)
    for order in range(n):
        for ngram in zip(*(words[skip:] for skip in range(order + 1)), strict=False):
            counts[ngram] += 1
    return counts


class Collecting(Partial):
    def __init__(self, test: str | None, refs: Sequence[str] | None, n: int) -> None:
        self.n = n
        self.clear()
        self.cook_append(test, refs)

    def clear(self) -> None:
        # A column's items are its tables, then the texts that have none yet.
        self._tables: dict[str, list[Any]] = {"crefs": [], "ctest": []}
        self._pending: dict[str, list[Any]] = {"crefs": [], "ctest": []}
        self._origins: dict[str, list[tuple[Any, Any]]] = {"crefs": [], "ctest": []}
        self._score: Any = None

    def __copy__(self: Scorer) -> Scorer:
        """As with plain attributes, the two share `crefs` and `ctest` until one is assigned."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._tables, twin._pending = dict(self._tables), dict(self._pending)
        twin._origins = dict(self._origins)
        return twin

    def _cook(self, column: str, position: int, text: Any, orders: int) -> Any:
        raise NotImplementedError

    def _look(self, *, column: str) -> list[Any]:
        # The originals count four orders, however few they score.
        tables, orders = self._tables[column], max(self.n, 4)
        for text in self._pending[column]:
            tables.append(None if text is None else self._cook(column, len(tables), text, orders))
            self._origins[column].append((tables[-1], text))
        self._pending[column].clear()
        return tables

    def _assign(self, tables: list[Any], *, column: str) -> None:
        self._tables[column], self._pending[column] = tables, []
        if not tables:
            self._origins[column] = []

    crefs = property(partial(_look, column="crefs"), partial(_assign, column="crefs"))
    ctest = property(partial(_look, column="ctest"), partial(_assign, column="ctest"))

    def _texts(self, column: str) -> list[Any]:
        texts = {id(table): text for table, text in self._origins[column]}
        if any(id(table) not in texts for table in self._tables[column]):
            raise NotProvidedError(f"scores for counts put into {column} by hand (use +=)")
        return [*(texts[id(table)] for table in self._tables[column]), *self._pending[column]]

    def _length(self, column: str) -> int:
        return len(self._tables[column]) + len(self._pending[column])

    def _items(self) -> tuple[list[str], list[Sequence[str]]]:
        self.size()
        return self._texts("ctest"), self._texts("crefs")

    def cook_append(self, test: str | None, refs: Sequence[str] | None) -> None:
        """Add an item. Without references, nothing is added."""
        if refs is not None:
            # These two stay whole, to be refused when they are scored.
            self._pending["crefs"].append(refs if isinstance(refs, str | dict) else list(refs))
            self._pending["ctest"].append(test)
        self._score = None

    def __iadd__(self: Scorer, other: "tuple[str | None, Sequence[str]] | Collecting") -> Scorer:
        if isinstance(other, tuple):
            self.cook_append(other[0], other[1])
        elif isinstance(other, Collecting):
            for column, pending in self._pending.items():
                pending += other._texts(column)
            self._score = None
        else:
            raise CaptionsError(f"add (candidate, references) or a scorer, not {other!r:.60}")
        return self

    def size(self) -> int:
        items, candidates = map(self._length, self._tables)
        if items != candidates:
            raise CaptionsError(f"crefs has {items:,} items but ctest {candidates:,}")
        return items
