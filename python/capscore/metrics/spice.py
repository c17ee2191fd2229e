"""SPICE: the F-score of a caption's scene graph against that of its references."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, ClassVar

from capscore import resources
from capscore._formatting import counted, listed, percentage
from capscore._native import Corpus, Formula, Rows, SceneGraphs
from capscore._spice.extractor import Extractor
from capscore._spice.parsers import Hasty, Network, Parser, Stanford
from capscore._spice.pipeline import Pipeline
from capscore._spice.rules import Fact
from capscore.errors import InputError
from capscore.metrics._english import in_lexicon
from capscore.metrics.base import Lines, Metric
from capscore.tokenizers import Tokenizer

if TYPE_CHECKING:
    from spacy.language import Language

# A row of statistics has these for each category, and then whether the last three are defined.
_FIELDS = ("tp", "fp", "fn", "pr", "re", "f")


@dataclass(frozen=True, kw_only=True)
class Spice(Metric):
    """SPICE with the grammar, the rules and the matcher of the Java tool.

    If the grammar cannot be had, that is a `ResourceError`.

    `nlp` replaces the parser by a spaCy pipeline: a loaded one, a package's name, or a folder. It
    must set Penn Treebank tags, and the dependency labels of spaCy's English pipelines or of
    Universal Dependencies. It runs on one thread. A loaded pipeline or a folder has no version to
    trust, so its parses are not stored in the cache.

    `exact` refuses every setting that departs from the Java tool. In a reward it also keeps a
    sentence of over 120 tokens from being cut. Elsewhere it changes no score.
    """

    nlp: "str | os.PathLike[str] | Language | None" = None
    exact: bool = False
    name: str = "SPICE"

    is_slow = True
    takes_raw_text = True
    _plain: ClassVar[bool] = False
    _parser: ClassVar[Parser] = Stanford()

    def __post_init__(self) -> None:
        if not (
            isinstance(self.nlp, str | os.PathLike | None) or hasattr(self.nlp, "pipe_factories")
        ):
            raise InputError(
                "nlp must be a spaCy pipeline, or the name or folder of one, "
                f"not a {type(self.nlp).__name__}"
            )
        approximate = isinstance(self._parser, Network)
        if self.exact and (self.nlp is not None or self._plain or approximate):
            raise InputError(
                "exact=True asks for the Java tool's parser and rules. Use Spice, without nlp."
            )
        if approximate and self.nlp is not None:
            raise InputError("SpiceApprox has a parser of its own. For nlp=, use Spice.")

    @property
    def _extractor(self) -> Extractor:
        if self.nlp is None:
            return _shared(self._parser, self._plain)
        if isinstance(self.nlp, str | os.PathLike):
            return _shared(os.fspath(self.nlp), self._plain)
        return Extractor(Pipeline(self.nlp, self._plain), self._plain)

    @property
    def details(self) -> tuple[str, ...]:
        return tuple(f"{self.name}-{part}" for part in ("P", "R", *SceneGraphs.CATEGORIES[1:]))

    def settings(self) -> dict[str, object]:
        return {**self._extractor.parser.settings(), "rules": "plain" if self._plain else None}

    def check(self) -> None:
        resources.lexicon()
        self._extractor.parser.check()

    def english_words(self) -> Callable[[str], bool]:
        return in_lexicon

    def tuples(self, corpus: Corpus, threads: int, *, keep: bool = False) -> list[list[Fact]]:
        """For each item, the tuples of all its captions. `keep` uses the cache on disk."""
        return _by_item(self._extractor.tuples(corpus.texts(), threads, keep=keep), corpus)

    def as_reward(self) -> "Spice":
        if type(self) is not Spice or self.nlp is not None or self.exact:
            return self
        return _SpiceReward(name=self.name, tokenizer=self.tokenizer)

    def prepare(self, references: Corpus, threads: int) -> SceneGraphs:
        return merge(self.tuples(references, threads, keep=True), threads)

    def statistics(
        self, prepared: SceneGraphs, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows:
        """An item of `candidates` that has several captions is scored as one graph (AllSPICE)."""
        return prepared.statistics(merge(self.tuples(candidates, threads), threads), items, threads)

    @property
    def formula(self) -> Formula:
        return SceneGraphs.formula()

    def explain(self, prepared: SceneGraphs, candidates: Corpus, item: int) -> dict[str, Any]:
        """A tuple is a list of one to three strings. Merged synonyms are joined by `/`."""
        graph = merge(self.tuples(candidates, 1), 1)
        given, wanted = graph.compare(0, prepared, item), prepared.compare(item, graph, 0)

        def spell(verdicts: list[tuple[list[list[str]], bool]], matched: bool) -> list[list[str]]:
            return [["/".join(part) for part in parts] for parts, hit in verdicts if hit == matched]

        (scores,) = categories(prepared.statistics(graph, [item], 1))
        return {
            "kind": "spice",
            "matched": spell(given, True),
            "extra": spell(given, False),
            "found": spell(wanted, True),
            "missed": spell(wanted, False),
            "categories": {
                name: {key: None if math.isnan(value) else value for key, value in fields.items()}
                for name, fields in scores.items()
            },
        }

    def describe(self, part: dict[str, Any]) -> Lines:
        counts = part["categories"]["All"]
        matched, extra, missed = (int(counts[field]) for field in ("tp", "fp", "fn"))
        summary = (
            f"The F-score of precision {percentage(counts['pr'])} and recall "
            f"{percentage(counts['re'])}: {matched} of the candidate's "
            f"{counted(matched + extra, 'tuple')} matched, and the references have "
            f"{matched + missed}."
        )
        yield "", summary
        for label in "matched", "extra", "missed":
            yield from listed(label, (f"({', '.join(words)})" for words in part[label]))


@dataclass(frozen=True, kw_only=True)
class _SpiceReward(Spice):
    """Parses a candidate's long sentences in parts. The references are parsed whole."""

    def settings(self) -> dict[str, object]:
        return {**super().settings(), "longest": Hasty.longest}

    def statistics(
        self, prepared: SceneGraphs, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows:
        tuples = _by_item(_shared(Hasty(), False).tuples(candidates.texts(), threads), candidates)
        return prepared.statistics(merge(tuples, threads), items, threads)


@dataclass(frozen=True, kw_only=True)
class SpiceApprox(Spice):
    """SPICE with a small network in place of Stanford's grammar: close, and free of GPL data."""

    name: str = "SPICE-approx"

    _parser: ClassVar[Parser] = Network()


@dataclass(frozen=True, kw_only=True)
class SpicePlain(Spice):
    """SPICE as its paper describes it, on the raw text with a general spaCy pipeline."""

    nlp: "str | os.PathLike[str] | Language | None" = "en_core_web_sm"
    name: str = "SPICE-plain"
    tokenizer: str | Tokenizer | None = "verbatim"

    _plain: ClassVar[bool] = True


@dataclass(frozen=True, kw_only=True)
class GivenGraphs(Spice):
    """The keys and the signature of scores whose graphs no parser of ours made."""

    def settings(self) -> dict[str, object]:
        return {"parser": "none"}

    def check(self) -> None:
        resources.lexicon()


@lru_cache(maxsize=8)
def _shared(source: Parser | str, plain: bool) -> Extractor:
    """Metrics with the same parser, or the same named pipeline, share what it has parsed."""
    return Extractor(Pipeline(source, plain) if isinstance(source, str) else source, plain)


def _by_item(captions: list[list[Fact]], corpus: Corpus) -> list[list[Fact]]:
    parses = iter(captions)
    return [list(chain.from_iterable(islice(parses, size))) for size in corpus.sizes()]


def merge(tuples: Sequence[Sequence[Fact]], threads: int) -> SceneGraphs:
    """One graph for each list of tuples."""
    return SceneGraphs(tuples, resources.lexicon(), threads)


def categories(rows: Rows) -> list[dict[str, dict[str, float]]]:
    """For each row of `Spice.statistics`, each category's `tp`, `fp`, `fn`, `pr`, `re` and `f`.

    The last three are NaN where the references have no tuple of the category, except in `All`.
    """

    def fields(values: list[float]) -> dict[str, float]:
        scores = values[3:6] if values[6] else [math.nan] * 3
        return dict(zip(_FIELDS, values[:3] + scores, strict=True))

    names, width = SceneGraphs.CATEGORIES, len(_FIELDS) + 1
    return [
        {name: fields(row[n * width : (n + 1) * width]) for n, name in enumerate(names)}
        for row in rows.tolist()
    ]
