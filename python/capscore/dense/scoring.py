"""The ActivityNet challenge's protocols, SODA_c, and paragraph scores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from math import fsum, isnan, nan
from operator import mul
from typing import Literal, NamedTuple, TypeAlias, get_args

from capscore._native import Rows
from capscore._progress import progress
from capscore.dense import soda as stories
from capscore.dense.events import Event, Videos, by_start
from capscore.dense.pairs import Group, Pairs
from capscore.dense.soda import Soda
from capscore.dense.timing import Matrix, detection, overlaps
from capscore.dense.videos import MOST_EVENTS, Video, load_videos
from capscore.engine import Aggregator, AnyTokenizer, NamingItems, Plan, Prepared
from capscore.engine.checks import review_text
from capscore.errors import InputError, checked_number
from capscore.metrics.registry import Metrics
from capscore.readers.options import DEFAULTS, ReadOptions
from capscore.result import Result, fold, item_values, scale

Protocol: TypeAlias = Literal["2018", "2021"]
METRICS = ("bleu", "meteor", "rouge-l", "cider")
THRESHOLDS = (0.3, 0.5, 0.7, 0.9)
PARAGRAPH = "Paragraph-"
_OWN = ("Precision", "Recall", "Coverage")

# The reference of a prediction that overlaps no event. The script of 2021 draws a word of random
# letters, and any word that matches nothing gives the same scores.
_JUNK = {"2018": "abc123!@#", "2021": "qzxjvkwqpzxjvkw"}
_PAIRS_PER_BATCH = 100_000

# For each key, a value for each video.
Columns = dict[str, list[float]]


@dataclass
class Rules:
    """The protocol's settings, checked before any work."""

    protocol: Protocol = "2018"
    soda: Soda = "best"
    thresholds: Iterable[float] = THRESHOLDS

    def __post_init__(self) -> None:
        for option, choices in ("protocol", get_args(Protocol)), ("soda", get_args(Soda)):
            if str(value := getattr(self, option)) not in choices:
                raise InputError(f"{option} must be one of {choices}, not {value!r}")
        given = self.thresholds if isinstance(self.thresholds, Iterable) else [self.thresholds]
        self.levels = sorted({checked_number("a threshold", level) for level in given})
        if not self.levels or self.levels[-1] > 1:
            raise InputError("give one or more thresholds from 0 to 1, such as 0.3 and 0.5")


class Scored(NamedTuple):
    """A result, each video's weight in the keys that are means, and the paragraphs' statistics."""

    result: Result
    weights: Columns
    paragraphs: list[Rows]


def score_dense(
    predictions: Videos,
    references: Videos | Sequence[Videos],
    metrics: Metrics = None,
    *,
    protocol: Protocol = "2018",
    soda: Soda = "best",
    thresholds: Iterable[float] = THRESHOLDS,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
) -> Result:
    """Score timed events in videos, as the ActivityNet Captions challenge does.

    `predictions` and each of `references` is a path or a mapping in the challenge's layout. The
    default `metrics` are BLEU, METEOR, ROUGE-L and CIDEr. Each is averaged over the videos and the
    `thresholds` of temporal overlap, as are detection `Precision` and `Recall`. The result also has
    `Coverage`, `Paragraph-` scores and, with METEOR, `SODA_c`. Its items are the reference videos,
    and its details include each threshold's scores, such as `METEOR@0.5`.

    `protocol` is the year of the challenge's script. `soda` says what SODA_c makes of several
    reference files: each video's `"best"`, or as SODA's program does by default (`"merged"`), in
    PDVC (`"pdvc"`) or with its flag `"multi-reference"`. Those three skip unpredicted videos.
    """
    rules = Rules(protocol, soda, thresholds)
    plan = Plan(
        METRICS if metrics is None else metrics, tokenizer, threads, read.split if read else None
    )
    videos = load_videos(predictions, references, read or DEFAULTS, plan)
    return score_videos(plan, videos, rules).result


