"""Scoring shards on a Dask cluster.

Each shard is a `Run` on a worker, where its pieces stay. What metrics pool is counted there, and
added up in a few shares. Tasks only compute, or write a whole file, so Dask can repeat any of them
if a worker is lost.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import import_module
from itertools import accumulate
from operator import getitem
from typing import Any, TypeAlias

from capscore import errors
from capscore._progress import progress
from capscore.engine import Aggregator
from capscore.engine.run import WHOLE, Job, PoolKey, Run, Tally, conclude
from capscore.errors import InputError, ResourceError, warn
from capscore.readers import ReadOptions, Shard, find_shards, settle
from capscore.result import Result
from capscore.writers import Output

# There is a task for each share of each shard, and a share of all the n-grams must fit in a worker.
_SHARES_FOR_A_WORKER = 2
_MOST_SHARES = 128
_SECONDS_TO_FIND_A_WORKER = 30

# By `WHOLE` or group, and by pool.
_Counts: TypeAlias = dict[tuple[Any, PoolKey], Any]


@dataclass
class _Held:
    """A shard's runs, by `WHOLE` or group, and the number of the items before it."""

    runs: dict[Any, Run]
    census: Any = None
    warnings: Sequence[str] = ()
    first: int = 0

    def __sizeof__(self) -> int:
        """Dask decides by this what to move and what to spill to disk."""
        pieces = (piece for run in self.runs.values() for piece in run.pieces)
        return sum(piece.content.get().__sizeof__() + 40 * len(piece.ids) for piece in pieces)


