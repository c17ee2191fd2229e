"""From a bracketed phrase tree to the dependency tree that SPICE reads."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from capscore._spice.graph import Sentence
from capscore._spice.heads import head_of
from capscore._spice.lemmas import lemma
from capscore._spice.relations import STRAY, Site, label_of, rises
from capscore._spice.shapes import (
    FIXED_PAIRS,
    Shape,
    Shapes,
    before_first,
    category_shape,
    has,
    is_a,
    phrase_shape,
    word_shape,
)

# What a phrase owes to its surroundings. Its parent does not see these.
_CONTEXT = frozenset({"complement", "existential", "after-there"})
_S, _VP = category_shape("S"), category_shape("VP")
_COMPLEMENT = _S | {"complement"}


# A phrase's shape; its head; each other child, the child that it hangs on, and the label; and the
# children that hang further up. Children count from 1.
_Analysis = tuple[Shape, int, list[tuple[int, int, str]], list[int]]
# An open phrase and then its finished children: their shapes, and their head words.
_Open = tuple[list[Shape], list[int]]


def convert(tree: str) -> Sentence:
    """Read `(ROOT (NP (DT a) (NN dog)))` from the left, and settle each phrase where it closes."""
    pieces = tree[:-1].split("(")[2:]
    tokens: list[tuple[str, str, str]] = []
    heads, labels = [0] * (len(pieces) + 1), ["root"] * (len(pieces) + 1)
    shapes, words = [category_shape("ROOT")], [0]
    outer: list[_Open] = []
    # Words that wait for a phrase further up to close: its depth, the word and its label there.
    waiting: list[tuple[int, int, str]] = []
    existential = "(EX " in tree
    for shape, token, closed in map(_piece, pieces):
        if token is None:
            if shape is _S or (existential and shape is _VP):
                shape = _in_context(shape, shapes)
            outer.append((shapes, words))
            shapes, words = [shape], [0]
            continue
        tokens.append(token)
        shapes.append(shape)
        words.append(len(tokens))
        while closed:
            closed -= 1
            shape, head, edges, rising = _analyse(*shapes)
            head = words[head]
            for child, above, label in edges:
                word = words[child]
                heads[word] = words[above]
                labels[word] = label
            if rising or waiting:
                waiting += _destinations([words[child] for child in rising], shape, outer)
                for depth, word, label in waiting:
                    if depth == len(outer) and heads[word] != head:
                        heads[word], labels[word] = head, label
                waiting = [entry for entry in waiting if entry[0] < len(outer)]
            shapes, words = outer.pop()
            shapes.append(shape)
            words.append(head)
    heads, labels = heads[1 : len(tokens) + 1], labels[1 : len(tokens) + 1]
    if STRAY in labels or "auxpass" in labels:
        _relabel(heads, labels)
    spellings, tags, lemmas = zip(*tokens)  # noqa: B905
    return spellings, tags, lemmas, heads, labels


@lru_cache(maxsize=1 << 16)
def _piece(text: str) -> tuple[Shape, tuple[str, str, str] | None, int]:
    """`NP ` opens a phrase. `NNS dogs))) ` is a word, with its tag and lemma, and closes two."""
    category, _, rest = text.partition(" ")
    if category != "NP-TMP":
        category = category.removesuffix("-TMP")
    if not rest:
        return category_shape(category), None, 0
    return *_word(rest.partition(")")[0].lower(), category), rest.count(")") - 1


@lru_cache(maxsize=1 << 16)
def _word(word: str, tag: str) -> tuple[Shape, tuple[str, str, str]]:
    return word_shape(word, tag), (word, tag, lemma(word, tag))


def _in_context(shape: Shape, above: Shapes) -> Shape:
    """An S or a VP, given its parent and the siblings before it."""
    parent, *siblings = above
    if shape is _S:
        return _COMPLEMENT if "VP" in parent else _S
    if has(before_first(siblings, "VP"), "holds-there"):
        shape |= {"existential"}
    if "after-there" in parent or ("S" in parent and has(siblings, "expletive")):
        shape |= {"after-there"}
    return shape


def _destinations(
    risen: list[int], phrase: Shape, outer: list[_Open]
) -> list[tuple[int, int, str]]:
    """A complement's subject goes to the verb above, and the noun after `there` to its clause."""
    kind, label = ("VP", "dobj") if "S" in phrase else ("S", "nsubj")
    depths = [depth for depth, (shapes, _) in enumerate(outer) if kind in shapes[0]]
    return [(depths[-1], word, label) for word in risen]


