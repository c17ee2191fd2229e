import base64
import gzip
import json
import pickle
import random
import re
import subprocess
import sys
import zlib

import pytest

import capscore
import roads
from capscore.cli import main
from capscore.metrics import Chair
from capscore.metrics.chair import words
from chair_data import need_chair
from corpora import write_lines

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

OBJECTS = {1: ["dog", "frisbee"], 2: ["pizza", "dining table"], 3: []}
CAPTIONS = {1: "A puppy, a dog and two cats.", 2: "A woman eats pizza.", 3: "A plain wall."}
REFERENCES = {1: ["A dog jumps up."], 2: ["A man has lunch.", "Some food."], 3: ["A grey wall."]}
INSTANCES = {
    "images": [{"id": id_, "file_name": f"COCO_val2014_{id_:012}.jpg"} for id_ in OBJECTS],
    "annotations": [
        {"image_id": image, "category_id": category, "iscrowd": crowd, "segmentation": [[0.5, 1]]}
        for image, category, crowd in [(1, 18, 0), (1, 18, 0), (1, 34, 1), (2, 59, 0), (2, 67, 0)]
    ],
    "categories": [
        {"id": id_, "name": name}
        for id_, name in [(18, "dog"), (34, "frisbee"), (59, "pizza"), (67, "dining table")]
    ],
}
# With the references, "cats" is the one false mention of five.
EXPECTED = {
    "CHAIRs": 1 / 3,
    "CHAIRi": 1 / 5,
    "CHAIR-Recall": 3 / 5,
    "CHAIR-Precision": 3 / 4,
    "CHAIR-F1": 2 / 3,
    "CHAIR-Length": (9 + 5 + 4) / 3,
}


@pytest.fixture(autouse=True)
def finder():
    return need_chair()


def scores(result):
    return {key: result[key] for key in EXPECTED}


def saved(path, document):
    path.write_text(json.dumps(document), "utf-8")
    return str(path)


def records():
    return [{"id": n, "caption": CAPTIONS[n], "references": REFERENCES[n]} for n in CAPTIONS]


def test_a_worked_example():
    result = capscore.score(CAPTIONS, REFERENCES, Chair(objects=OBJECTS))
    assert list(result) == ["CHAIRs", "CHAIRi"]
    assert scores(result) == EXPECTED
    assert result.per_item["CHAIRi"].tolist() == [1 / 3, 0, 0]
    assert "|CHAIR(version=lemma,nltk=" in result.signature
    assert capscore.score(CAPTIONS, metrics=Chair(OBJECTS))["CHAIRi"] == 2 / 5


@pytest.mark.parametrize("beside", [[], ["bleu"]])
@pytest.mark.parametrize("road", roads.ALL, ids=lambda road: road.__name__)
def test_every_road_reads_the_references_whatever_else_is_scored(road, beside, tmp_path):
    rows = [
        {**row, "id": 10 * copy + row["id"], "half": "ab"[copy % 2]}
        for copy in range(4)
        for row in records()
    ]
    chair = Chair({row["id"]: OBJECTS[row["id"] % 10] for row in rows})
    by = {"by": "half"} if road in roads.GROUPING else {}
    result = road(rows, tmp_path, metrics=[chair, *beside], **by)
    assert len(result.groups) == 2 * len(by)
    for one in result, *result.groups.values():
        assert scores(one) == EXPECTED


def test_references_beside_the_candidates_in_other_forms(tmp_path):
    chair, rows = Chair(OBJECTS), records()
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    two_maps = {"candidates": CAPTIONS, "references": REFERENCES}
    renamed = [{"id": n, "output": CAPTIONS[n], "captions": REFERENCES[n]} for n in CAPTIONS]
    for given in columns, renamed, saved(tmp_path / "maps.json", two_maps):
        assert scores(capscore.score(given, metrics=chair)) == EXPECTED
    assert scores(capscore.compare({"a": rows}, metrics=chair).results["a"]) == EXPECTED
    write_lines(tmp_path / "part-0.jsonl", [{"id": 1, "caption": CAPTIONS[1]}])
    write_lines(tmp_path / "part-1.jsonl", rows[1:])
    assert scores(capscore.score(tmp_path / "part-*.jsonl", metrics=chair)) == EXPECTED


