"""The label between a phrase's head and each other child, as Stanford CoreNLP 3.6.0 gives it.

Labels are those of Universal Dependencies v1, but only the ones that can change a tuple are told
apart. `iobj` is `dobj`, and `aux`, `neg`, `xcomp` and the like fall into a broader label.
"""

from collections.abc import Callable
from functools import cache

from capscore._spice.shapes import Shape, Shapes, has, is_a

# A preposition without an object, until the whole sentence is known.
STRAY = "stray"


class Site:
    """A child in its phrase."""

    def __init__(self, phrase: Shape, children: Shapes, place: int, head: int) -> None:
        self.phrase, self.child = phrase, children[place]
        self.before, self.after = children[:place], children[place + 1 :]
        self.siblings = [*self.before, *self.after]
        # The neighbours, as lists of one or none.
        self.left, self.right = self.before[-1:], self.after[:1]
        self.before_head = place + 1 == head
        self.linked = place > 1 and has(self.left, "linker")


def _is_conjunct(s: Site) -> bool:
    after_adverb = has(s.left, "ADVP =then") and has(s.before[1:-1][-1:], "linker")
    return (s.linked or after_adverb) and not is_a(s.phrase, "FRAG PRN X")


def _is_object(s: Site) -> bool:
    before_object = has(s.right, "NP") and not has(s.right, "time")
    return not (
        has(s.siblings, "be seem")
        or "time" in s.child
        or (before_object and "possessed" in s.child)
    )


def _is_indirect_object(s: Site) -> bool:
    return has(s.right, "NP") and not (has(s.right, "time") or is_a(s.child, "time possessed"))


def _is_inverted_subject(s: Site) -> bool:
    leads = "SINV" in s.phrase and not s.before and not has(s.after, "NP")
    return leads or (is_a(s.child, "NP WHNP") and has(s.left, "VP verb MD"))


_ANY = ""
# The label, what the phrase and the child must be, and any further test. The first row that fits
# wins, so the order matters.
_Row = tuple[str, str, str, Callable[[Site], bool] | None]
_ROWS: tuple[_Row, ...] = (
    ("dobj", "complement", "NP", lambda s: has(s.after, "infinitive")),
    ("acl", "nominal", "participial", lambda s: has(s.before, "NP NP-TMP NX")),
    ("acl", "nominal", "adnominal", lambda s: not s.linked),
    ("acl", "nominal", "to-clause holds-to-clause", lambda s: has(s.before, "NP noun")),
    ("acl:relcl", "nominal", "relative", lambda s: not s.linked),
    ("advcl", "VP S SQ ADJP ADVP", "adverbial", lambda s: not s.linked),
    (
        "conj",
        "ADJP prepositional",
        "RB",
        lambda s: s.linked and "=then" not in s.child and bool(s.after),
    ),
    ("advmod", _ANY, "RB RBR RBS WRB ADVP WHADVP", lambda s: "UCP" not in s.phrase),
    (
        "amod",
        "nominal",
        "adjective participle IN ADJP WHADJP",
        lambda s: not has(s.left, "CC") and "quantified" not in s.child,
    ),
    (
        "amod",
        "ADJP",
        "JJ NNP",
        lambda s: has(s.siblings, "JJ NNP") and not has(s.siblings, "linker"),
    ),
    ("auxpass", "VP SQ SINV", "be get", lambda s: has(s.siblings, "past joined-past")),
    ("cop", "VP", "be", lambda s: has(s.after, "ADJP NP WHNP prepositional UCP")),
    ("mark", "prepositional", "preposition", lambda s: has(s.right, "S SBAR")),
    ("case", "prepositional", "preposition", None),
    ("case", "prepositional", "VBG", lambda s: not s.before),
    ("case", "prepositional", "CC", lambda s: not s.before and has(s.right, "NP")),
    ("case", "nominal", "POS", None),
    ("cc", _ANY, "linker", None),
    (
        "compound",
        "nominal",
        "noun FW NP",
        lambda s: has(s.after, "noun FW CD") and "ends-in-'s" not in s.child,
    ),
    ("compound:prt", "VP", "PRT", None),
    ("conj", _ANY, _ANY, _is_conjunct),
    ("det", "nominal", "DT", None),
    ("dobj", "VP", "NP WHNP", _is_object),
    ("dobj", "VP", "NP", _is_indirect_object),
    ("mwe", "MWE", _ANY, None),
    (
        "nmod",
        "S SINV",
        "prepositional",
        lambda s: "holds-clause" not in s.child and has(s.siblings, "VP S"),
    ),
    ("nmod", "prepositional SBAR SBARQ", "prepositional", None),
    ("nmod", "nominal VP ADJP ADVP SQ FRAG PRN RRC X", "full holds-full", None),
    ("nmod", "NP", "headed-by-PP", None),
    (
        "nmod:npmod",
        "ADJP ADVP prepositional",
        "NP NP-TMP",
        lambda s: s.before_head and has(s.right, "JJ JJR RB RBR IN"),
    ),
    ("nmod:npmod", "nominal", "reflexive", None),
    ("nmod:poss", "nominal", "PRP$ WP$ possessor", None),
    ("nmod:tmod", "VP ADJP", "time", None),
    ("nmod:tmod", "NP S prepositional", "NP-TMP", None),
    ("nsubj", "after-there", "NP", None),
    ("nsubj", "S SQ PRN", "NP WHNP", lambda s: "expletive" not in s.child and has(s.after, "VP")),
    ("nsubj", "complement", "NP", lambda s: has(s.right, "NP ADJP")),
    ("nsubj", "SINV SQ", _ANY, _is_inverted_subject),
    ("nsubj", "SBAR SBARQ", "WHNP", lambda s: has(s.siblings, "subjectless")),
    ("dobj", "SBAR SBARQ", "WHNP", None),
    ("nummod", "nominal", "CD QP", lambda s: not has(s.left, "CC")),
    (STRAY, "VP ADJP", "bare", None),
    ("ccomp", "VP", "S SBAR", None),
    ("punct", _ANY, ". , : `` '' -LRB- -RRB-", None),
)


@cache
def _rows(phrase: Shape, child: Shape) -> list[_Row]:
    def fits(shape: Shape, wanted: str) -> bool:
        return wanted == _ANY or is_a(shape, wanted)

    return [row for row in _ROWS if fits(phrase, row[1]) and fits(child, row[2])]


def label_of(site: Site) -> str:
    rows = _rows(site.phrase, site.child)
    return next((label for label, _, _, test in rows if test is None or test(site)), "dep")


def rises(site: Site) -> bool:
    """Whether the child hangs on the head of a phrase further up.

    `dog` is the object in `wants the dog to jump`, and the subject in `there may be a dog`.
    """
    infinitive = "complement" in site.phrase and has(site.after, "infinitive")
    return "NP" in site.child and (infinitive or "after-there" in site.phrase)
