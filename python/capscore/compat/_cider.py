"""What the CIDEr classes of all the copies share: document frequencies that callers can set."""

# `capscore.DocumentFrequencies` loads the readers of files, so it is named only where it is used.
from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

import capscore
from capscore import _native
from capscore._native import Corpus
from capscore.compat._cooking import count_ngrams
from capscore.compat._errors import CaptionsError, Partial
from capscore.compat._scoring import VERBATIM, Groups, named, statistics, threads_for
from capscore.errors import InputError, ItemError, warn
from capscore.metrics.cider import Cider
from capscore.metrics.frequencies import count_frequencies

Frequencies = dict[tuple[str, ...], float]
Source = str | os.PathLike[str]

pooled = lru_cache(maxsize=16)(lambda n, sigma, clip: Cider(n, sigma=sigma, clip=clip))


class MissingTableError(InputError, FileNotFoundError):
    """What the original raises, and what capscore would."""


def load(name: Source, n: int) -> capscore.DocumentFrequencies:
    paths = [os.path.join("data", f"{name}.p"), os.fspath(name), f"{name}.p"]
    for path in filter(os.path.isfile, paths):
        table = capscore.DocumentFrequencies.load(path)
        # The originals take a pickle without the longer n-grams for one in which none occurred.
        return table if table.n >= n else capscore.DocumentFrequencies.load(path, n=n)
    raise MissingTableError(
        f"found no document frequencies at {' or '.join(paths)} (from {os.getcwd()}). "
        "Give a table's name or path, or 'corpus' to count them on the references."
    )


def scores(metric: Cider, candidates: list[str], references: Groups, ids: Any) -> list[float]:
    if not candidates:
        raise CaptionsError("CIDEr needs at least one item")
    return statistics(metric, candidates, references, ids).column(0)


class Weighing(Partial):
    """The frequencies are those of `_counted`, or else `_loaded`, until the caller takes or gives
    a mapping. From then on they are `_mapping`, which the caller may change at will."""

    n: int
    sigma: float
    ref_len: Any = None
    _clip = True
    _counted: Groups = ()
    _loaded: capscore.DocumentFrequencies | None = None
    _mapping: Frequencies | None = None

    def _fix(self, table: capscore.DocumentFrequencies) -> None:
        self._loaded, self.ref_len = table, np.log(float(table.documents))

    def _count(self, references: Any) -> capscore.DocumentFrequencies:
        """The table of a list of items' references, or of a mapping from id to those."""
        is_mapping = isinstance(references, Mapping)
        groups = list(references.values() if is_mapping else references)
        if not groups:
            raise CaptionsError("CIDEr needs at least one item to count frequencies on")
        threads = threads_for(len(groups))
        try:
            corpus = Corpus.of_references(groups, VERBATIM, threads)
        except ItemError as error:
            raise named(error, list(references) if is_mapping else None) from None
        # The originals count four orders, however few they score.
        table = count_frequencies([corpus], max(self.n, 4), threads, singletons=True)
        return capscore.DocumentFrequencies(table, VERBATIM.name)

    @property
    def document_frequency(self) -> Frequencies:
        if self._mapping is None:
            table = self._count(self._counted) if self._counted else self._loaded
            self._mapping = defaultdict(float, {} if table is None else table.to_dict())
        return self._mapping

    @document_frequency.setter
    def document_frequency(self, mapping: Any) -> None:
        self._counted, self._loaded, self._mapping = (), None, mapping

    def _table(self, captions: Iterable[str]) -> capscore.DocumentFrequencies:
        """The frequencies, or at least those of the n-grams in `captions`."""
        known = self.ref_len is not None and 0 <= self.ref_len < math.log(2**32)
        documents = round(math.exp(self.ref_len)) if known else 1
        if not known or not math.isclose(math.log(documents), self.ref_len, abs_tol=1e-6):
            raise CaptionsError(
                f"ref_len must be the logarithm of the number of items, not {self.ref_len!r}"
            )
        if self._mapping is None and self._loaded and self._loaded.documents == documents:
            return self._loaded
        if self._mapping is None and len(self._counted) == documents:
            return self._count(self._counted)
        mapping = self.document_frequency
        texts = {caption for caption in captions if isinstance(caption, str)}
        ngrams = chain.from_iterable(count_ngrams(text, self.n) for text in texts)
        needed = {ngram: count for ngram in ngrams if (count := mapping.get(ngram))}
        # `from_mapping` refuses counts that exceed the items, but the originals score with them.
        table, highest = _native.Frequencies.of_entries(needed.items(), documents, self.n, 1)
        if highest > documents:
            warn(
                f"an n-gram is in {highest:,} items of only {documents:,}, so its weight is "
                "negative. Give the number of items that the frequencies were counted on."
            )
        return capscore.DocumentFrequencies(table, None)

    def _metric(self, fixed: bool, *groups: Iterable[str]) -> Cider:
        """With these frequencies, as far as `groups` need them, or else with those of the call."""
        sigma = self.sigma if self._clip else None
        if fixed:
            return Cider(self.n, sigma=sigma, clip=self._clip, df=self._table(chain(*groups)))
        return pooled(self.n, sigma, self._clip)
