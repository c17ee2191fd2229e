"""All that the rules for heads and labels know of a word or a phrase: its shape.

A shape is a set of names. Categories are in capitals, as in the Penn Treebank; classes and traits
are in lower case; `=of` is a spelling. Thousands of phrases share each shape, so the rules run once
for each arrangement of shapes and can be as plain as a table.
"""

from collections.abc import Callable, Sequence
from functools import cache

Shape = frozenset[str]
Shapes = Sequence[Shape]


@cache
def names(text: str) -> Shape:
    return frozenset(text.split())


def is_a(shape: Shape, wanted: str) -> bool:
    """Whether the shape has any of the `wanted` names."""
    return not shape.isdisjoint(names(wanted))


def has(shapes: Shapes, wanted: str) -> bool:
    return any(is_a(shape, wanted) for shape in shapes)


def has_other(shapes: Shapes, known: str) -> bool:
    return not all(is_a(shape, known) for shape in shapes)


def before_first(shapes: Shapes, wanted: str) -> Shapes:
    """The shapes before the first that is `wanted`, or all of them."""
    return next((shapes[:n] for n, shape in enumerate(shapes) if is_a(shape, wanted)), shapes)


_CLASSES = {
    "noun": "NN NNS NNP NNPS",
    "verb": "VB VBD VBG VBN VBP VBZ",
    "adjective": "JJ JJR JJS",
    "participle": "VBD VBG VBN",
    "nominal": "NP NP-TMP NX NAC WHNP",
    "linker": "CC CONJP",
    "preposition": "IN TO VBN JJ MWE PCONJP",
    "prepositional": "PP WHPP",
    "auxiliary": "TO MD",
    "time": "NP-TMP",
    "holds-there": "EX",
    "ends-in-'s": "POS",
}

_PERIODS = (
    "monday tuesday wednesday thursday friday saturday sunday "
    "morning evening night day week month year "
)
# A class, the class that a word must be in already, and its spellings.
_SPELLED_CLASSES = (
    ("be", "verb", "be being been am are is was were 'm 're 's ai ar art m r s"),
    ("reflexive", "PRP", "myself yourself himself herself itself ourselves yourselves themselves"),
    ("get", "verb", "get gets getting got gotten"),
    ("auxiliary", "verb", "get gets getting got gotten have has had having 've do does did 'd"),
    (
        "seem",
        "verb",
        "become becomes becoming became remain remains remaining remained "
        "resemble resembles resembling resembled seem seems seeming seemed",
    ),
    (
        "time-noun",
        "noun",
        "january february march april may june july august september october november december "
        "today tomorrow yesterday spring summer fall autumn winter "
        + _PERIODS
        + _PERIODS.replace(" ", "s "),
    ),
)

FIXED_PAIRS = (
    ("=because", "=of"),
    ("=due", "=to"),
    ("=in", "=between"),
    ("=in", "=order"),
    ("=instead", "=of"),
    ("=prior", "=to"),
    ("=rather", "=than"),
    ("=such", "=as"),
)
_SPELLINGS = frozenset({"=then"}.union(*FIXED_PAIRS))


def _is_full(children: Shapes) -> bool:
    return has(children, "NP NP-TMP WHNP")


def _is_bare(children: Shapes) -> bool:
    return len(children) == 1 and has(children, "IN TO")


def _lacks_subject(children: Shapes) -> bool:
    if has(children, "VP"):
        return not has(before_first(children, "VP"), "NP")
    return has([child for child in children if "be" not in child], "PP verb")


# A trait, the phrases that can have it, and the test of their children.
_TRAITS: tuple[tuple[str, str, Callable[[Shapes], bool]], ...] = (
    ("full", "prepositional", _is_full),
    ("bare", "prepositional", _is_bare),
    ("holds-full", "prepositional", lambda c: has(c, "full")),
    ("holds-clause", "prepositional", lambda c: has(c, "S SBAR")),
    (
        "simple",
        "prepositional",
        lambda c: has(c[:1], "IN RB VBN JJ MWE PCONJP") and has(c[1:2], "NP NP-TMP"),
    ),
    (
        "adnominal",
        "prepositional",
        lambda c: has_other(c, "prepositional linker") and not (_is_full(c) or has(c, "simple")),
    ),
    (
        "adverbial",
        "prepositional",
        lambda c: (
            has_other(c, "prepositional IN")
            and not (_is_full(c) or _is_bare(c) or has(c, "linker"))
        ),
    ),
    ("infinitive", "VP", lambda c: has(c, "TO")),
    ("participial", "VP", lambda c: has(c, "participle")),
    ("past", "VP ADJP", lambda c: has(c, "VBN VBD")),
    ("joined-past", "VP ADJP", lambda c: has(c, "CC") and has(c, "past")),
    ("quantified", "ADJP WHADJP", lambda c: has(c, "QP")),
    ("to-clause", "S", lambda c: has(c, "infinitive")),
    ("holds-to-clause", "SBAR", lambda c: has(c, "to-clause")),
    ("relative", "SBAR", lambda c: has(c, "WHNP WHPP") or (len(c) == 1 and has(c, "S"))),
    ("subjectless", "S SQ", _lacks_subject),
    ("possessor", "NP WHNP", lambda c: has(c, "POS") or (has(c, "CC") and "possessor" in c[-1])),
    ("reflexive", "NP", lambda c: len(c) == 1 and has(c, "reflexive")),
    ("possessed", "NP WHNP", lambda c: has(c, "PRP$")),
    ("expletive", "NP WHNP", lambda c: has(c, "EX")),
)


@cache
def _one_of_a_kind(shape: Shape) -> Shape:
    """Equal shapes become one object, which makes comparing them free."""
    return shape


@cache
def category_shape(category: str) -> Shape:
    classes = [name for name, members in _CLASSES.items() if category in names(members)]
    return _one_of_a_kind(frozenset([category, *classes]))


def word_shape(word: str, tag: str) -> Shape:
    shape = category_shape(tag)
    classes = [name for name, of, words in _SPELLED_CLASSES if of in shape and word in names(words)]
    return _one_of_a_kind(shape.union(classes, _SPELLINGS & {f"={word}"}))


def phrase_shape(shape: Shape, children: Shapes, head: Shape) -> Shape:
    """The `shape` of a phrase's category, with the traits that its children give it."""
    traits = [name for name, of, test in _TRAITS if is_a(shape, of) and test(children)]
    traits += children[-1] & {"ends-in-'s"}
    if has(children, "holds-there"):
        traits.append("holds-there")
    if "NP" in shape and "time-noun" in head:
        traits.append("time")
    if is_a(shape, "UCP PRN") and "prepositional" in head:
        traits.append("headed-by-PP")
    if len(children) == 1:
        traits += head & _SPELLINGS
    return _one_of_a_kind(shape.union(traits))
