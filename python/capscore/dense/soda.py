"""SODA_c (Fujita et al. 2020): how well the events, in order, tell the references' story."""

from capscore.dense.events import Event
from capscore.dense.pairs import Pairs
from capscore.dense.timing import Matrix
from capscore.dense.videos import Video
from capscore.engine import Plan

_KEYS = ("SODA_c", "SODA_c-P", "SODA_c-R")

# For each predicted event in order of time: the place in time of each reference event that it
# overlaps, the overlap, and the number of their pair of sentences.
_Links = list[list[tuple[int, float, int]]]


def score_stories(
    plan: Plan, videos: list[Video], matrices: list[list[Matrix]]
) -> dict[str, list[float]]:
    """Each video's F, precision and recall against the file with the best F. Needs METEOR."""
    places = [n for n, metric in enumerate(plan.metrics) if "METEOR" in metric.keys]
    if not places:
        return {}
    pairs = Pairs()
    stories = [
        [
            (_links(video.predicted, events, matrix, pairs), len(events))
            for events, matrix in zip(video.references, own, strict=True)
        ]
        for video, own in zip(videos, matrices, strict=True)
    ]
    tokenizer = plan.tokenizers[plan.views[places[0]]]
    meteor = pairs.scores(plan.metrics[places[0]], tokenizer, plan.threads)
    best = (max(_story(links, events, meteor) for links, events in own) for own in stories)
    return dict(zip(_KEYS, map(list, zip(*best, strict=True)), strict=True))


def _by_start(events: list[Event]) -> list[int]:
    return sorted(range(len(events)), key=[event.start for event in events].__getitem__)


def _links(ours: list[Event], theirs: list[Event], matrix: Matrix, pairs: Pairs) -> _Links:
    columns = list(enumerate(_by_start(theirs)))
    # SODA's authors hand METEOR the prediction as the reference, and published scores rest on it.
    return [
        [
            (place, overlap, pairs[theirs[column].sentence, ours[row].sentence])
            for place, column in columns
            if (overlap := matrix[row][column])
        ]
        for row in _by_start(ours)
    ]


def _story(links: _Links, events: int, meteor: list[float]) -> tuple[float, float, float]:
    """Scores from the one-to-one matching in order that has the largest sum of overlap x METEOR."""
    # `best[n]` is the largest sum so far that uses only the first n reference events.
    best = [0.0] * (events + 1)
    for row in links:
        for place, overlap, pair in reversed(row):
            total = best[place] + overlap * meteor[pair]
            while place < events and best[place + 1] < total:
                place += 1
                best[place] = total
    total = best[-1]
    return 2 * total / (len(links) + events), total / max(len(links), 1), total / events
