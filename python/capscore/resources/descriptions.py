"""What METEOR 2005 and nltk's METEOR match a word by: its form, its stem and its senses."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, Protocol

from capscore._native import Lexicon, snowball_stem
from capscore.resources import wordnet

Description = tuple[str, str, Sequence[int]]

_remembered = lru_cache(maxsize=1 << 16)


class Thesaurus(Protocol):
    def synsets(self, word: str) -> list[int]:
        """The senses of a word and of its base forms."""

    def own_synsets(self, word: str) -> list[int]:
        """The senses of exactly this spelling."""


class Describer(NamedTuple):
    """Words of the two sides are synonyms if their descriptions share a sense."""

    reference_word: Callable[[str], Description]
    candidate_word: Callable[[str], Description]


@cache
def as_meteor(lexicon: Lexicon) -> Describer:
    """The stems and synonyms of METEOR 1.5."""

    @_remembered
    def describe(word: str) -> Description:
        form = word.lower()
        return form, snowball_stem(form), lexicon.synsets(form)

    return Describer(describe, describe)


def nltk_thesaurus(place: str | None) -> Thesaurus:
    """The WordNet at `place`, which is None if `wordnet.find` found none."""
    return wordnet.load(place).database


def by_stems(
    thesaurus: Thesaurus, form_of: Callable[[str], str], stem_of: Callable[[str], str]
) -> Describer:
    """nltk's rule: the reference's stem must be a one-word name in a synset of the candidate's."""

    def reference_word(word: str) -> Description:
        stem = stem_of(form := form_of(word))
        return form, stem, () if "_" in stem else thesaurus.own_synsets(stem)

    def candidate_word(word: str) -> Description:
        stem = stem_of(form := form_of(word))
        return form, stem, thesaurus.synsets(stem)

    return Describer(reference_word, candidate_word)


@cache
def as_nltk(place: str | None) -> Describer:
    """nltk's defaults: lower case, Porter stems and the WordNet at `place`."""
    from capscore.tokenizers.porter import stem

    return Describer(*map(_remembered, by_stems(nltk_thesaurus(place), str.lower, stem)))
