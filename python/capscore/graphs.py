"""The scene graph of a caption, and the scoring of graphs made elsewhere."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from capscore.engine import Aggregator, NamingItems, Plan
from capscore.errors import InputError, ItemError
from capscore.metrics.spice import GivenGraphs, Spice, merge
from capscore.readers.ids import canonical, spelled_twice
from capscore.result import Result
from capscore.scenegraph import SceneGraph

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
    for parts in spice.tuples(plan.encode([[text]])[0], 1)[0]:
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
) -> Result:
    """SPICE of scene graphs that you already have. Nothing is parsed.

    A graph is a `SceneGraph` or any collection of tuples of one to three strings. Each item has
    one candidate graph and a list of reference graphs, in two sequences or two mappings by id.
    """
    plan = Plan(GivenGraphs(), "verbatim", threads)
    ids, pairs = _pair(candidates, references)
    with NamingItems(ids):
        given = [_checked(n, graph) for n, (graph, _) in enumerate(pairs)]
        wanted = [_union(n, graphs) for n, (_, graphs) in enumerate(pairs)]
        rows = merge(wanted, plan.threads).statistics(
            merge(given, plan.threads), None, plan.threads
        )
    return Aggregator(plan).add([rows]).result(ids, len(references) - len(ids))


def _pair(candidates: object, references: object) -> tuple[Sequence[Any], list[tuple[Any, Any]]]:
    if isinstance(candidates, Mapping) and isinstance(references, Mapping):
        ids: Sequence[Any] = list(candidates)
        ours, theirs = _by_id(candidates, "the candidates"), _by_id(references, "the references")
        pairs = [(graph, theirs.get(key, ())) for key, graph in ours.items()]
    elif isinstance(candidates, Sequence) and isinstance(references, Sequence):
        if len(candidates) != len(references):
            raise InputError(
                f"there are {len(candidates)} candidate graphs and references for "
                f"{len(references)} items. Give one candidate for each item."
            )
        ids, pairs = range(len(candidates)), list(zip(candidates, references, strict=True))
    else:
        raise InputError("give the candidates and the references as two lists or as two mappings.")
    if not pairs:
        raise InputError("there are no graphs to score.")
    return ids, pairs


def _by_id(side: Mapping[Any, Any], name: str) -> dict[str, Any]:
    spellings: dict[str, Any] = {}
    for id_ in side:
        if (key := canonical(id_)) in spellings:
            raise spelled_twice(name, spellings[key], id_)
        spellings[key] = id_
    return {key: side[id_] for key, id_ in spellings.items()}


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
