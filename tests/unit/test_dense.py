"""Dense video captioning: worked cases, a plain oracle on random videos, and bad input."""

import json
import random

import numpy as np
import pytest

import capscore
import dense_oracle
from capscore import CapscoreWarning, InputError
from capscore.cli import main
from capscore.tasks.dense import scoring
from layout_samples import write

SENTENCES = [
    "A man walks into a kitchen.",
    "He cuts an onion, then a carrot",
    "the man is slicing onions in the kitchen",
    "A woman tastes the soup and smiles.",
    "They sit down at the café table",
    "",
]
REFERENCES = {"v_1": {"timestamps": [[0, 10], [10, 20]], "sentences": SENTENCES[:2]}}


def events(*triples):
    return [{"timestamp": [start, end], "sentence": text} for start, end, text in triples]


def rouge(*triples, **options):
    return capscore.score_dense({"v_1": events(*triples)}, REFERENCES, "rouge-l", **options)


def test_an_overlap_of_exactly_a_half_fails_a_half():
    result = rouge((0, 5, SENTENCES[0]))
    assert (result["ROUGE-L@0.3"], result["ROUGE-L@0.5"], result["ROUGE-L"]) == (1, 0, 0.25)
    assert (result["Precision"], result["Recall"]) == (0.25, 0.125)


def test_a_missed_event_costs_nothing_but_a_stray_one_does():
    assert rouge((0, 10, SENTENCES[0]))["ROUGE-L"] == 1
    assert rouge((0, 10, SENTENCES[0]), (50, 60, SENTENCES[0]))["ROUGE-L"] == 0.5


def test_only_the_first_thousand_events_count():
    with pytest.warns(CapscoreWarning, match="first 1,000 events"):
        result = rouge(*[(0, 10, SENTENCES[0])] * 1000, (10, 20, "late"), thresholds=[0.5])
    assert (result["ROUGE-L"], result["Recall"]) == (1, 0.5)
    assert "tIoU=0.5," in result.signature


def test_missing_and_unknown_videos():
    references = REFERENCES | {"v_2": REFERENCES["v_1"]}
    predictions = {"results": {"v_1": events((0, 10, SENTENCES[0])), "v_9": []}}
    with pytest.warns(CapscoreWarning) as caught:
        result = capscore.score_dense(predictions, references, "rouge-l")
    assert ["'v_9'" in str(w.message) for w in caught] == [True, False]
    assert "1 of 2 reference videos ('v_2')" in str(caught[1].message)
    assert (result.ids, list(result.per_item["ROUGE-L"])) == (["v_1", "v_2"], [1, 0])
    assert result["Coverage"] == 0.5


def test_other_scripts_survive_only_under_another_tokenizer():
    videos = {"v": {"timestamps": [[0, 9]], "sentences": ["一个男人走进厨房" * 4]}}
    other = {"v": events((0, 9, "一个女人走进厨房" * 4))}
    assert capscore.score_dense(other, videos, "rouge-l", tokenizer="char")["ROUGE-L"] == 0.875
    with pytest.raises(InputError, match=r"outside ASCII.*--tokenizer char"):
        capscore.score_dense(other, videos, "rouge-l")


@pytest.mark.parametrize(("protocol", "meteor"), [("2018", 0.4814), ("2021", 0.7237)])
def test_the_scripts_differ_on_an_unpaired_prediction(protocol, meteor):
    text = "a man chops an onion"
    ours, theirs = ({"v": events((0, 10, text), (50, 60, text))[:count]} for count in (2, 1))
    result = capscore.score_dense(ours, theirs, "meteor,rouge-l", protocol=protocol)
    assert (result["METEOR"], result["ROUGE-L"]) == pytest.approx((meteor, 0.5), abs=5e-5)


TWO = events((0, 10, SENTENCES[0]), (10, 20, SENTENCES[1]))


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([{"v": TWO}, {"v": TWO}], [1, 2 / 3, 1, 1]),
        ([{"v": TWO, "unpredicted": TWO}], [0.5, 1, 1, 1]),
        ([{"v": TWO[::-1]}], [1, 1, 1, 0.5]),
    ],
)
def test_the_protocols_of_soda(files, expected):
    found = [
        capscore.score_dense({"v": TWO}, files, "meteor", soda=soda)["SODA_c"]
        for soda in ("best", "merged", "pdvc", "multi-reference")
    ]
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("option", ["protocol", "soda"])
def test_an_unknown_protocol(option):
    with pytest.raises(InputError, match=f"{option} must be one of"):
        rouge((0, 5, "a"), **{option: "2017"})


