"""Input in which one side, field or id could silently be taken for another."""

import pytest

import capscore
from capscore import InputError, ReadOptions
from capscore.readers import load_references
from layout_samples import write
from reading import load_items

pytestmark = pytest.mark.filterwarnings("error")

REFERENCES = {"1": ["a dog runs"], "2": ["a cat sits"]}
TWO_COLUMNS = "image_id,caption,{}\n1,a dog runs,a pup\n2,a cat sits,a kitten\n"


@pytest.mark.parametrize("option", ["id_field", "caption_field"])
def test_every_entry_point_refuses_a_misspelled_field(tmp_path, option):
    path = write(tmp_path, "out.csv", TWO_COLUMNS.format("ours"))
    settings = {"metrics": "rouge-l", "read": ReadOptions(**{option: "our"})}
    for call in (
        lambda: capscore.Scorer(REFERENCES, **settings).score(path),
        lambda: capscore.compare([path], REFERENCES, **settings),
        lambda: capscore.report([path], REFERENCES, output=tmp_path / "r.html", **settings),
        lambda: capscore.explain("a dog", path, item=1, **settings),
    ):
        with pytest.raises(InputError, match="'our', but there is no such field"):
            call()


def test_one_of_the_compared_systems_with_the_field_is_enough(tmp_path):
    path = write(tmp_path, "out.csv", TWO_COLUMNS.format("ours"))
    systems = {"old": {1: "a dog runs", 2: "a cat sits"}, "new": path}
    read = ReadOptions(caption_field="ours")
    with pytest.warns(capscore.CapscoreWarning, match="fewer than 10"):
        comparison = capscore.compare(systems, REFERENCES, "rouge-l", resamples=200, read=read)
    assert comparison["new"]["ROUGE-L"].difference < 0


def test_every_named_reference_field_must_exist(tmp_path):
    path = write(tmp_path, "both.csv", "id,pred,anna,ben\n1,a b,c d,e f\n")
    found = load_items(path, None, ReadOptions(reference_field=("anna", "ben")))
    assert found.references == [["c d", "e f"]]
    with pytest.raises(InputError, match="'benn', but there is no such field"):
        load_items(path, None, ReadOptions(reference_field=("anna", "benn")))


@pytest.mark.parametrize("field", ["blipPrediction", "my output"])
def test_caption_is_not_taken_for_the_candidate_beside_a_likelier_field(tmp_path, field):
    path = write(tmp_path, "out.csv", TWO_COLUMNS.format(field))
    with pytest.raises(InputError, match=f"any of 'caption', '{field}'"):
        load_items(path, REFERENCES)
    found = load_items(path, path, ReadOptions(caption_field=field))
    assert (found.candidates[0], found.references[0]) == ("a pup", ["a dog runs"])


def test_caption_is_not_taken_for_the_references_beside_a_likelier_field(tmp_path):
    with pytest.raises(InputError, match="any of 'caption', 'alt_gt'"):
        load_references(write(tmp_path, "a.csv", TWO_COLUMNS.format("alt_gt")))
    unrelated = write(tmp_path, "a.csv", TWO_COLUMNS.format("reference_path"))
    assert load_references(unrelated).captions[0] == ["a dog runs"]


@pytest.mark.parametrize("ours", ["predictions", "results"])
@pytest.mark.parametrize("theirs", ["annotations", "references"])
@pytest.mark.parametrize("human", [[{"image_id": 1, "caption": "human"}], {"1": ["human"]}])
def test_each_side_of_a_document_with_both(tmp_path, ours, theirs, human):
    path = write(tmp_path, "a.json", {theirs: human, ours: [{"image_id": 1, "caption": "model"}]})
    found = load_items(path, path)
    assert (found.candidates, found.references) == (["model"], [["human"]])


def test_a_repeated_key_in_one_side_of_a_document_hides_nothing(tmp_path):
    text = '{"predictions": [{"id": 1, "caption": "a"}], "references": {"1": ["b"], "1": ["c"]}}'
    with pytest.raises(InputError, match="the same id"):
        load_references(write(tmp_path, "a.json", text))


