"""Scoring shards on a Dask cluster.

Workers read their own shards and keep the pieces. Each counts its n-grams and shares them out by
spelling; each share is added up in one place, which can then tell the n-grams of a single item and
drop them; and what remains goes to every worker. Tasks only compute, so Dask can repeat any of
them if a worker is lost.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from operator import getitem
from typing import Any, NamedTuple

from capscore import errors
from capscore._native import Frequencies, Rows
from capscore._progress import progress
from capscore.engine import Aggregator, Plan, Scored
from capscore.errors import InputError, ResourceError, warn
from capscore.readers import ReadOptions
from capscore.readers import rows as reading
from capscore.streaming import find_shards, shards
from capscore.streaming.outline import Outline, outline, review_pieces
from capscore.streaming.pieces import (
    Piece,
    count_frequencies,
    first_pass,
    join_ids,
    pooled_orders,
    second_pass,
)

# There is a task for each share of each shard.
_MOST_SHARES = 128
_SECONDS_TO_FIND_A_WORKER = 30


@dataclass
class _Job:
    plan: Plan
    options: ReadOptions
    sharded: bool


class _Summary(NamedTuple):
    """What the client learns of a shard in the first pass."""

    censuses: list[shards.Census]
    outlines: list[Outline]
    ids: list[Sequence[Any]]
    candidates: list[str]
    warnings: list[str]


@dataclass
class _Shard:
    pieces: list[Piece]
    summary: _Summary

    def __sizeof__(self) -> int:
        """Dask decides by this what to move and what to spill to disk."""
        rows = (rows for piece in self.pieces for rows in piece.statistics if rows is not None)
        tokens = (packed for piece in self.pieces for packed in piece.tokens.values())
        return sum(8 * len(one) * one.width for one in rows) + sum(map(len, tokens))


@contextmanager
def _collecting() -> Iterator[list[str]]:
    """Keep the warnings of a task, for the client to give."""
    messages: list[str] = []
    token = errors.collected.set(messages)
    try:
        yield messages
    finally:
        errors.collected.reset(token)


def _read(job: _Job, path: str, corrections: shards.Corrections) -> _Shard:
    for metric in job.plan.metrics:
        metric.check()
    with _collecting() as messages:
        shard = _Shard([], _Summary([], [], [], [], messages))
        for first, rows in shards.read(path, job.options):
            chunk = shards.to_chunk(rows, first, job.options, corrections, sharded=job.sharded)
            piece, corpora = first_pass(job.plan, chunk)
            shard.pieces.append(piece)
            shard.summary.censuses.append(shards.census(rows))
            shard.summary.outlines.append(outline(corpora))
            shard.summary.ids.append(piece.ids)
            shard.summary.candidates.extend(piece.candidates)
    return shard


def _pick(job: _Job, path: str, wanted: list[int], size: int) -> list[reading.Rows]:
    parts, found, chosen = [], 0, set(wanted)
    with _collecting():
        for first, rows in shards.read(path, job.options):
            found += len(rows.places)
            if own := [row - first for row in range(first, found) if row in chosen]:
                parts.append(shards.taken(rows, own))
    shards.expect_rows(path, found, size)
    return parts


def _summarise(shard: _Shard) -> _Summary:
    return shard.summary


def _texts(shard: _Shard, piece: int, side: int, item: int) -> list[str]:
    return shard.pieces[piece].corpora()[side].texts(item)


def _count(job: _Job, shard: _Shard, view: int, shares: int) -> list[Frequencies]:
    table = count_frequencies(job.plan, shard.pieces, view, singletons=True)
    return table.divide(shares, job.plan.threads)


def _add(*shares: Frequencies) -> Frequencies:
    return Frequencies.merge(shares, False, 1)


def _join(*shares: Frequencies) -> Frequencies:
    return Frequencies.join(shares, 1)


def _score(job: _Job, shard: _Shard, *tables: Frequencies) -> tuple[list[list[Rows]], list[str]]:
    by_view = dict(zip(pooled_orders(job.plan), tables, strict=True))
    with _collecting() as messages:
        return [second_pass(job.plan, piece, by_view) for piece in shard.pieces], messages


def _distributed() -> Any:
    try:
        return import_module("distributed")
    except ImportError as error:
        raise ResourceError("a cluster needs Dask: pip install 'capscore[dask]'") from error


def _connect(scheduler: Any) -> Any:
    distributed = _distributed()
    if isinstance(scheduler, distributed.Client):
        return nullcontext(scheduler)
    address = getattr(scheduler, "scheduler_address", scheduler)
    if not isinstance(address, str) or not address.strip():
        raise InputError(
            f"scheduler must be an address such as tcp://node1:8786, or a Dask client, not "
            f"{scheduler!r}"
        )
    try:
        return distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ResourceError(
            f"cannot reach the scheduler at {address}: {error}. Start it with `dask scheduler`, "
            "and give the address that it prints."
        ) from error


def score_on_cluster(plan: Plan, pattern: str, options: ReadOptions, scheduler: Any) -> Scored:
    """Score the shards that `pattern` matches where the workers are."""
    with _connect(scheduler) as client:
        run = _Run(client)
        try:
            return run.score(plan, pattern, options)
        except (_distributed().KilledWorker, CancelledError) as error:
            raise ResourceError(
                f"the cluster could not finish: {error} If workers run out of memory, use smaller "
                "shards."
            ) from error
        finally:
            run.cancel()


class _Run:
    """One call's tasks."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._awaited: list[Any] = []
        self._warnings: dict[str, None] = {}

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(task, *arguments, pure=False)

    def each(self, label: str, futures: list[Any]) -> Iterator[Any]:
        """The futures' results in order, so that the first shard's error is the one raised."""
        self._awaited = futures
        with progress(label, len(futures), " shards") as advance:
            for future in futures:
                yield future.result()
                future.release()
                advance(1)
        self._awaited = []

    def cancel(self) -> None:
        if self._awaited and self._client.status == "running":
            self._client.cancel(self._awaited)

    def score(self, plan: Plan, pattern: str, options: ReadOptions) -> Scored:
        paths = self._find(pattern)
        # As a task's result, the plan and any table in it are sent once, not with every task.
        job = self.submit(_Task(_Job, plan, options, len(paths) > 1))
        held, summaries = self._first_pass(pattern, paths, options, job)
        tables = [self._table(held, view, job) for view in pooled_orders(plan)]
        scored = [self.submit(_score, job, shard, *tables) for shard in held]
        aggregator = Aggregator(plan)
        for pieces, messages in self.each("Scoring", scored):
            self._warnings.update(dict.fromkeys(messages))
            for statistics in pieces:
                aggregator.add(statistics)
        for message in self._warnings:
            warn(message)

        ids = join_ids([ids for summary in summaries for ids in summary.ids])
        outlines = [one for summary in summaries for one in summary.outlines]
        places = [
            (shard, piece)
            for shard, summary in zip(held, summaries, strict=True)
            for piece in range(len(summary.outlines))
        ]

        def fetch(piece: int, side: int, item: int) -> list[str]:
            texts: list[str] = self.submit(_texts, *places[piece], side, item).result()
            return texts

        review_pieces(plan, outlines, ids, fetch)
        candidates = [text for summary in summaries for text in summary.candidates]
        return Scored(aggregator.result(ids), candidates)

    def _find(self, pattern: str) -> list[str]:
        try:
            self._client.wait_for_workers(1, timeout=_SECONDS_TO_FIND_A_WORKER)
        except _distributed().TimeoutError:
            warn("the cluster has no workers yet. Scoring starts when one arrives.")
        paths: list[str] = self.submit(find_shards, os.path.abspath(pattern)).result()
        return paths

    def _first_pass(
        self, pattern: str, paths: list[str], options: ReadOptions, job: Any
    ) -> tuple[list[Any], list[_Summary]]:
        """Each shard as a future, and its summary."""
        held = [self.submit(_Task(_read, path, {}), job) for path in paths]
        repeats, summaries, spans = shards.Repeats(), [], []
        for summary in self.each("Reading", [self.submit(_summarise, one) for one in held]):
            start = repeats.rows
            for census in summary.censuses:
                repeats.add(census)
            spans.append((start, repeats.rows - start))
            summaries.append(summary._replace(censuses=[]))
            self._warnings.update(dict.fromkeys(summary.warnings))
        if not len(doubtful := repeats.doubtful()):
            return held, summaries

        picked = [
            self.submit(_Task(_pick, path, wanted, span[1]), job)
            for path, span in zip(paths, spans, strict=True)
            if (wanted := shards.among(doubtful, *span))
        ]
        parts = list(chain.from_iterable(self.each("Finding repeats", picked)))
        corrections = shards.corrections_for(pattern, doubtful.tolist(), parts, options)
        again = {}
        for place, span in enumerate(spans):
            if own := shards.within(corrections, *span):
                held[place] = self.submit(_Task(_read, paths[place], own), job)
                again[place] = self.submit(_summarise, held[place])
        for place, summary in zip(again, self.each("Reading", [*again.values()]), strict=True):
            summaries[place] = summary
        return held, summaries

    def _table(self, held: list[Any], view: int, job: Any) -> Any:
        shares = min(len(held), _MOST_SHARES)
        counted = [self.submit(_count, job, shard, view, shares) for shard in held]
        added = [
            self.submit(_add, *self._client.map(getitem, counted, [share] * len(held), pure=False))
            for share in range(shares)
        ]
        return self.submit(_join, *added)


class _Task:
    """A function with its last arguments, which Dask must not search for tasks and futures."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments
        self.__name__ = f"capscore-{function.__name__.strip('_')}"

    def __call__(self, *results: Any) -> Any:
        return self._function(*results, *self._arguments)
