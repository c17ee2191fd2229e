"""Scoring many sets of candidates against the same references."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from capscore.engine import doubts
from capscore.engine.doubts.references import about_own_file
from capscore.engine.evidence import (
    Survey,
    evidence_of_candidates,
    evidence_of_references,
    odd_items,
    survey_of_text,
)
from capscore.engine.groups import By, Grouping, group_results, review_surveys
from capscore.engine.paired import Paired
from capscore.engine.plan import Allowed, AnyTokenizer, Plan
from capscore.engine.prepared import Prepared
from capscore.engine.samples import NOTHING, Found
from capscore.engine.sums import Sums
from capscore.errors import InputError, NamingItems, collecting, recording, warn
from capscore.metrics.registry import Metrics
from capscore.readers import (
    Candidates,
    ReadOptions,
    References,
    ReferenceSet,
    load_references,
    match_candidates,
)
from capscore.result import Result


class Scorer:
    """References that are read, tokenized and prepared once, to score candidates often.

    The arguments are those of `score`. CIDEr's document frequencies come from all the references
    given here, so an item scores the same in any subset. Every result holds its own remarks, and
    each kind is issued as a warning only the first time.
    """

    def __init__(
        self,
        references: References,
        metrics: Metrics = None,
        *,
        tokenizer: AnyTokenizer = "ptb",
        threads: int | None = None,
        read: ReadOptions | None = None,
        allow: Allowed = None,
    ) -> None:
        self._plan = plan = Plan(metrics, tokenizer, threads, read, allow)
        self._read = read
        if isinstance(references, Iterator) and not hasattr(references, "read"):
            references = list(references)
        with recording() as self._reading_remarks:
            self._known = known = load_references(references, read, columns=plan.columns)
        # Groups may ask for a further field later. An open file cannot be read again, or pickled.
        self._source = None if hasattr(references, "read") else references
        self._with_field: dict[str, ReferenceSet] = {}
        self._prepared = Prepared.of(plan, known.captions, known.ids)
        self._doubts = doubts.about_references(plan, self._prepared.evidence)
        if all(doubt.allow in (None, *plan.allowed) for doubt in self._doubts):
            self._prepared.ready()
        self._issued: set[str] = set()
        documents = len(known.ids) if plan.pooled else None
        self._signature_of_subset = plan.signature.with_setting("documents", documents)

    def score(
        self, candidates: Candidates, *, by: By | None = None, complete: bool = False
    ) -> Result:
        """Score candidates for any of the ids. A mapping may give an id a list of several.

        For an upload, give its bytes or its open file, and `complete=True`, which demands exactly
        one candidate for every item. No string inside the data is ever opened as a path. Each
        group of `by` is a corpus of its own, with document frequencies of its own.
        """
        plan, items = self._plan, len(self._known.ids)
        doubts.check_completeness(complete, self._read)
        grouping = None if by is None else Grouping(by)
        fields = grouping.columns if grouping else ()
        with recording() as remarks:
            remarks += self._reading_remarks
            batch, owners = match_candidates(
                candidates,
                self._references_with(fields),
                self._read,
                repeats=True,
                columns=(*plan.columns, *fields),
                paths=False,
            )
            unused = items - len(set(owners))
            if complete:
                doubts.require_complete(self._lacking(owners, unused), batch.ids)
            groups = grouping.divide_whole(batch) if grouping else {}
            with NamingItems(batch.ids):
                paired = self._prepared.pair(batch, owners)
                self._review(paired, candidates, remarks)
                if groups:
                    surveys = {
                        name: survey_of_text(plan, paired, at) for name, at in groups.items()
                    }
                    review_surveys(plan, surveys)
                paired = self._prepared.score(paired)
            results = self._of_groups(paired, groups, remarks) if groups else {}
        is_whole = not unused and len(batch) == items
        signature = plan.signature if is_whole else self._signature_of_subset
        whole = Sums(threads=plan.threads).add(paired.measured(plan))
        return whole.result(signature, remarks, unused, results)

    def _of_groups(
        self, paired: Paired, groups: dict[Any, list[int]], remarks: list[str]
    ) -> dict[Any, Result]:
        plan = self._plan
        sums = {label: Sums().add(paired.measure(plan, own)) for label, own in groups.items()}
        return group_results(sums, plan.pooled, plan.signature, remarks)

    def _references_with(self, fields: Sequence[str]) -> ReferenceSet:
        """The references, read again if a field is wanted that was not asked for at first."""
        if not fields:
            return self._known
        (field,) = fields
        if field not in self._with_field:
            if self._source is None:
                raise InputError(
                    f"the references were an open file, so {field!r} cannot be looked for in them. "
                    "Give the Scorer their path, or give by= a mapping from id to group."
                )
            columns = (*self._plan.columns, field)
            with collecting():  # The first reading gave the remarks.
                again = load_references(self._source, self._read, columns=columns)
            if list(again.ids) != list(self._known.ids):
                raise InputError(f"{again.name} changed after the Scorer was made. Make a new one.")
            self._with_field[field] = again
        return self._with_field[field]

    def _lacking(self, owners: Sequence[int], unused: int) -> Found:
        if not unused:
            return NOTHING
        taken = set(owners)
        ids = (id_ for position, id_ in enumerate(self._known.ids) if position not in taken)
        return Found(unused, list(islice(ids, 4)))

    def _review(self, paired: Paired, candidates: Any, remarks: list[str]) -> None:
        """A subset of the references draws no remark, since that is what a scorer is for."""
        plan, evidence = self._plan, self._prepared.evidence
        of_references = self._doubts
        if items := self._telling_subset(paired.owners or ()):
            evidence = evidence_of_references(plan, self._prepared.references.select(items))
            stops = [one for one in doubts.about_references(plan, evidence) if one.allow]
            of_references = [one for one in self._doubts if not one.allow] + stops
        both = Survey(evidence, evidence_of_candidates(plan, paired))
        found = [
            *about_own_file(both, candidates, self._source),
            *doubts.about_candidates(plan, both),
            *of_references,
        ]
        for remark in doubts.decide(plan, found):
            if remark.kind in self._issued:
                remarks.append(remark.message)
            else:
                warn(remark.message)
                self._issued.add(remark.kind)

    def _telling_subset(self, owners: Sequence[int]) -> list[int]:
        """The items of these candidates, if they could get another verdict than all the items."""
        if len(owners) < doubts.FEWEST_IN_A_PART:
            return []
        items = set(owners)
        if not doubts.FEWEST_IN_A_PART <= len(items) < len(self._known.ids):
            return []
        is_plain = 2 * len(items & self._odd_items) <= len(items) and not self._asks_every_subset
        return [] if is_plain else sorted(items)

    @cached_property
    def _odd_items(self) -> frozenset[int]:
        return frozenset(odd_items(self._prepared.references))

    @cached_property
    def _asks_every_subset(self) -> bool:
        """Whether all the items may stop, or a subset may for its language, which no item shows."""
        return (
            2 * len(self._odd_items) > len(self._known.ids)
            or any(doubt.allow for doubt in self._doubts)
            or any(metric.english_words() for metric in self._plan.metrics)
        )
