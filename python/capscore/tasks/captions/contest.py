"""Measuring systems' captions against references that are prepared once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

from capscore._formatting import distinct
from capscore._native import Text
from capscore.engine import doubts
from capscore.engine.encoded import Encoded, tokenized
from capscore.engine.evidence import Survey, evidence_of_candidates, survey_of_text
from capscore.engine.lineup import Lineup, Measure
from capscore.engine.measured import Measured
from capscore.engine.paired import Paired, with_costly_rows
from capscore.engine.plan import Plan
from capscore.engine.prepared import Prepared
from capscore.engine.samples import Found
from capscore.errors import InputError, NamingItems
from capscore.metrics.base import Metric
from capscore.metrics.cider import Cider
from capscore.metrics.registry import Metrics, resolve
from capscore.result import fold
from capscore.tasks.captions.aligning import Entry, align
from capscore.tasks.captions.human import Human
from capscore.tasks.captions.several import Several, one_row_each
from capscore.tasks.task import Request
from capscore.tokenizers import Tokenizer


class Contest:
    """Reads every system, decides the doubts about all, and only then takes any metric's rows.

    Attributes:
        paired: By system, each run's candidates with their rows.
    """

    def __init__(self, request: Request) -> None:
        options = request.options
        self._several: Several | None = options.get("several")
        _check_options(request)
        metrics = _giving(request.metrics, request.keys)
        self.plan = plan = Plan(
            metrics, request.tokenizer, request.threads, request.read, request.allow
        )
        self.aligned = aligned = align(plan, request)
        self._human = Human(plan, aligned) if "human" in options else None
        self.prepared = Prepared.of(plan, aligned.items.references, aligned.items.ids)
        self.paired = {
            name: [self._pair(name, entry) for entry in entries]
            for name, entries in aligned.systems.items()
        }
        self._last_group: tuple[Sequence[int], Prepared] | None = None
        self._review(request)
        self._take_rows()
        if plan.costly:
            keys = [key for metric in plan.metrics for key in metric.outputs]
            request.before_paying(self.lineup(), keys)
            self._take_costly_rows()

    def _pair(self, name: str, entry: Entry) -> Paired:
        is_uneven = len(entry.owners) > len(self.aligned.items)
        with NamingItems(entry.batch.ids, f"system {name!r}"):
            try:
                paired = self.prepared.pair(entry.batch, entry.owners if is_uneven else None)
            except InputError as error:
                if type(error) is not InputError:
                    raise
                raise InputError(f"{doubts.about_system(name)}{error}") from None
            paired.check_items(self.plan)
        return paired

    def _review(self, request: Request) -> None:
        plan, aligned, evidence = self.plan, self.aligned, self.prepared.evidence
        unclaimed = Found(len(aligned.unclaimed), aligned.unclaimed[:4])
        found = []
        for name, runs in self.paired.items():
            for paired, source in zip(runs, request.systems[name], strict=True):
                if "complete" in request.options:
                    doubts.require_complete(unclaimed, source=doubts.about_system(name))
                own = Survey(evidence, evidence_of_candidates(plan, paired))
                of_sources = doubts.about_sources(own, unclaimed, (source, request.references))
                found.append((name, [*of_sources, *doubts.about_candidates(plan, own)]))
        doubts.review_systems(plan, doubts.about_references(plan, evidence), found)

    def _review_group(self, items: Sequence[int]) -> None:
        plan, found = self.plan, []
        for name, runs in self.paired.items():
            for paired, entry in zip(runs, self.aligned.systems[name], strict=True):
                positions = [position for item in items for position in entry.positions_of(item)]
                own = survey_of_text(plan, paired, positions)
                found.append((name, doubts.stops_of_group(plan, own)))
        doubts.review_systems(plan, [], found)

    def _take_rows(self) -> None:
        """Metric by metric, so that a quick one refuses any system before a slow one has begun."""
        plan = self.plan
        for number in (number for number in plan.order if number not in plan.costly):
            metric, state = plan.metrics[number], self.prepared.state(number)
            for name, runs in self.paired.items():
                for run, paired in enumerate(runs):
                    rows = list(paired.rows)
                    with NamingItems(paired.candidates.given.ids, f"system {name!r}"):
                        rows[number] = paired.take_rows(plan, number, metric, state)
                    runs[run] = paired._replace(rows=rows)

    def _take_costly_rows(self) -> None:
        parts = [(one, f"system {name!r}") for name, runs in self.paired.items() for one in runs]
        taken = iter(with_costly_rows(self.plan, parts))
        self.paired = {name: [next(taken) for _ in runs] for name, runs in self.paired.items()}

    def lineup(self) -> Lineup:
        systems: dict[str, list[Measure]] = {}
        for name, runs in self.paired.items():
            entries = zip(runs, self.aligned.systems[name], strict=True)
            systems[name] = [partial(self._measure, paired, entry) for paired, entry in entries]
        untested = []
        if self._human is not None:
            untested = distinct([*systems, "Human"])[-1:]
            systems[untested[0]] = [self._human.measure]
        signature = self.plan.signature.with_setting("several", self._several)
        items, unused = self.aligned.items, self.aligned.unused
        return Lineup(
            items,
            systems,
            signature,
            pooled=self.plan.pooled,
            unused=unused,
            untested=frozenset(untested),
            review=self._review_group,
        )

    def _measure(self, paired: Paired, entry: Entry, items: Sequence[int] | None) -> Measured:
        plan, ids, owners = self.plan, self.aligned.items.ids, entry.owners
        if items is not None:
            ids = [ids[item] for item in items]
            positions = [position for item in items for position in entry.positions_of(item)]
            owners = [n for n, item in enumerate(items) for _ in entry.positions_of(item)]
            group = self._group(items)
            paired = group.score(paired.select(plan, positions, group.references))
        series = paired.measured(plan).series
        if self._several:
            series = one_row_each(series, owners, self._several)
        return Measured(ids, series)

    def _group(self, items: Sequence[int]) -> Prepared:
        """A group's references. Its systems are measured one after another, and share them."""
        if self._last_group is None or self._last_group[0] is not items:
            references = self.prepared.references.select(items)
            self._last_group = items, Prepared(self.plan, references)
        return self._last_group[1]

    @property
    def tokenizer(self) -> Tokenizer:
        """What `tokens` uses: the call's tokenizer, unless the metrics use only their own."""
        plan = self.plan
        is_unused = plan.tokenizers and plan.tokenizer not in plan.tokenizers
        return plan.tokenizers[0] if is_unused else plan.tokenizer

    def tokens(self, name: str) -> list[list[str]]:
        """The tokens of each candidate of a system that has one run."""
        (paired,) = self.paired[name]
        captions = [[caption] for caption in paired.candidates.given.captions]
        return self._tokens(paired.candidates, captions)

    def reference_tokens(self) -> list[list[str]]:
        """The tokens of each reference, item after item."""
        captions = [own for own in self.aligned.items.references if own]
        return self._tokens(self.prepared.references, captions) if captions else []

    def _tokens(self, side: Encoded, captions: Sequence[Sequence[str]]) -> list[list[str]]:
        if side.tokens:
            return side.tokens[self.plan.tokenizers.index(self.tokenizer)].tokens()
        return tokenized(Text(captions), self.tokenizer, self.plan.threads).tokens()

    def without_length_penalty(self) -> dict[str, Measured]:
        """Each system's only run, measured by just the CIDErs that have a penalty, without it."""
        plan = self.plan
        rows = {name: list(paired.rows) for name, (paired,) in self.paired.items()}
        numbers = []
        for number, metric in enumerate(plan.metrics):
            if isinstance(metric, Cider) and metric.sigma is not None:
                numbers.append(number)
                lenient = replace(metric, sigma=None)
                references = self.prepared.references.for_metric(plan.readings[number])
                state = lenient.prepare(references, plan.threads)
                for name, (paired,) in self.paired.items():
                    rows[name][number] = paired.take_rows(plan, number, lenient, state)
        found = {}
        for name, (paired,) in self.paired.items():
            ids, series, _ = paired._replace(rows=rows[name]).measured(plan)
            found[name] = Measured(ids, [series[number] for number in numbers])
        return found


def _check_options(request: Request) -> None:
    options = request.options
    if options.get("several") not in (None, *get_args(Several)):
        raise InputError(f"several must be 'mean' or 'best', not {options['several']!r}")
    doubts.check_completeness("complete" in options, request.read)
    for rival in "several", "common":
        if "complete" in options and rival in options:
            raise InputError(
                f"--complete demands one candidate for every item, so it cannot go with --{rival}."
            )


def _giving(metrics: Metrics, keys: Sequence[str]) -> Sequence[Metric]:
    """The metrics, less any that are known to give none of the keys."""
    wanted, given = set(map(fold, keys)), resolve(metrics)
    outputs = [{fold(key.name) for key in metric.outputs} for metric in given]
    if wanted and wanted <= set().union(*outputs):
        return [metric for metric, own in zip(given, outputs, strict=True) if own & wanted]
    return given
