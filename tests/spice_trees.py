"""Dependency trees for the tests of SPICE."""

from capscore._spice.graph import Graph
from capscore._spice.rules import extract


def columns(tree):
    """Words, tags, lemmas, heads and labels of tokens written `word[=lemma]/TAG/head/label`."""
    forms, tags, heads, labels = zip(*(token.split("/") for token in tree.split()), strict=True)
    words, lemmas = ([form.split("=")[side] for form in forms] for side in (0, -1))
    return words, list(tags), lemmas, list(map(int, heads)), list(labels)


def recorded_tuples(row):
    """What our rules make of a tree that the Java tool's parser made."""
    words, lemmas = ([text.lower() for text in row[key]] for key in ("words", "lemmas"))
    return tuples_of([(words, row["tags"], lemmas, row["heads"], row["labels"])])


def tuples_of(sentences, plain=False):
    return [fact for n, one in enumerate(sentences) for fact in extract(Graph(one, n), plain)]


def written(tuples):
    """The set of tuples written `dog; dog,wet; dog,in,pond`."""
    return {tuple(one.strip().split(",")) for one in tuples.split(";") if one.strip()}
