"""From phrase trees to heads, labels and lemmas."""

import pytest

from capscore._spice.dependencies import convert
from capscore._spice.lemmas import lemma

TREES = {
    "(NP (NN hay))": "0/root",
    "(S (NP (NP (DT a) (NN elf) (POS 's)) (NN cup)) (VP (VBZ is) (PP (IN on) (NP (NN ice)))))": (
        "2/det 4/nmod:poss 2/case 7/nsubj 7/cop 7/case 0/root"
    ),
    "(S (NP (NNS figs)) (VP (VBP are) (VP (VBN cut) (PRT (RP up)) (NP (NN today)))))": (
        "3/nsubjpass 3/auxpass 0/root 3/compound:prt 3/nmod:tmod"
    ),
    "(NP (DT a) (JJ red) (CC and) (JJ gold) (NN sled))": "5/det 5/amod 2/cc 2/conj 0/root",
    "(NP (DT a) (JJ big) (NN cup) (CC and) (NN tea) (NN pot))": (
        "3/det 3/amod 0/root 3/cc 6/compound 3/conj"
    ),
    "(NP (UCP (NN tin) (CC and) (JJ blue)) (NN roof))": "4/compound 1/cc 1/conj 0/root",
    "(NP (NP (NN mud)) (PP (IN because) (IN of) (NP (NN rain))))": "0/root 4/case 2/mwe 1/nmod",
    "(NP (NP (NN road)) (PP (TO to) (CC and) (IN from) (NP (NN town))))": (
        "0/root 5/case 2/cc 2/conj 1/nmod"
    ),
    "(NP (NP (NN cook)) (SBAR (WHNP (WP who)) (S (VP (VBZ peels) (NP (CD two) (NNS figs))))))": (
        "0/root 3/nsubj 1/acl:relcl 5/nummod 3/dobj"
    ),
    "(S (NP (NNS elves)) (VP (VBP want) (S (NP (NNS owls)) (VP (TO to) (VP (VB fly))))))": (
        "2/nsubj 0/root 2/dobj 5/dep 2/ccomp"
    ),
    "(NP (NP (NN elf)) (NP (PRP itself)))": "0/root 1/nmod:npmod",
    "(ADJP (ADJP (JJ wet)) (CC but) (RB not) (ADJP (JJ cold)))": "0/root 1/cc 1/conj 1/dep",
    "(S (NP (EX there)) (VP (VBP are) (NP (NNS owls)) (NP (NN flying))))": (
        "2/dep 0/root 2/dobj 2/nsubj"
    ),
    "(S (NP (EX there)) (VP (VBZ is) (NP (NN jam))))": "2/dep 0/root 2/nsubj",
    "(S (NP (NN owl)) (VP (VBZ flies) (PP (IN in) (NP (NN fog))) (PP (IN above))))": (
        "2/nsubj 0/root 4/case 2/nmod 4/case"
    ),
}


@pytest.mark.parametrize(("tree", "expected"), TREES.items())
def test_heads_and_labels(tree, expected):
    *_, heads, labels = convert(f"(ROOT {tree})")
    assert " ".join(f"{h}/{label}" for h, label in zip(heads, labels, strict=True)) == expected


def test_a_tree_may_be_deeper_than_pythons_stack():
    assert convert("(ROOT " + "(NP " * 5000 + "(NN hay)" + ")" * 5001)[3] == [0]


@pytest.mark.parametrize(
    "case",
    [
        "geese NNS goose",
        "aviaries NNS aviary",
        "t-shirts NNS t-shirt",
        "leaves NNS leaf",
        "leaves VBZ leave",
        "whittling VBG whittle",
        "whittling NN whittling",
        "zorbed VBD zorb",
        "their PRP$ they",
        "'s VBZ be",
        "'s POS 's",
        "-lrb- NNS -lrb-_nns",
        "小狗s NNS 小狗s",
    ],
)
def test_lemmas(case):
    word, tag, expected = case.split()
    assert lemma(word, tag) == expected