def test_youcook2s_layout_and_its_subsets(tmp_path, capsys):
    segments = [{"segment": one["timestamp"], "sentence": one["sentence"]} for one in TWO]
    database = {
        name[0]: {"subset": name, "annotations": segments} for name in ("validation", "training")
    }
    files = [
        write(tmp_path, "a.json", {"v": TWO}),
        write(tmp_path, "b.json", {"database": database}),
    ]
    command = ["dense", *map(str, files), "--metrics", "rouge-l", "--json", "--split"]
    assert main([*command, "validation"]) == 0
    assert json.loads(capsys.readouterr().out)["scores"]["ROUGE-L"] == 1
    assert main([*command, "val"]) == 2
    assert "'validation', 'training'" in capsys.readouterr().err


class AsScorer:
    """capscore's own metric behind the interface that the oracle calls."""

    def __init__(self, metric):
        self.metric = metric

    def compute_score(self, references, candidates):
        result = capscore.score(
            candidates, references, self.metric, tokenizer="verbatim", allow="references"
        )
        # The challenge gives a single pair a CIDEr of 0.
        values = np.nan_to_num(list(result.values())).tolist()
        return values if len(values) > 1 else values[0], result.per_item[next(iter(result))]


def random_events(chance, fewest):
    starts = [chance.randint(0, 6) for _ in range(chance.randint(fewest, 5))]
    return [(s, s + chance.randint(0, 6), chance.choice(SENTENCES)) for s in starts]


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize(
    ("batch", "protocol", "soda"),
    [
        (100_000, "2018", "best"),
        (1, "2018", "merged"),
        (50, "2021", "pdvc"),
        (999, "2021", "multi-reference"),
    ],
)
def test_random_videos_against_the_oracle(monkeypatch, batch, protocol, soda):
    pytest.importorskip("pycocoevalcap", reason="METEOR's word lists come from it")
    monkeypatch.setattr(scoring, "_PAIRS_PER_BATCH", batch)
    chance = random.Random(batch)
    results = {f"v{n}": events(*random_events(chance, 0)) for n in range(40)}
    files = [{}, {}]
    for file, count in zip(files, (42, 30), strict=True):
        for n in range(count):
            found = random_events(chance, 1)
            file[f"v{n}"] = {
                "timestamps": [e[:2] for e in found],
                "sentences": [e[2] for e in found],
            }
    scorers = {
        tuple(metric.keys): AsScorer(metric)
        for metric in capscore.metrics.registry.resolve(scoring.METRICS)
    }
    options = {"protocol": protocol, "soda": soda}
    expected = dense_oracle.score(
        results, files, scorers, lambda texts: map(" ".join, capscore.tokenize(texts)), **options
    )
    result = capscore.score_dense(results, files, **options)
    assert dict(result) == pytest.approx(expected, abs=1e-12)
    assert f"|dense:{protocol}(" in result.signature
    assert result.signature.endswith(f"|soda:{soda}")
    assert min(expected.values()) > 0


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ([], "no videos"),
        ({"results": {}}, "no videos"),
        ({"1": []}, r": '1'.*references are 'v_1'.*prefix 'v_'"),
        ({"v_1": "a man walks"}, "video 'v_1': expected a list"),
        ({"v_1": [{"timestamp": [0, 1]}]}, 'event 1 has no "sentence"'),
        ({"v_1": events((0, 1, "a"), (0, None, "a"))}, 'event 2 has no valid "timestamp"'),
        ({"v_1": events((0, float("nan"), "a"))}, 'no valid "timestamp"'),
        ({"v_1": [{"timestamp": "12", "sentence": "a"}]}, 'no valid "timestamp"'),
        ({"v_1": {"timestamps": [[0, 1]], "sentences": []}}, "1 timestamps but 0 sentences"),
        ({"v_1": events((0, 1, "a " * 60_000))}, "100,000 characters"),
        ('{"results": {"v_1": [], "v_1": []}}', "'v_1' stands twice"),
    ],
)
def test_bad_predictions(tmp_path, predictions, message):
    with pytest.raises(InputError, match=message) as caught:
        capscore.score_dense(write(tmp_path, "out.json", predictions), REFERENCES, "bleu")
    assert "out.json" in str(caught.value)


@pytest.mark.parametrize("thresholds", [[], [30], [-1], ["0.5"]])
def test_bad_thresholds(thresholds):
    with pytest.raises(InputError, match="threshold"):
        rouge((0, 5, "a"), thresholds=thresholds)


def test_a_paragraph_past_a_metrics_limit_is_refused():
    with pytest.raises(InputError, match=r"'v_1' of the paragraphs.*leave METEOR out"):
        capscore.score_dense({"v_1": events((0, 9, "a " * 60)) * 900}, REFERENCES, "meteor")


