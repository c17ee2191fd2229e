"""Learn the tables of word endings that give the Java tool's lemmas, from its answers alone."""

import argparse
import gzip
import json
import os
import subprocess
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from capscore._spice.lemmas import NO_CHANGE, START, TABLES, Edit, is_plain, look_up


def inflections(word: str) -> Iterator[str]:
    """Every regular form that the word could have, whatever its part of speech."""
    yield from (word + ending for ending in ("", "s", "es", "ed", "ing"))
    if word.endswith("y"):
        yield from (word[:-1] + ending for ending in ("ies", "ied"))
    elif word.endswith("e"):
        yield from (word[:-1] + ending for ending in ("ed", "ing"))
    elif word[-1] not in "aiou":
        yield from (word + word[-1] + ending for ending in ("ed", "ing"))


def collect(library: Path, parses: Path) -> list[str]:
    with zipfile.ZipFile(library / "Meteor-1.5.jar") as jar:
        listed = jar.read("synonym/english.synsets").decode().splitlines()[::2]
        words = set(jar.read("synonym/english.exceptions").decode().split())
    words.update(form for word in listed for form in inflections(word))
    with gzip.open(parses) as lines:
        words.update(word.lower() for line in lines for word in json.loads(line)["words"])
    return sorted(word for word in words if "_" not in word and not word.endswith("-"))


def ask_java(library: Path, words: list[str]) -> list[list[str]]:
    source = Path(__file__).with_name("Lemmas.java")
    with tempfile.TemporaryDirectory() as classes:
        path = ["-cp", f"{classes}{os.pathsep}{library / 'stanford-corenlp-3.6.0.jar'}"]
        subprocess.run(["javac", "-implicit:none", *path, "-d", classes, source], check=True)
        answers = subprocess.check_output(
            ["java", *path, "Lemmas"], input="\n".join(words), encoding="utf-8"
        )
    return [line.split("\t") for line in answers.lower().splitlines()]


def edit_between(word: str, lemma: str) -> Edit:
    shared = len(os.path.commonprefix([word, lemma]))  # noqa: RUF071
    return len(word) - shared, lemma[shared:]


def endings(ending: str, edits: dict[str, Edit], inherited: Edit) -> Iterator[tuple[str, Edit]]:
    """The entries that the words with this ending need, beyond the edit of a shorter one."""
    counts = Counter(edits.values())
    fitting = [edit for edit, _ in counts.most_common() if edit[0] <= len(ending)]
    if fitting and counts[fitting[0]] > counts[inherited]:
        inherited = fitting[0]
        yield ending, inherited
    if counts[inherited] < len(edits):
        longer: defaultdict[str, dict[str, Edit]] = defaultdict(dict)
        for word, edit in edits.items():
            longer[word[-len(ending) - 1 :]][word] = edit
        for key, group in longer.items():
            yield from endings(key, group, inherited)


def learn(lemmas: dict[str, str]) -> dict[str, Edit]:
    edits = {word: edit_between(word, lemma) for word, lemma in lemmas.items()}
    plain = {START + word: edit for word, edit in edits.items() if is_plain(word)}
    table = dict(endings("", plain, NO_CHANGE))
    wrong = [word for word, lemma in lemmas.items() if look_up(word, table) != lemma]
    return table | {START + word: edits[word] for word in wrong}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="pycocoevalcap's spice/lib, with CoreNLP in it")
    parser.add_argument("parses", type=Path, help="stanford-parses.jsonl.gz")
    args = parser.parse_args()
    words = collect(args.library, args.parses)
    answers = ask_java(args.library, words)
    lines = ["table\tcut\tadd\tendings\n"]
    for column, kind in enumerate(("noun", "verb")):
        table = learn({word: pair[column] for word, pair in zip(words, answers, strict=True)})
        by_edit = defaultdict(list)
        for ending, edit in sorted(table.items()):
            by_edit[edit].append(ending)
        for (cut, added), group in sorted(by_edit.items()):
            lines.append(f"{kind}\t{cut}\t{added}\t{' '.join(group)}\n")
        print(f"{kind}: {len(table):,} entries for {len(words):,} words")
    TABLES.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
