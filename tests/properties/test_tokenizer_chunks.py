import pytest

from capscore.tokenizers import NAMES, resolve
from capscore.tokenizers.ptb import scanner
from tokenizing import awkward, tokenized


@pytest.mark.parametrize("name", [n for n in NAMES if resolve(n).chunks and resolve(n).captions])
def test_chunk_by_chunk_equals_the_whole_caption(name):
    texts = awkward(1, 4000)
    assert [tokenized(name, text) for text in texts] == resolve(name).captions(texts)


def test_skipping_barren_stretches_changes_nothing(monkeypatch):
    texts = awkward(2, 4000)
    expected = [scanner.scan(text) for text in texts]
    monkeypatch.setattr(scanner, "_SHORT", 0)
    assert [scanner.scan(text) for text in texts] == expected
