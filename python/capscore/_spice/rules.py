"""The rules that read objects, attributes and relations off an edited dependency graph."""

from functools import lru_cache

from capscore._spice.collapse import collapse
from capscore._spice.graph import NOUNS, PLURALS, Graph
from capscore._spice.resolve import demote_quantifiers, resolve_pronouns

# (object,), (object, attribute) or (subject, relation, object).
Fact = tuple[str, ...]
# Heads and children.
_Pairs = list[tuple[int, int]]

# The commonest labels that no rule reads.
_UNREAD = frozenset({"advmod", "cc", "conj:and", "dep", "det", "root"})
_NO_PREPOSITION = ("", "poss", "agent")


def extract(graph: Graph, plain: bool = False) -> list[Fact]:
    """Edit `graph` and return its tuples. Their order decides which synonyms merge later.

    With `plain`, the tuples are those of the SPICE paper's figures and not of its Java tool.
    """
    collapse(graph)
    demote_quantifiers(graph)
    resolve_pronouns(graph)
    return (_PlainRules if plain else _Rules)(graph).apply()


@lru_cache(maxsize=4096)
def _link(label: str) -> str | None:
    """The x of `nmod:x` as words, "" for an object, and None for any other label."""
    if label.startswith("nmod:"):
        return label[5:].replace("_", " ")
    return "" if label in ("dobj", "iobj") else None


class _Rules:
    """The Java tool's rules. Each fires for every match, and adds to `facts`."""

    __slots__ = ("dependents", "facts", "graph", "lemmas", "pairs", "tags")

    def __init__(self, graph: Graph) -> None:
        self.graph, self.tags, self.lemmas = graph, graph.tags, graph.lemmas
        self.facts: list[Fact] = []
        # The edges with each label, in order of head and then of child.
        pairs: dict[str, _Pairs] = {}
        # Each head's objects and `nmod:x` children, with their links.
        dependents: dict[int, list[tuple[str, int]]] = {}
        for head, label, child in sorted([edge for edge in graph.edges if edge[1] not in _UNREAD]):
            if label in pairs:
                pairs[label].append((head, child))
            else:
                pairs[label] = [(head, child)]
            if (link := _link(label)) is not None:
                dependents.setdefault(head, []).append((link, child))
        self.pairs, self.dependents = pairs, dependents

    def apply(self) -> list[Fact]:
        """The rules in order. Most captions have few labels, so most rules are not even called."""
        pairs = self.pairs
        if "nsubj" in pairs:
            self.subject_verb_object(pairs["nsubj"])
        if "acl" in pairs:
            self.participle_object(pairs["acl"])
        if "nsubj" in pairs:
            self.subject_predicate(pairs["nsubj"])
        if "amod" in pairs:
            self.adjective(pairs["amod"])
        if "nsubj" in pairs:
            self.adjective_predicate(pairs["nsubj"])
        self.preposition()
        if "nmod:poss" in pairs:
            self.possessive(pairs["nmod:poss"])
        if "nmod:agent" in pairs:
            self.passive_agent(pairs["nmod:agent"])
        if "nummod" in pairs or "det:qmod" in pairs:
            self.count(pairs.get("nummod", []) + pairs.get("det:qmod", []))
        self.noun(self.compound(pairs["compound"]) if "compound" in pairs else [])
        return self.facts

    def first(self, head: int, label: str) -> int:
        """The first child with that label, or 0."""
        found = 0
        for above, child in self.pairs.get(label, ()):
            if above == head and (not found or self.graph.rank(child) < self.graph.rank(found)):
                found = child
        return found

    def verb(self, node: int) -> str:
        lemma = self.lemmas[node]
        if particle := self.first(node, "compound:prt"):
            return f"{'' if lemma == 'be' else lemma} {self.graph.words[particle]}"
        return lemma

    def attribute(self, node: int) -> str:
        return self.lemmas[node]

    def arguments(self, verb: int) -> list[tuple[str, int]]:
        return [pair for pair in self.dependents.get(verb, ()) if self.tags[pair[1]] in NOUNS]

    def clause(self, subject: int, verb: int) -> None:
        name = self.verb(verb)
        for link, argument in self.arguments(verb):
            relation = name if link in _NO_PREPOSITION else f"{name} {link}"
            self.facts.append((self.lemmas[subject], relation, self.lemmas[argument]))

    def subject_verb_object(self, pairs: _Pairs) -> None:
        """`a goat stands in a barn`: (goat, stand in, barn)."""
        for verb, subject in pairs:
            if self.tags[subject] in NOUNS and not self.first(verb, "cop"):
                self.clause(subject, verb)

    def participle_object(self, pairs: _Pairs) -> None:
        """`a photo of a boy picking up a shell`: (boy, pick up, shell)."""
        for subject, verb in pairs:
            if self.tags[verb][:1] == "V":
                self.clause(subject, verb)

    def subject_predicate(self, pairs: _Pairs) -> None:
        """`a baby sleeps`: (baby, sleep). Then `the cup is on a shelf`: (cup, on, shelf)."""
        lemmas, bare, copular = self.lemmas, [], []
        for predicate, subject in pairs:
            if self.tags[subject] not in NOUNS:
                continue
            if self.first(predicate, "cop"):
                copular.append((predicate, subject))
            elif not self.arguments(predicate):
                bare.append((predicate, subject))
        for predicate, subject in bare + copular:
            if case := self.first(predicate, "case"):
                self.facts.append((lemmas[subject], self.graph.phrase(case), lemmas[predicate]))
            elif lemmas[predicate] != "be":
                self.facts.append((lemmas[subject], self.attribute(predicate)))

    def adjective(self, pairs: _Pairs) -> None:
        """`a frozen lake`: (lake, freeze)."""
        for noun, word in pairs:
            self.facts.append((self.lemmas[noun], self.attribute(word)))

    def adjective_predicate(self, pairs: _Pairs) -> None:
        """`it is foggy`: (it, foggy)."""
        for adjective, subject in pairs:
            if self.tags[adjective][:1] == "J":
                self.facts.append((self.lemmas[subject], self.lemmas[adjective]))

    def preposition(self) -> None:
        """`a bowl of plums`: (bowl, of, plum)."""
        for noun, dependents in self.dependents.items():
            if self.tags[noun] in NOUNS:
                for link, child in dependents:
                    if link not in _NO_PREPOSITION:
                        self.facts.append((self.lemmas[noun], link, self.lemmas[child]))

    def possessive(self, pairs: _Pairs) -> None:
        """`a girl's kite`: (girl, have, kite)."""
        for owned, owner in pairs:
            if self.tags[owned] in NOUNS and self.tags[owner] in NOUNS:
                self.facts.append((self.lemmas[owner], "have", self.lemmas[owned]))

    def passive_agent(self, pairs: _Pairs) -> None:
        """`a sled is pulled by a dog`: (dog, pull, sled)."""
        lemmas = self.lemmas
        for verb, agent in pairs:
            if self.tags[verb][:1] == "V" and self.tags[agent] in NOUNS:
                for patient in self.graph.children(verb, "nsubjpass"):
                    if self.tags[patient] in NOUNS:
                        self.facts.append((lemmas[agent], self.verb(verb), lemmas[patient]))

    def count(self, pairs: _Pairs) -> None:
        """`three geese`: (goose, three). A quantifier gives only its first word: (goose, a)."""
        for noun in sorted(dict(pairs)):
            number = self.first(noun, "nummod")
            if number < noun and self.is_counted(noun):
                word = number or self.first(noun, "det:qmod")
                self.facts.append((self.lemmas[noun], self.lemmas[word]))

    def is_counted(self, noun: int) -> bool:
        """Whether the Java tool looks for the noun's number. Other plurals can hide it."""
        if self.tags[noun] not in PLURALS:
            return False
        plural = [pair for pair in self.pairs.get("nsubj", ()) if self.tags[pair[1]] in PLURALS]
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

    def compound(self, pairs: _Pairs) -> list[int]:
        """`a brick wall`: (wall, brick). Gives each match's noun and then its other word."""
        used: list[int] = []
        for noun, word in pairs:
            if self.tags[noun] in NOUNS and self.tags[word] in NOUNS:
                self.facts.append((self.lemmas[noun], self.lemmas[word]))
                used += noun, word
        return used

    def noun(self, compounded: list[int]) -> None:
        """Each noun outside a compound, even the `top` of `on top of`."""
        for node, tag in enumerate(self.tags):
            if tag in NOUNS and node not in compounded:
                self.facts.append((self.lemmas[node],))


