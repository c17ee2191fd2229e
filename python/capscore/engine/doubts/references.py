"""References that are not what they are taken for: joined, split, missing, or the candidates."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from capscore._native import Corpus
from capscore.engine.evidence import NOTHING, Evidence, Found, Survey, remembered
from capscore.engine.files import shared_file
from capscore.engine.plan import Plan
from capscore.errors import Doubt

BLANK = "blank references"

# What joins references: a string that must be there, and a pattern that finds the separator. One
# ` / ` is as often a unit's, and a semicolon parts the panels of a figure.
_SEPARATORS = {
    "|": r"[^\s|]\s{0,9}(\|{1,9})\s{0,9}[^\s|]",
    "&&": r"\S\s{0,9}(&&)\s{0,9}\S",
    "/": r"( / )(?:(?! / ).)+ / ",
}
# A caption's tokens have some of these, and answers or tags seldom do. Beside English, they are
# German, French, Spanish, Chinese and Japanese.
_FUNCTION_WORDS = frozenset(
    """a an the of is are and with in on at to ein eine einem einer der die das und un une le la les
    de et el los una y en 的 在 一个 の が を""".split()  # noqa: SIM905
)
# What lmms-eval and others write in place of the references, when a task keeps them elsewhere.
_COLUMN_NAME = (
    r"(?i)(?:[a-z]+_)*(?:answer|caption|reference|ref|target|label|gt|truth|text|sentence"
    r"|description)s?(?:_[a-z]+)*"
)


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
    blank, items = references.most_found("blank"), references.items
    if not references.tokens:
        blank, items = sample.where(lambda item: not "".join(item).strip()), sample.size
    if 2 * blank.times > items:
        yield Doubt(
            BLANK,
            f"most items have only empty references ({blank.items}). A test split is often "
            "published without them: score another split, or choose them with --reference-field.",
            "references",
        )
    elif len(sample.ids) == 1 and references.items > 1:
        name, *others = sample.text.captions(0)
        if not others and re.fullmatch(_COLUMN_NAME, name):
            yield Doubt(
                "placeholder",
                f"every item's reference is {name!r}, which is a column's name. Choose the field "
                "that holds the references with --reference-field.",
                "references",
            )


def _about_tokens(references: Evidence) -> Iterator[Doubt]:
    sample = references.sample
    positions = sample.text.of_single_words()
    if not positions:
        return
    found = sample.tally([at for at in positions if _are_tokens(sample.text.captions(at))])
    if 2 * found.times > sample.size:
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
        return True
    is_varied = len(words) >= 3 and 2 * len(words) > len(item)
    return is_varied and 0 < len(words & _FUNCTION_WORDS) < len(words)


def about_joined_references(plan: Plan, survey: Survey) -> Iterator[Doubt]:
    """A separator that the candidates have too is part of what is scored."""
    joined = NOTHING if survey.references is None else _joined(survey.references)
    if joined.times:
        needle = next(needle for needle in _SEPARATORS if needle in joined.instance)
        sample = survey.candidates.sample
        alike = sample.where(lambda item: re.search(_SEPARATORS[needle], item[0]), [needle])
        if 10 * alike.times < sample.size:
            yield _doubt_of_joined(joined)


def about_joined_alone(references: Evidence | None) -> Iterator[Doubt]:
    """For a reward, which has no candidates when it is built. A table's rows start with a bar."""
    joined = NOTHING if references is None else _joined(references)
    if references is not None and joined.times:
        tables = references.sample.where(lambda item: re.search(r"(?m)^\s*\|", item[0]), ["|"])
        if 2 * tables.times < joined.times:
            yield _doubt_of_joined(joined)


def _doubt_of_joined(joined: Found) -> Doubt:
    return Doubt(
        "joined",
        f"most items have one reference with {joined.instance!r} in it ({joined.items}), as if "
        f"several were joined. Split them with --reference-separator {joined.instance!r}.",
        "references",
    )


@remembered
def _joined(references: Evidence) -> Found:
    """The items whose one reference has a separator, if they are most."""
    sample = references.sample
    for needle, pattern in _SEPARATORS.items():
        positions = sample.text.holding([needle])
        if not positions:
            continue
        items = {position: sample.text.captions(position) for position in positions}
        matches = {at: re.search(pattern, item[0]) for at, item in items.items() if len(item) == 1}
        separators = {at: match[1] for at, match in matches.items() if match}
        found = sample.tally(list(separators), min(separators.values(), default=""))
        if 2 * found.times > sample.size:
            return found
    return NOTHING


def about_own_file(survey: Survey, candidates: Any, references: Any) -> Iterator[Doubt]:
    """A file may honestly be named twice, if it holds both sides. Then not all are copies."""
    copied = survey.candidates.found.get("copied", NOTHING)
    if copied.times == survey.candidates.items:
        yield from about_shared_file(candidates, references)


def about_shared_file(candidates: Any, references: Any) -> Iterator[Doubt]:
    if name := shared_file(candidates, references):
        yield Doubt(
            "copied",
            f"{name} is given as the candidates and among the references, so it would be scored "
            "against itself. Take it out of the references.",
            "references",
        )
