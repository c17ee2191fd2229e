"""The neural metrics on every road, in a comparison and on the command line."""

import json

import numpy as np
import pytest

import capscore
import roads
import tiny_models
from capscore.cli import main
from capscore.metrics import BertScore, ClipScore, RefClipScore, Sbert
from corpora import write_lines

Image = pytest.importorskip("PIL.Image")
pytest.importorskip("sentence_transformers")

ROWS = [
    {"id": n, "caption": "a dog " * n, "references": [f"{n} dogs", "a cat"][:n]}
    for n in range(1, 8)
]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    text, clip, images = map(tmp_path_factory.mktemp, ["text", "clip", "images"])
    for row in ROWS:
        Image.new("RGB", (40, 30), (30 * row["id"], 0, 99)).save(images / f"{row['id']}.jpg")
    return tiny_models.roberta(text), tiny_models.clip(clip), images


@pytest.fixture(scope="module")
def metrics(folders):
    text, clip, images = folders
    seeing = [kind(clip, images=images) for kind in (ClipScore, RefClipScore)]
    return [BertScore(text, layer=2, idf=True), Sbert(text), *seeing]


@pytest.mark.parametrize("road", roads.ALL)
def test_every_road(road, metrics, tmp_path):
    expected = capscore.score(ROWS, metrics=metrics)
    assert list(expected) == ["BERTScore", "SBERT", "CLIPScore", "RefCLIPScore"]
    assert list(expected.details) == ["BERTScore-P", "BERTScore-R"]
    for metric in metrics:
        metric._load().cache.clear()
    found = road(ROWS, tmp_path, metrics=metrics)
    assert found.signature == expected.signature
    assert metrics[0].settings()["revision"] in found.signature
    for key, values in expected.per_item.items():
        np.testing.assert_allclose(found.per_item[key], values, rtol=0, atol=1e-5)


def test_a_comparison_embeds_references_once(folders):
    metric = BertScore(folders[0], layer=1)
    runs = tiny_models.watch(metric, "embed_texts")
    systems = {name: [f"{name} {row['id']}" for row in ROWS] for name in ("x", "y", "z")}
    comparison = capscore.compare(systems, [row["references"] for row in ROWS], metric)
    assert sum(map(len, runs)) == 3 * 7 + 8
    assert 0 < comparison["y"]["BERTScore"].p <= 1


def test_the_command_line_takes_a_folder_of_pictures(
    folders, metrics, tmp_path, monkeypatch, capsys
):
    (tmp_path / "openai").mkdir()
    (tmp_path / "openai/clip-vit-base-patch32").symlink_to(folders[1])
    monkeypatch.chdir(tmp_path)
    options = ["--metrics", "clipscore,refclipscore", "--images", str(folders[2]), "--json"]
    main(["score", str(write_lines(tmp_path / "items.jsonl", ROWS)), *options])
    printed = json.loads(capsys.readouterr().out)["scores"]
    assert printed == pytest.approx(dict(capscore.score(ROWS, metrics=metrics[2:])), abs=1e-5)
