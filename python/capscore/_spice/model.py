"""The approximate parser: its network, its vocabulary and its lemmas."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from capscore import resources
from capscore._native import ParserNetwork
from capscore._spice.graph import Sentence
from capscore.errors import ResourceError

FORMAT_VERSION = 1
UNKNOWN, START, END = "unknown", "start", "end"
_ENDINGS = {"NNS": "s", "VBZ": "s", "VBG": "ing", "VBD": "ed", "VBN": "ed"}


def features(word: str) -> tuple[str, str, str, str]:
    """The word, and the signs by which the Java parser guesses the tag of a word it never saw."""
    word = word.lower()
    shape = (
        "d" * any(map(str.isdigit, word)) + "a" * any(map(str.isalpha, word)) + "-" * ("-" in word)
    )
    return f"w:{word}", f"2:{word[-2:]}", f"3:{word[-3:]}", f"s:{shape}{min(len(word), 5)}"


class Model:
    """What `training/export.py` wrote."""

    def __init__(self, path: Path) -> None:
        from zipfile import BadZipFile

        try:
            with np.load(path) as stored:
                arrays = dict(stored)
            tables = json.loads(arrays.pop("tables").tobytes())
            if tables["version"] != FORMAT_VERSION:
                raise ValueError(f"it has format {tables['version']}, not {FORMAT_VERSION}")
        except (OSError, EOFError, ValueError, KeyError, BadZipFile) as error:
            raise ResourceError(
                f"cannot read SPICE's parser from {path}: {error}. Reinstall capscore."
            ) from error
        self.tags: list[str] = tables["tags"]
        self.labels: list[str] = tables["labels"]
        self._rows = {name: row for row, name in enumerate(tables["features"])}
        self._lemmas: dict[str, dict[str, str]] = tables["lemmas"]
        flat = {name: array.astype(np.float32).ravel() for name, array in arrays.items()}
        self.network = ParserNetwork(flat, len(self._rows), self.labels.index("root"))

    def rows(self, word: str) -> list[int]:
        """The word's features as rows of the embedding table, where 0 stands for any unknown."""
        return [self._rows.get(name, 0) for name in features(word)]

    def parse(self, sentences: list[list[str]], threads: int) -> Iterator[Sentence]:
        words = [word.lower() for sentence in sentences for word in sentence]
        rows = {word: self.rows(word) for word in set(words)}
        given = np.array([rows[word] for word in words], np.uint32).ravel()
        lengths = list(map(len, sentences))
        return self._spell(words, lengths, self.network.parse(given, lengths, threads))

    def _spell(
        self, words: list[str], lengths: list[int], numbers: NDArray[np.uint32]
    ) -> Iterator[Sentence]:
        tags = [self.tags[n] for n in numbers[0::3].tolist()]
        heads = numbers[1::3].tolist()
        labels = [self.labels[n] for n in numbers[2::3].tolist()]
        lemmas = list(map(cache(self.lemma), words, tags))
        for start, end in pairwise([0, *accumulate(lengths)]):
            span = slice(start, end)
            yield words[span], tags[span], lemmas[span], heads[span], labels[span]

    def lemma(self, word: str, tag: str) -> str:
        return self._lemmas.get(tag, {}).get(word) or guess_lemma(word, tag)


def guess_lemma(word: str, tag: str) -> str:
    """The lemma by rule. The model lists the words for which the Java tool gives another."""
    ending = _ENDINGS.get(tag)
    if ending is None:
        return word
    lexicon = resources.lexicon()
    if bases := lexicon.bases(word):
        return bases[0]
    stem = word.removesuffix(ending)
    if stem == word or len(stem) < 2:
        return word
    if ending == "s":
        if stem.endswith("ie"):
            return stem[:-2] + "y"
        return stem[:-1] if stem.endswith(("sse", "xe", "che", "she", "zze")) else stem
    return stem + "e" if stem + "e" in lexicon else stem


model = cache(Model)
