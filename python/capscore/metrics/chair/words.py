"""A caption's tokens and lemmas, from nltk."""

import re
import threading
from collections.abc import Container, Sequence
from functools import cache, lru_cache
from importlib import import_module
from zipfile import BadZipFile

from capscore.errors import ResourceError

_DATA = "punkt_tab averaged_perceptron_tagger_eng wordnet"

# The published scripts ran on nltk 3.8.1, which leaves dashes and an opening quote in their words,
# so that "dog—a" names nothing. Later releases split them off. While nltk tokenizes, each is
# therefore replaced by a code point that Unicode keeps out of all text.
_JOINING = "\u2012\u2013\u2014\u2015'"
_STAND_INS = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
_HIDE_DASHES = str.maketrans(_JOINING[:-1], _STAND_INS[:-1])
_RESTORE = str.maketrans(_STAND_INS, _JOINING)
_OPENING_QUOTE = re.compile(r"(?<![\w'])'(?=\w\w)(?!(?:re|ve|ll|tis|twas)\b)")
# The only tokens that nltk spells otherwise than the text does, and what they may stand for.
_QUOTE_TOKENS = ("``", "''")
_DOUBLE_QUOTE = re.compile(r"\"|``|''")

# WordNet's classes of words, by the first letter of a tag. Any other tag means a noun.
_CLASSES = {"J": "a", "V": "v", "R": "r"}
_NOUN = "n"
# The tagger sees this many tokens on either side of the one that it tags, and as many earlier tags.
_CONTEXT = 2

_loading = threading.Lock()


class Words:
    """nltk's tokenizer, tagger and lemmatizer, loaded."""

    def __init__(self) -> None:
        try:
            nltk = import_module("nltk")
        except ImportError as error:
            raise ResourceError(
                f"CHAIR needs nltk, which cannot be imported ({error}). Install it with: pip "
                f"install 'capscore[chair]' && python -m nltk.downloader {_DATA}"
            ) from error
        self.version: str = nltk.__version__
        self._tokenize, self._lemmatize = nltk.word_tokenize, nltk.WordNetLemmatizer().lemmatize
        self._lemmas_by_class = lru_cache(maxsize=1 << 16)(self._look_up)
        try:
            self._tokenize("One. Two.")
            self._tagger = nltk.PerceptronTagger()
            self._lemmatize("dogs")
        except (LookupError, OSError, ValueError, BadZipFile) as error:
            # nltk's own message is a page, with a line of stars first.
            cause = next((line for line in str(error).splitlines() if line.strip("* ")), "")
            cause = re.sub(r"\x1b\[\d+m", "", cause).strip(". ")
            raise ResourceError(
                f"CHAIR needs nltk's sentence splitter, tagger and WordNet ({cause}). Run `python "
                f"-m nltk.downloader {_DATA}`, or set NLTK_DATA to the folder that holds them."
            ) from None
        self._wordnet = nltk.corpus.wordnet

    def is_english(self, word: str) -> bool:
        return self._wordnet.morphy(word) is not None

    def tokens(self, caption: str) -> list[str]:
        """The caption's tokens, in lower case."""
        text = caption.lower()
        hidden = _OPENING_QUOTE.sub(_STAND_INS[-1], text.translate(_HIDE_DASHES))
        tokens: list[str] = self._tokenize(hidden)
        return tokens if hidden.isascii() else [token.translate(_RESTORE) for token in tokens]

    def lemmas(self, tokens: Sequence[str], wanted: Container[str]) -> list[str]:
        """Each token's lemma if that is among those `wanted`, and otherwise an empty string.

        Tagging is the slow step, and few tokens have a lemma that depends on their tag and may be
        wanted. Only the text around those is tagged.
        """
        lemmas: list[str] = []
        undecided = []
        for position, token in enumerate(tokens):
            choices = {one if one in wanted else "" for one in self._lemmas_by_class(token)}
            if len(choices) > 1:
                undecided.append(position)
            lemmas.append(choices.pop())
        for position, tag in self._tags(tokens, undecided).items():
            lemma = self._lemmatize(tokens[position], _CLASSES.get(tag[0], _NOUN))
            lemmas[position] = lemma if lemma in wanted else ""
        return lemmas

    def _look_up(self, token: str) -> frozenset[str]:
        return frozenset(self._lemmatize(token, one) for one in (_NOUN, *_CLASSES.values()))

    def _tags(self, tokens: Sequence[str], positions: Sequence[int]) -> dict[int, str]:
        """The tags at these ascending positions, as tagging all the tokens would give them.

        A token in the tagger's dictionary has its tag whatever surrounds it. So nothing that stands
        before two such tokens in a row can change a tag after them, and tagging may start there.
        """
        fixed, tags = self._tagger.tagdict, {}
        remaining = list(positions)
        while remaining:
            start = last = remaining[-1]
            while start and not (tokens[start] in fixed and tokens[start - 1] in fixed):
                start -= 1
            start = max(start - 1, 0)
            tagged = self._tagger.tag(tokens[start : last + 1 + _CONTEXT])
            while remaining and remaining[-1] >= start:
                position = remaining.pop()
                tags[position] = tagged[position - start][1]
        return tags


def load() -> Words:
    """The process's one copy. nltk's lazy loading is not safe in several threads at once."""
    with _loading:
        return _load()


_load = cache(Words)


def spans(caption: str, tokens: Sequence[str]) -> list[tuple[int, int]]:
    """Where each of its tokens starts and ends in the caption as it was given."""
    # A letter may have several in lower case, as the dotted capital I does.
    origins = [place for place, letter in enumerate(caption) for _ in letter.lower()]
    text, found, end = caption.lower().translate(_RESTORE), [], 0
    for token in tokens:
        quote = _DOUBLE_QUOTE.search(text, end) if token in _QUOTE_TOKENS else None
        start = quote.start() if quote else text.index(token, end)
        end = quote.end() if quote else start + len(token)
        found.append((origins[start], origins[end - 1] + 1))
    return found
