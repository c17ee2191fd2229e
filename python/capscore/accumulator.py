"""Scoring batch by batch."""

from bisect import bisect_left, bisect_right
from collections.abc import Sized
from itertools import accumulate
from typing import Any

from capscore._native import Corpus
from capscore.engine import AnyTokenizer, Plan
from capscore.engine.groups import By, Grouping
from capscore.engine.run import Job, Run
from capscore.errors import InputError
from capscore.metrics.registry import Metrics
from capscore.readers import Candidates, ReadOptions, References, drop_repeats, load_items
from capscore.readers.options import Duplicates
from capscore.result import Result

_PROBE = "The dog's well-worn ball, 2 CATS (and a café's 猫)."


class Accumulator:
    """Takes items in batches, and gives what one call of `score` on all of them would.

    The arguments are those of `score`. An id that comes again with the same captions counts once,
    and `duplicates` says which to keep if they differ. An accumulator keeps tokens and statistics,
    and text only for a `TextMetric`. It pickles, so the ranks of a distributed job can each fill
    one, to be merged.
    """

    def __init__(
        self,
        metrics: Metrics = None,
        *,
        tokenizer: AnyTokenizer = "ptb",
        threads: int | None = None,
        duplicates: Duplicates = "error",
        by: By | None = None,
    ) -> None:
        self._read = None if duplicates == "error" else ReadOptions(duplicates=duplicates)
        self._duplicates = duplicates
        grouping = None if by is None else Grouping(by)
        self._run = Run(Job(Plan(metrics, tokenizer, threads), grouping, comparable=True))

    def update(self, candidates: Candidates, references: References | None = None) -> None:
        """Add a batch, given as to `score`. References without a candidate in it are ignored."""
        alone = references is None or isinstance(candidates, dict)
        if _is_empty(candidates) and (alone or _is_empty(references)):
            return
        batch, _ = load_items(candidates, references, self._read, **self._run.job.reading)
        self._check_ids(batch.ids)
        self._run.add(batch, replacing=False)

    def merge(self, other: "Accumulator") -> "Accumulator":
        """Add another's items after these, and return this accumulator."""
        if not isinstance(other, Accumulator):
            raise InputError(f"merge takes an Accumulator, not a {type(other).__name__}")
        ours, theirs = self._run.job, other._run.job
        if ours.plan.signature != theirs.plan.signature:
            remedy = "Give every accumulator the same metrics and tokenizer."
            if len({"approximate=yes" in job.plan.signature for job in (ours, theirs)}) > 1:
                remedy = "One lacked SPICE's grammar. Run `capscore data fetch` on every machine."
            raise InputError(
                f"cannot merge {theirs.plan.signature} into {ours.plan.signature}. {remedy}"
            )
        if ours.reading != theirs.reading:
            raise InputError("cannot merge accumulators that group by different fields")
        pairs = zip(ours.plan.tokenizers, theirs.plan.tokenizers, strict=False)
        probes = [_PROBE, *_sampled(self._run), *_sampled(other._run)]
        if ours.plan.views != theirs.plan.views or any(
            first != second and _tokens(probes, first) != _tokens(probes, second)
            for first, second in pairs
        ):
            raise InputError(
                "cannot merge accumulators whose tokenizers have one name but give different "
                "tokens. Give every accumulator the same tokenizer."
            )
        if other._run.pieces:
            self._check_ids(other._run.pieces[0].ids)
        self._run.merge(other._run)
        return self

    def reset(self) -> None:
        """Forget all the items."""
        self._run = Run(self._run.job)

    def compute(self) -> Result:
        """The result of the items so far. More may be added afterwards."""
        if not self._run.pieces:
            raise InputError("the accumulator has no items. Call update first.")
        numbered = isinstance(self._run.pieces[0].ids, range)
        return (self._run if numbered else self._without_repeats()).finish()

    def _check_ids(self, ids: object) -> None:
        pieces = self._run.pieces
        if pieces and isinstance(ids, range) != isinstance(pieces[0].ids, range):
            raise InputError(
                "some batches have ids and others have none. Give mappings from ids every time, "
                "or lists every time."
            )

    def _without_repeats(self) -> Run:
        """The run without the items that a distributed sampler repeats to even out its ranks."""
        pieces = self._run.pieces
        starts = [0, *accumulate(len(piece.ids) for piece in pieces)]

        def captions(position: int) -> list[Any]:
            number = bisect_right(starts, position) - 1
            content, item = pieces[number].content.get(), position - starts[number]
            texts = content.text.candidates, content.text.references
            sides = (side for tokens in content.tokens.values() for side in tokens)
            return [*(side.texts(item) for side in sides), *(t[item] for t in texts if t)]

        ids = [id_ for piece in pieces for id_ in piece.ids]
        kept = sorted(drop_repeats(ids, lambda a, b: captions(a) == captions(b), self._duplicates))
        if len(kept) == len(ids):
            return self._run
        distinct = Run(self._run.job)
        for piece, start, end in zip(pieces, starts, starts[1:], strict=False):
            if own := kept[bisect_left(kept, start) : bisect_left(kept, end)]:
                distinct.take(piece, [position - start for position in own])
        return distinct


def _is_empty(given: object) -> bool:
    return isinstance(given, Sized) and not isinstance(given, str) and len(given) == 0


def _sampled(run: Run) -> list[str]:
    sides = (side for piece in run.pieces[:4] for side in piece.summary or ())
    return [note.value[0] for side in sides for note in side.notes["sample"]]


def _tokens(captions: list[str], tokenizer: Any) -> list[str]:
    return Corpus.of_candidates(captions, None, tokenizer, 1).texts()
