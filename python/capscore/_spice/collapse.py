"""From a basic dependency tree to the collapsed graph that SPICE starts from.

Prepositions move into the labels (`nmod:on_top_of`), and conjuncts share their heads and subjects.
"""

from itertools import pairwise

from capscore._spice.graph import Edge, Graph


def _phrases(text: str) -> frozenset[tuple[str, ...]]:
    return frozenset(tuple(phrase.split()) for phrase in text.split(","))


_EITHER = _phrases(
    "apart from, as from, aside from, close by, close to, contrary to, far from, near to, next to,"
    "out of, outside of, pursuant to, regardless of, together with"
)
_SIBLING_PAIRS = _EITHER | _phrases(
    "across from, along with, alongside of, as for, as of, as per, as to, based on, compared to,"
    "compared with, except for, exclusive of, followed by, inside of, irrespective of, off of,"
    "owing to, preliminary to, preparatory to, previous to, subsequent to, thanks to"
)
_NESTED_PAIRS = _EITHER | _phrases("away from")
_TRIPLES = _phrases(
    "by means of, in accordance with, in addition to, in case of, in front of, in lieu of,"
    "in place of, in spite of, on account of, on behalf of, on top of, with regard to,"
    "with respect to"
)
_OPENERS = frozenset(phrase[:2] for phrase in _SIBLING_PAIRS | _NESTED_PAIRS | _TRIPLES)

_MODIFIERS = ("nmod", "acl", "advcl")
_CLAUSES = ("conj", "xcomp", "ccomp", "acl", "acl:relcl", "advcl", "parataxis", "appos", "list")
_SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass")


def collapse(graph: Graph) -> None:
    """Apply the edits in order, each to the whole sentence."""
    words = graph.words
    if not _OPENERS.isdisjoint(pairwise(words)):
        starts = [start for start, pair in enumerate(pairwise(words)) if pair in _OPENERS]
        for phrases, size, edit in (
            (_SIBLING_PAIRS, 2, _join_siblings),
            (_NESTED_PAIRS, 2, _join_nested),
            (_TRIPLES, 3, _join_triple),
        ):
            for start in starts:
                if tuple(words[start : start + size]) in phrases:
                    edit(graph, start)
    joined = "cc" in graph.labels
    if joined:
        _split_prepositional_phrases(graph)
        _split_prepositions(graph)
    _name_prepositions(graph)
    if joined:
        _share_with_conjuncts(graph)


def _joined(graph: Graph) -> set[int]:
    """The nodes that have a conjunction."""
    return {head for head, label, _ in graph.edges if label == "cc"}


def _leaf_head(graph: Graph, node: int, *labels: str) -> int:
    """The head of `node` if it has no children and one of `labels`, or else 0."""
    found = 0
    for head, label, child in graph.edges:
        if head == node:
            return 0
        if child == node and label in labels:
            found = found or head
    return found


def _join_siblings(graph: Graph, a: int) -> None:
    """`out of a box`, where both words hang on `box`."""
    head = _leaf_head(graph, a, "case", "advmod")
    if head and head == _leaf_head(graph, a + 1, "case"):
        graph.join([a, a + 1], head, "case")


def _join_nested(graph: Graph, a: int) -> None:
    """`next to a box`, where `box` hangs on `next`."""
    noun = _leaf_head(graph, a + 1, "case")
    if (a, "nmod", noun) in graph.edges:
        clauses = [label for _, label, _ in graph.above(a) if label in _CLAUSES]
        graph.promote(noun, a, clauses[0] if clauses and graph.children(a, "cop") else "nmod")
        graph.join([a, a + 1], noun, "case")


def _join_triple(graph: Graph, a: int) -> None:
    """`on top of a box`, where `box` hangs on `top`."""
    b, c = a + 1, a + 2
    noun = _leaf_head(graph, c, "case", "mark")
    inner = [label for label in _MODIFIERS if (b, label, noun) in graph.edges]
    if inner and _leaf_head(graph, a, "case") == b and graph.above(b):
        label = graph.above(b)[0][1]
        clause = label == "nmod" and inner[0] != "nmod"
        graph.promote(noun, b, inner[0] if clause else label)
        graph.join([a, b, c], noun, "mark" if clause else "case")


