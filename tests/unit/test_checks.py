"""Each warning appears when it should, once, and never for clean input."""

import warnings
from itertools import permutations

import pytest

import capscore
import roads
from capscore.engine import Plan, Prepared
from capscore.engine.checks import review
from shared_data import RECORDED_SETS, recorded, shared

THINGS = ["dog", "cat", "horse", "boy", "girl", "bird", "cow", "goat", "man", "woman"]


def clean(count=10):
    things = (THINGS * count)[:count]
    return [f"a {t} runs" for t in things], [[f"a {t} is running", f"the {t} runs"] for t in things]


def warnings_of(call, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*arguments, **options)
    assert {warning.category for warning in caught} <= {capscore.CapscoreWarning}
    return [str(warning.message) for warning in caught]


def only_warning(candidates, references, metrics="bleu,cider", **options):
    (message,) = warnings_of(capscore.score, candidates, references, metrics, **options)
    return message


@pytest.mark.parametrize("tokenizer", ["ptb", "whitespace"])
def test_clean_input_is_quiet(tokenizer):
    candidates, references = clean()
    candidates[0] = "a <unk> sees 3 < 4 [sic] in the u.s. , a sequel to café"
    assert not warnings_of(capscore.score, candidates, references, "cider", tokenizer=tokenizer)


@pytest.mark.parametrize("name", ["blip2", "instructblip", "puret"])
def test_coco_is_quiet(name):
    files = shared(f"data/coco/{name}.json"), shared("data/coco/references.json")
    assert not warnings_of(capscore.score, *files, "bleu,cider")


@pytest.mark.parametrize("text", ["一只狗在草地上跑。", "茶色の犬が芝生を走る", "หมาวิ่งอยู่บนสนามหญ้า"])
def test_unsegmented_text(text):
    candidates, references = [text] * 10, [[text]] * 10
    assert "--tokenizer char" in only_warning(candidates, references, "bleu")
    assert not warnings_of(capscore.score, candidates, references, "bleu", tokenizer="char")


def test_segmented_chinese_is_quiet():
    assert not warnings_of(capscore.score, ["一只 狗 在 草地 上 跑"], [["狗 在 跑"]], "bleu")


@pytest.mark.parametrize("change", ["{}.".format, str.capitalize])
def test_raw_text_under_the_whitespace_tokenizer(change):
    candidates, references = clean()
    references = [list(map(change, group)) for group in references]
    assert "already tokenized" in only_warning(candidates, references, tokenizer="whitespace")
    assert not warnings_of(capscore.score, candidates, references, "bleu")


def test_long_candidates():
    candidates, references = clean()
    candidates = [f"{text} " * 7 for text in candidates]
    assert "21 tokens and the references 4" in only_warning(candidates, references)
    assert not warnings_of(capscore.score, candidates, references, "bleu,cider-plain")


def test_llava_paragraphs():
    files = shared("data/coco/llava-long.json"), shared("data/coco/references.json")
    length, unused = warnings_of(capscore.score, *files, "cider")
    assert "length penalty" in length
    assert "4,500 of 5,000 items have references but no candidate" in unused


def test_empty_captions():
    candidates, references = clean(100)
    ids = [f"img{n}" for n in range(100)]
    emptied = dict(zip(ids, candidates, strict=True)) | {"img3": "", "img98": " ... "}
    message = only_warning(emptied, dict(zip(ids, references, strict=True)))
    assert "2 of the candidates are empty once tokenized (items 'img3', 'img98')" in message
    references[7].append("")
    assert "1 of the references is empty once tokenized (item 7)" in only_warning(
        candidates, references
    )


def test_references_without_candidates():
    candidates, references = clean(12)
    subset = dict(enumerate(candidates[:10]))
    assert "2 of 12 items have references but no" in only_warning(subset, references)
    assert not warnings_of(capscore.Scorer(references, "cider").score, {3: "a boy runs"})


def test_too_few_items_for_cider():
    assert "CIDEr is 0 for a single item" in only_warning(*clean(1))
    assert "unreliable for 9 items" in only_warning(*clean(9))
    assert not warnings_of(capscore.score, *clean(1), "bleu")


@pytest.mark.parametrize("tokenizer", ["ptb", "whitespace"])
@pytest.mark.parametrize("marker", ["<eos>", "<pad>", "</s>", "<|im_end|>", "[sep]", "endseq"])
def test_markers(marker, tokenizer):
    candidates, references = clean()
    candidates[4] += f" {marker}"
    assert f"marker {marker}," in only_warning(candidates, references, tokenizer=tokenizer)


def test_one_marker_in_a_large_set():
    candidates, references = clean(500)
    candidates[499] += "<eos>"
    assert "marker <eos>" in only_warning(candidates, references)


def test_accents_stored_apart():
    candidates, references = clean()
    candidates[2] = "a cafe\u0301"
    assert "NFC" in only_warning(candidates, references)


