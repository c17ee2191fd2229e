"""SPICE's own edits of the collapsed graph: quantifiers and pronouns."""

from collections.abc import Callable

from capscore._spice.graph import NOUNS, Graph, word_set

_COLLECTIONS = word_set(
    "array assortment bit bunch clutch couple dozen form handful heap kind litany lot mountain "
    "multitude number pair plethora range series sheaf slew sort spate string ton total triple "
    "type variety version wad wave"
)
_MULTITUDES = word_set(
    "billions dozens hundreds loads lots many millions mountains multitudes pairs plenty several "
    "tens thousands tons trillions"
)
_SHARES = word_set(
    "one two three four five six seven eight nine ten all billion both everyone hundred million "
    "neither nobody some thousand trillion"
)
_QUANTIFIERS = _COLLECTIONS | _MULTITUDES | _SHARES
_SINGULAR_PRONOUNS = word_set(
    "he her hers herself him himself his i it its itself me mine my myself one one's oneself she "
    "yourself"
)


def _collection(graph: Graph, quantifier: int, noun: int) -> list[int] | None:
    """`a small bunch of flowers`. Like the next two, gives the quantifier's other words."""
    if graph.words[quantifier] not in _COLLECTIONS:
        return None
    articles = [n for n in graph.children(quantifier, "det") if graph.words[n] in ("a", "an")]
    adjectives = [n for n in graph.children(quantifier, "amod") if n < quantifier]
    return articles[:1] + adjectives if articles else None


def _multitude(graph: Graph, quantifier: int, noun: int) -> list[int] | None:
    """`lots of flowers`."""
    word = graph.words[quantifier]
    if word in _MULTITUDES or (word.endswith("s") and word[:-1].isdecimal()):
        return [n for n in graph.children(quantifier) if n < quantifier]
    return None


def _share(graph: Graph, quantifier: int, noun: int) -> list[int] | None:
    """`two of the flowers`, `some of them`."""
    word = graph.words[quantifier]
    if (word in _SHARES or word.isdecimal()) and (
        graph.tags[noun] not in NOUNS or (noun, "det", quantifier + 2) in graph.edges
    ):
        return [n for n in graph.children(quantifier) if n < quantifier]
    return None


_KINDS: tuple[Callable[[Graph, int, int], list[int] | None], ...] = (
    _collection,
    _multitude,
    _share,
)


def demote_quantifiers(graph: Graph) -> None:
    """Make the counted noun the head of its phrase, and the quantifier its `det:qmod`."""
    words = graph.words
    if "of" not in words or (_QUANTIFIERS.isdisjoint(words) and "".join(words).isalpha()):
        return
    phrases = _of_phrases(graph)
    for kind in _KINDS:
        for quantifier, noun in [pair for pair in phrases if kind(graph, *pair) is not None]:
            # Asked again, because an earlier edit can change them: `lots of pairs of scissors`.
            if (extra := kind(graph, quantifier, noun)) is not None:
                graph.edges = [edge for edge in graph.edges if edge[::2] != (quantifier, noun)]
                for edge in sorted(graph.above(quantifier))[:1]:
                    graph.replace(edge, edge[0], edge[1], noun)
                graph.join([*extra, quantifier, quantifier + 1], noun, "det:qmod")
                phrases = _of_phrases(graph)


def _of_phrases(graph: Graph) -> list[tuple[int, int]]:
    """Each word that is followed by `of`, with the noun or pronoun that hangs on it."""
    return [
        (child - 1, noun)
        for noun, label, child in graph.edges
        if graph.words[child] == "of" and label == "case" and graph.tags[noun][:2] in ("NN", "PR")
        if any(h == child - 1 and name.startswith("nmod") for h, name, _ in graph.above(noun))
    ]


def resolve_pronouns(graph: Graph) -> None:
    """Replace each pronoun by the noun nearest the root, if that noun comes earlier."""
    tags = graph.tags
    if "PRP" not in tags and "PRP$" not in tags:
        return
    nouns = [node for node in _breadth_first(graph) if tags[node] in NOUNS]
    singular = [node for node in nouns if tags[node] in ("NN", "NNP")]
    antecedents = {}
    for head, _, node in graph.edges:
        if head and tags[node] in ("PRP", "PRP$"):
            fitting = singular if graph.words[node] in _SINGULAR_PRONOUNS else nouns
            if fitting and graph.places[fitting[0]] < graph.places[node]:
                antecedents[node] = fitting[0]
    moved = ((antecedents.get(h, h), label, antecedents.get(c, c)) for h, label, c in graph.edges)
    graph.edges = list(dict.fromkeys(moved))


def _breadth_first(graph: Graph) -> list[int]:
    below: list[list[int]] = [[] for _ in graph.places]
    for head, _, child in sorted(graph.edges, key=lambda edge: graph.places[edge[2]]):
        below[head].append(child)
    order, seen = [0], {0}
    for node in order:
        for child in below[node]:
            if child not in seen:
                seen.add(child)
                order.append(child)
    return order