def _relabel(heads: list[int], labels: list[str]) -> None:
    """A stray preposition joins an earlier phrase if it can, and a passive marks its subject."""
    passive = {head for head, label in zip(heads, labels, strict=True) if label == "auxpass"}
    for place, (head, label) in enumerate(zip(heads, labels, strict=True)):
        if label == STRAY:
            earlier = [n + 1 for n in range(place) if heads[n] == head and labels[n] == "nmod"]
            heads[place], labels[place] = (earlier[0], "case") if earlier else (head, "nmod")
        elif label == "nsubj" and head in passive:
            labels[place] = "nsubjpass"


@lru_cache(maxsize=1 << 15)
def _analyse(phrase: Shape, *given: Shape) -> _Analysis:
    if "UCP" in phrase:
        phrase = _renamed(given[0])
    children, numbers = list(given), list(range(1, len(given) + 1))
    edges: list[tuple[int, int, str]] = []
    for category, start, end in _groups(phrase, children):
        shape, head, inner, _ = _analyse(category_shape(category), *children[start:end])
        members = [0, *numbers[start:end]]
        edges += [(members[child], members[above], label) for child, above, label in inner]
        children[start:end], numbers[start:end] = [shape], [members[head]]
    head = head_of(phrase, children)
    sites = [(n, Site(phrase, children, place, head)) for place, n in enumerate(numbers)]
    del sites[head]
    edges += [(n, numbers[head], label_of(site)) for n, site in sites]
    shape = phrase_shape(phrase - _CONTEXT, children, children[head])
    return shape, numbers[head], edges, [n for n, site in sites if rises(site)]


def _renamed(first: Shape) -> Shape:
    """A coordination of unlike phrases takes after the first, though `_groups` does not see it."""
    for category, kinds in (
        ("ADJP", "adjective ADJP"),
        ("NP", "noun NP NP-TMP NX NAC"),
        ("ADVP",) * 2,
    ):
        if is_a(first, kinds) and "mixed" not in first:
            return category_shape(category) | {"mixed"}
    return category_shape("UCP")


def _groups(phrase: Shape, children: Shapes) -> Iterator[tuple[str, int, int]]:
    """Runs of children that become phrases. The caller groups each before the next is sought."""
    if "PP" in phrase:
        for first, second in FIXED_PAIRS:
            while found := [
                n for n, (a, b) in enumerate(pairwise(children)) if first in a and second in b
            ]:
                yield "MWE", found[0], found[0] + 2
        if has(children[:1], "IN TO") and has(children[1:2], "CC") and has(children[2:3], "IN TO"):
            yield "PCONJP", 0, 3
    elif is_a(phrase, "NP NP-TMP"):
        while groups := _conjuncts([frozenset() if "mixed" in one else one for one in children]):
            yield from groups


def _conjuncts(children: Shapes) -> list[tuple[str, int, int]]:
    """The groups that the first conjunction among the words of a flat noun phrase calls for."""

    def kind(place: int) -> str:
        return "ADJP" if "adjective" in children[place] else "NP"

    size = len(children)
    links = [n for n in range(1, size - 1) if "CC" in children[n]]
    for link in links:
        after = children[link + 1 :]
        if len(after) < 2 or "CC" in after[0] or has(after, "NP NP-TMP"):
            continue
        end = next((n for n in links if n > link), size)
        if link == 1 and not is_a(children[0], "NP NP-TMP ADJP NNS"):
            return [(kind(0), 0, 3)]  # [red and white] bus
        if link == 2 and "DT" in children[0] and "NNS" not in children[1] and end == 5:
            return [(kind(1), 1, 4)]  # a [red and white] bus
        both = [(kind(end - 1), link + 1, end), (kind(link - 1), 0, link)]
        return both if end == size else [*both, ("NP", 0, 3)]  # [a big cup] and [tea pot]
    return []
