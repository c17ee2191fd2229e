"""The scene graph of a caption, and the scoring of graphs made elsewhere."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from capscore._native import Rows
from capscore._spice.tuples import SceneGraph
from capscore.batch import Batch
from capscore.engine.encoded import encode_references
from capscore.engine.groups import By
from capscore.engine.lineup import Lineup, Measure
from capscore.engine.measured import Measured, Series
from capscore.engine.plan import Plan
from capscore.errors import InputError, ItemError, NamingItems, warn
from capscore.metrics.base import Metric
from capscore.metrics.spice import GivenGraphs, Spice, merge
from capscore.readers import ReadOptions, pair_ids
from capscore.readers.ids import canonical, examples
from capscore.result import Result
from capscore.tasks.task import ALONE, Request, Task, refuse_unused_options, score_task

Tuples = Iterable[Sequence[str]]

_SURROGATE = re.compile("[\ud800-\udfff]")


def scene_graph(text: str, *, metric: str | Spice = "spice") -> SceneGraph:
    """The scene graph of one caption, as `metric` sees it: a name of SPICE's, or a `Spice`."""
    if not isinstance(text, str):
        raise InputError(f"scene_graph takes one caption as a string, not a {type(text).__name__}")
    plan = Plan([metric], "ptb", 1)
    spice = plan.metrics[0]
    if not isinstance(spice, Spice):
        raise InputError(f"{spice.name} has no scene graphs. Use 'spice' or 'spice-plain'.")
    ordered: list[tuple[str, ...]] = []
    for parts in spice.tuples(encode_references(plan, [[text]]).tokens[0], 1)[0]:
        if len(parts) == 3:
            ordered += [parts[:1], parts[2:], (parts[0], parts[1].removeprefix("be "), parts[2])]
        else:
            ordered += [parts[:1], parts]
    return SceneGraph(tuple(dict.fromkeys(ordered)))


def score_graphs(
    candidates: Sequence[Tuples] | Mapping[Any, Tuples],
    references: Sequence[Iterable[Tuples]] | Mapping[Any, Iterable[Tuples]],
    *,
    threads: int | None = None,
    by: By | None = None,
    output: str | os.PathLike[str] | None = None,
    details: bool = False,
) -> Result:
    """SPICE of scene graphs that you already have. Nothing is parsed.

    A graph is a `SceneGraph` or any collection of tuples of one to three strings. Each item has
    one candidate graph and a list of reference graphs, in two sequences or two mappings by id.
    The other arguments are those of `capscore.score`.
    """
    request = Request({ALONE: [candidates]}, references, threads=threads)
    return score_task(GRAPHS, request, by, output, details=details)


def _fits(references: Any, read: ReadOptions | None) -> bool:
    """Whether the first reference is a graph, where other tasks have a string or a record."""
    values = references.values() if isinstance(references, Mapping) else references
    if not isinstance(references, Mapping | list | tuple):
        return False
    lists = (own for own in values if isinstance(own, list | tuple) and own)
    graph = next(lists, [None])[0]
    if isinstance(graph, list | tuple | set | frozenset) and graph:
        return all(isinstance(parts, tuple | list) for parts in graph)
    return isinstance(graph, SceneGraph)


def _line_up(request: Request) -> Lineup:
    if request.metrics is not None or request.tokenizer != "ptb" or request.allow:
        raise InputError("scene graphs are scored by SPICE alone, with no tokenizer or allow.")
    if request.fields:
        raise InputError("scene graphs have no fields. Give groups as a mapping from id to group.")
    refuse_unused_options(request.read, GRAPHS.name)
    plan = Plan(GivenGraphs(), "verbatim", request.threads)
    ids: Sequence[Any] = ()
    systems: dict[str, list[Measure]] = {name: [] for name in request.systems}
    for name, runs in request.systems.items():
        for candidates in runs:
            if not ids:
                ids, wanted = _references_of(candidates, request.references, name != ALONE)
                prepared = merge(wanted, plan.threads)
            with NamingItems(ids):
                given = [_checked(n, graph) for n, graph in enumerate(_in_order(candidates, ids))]
                rows = prepared.statistics(merge(given, plan.threads), None, plan.threads)
            systems[name].append(partial(_measure, plan.metrics[0], ids, rows))
    unused = len(request.references) - len(ids)
    if unused:
        warn(
            f"{unused:,} of {len(request.references):,} items have reference graphs but no "
            "candidate, and are left out. If you meant to score them all, add their candidates."
        )
    return Lineup(Batch(ids, (), ()), systems, plan.signature, unused=unused)


