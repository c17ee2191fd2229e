"""How captions open, what they repeat and which words they use, beside their references."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import chain, islice, pairwise
from typing import Any, TypeAlias

Tokens: TypeAlias = Sequence[str]
_Phrase: TypeAlias = tuple[str, ...]

# How many habits of each kind are kept, and how many items are named for each.
HABITS = 5
EXAMPLES = 3

# The tokens in an opening or a repeated phrase, unless there is a reason for more or fewer.
_PHRASE = 3
_LONGEST_OPENING = 10
# An opening stands out if this many more of the captions than of the references have it, unless
# they are so few that they may have it by chance.
_OPENING_EXCESS = 0.1
_FEWEST_ALIKE = 4
# Chance alone takes a word's log-likelihood ratio above this once in a thousand times.
_BEYOND_CHANCE = 10.83


@dataclass(frozen=True, kw_only=True)
class Habit:
    """Something that a system writes, and how often the references do.

    Attributes:
        text: The tokens, joined by spaces.
        count: The captions that have it or, for a word, the times that it is used.
        share: That count over all the system's captions or, for a word, over all its tokens.
        reference_share: The same share in the references, or NaN without any.
        examples: The ids of some items that show it.
    """

    text: str
    count: int
    share: float
    reference_share: float
    examples: Sequence[Any]


def stands_out(share: float, reference_share: float, least_excess: float) -> bool:
    """Whether something is far more common than in the references, and common enough to matter."""
    usual = 0.0 if math.isnan(reference_share) else reference_share
    return share >= max(3 * usual, usual + least_excess)


def is_telling(opening: Habit) -> bool:
    """Whether an opening sets a system apart from the references."""
    is_common = opening.count >= _FEWEST_ALIKE
    return is_common and stands_out(opening.share, opening.reference_share, _OPENING_EXCESS)


def share_of(count: float, total: int) -> float:
    return count / total if total else math.nan


class Writing:
    """The tokenized captions of one system, or all the references, and the id of each one's item.

    Attributes:
        repeats: For each phrase, the positions of the captions that repeat it.
        repeating: The positions of the captions that repeat any.
    """

    def __init__(self, captions: Sequence[Tokens], ids: Sequence[Any]) -> None:
        self.captions, self.ids = captions, ids
        self.lengths = list(map(len, captions))
        self.words = Counter(chain.from_iterable(captions))
        self.repeats: dict[_Phrase, list[int]] = {}
        for position, tokens in enumerate(captions):
            for phrase in _repeated(tokens):
                self.repeats.setdefault(phrase, []).append(position)
        self.repeating = sorted(set().union(*self.repeats.values()))
        self._openings: dict[int, Counter[_Phrase]] = {}

    def opening_with(self, phrase: _Phrase) -> int:
        """The number of captions that open with the phrase."""
        size = len(phrase)
        if size not in self._openings:
            self._openings[size] = Counter(tuple(tokens[:size]) for tokens in self.captions)
        return self._openings[size][phrase]


def _repeated(tokens: Tokens) -> list[_Phrase]:
    """One or two tokens that come twice in a row, and three that come twice anywhere."""
    if len(set(tokens)) == len(tokens):
        return []
    pairs = list(pairwise(tokens))
    found: list[_Phrase] = [(a,) for a, b in pairs if a == b]
    if len(set(pairs)) < len(pairs):
        found += (a for a, b in zip(pairs, pairs[2:], strict=False) if a == b)
        phrases = Counter(zip(*(tokens[start:] for start in range(_PHRASE)), strict=False))
        found += (phrase for phrase, count in phrases.items() if count > 1)
    return list(dict.fromkeys(found))


def _habit(
    phrase: _Phrase, positions: Sequence[int], usual: int, system: Writing, references: Writing
) -> Habit:
    """A phrase of the captions at `positions`, which `usual` references have too."""
    return Habit(
        text=" ".join(phrase),
        count=len(positions),
        share=len(positions) / len(system.captions),
        reference_share=share_of(usual, len(references.captions)),
        examples=[system.ids[position] for position in positions[:EXAMPLES]],
    )


def repeats(system: Writing, references: Writing) -> list[Habit]:
    """The phrases that most captions repeat.

    One stutter repeats several phrases that overlap, so a phrase is left out if most of its
    captions are those of a more common one.
    """
    found: list[Habit] = []
    covered: set[int] = set()
    for phrase, positions in sorted(system.repeats.items(), key=lambda entry: -len(entry[1])):
        if 2 * len(covered.intersection(positions)) <= len(positions):
            usual = len(references.repeats.get(phrase, ()))
            found.append(_habit(phrase, positions, usual, system, references))
            covered.update(positions)
            if len(found) == HABITS:
                break
    return found


def openings(system: Writing, references: Writing) -> list[Habit]:
    """The most common openings. No caption has two of them.

    An opening has three tokens, and more for as long as all its captions go on alike. It has
    fewer if those stand out and its captions then part ways, as they do after a label.
    """

    def habit(phrase: _Phrase, positions: list[int]) -> Habit:
        return _habit(phrase, positions, references.opening_with(phrase), system, references)

    def is_complete(phrase: _Phrase, positions: list[int], most_alike: int) -> bool:
        if len(phrase) >= _PHRASE:
            return most_alike < len(positions) or len(phrase) == _LONGEST_OPENING
        if all(system.lengths[position] == len(phrase) for position in positions):
            return True
        if not references.captions or 2 * most_alike > len(positions):
            return False
        return is_telling(habit(phrase, positions))

    def starting(phrase: _Phrase, positions: list[int]) -> Iterator[tuple[_Phrase, list[int]]]:
        following = _by_token(system, positions, len(phrase))
        if phrase and is_complete(phrase, positions, max(map(len, following.values()), default=0)):
            yield phrase, positions
        else:
            for token, own in following.items():
                yield from starting((*phrase, token), own)

    found = starting((), list(range(len(system.captions))))
    return [habit(*one) for one in nlargest(HABITS, found, key=lambda one: len(one[1]))]


def _by_token(system: Writing, positions: Sequence[int], place: int) -> dict[str, list[int]]:
    """For each token that several of these captions have at a place, their positions."""
    found = defaultdict(list)
    for position in positions:
        if system.lengths[position] > place:
            found[system.captions[position][place]].append(position)
    return {token: own for token, own in found.items() if len(own) > 1}


def words(system: Writing, references: Writing) -> tuple[list[Habit], list[Habit]]:
    """The words that the system uses more than the references do, and those that it uses less.

    Shares of tokens are compared, so that length alone changes nothing. Words are ranked by the
    log-likelihood ratio (Dunning 1993), which favours neither rare ones nor common ones.
    """
    total, reference_total = sum(system.lengths), sum(references.lengths)
    if not total or not reference_total:
        return [], []
    over: dict[str, float] = {}
    under: dict[str, float] = {}
    for word in system.words | references.words:
        count, usual = system.words[word], references.words[word]
        ratio = _log_likelihood_ratio(count, total, usual, reference_total)
        if ratio >= _BEYOND_CHANCE:
            side = over if count / total > usual / reference_total else under
            side[word] = ratio

    def habit(word: str, examples: list[Any]) -> Habit:
        return Habit(
            text=word,
            count=system.words[word],
            share=system.words[word] / total,
            reference_share=references.words[word] / reference_total,
            examples=examples,
        )

    overused, underused = (nlargest(HABITS, side, key=side.__getitem__) for side in (over, under))
    return (
        [habit(word, list(islice(_having(system, word), EXAMPLES))) for word in overused],
        [habit(word, _lacking(system, references, word)) for word in underused],
    )


def _log_likelihood_ratio(count: int, total: int, other_count: int, other_total: int) -> float:
    rate = (count + other_count) / (total + other_total)
    sides = (count, total), (other_count, other_total)
    return 2 * sum(seen * math.log(seen / (rate * size)) for seen, size in sides if seen)


def _having(writing: Writing, word: str) -> Iterator[Any]:
    """The id of each caption that has the word."""
    captions = zip(writing.ids, writing.captions, strict=True)
    return (id_ for id_, tokens in captions if word in tokens)


def _lacking(system: Writing, references: Writing, word: str) -> list[Any]:
    """Of the items whose candidate lacks the word, those where most references have it."""
    wanted = Counter(_having(references, word))
    for id_ in _having(system, word):
        del wanted[id_]
    return [id_ for id_, _ in wanted.most_common(EXAMPLES)]
