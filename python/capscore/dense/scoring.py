"""The ActivityNet challenge's protocols, SODA_c, and paragraph scores."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import fsum, nan
from typing import Literal, TypeAlias, get_args

from capscore._native import Rows
from capscore._progress import progress
from capscore.dense.events import Event, Videos, by_start
from capscore.dense.pairs import Group, Pairs, score_groups
from capscore.dense.soda import KEYS, Soda, score_stories, weigh
from capscore.dense.timing import Matrix, detection, overlaps
from capscore.dense.videos import MOST_EVENTS, Video, load_videos
from capscore.engine import Aggregator, AnyTokenizer, NamingItems, Plan, Prepared
from capscore.engine.checks import review_text
from capscore.errors import InputError, checked_number
from capscore.metrics.registry import Metrics
from capscore.readers.options import DEFAULTS, ReadOptions
from capscore.result import Result, item_values

Protocol: TypeAlias = Literal["2018", "2021"]
METRICS = ("bleu", "meteor", "rouge-l", "cider")
THRESHOLDS = (0.3, 0.5, 0.7, 0.9)

# The reference of a prediction that overlaps no event. The script of 2021 draws a word of random
# letters, and any word that matches nothing gives the same scores.
_JUNK = {"2018": "abc123!@#", "2021": "qzxjvkwqpzxjvkw"}
_PAIRS_PER_BATCH = 100_000

# For each key, a value for each video.
Columns = dict[str, list[float]]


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
    plan = Plan(METRICS if metrics is None else metrics, tokenizer, threads)
    levels = _checked(thresholds)
    for option, value, choices in ("protocol", str(protocol), Protocol), ("soda", soda, Soda):
        if value not in get_args(choices):
            raise InputError(f"{option} must be one of {get_args(choices)}, not {value!r}")
    ascii_only = plan.tokenizer.name == "ptb"
    videos = load_videos(predictions, references, read or DEFAULTS, ascii_only)
    paragraphs = _score_paragraphs(plan, videos)

    columns: Columns = {}
    weights = weigh(videos, soda)
    with progress("videos", len(videos), "video") as advance:
        for batch in _batches(videos):
            found = _score_events(plan, batch, levels, _JUNK[str(protocol)])
            for key, values in (found | score_stories(plan, batch, soda, weights)).items():
                columns.setdefault(key, []).extend(values)
            advance(len(batch))
    columns["Coverage"] = [float(bool(video.predicted)) for video in videos]
    scores = {key: fsum(values) / len(values) for key, values in columns.items()}
    stories = [key for key in KEYS if key in scores]
    shares = list(map(sum, weights.values()))
    for key in stories:
        total = fsum(v * share for v, share in zip(columns[key], shares, strict=True) if share)
        scores[key] = total / (fsum(shares) or nan)
    keys = [*plan.keys, *stories[:1], "Precision", "Recall", "Coverage"]
    for key, value in paragraphs.items():
        keys.append(name := f"Paragraph-{key}")
        scores[name], columns[name] = value, item_values(paragraphs, key)

    spelled = "/".join(f"{level:g}" for level in levels)
    signature = f"{plan.signature}|dense:{protocol}(tIoU={spelled},events={MOST_EVENTS})"
    signature += f"|soda:{soda}" * bool(stories)
    rows = {key: ([Rows(1, values)], 0) for key, values in columns.items()}
    return Result(keys, scores, rows, [video.id for video in videos], signature, 0)


def _checked(thresholds: Iterable[float]) -> list[float]:
    if not isinstance(thresholds, Iterable):
        thresholds = [thresholds]
    levels = sorted({checked_number("a threshold", level) for level in thresholds})
    if not levels or levels[-1] > 1:
        raise InputError("give one or more thresholds from 0 to 1, such as 0.3 and 0.5")
    return levels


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
    scores = score_groups(plan, pairs, list(chain.from_iterable(groups)))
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


def _score_paragraphs(plan: Plan, videos: list[Video]) -> Result:
    """A video's predictions in order of their start, against each file's sentences as written."""

    def paragraph(events: Iterable[Event]) -> str:
        return " ".join(event.sentence for event in events)

    ids = [video.id for video in videos]
    with NamingItems(ids):
        prepared = Prepared.of(
            plan, [list(map(paragraph, video.references)) for video in videos], ids
        )
        ours = prepared.encode([paragraph(by_start(v.predicted)) for v in videos], ids)
        review_text(prepared, ours)
        return Aggregator(plan).add(prepared.statistics(ours)).result(ids)
