"""A call's settings."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from capscore import _native, tokenizers
from capscore._native import Corpus
from capscore._threads import count_threads
from capscore.batch import Batch
from capscore.errors import InputError, warn
from capscore.metrics import registry
from capscore.result import fold
from capscore.tokenizers import Tokenizer

AnyTokenizer = str | Tokenizer | Callable[[str], Sequence[str]]

# One side's captions: a `Corpus` for each of a plan's tokenizers, and then, at `RAW`, a `Batch`.
Views: TypeAlias = list[Any]
RAW = -1
# Where no tokenizer sees the captions, this refuses what one would.
_CHECKING = tokenizers.resolve("verbatim")


class Plan:
    """Metrics, the tokenizer of each, and threads, all checked before any work starts.

    Text is tokenized once by each of `tokenizers`, and `views` says which each metric reads.
    `columns` are the other fields of the input that the metrics read. `split` only goes into
    the signature.
    """

    def __init__(
        self,
        metrics: registry.Metrics,
        tokenizer: AnyTokenizer,
        threads: int | None,
        split: str | None = None,
    ) -> None:
        self.metrics = registry.resolve(metrics)
        self.tokenizer = tokenizers.resolve(tokenizer)
        self.threads = count_threads(threads)
        self.tokenizers: list[Tokenizer] = []
        self.views: list[int] = []
        for metric in self.metrics:
            own = tokenizers.resolve(metric.tokenizer or self.tokenizer)
            if not metric.reads_text and own not in self.tokenizers:
                self.tokenizers.append(own)
            self.views.append(RAW if metric.reads_text else self.tokenizers.index(own))
        if self.tokenizer.name != "ptb" and self.tokenizer not in self.tokenizers:
            warn(
                f"the tokenizer {self.tokenizer.name!r} is not used, because each of these metrics "
                "has its own. To replace a metric's, write it after @, as in 'bleu-sacre@zh'."
            )
        for metric in self.metrics:
            if not (isinstance(metric.name, str) and metric.name and metric.name.isprintable()):
                raise InputError(f"a metric's name must be one line of text, not {metric.name!r}")
        self.columns = tuple({name: None for metric in self.metrics for name in metric.columns})
        self.needs_references = any(metric.needs_references for metric in self.metrics)
        self._known: tuple[list[str], list[tuple[str, ...]]] | None = None
        self.check_keys()
        for metric, view in zip(self.metrics, self.views, strict=True):
            metric.check()
            if view != RAW:
                metric.check_tokenizer(self.tokenizers[view].name)
        self.signature = "|".join(self._signature_parts(split))

    @property
    def keys(self) -> list[str]:
        """The main keys. A `TextMetric` that declares none has its own once it has scored."""
        return self._names()[0]

    @property
    def outputs(self) -> list[tuple[str, ...]]:
        """For each metric, the names of its formula's outputs."""
        return self._names()[1]

    def _names(self) -> tuple[list[str], list[tuple[str, ...]]]:
        if self._known is None or RAW in self.views:
            keys = [metric.keys for metric in self.metrics]
            outputs = [(*own, *m.details) for own, m in zip(keys, self.metrics, strict=True)]
            self._known = [key for own in keys for key in own], outputs
        return self._known

    @property
    def found(self) -> list[tuple[str, ...]]:
        return [metric.found for metric in self.metrics]

    def adopt(self, found: Sequence[tuple[str, ...]]) -> None:
        """Take over the keys that a copy of this plan has `found` by scoring."""
        for metric, keys in zip(self.metrics, found, strict=True):
            metric.adopt(keys)

    def check_keys(self) -> None:
        seen = set()
        texts = [metric.name for metric in self.metrics if metric.reads_text]
        if len(set(texts)) < len(texts):
            raise InputError(f"two metrics are named {max(texts, key=texts.count)!r}. Use name=.")
        for key in (key for keys in self.outputs for key in keys):
            if fold(key) in seen:
                raise InputError(
                    f"two metrics both give {key!r}. Give one another name, as in "
                    "Cider(sigma=3, name='CIDEr-narrow')."
                )
            seen.add(fold(key))

    def check_items(self, candidates: Views) -> None:
        for metric in self.metrics if RAW in self.views else ():
            metric.check_items(candidates[RAW])

    def _signature_parts(self, split: str | None) -> list[str]:
        parts = [f"capscore:{_native.__version__}"]
        if any(metric.tokenizer is None and not metric.reads_text for metric in self.metrics):
            parts.append(f"tokenizer:{self.tokenizer.name}")
        for metric, view in zip(self.metrics, self.views, strict=True):
            own = "" if metric.tokenizer is None else f"@{self.tokenizers[view].name}"
            parts.append(metric.signature + own)
        return [*parts, f"split:{split}"] if split else parts

    def encode(
        self, references: Sequence[Sequence[str]], ids: Sequence[Any] | None = None
    ) -> Views:
        """Every view of the references."""
        if RAW in self.views:
            references = [list(one) if isinstance(one, Iterator) else one for one in references]
            if self.needs_references and not self.tokenizers:
                Corpus.of_references(references, _CHECKING, 1)
        views: Views = [
            Corpus.of_references(references, one, self.threads) for one in self.tokenizers
        ]
        return [*views, Batch(range(len(references)) if ids is None else ids, (), references)]

    def encode_candidates(self, batch: Batch, references: Views) -> Views:
        """Every view of a batch's candidates."""
        if not self.tokenizers:
            Corpus.of_candidates(batch.candidates, None, _CHECKING, 1)
        views: Views = [
            Corpus.of_candidates(batch.candidates, references[view], one, self.threads)
            for view, one in enumerate(self.tokenizers)
        ]
        return [*views, batch]