class _Task:
    """A function with its first arguments, which Dask must not search for tasks and futures."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments
        self.__name__ = f"capscore-{getattr(function, '__name__', 'task').strip('_')}"

    def __call__(self, *results: Any) -> Any:
        with errors.collecting():
            return self._function(*self._arguments, *results)


def _same(value: Any) -> Any:
    return value


def _read(shard: Shard, job: Job) -> _Held:
    for metric in job.plan.metrics:
        metric.check()
    run = Run(job, midway=shard.number > 0)
    with errors.collecting() as messages:
        for batch in shard.read():
            run.add(batch)
    return _Held({WHOLE: run}, shard.census(), messages)


def _describe(held: _Held) -> tuple[Any, int, Sequence[str]]:
    return held.census, held.runs[WHOLE].size, held.warnings


def _divide(first: int, held: _Held) -> _Held:
    return _Held(held.runs[WHOLE].scopes(first), first=first)


def _share(shares: int, job: Job, held: _Held) -> list[_Counts]:
    found = {
        (scope, key): pool.share(run.sides(key[0], held.first), shares, job.plan.threads)
        for scope, run in held.runs.items()
        for key, pool in job.pools.items()
        if run.size
    }
    return [{name: parts[share] for name, parts in found.items()} for share in range(shares)]


def _combine(step: str, job: Job, *parts: _Counts) -> _Counts:
    gathered: dict[Any, list[Any]] = {}
    for part in parts:
        for name, counts in part.items():
            gathered.setdefault(name, []).append(counts)
    return {name: getattr(job.pools[name[1]], step)(found) for name, found in gathered.items()}


def _score(
    output: Output | None, held: _Held, counts: _Counts
) -> tuple[dict[Any, Tally], list[Any], list[str]]:
    """The tallies, what is left for the client to write, and the warnings."""
    tallies, tables = {}, []
    here = output if output and output.in_parts else None
    with errors.collecting() as messages, here or nullcontext():
        for scope, run in held.runs.items():
            write = here.write if here else lambda *table: tables.append(table)
            own = {key: found for (name, key), found in counts.items() if name == scope}
            wanted = output is not None and scope is WHOLE
            tallies[scope] = run.tally(own, write if wanted else None, held.first)
    return tallies, tables, messages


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


def score_on_cluster(
    job: Job,
    source: Any,
    references: object,
    options: ReadOptions | None,
    scheduler: Any,
    output: Output | None,
) -> Result:
    """Score the shards that `source` names where the workers are."""
    names = source if isinstance(source, list | tuple) else [source]
    if references is not None or not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError(
            "a cluster scores files that hold candidates and references together. Give one "
            "pattern for them, in quotes, such as 'shards/*.parquet'."
        )
    # The workers have working folders of their own.
    names = [n if "://" in n else os.path.abspath(n) for n in map(os.fspath, names)]
    with _connect(scheduler) as client:
        tasks = _Tasks(client, job)
        try:
            return tasks.score(names[0] if len(names) == 1 else names, options, output)
        except (_distributed().KilledWorker, CancelledError) as error:
            raise ResourceError(
                f"the cluster could not finish: {error} If workers run out of memory, use smaller "
                "shards."
            ) from error
        finally:
            tasks.cancel()


class _Tasks:
    """One call's tasks."""

    def __init__(self, client: Any, job: Job) -> None:
        self._client, self._job = client, job
        self._awaited: list[Any] = []
        self._warnings: dict[str, None] = {}
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_FIND_A_WORKER)
        except _distributed().TimeoutError:
            warn("the cluster has no workers yet. Scoring starts when one arrives.")
        # As a task's result, the plan and any table in it are sent once, not with every task.
        self._sent = self._submit(_Task(_same, job))

    def _submit(self, task: Callable[..., Any], *futures: Any) -> Any:
        return self._client.submit(task, *futures, pure=False)

    def _each(self, label: str, futures: list[Any]) -> Iterator[Any]:
        """The futures' results in order, so that the first shard's error is the one raised."""
        self._awaited = futures
        with progress(label, len(futures), " shards") as advance:
            for future in futures:
                yield future.result()
                future.release()
                advance(1)
        self._awaited = []

    def _map(self, function: Callable[..., Any], items: Iterable[Any]) -> list[Any]:
        return list(
            self._each("Finding repeats", [self._submit(_Task(function, i)) for i in items])
        )

    def cancel(self) -> None:
        if self._awaited and self._client.status == "running":
            self._client.cancel(self._awaited)

    def score(self, source: Any, options: ReadOptions | None, output: Output | None) -> Result:
        job = self._job
        finding = _Task(_find, source, options or ReadOptions(), job.reading)
        held = self._first_pass(self._submit(finding).result())
        counts = self._counts(held) if job.pools else {}
        scored = [self._submit(_Task(_score, output), one, counts) for one in held]
        tallies: dict[Any, Tally] = {}
        with output or nullcontext():
            for found, tables, messages in self._each("Scoring", scored):
                self._warnings.update(dict.fromkeys(messages))
                for scope, tally in found.items():
                    if scope not in tallies:
                        tallies[scope] = Tally(Aggregator(job.plan, items=job.items), [], [])
                    tallies[scope].aggregator.merge(tally.aggregator)
                    tallies[scope].ids.extend(tally.ids)
                    tallies[scope].summaries.extend(tally.summaries)
                if output is not None:
                    for table in tables:
                        output.write(*table)
            for message in self._warnings:
                warn(message)
            return conclude(job, tallies)

    def _first_pass(self, shards: list[Shard]) -> list[Any]:
        """A future for each shard's runs."""
        held: dict[int, Any] = {}
        described: dict[int, tuple[Any, int, Sequence[str]]] = {}

        def read(wanted: dict[int, Shard]) -> None:
            held.update({n: self._submit(_Task(_read, s), self._sent) for n, s in wanted.items()})
            futures = [self._submit(_Task(_describe), held[number]) for number in wanted]
            described.update(zip(wanted, self._each("Reading", futures), strict=True))

        read(dict(enumerate(shards)))
        for _, _, messages in described.values():
            self._warnings.update(dict.fromkeys(messages))
        read(settle(shards, [census for census, _, _ in described.values()], self._map))
        starts = accumulate((size for _, size, _ in described.values()), initial=0)
        return [
            self._submit(_Task(_divide, first), one)
            for first, one in zip(starts, held.values(), strict=False)
        ]

    def _counts(self, held: list[Any]) -> Any:
        workers = max(len(self._client.nthreads()), 2)
        shares = min(len(held), _SHARES_FOR_A_WORKER * workers, _MOST_SHARES)
        counted = [self._submit(_Task(_share, shares), self._sent, one) for one in held]
        sums = [
            self._submit(
                _Task(_combine, "add"),
                self._sent,
                *self._client.map(getitem, counted, [share] * len(held), pure=False),
            )
            for share in range(shares)
        ]
        return self._submit(_Task(_combine, "join"), self._sent, *sums)


def _find(source: Any, options: ReadOptions, reading: dict[str, Any]) -> list[Shard]:
    return find_shards(source, options, **reading)
