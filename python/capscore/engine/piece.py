"""What a run keeps of each batch, in place of its text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from capscore import _native
from capscore._native import Corpus, Rows
from capscore._spool import Held, Spilled
from capscore.batch import Batch
from capscore.engine.subset import take
from capscore.engine.summary import Summary

_BYTES_FOR_A_TEXT = 150


class Tokens(NamedTuple):
    """Both sides under one tokenizer. The candidates' vocabulary extends the references'."""

    references: Corpus
    candidates: Corpus

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (_native.pack(self),)

    def select(self, items: Sequence[int]) -> "Tokens":
        references = self.references.select(items, None)
        return Tokens(references, self.candidates.select(items, references))


def _unpacked(packed: bytes) -> Tokens:
    return Tokens(*_native.unpack(packed))


@dataclass(frozen=True)
class Content:
    """The bulk of a piece, which may be on disk.

    Attributes:
        statistics: Each metric's rows, or None if they depend on the other pieces.
        tokens: The views that are still needed.
        text: Those columns of the batch that are still needed. The others are empty.
    """

    statistics: list[Rows | None]
    tokens: dict[int, Tokens]
    text: Batch

    def sides(self, view: int, ids: Sequence[Any]) -> tuple[Any, Any]:
        """The references and the candidates, as a metric of that view reads them."""
        if view in self.tokens:
            return self.tokens[view]
        batch = replace(self.text, ids=ids)
        return batch, batch

    def select(self, items: Sequence[int]) -> "Content":
        return Content(
            [None if rows is None else rows.select(items) for rows in self.statistics],
            {view: tokens.select(items) for view, tokens in self.tokens.items()},
            take(self.text, items),
        )

    def __sizeof__(self) -> int:
        sides = [side for tokens in self.tokens.values() for side in tokens]
        texts = sum(map(len, [self.text.candidates, *self.text.columns.values()]))
        return (
            sum(8 * len(rows) * rows.width for rows in self.statistics if rows is not None)
            + sum(4 * side.token_count + 16 * side.sentence_count for side in sides)
            + _BYTES_FOR_A_TEXT * (texts + 5 * len(self.text.references))
        )


class Piece(NamedTuple):
    """A batch after the first pass. `ids`, `source` and `shard` are as in `Batch`."""

    ids: Sequence[Any]
    source: str
    shard: int
    summary: Summary | None
    content: Held[Content] | Spilled[Content]
