import json
import shutil

import pytest

from shared_data import shared
from tokenizing import awkward, tokenized


def assert_same_as_java(texts):
    original = pytest.importorskip("pycocoevalcap.tokenizer.ptbtokenizer")
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    # A neutral caption after each keeps the original from looking into the next one.
    batch = {n: [{"caption": text}, {"caption": "x"}] for n, text in enumerate(texts)}
    answers = original.PTBTokenizer().tokenize(batch)
    assert [tokenized("ptb", text) for text in texts] == [answers[n][0] for n in batch]


def test_recorded_cases():
    lines = shared("spec/ptb-cases.jsonl").read_bytes().splitlines()
    cases = [json.loads(line) for line in lines]
    assert [tokenized("ptb", case["text"]) for case in cases] == [
        " ".join(case["tokens"]) for case in cases
    ]


def test_awkward_text():
    assert_same_as_java(awkward(3, 8000))


def test_every_character():
    codes = [code for code in range(0x20, 0x10400) if not 0xD800 <= code < 0xE000]
    assert_same_as_java([f"a{chr(c)}b .{chr(c)}" for c in codes if c not in (0x2028, 0x2029)])
