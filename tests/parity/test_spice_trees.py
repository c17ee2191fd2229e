"""The chart parser against Java's trees, and its fast form against its plain one."""

import gzip
import json
import os
import random
import re
import signal
import threading
import time

import pytest

from capscore import resources
from capscore._native import Grammar
from capscore.errors import InputError, ResourceError
from shared_data import shared
from tiny_data import real_grammar

WORDS = """a the two man dog dogs giraffe frisbee Zorblax UNK colours monday is are has sits riding
parked red very and or of on with to that who whose not 's 3 4x4 t-shirt , . : `` '' -LRB- -RRB- %
$ .$. é 犬"""


@pytest.fixture
def grammar():
    real_grammar()
    return resources.grammar()


@pytest.mark.parametrize("name", ["trees", "dependencies"])
def test_trees_equal_javas(name, grammar):
    with gzip.open(shared(f"data/spice/stanford-{name}.jsonl.gz")) as lines:
        trees = [tree for line in lines for tree in json.loads(line)["tree"]]
    sentences = [re.findall(r" ([^ ()]+)\)", tree) for tree in trees]
    assert len(trees) > 4000
    assert grammar.parse(sentences, 2) == trees


def test_the_fast_parser_gives_the_plain_trees(grammar):
    draw, words = random.Random(14), WORDS.split()
    sentences = [draw.choices(words, k=draw.randint(1, 9)) for _ in range(120)]
    # Two have no parse with their usual tags, and the last is full of ties.
    sentences += [["who", "whom", "whose"], ["%", "%"], draw.choices(words, k=27), ["dog"] * 26]
    assert grammar.parse(sentences, 2) == grammar.parse(sentences, 2, plain=True)


def test_a_tree_depends_on_neither_its_batch_nor_the_threads(grammar):
    text = "a man in a red hat throws a frisbee to the dog that sits near two cars and " * 4
    sentences = [text.split()[:length] for length in (70, 1, 9, 12, 12, 30)]
    assert grammar.parse(sentences, 3) == [grammar.parse([one], 1)[0] for one in sentences]


@pytest.mark.parametrize("length", [0, Grammar.MAX_TOKENS + 1])
def test_empty_and_overlong_sentences_are_refused(length, grammar):
    with pytest.raises(InputError, match=f"Sentence 1 has {length} tokens"):
        grammar.parse([["dog"], ["dog"] * length], 1)


@pytest.mark.usefixtures("grammar")
def test_a_damaged_compiled_grammar_is_refused():
    whole = resources.grammar_path().read_bytes()
    flipped = whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]
    for damaged in (b"", whole[:12], whole[:-1], flipped, whole[:8] + b"\xff" + whole[9:]):
        with pytest.raises(ResourceError):
            Grammar(damaged)


@pytest.mark.skipif(os.name == "nt", reason="sends itself a POSIX signal")
def test_ctrl_c_stops_long_sentences(grammar):
    start = time.monotonic()
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        grammar.parse([["dog"] * Grammar.MAX_TOKENS] * 100, 2)
    # Left alone, this takes many minutes.
    assert time.monotonic() - start < 30
