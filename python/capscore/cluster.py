"""Scoring shards on a Dask cluster.

Each shard is a `Run` on a worker, where its pieces stay. What metrics pool is counted there, and
added up in a few shares. Tasks only compute, or write a whole file, so Dask can repeat any of them
if a worker is lost.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import import_module
from itertools import accumulate
from operator import getitem
from typing import Any, NamedTuple, TypeAlias

from capscore._native import Rows
from capscore._progress import progress
from capscore.engine import doubts
from capscore.engine.evidence import Survey, join_surveys
from capscore.engine.groups import group_results, join_into, review_surveys
from capscore.engine.measured import Measured, Series
from capscore.engine.run import Job, PoolKey, Run, weight
from capscore.engine.samples import NOTHING
from capscore.engine.sums import Sent, Sums
from capscore.errors import InputError, ResourceError, collecting, warn
from capscore.readers import ReadOptions, Shard, absolute, find_shards, settle
from capscore.result import Result
from capscore.writers import Output, Types

# There is a task for each share of each shard, and a share of all the n-grams must fit in a worker.
_SHARES_FOR_A_WORKER = 2
_MOST_SHARES = 128
_SECONDS_TO_FIND_A_WORKER = 30

# Stands for all the items, beside the groups' names.
_WHOLE = None
# By `_WHOLE` or group, and by pool.
_Counts: TypeAlias = dict[tuple[Any, PoolKey], Any]


@dataclass
class _Held:
    """What stays on a worker: a shard's runs, by `_WHOLE` or group, and what reading it found."""

    runs: dict[Any, Run]
    census: Any = None
    warnings: Sequence[str] = ()

    def __sizeof__(self) -> int:
        """Dask decides by this what to move and what to spill to disk."""
        pieces = (piece for run in self.runs.values() for piece in run.pieces)
        return sum(weight(piece.paired.get()) + 40 * len(piece.ids) for piece in pieces)

    def whole(self, first: int) -> Run:
        """A copy of its run, after `first` other items. A task must not change its input."""
        run = Run(self.runs[_WHOLE].job)
        run.first = first
        for piece in self.runs[_WHOLE].pieces:
            run.append(piece)
        return run


class _Scored(NamedTuple):
    """What a worker sends of a shard.

    Attributes:
        found: The keys that its metrics found out by scoring.
        unwritten: The arguments of `Output.write` for what the client has to write.
    """

    sums: dict[Any, Sent]
    found: list[tuple[str, ...]]
    unwritten: list[Any]
    warnings: Sequence[str]


