"""A sentence's dependency graph, with Universal Dependencies v1 labels."""

from collections.abc import Iterable, Sequence

# Head, label, child. Nodes are token numbers, from 1; the head 0 marks a root.
Edge = tuple[int, str, int]
# What a parser gives: lower-case words, tags, lower-case lemmas, heads and labels.
Sentence = tuple[Sequence[str], Sequence[str], Sequence[str], Sequence[int], Sequence[str]]

NOUNS = frozenset({"NN", "NNS", "NNP", "NNPS"})
PLURALS = frozenset({"NNS", "NNPS"})


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


class Graph:
    """Starts as a tree. Edits may give a node several heads, make cycles, or copy a node."""

    __slots__ = ("edges", "labels", "lemmas", "number", "places", "tags", "words")

    def __init__(self, sentence: Sentence, number: int | None) -> None:
        """`number` is the sentence's in its caption, from 0. See `rank`."""
        words, tags, lemmas, heads, labels = sentence
        # `labels` stay as the parser gave them.
        self.number, self.labels = number, labels
        self.words = ["", *words]
        self.tags = ["", *tags]
        self.lemmas = ["", *lemmas]
        # Each node's token number. A copy has that of its original.
        self.places = list(range(len(self.words)))
        self.edges: list[Edge] = list(zip(heads, labels, self.places[1:]))  # noqa: B905

    def rank(self, node: int) -> tuple[int, int]:
        """Java lists children as they lie in a hash table. Without a `number`, text order holds."""
        place = self.places[node]
        return 0 if self.number is None else (place + 29 * self.number) % 16, place

    def below(self, node: int) -> list[Edge]:
        return [edge for edge in self.edges if edge[0] == node]

    def above(self, node: int) -> list[Edge]:
        return [edge for edge in self.edges if edge[2] == node]

    def children(self, node: int, *labels: str) -> list[int]:
        """The children with one of `labels`, or all of them, in text order."""
        found = [c for h, label, c in self.edges if h == node and (label in labels or not labels)]
        found.sort(key=self.places.__getitem__)
        return found

    def phrase(self, node: int) -> str:
        """The word with its `mwe` children, in text order."""
        parts = sorted([node, *self.children(node, "mwe")])
        return " ".join([self.words[part] for part in parts])

    def add(self, head: int, label: str, child: int) -> None:
        if (head, label, child) not in self.edges:
            self.edges.append((head, label, child))

    def replace(self, old: Edge, head: int, label: str, child: int) -> None:
        if old in self.edges:
            self.edges.remove(old)
            self.add(head, label, child)

    def copy(self, node: int) -> int:
        """A new node with the same word, tag, lemma and token number, and no edges."""
        for column in (self.words, self.tags, self.lemmas):
            column.append(column[node])
        self.places.append(self.places[node])
        return len(self.places) - 1

    def join(self, nodes: Iterable[int], head: int, label: str) -> None:
        """Make `nodes` one expression: the first hangs on `head`, the rest on it as `mwe`."""
        first, *rest = ordered = sorted(set(nodes))
        self.edges = [edge for edge in self.edges if edge[2] not in ordered]
        self.edges += [(head, label, first), *[(first, "mwe", node) for node in rest]]

    def promote(self, node: int, head: int, label: str) -> None:
        """Put `node` in the place of its `head`, with `label`, and give it the head's children."""
        above = [h for h, _, child in self.edges if child == head]
        kept = [edge for edge in self.edges if (edge[0], edge[2]) != (head, node)]
        self.edges = [(node if h == head else h, name, child) for h, name, child in kept]
        for top in above[:1]:
            self.add(top, label if top else "root", node)
            if not top:
                self.edges.remove(next(edge for edge in self.edges if edge[::2] == (0, head)))
