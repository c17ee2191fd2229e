"""CLIPScore on a small CLIP, against a direct use of transformers."""

import shutil

import numpy as np
import pytest

import capscore
import tiny_models
from capscore import CapscoreWarning, InputError, ResourceError
from capscore.metrics import ClipScore, RefClipScore, TextMetric
from tiny_models import scores, torch, transformers, watch

Image = pytest.importorskip("PIL.Image")

CANDIDATES = ["a dog", "Two cats.", "", "zzzzzzzzzzzz", "a red bus", "a dog", "1 2 3", "kite!"]
REFERENCES = [[f"{word} {n}" for word in ("a dog", "xx")[: 1 + n % 2]] for n in range(8)]
IDS = list(range(41, 49))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return tiny_models.clip(tmp_path_factory.mktemp("clip"))


@pytest.fixture
def model(built, tmp_path):
    """A copy, so that no test meets another's cached embeddings."""
    return str(shutil.copytree(built, tmp_path / "tiny"))


@pytest.fixture
def paths(tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "pictures").mkdir()
    paths = [tmp_path / "pictures" / f"COCO_val2014_{id_:012}.png" for id_ in IDS]
    for path, mode in zip(paths, ["RGB", "L", "RGBA", "P"] * 2, strict=True):
        patches = Image.fromarray(rng.integers(0, 256, (2, 2, 3), dtype=np.uint8))
        patches.resize(rng.integers(20, 90, 2).tolist()).convert(mode).save(path)
    return paths


def directly(model, path, candidate, references):
    """The paper's equations: the cosine with the picture, CLIPScore and RefCLIPScore."""
    texts = [f"A photo depicts {text}" for text in (candidate, *references)]
    inputs = transformers.CLIPProcessor.from_pretrained(model)(
        text=texts, images=Image.open(path), padding=True, truncation=True, return_tensors="pt"
    )
    with torch.no_grad():
        output = transformers.CLIPModel.from_pretrained(model)(**inputs)
    cosine = float(output.image_embeds[0] @ output.text_embeds[0])
    score = 2.5 * max(cosine, 0)
    closest = max(0, *(output.text_embeds[1:] @ output.text_embeds[0]).tolist())
    return cosine, score, 2 / (1 / score + 1 / closest) if score and closest else 0


def test_the_papers_equations_from_one_pass_over_the_pictures(model, paths):
    items = zip(paths, CANDIDATES, REFERENCES, strict=True)
    cosines, *expected = zip(*(directly(model, *item) for item in items), strict=True)
    assert min(cosines) > 0
    assert np.ptp(cosines) > 0.05
    metrics = [kind(model, images=paths[0].parent) for kind in (ClipScore, RefClipScore)]
    pictures, texts = watch(metrics[0], "embed_pictures"), watch(metrics[0], "embed_texts")
    for metric, values in zip(metrics, expected, strict=True):
        found = scores(metric, CANDIDATES, REFERENCES, ids=IDS)
        assert found[metric.name] == pytest.approx(values, abs=1e-5)
    assert metrics[0]._load() is metrics[1]._load()
    assert [len(run) for run in pictures] == [8]
    assert [len(run) for run in texts] == [7, 12]


def test_a_negative_cosine_scores_0(tmp_path, paths):
    model = tiny_models.clip(tmp_path, sign=-1)
    assert directly(model, paths[0], "a dog", ["a dog"])[0] < 0
    for metric in (ClipScore(model), RefClipScore(model)):
        assert list(scores(metric, ["a dog"], [["a dog"]], image=paths[:1])[metric.name]) == [0]


@pytest.mark.parametrize(
    "form",
    [
        str,
        lambda path: path,
        lambda path: path.read_bytes(),
        Image.open,
        lambda path: {"bytes": path.read_bytes(), "path": "elsewhere.png"},
        lambda path: {"bytes": None, "path": str(path)},
    ],
)
def test_a_column_of_any_form_gives_the_folders_scores(model, paths, form):
    expected = scores(ClipScore(model, images=paths[0].parent), CANDIDATES, ids=IDS)["CLIPScore"]
    found = scores(ClipScore(model), CANDIDATES, image=list(map(form, paths)))["CLIPScore"]
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_column_of_file_names_in_a_folder(model, paths):
    metric = ClipScore(model, images=paths[0].parent, column="file")
    found = scores(metric, CANDIDATES, file=[path.name for path in paths])
    assert found == scores(ClipScore(model), CANDIDATES, image=paths)


