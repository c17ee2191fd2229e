"""The neural metrics where their extra is not installed."""

import subprocess
import sys

import pytest

from capscore import InputError, ResourceError
from capscore.metrics import BertScore, ClipScore, RefClipScore, Sbert


def test_making_one_imports_nothing_of_the_extra():
    program = """
import pickle, sys
from capscore.metrics import BertScore, ClipScore, RefClipScore, Sbert
pickle.loads(pickle.dumps([BertScore(), ClipScore(), RefClipScore(), Sbert()]))
heavy = {"PIL", "huggingface_hub", "sentence_transformers", "torch", "transformers"}
assert not heavy & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("kind", [BertScore, ClipScore, RefClipScore, Sbert])
def test_the_error_names_the_extra(kind, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ResourceError, match=r"need torch.*pip install 'capscore\[neural\]'"):
        kind().check()


def test_only_known_models_have_a_default_layer():
    assert BertScore().layer == BertScore("FacebookAI/roberta-large").layer == 17
    with pytest.raises(InputError, match="give layer="):
        BertScore("my-own/model")


@pytest.mark.parametrize(
    "text", ["", "LAYER,P,R,F\n3,.8,.8,.8", "LAYER,P,R,F\n17,.8", "LAYER,P,R,F\n17,83,83,83"]
)
def test_a_file_that_has_no_baseline(tmp_path, text):
    (tmp_path / "b.tsv").write_text(text)
    with pytest.raises(InputError, match=r"b\.tsv has no baseline for layer 17"):
        BertScore(baseline=tmp_path / "b.tsv")


def test_options_are_checked_at_once(tmp_path):
    with pytest.raises(InputError, match="cannot read the baseline"):
        BertScore(baseline=tmp_path / "absent")
    with pytest.raises(InputError, match="absent is not a folder"):
        ClipScore(images=tmp_path / "absent")
    with pytest.raises(InputError, match="batch_size"):
        Sbert(batch_size=0)
