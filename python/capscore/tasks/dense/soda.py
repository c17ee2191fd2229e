"""SODA_c (Fujita et al. 2020): how well the events, in order, tell the references' story."""

from collections import Counter
from itertools import chain
from typing import Literal, TypeAlias

from capscore.engine.plan import Plan
from capscore.tasks.dense.events import Event, by_start
from capscore.tasks.dense.pairs import Pairs
from capscore.tasks.dense.timing import overlaps
from capscore.tasks.dense.videos import Video

Soda: TypeAlias = Literal["best", "merged", "pdvc", "multi-reference"]
KEYS = ("SODA_c", "SODA_c-P", "SODA_c-R")

# For each predicted event in order of time: the place of each reference event that it overlaps,
# the overlap, and the number of their pair of sentences.
_Links = list[list[tuple[int, float, int]]]


def weigh(videos: list[Video], soda: Soda) -> dict[str, list[float]]:
    """Each video's weights in the mean: one for each file under `pdvc`, else one in all.

    A mean of the files' means gives a video the weight 1 / n in a file of n predicted videos.
    """
    if soda != "pdvc":
        return {video.id: [float(soda == "best" or bool(video.predicted))] for video in videos}
    sizes = Counter(file for video in videos if video.predicted for file in video.files)
    return {v.id: [1 / sizes[file] if v.predicted else 0.0 for file in v.files] for v in videos}


def meteor_of(plan: Plan) -> Plan | None:
    """A plan of the METEOR among the metrics, which SODA needs."""
    for metric, reading in zip(plan.metrics, plan.readings, strict=True):
        if "METEOR" in metric.keys and reading is not None:
            return Plan([metric], plan.tokenizers[reading], plan.threads, allow=plan.allowed)
    return None


def score_stories(
    plan: Plan, videos: list[Video], soda: Soda, weights: dict[str, list[float]]
) -> dict[str, list[float]]:
    """Each video's F, precision and recall, or NaN if it does not count."""
    pairs = Pairs()
    stories = [
        [(_links(video.predicted, events, pairs), len(events)) for events in _told(video, soda)]
        for video in videos
    ]
    meteor = pairs.scores(plan)
    rows = []
    for video, own in zip(videos, stories, strict=True):
        found = [_story(links, events, meteor) for links, events in own]
        sides = zip(*(found if soda == "pdvc" else [max(found)]), strict=True)
        rows.append([_mean(side, weights[video.id]) for side in sides])
    return dict(zip(KEYS, map(list, zip(*rows, strict=True)), strict=True))


def _mean(values: tuple[float, ...], weights: list[float]) -> float:
    return sum(map(float.__mul__, values, weights)) / (sum(weights) or float("nan"))


def _told(video: Video, soda: Soda) -> list[list[Event]]:
    """The references' stories, each in the order that a match must keep."""
    if soda == "merged":
        return [by_start(chain.from_iterable(video.references))]
    return video.references if soda == "multi-reference" else list(map(by_start, video.references))


def _links(predicted: list[Event], theirs: list[Event], pairs: Pairs) -> _Links:
    ours = by_start(predicted)
    # SODA's authors hand METEOR the prediction as the reference, and published scores rest on it.
    return [
        [
            (place, overlap, pairs[theirs[place].sentence, event.sentence])
            for place, overlap in enumerate(row)
            if overlap
        ]
        for event, row in zip(ours, overlaps(ours, theirs), strict=True)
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
