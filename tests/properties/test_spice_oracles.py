"""SPICE's matcher and network against slow, obvious versions; its rules on arbitrary trees."""

import json
import math
import random

import numpy as np
import pytest

from capscore import resources
from capscore._spice.graph import Graph
from capscore._spice.labels import convert
from capscore._spice.model import model
from capscore._spice.parsers import WEIGHTS
from capscore._spice.rules import extract
from capscore.metrics.spice import categories, merge

NOUNS = ["bike", "bicycle", "motorcycle", "wheel", "cycle", "man", "world", "earth", "zzq", "tv"]
ATTRIBUTES = ["gray", "grey", "red", "big", "large", "great", "two", "2", "zzq"]
RELATIONS = ["ride", "sit", "drive", "on", "be on", "sit on", "pick up", "lift"]
LISTS = {
    "Cardinality": {"two"},
    "Color": {"gray", "grey", "red"},
    "Size": {"big", "large", "great"},
}


def synsets(concept):
    return {n for text in concept for n in resources.lexicon().synsets(text.replace(" ", "_"))}


def similar(a, b):
    return bool(a & b or synsets(a) & synsets(b))


def merged(facts):
    nodes, properties = [], {}

    def node(text):
        own = synsets({text})
        fits = [
            2 if text in known else len(own & synsets(known)) / (len(own | synsets(known)) or 1)
            for known in nodes
        ]
        if not any(fits):
            nodes.append({text})
            return len(nodes) - 1
        nodes[fits.index(max(fits))].add(text)
        return fits.index(max(fits))

    for fact in facts:
        ends = tuple(map(node, fact[::2]))
        if len(fact) > 1:
            text, known = fact[1].removeprefix("be "), properties.setdefault(ends, [])
            if {text} not in known:
                if alike := [one for one in known if similar(one, {text})]:
                    alike[0].add(text)
                else:
                    known.append({text})
    return [(one,) for one in nodes] + [
        (nodes[ends[0]], one, *[nodes[n] for n in ends[1:]])
        for ends, known in properties.items()
        for one in known
    ]


def belongs(parts, category):
    if category in LISTS:
        return len(parts) == 2 and len(parts[1]) == 1 and parts[1] <= LISTS[category]
    return category in ("All", ("Object", "Attribute", "Relation")[len(parts) - 1])


def slow_scores(candidate, references, category):
    given, wanted = ([t for t in side if belongs(t, category)] for side in (candidate, references))
    tp = sum(any(len(a) == len(b) and all(map(similar, a, b)) for b in wanted) for a in given)
    pr, re = (tp / len(given), tp / len(wanted)) if tp else (0, 0)
    scores = [pr, re, 2 * (pr * re) / (pr + re) if tp else 0]
    undefined = not wanted and category != "All"
    return [tp, len(given) - tp, len(wanted) - tp, *([math.nan] * 3 if undefined else scores)]


def test_matcher():
    rng = random.Random(0)

    def graph(most):
        shapes = [[NOUNS], [NOUNS, ATTRIBUTES], [NOUNS, RELATIONS, NOUNS]]
        return [tuple(map(rng.choice, rng.choice(shapes))) for _ in range(rng.randrange(most))]

    candidates, references = ([graph(most) for _ in range(600)] for most in (9, 25))
    rows = merge(references, 3).statistics(merge(candidates, 2), None, 3)
    for found, given, wanted in zip(categories(rows), candidates, references, strict=True):
        sides = merged(given), merged(wanted)
        for category, fields in found.items():
            np.testing.assert_equal(list(fields.values()), slow_scores(*sides, category))


