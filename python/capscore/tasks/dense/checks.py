"""Timed events that cannot be meant as they are given."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

from capscore._native import Text
from capscore.batch import Given
from capscore.engine import evidence
from capscore.engine.encoded import Encoded
from capscore.engine.evidence import Evidence
from capscore.engine.plan import Plan
from capscore.errors import Doubt, InputError
from capscore.readers.ids import examples, show
from capscore.tasks.dense.events import Annotation, Event

MOST_EVENTS = 1000
_LONGEST_SENTENCE = 100_000
# Where a length stands for the end, a quarter of the events or more are reversed. In ActivityNet's
# own files, a few in ten thousand are.
_WIDESPREAD = 0.15
# The last events of two sides seldom end this many times apart, and frames outnumber seconds more.
_OTHER_UNIT = 5
# One or two videos can be that far apart by chance, but not as far as milliseconds are.
_TELLING_VIDEOS, _OTHER_UNIT_OF_FEW = 3, 100


def check_references(files: Sequence[Annotation]) -> None:
    if not files:
        raise InputError("no references were given. Pass one file or several.")
    submissions = [annotation.name for annotation in files if annotation.is_submission]
    if 0 < len(submissions) < len(files):
        raise InputError(
            f"{submissions[0]} is laid out as a submission, unlike the other references. If it is "
            "a shard of the predictions, join them in one file. If it does hold references, take "
            'its videos out of "results".'
        )
    for annotation in files:
        for id_, events in annotation.videos.items():
            if not 0 < len(events) <= MOST_EVENTS:
                raise InputError(
                    f"{annotation.name}, video {show(id_)} has {len(events):,} events. A reference "
                    f"video must have from 1 to {MOST_EVENTS:,}, the limit."
                )
        _check_sentences(annotation)
        _reversed_videos(annotation)


def check_predictions(submission: Annotation) -> Iterator[Doubt]:
    name, videos = submission.name, submission.videos
    _check_sentences(submission)
    if crowded := [id_ for id_, events in videos.items() if len(events) > MOST_EVENTS]:
        yield Doubt(
            "crowded",
            f"{name}: only the first {MOST_EVENTS:,} events of a video count, and "
            f"{len(crowded):,} videos have more ({examples(crowded)}). Put the best ones first.",
        )
    if backward := _reversed_videos(submission):
        yield Doubt(
            "reversed",
            f"{name}: {len(backward):,} videos ({examples(backward)}) have events that end before "
            "they start, and so match nothing. Give [start, end] in seconds.",
        )


def _check_sentences(annotation: Annotation) -> None:
    for id_, events in annotation.videos.items():
        if any(len(event.sentence) > _LONGEST_SENTENCE for event in events):
            raise InputError(
                f"{annotation.name}, video {show(id_)} has a sentence of over "
                f"{_LONGEST_SENTENCE:,} characters, the limit. Shorten it."
            )


def _reversed_videos(annotation: Annotation) -> list[str]:
    """The videos with events that end before they start. It stops if those are widespread."""
    videos = annotation.videos
    owners = [id_ for id_, events in videos.items() for one in events if one.end < one.start]
    events, ids = sum(map(len, videos.values())), list(dict.fromkeys(owners))
    if len(owners) > 1 and len(owners) >= _WIDESPREAD * events:
        raise InputError(
            f"{annotation.name}: {len(owners):,} of {events:,} events end before they start "
            f"(videos {examples(ids)}). If the second number is a length, add the start to it: "
            "give [start, end] in seconds."
        )
    return ids


def check_units(
    name: str, videos: Sequence[tuple[str, Sequence[Event], Sequence[Sequence[Event]]]]
) -> None:
    """Stop if the sides count time differently. A video is its id, predictions and references."""
    ends = {
        id_: (max(one.end for one in predicted), max(one.end for own in files for one in own))
        for id_, predicted, files in videos
        if predicted
    }
    ratios = {id_: ours / theirs for id_, (ours, theirs) in ends.items() if ours > 0 and theirs > 0}
    is_telling = len(ratios) >= _TELLING_VIDEOS
    bound = _OTHER_UNIT if is_telling else _OTHER_UNIT_OF_FEW
    # A system may honestly describe only how a video begins, so small times need more to tell.
    are_fractions = is_telling and all(ours <= 1 for ours, _ in ends.values())
    lowest = 1 / bound if are_fractions else 1 / (5 * bound)
    odd = [id_ for id_, ratio in ratios.items() if not lowest < ratio < bound]
    if 2 * len(odd) > len(ratios):
        raise InputError(
            f"{name}: the events' times are about {median(ratios.values()):.3g} times those of the "
            f"references (videos {examples(odd)}), so they are in another unit, such as "
            "milliseconds, frames or fractions of the video. Give both sides in seconds."
        )


def apply_protocol(plan: Plan, annotation: Annotation) -> list[Doubt]:
    """Under `ptb`, turn what is not ASCII into spaces, as the challenge does."""
    if plan.tokenizer.name != "ptb" or not plan.tokenizers:
        return []
    emptied: list[str] = []
    sentences = characters = removed = 0
    for id_, events in annotation.videos.items():
        sentences += len(events)
        for place, event in enumerate(events):
            characters += len(event.sentence)
            if not event.sentence.isascii():
                kept, count = re.subn(r"[^\x00-\x7f]", " ", event.sentence)
                events[place] = event._replace(sentence=kept)
                removed += count
                if 2 * sum(map(str.isalpha, kept)) < sum(map(str.isalpha, event.sentence)):
                    emptied.append(id_)
    fault = f"{annotation.name}: the challenge's protocol removes characters outside ASCII"
    remedy = "Choose --tokenizer char or spacy:LANG to keep them."
    if 2 * len(emptied) > sentences:
        videos = examples(dict.fromkeys(emptied))
        message = f"{fault}, which leaves little of most sentences (videos {videos}). {remedy}"
        return [Doubt(fault, message, "script")]
    if removed > 20 + characters / 100:
        return [Doubt(fault, f"{fault}, here {removed / characters:.0%} of the text. {remedy}")]
    return []


def evidence_of_references(plan: Plan, files: Sequence[Annotation]) -> Evidence | None:
    if not plan.needs_references:
        return None
    return evidence.evidence_of_references(plan, _sentences(files))


def evidence_of_predictions(plan: Plan, submission: Annotation) -> Evidence | None:
    if not any(submission.videos.values()):
        return None
    return evidence.evidence_of_candidates_alone(plan, _sentences([submission]))


def _sentences(files: Sequence[Annotation]) -> Encoded:
    """Each event's sentence as an item, under its video's id."""
    videos = [video for annotation in files for video in annotation.videos.items()]
    ids = [id_ for id_, events in videos for _ in events]
    text = Text.of_candidates([event.sentence for _, events in videos for event in events])
    return Encoded([], text, Given(ids, (), {}))