class _PlainRules(_Rules):
    """Where the paper's scene graphs differ from the Java tool's."""

    def attribute(self, node: int) -> str:
        """A participle keeps its form: (girl, standing)."""
        participle = self.tags[node] in ("VBG", "VBN")
        return self.graph.words[node] if participle else self.lemmas[node]

    def clause(self, subject: int, verb: int) -> None:
        """`a goat standing in a barn`: (goat, standing), (goat, in, barn)."""
        lemmas, arguments = self.lemmas, self.arguments(verb)
        if lemmas[verb] != "be" and all(link for link, _ in arguments):
            self.facts.append((lemmas[subject], self.attribute(verb)))
        for link, argument in arguments:
            if link == "agent":
                self.facts.append((lemmas[argument], self.verb(verb), lemmas[subject]))
            else:
                self.facts.append((lemmas[subject], link or self.verb(verb), lemmas[argument]))

    def is_counted(self, noun: int) -> bool:
        return self.tags[noun] in NOUNS and bool(self.first(noun, "nummod"))

    def noun(self, compounded: list[int]) -> None:
        """A word of a preposition or a quantifier is not an object."""
        places = self.graph.places
        joined = self.pairs.get("mwe", []) + self.pairs.get("det:qmod", [])
        parts = {*compounded[1::2], *(places[child] for _, child in joined)}
        super().noun([node for node, place in enumerate(places) if place in parts])