def test_every_form_of_objects_gives_the_same(tmp_path):
    first = {**INSTANCES, "images": INSTANCES["images"][:1]}
    first["annotations"] = INSTANCES["annotations"][:3]
    rest = {**INSTANCES, "images": INSTANCES["images"][1:]}
    rest["annotations"] = INSTANCES["annotations"][3:]
    (tmp_path / "packed.json.gz").write_bytes(gzip.compress(json.dumps(INSTANCES).encode()))
    forms = [
        OBJECTS,
        INSTANCES,
        saved(tmp_path / "mapping.json", OBJECTS),
        saved(tmp_path / "instances.json", INSTANCES),
        tmp_path / "packed.json.gz",
        [saved(tmp_path / "train.json", first), saved(tmp_path / "val.json", rest)],
        {"1": {"Dog", "frisbee"}, 2.0: ("pizza", "dining_table"), 3: []},
    ]
    results = [capscore.score(CAPTIONS, REFERENCES, Chair(form)) for form in forms]
    assert [scores(result) for result in results] == [EXPECTED] * len(forms)
    assert len({result.signature for result in results}) == 1
    other = capscore.score(CAPTIONS, REFERENCES, Chair({**OBJECTS, 3: ["cat"]}))
    assert other.signature != results[0].signature


def test_instances_are_found_by_file_name_and_draw_a_remark_without_references():
    by_name = {f"COCO_val2014_{id_:012}.jpg": caption for id_, caption in CAPTIONS.items()}
    result = capscore.score(by_name, metrics=Chair(INSTANCES))
    assert result["CHAIRi"] == 2 / 5
    assert "without references" in result.warnings[0]
    assert capscore.score(CAPTIONS, REFERENCES, Chair(INSTANCES)).warnings == []


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ({}, "there is no image"),
        (None, "does not say what each image holds"),
        ("absent.json", "cannot read absent.json"),
        ({1: "dog"}, "not a list of names"),
        ({1: [18]}, "not a list of names"),
        ({1: ["dog"], "1": ["cat"]}, "the same id"),
        ({1: ["dog", "tree"]}, "80 categories, which lack 'tree'"),
        ([{1: ["dog"]}, {1: ["cat"]}], "image 1 has other objects"),
        ({"annotations": [{"image_id": 1, "caption": "A dog."}]}, "lacks 'category_id'"),
        ({**INSTANCES, "annotations": []}, "lacks 'category_id'"),
        ({**INSTANCES, "categories": INSTANCES["categories"][1:]}, "has no category 18"),
        ({2: ["dog"]}, r"1 of 1 images hold \(1\)"),
        ({"001": ["dog"]}, "leading zeros"),
    ],
)
def test_bad_objects(objects, message):
    with pytest.raises(capscore.InputError, match=message):
        capscore.score({1: "A dog."}, metrics=Chair(objects))


@pytest.mark.parametrize("references", ["A cat.", None, [None], [["a", "cat"]]])
def test_references_that_are_no_list_of_captions_are_refused(references):
    with pytest.raises(capscore.InputError, match=r"item 1: .*reference"):
        capscore.score({1: "A cat."}, {1: references}, Chair(OBJECTS))


def test_captions_without_ids_and_a_name_without_objects_are_refused():
    with pytest.raises(capscore.InputError, match=r"its image's id.*--id-field"):
        capscore.score(["A dog.", "A cat."], metrics=Chair(OBJECTS))
    with pytest.raises(capscore.InputError, match=r"--objects FILE.*Chair\(objects="):
        capscore.score(CAPTIONS, REFERENCES, "chair")


def test_another_language_does_not_get_the_best_score():
    german = {
        1: "Ein Hund springt mit einer Katze auf der großen Wiese herum.",
        2: "Eine Frau sitzt mit einem Mann und einem Kind auf der Terrasse.",
        3: "Ein Pferd steht mit einer Ziege auf einer staubigen Straße.",
    }
    with pytest.raises(capscore.InputError, match="candidates do not look like English"):
        capscore.score(german, REFERENCES, Chair(OBJECTS))
    assert capscore.score(german, REFERENCES, Chair(OBJECTS), allow="language")["CHAIRs"] == 0


def test_a_comparison_knows_that_lower_is_better_and_counts_every_item():
    objects = {n: ["dog"] for n in range(40)}
    wild = {n: "A dog, a cat and a cow." if n % 4 else "A wall." for n in objects}
    tame = {n: "A dog." if n % 2 else "A wall." for n in objects}
    comparison = capscore.compare({"wild": wild, "tame": tame}, metrics=Chair(objects))
    estimate = comparison["tame"]["CHAIRi"]
    assert (estimate.score, estimate.difference) == (0, -2 / 3)
    assert estimate.p < 0.01
    assert comparison.warnings == []
    assert re.search(r"tame.*bf\{0\.0", comparison.to_latex(compact=True))


def test_a_reward_is_the_share_of_false_mentions():
    reward = capscore.TextReward(REFERENCES, {Chair(OBJECTS): -1})
    reward = pickle.loads(pickle.dumps(reward))
    assert reward(["A man and a cat.", "A man and a cat.", ""], image_id=[1, 2, 3]) == [-1, -0.5, 0]
    with pytest.warns(capscore.CapscoreWarning, match="negative weight"):
        capscore.TextReward(REFERENCES, Chair(OBJECTS))


