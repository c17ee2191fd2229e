"""SPICE's graph edits and rules on trees written by hand, in our labels and in other parsers'."""

import pytest
import spacy
from spacy.tokens import Doc

from capscore._spice.pipeline import read_docs
from spice_trees import columns, tuples_of, written


def tuples(tree, **options):
    words, tags, lemmas, heads, labels = columns(tree)
    heads = [head - 1 if head else place for place, head in enumerate(heads)]
    doc = Doc(spacy.Vocab(), words=words, tags=tags, lemmas=lemmas, heads=heads, deps=labels)
    (sentences,) = read_docs([doc], **options)
    return set(tuples_of(sentences, options["plain"]))


JAVA = {
    "verb with a particle": (
        "boys=boy/NNS/2/nsubj pick/VBP/0/ROOT up/RP/2/compound:prt wet/JJ/5/amod sand/NN/2/dobj",
        "boy; sand; sand,wet; boy,pick up,sand",
    ),
    "participle": (
        "goat/NN/0/ROOT lying=lie/VBG/1/acl in/IN/4/case hay/NN/2/nmod",
        "goat; hay; goat,lie in,hay",
    ),
    "bare verb": ("owl/NN/2/nsubj sleeps=sleep/VBZ/0/ROOT", "owl; owl,sleep"),
    "copula": (
        "cup/NN/4/nsubj is=be/VBZ/4/cop on/IN/4/case shelf/NN/0/ROOT",
        "cup; shelf; cup,on,shelf",
    ),
    "adjective of a pronoun": ("it/PRP/3/nsubj is=be/VBZ/3/cop foggy/JJ/0/ROOT", "it,foggy"),
    "sibling prepositions": (
        "cat/NN/0/ROOT out/IN/4/case of/IN/4/case bag/NN/1/nmod",
        "cat; bag; cat,out of,bag",
    ),
    "nested prepositions": (
        "cat/NN/0/ROOT next/JJ/1/amod to/TO/4/case bag/NN/2/nmod",
        "cat; bag; cat,next to,bag",
    ),
    "three prepositions": (
        "cat/NN/0/ROOT in/IN/3/case front/NN/1/nmod of/IN/5/case bag/NN/3/nmod",
        "cat; bag; front; cat,in front of,bag",
    ),
    "joined phrases": (
        "mud/NN/0/ROOT on/IN/3/case hat/NN/1/nmod and/CC/3/cc in/IN/6/case shoe/NN/3/conj",
        "mud; hat; shoe; mud,on,hat; mud,in,shoe",
    ),
    "joined prepositions": (
        "road/NN/0/ROOT to/TO/5/case and/CC/2/cc from/IN/2/conj town/NN/1/nmod",
        "road; town; road,to,town; road,from,town",
    ),
    "shared object and subject": (
        "elf/NN/2/nsubj has=have/VBZ/0/ROOT pen/NN/2/dobj and/CC/3/cc ink/NN/3/conj "
        "and/CC/2/cc writes=write/VBZ/2/conj",
        "elf; pen; ink; elf,have,pen; elf,have,ink; elf,write",
    ),
    "passive": (
        "sled/NN/3/nsubjpass is=be/VBZ/3/auxpass pulled=pull/VBN/0/ROOT by/IN/5/case dog/NN/3/nmod",
        "sled; dog; dog,pull,sled",
    ),
    "quantifier": (
        "a/DT/2/det pair/NN/0/ROOT of/IN/4/case socks=sock/NNS/2/nmod",
        "pair; sock; sock,a",
    ),
    "pronoun": (
        "boy/NN/2/nsubj flies=fly/VBZ/0/ROOT his=he/PRP$/4/nmod:poss kite/NN/2/dobj",
        "boy; kite; boy,fly,kite; boy,have,kite",
    ),
    "only the first plural object is counted": (
        "men=man/NNS/2/nsubj give/VBP/0/ROOT two/CD/4/nummod cows=cow/NNS/2/iobj "
        "six/CD/6/nummod figs=fig/NNS/2/dobj",
        "man; cow; fig; man,give,cow; man,give,fig; cow,two",
    ),
    "any `by` makes an agent": (
        "sled/NN/3/nsubjpass is=be/VBZ/3/auxpass pulled=pull/VBN/0/ROOT by/IN/6/case "
        "about/IN/6/case dogs=dog/NNS/3/nmod",
        "sled; dog; dog,pull,sled",
    ),
    "a quantifier's words are collected in its turn": (
        "lots=lot/NNS/0/ROOT of/IN/3/case pairs=pair/NNS/1/nmod of/IN/5/case socks=sock/NNS/3/nmod",
        "lot; pair; sock; sock,lot",
    ),
    "compound": ("brick/NN/2/compound wall/NN/0/ROOT", "wall,brick"),
    "pronouns stay in their sentence": (
        "boy/NN/0/ROOT his=he/PRP$/3/nmod:poss kite/NN/0/ROOT",
        "boy; kite",
    ),
}


@pytest.mark.parametrize(("tree", "expected"), JAVA.values(), ids=JAVA)
def test_java_rules(tree, expected):
    assert tuples(tree, foreign=False, plain=False) == written(expected)


@pytest.mark.parametrize(("sentence", "winner"), [(0, "under"), (1, "from"), (2, "under")])
def test_of_two_prepositions_the_later_in_javas_hash_table_wins(sentence, winner):
    empty = columns("oh/UH/0/root")
    tree = columns("cat/NN/0/root from/IN/4/case under/IN/4/case bed/NN/1/nmod")
    assert ("cat", winner, "bed") in tuples_of([*[empty] * sentence, tree])


FOREIGN = {
    "preposition": (
        "Goat/NN/2/nsubj stands=stand/VBZ/0/ROOT on/IN/2/prep top/NN/3/pobj of/IN/4/prep "
        "shed/NN/5/pobj",
        "goat; shed; goat,stand; goat,on top of,shed",
    ),
    "preposition without an object": (
        "cat/NN/0/ROOT next/RB/1/advmod to/IN/2/prep bag/NN/3/pobj",
        "cat; bag; cat,next to,bag",
    ),
    "copula and chained conjuncts": (
        "flag/NN/2/nsubj is=be/VBZ/0/ROOT red/JJ/2/acomp blue/JJ/3/conj and/CC/4/cc gold/JJ/4/conj",
        "flag; flag,red; flag,blue; flag,gold",
    ),
    "there is": (
        "there/EX/2/expl is=be/VBZ/0/ROOT jam/NN/2/attr on/IN/2/prep bread/NN/4/pobj",
        "jam; bread; jam,on,bread",
    ),
    "relative clause": (
        "cook/NN/0/ROOT who/WP/3/nsubj peels=peel/VBZ/1/relcl two/CD/5/nummod figs=fig/NNS/3/dobj",
        "cook; fig; cook,peel,fig; fig,two",
    ),
    "agent": (
        "sled/NN/0/ROOT pulled=pull/VBN/1/acl by/IN/2/agent dog/NN/3/pobj",
        "sled; dog; sled,pulled; sled,by,dog",
    ),
    "version 2": (
        "elf/NN/2/nsubj has=have/VBZ/0/root pen/NN/2/obj and/CC/5/cc ink/NN/3/conj "
        "at/IN/7/case home/NN/2/obl",
        "elf; pen; ink; home; elf,have,pen; elf,have,ink; elf,at,home",
    ),
}


@pytest.mark.parametrize(("tree", "expected"), FOREIGN.values(), ids=FOREIGN)
def test_plain_rules_on_other_labels(tree, expected):
    assert tuples(tree, foreign=True, plain=True) == written(expected)