def slow_network(weights, rows):
    """The scores of tags and heads, and a function that scores the labels of given heads."""

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def lstm(name, inputs):
        hidden = cell = np.zeros(weights[f"{name}.hidden"].shape[1])
        for x in inputs:
            gates = np.split(linear(name, x) + weights[f"{name}.hidden"] @ hidden, 4)
            enter, keep, _, leave = (1 / (1 + np.exp(-gate)) for gate in gates)
            cell = keep * cell + enter * np.tanh(gates[2])
            hidden = leave * np.tanh(cell)
            yield hidden

    state = weights["embedding.weight"][[[1] * 4, *rows, [2] * 4]].sum(1)
    for n in range(sum(name.endswith(".hidden") for name in weights) // 2):
        sides = [*lstm(f"forward.{n}", state)], [*lstm(f"backward.{n}", state[::-1])][::-1]
        state = np.hstack(sides) + (state if n else 0)
        state = (state - state.mean(1)[:, None]) / np.sqrt(state.var(1)[:, None] + 1e-5)
        state = state * weights[f"norms.{n}.weight"] + weights[f"norms.{n}.bias"]
        tags = linear(f"taggers.{n}", state)
        state = state + linear(f"hints.{n}", np.exp(tags) / np.exp(tags).sum(1)[:, None])
    child, head, label_child, label_head = np.split(linear("roles", state[:-1]), 4, axis=1)
    places = np.arange(len(head))
    arcs = linear("biaffine", child.clip(0)) @ head.clip(0).T
    arcs += weights["distance"][(places - places[:, None]).clip(-8, 8) + 8]
    np.fill_diagonal(arcs, -np.inf)
    heads = arcs[1:].argmax(1)
    labels = linear("labeller", (label_child[1:] + label_head[heads]).clip(0))
    return np.stack([tags[1:-1].argmax(1), heads, labels.argmax(1)], axis=1)


@pytest.mark.parametrize(
    "text",
    [
        "hay",
        "two zorbles on a 12-inch plate",
        "a man in a red shirt is throwing a ball to a small dog in the park",
    ],
)
def test_network(text):
    """In these texts each word's best head is also its head in the best tree."""
    with np.load(WEIGHTS) as stored:
        weights = {name: stored[name].astype(float) for name in stored if name != "tables"}
        assert json.loads(stored["tables"].tobytes())["features"][1:3] == ["start", "end"]
    rows = np.array([model(WEIGHTS).rows(word) for word in text.split()], np.uint32)
    found = (
        model(WEIGHTS).network.parse(np.tile(rows.ravel(), 43), [len(rows)] * 43, 2).reshape(-1, 3)
    )
    np.testing.assert_equal(found, np.tile(slow_network(weights, rows), (43, 1)))


PHRASES = ["on top of", "next to", "out of", "a lot of", "two of the", "lots of", "by", "his", "it"]
TAGS = ["NN", "NNS", "VBZ", "VBN", "JJ", "PRP", "PRP$", "IN", "WDT"]
OURS = ["case"] * 4 + ["nmod"] * 4 + ["conj", "cc"] * 2
OURS += ["acl", "nsubj", "dobj", "det", "cop", "amod", "nummod", "mwe", "auxpass", "compound"]
THEIRS = ["prep", "pobj", "pobj", "pcomp", "attr", "acomp", "expl", "relcl", "advmod", *OURS]


@pytest.mark.parametrize("foreign", [False, True])
def test_rules_take_any_tree(foreign):
    rng, total = random.Random(1), 0
    for _ in range(6000):
        words = " ".join(rng.choices([*PHRASES, "dog", "and"], k=rng.randint(1, 6))).split()
        heads, placed = [0] * len(words), [rng.randrange(len(words))]
        for word in sorted(range(len(words)), key=lambda n: abs(n - placed[0]))[1:]:
            heads[word] = rng.choice(sorted(placed, key=lambda n: abs(n - word))[:2]) + 1
            placed.append(word)
        tags = rng.choices(TAGS, k=len(words))
        labels = [rng.choice(THEIRS if foreign else OURS) if head else "root" for head in heads]
        if foreign:
            heads, labels = convert(tags, heads, labels, plain=True)
            for node in range(1, len(words) + 1):
                for _ in words:
                    node = node and heads[node - 1]
                assert node == 0
        facts = extract(Graph((words, tags, words, heads, labels), 0), plain=foreign)
        assert all(part in words for fact in facts for part in fact[::2])
        total += len(facts)
    assert total > 6000
