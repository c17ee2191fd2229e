"""Lemmas as Stanford CoreNLP 3.6.0 gives them, from tables that `training/lemmas.py` learned."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

TABLES = Path(__file__).with_name("lemmas.tsv")
# Stands for the start of the word in an ending.
START = "^"

# Cut so many letters, then add a string.
Edit = tuple[int, str]
NO_CHANGE: Edit = (0, "")

is_plain = re.compile(r"[a-z0-9']*").fullmatch

# Tags, a lemma, and the words that have it.
_IRREGULAR = (
    ("PRP PRP$", "she", "her"),
    ("PRP PRP$", "he", "him his"),
    ("PRP PRP$", "i", "me"),
    ("PRP PRP$", "we", "our us"),
    ("PRP PRP$", "they", "their them"),
    ("PRP PRP$", "you", "your"),
    ("DT", "a", "an"),
    ("RB", "not", "n't n"),
    ("MD", "would", "'d d"),
    ("MD", "will", "'ll ll wo wilt"),
    ("MD", "can", "ca"),
    ("MD", "shall", "sha"),
    ("VBZ", "be", "'s s"),
    ("VBD", "have", "'d"),
)
_FIXED = {
    (word, tag): base
    for tags, base, words in _IRREGULAR
    for tag in tags.split()
    for word in words.split()
}


def lemma(word: str, tag: str) -> str:
    """The lemma of a lower-case word."""
    if fixed := _FIXED.get((word, tag)):
        return fixed
    if tag != "NNS" and not tag.startswith("VB"):
        return word
    if word.endswith("-"):
        return f"{word}_{tag.lower()}"
    return look_up(word, _tables()["noun" if tag == "NNS" else "verb"])


def look_up(word: str, table: Mapping[str, Edit]) -> str:
    """Apply the edit of the whole word, or else that of the longest ending of its last part."""
    edit = table.get(START + word)
    if edit is None and is_plain(part := word.rpartition("-")[2]):
        part = START + part
        edit = next(filter(None, (table.get(part[n:]) for n in range(len(part)))), None)
    cut, added = edit or NO_CHANGE
    return word[: len(word) - cut] + added


@cache
def _tables() -> dict[str, dict[str, Edit]]:
    tables: dict[str, dict[str, Edit]] = {"noun": {}, "verb": {}}
    for line in TABLES.read_text(encoding="utf-8").splitlines()[1:]:
        kind, cut, added, endings = line.split("\t")
        tables[kind].update(dict.fromkeys(endings.split(" "), (int(cut), added)))
    return tables
