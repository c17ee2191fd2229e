"""The tables of n-gram counts that the inner scorer classes show their callers.

No score is computed from them. They are made only when somebody looks.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from capscore.compat._errors import CaptionsError, NotProvidedError, Partial

Counts = defaultdict[tuple[str, ...], int]
Text = TypeVar("Text")
Scorer = TypeVar("Scorer", bound="Collecting")


def count_ngrams(caption: str, n: int) -> Counts:
    words = caption.split()
    counts: Counts = defaultdict(int)
    for order in range(n):
        for ngram in zip(*(words[skip:] for skip in range(order + 1)), strict=False):
            counts[ngram] += 1
    return counts


class Column(Generic[Text]):
    """Texts, and on demand a list of their tables, which the caller may then cut or reorder."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.pending: list[Text] = []
        self._tables: list[Any] = []
        self._origins: list[tuple[Any, Text]] = []

    def __len__(self) -> int:
        return len(self._tables) + len(self.pending)

    def tables(self, cook: Callable[[int, Text], Any]) -> list[Any]:
        """`cook` gets each new text's position and the text."""
        made = [(cook(at, text), text) for at, text in enumerate(self.pending, len(self._tables))]
        self._origins += made
        self._tables += [table for table, _ in made]
        self.pending = []
        return self._tables

    def assign(self, tables: list[Any]) -> None:
        self._tables, self.pending = tables, []
        if not tables:
            self._origins = []

    def texts(self) -> list[Text]:
        origins = {id(table): text for table, text in self._origins}
        if any(id(table) not in origins for table in self._tables):
            raise NotProvidedError(f"scores for counts put into {self._name} by hand (use +=)")
        return [*(origins[id(table)] for table in self._tables), *self.pending]


class Collecting(Partial):
    """Base of `BleuScorer` and `CiderScorer`: items added one at a time."""

    def __init__(self, test: str | None, refs: Sequence[str] | None, n: int) -> None:
        self.n = n
        self.clear()
        self.cook_append(test, refs)

    def clear(self) -> None:
        self._candidates: Column[str | None] = Column("ctest")
        self._references: Column[Sequence[str]] = Column("crefs")
        self._changed()

    def _changed(self) -> None:
        """Called when the items change."""

    def _cook_references(self, position: int, references: Sequence[str]) -> Any:
        raise NotImplementedError

    def _cook_candidate(self, position: int, candidate: str | None) -> Any:
        raise NotImplementedError

    @property
    def crefs(self) -> list[Any]:
        return self._references.tables(self._cook_references)

    @crefs.setter
    def crefs(self, tables: list[Any]) -> None:
        self._references.assign(tables)

    @property
    def ctest(self) -> list[Any]:
        return self._candidates.tables(self._cook_candidate)

    @ctest.setter
    def ctest(self, tables: list[Any]) -> None:
        self._candidates.assign(tables)

    def cook_append(self, test: str | None, refs: Sequence[str] | None) -> None:
        """Add an item. Without references, nothing is added."""
        if refs is not None:
            # These two stay whole, to be refused when they are scored.
            self._references.pending.append(refs if isinstance(refs, str | dict) else list(refs))
            self._candidates.pending.append(test)
        self._changed()

    def __iadd__(self: Scorer, other: "tuple[str | None, Sequence[str]] | Collecting") -> Scorer:
        if isinstance(other, tuple):
            self.cook_append(other[0], other[1])
        elif isinstance(other, Collecting):
            self._references.pending += other._references.texts()
            self._candidates.pending += other._candidates.texts()
            self._changed()
        else:
            raise CaptionsError(
                f"add a tuple (candidate, references) or a scorer, not {type(other).__name__}"
            )
        return self

    def size(self) -> int:
        if len(self._references) != len(self._candidates):
            raise CaptionsError(
                f"crefs has {len(self._references):,} items but ctest {len(self._candidates):,}"
            )
        return len(self._references)

    def _items(self) -> tuple[list[str], list[Sequence[str]]]:
        self.size()
        # A missing candidate is refused with the other things that are not strings.
        return self._candidates.texts(), self._references.texts()  # type: ignore[return-value]