def marked(caption, part):
    return [caption[mark["start"] : mark["end"]] for mark in part["marks"]]


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("A dog and two Cats.", ["Cats"]),
        (
            'İİ 🙂 "Hot  dogs," a dog\'s teddy\nbear, a cat—or a cat.',
            ["Hot  dogs", "teddy\nbear", "cat"],
        ),
        ("``A cow'' and ''a bus'' by a baby elephant", ["cow", "bus", "baby elephant"]),
        ("", []),
    ],
)
def test_marks_are_at_the_words_as_given(caption, expected):
    explanation = capscore.explain(caption, REFERENCES, Chair(OBJECTS), item=1)
    part = explanation.to_dict()["metrics"]["CHAIR"]
    assert marked(caption, part) == expected
    assert len(part["hallucinated"]) == len(expected)


def test_the_report_has_the_marks(tmp_path):
    capscore.report({"ours": CAPTIONS}, REFERENCES, Chair(OBJECTS), output=tmp_path / "a.html")
    (block,) = re.findall(r"eJ[\w+/=]{60,}", (tmp_path / "a.html").read_text("utf-8"))
    items = json.loads(zlib.decompress(base64.b64decode(block)))
    pieces = [item[0][0].get("marks", []) for item in items]
    found = [[text for text, is_marked, _ in caption if is_marked] for caption in pieces]
    assert found == [["cats"], [], []]


def test_the_command_line(tmp_path, capsys):
    objects = ["--objects", saved(tmp_path / "instances.json", INSTANCES)]
    items = str(write_lines(tmp_path / "items.jsonl", records()))
    output = tmp_path / "scores.csv"
    assert main(["score", items, "--metrics", "chair", *objects, "--output", str(output)]) == 0
    assert re.search(r"CHAIRi +20.00", capsys.readouterr().out)
    assert output.read_text("utf-8").splitlines()[0] == "id,candidate,CHAIRs,CHAIRi"
    assert main(["explain", "A dog and two Cats.", "--id", "1", "--metrics=chair", *objects]) == 0
    assert "A dog and two [[Cats]]." in capsys.readouterr().out
    for flags, message in [
        (["--metrics", "chair"], "needs --objects"),
        (objects, "Add that to --metrics"),
        (["--metrics", "chair", "--objects", items, "--output", items], "items.jsonl"),
    ]:
        assert main(["score", items, *flags]) == 2
        assert message in capsys.readouterr().err


def test_missing_data_names_the_command(tmp_path):
    objects = saved(tmp_path / "objects.json", OBJECTS)
    command = [
        "score",
        saved(tmp_path / "a.json", CAPTIONS),
        "--metrics=chair",
        "--objects",
        objects,
    ]
    for start, remedy in [
        (
            "import nltk; nltk.data.path.clear()",
            "punkt_tab.*python -m nltk.downloader punkt_tab averaged_perceptron_tagger_eng",
        ),
        ("import sys; sys.modules['nltk'] = None", r"pip install 'capscore\[chair\]'"),
    ]:
        code = f"{start}; import capscore.cli; capscore.cli.main()"
        done = subprocess.run(
            [sys.executable, "-c", code, *command], capture_output=True, text=True
        )
        assert re.fullmatch(f"capscore: error: .*{remedy}.*\n", done.stderr)


PIECES = """a the of and is are with two dog dogs bears bearing skiing skis training trains seated
seats parking meters potted plants sports sinking sinks tied ties bowling vases men leaves dining
tables tracks blorfs 1999 well-worn 's 'cow' " '' `` ( ) , . ... ; — İ Ὀδυσσεύς can't \n \ufdd0"""


def generated(count):
    chance, pieces = random.Random(0), PIECES.split(" ")
    for _ in range(count):
        chosen = chance.choices(pieces, k=chance.randrange(25))
        yield "".join(piece + chance.choice(["", " ", " ", " ", " "]) for piece in chosen)


def test_tagging_around_a_word_gives_what_tagging_all_would(finder):
    import nltk

    lemmatize, depends_on_tag = nltk.WordNetLemmatizer().lemmatize, 0
    for caption in generated(1500):
        tokens = finder.words.tokens(caption)
        classes = ({"J": "a", "V": "v", "R": "r"}.get(t[0], "n") for _, t in nltk.pos_tag(tokens))
        plain = list(map(lemmatize, tokens, classes))
        expected = [lemma if lemma in finder.categories else "" for lemma in plain]
        assert finder.words.lemmas(tokens, finder.categories) == expected, caption
        depends_on_tag += plain != list(map(lemmatize, tokens))
    assert depends_on_tag > 500


def test_every_token_is_found_in_its_caption(finder):
    for caption in generated(1500):
        tokens = finder.words.tokens(caption)
        for token, (start, end) in zip(tokens, words.spans(caption, tokens), strict=True):
            if token.isascii() and token.isalpha():
                assert caption[start:end].lower() == token, caption