def test_users_metrics_score_events_and_paragraphs():
    result = capscore.score_dense({"v_1": TWO}, REFERENCES, "length")
    assert (result["Length"], result["Paragraph-Length"]) == (6.5, 13)
    assert ">6.50<" in result._repr_html_()


def test_a_reference_video_needs_events():
    with pytest.raises(InputError, match="'v_1' has 0 events"):
        capscore.score_dense(REFERENCES, {"v_1": []}, "bleu")


def test_command(tmp_path, capsys):
    predictions = write(tmp_path, "out.json", {"results": {"v_1": events((0, 5, SENTENCES[0]))}})
    references = write(tmp_path, "val.json", json.dumps(REFERENCES).encode("utf-16"))
    command = ["dense", str(predictions), str(references), "--metrics", "rouge-l"]
    assert main([*command, "--json", "--output", str(output := tmp_path / "videos.jsonl")]) == 0
    scores = json.loads(capsys.readouterr().out)["scores"]
    assert scores["ROUGE-L"] == 0.25
    assert json.loads(output.read_text()) == {"id": "v_1", **scores}
    assert main([*command, "--thresholds", "0.3,0.5", "--details"]) == 0
    table = dict(line.split() for line in capsys.readouterr().out.splitlines()[1:-3])
    assert (table["ROUGE-L"], table["ROUGE-L@0.3"]) == ("50.00", "100.00")


def timed(change=lambda start, end: (start, end), videos=6):
    spans = (0, 25), (25, 60), (60, 90)
    return {
        f"v{n}": events(
            *((*change(*span), text) for span, text in zip(spans, SENTENCES, strict=False))
        )
        for n in range(videos)
    }


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda start, end: (start, end - start), "end before they start"),
        (lambda start, end: (end, start), "end before they start"),
        (lambda start, end: (1000 * start, 1000 * end), "another unit"),
        (lambda start, end: (30 * start, 30 * end), "another unit"),
        (lambda start, end: (start / 90, end / 90), "another unit"),
    ],
)
def test_times_that_cannot_be_meant_stop(change, message, side):
    ours, theirs = (timed(change) if n == side else timed() for n in (0, 1))
    with pytest.raises(InputError, match=message):
        capscore.score_dense(ours, theirs, "rouge-l")
    with pytest.raises(InputError, match=message):
        capscore.compare({"a": ours}, theirs, "rouge-l")


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
def test_poor_times_are_scored():
    one_reversed = {**timed(), "v0": events((9, 2, "a"), (9000, 9500, "b"))}
    assert capscore.score_dense(one_reversed, timed(), "rouge-l")["Recall"] == pytest.approx(5 / 6)
    only_the_start = timed(lambda start, end: (start / 12, end / 12))
    assert capscore.score_dense(only_the_start, timed(), "rouge-l")["Recall"] == 0


def test_a_shard_of_predictions_or_their_own_file_is_no_reference(tmp_path):
    ours = write(tmp_path, "part-0.json", {"results": timed()})
    more, theirs = (
        write(tmp_path, "part-1.json", {"results": timed()}),
        write(tmp_path, "r.json", timed()),
    )
    with pytest.raises(InputError, match=r"part-1\.json is laid out as a submission"):
        capscore.score_dense(ours, [more, theirs], "rouge-l")
    with pytest.raises(InputError, match="against itself"):
        capscore.score_dense(theirs, [theirs], "rouge-l")


def test_a_comparison_names_the_fault_in_a_malformed_file(tmp_path):
    theirs = write(
        tmp_path, "r.json", {"v0": {"timestamps": [[0, 9], [9, 20]], "sentences": ["a"]}}
    )
    with pytest.raises(InputError, match="2 timestamps but 1 sentences"):
        capscore.compare({"a": timed()}, theirs, "rouge-l")


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
def test_groups_and_outputs_by_a_field_of_the_references(tmp_path):
    theirs = {id_: {"annotations": own, "dish": "ab"[id_ == "v5"]} for id_, own in timed().items()}
    ours, path = {**timed(), "v5": []}, tmp_path / "videos.jsonl"
    result = capscore.score_dense(ours, theirs, "rouge-l", by="dish", output=path, keep="dish")
    assert {dish: own["Recall"] for dish, own in result.groups.items()} == {"a": 1, "b": 0}
    assert json.loads(path.read_text().splitlines()[-1])["dish"] == "b"
    with pytest.raises(InputError, match="no reference video has a field 'cook'"):
        capscore.score_dense(ours, theirs, "rouge-l", by="cook")
    with pytest.raises(InputError, match=r"no candidate for 1 of the items \(item 'v5'\)"):
        capscore.score_dense(timed(videos=5), theirs, "rouge-l", complete=True)
