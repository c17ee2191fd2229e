"""The rules that read objects, attributes and relations off an edited dependency graph."""

from collections import defaultdict
from collections.abc import Iterator

from capscore.scenegraph._collapse import collapse
from capscore.scenegraph._graph import NOUNS, PLURALS, Graph
from capscore.scenegraph._resolve import demote_quantifiers, resolve_pronouns

# (object,), (object, attribute) or (subject, relation, object).
Fact = tuple[str, ...]


def extract(graph: Graph, *, plain: bool = False) -> list[Fact]:
    """Edit `graph` and return its tuples. Their order decides which synonyms merge later.

    With `plain`, the tuples are those of the SPICE paper's figures and not of its Java tool.
    """
    collapse(graph)
    demote_quantifiers(graph)
    resolve_pronouns(graph)
    rules = _PlainRules(graph) if plain else _Rules(graph)
    return [
        *rules.subject_verb_object(),
        *rules.participle_object(),
        *rules.subject_predicate(),
        *rules.adjective(),
        *rules.adjective_predicate(),
        *rules.preposition(),
        *rules.possessive(),
        *rules.passive_agent(),
        *rules.count(),
        *rules.compound(),
        *rules.noun(),
    ]


class _Rules:
    """The Java tool's rules. Each fires for every match."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.tags, self.lemmas = graph, graph.tags, graph.lemmas
        # Head and child of the edges with each label, in the text order of the children.
        self.pairs: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        # Each head's objects and `nmod:x` children, with x as words: "" for an object.
        self.dependents: defaultdict[int, list[tuple[str, int]]] = defaultdict(list)
        for head, label, child in sorted(graph.edges):
            self.pairs[label].append((head, child))
            if label[:5] == "nmod:":
                self.dependents[head].append((label[5:].replace("_", " "), child))
            elif label == "dobj" or label == "iobj":
                self.dependents[head].append(("", child))
        self.subjects = [pair for pair in self.pairs["nsubj"] if self.tags[pair[1]] in NOUNS]

    def first(self, head: int, label: str) -> int:
        """The first child with that label, or 0."""
        for above, child in self.pairs[label]:
            if above == head:
                return child
        return 0

    def verb(self, node: int) -> str:
        lemma = self.lemmas[node]
        if particle := self.first(node, "compound:prt"):
            return f"{'' if lemma == 'be' else lemma} {self.graph.words[particle]}"
        return lemma

    def arguments(self, verb: int) -> list[tuple[str, int]]:
        return [pair for pair in self.dependents.get(verb, ()) if self.tags[pair[1]] in NOUNS]

    def clause(self, subject: int, verb: int) -> Iterator[Fact]:
        for link, argument in self.arguments(verb):
            name = self.verb(verb) if link in ("", "poss", "agent") else f"{self.verb(verb)} {link}"
            yield self.lemmas[subject], name, self.lemmas[argument]

    def subject_verb_object(self) -> Iterator[Fact]:
        """`a goat stands in a barn`: (goat, stand in, barn)."""
        for verb, subject in self.subjects:
            if not self.first(verb, "cop"):
                yield from self.clause(subject, verb)

    def participle_object(self) -> Iterator[Fact]:
        """`a photo of a boy picking up a shell`: (boy, pick up, shell)."""
        for subject, verb in self.pairs["acl"]:
            if self.tags[verb][:1] == "V":
                yield from self.clause(subject, verb)

    def subject_predicate(self) -> Iterator[Fact]:
        """`a baby sleeps`: (baby, sleep). Then `the cup is on a shelf`: (cup, on, shelf)."""
        bare, copular = [], []
        for pair in self.subjects:
            if self.first(pair[0], "cop"):
                copular.append(pair)
            elif not self.arguments(pair[0]):
                bare.append(pair)
        for predicate, subject in bare + copular:
            if preposition := self.first(predicate, "case"):
                yield self.lemmas[subject], self.graph.phrase(preposition), self.lemmas[predicate]
            elif self.lemmas[predicate] != "be":
                yield self.lemmas[subject], self.attribute(predicate)

    def attribute(self, node: int) -> str:
        return self.lemmas[node]

    def adjective(self) -> list[Fact]:
        """`a frozen lake`: (lake, freeze)."""
        return [(self.lemmas[noun], self.attribute(word)) for noun, word in self.pairs["amod"]]

    def adjective_predicate(self) -> Iterator[Fact]:
        """`it is foggy`: (it, foggy)."""
        for adjective, subject in self.pairs["nsubj"]:
            if self.tags[adjective][:1] == "J":
                yield self.lemmas[subject], self.lemmas[adjective]

    def preposition(self) -> Iterator[Fact]:
        """`a bowl of plums`: (bowl, of, plum)."""
        for noun, dependents in self.dependents.items():
            if self.tags[noun] in NOUNS:
                for link, child in dependents:
                    if link not in ("", "poss", "agent"):
                        yield self.lemmas[noun], link, self.lemmas[child]

    def possessive(self) -> Iterator[Fact]:
        """`a girl's kite`: (girl, have, kite)."""
        for owned, owner in self.pairs["nmod:poss"]:
            if self.tags[owned] in NOUNS and self.tags[owner] in NOUNS:
                yield self.lemmas[owner], "have", self.lemmas[owned]

    def passive_agent(self) -> Iterator[Fact]:
        """`a sled is pulled by a dog`: (dog, pull, sled)."""
        for verb, agent in self.pairs["nmod:agent"]:
            if self.tags[verb][:1] == "V" and self.tags[agent] in NOUNS:
                for patient in self.graph.children(verb, "nsubjpass"):
                    if self.tags[patient] in NOUNS:
                        yield self.lemmas[agent], self.verb(verb), self.lemmas[patient]

    def count(self) -> Iterator[Fact]:
        """`three geese`: (goose, three). A quantifier gives only its first word: (goose, a)."""
        for noun in sorted({head for head, _ in self.pairs["nummod"] + self.pairs["det:qmod"]}):
            number = self.first(noun, "nummod")
            if number < noun and self.is_counted(noun):
                yield self.lemmas[noun], self.lemmas[number or self.first(noun, "det:qmod")]

    def is_counted(self, noun: int) -> bool:
        """Whether the Java tool looks for the noun's number. Other plurals can hide it."""
        if self.tags[noun] not in PLURALS:
            return False
        plural = [pair for pair in self.pairs["nsubj"] if self.tags[pair[1]] in PLURALS]
        for verb, subject in plural:
            objects = self.plural_objects(verb)
            if noun in ((self.first_plural_subject(verb), objects[0]) if objects else (subject,)):
                return True
        verbs = {verb for verb, _ in plural}
        above = self.graph.above(noun)
        return any(head == 0 for head, _, _ in above) or not any(
            label == "nsubj" or (head in verbs and label.startswith(("dobj", "iobj", "nmod")))
            for head, label, _ in above
        )

    def first_plural_subject(self, verb: int) -> int:
        return next(n for n in self.graph.children(verb, "nsubj") if self.tags[n] in PLURALS)

    def plural_objects(self, verb: int) -> list[int]:
        found = [pair for pair in self.arguments(verb) if self.tags[pair[1]] in PLURALS]
        return sorted(noun for link, noun in found if not link) + [
            noun for link, noun in found if link not in ("", "agent") and self.first(noun, "case")
        ]

    def compounds(self) -> list[tuple[int, int]]:
        tags = self.tags
        return [(a, b) for a, b in self.pairs["compound"] if tags[a] in NOUNS and tags[b] in NOUNS]

    def compound(self) -> list[Fact]:
        """`a brick wall`: (wall, brick)."""
        return [(self.lemmas[noun], self.lemmas[word]) for noun, word in self.compounds()]

    def noun(self) -> list[Fact]:
        """Each noun outside a compound, even the `top` of `on top of`."""
        used = {node for pair in self.compounds() for node in pair}
        return [
            (self.lemmas[node],)
            for node, tag in enumerate(self.tags)
            if tag in NOUNS and node not in used
        ]


