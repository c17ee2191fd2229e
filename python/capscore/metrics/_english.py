"""Noticing text that is plainly not English, for the metrics that rest on English word lists."""

import re
from collections.abc import Callable

from capscore import resources
from capscore.errors import warn

_WORD = re.compile(r"[^\W\d_]{2,}")
_CAPTIONS_SAMPLED = 32
_CHARACTERS_PER_CAPTION = 200


def warn_unless_english(text: Callable[[int], str], count: int) -> None:
    """Warn if an even sample of the captions `text(0)` to `text(count - 1)` is not English."""
    lexicon = resources.lexicon()
    english = other = 0
    for place in range(0, count, 1 + count // _CAPTIONS_SAMPLED):
        for word in _WORD.findall(text(place)[:_CHARACTERS_PER_CAPTION].lower()):
            if word in lexicon or lexicon.is_function_word(word) or lexicon.synsets(word):
                english += 1
            else:
                # A run of Chinese, Japanese or Thai letters is several words.
                other += len(word) if word[0] >= "\u0e00" else 1
            if english > 12 + 3 * other:
                return
    # WordNet lists about a third of the words in German captions and nearly all in English ones.
    # A few words can be names by chance, so a small sample must be more lopsided.
    if other >= 8 and english < (other if other >= 40 else other / 3):
        warn(
            "these captions do not look like English. METEOR and SPICE use English stems, "
            "synonyms and grammar, so their scores mean little here; BLEU, ROUGE and CIDEr "
            "work in any language, given a suitable tokenizer."
        )
