"""Which child of a phrase is its head, as Stanford CoreNLP 3.6.0 chooses."""

from capscore._spice.shapes import Shape, Shapes, has, is_a

# Searches, tried in turn. "first A B" is the leftmost A, or else the leftmost B. "last A B" is the
# same from the right. "any A B" is the rightmost child that is either. If all fail, the head is
# the first child, or the last where the row ends with "right".
_NOUN_PHRASE = (
    "any noun NX JJR WP; first NP PRP; any $ ADJP FW CD JJ QP; any JJS DT WDT PRN RB RBR ADVP; "
    "first POS"
)
_SEARCHES = {
    "NP NP-TMP NX": _NOUN_PHRASE,
    "WHNP": "any noun NX JJR WP; first WHNP NP; any $ ADJP PRN FW; last CD; any JJ JJS RB QP; "
    "first WHPP WHADJP WP$ WDT",
    "PP WHPP": "first NP S SBAR SBARQ ADVP PP VP ADJP FRAG UCP PRN; right",
    "VP": "first TO VBD VBN MD VBZ VB VBG VBP VP ADJP NN NNS JJ NP NNP",
    "S": "first VP S FRAG SBAR ADJP UCP TO; last NP; right",
    "SBAR": "first S SQ SINV SBAR FRAG VP WHNP WHPP WHADVP WHADJP IN DT",
    "SBARQ": "first SQ S SINV SBARQ FRAG SBAR",
    "SINV": "first VBZ VBD VBP VB MD VBN VP S SINV ADJP NP",
    "SQ": "first VP SQ ADJP VB VBZ VBD VBP MD",
    "ADJP": "first $; any NN NNS NNP JJ QP VBN VBG; first ADJP; any JJR JJS DT RB RBR CD IN VBD; "
    "first ADVP NP",
    "ADVP": "any RB RBR RBS adjective; any RP DT NN NNS NNP CD NP VBN CC FW ADJP",
    "QP": "last $ NNS NN CD JJ PDT DT IN RB QP JJR JJS; right",
    "FRAG": "first IN; last RB; first NP ADJP ADVP FRAG S SBAR VP",
    "PRN": "first VP SQ S SINV SBAR NP ADJP PP ADVP INTJ WHNP NAC VBP JJ NN NNP",
    "RRC": "first RRC; last VP ADJP NP PP ADVP; right",
    "X": "last S VP ADJP NP SBAR PP X; right",
}


def head_of(phrase: Shape, children: Shapes) -> int:
    """The place of the head among `children`."""
    if len(children) == 1:
        return 0
    searches = [*_past_auxiliaries(phrase, children)]
    searches += [row for kinds, row in _SEARCHES.items() if is_a(phrase, kinds)]
    children = [child | {"NP"} if "NP-TMP" in child else child for child in children]
    head = _search(";".join(searches), children)
    # Of two conjuncts, the first is the head.
    return head - 2 if head > 1 and "linker" in children[head - 1] else head


def _past_auxiliaries(phrase: Shape, children: Shapes) -> list[str]:
    """In `has eaten` and `is red` the second word is the head. In `there is a cat` it is `is`."""
    if not is_a(phrase, "VP SINV"):
        return []
    searches = ["first VP"] if has(children, "auxiliary") else []
    if has(children, "be"):
        if "existential" not in phrase:
            searches.append("first VP ADJP NP UCP PP WHADJP WHNP")
        elif has(children, "participial"):
            searches.append("first VP")
    return searches


def _search(searches: str, children: Shapes) -> int:
    for search in filter(None, searches.split(";")):
        way, _, wanted = search.strip().partition(" ")
        if way == "right":
            return len(children) - 1
        for kinds in [wanted] if way == "any" else wanted.split():
            if found := [n for n, child in enumerate(children) if is_a(child, kinds)]:
                return found[0 if way == "first" else -1]
    return 0
