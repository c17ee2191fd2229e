"""Scoring batch by batch."""

from collections.abc import Sequence, Sized
from functools import cache
from typing import Any

from capscore.engine import AnyTokenizer, Plan
from capscore.errors import InputError, warn
from capscore.metrics.registry import Metrics
from capscore.readers import Candidates, References, load_items
from capscore.readers.ids import canonical, examples, show
from capscore.result import Result
from capscore.streaming.outline import Outline, conclude, outline
from capscore.streaming.pieces import Chunk, Piece, first_pass


class Accumulator:
    """Takes items in batches, and gives what one call of `score` on all of them would.

    The arguments are those of `score`. An accumulator keeps tokens and statistics, not text. It
    pickles, so the ranks of a distributed job can each fill one, to be merged.
    """

    def __init__(
        self,
        metrics: Metrics = None,
        *,
        tokenizer: AnyTokenizer = "ptb",
        threads: int | None = None,
    ) -> None:
        self._plan = Plan(metrics, tokenizer, threads)
        self._parts: list[tuple[Piece, Outline]] = []

    def update(self, candidates: Candidates, references: References | None = None) -> None:
        """Add a batch, given as to `score`. References without a candidate in it are ignored.

        With ids, an item that comes twice counts once.
        """
        if _is_empty(candidates) and (isinstance(candidates, dict) or _is_empty(references)):
            return
        items = load_items(candidates, references)
        ids = items.ids if isinstance(items.ids, range) else list(items.ids)
        piece, corpora = first_pass(self._plan, Chunk(ids, items.candidates, items.references))
        self._extend([(piece, outline(corpora))])

    def merge(self, other: "Accumulator") -> "Accumulator":
        """Add another's items after these, and return this accumulator."""
        if not isinstance(other, Accumulator):
            raise InputError(f"merge takes an Accumulator, not a {type(other).__name__}")
        if other._plan.signature != self._plan.signature:
            raise InputError(
                f"cannot merge {other._plan.signature} into {self._plan.signature}. Give every "
                "accumulator the same metrics and tokenizer."
            )
        self._extend(other._parts)
        return self

    def reset(self) -> None:
        """Forget all the items."""
        self._parts = []

    def compute(self) -> Result:
        """The result of the items so far. More may be added afterwards."""
        if not self._parts:
            raise InputError("the accumulator has no items. Call update first.")
        parts = self._parts if _numbered(self._parts[0]) else _without_repeats(self._parts)
        return conclude(self._plan, [part[0] for part in parts], [part[1] for part in parts]).result

    def _extend(self, parts: list[tuple[Piece, Outline]]) -> None:
        if parts and self._parts and _numbered(parts[0]) != _numbered(self._parts[0]):
            raise InputError(
                "some batches have ids and others have none. Give mappings from ids every time, "
                "or lists every time."
            )
        self._parts += parts


def _is_empty(given: object) -> bool:
    return isinstance(given, Sized) and not isinstance(given, str) and len(given) == 0


def _numbered(part: tuple[Piece, Outline]) -> bool:
    return isinstance(part[0].ids, range)


def _without_repeats(parts: Sequence[tuple[Piece, Outline]]) -> list[tuple[Piece, Outline]]:
    """The pieces without the items that a distributed sampler repeats to even out its ranks."""
    corpora = cache(lambda place: parts[place][0].corpora())

    def tokens(place: int, item: int) -> list[list[str]]:
        return [corpus.texts(item) for corpus in corpora(place)]

    first: dict[str, tuple[int, int]] = {}
    repeated: list[Any] = []
    distinct = []
    for place, (piece, summary) in enumerate(parts):
        kept = []
        for item, id_ in enumerate(piece.ids):
            here = place, item
            earlier = first.setdefault(canonical(id_), here)
            if earlier is here:
                kept.append(item)
            elif tokens(*earlier) == tokens(*here):
                repeated.append(id_)
            else:
                raise InputError(
                    f"item {show(id_)} was given twice, with different captions. Give each id "
                    "once, and call reset between epochs."
                )
        if len(kept) == len(piece.ids):
            distinct.append((piece, summary))
        elif kept:
            smaller = piece.select(kept)
            distinct.append((smaller, outline(smaller.corpora())))
    if repeated:
        warn(
            f"dropped {len(repeated):,} identical repeated items (ids {examples(repeated)}), such "
            "as distributed samplers add. Each item counts once."
        )
    return distinct
