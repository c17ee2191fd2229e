"""The ActivityNet challenge's protocol of 2018, SODA_c, and paragraph scores."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import fsum
from operator import attrgetter

from capscore._native import Rows
from capscore._progress import progress
from capscore.checks import review_text
from capscore.dense.events import Event, Videos
from capscore.dense.pairs import Group, Pairs, score_groups
from capscore.dense.soda import score_stories
from capscore.dense.timing import Matrix, detection, overlaps
from capscore.dense.videos import MOST_EVENTS, Video, load_videos
from capscore.engine import Aggregator, AnyTokenizer, NamingItems, Plan
from capscore.errors import InputError
from capscore.metrics.base import checked_number
from capscore.metrics.registry import Metrics
from capscore.readers.options import DEFAULTS, ReadOptions
from capscore.result import Result, item_values

METRICS = ("bleu", "meteor", "rouge-l", "cider")
THRESHOLDS = (0.3, 0.5, 0.7, 0.9)

# The reference of a prediction that overlaps no event. Later scripts draw random letters instead.
_JUNK = "abc123!@#"
_PAIRS_PER_BATCH = 100_000
_START = attrgetter("start")

# For each key, a value for each video.
Columns = dict[str, list[float]]


def score_dense(
    predictions: Videos,
    references: Videos | Sequence[Videos],
    metrics: Metrics = None,
    *,
    thresholds: Iterable[float] = THRESHOLDS,
    tokenizer: AnyTokenizer = "ptb",
    threads: int | None = None,
    read: ReadOptions | None = None,
) -> Result:
    """Score timed events in videos, as the ActivityNet Captions challenge did in 2018.

    `predictions` and each of `references` is a path or a mapping in the challenge's layout. The
    default `metrics` are BLEU, METEOR, ROUGE-L and CIDEr. Each is averaged over the videos and the
    `thresholds` of temporal overlap, as are detection `Precision` and `Recall`. The result also has
    `Coverage`, `Paragraph-` scores and, with METEOR, `SODA_c`. Its items are the reference videos,
    and its details include each threshold's scores, such as `METEOR@0.5`.
    """
    plan = Plan(METRICS if metrics is None else metrics, tokenizer, threads)
    levels = _checked(thresholds)
    ascii_only = plan.tokenizer.name == "ptb"
    videos = load_videos(predictions, references, read or DEFAULTS, ascii_only)
    paragraphs = _score_paragraphs(plan, videos)

    columns: Columns = {}
    with progress("videos", len(videos), "video") as advance:
        for batch in _batches(videos):
            matrices = [[overlaps(v.predicted, events) for events in v.references] for v in batch]
            found = _score_events(plan, batch, matrices, levels) | score_stories(
                plan, batch, matrices
            )
            for key, values in found.items():
                columns.setdefault(key, []).extend(values)
            advance(len(batch))
    columns["Coverage"] = [float(bool(video.predicted)) for video in videos]
    scores = {key: fsum(values) / len(values) for key, values in columns.items()}
    keys = [
        *plan.keys,
        *(["SODA_c"] if "SODA_c" in scores else []),
        "Precision",
        "Recall",
        "Coverage",
    ]
    for key, value in paragraphs.items():
        keys.append(name := f"Paragraph-{key}")
        scores[name], columns[name] = value, item_values(paragraphs, key)

    spelled = "/".join(f"{level:g}" for level in levels)
    signature = f"{plan.signature}|dense:2018(tIoU={spelled},events={MOST_EVENTS})"
    rows = {key: (Rows(1, values), 0) for key, values in columns.items()}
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


def _score_events(
    plan: Plan, videos: list[Video], matrices: list[list[Matrix]], levels: list[float]
) -> Columns:
    """Each metric and the detection scores, at each threshold and averaged over them."""
    pairs = Pairs()
    groups = [
        _groups(video, own, levels, pairs) for video, own in zip(videos, matrices, strict=True)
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


def _groups(video: Video, matrices: list[Matrix], levels: list[float], pairs: Pairs) -> list[Group]:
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
            group += [pair for overlap, pair in near if overlap >= level] or [
                pairs[sentence, _JUNK]
            ]
    return list(map(tuple, groups))


def _score_paragraphs(plan: Plan, videos: list[Video]) -> Result:
    """A video's predictions in order of their start, against each file's sentences as written."""

    def paragraph(events: Iterable[Event]) -> str:
        return " ".join(event.sentence for event in events)

    ids = [video.id for video in videos]
    with NamingItems(ids):
        prepared = plan.prepare([list(map(paragraph, video.references)) for video in videos])
        ours = prepared.encode([paragraph(sorted(v.predicted, key=_START)) for v in videos])
        review_text(prepared, ours)
        return Aggregator(plan).add(prepared.statistics(ours)).result(ids)