def test_a_repeated_picture_is_embedded_once_and_a_changed_one_again(model, paths):
    metric = ClipScore(model)
    runs = watch(metric, "embed_pictures")
    scores(metric, ["a", "b"], image=[paths[0], str(paths[0])])
    scores(metric, ["a", "b"], image=[Image.open(paths[1]), Image.open(paths[1])])
    shutil.copy(paths[2], paths[0])
    scores(metric, ["a"], image=[paths[0]])
    assert [len(run) for run in runs] == [1, 1, 1]


def test_a_photo_stored_on_its_side_is_turned_upright(model, paths):
    upright, exif = Image.open(paths[0]), Image.Exif()
    exif[0x0112] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(paths[1], exif=exif)
    metric = ClipScore(model)
    scores(metric, ["a", "a"], image=paths[:2])
    first, second = (array for key, array in metric._load().cache.items() if key[0] != "A")
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_long_text_is_cut_with_a_warning(model, paths):
    captions = ["a long caption " * n for n in range(5, 13)]
    expected = [directly(model, p, c, ["a"])[1] for p, c in zip(paths, captions, strict=True)]
    with pytest.warns(CapscoreWarning, match="CLIPScore reads only the first 77 tokens"):
        found = scores(ClipScore(model), captions, image=paths)
    assert found["CLIPScore"] == pytest.approx(expected, abs=1e-5)


def test_missing_pictures_are_reported_before_any_is_embedded(model, paths):
    paths[5].unlink()
    paths[7].unlink()
    metric = ClipScore(model, images=paths[0].parent, batch_size=1)
    runs = watch(metric, "embed_pictures")
    with pytest.raises(InputError, match="2 of 8 items, the first being 46, have no picture in"):
        scores(metric, CANDIDATES, ids=IDS)
    with pytest.raises(InputError, match=r"2 of 8 items, the first being 5 .*46\.png"):
        scores(ClipScore(model, batch_size=1), CANDIDATES, image=paths)
    assert runs == []


def test_a_missing_picture_is_reported_before_another_metric_works(model, paths):
    class Slow(TextMetric):
        needs_references = False

        def score_batch(self, batch):
            pytest.fail("a metric ran before the pictures were found")

    with pytest.raises(InputError, match="the first being 99"):
        capscore.score({99: "a dog"}, metrics=[Slow(), ClipScore(model, images=paths[0].parent)])


@pytest.mark.filterwarnings("error::capscore.CapscoreWarning")
def test_an_item_with_a_folders_picture_depends_on_no_other(model, paths):
    metric = ClipScore(model, images=paths[0].parent)
    candidates = {41: "a dog", 42: "a cat", 43: "a red bus"}
    whole = capscore.score(candidates, metrics=metric, by={41: "x", 42: "y", 43: "y"})
    assert "documents" not in whole.signature
    scorer = capscore.Scorer({41: ["a wet dog"], 99: ["no picture"]}, metric)
    alone = scorer.score({41: "a dog"})["CLIPScore"]
    assert alone == pytest.approx(whole.groups["x"]["CLIPScore"], abs=1e-5)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: b"<html>", "cannot read the picture of item 1"),
        (lambda path: path.read_bytes()[:200], "cannot read the picture of item 1.*truncated"),
        (lambda path: None, "the first being 1 .*no picture"),
        (lambda path: [[0]], "item 1 is of type list"),
    ],
)
def test_what_is_no_picture(model, paths, spoil, message):
    with pytest.raises(InputError, match=message):
        scores(ClipScore(model), ["a", "b"], image=[paths[1], spoil(paths[0])])


def test_a_model_of_another_kind(tmp_path):
    with pytest.raises(ResourceError, match="a roberta model, not a CLIP"):
        ClipScore(tiny_models.roberta(tmp_path)).check()
