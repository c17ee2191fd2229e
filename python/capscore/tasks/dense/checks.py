"""The limits on timed events, and the doubts about their sentences."""

import re
from collections.abc import Iterator, Sequence
from unicodedata import normalize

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


def check_predictions(submission: Annotation) -> Iterator[Doubt]:
    name, videos = submission.name, submission.videos
    _check_sentences(submission)
    if crowded := [id_ for id_, events in videos.items() if len(events) > MOST_EVENTS]:
        yield Doubt(
            "crowded",
            f"{name}: only the first {MOST_EVENTS:,} events of a video count, and "
            f"{len(crowded):,} videos have more ({examples(crowded)}). Put the best ones first.",
        )


def _check_sentences(annotation: Annotation) -> None:
    for id_, events in annotation.videos.items():
        if any(len(event.sentence) > _LONGEST_SENTENCE for event in events):
            raise InputError(
                f"{annotation.name}, video {show(id_)} has a sentence of over "
                f"{_LONGEST_SENTENCE:,} characters, the limit. Shorten it."
            )


def apply_protocol(plan: Plan, annotation: Annotation) -> Annotation:
    """Under `ptb`, turn what is not ASCII into spaces, as the challenge does."""
    if not _removes(plan):
        return annotation
    videos = {
        id_: [_in_ascii(event, plan.mends_text) for event in events]
        for id_, events in annotation.videos.items()
    }
    return annotation._replace(videos=videos)


def _removes(plan: Plan) -> bool:
    return plan.tokenizer.name == "ptb" and plan.tokenizer in plan.tokenizers


def _in_ascii(event: Event, composes: bool) -> Event:
    if event.sentence.isascii():
        return event
    sentence = normalize("NFC", event.sentence) if composes else event.sentence
    return event._replace(sentence=re.sub(r"[^\x00-\x7f]", " ", sentence))


def about_protocol(plan: Plan, annotation: Annotation) -> Iterator[Doubt]:
    """What `apply_protocol` would remove of these events."""
    if not _removes(plan):
        return
    emptied: list[str] = []
    sentences = characters = removed = 0
    for id_, events in annotation.videos.items():
        sentences += len(events)
        for event in events:
            characters += len(event.sentence)
            if not event.sentence.isascii():
                lost = re.sub(r"[\x00-\x7f]+", "", event.sentence)
                removed += len(lost)
                if 2 * sum(map(str.isalpha, lost)) > sum(map(str.isalpha, event.sentence)):
                    emptied.append(id_)
    fault = f"{annotation.name}: the challenge's protocol removes characters outside ASCII"
    remedy = "Choose --tokenizer char or spacy:LANG to keep them."
    if 2 * len(emptied) > sentences:
        videos = examples(dict.fromkeys(emptied))
        message = f"{fault}, which leaves little of most sentences (videos {videos}). {remedy}"
        yield Doubt(fault, message, "script")
    elif removed > 20 + characters / 100:
        yield Doubt(fault, f"{fault}, here {removed / characters:.0%} of the text. {remedy}")


def evidence_of_references(plan: Plan, files: Sequence[Annotation]) -> Evidence | None:
    if not plan.needs_references:
        return None
    return evidence.evidence_of_references(plan, _sentences(plan, files))


def evidence_of_predictions(plan: Plan, submission: Annotation) -> Evidence | None:
    if not any(submission.videos.values()):
        return None
    return evidence.evidence_of_candidates_alone(plan, _sentences(plan, [submission]))


def _sentences(plan: Plan, files: Sequence[Annotation]) -> Encoded:
    """Each event's sentence as it will be tokenized, as an item under its video's id."""
    videos = [video for one in files for video in apply_protocol(plan, one).videos.items()]
    ids = [id_ for id_, events in videos for _ in events]
    text = Text.of_candidates([event.sentence for _, events in videos for event in events])
    return Encoded([], text, Given(ids, (), {}))
