"""References that are not what they are taken for: joined, split, missing, or the candidates."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from capscore._native import Corpus
from capscore.engine.evidence import SEPARATED, SINGLE_WORDS, Evidence, Survey, remembered
from capscore.engine.files import shared_file
from capscore.engine.plan import Plan
from capscore.engine.samples import NOTHING, Found
from capscore.engine.separators import NEEDLES, PRINTED_LIST, find_separator
from capscore.errors import Doubt

BLANK, JOINED, PLACEHOLDER = "blank references", "joined", "placeholder"

# A caption's tokens have some of these, and answers or tags seldom do. Beside English, they are
# German, French, Spanish, Chinese and Japanese.
_FUNCTION_WORDS = frozenset(
    """a an the of is are and with in on at to ein eine einem einer der die das und un une le la les
    de et el los una y en 的 在 一个 の が を""".split()  # noqa: SIM905
)
# What lmms-eval and others write in place of the references, when a task keeps them elsewhere.
_COLUMN_NAME = (
    r"(?i)(?:[a-z]+_)*(?:answer|caption|reference|ref|target|label|gt|truth|text|sentence"
    r"|description|output|response)s?(?:_[a-z]+)*_?\d*"
)
_NO_WORD = " \t\r\n.,;:!?-"
# What a missing value becomes when it is turned into text.
_MISSING_VALUES = ("None", "nan", "NaN", "null", "N/A", "<NA>")


def about_references(plan: Plan, references: Evidence) -> Iterator[Doubt]:
    yield from _about_missing(references)
    yield from _about_tokens(references)
    for metric, reading in zip(plan.metrics, plan.readings, strict=True):
        if reading is not None:
            tokenizer = plan.tokenizers[reading]
            sample = partial(Corpus.of_text, references.sample.text, None, tokenizer, 1)
            yield from metric.reference_doubts(tokenizer.name, sample)


def _about_missing(references: Evidence) -> Iterator[Doubt]:
    sample = references.sample
    blank = references.most_found("blank")
    if not references.tokens and references.having(SINGLE_WORDS):
        short = references.suspects[SINGLE_WORDS]
        blank = short.where(lambda item: not "".join(item).strip(_NO_WORD))
    if 2 * blank.times > references.items:
        yield Doubt(
            BLANK,
            f"most items have only empty references ({blank.items}). A test split is often "
            "published without them: score another split, or choose them with --reference-field.",
            "references",
        )
    elif len(sample.ids) == 1 and references.items > 1:
        names = sample.text.captions(0)
        if all(re.fullmatch(_COLUMN_NAME, name) or name in _MISSING_VALUES for name in names):
            what = "a missing value" if names[0] in _MISSING_VALUES else "a column's name"
            yield Doubt(
                PLACEHOLDER,
                f"every item's reference is {names[0]!r}, which is {what}. Choose the field that "
                "holds the references with --reference-field.",
                "references",
            )


def _about_tokens(references: Evidence) -> Iterator[Doubt]:
    if 2 * references.having(SINGLE_WORDS) <= references.items:
        return
    found = references.suspects[SINGLE_WORDS].where(_are_tokens)
    if 2 * found.times > references.items:
        yield Doubt(
            "tokens",
            f"the references are single words ({found.items}), as if each item had a list of "
            "tokens where a list of captions belongs. Give each reference as one string: "
            "[' '.join(tokens)].",
            "references",
        )


def _are_tokens(item: list[str]) -> bool:
    """People's one-word answers to a question mostly agree, and a caption's words mostly differ."""
    words = {reference.lower() for reference in item}
    if " " in words:  # A string that was taken apart into its characters
        return len(words) > 1
    is_varied = len(words) >= 4 and 2 * len(words) > len(item)
    others = [word for word in words - _FUNCTION_WORDS if len(word) > 1 or not word.isascii()]
    return is_varied and len(others) >= 2 and not words.isdisjoint(_FUNCTION_WORDS)


def about_joined_references(plan: Plan, survey: Survey) -> Iterator[Doubt]:
    """A separator that the candidates have too is part of what is scored."""
    if survey.references is None or not _joined(survey.references).times:
        return
    for doubt in about_joined_alone(survey.references):
        sample = survey.candidates.sample
        alike = sample.where(lambda item: find_separator(item[0]), NEEDLES)
        if 10 * alike.times < sample.size:
            yield doubt


def about_joined_alone(references: Evidence | None) -> Iterator[Doubt]:
    """For a reward, which has no candidates when it is built."""
    joined = NOTHING if references is None else _joined(references)
    if joined.instance == PRINTED_LIST:
        yield Doubt(
            JOINED,
            f"most items have one reference that is a list, written out as text ({joined.items}). "
            "Turn each back into a list, with json.loads or ast.literal_eval.",
            "references",
        )
    elif joined.times:
        typed = "$'\\t'" if joined.instance == "\t" else repr(joined.instance)
        yield Doubt(
            JOINED,
            f"most items have one reference with {joined.instance!r} in it ({joined.items}), as if "
            f"several were joined. Split them with --reference-separator {typed}.",
            "references",
        )


@remembered
def _joined(references: Evidence) -> Found:
    """The items whose one reference has the same separator, if they are most."""
    if 2 * references.having(SEPARATED) <= references.items:
        return NOTHING
    sample = references.suspects[SEPARATED]
    positions: dict[str, list[int]] = {}
    for position, item in enumerate(sample.text.tolist()):
        if len(item) == 1 and (separator := find_separator(item[0])):
            positions.setdefault(separator, []).append(position)
    found = (sample.tally(own, separator) for separator, own in positions.items())
    return next((one for one in found if 2 * one.times > references.items), NOTHING)


def about_own_file(survey: Survey, candidates: Any, references: Any) -> Iterator[Doubt]:
    """A file may honestly be named twice, if it holds both sides. Then few are copies."""
    copied = survey.candidates.found.get("copied", NOTHING).times
    uncopied = survey.candidates.items - copied
    # An empty candidate is nobody's copy.
    if copied > uncopied and uncopied <= survey.candidates.most_found("empty").times:
        yield from about_shared_file(candidates, references)


def about_shared_file(candidates: Any, references: Any) -> Iterator[Doubt]:
    if name := shared_file(candidates, references):
        yield Doubt(
            "copied",
            f"{name} is given as the candidates and among the references, so it would be scored "
            "against itself. Take it out of the references.",
            "references",
        )
