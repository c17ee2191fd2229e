"""Each remark appears when it should, once, and never for clean input."""

import html
import warnings
from itertools import permutations

import pytest

import capscore
import roads
from shared_data import RECORDED_SETS, recorded, shared

THINGS = ["dog", "cat", "horse", "boy", "girl", "bird", "cow", "goat", "man", "woman"]


def clean(count=10):
    things = (THINGS * count)[:count]
    return [f"a {t} runs" for t in things], [[f"a {t} is running", f"the {t} runs"] for t in things]


def warnings_of(call, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call(*arguments, **options)
    assert {warning.category for warning in caught} <= {capscore.CapscoreWarning}
    messages = [str(warning.message) for warning in caught]
    assert set(messages) <= set(getattr(result, "warnings", messages))
    return messages


def only_warning(candidates, references, metrics="bleu,cider", **options):
    (message,) = warnings_of(capscore.score, candidates, references, metrics, **options)
    return message


@pytest.mark.parametrize("tokenizer", ["ptb", "whitespace", "verbatim"])
def test_clean_input_is_quiet(tokenizer):
    candidates, references = clean()
    candidates[0] = "a <unk> sees 3 < 4 [sic] in the u.s. , a sequel to café"
    assert not warnings_of(capscore.score, candidates, references, "cider", tokenizer=tokenizer)


@pytest.mark.parametrize("name", ["blip2", "instructblip", "puret"])
def test_coco_is_quiet(name):
    files = shared(f"data/coco/{name}.json"), shared("data/coco/references.json")
    assert not warnings_of(capscore.score, *files, "bleu,cider")


def test_some_unsegmented_text():
    candidates, references = clean()
    references[:3] = [["一只狗在草地上跑。"]] * 3
    assert "--tokenizer char" in only_warning(candidates, references, "bleu")
    assert not warnings_of(capscore.score, candidates, references, "bleu", tokenizer="char")


def test_segmented_chinese_is_quiet():
    assert not warnings_of(capscore.score, ["一只 狗 在 草地 上 跑"], [["狗 在 跑"]], "bleu")


@pytest.mark.parametrize("change", ["{}.".format, str.capitalize])
@pytest.mark.parametrize("tokenizer", ["whitespace", "verbatim"])
def test_raw_text_under_a_tokenizer_for_tokenized_text(change, tokenizer):
    candidates, references = clean()
    references = [list(map(change, group)) for group in references]
    assert "already tokenized" in only_warning(candidates, references, tokenizer=tokenizer)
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
    assert "CIDEr is undefined for a single item" in only_warning(*clean(1))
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


def test_a_scorer_warns_once_but_every_result_has_its_own_remarks():
    scorer = capscore.Scorer(clean()[1], "cider")
    assert len(warnings_of(scorer.score, {1: ""})) == 1
    assert not warnings_of(scorer.score, {2: "", 3: ""})
    assert len(warnings_of(scorer.score, {2: "a <pad>", 3: "a boy"})) == 1
    (remark,) = scorer.score({4: "", 5: "a bird"}).warnings
    assert "(item 4)" in remark
    assert scorer.score({4: "a girl"}).warnings == []


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
def test_remarks_travel_with_a_comparison(tmp_path):
    candidates, references = clean()
    references[7].append("")
    systems = {"a": candidates, "b<": [*candidates[:9], "a <eos>"]}
    comparison = capscore.report(systems, references, "bleu", output=tmp_path / "report.html")
    empty, marker = comparison.warnings
    assert "(item 7)" in empty
    assert marker.startswith("system 'b<': the candidates hold the marker <eos>")
    assert comparison.to_dict()["warnings"] == [empty, marker]
    assert f"% Note: {marker}\n" in comparison.to_latex()
    assert "marker &lt;eos&gt;" in comparison.to_markdown()
    assert f"<li>{html.escape(marker)}</li>" in (tmp_path / "report.html").read_text("utf-8")
    for name, own in systems.items():
        alone = capscore.score(own, references, "bleu")
        assert set(comparison.results[name].warnings) == set(alone.warnings)


def test_one_caption_is_explained_whatever_it_holds():
    (message,) = warnings_of(capscore.explain, "a dog <eos>", ["a dog"], "rouge-l")
    assert "marker <eos>" in message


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
        (changed(lambda *_: "describe it"), "same candidate, 'describe it'"),
        (changed(lambda n, _, own: own[0].upper()), "among their own references (items 'i0'"),
        (changed(group=lambda _, own: [" ".join(own * 3)]), "--reference-separator"),
        (changed(lambda n, text, _: "<think></think>" * (n == 33) + text), "<think>, which"),
        (changed(lambda n, text, _: text + " <unused7>" * (n == 33)), "(item 'i33')"),
        (changed(lambda n, text, _: f"{text} <unk>"), "marker <unk>"),
        (changed(lambda n, text, _: text + " swi@@ ftly" * (n == 5)), "'swi@@' (item 'i5')"),
        (changed(lambda n, text, _: text + " swi ##ftly" * (n == 5)), "subwords such as '##ftly'"),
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


@pytest.mark.parametrize("name", RECORDED_SETS)
def test_recorded_sets_draw_no_stop_and_no_remark_about_their_text(name):
    candidates, references, _ = recorded(name)
    messages = warnings_of(capscore.score, candidates, references, "bleu,meteor")
    assert [one for one in messages if "but no candidate" not in one and "empty" not in one] == []
