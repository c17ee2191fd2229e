"""The objects that a caption names, by the rules of the published scripts, faults included."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from capscore.metrics.chair import words
from capscore.resources import synonyms

_COMPOUNDS = (
    "motor bike, motor cycle, air plane, traffic light, street light, traffic signal, stop light, "
    "fire hydrant, stop sign, parking meter, suit case, sports ball, baseball bat, baseball glove, "
    "tennis racket, wine glass, hot dog, cell phone, mobile phone, teddy bear, hair drier, "
    "potted plant, laptop computer, home plate, train track"
)
_ANIMALS = "bird cat dog horse sheep cow elephant bear zebra giraffe animal cub"
# Two neighbouring lemmas that count as one unit, and that unit. A "baby elephant" is no person.
_PAIRS: dict[tuple[str, ...], str] = {
    **{tuple(compound.split()): compound for compound in _COMPOUNDS.split(", ")},
    **{(age, animal): animal for age in ("baby", "adult") for animal in _ANIMALS.split()},
    ("passenger", "jet"): "jet",
    ("passenger", "train"): "train",
    ("bow", "tie"): "tie",
    ("toilet", "seat"): "toilet",
    ("wine", "glas"): "wine glass",
}


class Mention(NamedTuple):
    """One of COCO's categories, and the first and the last of the tokens that name it."""

    category: str
    first: int
    last: int


class Reading(NamedTuple):
    """What a caption holds. Its `length` counts punctuation too, and a pair of words once."""

    tokens: list[str]
    mentions: list[Mention]
    length: int


class Finder:
    """Finds mentions. `categories` gives the category of each word or pair that names one."""

    def __init__(self, loaded: words.Words, categories: Mapping[str, str]) -> None:
        self.words, self.categories = loaded, categories
        self._telling = {*categories, *(word for pair in _PAIRS for word in pair)}

    def read(self, caption: str) -> Reading:
        tokens = self.words.tokens(caption)
        lemmas = self.words.lemmas(tokens, self._telling)
        units: list[tuple[str, int, int]] = []
        first = 0
        while first < len(lemmas):
            pair = _PAIRS.get(tuple(lemmas[first : first + 2]))
            last = first + 1 if pair else first
            units.append((pair or lemmas[first], first, last))
            first = last + 1
        has_toilet = any(unit == "toilet" for unit, _, _ in units)
        mentions = [
            Mention(self.categories[unit], first, last)
            for unit, first, last in units
            if unit in self.categories and not (has_toilet and unit == "seat")
        ]
        return Reading(tokens, mentions, len(units))


@cache
def finder() -> Finder:
    """Raises `ResourceError` if nltk, its data or the synonyms are missing."""
    return Finder(words.load(), synonyms.load())