def score_videos(plan: Plan, videos: list[Video], rules: Rules) -> Scored:
    ids, statistics = [video.id for video in videos], _score_paragraphs(plan, videos)
    paragraphs = Aggregator(plan).add(statistics).result(ids)
    if taken := [key for key in plan.keys if fold(key) in map(fold, (*_OWN, *stories.KEYS))]:
        raise InputError(f"dense scores have a {taken[0]!r} of their own. Rename the metric's key.")
    columns: Columns = {}
    meteor, shares = stories.meteor_of(plan), stories.weigh(videos, rules.soda)
    with progress("videos", len(videos), "video") as advance:
        for batch in _batches(videos):
            found = _score_events(plan, batch, rules.levels, _JUNK[str(rules.protocol)])
            if meteor:
                found |= stories.score_stories(meteor, batch, rules.soda, shares)
            for key, values in found.items():
                columns.setdefault(key, []).extend(values)
            advance(len(batch))
    columns["Coverage"] = [float(bool(video.predicted)) for video in videos]
    even, told = [1.0] * len(videos), list(map(sum, shares.values()))
    weights = {key: told if key in stories.KEYS else even for key in columns}
    scores = {key: _mean(values, weights[key]) for key, values in columns.items()}

    keys = [*plan.keys, *["SODA_c"] * bool(meteor), *_OWN]
    plain = []
    for key, value in paragraphs.items():
        keys.append(name := PARAGRAPH + key)
        scores[name], columns[name] = value, item_values(paragraphs, key)
        if scale(paragraphs, key) == 1:
            plain += [key, name, *(f"{key}@{level}" for level in rules.levels)]
    spelled = "/".join(f"{level:g}" for level in rules.levels)
    signature = f"{plan.signature}|dense:{rules.protocol}(tIoU={spelled},events={MOST_EVENTS})"
    signature += f"|soda:{rules.soda}" * bool(meteor)
    rows = {key: ([Rows(1, values)], 0) for key, values in columns.items()}
    return Scored(Result(keys, scores, rows, ids, signature, 0, plain), weights, statistics)


def _mean(values: list[float], weights: list[float]) -> float:
    if any(map(isnan, values)):
        weights = [0.0 if isnan(v) else weight for v, weight in zip(values, weights, strict=True)]
    return fsum(compress(map(mul, values, weights), weights)) / (fsum(weights) or nan)


def _batches(videos: list[Video]) -> Iterator[list[Video]]:
    """Runs of videos whose pairs fit in memory, even with a thousand proposals each."""
    start = size = 0
    for end, video in enumerate(videos, 1):
        size += len(video.predicted) * sum(map(len, video.references))
        if size >= _PAIRS_PER_BATCH or end == len(videos):
            yield videos[start:end]
            start, size = end, 0


def _score_events(plan: Plan, videos: list[Video], levels: list[float], junk: str) -> Columns:
    """Each metric and the detection scores, at each threshold and averaged over them."""
    pairs = Pairs()
    matrices = [[overlaps(v.predicted, events) for events in v.references] for v in videos]
    groups = [
        _groups(video, own, levels, pairs, junk)
        for video, own in zip(videos, matrices, strict=True)
    ]
    scores = pairs.score_groups(plan, list(chain.from_iterable(groups)))
    detected = [detection(own, levels) for own in matrices]
    keys = [*plan.keys, "Precision", "Recall"]
    columns: Columns = {}
    for place, level in enumerate(levels):
        rows = (
            scores[own[place]] + shares[place] for own, shares in zip(groups, detected, strict=True)
        )
        for key, values in zip(keys, zip(*rows, strict=True), strict=True):
            columns[f"{key}@{level}"] = list(values)
    for key in keys:
        by_level = zip(*(columns[f"{key}@{level}"] for level in levels), strict=True)
        columns[key] = [sum(values) / len(levels) for values in by_level]
    return columns


def _groups(
    video: Video, matrices: list[Matrix], levels: list[float], pairs: Pairs, junk: str
) -> list[Group]:
    """At each threshold, the pairs of a prediction and any reference event that reach it."""
    groups: list[list[int]] = [[] for _ in levels]
    for row, (_, _, sentence) in enumerate(video.predicted):
        near = [
            (overlap, pairs[sentence, event.sentence])
            for events, matrix in zip(video.references, matrices, strict=True)
            for event, overlap in zip(events, matrix[row], strict=True)
            if overlap >= levels[0]
        ]
        for group, level in zip(groups, levels, strict=True):
            group += [pair for overlap, pair in near if overlap >= level] or [pairs[sentence, junk]]
    return list(map(tuple, groups))


def _score_paragraphs(plan: Plan, videos: list[Video]) -> list[Rows]:
    """A video's predictions in order of their start, against each file's sentences as written."""

    def paragraph(events: Iterable[Event]) -> str:
        return " ".join(event.sentence for event in events)

    ids = [video.id for video in videos]
    with NamingItems(ids, "the paragraphs, each of which joins a video's sentences"):
        prepared = Prepared.of(
            plan, [list(map(paragraph, video.references)) for video in videos], ids
        )
        ours = prepared.encode([paragraph(by_start(v.predicted)) for v in videos], ids)
        review_text(prepared, ours)
        return prepared.statistics(ours)
