"""Scripts that the tokenizer does not split into words, or whose letters it deletes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from capscore._native import Corpus
from capscore.engine.evidence import BEYOND_ASCII, Evidence, Survey, remembered
from capscore.engine.plan import Plan
from capscore.errors import Doubt
from capscore.tokenizers import Tokenizer

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese kana, and Chinese characters.
UNSPACED = (
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uff66-\uff9f"
    "\U00020000-\U0003ffff]"
)
# Words of these scripts average under five letters, so longer tokens are phrases.
_LETTERS_IN_A_PHRASE = 6
# Chinese words average under two characters, so what stands between two commas is a clause.
_CHINESE, _CHARACTERS_IN_A_CLAUSE = "[\u3400-\u9fff]", 3
# A Japanese loan word is written in these alone, and may be long.
_KATAKANA = "[\u30a0-\u30ff]+"


class _Letters(NamedTuple):
    """How many letters a text has. Vowel signs and other marks count among those beyond ASCII."""

    in_ascii: int
    beyond_ascii: int

    @classmethod
    def of(cls, text: str) -> "_Letters":
        from unicodedata import category

        # The selector after an emoji is a mark too, but no part of a word.
        others = re.sub("[\0-\x7f\ufe0f]+", "", text.lower())
        beyond_ascii = sum(category(character)[0] in "LM" for character in others)
        return cls(len(re.sub("[^a-zA-Z]+", "", text)), beyond_ascii)


def about_references(plan: Plan, references: Evidence) -> Iterator[Doubt]:
    return _about(plan, "references", references, may_stop=True)


def about_candidates(plan: Plan, survey: Survey) -> Iterator[Doubt]:
    """A system that answers English references in Chinese has earned its 0, so that is no stop."""
    references, candidates = survey
    if references is not None and candidates.having(BEYOND_ASCII):
        yield from _about(plan, "candidates", candidates, may_stop=_is_not_latin(references))


@remembered
def _is_not_latin(evidence: Evidence) -> bool:
    if 2 * evidence.having(BEYOND_ASCII) <= evidence.items:
        return False
    text = " ".join(map(min, evidence.suspects[BEYOND_ASCII].text.tolist()))
    letters = _Letters.of(text)
    return letters.beyond_ascii > letters.in_ascii or _is_mostly_unspaced(text)


def _is_mostly_unspaced(text: str) -> bool:
    """Three letters of such a script are counted as one word."""
    others = re.findall(r"[^\W\d]+", re.sub(UNSPACED, " ", text))
    return len(re.findall(UNSPACED, text)) > 3 * len(others)


def _about(plan: Plan, side: str, evidence: Evidence, *, may_stop: bool) -> Iterator[Doubt]:
    if 4 * evidence.having(BEYOND_ASCII) < evidence.items:
        return
    sample = evidence.suspects[BEYOND_ASCII]
    # One caption speaks for an item, and is the same one in any order of its references.
    spoken = enumerate(map(min, sample.text.tolist()))
    captions = {position: caption for position, caption in spoken if not caption.isascii()}
    if not captions:
        return
    for tokenizer in plan.tokenizers:
        corpus = Corpus.of_candidates(list(captions.values()), None, tokenizer, 1)
        faults: dict[str, list[int]] = {"unsegmented": [], "deleted": [], "nicked": []}
        for (position, caption), tokens in zip(captions.items(), corpus.texts(), strict=True):
            for fault in _faults(caption, tokens, tokenizer):
                faults[fault].append(position)
        unsegmented, deleted, nicked = map(sample.tally, faults.values())
        if 4 * unsegmented.times >= evidence.items:
            yield Doubt(
                "unsegmented",
                f"the {side} are in a script without spaces between words ({unsegmented.items}), "
                f"so the {tokenizer.name} tokenizer takes whole phrases for words, which seldom "
                "match. Use --tokenizer char or spacy:LANG; a metric that has its own takes it "
                "after @, as in bleu-sacre@zh.",
                "script" if may_stop and 2 * unsegmented.times > evidence.items else None,
            )
        if 4 * nicked.times >= evidence.items:
            yield Doubt(
                "deleted",
                f"the {tokenizer.name} tokenizer deletes letters or vowel signs of the {side} "
                f"({nicked.items}), so different words may match. Use --tokenizer intl, char or "
                "spacy:LANG; a metric that has its own takes it after @.",
                "script" if may_stop and 2 * deleted.times > evidence.items else None,
            )


def _faults(caption: str, tokens: str, tokenizer: Tokenizer) -> Iterator[str]:
    """A caption is "nicked" if it loses any letter, and "deleted" too if that harms most words."""
    letters = _Letters.of(caption)
    if _is_unsegmented(caption, tokens):
        yield "unsegmented"
    if tokenizer.name.startswith(("spacy", "custom")):  # It may stem or transliterate on purpose.
        return
    lost = letters.beyond_ascii - _Letters.of(tokens).beyond_ascii
    if lost > 0:
        yield "nicked"
        if letters.beyond_ascii > letters.in_ascii or 5 * lost >= sum(letters):
            yield "deleted"


def _is_unsegmented(caption: str, tokens: str) -> bool:
    if not _is_mostly_unspaced(tokens) or re.fullmatch(_KATAKANA, tokens):
        return False
    if _mean_length(tokens, UNSPACED) >= _LETTERS_IN_A_PHRASE:
        return True
    is_unspaced = _mean_length(caption, _CHINESE) >= _LETTERS_IN_A_PHRASE
    return is_unspaced and _mean_length(tokens, _CHINESE) >= _CHARACTERS_IN_A_CLAUSE


def _mean_length(text: str, script: str) -> float:
    """How many letters of a script there are between two spaces, where there are any."""
    runs = [found for run in text.split() if (found := re.findall(script, run))]
    return sum(letter.isalpha() for run in runs for letter in run) / max(len(runs), 1)
