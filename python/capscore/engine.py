"""The road from captions to a result, which every way of scoring takes.

`Plan` holds the settings. `Plan.prepare` tokenizes references and prepares each metric;
`Prepared.statistics` gives rows for candidates; `Aggregator` adds rows up into a `Result`.
"""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from capscore import _native, tokenizers
from capscore._native import Corpus, Rows, Totals
from capscore.errors import InputError, ItemError, warn
from capscore.metrics import registry
from capscore.metrics.base import Metric, checked_count
from capscore.metrics.cider import ciders_in
from capscore.result import Result, fold
from capscore.tokenizers import Tokenizer

AnyTokenizer = str | Tokenizer | Callable[[str], Sequence[str]]

_MOST_THREADS = 1024
# These take text that any tokenizer may have made.
_PRETOKENIZED = frozenset({"whitespace", "verbatim"})
_available_threads = cache(_native.available_threads)


def count_threads(threads: int | None) -> int:
    """The threads to use: as asked, or `CAPSCORE_THREADS`, or one for each available core."""
    if threads is not None:
        return min(checked_count("threads", threads), _MOST_THREADS)
    setting = os.environ.get("CAPSCORE_THREADS")
    if not setting:
        return _available_threads()
    number = int(setting) if setting.strip().isdecimal() else setting
    return min(checked_count("CAPSCORE_THREADS", number), _MOST_THREADS)


class NamingItems:
    """A block in which an error about a position becomes one about the id at that position."""

    def __init__(self, ids: Sequence[Any], source: str = "") -> None:
        self._ids = ids
        self._source = source

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, ItemError):
            where = f" of {self._source}" if self._source else ""
            raise InputError(f"item {self._ids[error.index]!r}{where}: {error.problem}") from None


def _check_frequencies(metric: Metric, tokenizer: str) -> None:
    for cider in ciders_in(metric):
        counted = cider.df and cider.df.tokenizer
        if counted and counted != tokenizer and _PRETOKENIZED.isdisjoint((counted, tokenizer)):
            warn(
                f"the document frequencies were counted with the tokenizer {counted!r}, but "
                f"{metric.name} uses {tokenizer!r}. Use one tokenizer for both."
            )


class Plan:
    """Metrics, the tokenizer of each, and threads, all checked before any work starts."""

    # Whether streaming keeps the candidates' text, for an output that shows it.
    keeps_candidates = False

    def __init__(
        self, metrics: registry.Metrics, tokenizer: AnyTokenizer, threads: int | None
    ) -> None:
        self.metrics = registry.resolve(metrics)
        self.tokenizer = tokenizers.resolve(tokenizer)
        self.threads = count_threads(threads)
        # Text is tokenized once by each of `tokenizers`; `views` says which a metric reads.
        self.tokenizers: list[Tokenizer] = []
        self.views: list[int] = []
        for metric in self.metrics:
            own = tokenizers.resolve(metric.tokenizer or self.tokenizer)
            if own not in self.tokenizers:
                self.tokenizers.append(own)
            self.views.append(self.tokenizers.index(own))
        if self.tokenizer.name != "ptb" and self.tokenizer not in self.tokenizers:
            warn(
                f"the tokenizer {self.tokenizer.name!r} is not used, because each of these metrics "
                "has its own. To replace a metric's, write it after @, as in 'bleu-sacre@zh'."
            )
        self.keys = [key for metric in self.metrics for key in metric.keys]
        self.outputs = [(*metric.keys, *metric.details) for metric in self.metrics]
        self._check_keys()
        for metric, view in zip(self.metrics, self.views, strict=True):
            metric.check()
            _check_frequencies(metric, self.tokenizers[view].name)
        self.signature = "|".join(self._signature_parts())

    def _check_keys(self) -> None:
        for metric in self.metrics:
            if not (isinstance(metric.name, str) and metric.name and metric.name.isprintable()):
                raise InputError(f"a metric's name must be one line of text, not {metric.name!r}")
        seen = set()
        for key in (key for keys in self.outputs for key in keys):
            if fold(key) in seen:
                raise InputError(
                    f"two metrics both give {key!r}. Give one another name, as in "
                    "Cider(sigma=3, name='CIDEr-narrow')."
                )
            seen.add(fold(key))

    def _signature_parts(self) -> list[str]:
        parts = [f"capscore:{_native.__version__}"]
        if any(metric.tokenizer is None for metric in self.metrics):
            parts.append(f"tokenizer:{self.tokenizer.name}")
        for metric, view in zip(self.metrics, self.views, strict=True):
            own = "" if metric.tokenizer is None else f"@{self.tokenizers[view].name}"
            parts.append(metric.signature + own)
        return parts

    def encode(self, references: Sequence[Sequence[str]]) -> list[Corpus]:
        """The references under each of `tokenizers`."""
        return [Corpus.of_references(references, one, self.threads) for one in self.tokenizers]

    def prepare(self, references: Sequence[Sequence[str]]) -> "Prepared":
        return Prepared(self, self.encode(references))


class Prepared:
    """References, ready for any number of candidates. Safe to share between threads."""

    def __init__(self, plan: Plan, references: list[Corpus]) -> None:
        self.plan = plan
        self.references = references
        self.states = [
            metric.prepare(references[view], plan.threads)
            for metric, view in zip(plan.metrics, plan.views, strict=True)
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return _prepare_again, (self.plan, [_native.pack([one]) for one in self.references])

    def encode(self, candidates: Sequence[str]) -> list[Corpus]:
        """The candidates under each of the plan's tokenizers."""
        return [
            Corpus.of_candidates(candidates, references, tokenizer, self.plan.threads)
            for references, tokenizer in zip(self.references, self.plan.tokenizers, strict=True)
        ]

    def statistics(
        self, candidates: list[Corpus], items: Sequence[int] | None = None
    ) -> list[Rows]:
        """Each metric's rows. `items` is as in `Metric.statistics`."""
        plan = self.plan
        return [
            metric.statistics(state, candidates[view], items, plan.threads)
            for metric, state, view in zip(plan.metrics, self.states, plan.views, strict=True)
        ]


def _prepare_again(plan: Plan, packed: list[bytes]) -> Prepared:
    return Prepared(plan, [_native.unpack(one)[0] for one in packed])


class Scored(NamedTuple):
    """A result, and its items' candidates if the plan keeps them."""

    result: Result
    candidates: Sequence[str]


class Aggregator:
    """Takes statistics in any number of pieces, and keeps their sums and the items' scores."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._formulas = [metric.formula for metric in plan.metrics]
        self._totals = [Totals(formula.width) for formula in self._formulas]
        self._scores: list[list[Rows]] = [[] for _ in plan.metrics]

    def add(self, statistics: Sequence[Rows]) -> "Aggregator":
        for formula, totals, scores, rows in zip(
            self._formulas, self._totals, self._scores, statistics, strict=True
        ):
            totals.add(rows)
            scores.append(formula.items(rows, self._plan.threads))
        return self

    def result(self, ids: Sequence[Any], unused: int = 0, signature: str | None = None) -> Result:
        scores: dict[str, float] = {}
        columns: dict[str, tuple[Rows, int]] = {}
        for keys, formula, totals, pieces in zip(
            self._plan.outputs, self._formulas, self._totals, self._scores, strict=True
        ):
            if len(pieces) != 1:
                pieces[:] = [Rows.concatenate(len(keys), pieces)]
            scores.update(zip(keys, formula.corpus(totals), strict=True))
            columns.update((key, (pieces[0], column)) for column, key in enumerate(keys))
        signature = signature or self._plan.signature
        return Result(self._plan.keys, scores, columns, ids, signature, unused)