def _measure(
    metric: Metric, ids: Sequence[Any], rows: Rows, items: Sequence[int] | None
) -> Measured:
    if items is not None:
        ids, rows = [ids[item] for item in items], rows.select(items)
    return Measured(ids, [Series(metric.outputs, metric.formula, rows)])


def _references_of(
    candidates: object, references: object, in_their_order: bool
) -> tuple[Sequence[Any], list[list[tuple[str, ...]]]]:
    """The candidates' ids, and for each the tuples of all its references."""
    ids: Sequence[Any]
    if isinstance(candidates, Mapping) and isinstance(references, Mapping):
        ids, values = list(candidates), list(references.values())
        paired = list(zip(pair_ids(ids, list(references)), ids, strict=True))
        if in_their_order:
            paired.sort(key=itemgetter(0))
        ids, graphs = [id_ for _, id_ in paired], [values[position] for position, _ in paired]
    elif isinstance(candidates, Sequence) and isinstance(references, Sequence):
        ids, graphs = range(len(references)), list(references)
    else:
        raise InputError("give the candidates and the references as two lists or as two mappings.")
    if not ids:
        raise InputError("there are no graphs to score.")
    with NamingItems(ids):
        return ids, [_union(position, own) for position, own in enumerate(graphs)]


def _in_order(candidates: Any, ids: Sequence[Any]) -> list[Any]:
    if isinstance(candidates, Mapping):
        if odd := set(map(canonical, candidates)) ^ set(map(canonical, ids)):
            raise InputError(
                f"only some systems have graphs for {examples(sorted(odd))}. Systems are compared "
                "item by item, so give all the same items."
            )
        graphs = list(candidates.values())
        return [graphs[position] for position in pair_ids(ids, list(candidates))]
    if not isinstance(candidates, Sequence):
        raise InputError(f"give a system's graphs as a list or a mapping, not {candidates!r:.60}")
    if len(candidates) != len(ids):
        raise InputError(
            f"there are {len(candidates)} candidate graphs and references for {len(ids)} items. "
            "Give one candidate for each item."
        )
    return list(candidates)


def _union(index: int, graphs: object) -> list[tuple[str, ...]]:
    listed = list(graphs) if isinstance(graphs, Iterable) else []
    if not listed:
        raise ItemError(index, "it has no reference graphs. Give a list of one or more.")
    return [parts for graph in listed for parts in _checked(index, graph)]


def _checked(index: int, graph: object) -> list[tuple[str, ...]]:
    tuples = []
    for parts in graph if isinstance(graph, Iterable) and not isinstance(graph, str) else [graph]:
        if not (
            isinstance(parts, tuple | list)
            and 1 <= len(parts) <= 3
            and all(isinstance(part, str) and not _SURROGATE.search(part) for part in parts)
        ):
            raise ItemError(
                index,
                f"{parts!r:.60} is not a tuple of one to three Unicode strings. A graph is a "
                "list such as [('dog',), ('dog', 'wet')], and an item's references are a list of "
                "graphs.",
            )
        tuples.append(tuple(parts))
    # Order can decide which synonyms merge, and a set's order changes from run to run.
    return sorted(tuples) if isinstance(graph, set | frozenset) else tuples


GRAPHS = Task("scene graphs", "item", (), _fits, _line_up)
