"""The ActivityNet challenge's protocols, SODA_c, and paragraph scores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, TypeAlias, get_args

from capscore._progress import progress
from capscore.batch import Batch
from capscore.engine.encoded import encode_candidates, encode_references
from capscore.engine.measured import Measured, Series, weighted_means
from capscore.engine.paired import Paired
from capscore.engine.plan import Plan
from capscore.errors import InputError, NamingItems, checked_number
from capscore.result import Key, fold
from capscore.signature import Signature, spell_method
from capscore.tasks.dense import soda as stories
from capscore.tasks.dense.checks import MOST_EVENTS
from capscore.tasks.dense.events import Event, by_start
from capscore.tasks.dense.pairs import Group, Pairs
from capscore.tasks.dense.soda import Soda
from capscore.tasks.dense.timing import Matrix, detection, overlaps
from capscore.tasks.dense.videos import Video

Protocol: TypeAlias = Literal["2018", "2021"]
METRICS = ("bleu", "meteor", "rouge-l", "cider")
THRESHOLDS = (0.3, 0.5, 0.7, 0.9)
_PARAGRAPH = "Paragraph-"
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
            value = getattr(self, option)
            if str(value) not in choices:
                raise InputError(f"{option} must be one of {choices}, not {value!r}")
        given = self.thresholds if isinstance(self.thresholds, Iterable) else [self.thresholds]
        self.levels = sorted({checked_number("a threshold", level) for level in given})
        if not self.levels or self.levels[-1] > 1:
            raise InputError("give one or more thresholds from 0 to 1, such as 0.3 and 0.5")

    def sign(self, plan: Plan) -> Signature:
        levels = "/".join(f"{level:g}" for level in self.levels)
        protocol = spell_method(str(self.protocol), {"tIoU": levels, "events": MOST_EVENTS})
        soda = self.soda if stories.meteor_of(plan) else None
        return plan.signature.with_setting("dense", protocol).with_setting("soda", soda)


def measure_videos(
    plan: Plan, videos: list[Video], rules: Rules, items: Sequence[int] | None
) -> Measured:
    """All the videos, or those at the positions `items`."""
    if items is not None:
        videos = [videos[item] for item in items]
    paragraphs = _measure_paragraphs(plan, videos)
    for key in plan.keys:
        if fold(key.name) in map(fold, (*_OWN, *stories.KEYS)):
            raise InputError(f"dense scores have a {key.name!r} of their own. Rename the metric's.")
    columns: Columns = {}
    meteor, shares = stories.meteor_of(plan), stories.weigh(videos, rules.soda)
    with progress("videos", len(videos), "video") as advance:
        for batch in _batches(videos):
            found = _score_events(plan, batch, rules.levels, _JUNK[str(rules.protocol)])
            if meteor:
                found |= stories.score_stories(meteor, batch, rules.soda, shares)
            for name, values in found.items():
                columns.setdefault(name, []).extend(values)
            advance(len(batch))
    columns["Coverage"] = [1.0 if video.predicted else 0.0 for video in videos]

    keys = _keys(plan, rules.levels, with_stories=meteor is not None)
    even, told = [1.0] * len(videos), list(map(sum, shares.values()))
    weights = [told if key.name in stories.KEYS else even for key in keys]
    events = weighted_means(keys, [columns[key.name] for key in keys], weights)
    return Measured([video.id for video in videos], [events, *paragraphs])


def _keys(plan: Plan, levels: Sequence[float], *, with_stories: bool) -> list[Key]:
    """The keys that are means over the videos."""
    precision, recall, coverage = map(Key, _OWN)
    story, *story_details = stories.KEYS
    main = [*plan.keys, *([Key(story)] if with_stories else []), precision, recall, coverage]
    details = [
        key._replace(name=f"{key.name}@{level}", detail=True)
        for level in levels
        for key in (*plan.keys, precision, recall)
    ]
    if with_stories:
        details += [Key(name, detail=True) for name in story_details]
    return main + details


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
    keys = [*(key.name for key in plan.keys), "Precision", "Recall"]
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


def _measure_paragraphs(plan: Plan, videos: list[Video]) -> list[Series]:
    """A video's predictions in order of their start, against each file's sentences as written."""

    def paragraph(events: Iterable[Event]) -> str:
        return " ".join(event.sentence for event in events)

    def renamed(key: Key | None) -> Key | None:
        return None if key is None or key.detail else key._replace(name=_PARAGRAPH + key.name)

    ids, source = [video.id for video in videos], "the paragraphs that join each video's sentences"
    batch = Batch(ids, [paragraph(by_start(video.predicted)) for video in videos], ())
    with NamingItems(ids, source):
        references = encode_references(
            plan, [list(map(paragraph, v.references)) for v in videos], ids
        )
        paired = Paired.of(plan, references, encode_candidates(plan, batch, references))
        paired.check_items(plan)
    measured = paired.scored(plan, plan.metrics, source).measured(plan)
    return [series._replace(keys=list(map(renamed, series.keys))) for series in measured.series]
