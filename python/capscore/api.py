"""Scoring candidates against references in one call."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from capscore import tokenizers
from capscore._native import Text
from capscore._progress import progress
from capscore._spool import Spool
from capscore._threads import count_threads
from capscore.engine import doubts
from capscore.engine.encoded import tokenized
from capscore.engine.files import input_files
from capscore.engine.groups import By, Grouping
from capscore.engine.plan import Allowed, AnyTokenizer, Plan
from capscore.engine.run import Job, Run
from capscore.engine.samples import NOTHING, Found
from capscore.errors import InputError, recording, warn
from capscore.metrics.registry import Metrics
from capscore.readers import Candidates, ReadOptions, References, are_files, read_items
from capscore.result import Result
from capscore.writers import Output, kept_fields


def score(
    candidates: Candidates,
    references: References | None = None,
    metrics: Metrics = None,
    *,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
    allow: Allowed = None,
    complete: bool = False,
    scheduler: Any = None,
    by: By | None = None,
    output: str | os.PathLike[str] | None = None,
    keep: str | Sequence[str] = (),
    details: bool = False,
    per_item: bool = True,
) -> Result:
    """Score one candidate for each item against that item's references.

    `candidates` is a sequence of strings, a mapping from id to string, or files. `references` is
    a sequence of sequences of strings, a mapping from id to strings, or files; leave it out if
    the candidates' files hold both. Files are a path, a pattern, a list, a folder or a URL, and
    are streamed. References without a candidate are left out, of CIDEr's document frequencies too;
    with `complete` they are an error.

    `metrics` are names or objects from `capscore.metrics`; the default is BLEU, METEOR, ROUGE-L,
    CIDEr and SPICE. `read` settles what is ambiguous in a file. Text whose scores would mean
    nothing stops the call, and `allow` names the kinds of such text to score all the same. `by`, a
    field or a mapping from id to group, also scores each group as a corpus of its own.

    `output` is a file for each item's scores, with `details` the secondary ones too, and the fields
    in `keep`; with a `*` in its name, there is one for each shard. Without `per_item` the result
    holds no item's id or scores, which saves memory.

    With `scheduler`, a Dask client or its scheduler's address, the cluster's workers read and score
    the shards, each with one thread unless `threads` says more. With an `output` too, the items'
    scores are only there, and not in the result.
    """
    if scheduler is not None:
        threads = 1 if threads is None else threads
        per_item = per_item and output is None
    doubts.check_completeness(complete, read)
    plan = Plan(metrics, tokenizer, threads, read, allow)
    grouping = None if by is None else Grouping(by)
    job = Job(plan, grouping, per_item, kept_fields(keep, output), details)
    writer = None if output is None else Output(output, input_files(candidates, references))
    with recording() as remarks:
        if scheduler is not None:
            from capscore.cluster import score_on_cluster

            return score_on_cluster(job, candidates, references, read, scheduler, writer, remarks)
        if isinstance(candidates, str | os.PathLike) and are_files(references):
            _remark_on_shards(os.fspath(candidates), references)
        stream = read_items(candidates, references, read, **job.reading)
        unused = Found(stream.unused, stream.unused_ids) if stream.unused else NOTHING
        if complete:
            doubts.require_complete(unused)
        with Spool() as spool, writer or nullcontext():
            run = Run(job, spool)
            with progress("Reading", None, " items", not stream.single) as advance:
                for batch in stream:
                    run.add(batch)
                    advance(len(batch))
            return run.finish(remarks, unused, (candidates, references), writer)


def _remark_on_shards(candidates: str, references: Any) -> None:
    """A shell expands a pattern into names like these, but so are parallel references named."""
    numbers = re.compile(r"[0-9a-f]{8,}|\d+")
    shape = numbers.sub("0", os.path.normpath(candidates))
    for name in map(
        os.fspath, references if isinstance(references, list | tuple) else [references]
    ):
        if name != candidates and numbers.sub("0", os.path.normpath(name)) == shape:
            warn(
                f"{name} is read as references for {candidates}. If both are shards of the "
                "candidates, give one pattern for them in quotes, such as 'part-*.jsonl'."
            )
            return


def tokenize(
    captions: Iterable[str], *, tokenizer: AnyTokenizer = "ptb", threads: int | None = None
) -> list[list[str]]:
    """The tokens of each caption, as the metrics see them."""
    if isinstance(captions, str | bytes | Mapping) or not isinstance(captions, Iterable):
        raise InputError(
            f"tokenize takes a list of captions, not a {type(captions).__name__}. For one "
            "caption, write tokenize([caption])[0]."
        )
    text = Text.of_candidates(list(captions))
    return tokenized(text, tokenizers.resolve(tokenizer), count_threads(threads)).tokens()
