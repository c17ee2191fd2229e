"""Other parsers' trees in the scheme of the rules, Universal Dependencies v1.

Covers the ClearNLP labels of spaCy's English pipelines, and Universal Dependencies v2.
"""

_RENAMED = {
    # ClearNLP
    "dative": "iobj",
    "npadvmod": "nmod:npmod",
    "oprd": "xcomp",
    "poss": "nmod:poss",
    "prt": "compound:prt",
    "relcl": "acl:relcl",
    # Universal Dependencies v2
    "aux:pass": "auxpass",
    "csubj:pass": "csubjpass",
    "fixed": "mwe",
    "flat": "compound",
    "nsubj:pass": "nsubjpass",
    "obj": "dobj",
    "obl": "nmod",
    "obl:agent": "nmod",
    "obl:npmod": "nmod:npmod",
    "obl:tmod": "nmod:tmod",
    "obl:unmarked": "nmod:npmod",
}


class Tree:
    """Heads and labels by token number, from 1, while they are being converted."""

    def __init__(self, tags: list[str], heads: list[int], labels: list[str]) -> None:
        self.tags, self.heads, self.labels = ["", *tags], [-1, *heads], ["", *labels]
        self.nodes = range(1, len(self.heads))

    def children(self, node: int, *labels: str) -> list[int]:
        return [n for n in self.nodes if self.heads[n] == node and self.labels[n] in labels]

    def invert(self, child: int, label: str, demoted: str) -> None:
        """Put `child` in its head's place, with the head and its other children under it."""
        head = self.heads[child]
        above = self.heads[head]
        self.heads = [child if old == head else old for old in self.heads]
        self.heads[child], self.labels[child] = above, label
        self.heads[head], self.labels[head] = child, demoted


def convert(
    tags: list[str], heads: list[int], labels: list[str], *, plain: bool
) -> tuple[list[int], list[str]]:
    """The converted heads and labels. With `plain`, a relative clause describes its noun."""
    tree = Tree(tags, heads, labels)
    _mark_premodifiers(tree)
    _lower_prepositions(tree)
    _lower_copulas(tree)
    _flatten_conjuncts(tree)
    tree.labels = [_RENAMED.get(label, label) for label in tree.labels]
    if plain:
        _reduce_relative_clauses(tree)
    return tree.heads[1:], tree.labels[1:]


def _mark_premodifiers(tree: Tree) -> None:
    """ClearNLP's `nmod` is a word before its noun. Ours has a preposition."""
    for node in tree.nodes:
        if (
            tree.labels[node] == "nmod"
            and node < tree.heads[node]
            and not tree.children(node, "case")
        ):
            tree.labels[node] = "compound" if tree.tags[node].startswith("NN") else "amod"


def _lower_prepositions(tree: Tree) -> None:
    """`sits -> on -> bench` becomes `sits -> bench -> on`."""
    for node in tree.nodes:
        head = tree.heads[node]
        if tree.labels[node] in ("pobj", "pcomp") and head:
            clause = tree.tags[node].startswith("VB")
            label = tree.labels[head]
            if label in ("prep", "agent", "dative", "pcomp"):
                label = "advcl" if clause else "nmod"
            tree.invert(node, label, "mark" if clause else "case")
    # The first word of `next to` or `out of` has no object of its own.
    for node in reversed(tree.nodes):
        head = tree.heads[node]
        if tree.labels[node] == "nmod" and tree.labels[head] in ("prep", "advmod"):
            tree.invert(node, "nmod", "advmod")


def _lower_copulas(tree: Tree) -> None:
    """`is -> red` becomes `red -> is`. In `there is a cat`, the cat is the subject."""
    for node in tree.nodes:
        head = tree.heads[node]
        if tree.labels[node] in ("attr", "acomp") and head:
            if tree.children(head, "expl"):
                tree.labels[node] = "nsubj"
            else:
                tree.invert(node, tree.labels[head], "cop")


def _flatten_conjuncts(tree: Tree) -> None:
    """All conjuncts and conjunctions hang on the first conjunct."""
    for node in tree.nodes:
        head = tree.heads[node]
        if tree.labels[node] in ("conj", "cc") and tree.labels[head] == "conj":
            tree.heads[node] = tree.heads[head]
    # Version 2 hangs the conjunction on the conjunct that follows it.
    for node in tree.nodes:
        if tree.labels[node] == "cc" and tree.labels[tree.heads[node]] == "conj":
            tree.heads[node] = tree.heads[tree.heads[node]]


def _reduce_relative_clauses(tree: Tree) -> None:
    """`a man who holds a cup` reads as `a man holding a cup`."""
    for node in tree.nodes:
        head = tree.heads[node]
        relative = tree.labels[head] == "acl:relcl" and tree.tags[node] in ("WDT", "WP")
        if relative and tree.labels[node] in ("nsubj", "nsubjpass"):
            tree.labels[head] = "acl" if tree.tags[head].startswith("VB") else "amod"