def test_a_scorer_warns_once():
    scorer = capscore.Scorer(clean()[1], "cider")
    assert len(warnings_of(scorer.score, {1: ""})) == 1
    assert not warnings_of(scorer.score, {2: "", 3: ""})
    assert len(warnings_of(scorer.score, {2: "a <pad>"})) == 1


def test_each_source_is_named_and_references_keep_their_own_ids():
    prepared = Prepared.of(Plan("bleu", "ptb", 1), [["a dog"], ["a cat", ""]], ["x", "y"])
    given = prepared, prepared.encode(["a", "<eos>"], ["y", "x"]), [1, 0]
    marker, empty = warnings_of(review, *given, source="system 'a'")
    assert marker.startswith("system 'a': the candidates hold")
    assert "(item 'y')" in empty
    (other,) = warnings_of(review, *given, source="system 'b'")
    assert other.startswith("system 'b'")


def test_explanations_and_dense_scores_warn_about_the_text():
    with pytest.warns(capscore.CapscoreWarning, match="--tokenizer char"):
        capscore.explain("一只狗在草地上跑", ["一只猫在草地上跑"], "rouge-l")
    ours = {"v": [{"timestamp": [0, 5], "sentence": "a dog runs <eos>"}]}
    theirs = {"v": {"timestamps": [[0, 5]], "sentences": ["a dog runs"]}}
    with pytest.warns(capscore.CapscoreWarning, match="marker <eos>"):
        capscore.score_dense(ours, theirs, "rouge-l")


def on_every_road(rows, folder, metrics="bleu,cider"):
    """The one warning that each road gives."""
    for road in (roads.records, roads.parquet, roads.shards, roads.accumulators, roads.scorer):
        (message,) = warnings_of(road, rows, folder, metrics=metrics)
        yield message


def changed(candidate=lambda n, text, group: text, group=lambda n, group: group):
    return [
        {"id": f"i{n}", "candidate": candidate(n, text, own), "references": group(n, own)}
        for n, (text, own) in enumerate(zip(*clean(40), strict=True))
    ]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (changed(group=lambda n, _: ["a dog is running"]), "CIDEr is 0 for 40 items with only 1"),
        (changed(group=lambda n, _: [f"a {THINGS[n % 4]}"]), "only 4 distinct sets"),
        (changed(lambda *_: "describe it"), "same candidate, 'describe it' (items 'i0'"),
        (changed(lambda n, _, own: own[0].upper()), "among their own references (items 'i0'"),
        (changed(group=lambda _, own: own[0].split()), "single words (items 'i0'"),
        (changed(group=lambda _, own: [" ".join(own * 3)]), "--reference-separator"),
        (changed(lambda n, text, _: "<think></think>" * (n == 33) + text), "<think>, which"),
        (changed(lambda n, text, _: text + " <unused7>" * (n == 33)), "(item 'i33')"),
        (changed(lambda n, text, _: f"{text} <unk>"), "marker <unk>"),
        (changed(lambda n, text, _: text + " swi@@ ftly" * (n == 5)), "'swi@@' (item 'i5')"),
        (changed(lambda n, text, _: text + " swi ##ftly" * (n == 5)), "subwords such as '##ftly'"),
        (changed(lambda n, text, _: text.replace(" ", " ▁")), "subwords such as '▁dog'"),
        (changed(lambda n, text, _: f"{text} ಹುಲಿ"), "ptb tokenizer deletes letters or vowel"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_that_leave_legal_input(rows, expected, tmp_path):
    assert all(expected in message for message in on_every_road(rows, tmp_path))


def test_the_order_of_the_metrics_changes_no_warning():
    candidates, references = clean()
    candidates[3:5] = "...", "<eos>"
    metrics = ["bleu-sacre", "rouge-l@whitespace", "cider", "length"]
    found = [warnings_of(capscore.score, candidates, references, m) for m in permutations(metrics)]
    assert len(found[0]) == 2
    assert all(messages == found[0] for messages in found)


def test_weights_are_not_ignored_in_silence():
    assert "weights are ignored" in only_warning(*clean(), {"bleu": 1, "cider": 2})


def test_a_table_of_another_vocabulary():
    def spelled(shift):
        return [[" ".join(str((n + k * shift) % 101) for k in range(6))] for n in range(101)]

    ours, theirs = (
        capscore.metrics.Cider(df=capscore.DocumentFrequencies.from_references(spelled(shift)))
        for shift in (1, 2)
    )
    assert not warnings_of(capscore.Scorer, spelled(1), ours)
    assert "pairs of words" in warnings_of(capscore.Scorer, spelled(1), theirs)[0]


@pytest.mark.parametrize("name", RECORDED_SETS)
def test_recorded_sets_draw_no_warning_about_their_text(name):
    candidates, references, _ = recorded(name)
    messages = warnings_of(capscore.score, candidates, references, "bleu")
    assert [one for one in messages if "but no candidate" not in one and "empty" not in one] == []