def _split_prepositional_phrases(graph: Graph) -> None:
    """`sits on a bench and under a tree` becomes `sits on a bench and sits under a tree`."""
    marked = {head for head, label, _ in graph.edges if label == "case"}
    found = [
        (edge, [conjunct for conjunct in graph.children(noun, "conj") if conjunct in marked])
        for noun in sorted(marked & _joined(graph))
        for edge in graph.above(noun)
        if edge[1] in _MODIFIERS
    ]
    for (head, label, noun), conjuncts in found:
        conjunctions = graph.children(noun, "cc") if conjuncts else []
        for conjunct in conjuncts:
            copy = graph.copy(head)
            graph.add(head, "conj:and", copy)
            graph.replace((noun, "conj", conjunct), copy, label, conjunct)
        # Java makes copies again for each further conjunction. They stay empty, so one will do.
        if len(conjunctions) > 1:
            graph.add(head, "conj:and", graph.copy(head))
        for conjunction in conjunctions:
            graph.replace((noun, "cc", conjunction), head, "cc", conjunction)


def _split_prepositions(graph: Graph) -> None:
    """`flies to and from a city` becomes `flies to a city and flies from a city`."""
    joined = _joined(graph)
    for noun, _, first in [edge for edge in graph.edges if edge[1] == "case" and edge[2] in joined]:
        for head, label, _ in graph.above(noun):
            for other in graph.children(first, "conj") if head else ():
                copy = graph.copy(head)
                graph.add(head, "conj:and", copy)
                named = f"{label}:{graph.words[other]}" if label in _MODIFIERS else label
                graph.add(copy, named, noun)


def _name_prepositions(graph: Graph) -> None:
    """`nmod` becomes `nmod:on`, or `nmod:agent` for the `by` of a passive."""
    edges, words = graph.edges, graph.words
    prepositions: dict[int, list[int]] = {}
    expressions = []
    for head, label, child in edges:
        if label == "case":
            prepositions[head] = [*prepositions.get(head, ()), child]
        elif label == "mwe":
            expressions.append(head)
    for number, (head, label, child) in enumerate(edges):
        if child in prepositions and label in _MODIFIERS:
            found = prepositions[child]
            if len(found) == 1 and found[0] not in expressions:
                phrase = words[found[0]]
                phrases = [phrase]
            else:
                ranked = sorted(found, key=graph.rank, reverse=True)
                phrases = [graph.phrase(node) for node in ranked]
                phrase = max(phrases, key=lambda text: text.count(" ")).replace(" ", "_")
            if "by" in phrases and label == "nmod" and graph.children(head, "auxpass"):
                phrase = "agent"
            edges[number] = (head, f"{label}:{phrase}", child)


def _share_with_conjuncts(graph: Graph) -> None:
    """In `holds a bat and a ball` both are held; in `a dog runs and jumps` the dog does both."""
    joined = _joined(graph)
    graph.edges = [
        (head, "conj:and" if label == "conj" and head in joined else label, child)
        for head, label, child in graph.edges
    ]
    # Collected apart, so that a shared edge does not spread further.
    shared: list[Edge] = []
    for first, _, other in [edge for edge in graph.edges if edge[1].startswith("conj:")]:
        both_relative = graph.children(first, "acl:relcl") and graph.children(other, "acl:relcl")
        private = ("case", "nsubj", "dobj") if both_relative else ("case",)
        for head, label, _ in graph.above(first):
            if head not in (0, other) and label not in private:
                shared.append((head, label, other))
        if graph.tags[other].startswith(("VB", "JJ")) and not graph.children(other, *_SUBJECTS):
            shared += _shared_subject(graph, first, other)
    for edge in shared:
        graph.add(*edge)


def _shared_subject(graph: Graph, first: int, other: int) -> list[Edge]:
    subjects = [(child, label) for _, label, child in graph.below(first) if label in _SUBJECTS]
    if not subjects:
        return []
    subject, label = min(subjects)
    tag = graph.tags[other]
    if not label.endswith("pass"):
        label += "pass" if graph.children(other, "auxpass") else ""
    elif tag in ("VB", "VBZ", "VBP") or tag.startswith("JJ"):
        label = label.removesuffix("pass")
    return [(other, label, subject)]