def test_joined_files_keep_every_id(tmp_path):
    def karpathy(name, *images):
        rows = [{"imgid": n, "cocoid": coco, "sentences": [{"raw": t}]} for n, coco, t in images]
        return write(tmp_path, name, {"images": rows})

    first = karpathy("a.json", (0, 1, "one"), (1, 5, "five"))
    agreeing = [first, karpathy("b.json", (2, 7, "seven"), (0, 1, "more"))]
    candidates = [{"cocoid": 1, "caption": "a"}]
    assert load_items(candidates, agreeing).references == [["one", "more"]]
    renumbered = [first, karpathy("c.json", (0, 7, "seven"))]
    with pytest.raises(InputError, match=r"identified by 'cocoid' .* or 'imgid'"):
        load_items(candidates, renumbered)
    assert load_items(candidates, renumbered, ReadOptions(id_field="cocoid")).references == [
        ["one"]
    ]


def test_ordinals_that_start_every_line_are_words(tmp_path):
    found = load_references(write(tmp_path, "a.txt", "2nd from left\n3rd girl\n"))
    assert found.captions == [["2nd from left"], ["3rd girl"]]


def test_one_column_beside_an_unnamed_index(tmp_path):
    found = load_items(write(tmp_path, "a.csv", ",caption\n2,cat\n1,dog\n"), REFERENCES)
    assert (found.candidates, found.references) == (
        ["cat", "dog"],
        [["a cat sits"], ["a dog runs"]],
    )


def test_concatenated_tables_whose_columns_differ_in_order(tmp_path):
    path = write(tmp_path, "a.csv", "id,pred,ref\n1,a,b\nid,ref,pred\n2,c,d\n")
    with pytest.raises(InputError, match="line 3 repeats the header in another order"):
        load_items(path, None)


def test_duplicates_chooses_among_candidates_in_memory():
    found = load_items({"1": ["a", "b"]}, REFERENCES, ReadOptions(duplicates="last"))
    assert found.candidates == ["b"]


def test_numbers_that_the_file_names_contradict_pair_nothing():
    candidates = [
        {"image_id": 0, "image": "cat.jpg", "caption": "a cat"},
        {"image_id": 1, "image": "dog.jpg", "caption": "a dog"},
    ]
    references = [
        {"image_id": 0, "file_name": "dog.jpg", "caption": "a dog runs"},
        {"image_id": 1, "file_name": "cat.jpg", "caption": "a cat sits"},
    ]
    with pytest.raises(InputError, match="pair different items"):
        load_items(candidates, references)
    found = load_items(candidates, references, ReadOptions(id_field=("image", "file_name")))
    assert found.references == [["a cat sits"], ["a dog runs"]]


def folder_of(path, captions):
    for name, caption in captions.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(f"{caption}\n", "utf-8")
    return path


def test_rows_that_were_sorted_into_folders_pair_in_no_order(tmp_path):
    guesses = {"scene=in/0.txt": "a cat", "scene=out/0.txt": "a dog"}
    candidates = folder_of(tmp_path / "lr=0.1" / "ours", guesses)
    with pytest.raises(InputError, match="'scene=in', which loses their order"):
        load_items(candidates, [["a dog runs"], ["a cat sits"]])
    in_step = [["a cat sits"], ["a dog runs"]]
    assert load_items(candidates, in_step, ReadOptions(id_field="#")).references == in_step
    alike = folder_of(tmp_path / "theirs", dict(zip(guesses, ["one cat", "the dog"], strict=True)))
    assert load_items(candidates, alike).references == [["one cat"], ["the dog"]]
    ranks = folder_of(tmp_path / "ranks", {"rank=0/a.txt": "a cat", "rank=1/a.txt": "a dog"})
    assert load_items(ranks, in_step).references == in_step


def test_folders_that_each_lack_another_file_pair_nothing(tmp_path):
    candidates = folder_of(tmp_path / "ours", {"1.txt": "a cat", "2.txt": "a dog"})
    references = folder_of(tmp_path / "theirs", {"2.txt": "one dog", "3.txt": "the cow"})
    with pytest.raises(InputError, match="only the first has '1' and only the second '3'"):
        load_items(candidates, references)


def test_files_of_listed_candidates_pair_in_order(tmp_path):
    lists = [["a dog runs", "a dog"], ["a cat", "a cat sits"]]
    references = write(tmp_path, "references.json", list(REFERENCES.values()))
    scorer = capscore.Scorer(references, "rouge-l")
    expected = capscore.Scorer(list(REFERENCES.values()), "rouge-l").score(lists)
    found = scorer.score(write(tmp_path, "a.json", lists))
    assert list(found.per_item["ROUGE-L"]) == list(expected.per_item["ROUGE-L"])
    with pytest.raises(InputError, match="paired in order"):
        scorer.score(write(tmp_path, "a.json", lists[:1]))
