"""Reading timed events."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from capscore.errors import InputError
from capscore.readers import are_files, find_files, load_document
from capscore.readers.documents import refuse_repeats
from capscore.readers.ids import canonical, examples, refuse_two_spellings, show
from capscore.readers.options import DEFAULTS, FilePath, ReadOptions, field_names

Videos: TypeAlias = FilePath | Mapping[Any, Any]

_LISTS = (list, tuple)
_EVENT_FIELDS = ("timestamps", "sentences", "annotations")
# A record with one of these is a caption of its own item, whatever times it has besides.
_ID_FIELDS = frozenset(("image_id", "video_id", "clip_id"))
# How many videos are looked at to tell the layout.
_GLANCE = 100


class Event(NamedTuple):
    start: float
    end: float
    sentence: str


class Annotation(NamedTuple):
    """The events of each video, from one file.

    Attributes:
        fields: What else the file says of each video.
        is_submission: Whether its videos stand under "results", as the challenge's entries do.
    """

    name: str
    videos: dict[str, list[Event]]
    fields: dict[str, dict[str, Any]]
    is_submission: bool

    def select(self, ids: Iterable[str]) -> "Annotation":
        """Those of these videos that it has."""
        return self._replace(videos={id_: self.videos[id_] for id_ in ids if id_ in self.videos})


def by_start(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=attrgetter("start"))


def listed(references: Any) -> Sequence[Videos]:
    return references if isinstance(references, list | tuple) else [references]


def hold_events(references: Any, options: ReadOptions | None) -> bool:
    """Whether the first of these references maps videos to timed events, well formed or not."""
    given: Any = next(iter(listed(references)), None)
    if are_files(references):
        try:
            given = _document_with_times(given, options or DEFAULTS)
        except InputError:
            return False
    videos = _unwrapped(given)
    return isinstance(videos, Mapping) and any(map(_has_times, islice(videos.values(), _GLANCE)))


def _document_with_times(path: FilePath, options: ReadOptions) -> Any:
    """A file's document, unless its start shows that it names no times. A pipe is left unread."""
    file, *others = find_files(path)
    if others or file.piped:
        return None
    start = next(file.blocks(), b"").replace(b"\0", b"")  # In UTF-16 too
    names_times = re.search(rb'"(timestamps?|segment)"', start)
    return load_document(path, "", options)[0] if names_times else None


def _has_times(entry: Any) -> bool:
    if isinstance(entry, Mapping) and "timestamps" in entry:
        return True
    events = entry.get("annotations") if isinstance(entry, Mapping) else entry
    first = events[0] if isinstance(events, _LISTS) and events else None
    if not isinstance(first, Mapping) or not _ID_FIELDS.isdisjoint(first):
        return False
    return _is_list(first.get("timestamp", first.get("segment")))


def _unwrapped(document: Any, name: str = "") -> Any:
    for wrapper in "results", "database":
        inner = document.get(wrapper) if isinstance(document, Mapping) else None
        if isinstance(inner, Mapping) and "timestamps" not in inner:
            if name:
                refuse_repeats(document, name)
            document = inner
    return document


def read_events(given: Videos, name: str, options: ReadOptions, split: Any = None) -> Annotation:
    """Read a submission or references in ActivityNet Captions' layouts, or in YouCook2's."""
    whole, name = load_document(given, name, options)
    document = _unwrapped(whole, name)
    if not isinstance(document, Mapping) or not document:
        raise InputError(
            f"{name}: there are no videos in it. Give an object that maps each video to its "
            "events; `capscore score` takes captions without times."
        )
    refuse_repeats(document, name)
    refuse_two_spellings(name, list(document))
    annotation = Annotation(name, {}, {}, whole.get("results") is document)
    for video, entry in _of_split(document, split, name).items():
        key = canonical(video)
        try:
            annotation.videos[key] = _events(entry)
        except InputError as error:
            raise InputError(f"{name}, video {show(video)}: {error}") from None
        if isinstance(entry, Mapping):
            annotation.fields[key] = {field: entry[field] for field in entry.keys() - _EVENT_FIELDS}
    return annotation


def _of_split(document: Mapping[Any, Any], split: Any, name: str) -> Mapping[Any, Any]:
    if split is None:
        return document
    subsets = {
        video: entry["subset"]
        for video, entry in document.items()
        if isinstance(entry, Mapping) and "subset" in entry
    }
    wanted = field_names(split)
    absent = [one for one in wanted if one not in subsets.values()]
    if not absent:
        return {video: document[video] for video, own in subsets.items() if own in wanted}
    known = list(dict.fromkeys(map(str, subsets.values())))
    remedy = f"It has {examples(known)}." if known else "Leave --split out."
    raise InputError(f'{name}: no video has the "subset" {absent[0]!r}. {remedy}')


def _events(entry: Any) -> list[Event]:
    if isinstance(entry, Mapping):
        entry = entry.get("annotations", entry)
    if isinstance(entry, list | tuple) and all(isinstance(event, dict) for event in entry):
        times = [event.get("timestamp", event.get("segment")) for event in entry]
        sentences = [event.get("sentence") for event in entry]
    elif (
        isinstance(entry, Mapping)
        and _is_list(entry.get("timestamps"))
        and _is_list(entry.get("sentences"))
    ):
        times, sentences = entry["timestamps"], entry["sentences"]
    else:
        raise InputError(
            'expected a list of {"timestamp": [start, end], "sentence": text}, or an object with '
            'the lists "timestamps" and "sentences".'
        )
    if len(times) != len(sentences):
        raise InputError(
            f"{len(times)} timestamps but {len(sentences)} sentences. Give each event both."
        )
    return list(map(_event, range(1, len(times) + 1), times, sentences))


def _is_list(value: Any) -> bool:
    return isinstance(value, _LISTS) or getattr(value, "ndim", 0) > 0


def _event(number: int, times: Any, sentence: Any) -> Event:
    if not isinstance(sentence, str):
        raise InputError(f'event {number} has no "sentence" that is text. Give it one string.')
    try:
        start, end = map(float, times if _is_list(times) else ())
    except (TypeError, ValueError, OverflowError):
        start = end = math.nan
    if not math.isfinite(end - start):
        raise InputError(f'event {number} has no valid "timestamp". Give [start, end] in seconds.')
    return Event(start, end, sentence)
