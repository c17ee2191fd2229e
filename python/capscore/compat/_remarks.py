"""The stand-ins' warnings. They give another tool's number, so they neither mend nor stop."""

from collections.abc import Iterator

from capscore._native import Corpus, Text
from capscore.batch import Batch, Given
from capscore.engine import doubts
from capscore.engine.doubts.references import BLANK
from capscore.engine.doubts.remarks import sign_of_raw_text
from capscore.engine.encoded import Encoded
from capscore.engine.evidence import survey
from capscore.engine.paired import Paired
from capscore.engine.plan import Plan
from capscore.errors import Doubt, warn
from capscore.metrics.base import Metric
from capscore.tokenizers import Tokenizer

# Dense captioning scores every few items on purpose, so of CIDEr's few documents only one is told.
_TOLD = ("length", "empty references", "language", "table", "table's counts")

_warned: set[str] = set()


def review(metric: Metric, batch: Batch, theirs: Corpus, ours: Corpus, by: Tokenizer) -> None:
    """Warn of each kind of doubt once in a process."""
    for doubt in _doubts(Plan(metric, by, 1), batch, theirs, ours):
        if doubt.kind not in _warned:
            _warned.add(doubt.kind)
            warn(doubt.message)


def _doubts(plan: Plan, batch: Batch, theirs: Corpus, ours: Corpus) -> Iterator[Doubt]:
    references = Encoded([theirs], Text(batch.references), Given(batch.ids, (), {}))
    candidates = Encoded([ours], Text.of_candidates(batch.candidates), Given(batch.ids, (), {}))
    found = survey(plan, Paired.of(plan, references, candidates))
    assert found.references is not None
    sign = sign_of_raw_text(found.references, found.candidates)
    if sign and plan.metrics[0].name not in ("METEOR", "SPICE"):  # Those tokenize by themselves.
        yield Doubt("raw", f"{sign}, but scorers do not tokenize. Run PTBTokenizer on both sides.")
    for doubt in doubts.about_candidates(plan, found) + doubts.about_references(
        plan, found.references
    ):
        if doubt.kind in _TOLD:
            yield doubt
        elif doubt.kind == BLANK:
            yield doubt._replace(kind="empty references")
        elif doubt.kind == "few" and len(batch) == 1:
            yield doubt._replace(message=doubt.message.replace("is undefined", "is 0"))
