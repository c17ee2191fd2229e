"""What a diagnosis finds about one system."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from capscore.analysis.habits import Habit


@dataclass(frozen=True, kw_only=True)
class Captions:
    """Figures that the references have as well as a system. Without references, theirs are NaN.

    Attributes:
        count: The number of captions.
        mean_length: In tokens.
        short_length: The 5th percentile of the lengths, and `long_length` the 95th.
        repeating: The share of the captions that repeat a phrase.
    """

    count: int
    mean_length: float
    short_length: float
    long_length: float
    repeating: float


@dataclass(frozen=True, kw_only=True)
class Penalty:
    """What the length penalty of one CIDEr does to a system.

    Attributes:
        without: The score without the penalty, and with every other setting as it is.
        cost: That score minus the real one.
        examples: The ids of the items that lose most.
    """

    without: float
    cost: float
    examples: Sequence[Any]


@dataclass(frozen=True, kw_only=True)
class Band:
    """A system's captions of some lengths. All the systems of a diagnosis have the same bands.

    Attributes:
        shortest: The least number of tokens, and `longest` the most.
        count: The number of the system's captions in the band, and `share` their share.
        reference_share: The share of the references that are as long.
        scores: By key, the corpus score of those captions under the whole set's weights.
        examples: The ids of some of their items.
    """

    shortest: int
    longest: int
    count: int
    share: float
    reference_share: float
    scores: Mapping[str, float]
    examples: Sequence[Any]


@dataclass(frozen=True, kw_only=True)
class Profile:
    """One system's diagnosis.

    Attributes:
        scores: Its corpus scores, by key.
        captions: Its lengths, and how often it repeats itself.
        penalties: For each key of a CIDEr that has a length penalty, what that costs.
        openings: Its most common openings.
        repeats: The phrases that it most often repeats within a caption.
        overused: The words that it uses more than the references do, and `underused` less.
        bands: Its scores by the length of its captions.
    """

    scores: Mapping[str, float]
    captions: Captions
    penalties: Mapping[str, Penalty]
    openings: Sequence[Habit]
    repeats: Sequence[Habit]
    overused: Sequence[Habit]
    underused: Sequence[Habit]
    bands: Sequence[Band]
