"""The one place that decides what becomes of doubtful input, on every road.

A doubt has one of three answers. Where there is one right reading, the engine mends the input and
says nothing. Where the number would be meaningless, the call stops, unless `allow=` names that kind
of stop. Where the number is right but surprising, the result carries a remark.

A rule is a function from evidence to doubts. It stops only for what most items show.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from capscore.engine.doubts import language, markers, references, remarks, script
from capscore.engine.evidence import Evidence, Survey
from capscore.engine.plan import Plan
from capscore.engine.samples import Found
from capscore.errors import Doubt, InputError, warn
from capscore.metrics.base import FEW_DOCUMENTS
from capscore.readers import ReadOptions
from capscore.readers.ids import canonical, examples

# These look at the references alone, so a `Scorer` or a reward asks them once.
REFERENCE_RULES: Sequence[Callable[[Plan, Evidence], Iterable[Doubt]]] = (
    script.about_references,
    language.about_references,
    references.about_references,
    remarks.about_references,
)
# These look at how the candidates are written, beside the references.
TEXT_RULES: Sequence[Callable[[Plan, Survey], Iterable[Doubt]]] = (
    script.about_candidates,
    markers.about_both_sides,
    references.about_joined_references,
    remarks.about_raw_text,
)
# These hold only where the items are a test set, and not one caption or a video's events.
CORPUS_RULES: Sequence[Callable[[Plan, Survey], Iterable[Doubt]]] = (
    language.about_candidates,
    remarks.about_empty_candidates,
    remarks.about_lengths,
    remarks.about_repeats,
)
# A group, or the items of one call to a `Scorer`, can stop by itself if it has this many items.
FEWEST_IN_A_PART = 10


def about_references(plan: Plan, evidence: Evidence | None) -> list[Doubt]:
    if evidence is None:
        return []
    return [doubt for rule in REFERENCE_RULES for doubt in rule(plan, evidence)]


def about_candidates(plan: Plan, survey: Survey, *, corpus: bool = True) -> list[Doubt]:
    rules = (*TEXT_RULES, *CORPUS_RULES) if corpus else TEXT_RULES
    return [doubt for rule in rules for doubt in rule(plan, survey)]


def about_sources(survey: Survey, unused: Found, sources: tuple[Any, Any]) -> Iterator[Doubt]:
    """`unused` are the items without a candidate, and `sources` the two sides as given."""
    yield from references.about_own_file(survey, *sources)
    yield from remarks.about_unused(survey, unused)


def review(plan: Plan, survey: Survey, unused: Found, sources: tuple[Any, Any]) -> None:
    """Stop, or warn of each remark, for a whole corpus."""
    found = about_candidates(plan, survey) + about_references(plan, survey.references)
    for remark in decide(plan, [*about_sources(survey, unused, sources), *found]):
        warn(remark.message)


def stops_of_group(plan: Plan, survey: Survey) -> list[Doubt]:
    """Most items of a group may show what most of the whole corpus do not."""
    if survey.candidates.items < FEWEST_IN_A_PART:
        return []
    found = about_candidates(plan, survey, corpus=False) + about_references(plan, survey.references)
    # Items that are grouped by their answer all have one reference, which may be any word.
    return [one for one in found if one.allow and one.kind != references.PLACEHOLDER]


def about_group(label: object) -> str:
    """What starts a message about one group."""
    return f"group {label!r}: "


def decide(plan: Plan, found: Iterable[Doubt], source: str = "") -> list[Doubt]:
    """Raise the stops that are not allowed, or else give the remarks, one of each kind.

    `source` starts the message of a stop.
    """
    kinds: dict[str, Doubt] = {}
    for doubt in found:
        # Of two of one kind, a stop wins. Otherwise the order of the metrics must not matter.
        rival = kinds.get(doubt.kind, doubt)
        kinds[doubt.kind] = max(doubt, rival, key=lambda one: (one.allow is not None, one.message))
    if not kinds:
        return []
    if any(doubt.allow == "script" for doubt in kinds.values()):
        kinds.pop(references.BLANK, None)  # Text that the tokenizer deletes is not also missing.
    stops = [one for one in kinds.values() if one.allow and one.allow not in plan.allowed]
    if stops:
        raise InputError(_stop_message(stops, source))
    return [doubt for _, doubt in sorted(kinds.items()) if doubt.allow is None]


def review_systems(
    plan: Plan, shared: Iterable[Doubt], systems: Sequence[tuple[str, Sequence[Doubt]]]
) -> None:
    """Stop, or warn of each remark, for several runs, each given after its system's name.

    `shared` are the doubts about their references. What holds for every run is said only once.
    """
    shared = list(shared)
    if len(systems) == 1 and not systems[0][0]:
        shared, systems = [*systems[0][1], *shared], []
    if not all(any(one.kind == references.JOINED for one in found) for _, found in systems):
        # One system that writes the separator shows that it is part of the text.
        systems = [(n, [x for x in found if x.kind != references.JOINED]) for n, found in systems]
    remarks = [remark.message for remark in decide(plan, shared)]
    decided = [(name, decide(plan, found, about_system(name))) for name, found in systems]
    times = Counter(remark for _, own in decided for remark in own)
    for name, own in decided:
        for remark in own:
            is_common = times[remark] == len(decided) > 1
            remarks.append(remark.message if is_common else about_system(name) + remark.message)
    for message in dict.fromkeys(remarks):
        warn(message)


def about_system(name: str) -> str:
    """What starts a message about one system of several."""
    return f"system {name!r}: "


def _stop_message(stops: Sequence[Doubt], source: str) -> str:
    first, *others = (stop.message for stop in stops)
    causes = " ".join([first, *(f"Also, {message}" for message in others)])
    kinds = ",".join(sorted({str(stop.allow) for stop in stops}))
    return (
        f"{source}{causes} If the input is meant to be scored as it is, add --allow {kinds} (in "
        f'Python, allow="{kinds}").'
    )


def check_completeness(complete: bool, read: ReadOptions | None) -> None:
    if not complete or not isinstance(read, ReadOptions):
        return
    if read.on_error == "skip":
        raise InputError("--complete demands every item, so it cannot go with --on-error skip.")
    if read.duplicates != "error":
        raise InputError(
            "--complete demands one candidate for an item, so it cannot go with --duplicates."
        )


def require_complete(unused: Found, ids: Sequence[Any] = (), source: str = "") -> None:
    """For `complete=True`: refuse items without a candidate, and `ids` that stand twice."""
    demand = "complete=True (--complete) demands exactly one candidate for every item"
    if unused.times:
        raise InputError(
            f"{source}there is no candidate for {unused.times:,} of the items ({unused.items}), "
            f"and {demand}. Add them."
        )
    if repeated := [id_ for id_, times in Counter(map(canonical, ids)).items() if times > 1]:
        raise InputError(
            f"{source}there are several candidates for {len(repeated):,} of the items "
            f"({examples(repeated)}), and {demand}. Keep one of each."
        )


def review_groups(pooled: Sequence[str], sizes: Mapping[Any, int]) -> None:
    """Warn of groups that are small for the metrics named `pooled`, which count on each."""
    small = [label for label, size in sizes.items() if size < FEW_DOCUMENTS]
    if small and pooled:
        warn(
            f"{len(small):,} of the {len(sizes):,} groups ({examples(small)}) have fewer than "
            f"{FEW_DOCUMENTS} items. Each is a corpus of its own, so its "
            f"{' and '.join(sorted(pooled))} is unreliable. Use larger groups, or fixed document "
            "frequencies."
        )
