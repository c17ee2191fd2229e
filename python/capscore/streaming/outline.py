"""Warnings about a corpus that is in pieces, the same as if it were whole."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, cast

from capscore._native import Corpus
from capscore.checks import MARKER_TOKENS, review
from capscore.engine import Plan, Prepared, Scored
from capscore.streaming.pieces import Piece, finish
from capscore.streaming.spool import Spool

# Takes the number of a piece, a side (0 for references) and an item, and gives the item's texts.
Fetch = Callable[[int, int, int], list[str]]


class _Side(NamedTuple):
    items: int
    sentences: int
    tokens: int
    empty_items: list[int]
    markers: dict[str, int]


Outline = list[_Side]


def outline(corpora: Sequence[Corpus]) -> Outline:
    """What the checks count in a piece's references and candidates."""
    return [
        _Side(
            len(corpus),
            corpus.sentence_count,
            corpus.token_count,
            corpus.empty_items(),
            {marker: corpus.count(marker) for marker in MARKER_TOKENS},
        )
        for corpus in corpora
    ]


class _Whole:
    """One side of all the pieces, with as much of `Corpus` as the checks use."""

    def __init__(self, outlines: Sequence[Outline], side: int, fetch: Fetch) -> None:
        self._parts = [one[side] for one in outlines]
        self._side, self._fetch = side, fetch
        self._starts = [0, *accumulate(part.items for part in self._parts)]
        self.sentence_count = sum(part.sentences for part in self._parts)
        self.token_count = sum(part.tokens for part in self._parts)

    def __len__(self) -> int:
        return self._starts[-1]

    def texts(self, item: int | None = None) -> list[str]:
        if item is None:
            return [text for each in range(len(self)) for text in self.texts(each)]
        piece = bisect_right(self._starts, item) - 1
        return self._fetch(piece, self._side, item - self._starts[piece])

    def count(self, token: str) -> int:
        return sum(part.markers[token] for part in self._parts)

    def empty_items(self) -> list[int]:
        placed = zip(self._starts, self._parts, strict=False)
        return [start + item for start, part in placed for item in part.empty_items]


class _Unprepared:
    def __init__(self, plan: Plan, references: _Whole) -> None:
        self.plan, self.references = plan, [references]


def review_pieces(
    plan: Plan, outlines: Sequence[Outline], ids: Sequence[Any], fetch: Fetch
) -> None:
    """Warn about what is doubtful in all the pieces together."""
    references, candidates = (_Whole(outlines, side, fetch) for side in (0, 1))
    review(cast(Prepared, _Unprepared(plan, references)), [cast(Corpus, candidates)], ids)


def conclude(plan: Plan, pieces: list[Piece] | Spool[Piece], outlines: list[Outline]) -> Scored:
    """The result of the pieces, and the warnings about them."""
    scored = finish(plan, pieces, sum(one[0].items for one in outlines))

    @lru_cache(maxsize=1)
    def corpora(piece: int) -> list[Corpus]:
        return pieces[piece].corpora()

    review_pieces(
        plan,
        outlines,
        scored.result._ids,
        lambda piece, side, item: corpora(piece)[side].texts(item),
    )
    return scored
