"""The neural metrics where their extra is not installed."""

import subprocess
import sys

import pytest

from capscore import InputError, ResourceError
from capscore.metrics import BertScore, ClipScore, RefClipScore, Sbert
from capscore.metrics.neural.pictures import StrictFolder, find_sources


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


def found(folder, files, name):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    return sorted(path.relative_to(folder).as_posix() for path in StrictFolder(folder).find(name))


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (["val/COCO_val2014_000000000042.jpg", "dog_42.jpg"], "42"),
        (["000000000042.jpg", "420.jpg"], "42"),
        (["42.png", "0042.png", "old/42.png"], "42"),
        (["coco/val/001.jpg", "coco/train/001.jpg"], "val/001.jpg"),
        (["val/001.jpg", "train/001.jpg", "001.jpg"], "C:\\data\\val\\001.jpg"),
        (["val/001.png", "001.jpg"], "./val/001.jpg"),
        (["001.jpg"], "/elsewhere/001.jpg"),
        (["a.png", "a.jpg"], "a.png"),
        (["b/1.jpg", "a/1.jpg"], "b/1"),
        (["v1.2.jpg", "v1.jpg"], "v1.2"),
    ],
)
def test_the_picture_that_is_scored(tmp_path, files, name):
    assert found(tmp_path, files, name) == files[:1]


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("train/001.jpg", "val/001.jpg"),
        ("train/001.jpg", "val/001.png"),
        ("interval/001.jpg", "val/001.jpg"),
        ("001.jpg", "val/1.jpg"),
        ("dog_7.jpg", "7"),
        ("dog_7.jpg", "7.jpg"),
        ("1.jpg", "scene/1"),
    ],
)
def test_a_picture_of_another_name_is_not_scored(tmp_path, file, name):
    assert found(tmp_path, [file], name) == []


@pytest.mark.parametrize(
    "files", [["a/7.jpg", "b/7.jpg"], ["7.jpg", "7.png"], ["07.jpg", "COCO_val2014_07.jpg"]]
)
def test_two_pictures_that_fit_are_an_error(tmp_path, files):
    assert found(tmp_path, files, "7") == files
    with pytest.raises(InputError, match=r"item 7 could have the picture .*7\.jpg or .*7\."):
        find_sources([7], ["7"], StrictFolder(tmp_path))