class _PlainRules(_Rules):
    """Where the paper's scene graphs differ from the Java tool's."""

    def attribute(self, node: int) -> str:
        """A participle keeps its form: (girl, standing)."""
        participle = self.tags[node] in ("VBG", "VBN")
        return self.graph.words[node] if participle else self.lemmas[node]

    def clause(self, subject: int, verb: int) -> Iterator[Fact]:
        """`a goat standing in a barn`: (goat, standing), (goat, in, barn)."""
        lemmas, arguments = self.lemmas, self.arguments(verb)
        if lemmas[verb] != "be" and all(link for link, _ in arguments):
            yield lemmas[subject], self.attribute(verb)
        for link, argument in arguments:
            if link == "agent":
                yield lemmas[argument], self.verb(verb), lemmas[subject]
            else:
                yield lemmas[subject], link or self.verb(verb), lemmas[argument]

    def is_counted(self, noun: int) -> bool:
        return self.tags[noun] in NOUNS and bool(self.first(noun, "nummod"))

    def noun(self) -> list[Fact]:
        """A word of a preposition or a quantifier is not an object."""
        parts = {
            self.graph.places[child] for _, child in self.pairs["mwe"] + self.pairs["det:qmod"]
        }
        parts.update(child for _, child in self.compounds())
        return [
            (self.lemmas[node],)
            for node, tag in enumerate(self.tags)
            if tag in NOUNS and self.graph.places[node] not in parts
        ]
