"""Text in another language, for metrics that rest on English word lists."""

import re
from collections.abc import Callable, Iterator, Sequence

from capscore.engine.doubts.script import UNSPACED
from capscore.engine.evidence import BEYOND_ASCII, SINGLE_WORDS, Evidence, Survey
from capscore.engine.plan import Plan
from capscore.errors import Doubt
from capscore.metrics.base import Metric

_CHARACTERS_PER_CAPTION = 200
# Fewer unknown words than this may well be names.
_TELLING_WORDS = 8
# Nearly every language has some of WordNet's short entries, such as "de", "mit" and "un".
_LETTERS_IN_A_LONG_WORD = 4
# The first are common in English captions and in no other language's. The second are common in a
# few others too.
_ONLY_ENGLISH = frozenset(("the", "of", "with", "and", "this", "that", "there", "from", "its"))
_ALSO_ENGLISH = frozenset(("a", "an", "at", "on", "to", "for", "by", "near", "in", "is"))
# These are common in Spanish, French, Italian, Portuguese, German, Dutch or the Nordic languages.
_NOT_ENGLISH = frozenset(
    """el la los las un una unos unas en de del con y que le les une des du et sur dans avec il di
    che su sul sulla della uno um uma na da com em ein eine einem einer einen der das und mit im
    auf ist een het op och og på med ett""".split()  # noqa: SIM905
)
_PUNCTUATION = """.,;:!?'"()[]-‘’“”„«»¿¡"""
_FIRST_GREEK, _LATIN_ADDITIONS = "\u0370", ("\u1e00", "\u1eff")


def about_references(plan: Plan, references: Evidence) -> Iterator[Doubt]:
    """Candidates are not asked: a system that writes another language has earned its low score."""
    return _about("references", references, plan.metrics)


def about_candidates(plan: Plan, survey: Survey) -> Iterator[Doubt]:
    """For a metric that reads them alone. CHAIR finds no fault in text that it cannot read."""
    alone = [metric for metric in plan.metrics if not metric.needs_references]
    return _about("candidates", survey.candidates, alone)


def _about(side: str, evidence: Evidence, metrics: Sequence[Metric]) -> Iterator[Doubt]:
    tests = {metric.name: metric.english_words() for metric in metrics}
    english = {name: test for name, test in sorted(tests.items()) if test is not None}
    if not english:
        return
    answers = evidence.having(SINGLE_WORDS) - evidence.having(BEYOND_ASCII)
    if 2 * answers > evidence.items:
        return
    sample = evidence.sample
    captions = [min(item)[:_CHARACTERS_PER_CAPTION] for item in sample.text.tolist()]
    if is_foreign(captions, next(iter(english.values()))):
        first = sample.tally(range(len(captions)))
        yield Doubt(
            "language",
            f"the {side} do not look like English ({first.items}), but "
            f"{' and '.join(english)} can use only English stems, synonyms and grammar. Choose "
            "--metrics bleu,rouge-l,cider, which work in any language.",
            "language",
        )


def is_foreign(captions: list[str], is_known: Callable[[str], bool]) -> bool:
    """Whether these captions are plainly not English.

    WordNet knows under a fifth of the long words of German captions, about a third of French ones
    and nearly all English ones. English that is full of foreign names still has its own function
    words.
    """
    chunks = " ".join(captions).lower().split()
    only_english = sum(map(_ONLY_ENGLISH.__contains__, chunks))
    foreign = sum(map(_NOT_ENGLISH.__contains__, chunks))
    if only_english >= max(0.03 * len(chunks), foreign):
        return False
    words = [word for caption in captions for word in _without_names(caption)]
    # A run of Chinese, Japanese or Thai letters is several words.
    other_script = sum(max(len(re.findall(UNSPACED, w)), 1) for w in words if _is_not_latin(w))
    latin = [word for word in words if word.isalpha() and not _is_not_latin(word)]
    long = [word for word in latin if len(word) >= _LETTERS_IN_A_LONG_WORD]
    known = sum(map(is_known, long))
    unknown = len(long) - known + other_script
    if unknown < _TELLING_WORDS or known >= 1.5 * unknown:
        return False
    if other_script > len(latin):
        return True
    english = only_english + sum(map(_ALSO_ENGLISH.__contains__, chunks))
    if foreign > max(english, 0.06 * len(chunks)):
        return True
    # Tags and short answers are often names, and have no function words to show their language.
    return len(chunks) >= 3 * len(captions) and 3 * known <= unknown


def _without_names(caption: str) -> list[str]:
    """A caption's words in lower case, less those after the first that have one capital."""
    words = [word for word in (chunk.strip(_PUNCTUATION) for chunk in caption.split()) if word]
    return [word.lower() for place, word in enumerate(words) if not (place and word.istitle())]


def _is_not_latin(word: str) -> bool:
    first = word[0]
    is_latin = first < _FIRST_GREEK or _LATIN_ADDITIONS[0] <= first <= _LATIN_ADDITIONS[1]
    return first.isalpha() and not is_latin
