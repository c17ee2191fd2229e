"""SPICE as its Java tool gives it: for each item, counts and scores by category."""

from collections.abc import Sequence
from typing import Any

from capscore._native import Corpus, SceneGraphs
from capscore.compat._scoring import VERBATIM, Groups, named, threads_for
from capscore.errors import ItemError
from capscore.metrics import spice

Item = dict[str, dict[str, float]]

# Both in the order of the Java tool's output. `numImages` is always 1.
CATEGORIES = ("All", "Relation", "Cardinality", "Attribute", "Size", "Color", "Object")
_FIELDS = ("pr", "re", "f", "fn", "numImages", "fp", "tp")


def score_items(candidates: Groups, references: Groups, ids: Sequence[Any]) -> list[Item]:
    """An item's candidates make one scene graph, as its references do. NaN is for no score."""
    spice.Spice().check()
    given, wanted = _graphs(candidates, ids, "candidate"), _graphs(references, ids, "reference")
    return [
        {name: {field: item[name].get(field, 1.0) for field in _FIELDS} for name in CATEGORIES}
        for item in spice.categories(wanted.statistics(given, None, threads_for(len(ids))))
    ]


def _graphs(groups: Groups, ids: Sequence[Any], role: str) -> SceneGraphs:
    threads = threads_for(len(ids))
    try:
        corpus = Corpus.of_references(groups, VERBATIM, threads)
    except ItemError as error:
        raise named(error, ids, role) from None
    return spice.merge(spice.Spice().tuples(corpus, threads, keep=role == "reference"), threads)