class _Task:
    """A function with its first arguments, which Dask must not search for tasks and futures."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments
        self.__name__ = f"capscore-{getattr(function, '__name__', 'task').strip('_')}"

    def __call__(self, *results: Any) -> Any:
        with collecting():
            return self._function(*self._arguments, *results)


def _same(value: Any) -> Any:
    return value


def _read(shard: Shard, job: Job) -> _Held:
    for metric in job.plan.metrics:
        metric.check()
    run = Run(job)
    with collecting() as messages:
        for batch in shard.read():
            run.add(batch)
    return _Held({_WHOLE: run}, shard.census(), messages)


def _describe(held: _Held) -> tuple[Any, int, Sequence[str]]:
    return held.census, held.runs[_WHOLE].size, held.warnings


def _survey(output: Output | None, first: int, held: _Held) -> tuple[Survey, set[int], list[Types]]:
    """What the client must know of a shard before anything is scored or written."""
    run = held.whole(first)
    run.check_items()
    shards, types = run.written(output) if output else (set(), [])
    return run.survey(), shards, types


def _group_surveys(first: int, held: _Held) -> dict[Any, Survey]:
    return held.whole(first).group_surveys()


def _divide(first: int, held: _Held) -> _Held:
    run = held.whole(first)
    with collecting() as messages:
        run.measure_costly()
        groups = run.divide()
    return _Held({_WHOLE: run, **groups}, warnings=messages)


def _sizes(held: _Held) -> dict[Any, int]:
    return {scope: run.size for scope, run in held.runs.items()}


def _share(shares: int, job: Job, held: _Held) -> list[_Counts]:
    found = {
        (scope, key): pool.share(run.sides(key[0]), shares, job.plan.threads)
        for scope, run in held.runs.items()
        for key, pool in job.pools.items()
    }
    return [{name: parts[share] for name, parts in found.items()} for share in range(shares)]


def _combine(step: str, job: Job, *parts: _Counts) -> _Counts:
    gathered: dict[Any, list[Any]] = {}
    for part in parts:
        for name, counts in part.items():
            gathered.setdefault(name, []).append(counts)
    return {name: getattr(job.pools[name[1]], step)(found) for name, found in gathered.items()}


def _score(output: Output | None, sizes: dict[Any, int], held: _Held, counts: _Counts) -> _Scored:
    """`sizes` are those of the whole corpus and of its groups, on all the shards."""
    unwritten: list[Any] = []
    here = output if output and output.in_parts else None
    write = here.write if here else lambda *arguments: unwritten.append(arguments)
    by_scope: dict[Any, dict[PoolKey, Any]] = {}
    for (scope, key), found in counts.items():
        by_scope.setdefault(scope, {})[key] = found
    sums = {}
    with collecting() as messages, here or nullcontext():
        for scope, run in held.runs.items():
            is_written = output is not None and scope is _WHOLE
            own = run.add_up(write if is_written else None, by_scope.get(scope, {}), sizes[scope])
            sums[scope] = own.send()
    found_keys = held.runs[_WHOLE].job.plan.found
    return _Scored(sums, found_keys, unwritten, [*held.warnings, *messages])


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
    remarks: list[str],
) -> Result:
    """Score the shards that `source` names where the workers are."""
    names = source if isinstance(source, list | tuple) else [source]
    if references is not None or not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError(
            "a cluster scores files that hold candidates and references together. Give one "
            "pattern for them, in quotes, such as 'shards/*.parquet'."
        )
    # The workers have working folders of their own.
    names = list(map(absolute, names))
    with _connect(scheduler) as client:
        tasks = _Tasks(client, job)
        remarks.clear()  # A wait for workers says nothing about the scores.
        try:
            return tasks.score(names[0] if len(names) == 1 else names, options, output, remarks)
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
        self._warned: set[str] = set()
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

    def score(
        self, source: Any, options: ReadOptions | None, output: Output | None, remarks: list[str]
    ) -> Result:
        job, plan = self._job, self._job.plan
        finding = _Task(_find, source, options or ReadOptions(), job.reading)
        shards = self._first_pass(self._submit(finding).result())
        self._review(shards, output)
        held = [self._submit(_Task(_divide, first), one) for first, one in shards]
        sizes: Counter[Any] = Counter()
        for own in self._each("Grouping", [self._submit(_Task(_sizes), one) for one in held]):
            sizes.update(own)
        if job.grouping:
            job.grouping.check_size(sizes[_WHOLE])
        counts = self._counts(held) if job.pools else {}
        scoring = _Task(_score, output, dict(sizes))
        with output or nullcontext():
            sums = self._add_up([self._submit(scoring, one, counts) for one in held], output)
            whole = sums.pop(_WHOLE)
            groups = group_results(sums, plan.pooled, plan.signature, remarks)
            return whole.result(plan.signature, remarks, 0, groups)

    def _first_pass(self, shards: list[Shard]) -> list[tuple[int, Any]]:
        """For each shard that has items, the number of the items before it, and its future."""
        held: dict[int, Any] = {}
        described: dict[int, tuple[Any, int, Sequence[str]]] = {}

        def read(wanted: dict[int, Shard]) -> None:
            held.update({n: self._submit(_Task(_read, s), self._sent) for n, s in wanted.items()})
            futures = [self._submit(_Task(_describe), held[number]) for number in wanted]
            described.update(zip(wanted, self._each("Reading", futures), strict=True))

        read(dict(enumerate(shards)))
        for _, _, messages in described.values():
            self._warn_once(messages)
        read(settle(shards, [census for census, _, _ in described.values()], self._map))
        sizes = [size for _, size, _ in described.values()]
        shards_and_sizes = zip(accumulate(sizes, initial=0), held.values(), sizes, strict=False)
        return [(first, future) for first, future, size in shards_and_sizes if size]

    def _review(self, shards: list[tuple[int, Any]], output: Output | None) -> None:
        """Decide the doubts, and tell the output what it will hold."""
        futures = [self._submit(_Task(_survey, output, first), one) for first, one in shards]
        numbers: set[int] = set()
        types: list[Types] = []

        def surveys() -> Iterator[Survey]:
            for survey, own_numbers, own_types in self._each("Checking", futures):
                numbers.update(own_numbers)
                types.extend(own_types)
                yield survey

        doubts.review(self._job.plan, join_surveys(surveys()), NOTHING, (None, None))
        if self._job.grouping:
            groups: dict[Any, Survey] = {}
            futures = [self._submit(_Task(_group_surveys, first), one) for first, one in shards]
            for own in self._each("Checking groups", futures):
                for label, survey in own.items():
                    join_into(groups, label, survey)
            review_surveys(self._job.plan, groups)
        if output is not None:
            output.expect(numbers, types)

    def _add_up(self, futures: list[Any], output: Output | None) -> dict[Any, Sums]:
        plan = self._job.plan
        sums: dict[Any, Sums] = {}
        for scored in self._each("Scoring", futures):
            self._warn_once(scored.warnings)
            plan.adopt(scored.found)
            for scope, sent in scored.sums.items():
                if scope not in sums:
                    pairs = zip(plan.metrics, plan.formulas, strict=True)
                    empty = [Series(one.outputs, f, Rows(f.width, [])) for one, f in pairs]
                    sums[scope] = Sums(per_item=self._job.per_item).add(Measured((), empty))
                sums[scope].merge(sent)
            if output is not None:
                for arguments in scored.unwritten:
                    output.write(*arguments)
        return sums

    def _warn_once(self, messages: Iterable[str]) -> None:
        for message in messages:
            if message not in self._warned:
                self._warned.add(message)
                warn(message)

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
