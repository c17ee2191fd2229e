import json
import pickle

import pytest

import capscore
from capscore import Accumulator, CapscoreWarning, InputError, Scorer
from capscore.engine import offered
from capscore.metrics import Cider
from corpora import assert_identical, generate

METRICS = ["bleu", "rouge-l", "cider", Cider(n=2, tokenizer="13a", name="Other")]
CANDIDATES, REFERENCES = generate(120)


@pytest.mark.parametrize("size", [1, 17, 500])
def test_batches_equal_one_call(size):
    total = Accumulator(METRICS)
    for start in range(0, 121, size):
        total.update(CANDIDATES[start : start + size], REFERENCES[start : start + size])
    assert_identical(total.compute(), capscore.score(CANDIDATES, REFERENCES, METRICS))


def test_computing_and_merging_leave_the_parts_as_they_were():
    first, second = Accumulator(METRICS), Accumulator(METRICS)
    first.update(CANDIDATES[:50], REFERENCES[:50])
    second.update(CANDIDATES[50:], REFERENCES[50:])
    before = first.compute(), second.compute()
    first.merge(second)
    assert_identical(first.compute(), capscore.score(CANDIDATES, REFERENCES, METRICS))
    assert_identical(second.compute(), before[1])
    first.reset()
    first.update(CANDIDATES[:50], REFERENCES[:50])
    assert_identical(first.compute(), before[0])


def test_ranks_merge_and_a_samplers_padding_counts_once():
    order = [*range(120), *range(6)]
    references = dict(enumerate(REFERENCES))
    ranks = [Accumulator(METRICS) for _ in range(8)]
    for rank, total in enumerate(ranks[:7]):
        for start in (0, 9):
            total.update({n: CANDIDATES[n] for n in order[rank::7][start : start + 9]}, references)
    merged, *others = pickle.loads(pickle.dumps(ranks))
    for other in others:
        merged.merge(other)
    with pytest.warns(CapscoreWarning, match="dropped 6 identical"):
        result = merged.compute()
    assert sorted(result.ids) == list(range(120))
    expected = capscore.score({n: CANDIDATES[n] for n in result.ids}, references, METRICS)
    assert_identical(result, expected)


def test_a_batch_may_be_changed_afterwards_and_a_bad_one_adds_nothing():
    candidates, references = CANDIDATES[:20], [list(group) for group in REFERENCES[:20]]
    total = Accumulator("cider")
    total.update(candidates, references)
    candidates.clear()
    references[0].clear()
    with pytest.raises(InputError, match="item 1"):
        total.update(["a", None], [["a"], ["b"]])
    assert_identical(total.compute(), capscore.score(CANDIDATES[:20], REFERENCES[:20], "cider"))


def test_misuse_is_refused():
    total = Accumulator("bleu")
    with pytest.raises(InputError, match="no items"):
        total.compute()
    total.update({7: "a dog"}, {7: ["a dog"]})
    with pytest.raises(InputError, match="some batches have ids"):
        total.update(["a dog"], [["a dog"]])
    with pytest.raises(InputError, match="same metrics and tokenizer"):
        total.merge(Accumulator("bleu", tokenizer="13a"))
    total.update({"7": "a cat"}, {7: ["a dog"]})
    with pytest.raises(InputError, match="given twice"):
        total.compute()


def test_a_scorer_pickles():
    scorer = Scorer(dict(enumerate(REFERENCES)), METRICS)
    batch = {5: ["a dog runs", "the new words"], 99: ["a cat"]}
    assert_identical(pickle.loads(pickle.dumps(scorer)).score(batch), scorer.score(batch))


@pytest.mark.parametrize(("duplicates", "kept"), [("first", "a dog"), ("last", "an owl")])
def test_differing_repeats_can_be_settled(duplicates, kept):
    references = {1: ["a dog runs"], 2: ["a cat"]}
    accumulator = capscore.Accumulator("bleu", duplicates=duplicates)
    accumulator.update({1: "a dog"}, references)
    accumulator.update({"1": "an owl", 2: "a cat"}, references)
    assert accumulator.compute() == capscore.score({1: kept, 2: "a cat"}, references, "bleu")


def test_tokenizers_of_one_name_must_agree_to_merge():
    def filled(id_, tokenizer):
        accumulator = capscore.Accumulator("bleu", tokenizer=tokenizer)
        accumulator.update({id_: "a goat"}, {id_: ["the goat"]})
        return accumulator

    first = filled(1, lambda text: text.split())
    assert first.merge(filled(2, lambda text: text.split())).compute().ids == [1, 2]
    with pytest.raises(capscore.InputError, match="different tokens"):
        first.merge(filled(3, lambda text: text.lower().split()))


def as_coco(references):
    rows = [(n, text) for n, own in references.items() for text in own]
    return {"annotations": [{"image_id": n, "caption": text} for n, text in rows]}


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize("form", ["dict", "coco", "path"])
def test_a_whole_sets_references_are_read_once_and_the_unused_counted(form, tmp_path, monkeypatch):
    plain = dict(enumerate(REFERENCES[:40]))
    (path := tmp_path / "references.json").write_text(json.dumps(as_coco(plain)))
    references = {"dict": plain, "coco": as_coco(plain), "path": path}[form]
    readings, load = [], offered.load_references
    monkeypatch.setattr(
        offered, "load_references", lambda *a, **k: readings.append(1) or load(*a, **k)
    )
    ranks = [Accumulator("cider"), Accumulator("cider")]
    for n in range(20):
        ranks[n // 10].update({n: CANDIDATES[n]}, references)
    result = ranks[0].merge(pickle.loads(pickle.dumps(ranks[1]))).compute()
    expected = capscore.score(dict(enumerate(CANDIDATES[:20])), references, "cider")
    assert_identical(result, expected)
    assert (result.unused_references, result.warnings) == (20, expected.warnings)
    assert len(readings) == (0 if form == "dict" else 2)


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
def test_references_that_change_between_batches_are_read_again(tmp_path):
    total, path = Accumulator("rouge-l"), tmp_path / "references.json"
    for n, text in enumerate(["a goat", "the grey heron"]):
        path.write_text(json.dumps(dict.fromkeys("01", text)))
        total.update({n: text}, path)
    assert total.compute()["ROUGE-L"] == 1


def test_reading_options():
    total = Accumulator("rouge-l", read=capscore.ReadOptions(reference_separator=" | "))
    total.update([{"prediction": "a goat", "references": "an owl | a goat"}])
    assert total.compute()["ROUGE-L"] == 1
