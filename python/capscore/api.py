"""Scoring candidates against references, once or often."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from capscore import tokenizers
from capscore._native import Corpus
from capscore._progress import progress
from capscore._spool import Spool
from capscore.engine import Aggregator, AnyTokenizer, NamingItems, Plan, Prepared, count_threads
from capscore.engine.checks import Unused, review
from capscore.engine.groups import By, Grouping
from capscore.engine.run import Job, Run
from capscore.errors import InputError
from capscore.metrics.registry import Metrics
from capscore.readers import (
    Candidates,
    ReadOptions,
    References,
    are_files,
    find_files,
    load_references,
    match_candidates,
    read_items,
)
from capscore.result import Result


def score(
    candidates: Candidates,
    references: References | None = None,
    metrics: Metrics = None,
    *,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
    scheduler: Any = None,
    by: By | None = None,
    output: str | os.PathLike[str] | None = None,
    keep: str | Sequence[str] = (),
) -> Result:
    """Score one candidate for each item against that item's references.

    `candidates` is a sequence of strings, a mapping from id to string, or files. `references` is
    a sequence of sequences of strings, a mapping from id to strings, or files; leave it out if
    the candidates' files hold both. Files are a path, a pattern, a list, a folder or a URL, and
    are streamed. References without a candidate are left out, of CIDEr's document frequencies too.

    `metrics` are names or objects from `capscore.metrics`; the default is BLEU, METEOR, ROUGE-L,
    CIDEr and SPICE. `read` settles what is ambiguous in a file. `by`, a field or a mapping from id
    to group, also scores each group as a corpus of its own, in `Result.groups`.

    `output` is a file for each item's scores and the fields in `keep`; with a `*` in its name,
    there is one for each shard. With `scheduler`, a Dask client or its scheduler's address, the
    cluster's workers read and score the shards, each with one thread unless `threads` says more.
    With both, the items' scores are only in the output, and not in the result.
    """
    threads = 1 if threads is None and scheduler is not None else threads
    plan = Plan(metrics, tokenizer, threads, read.split if read else None)
    items = scheduler is None or output is None
    job = make_job(plan, by, output, keep, items=items)
    return score_job(job, candidates, references, read, scheduler, output)


def make_job(
    plan: Plan, by: By | None, output: object, keep: str | Sequence[str], **options: bool
) -> Job:
    if keep and output is None:
        raise InputError("--keep names fields for the output. Add --output, or leave it out.")
    kept = None if output is None else (keep,) if isinstance(keep, str) else tuple(keep)
    return Job(plan, None if by is None else Grouping(by), keep=kept, **options)


def score_job(
    job: Job,
    candidates: Candidates,
    references: References | None,
    read: ReadOptions | None,
    scheduler: Any,
    output: str | os.PathLike[str] | None,
) -> Result:
    """Score on a cluster or here, and write any output."""
    writer = None
    if output is not None:
        from capscore.writers import Output

        writer = Output(os.fspath(output), _files(candidates, references))
    if scheduler is not None:
        from capscore.cluster import score_on_cluster

        return score_on_cluster(job, candidates, references, read, scheduler, writer)
    stream = read_items(candidates, references, read, **job.reading)
    with Spool() as spool, writer or nullcontext():
        run = Run(job, spool)
        with progress("Reading", None, " items", not stream.single) as advance:
            for batch in stream:
                run.add(batch)
                advance(len(batch))
        unused = Unused(stream.unused, stream.unused_ids)
        return run.finish(unused, writer.write if writer else None)


def _files(*sides: object) -> list[str]:
    return [f.name for side in sides if are_files(side, captions=True) for f in find_files(side)]


class Scorer:
    """References that are read, tokenized and prepared once, to score candidates often.

    The arguments are those of `score`. CIDEr's document frequencies come from all the references
    given here, so an item scores the same in any subset.
    """

    def __init__(
        self,
        references: References,
        metrics: Metrics = None,
        *,
        tokenizer: AnyTokenizer = "ptb",
        threads: int | None = None,
        read: ReadOptions | None = None,
    ) -> None:
        self._plan = Plan(metrics, tokenizer, threads, read.split if read else None)
        self._read = read
        self._references = given = load_references(references, read, columns=self._plan.columns)
        with NamingItems(given.ids):
            self._prepared = Prepared.of(self._plan, given.captions, given.ids)

    def score(self, candidates: Candidates) -> Result:
        """Score candidates for any of the ids. A mapping may give an id a list of several."""
        batch, positions = match_candidates(
            candidates, self._references, self._read, repeats=True, columns=self._plan.columns
        )
        with NamingItems(batch.ids):
            encoded = self._plan.encode_candidates(batch, self._prepared.references)
            review(self._prepared, encoded, positions)
            statistics = self._prepared.statistics(encoded, positions)
        known = len(self._references.ids)
        unused = known - len(set(positions))
        signature = self._plan.signature
        if (unused or len(batch) != known) and any(m.pools_references for m in self._plan.metrics):
            signature += f"|documents:{known}"
        return Aggregator(self._plan).add(statistics).result(batch.ids, unused, signature)


def tokenize(
    captions: Iterable[str], *, tokenizer: AnyTokenizer = "ptb", threads: int | None = None
) -> list[list[str]]:
    """The tokens of each caption, as the metrics see them."""
    if isinstance(captions, str | bytes | Mapping) or not isinstance(captions, Iterable):
        raise InputError(
            f"tokenize takes a list of captions, not a {type(captions).__name__}. For one "
            "caption, write tokenize([caption])[0]."
        )
    resolved = tokenizers.resolve(tokenizer)
    return Corpus.of_candidates(list(captions), None, resolved, count_threads(threads)).tokens()
