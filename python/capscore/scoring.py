"""Scoring candidates against references, once or often."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from capscore import tokenizers
from capscore._native import Corpus, Rows
from capscore.checks import review
from capscore.engine import (
    Aggregator,
    AnyTokenizer,
    NamingItems,
    Plan,
    Prepared,
    Scored,
    count_threads,
)
from capscore.errors import InputError
from capscore.metrics.registry import Metrics
from capscore.readers import (
    Candidates,
    Items,
    ReadOptions,
    References,
    load_items,
    load_references,
    match_candidates,
)
from capscore.readers.options import DEFAULTS
from capscore.result import Result
from capscore.streaming import score_files


def score(
    candidates: Candidates,
    references: References | None = None,
    metrics: Metrics = None,
    *,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
    scheduler: Any = None,
) -> Result:
    """Score one candidate for each item against that item's references.

    `candidates` is a sequence of strings, a mapping from id to string, or a path. `references` is
    a sequence of sequences of strings, a mapping from id to strings, or a path; leave it out if
    one file holds both. References without a candidate are left out, of CIDEr's document
    frequencies too.

    `metrics` are names or objects from `capscore.metrics`; the default is BLEU, METEOR, ROUGE-L,
    CIDEr and SPICE. `read` settles what is ambiguous in a file.

    Large files are streamed. A file that holds both sides may come in shards, named by a pattern
    such as `"shards/*.parquet"`; with `scheduler`, a Dask client or its scheduler's address, the
    cluster's workers read and score them, with one thread for each task unless `threads` says more.
    """
    plan = Plan(metrics, tokenizer, 1 if threads is None and scheduler is not None else threads)
    return run(plan, candidates, references, read, scheduler).result


def run(
    plan: Plan,
    candidates: Candidates,
    references: References | None,
    read: ReadOptions | None,
    scheduler: Any,
) -> Scored:
    """Score in whichever way suits the input: on a cluster, streamed, or in memory."""
    if scheduler is not None:
        if references is not None or not isinstance(candidates, str | os.PathLike):
            raise InputError(
                "a cluster scores files that hold candidates and references together. Give one "
                "pattern for them, in quotes, such as 'shards/*.parquet'."
            )
        from capscore.streaming.cluster import score_on_cluster

        return score_on_cluster(plan, os.fspath(candidates), read or DEFAULTS, scheduler)
    streamed = None
    if isinstance(candidates, str | os.PathLike):
        streamed = score_files(plan, candidates, references, read or DEFAULTS)
    if isinstance(streamed, Scored):
        return streamed
    items = streamed or load_items(candidates, references, read)
    _, statistics = measure(plan, items)
    result = Aggregator(plan).add(statistics).result(items.ids, items.unused)
    return Scored(result, items.candidates)


def measure(plan: Plan, items: Items) -> tuple[Prepared, list[Rows]]:
    """The prepared references and each metric's rows, after any warnings."""
    with NamingItems(items.ids):
        prepared = plan.prepare(items.references)
        candidates = prepared.encode(items.candidates)
        review(prepared, candidates, items.ids, items.unused)
        return prepared, prepared.statistics(candidates)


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
        self._plan = Plan(metrics, tokenizer, threads)
        self._read = read
        self._references = load_references(references, read)
        with NamingItems(self._references.ids):
            self._prepared = self._plan.prepare(self._references.captions)

    def score(self, candidates: Candidates) -> Result:
        """Score candidates for any of the ids. A mapping may give an id a list of several."""
        ids, captions, positions = match_candidates(
            candidates, self._references, self._read, repeats=True
        )
        with NamingItems(ids):
            encoded = self._prepared.encode(captions)
            review(self._prepared, encoded, ids, reference_ids=self._references.ids)
            statistics = self._prepared.statistics(encoded, positions)
        known = len(self._references.ids)
        unused = known - len(set(positions))
        signature = self._plan.signature
        if (unused or len(ids) != known) and any(m.pools_references for m in self._plan.metrics):
            signature += f"|documents:{known}"
        return Aggregator(self._plan).add(statistics).result(ids, unused, signature)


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
