"""Scoring batch by batch."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence, Sized
from dataclasses import replace
from itertools import accumulate
from typing import Any

from capscore._native import Corpus
from capscore._spool import Held
from capscore.engine.evidence import survey
from capscore.engine.groups import By, Grouping
from capscore.engine.offered import Offered
from capscore.engine.plan import Allowed, AnyTokenizer, Plan
from capscore.engine.run import Job, Run
from capscore.errors import InputError, NamingItems, recording
from capscore.metrics.registry import Metrics
from capscore.readers import Candidates, ReadOptions, References, drop_repeats
from capscore.readers.options import Duplicates
from capscore.result import Result

_PROBE = "The dog's well-worn ball, 2 CATS (and a café's 猫)."
_PROBES_FROM_A_PIECE, _PIECES_PROBED = 24, 4


class Accumulator:
    """Takes items in batches, and gives what one call of `score` on all of them would.

    The arguments are those of `score`. An id that comes again with the same captions counts once,
    and `duplicates` says which to keep if they differ. An accumulator pickles, so the ranks of a
    distributed job can each fill one, to be merged. Doubtful text stops `compute`, which is the
    first to see all of it.
    """

    def __init__(
        self,
        metrics: Metrics = None,
        *,
        tokenizer: AnyTokenizer = "ptb",
        threads: int | None = None,
        read: ReadOptions | None = None,
        allow: Allowed = None,
        duplicates: Duplicates = "error",
        by: By | None = None,
    ) -> None:
        if duplicates != "error":
            if read is not None and read.duplicates not in ("error", duplicates):
                raise InputError("duplicates and read.duplicates disagree. Give only one of them.")
            read = replace(read or ReadOptions(), duplicates=duplicates)
        self._read = read
        grouping = None if by is None else Grouping(by)
        plan = Plan(metrics, tokenizer, threads, read, allow)
        self._job = Job(plan, grouping, keeps_text=True)
        self.reset()

    def reset(self) -> None:
        """Forget all the items."""
        self._run = Run(self._job)
        self._offered = Offered(self._read, self._job.reading)
        self._remarks: dict[str, None] = {}

    def update(self, candidates: Candidates, references: References | None = None) -> None:
        """Add a batch, given as to `score`.

        The references may be those of the whole set, with every batch. A file or a data set of them
        is then read only once.
        """
        alone = references is None or isinstance(candidates, dict)
        if _is_empty(candidates) and (alone or _is_empty(references)):
            return
        run = self._run
        with recording() as remarks:
            batch = self._offered.pair(candidates, references)
            self._check_ids(batch.ids)
            piece = run.make_piece(batch)
            if isinstance(piece.ids, range):
                piece = piece._replace(ids=range(run.size, run.size + len(batch)))
            with NamingItems(piece.ids):
                piece.load().check_items(self._job.plan)
            run.append(run.measured_ahead(piece))
        self._remarks.update(dict.fromkeys(remarks))

    def merge(self, other: "Accumulator") -> "Accumulator":
        """Add another's items after these, and return this accumulator."""
        if not isinstance(other, Accumulator):
            raise InputError(f"merge takes an Accumulator, not a {type(other).__name__}")
        _check_alike(self._run, other._run)
        if other._run.pieces:
            self._check_ids(other._run.pieces[0].ids)
        self._job.plan.adopt(other._job.plan.found)
        for piece in list(other._run.pieces):
            self._run.append(piece)
        self._offered.ids.update(other._offered.ids)
        self._remarks.update(other._remarks)
        return self

    def compute(self) -> Result:
        """The result of the items so far. More may be added afterwards."""
        if not self._run.pieces:
            raise InputError("the accumulator has no items. Call update first.")
        with recording() as remarks:
            remarks += self._remarks
            run = self._without_repeats()
            unused = self._offered.unused(id_ for piece in run.pieces for id_ in piece.ids)
            return run.finish(remarks, unused, self._offered.sources)

    def _check_ids(self, ids: object) -> None:
        pieces = self._run.pieces
        if pieces and isinstance(ids, range) != isinstance(pieces[0].ids, range):
            raise InputError(
                "some batches have ids and others have none. Give mappings from ids every time, "
                "or lists every time."
            )

    def _without_repeats(self) -> Run:
        """A run without the items that a distributed sampler repeats to even out its ranks."""
        pieces, distinct = self._run.pieces, Run(self._job)
        starts = [0, *accumulate(len(piece.ids) for piece in pieces)]

        def captions(position: int) -> list[list[str]]:
            number = bisect_right(starts, position) - 1
            texts = (side.text for side in pieces[number].load()[:2])
            return [text.captions(position - starts[number]) for text in texts if text is not None]

        kept: Sequence[int] = range(starts[-1])
        if not isinstance(pieces[0].ids, range):
            ids = [id_ for piece in pieces for id_ in piece.ids]
            duplicates = self._read.duplicates if self._read else "error"
            kept = sorted(drop_repeats(ids, lambda a, b: captions(a) == captions(b), duplicates))
        for piece, start, end in zip(pieces, starts, starts[1:], strict=False):
            own = kept[bisect_left(kept, start) : bisect_left(kept, end)]
            if len(own) == len(piece.ids):
                distinct.append(piece)
            elif own:
                part = distinct.part_of(piece, piece.load(), [position - start for position in own])
                distinct.append(part._replace(survey=Held(survey(self._job.plan, part.load()))))
        return distinct


def _is_empty(given: object) -> bool:
    return isinstance(given, Sized) and not isinstance(given, str) and len(given) == 0


def _check_alike(first: Run, second: Run) -> None:
    ours, theirs = first.job.plan, second.job.plan
    if ours.signature != theirs.signature:
        raise InputError(
            f"cannot merge {theirs.signature} into {ours.signature}. Give every accumulator the "
            "same metrics and tokenizer."
        )
    if first.job.reading != second.job.reading:
        raise InputError("cannot merge accumulators that group by different fields")
    probes = [_PROBE, *_sampled(first), *_sampled(second)]

    def tokens(tokenizer: Any) -> list[str]:
        return Corpus.of_candidates(probes, None, tokenizer, 1).texts()

    pairs = zip(ours.tokenizers, theirs.tokenizers, strict=False)
    if ours.readings != theirs.readings or any(a != b and tokens(a) != tokens(b) for a, b in pairs):
        raise InputError(
            "cannot merge accumulators whose tokenizers have one name but give different "
            "tokens. Give every accumulator the same tokenizer."
        )


def _sampled(run: Run) -> list[str]:
    texts = (side.text for piece in run.pieces[:_PIECES_PROBED] for side in piece.load()[:2])
    return [
        text.captions(item)[0]
        for text in texts
        if text is not None
        for item in range(min(len(text), _PROBES_FROM_A_PIECE))
    ]
