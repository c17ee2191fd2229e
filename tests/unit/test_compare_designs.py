"""Comparisons with keys, groups, runs, several candidates, people, users' metrics and videos."""

import json
import math
import statistics
import warnings

import numpy as np
import pytest

import capscore
from capscore import CapscoreWarning, InputError
from capscore.analysis import significance
from capscore.cli import main
from corpora import generate

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

SIZE = 45
IDS = [f"i{n}" for n in range(SIZE)]
GROUPS = dict(zip(IDS, ["in", "near", "out"] * 15, strict=True))
_FIRST, _REFERENCES = generate(SIZE)
REFERENCES = {id_: [*own, own[0] + " today"] for id_, own in zip(IDS, _REFERENCES, strict=True)}
A, B, C = (
    {
        id_: f"{group[0]} {extra}" if n % share else extra
        for n, (id_, group, extra) in enumerate(
            zip(IDS, _REFERENCES, generate(SIZE, share)[0], strict=True)
        )
    }
    for share in (2, 3, 4)
)
METRICS = "bleu,rouge-l,cider"


def compare(systems, references=REFERENCES, metrics=METRICS, **options):
    return capscore.compare(systems, references, metrics, **{"resamples": 300, **options})


def scores(estimates):
    return {key: one.score for key, one in estimates.items()}


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def rows_of(system, **columns):
    return [
        {"id": id_, "prediction": text, **{name: own[id_] for name, own in columns.items()}}
        for id_, text in system.items()
    ]


class Rarity(capscore.metrics.TextMetric):
    def count(self, batch):
        return {"references": sum(map(len, batch.references))}

    def score_batch(self, batch):
        return [len(text) / batch.counts["references"] for text in batch.candidates]


def test_only_the_chosen_keys_are_computed_shown_and_corrected():
    comparison = compare([A, B], metrics=None, keys=["cider", "BLEU-4", "rouge-l-p"])
    own = comparison["system 1"]
    assert list(own) == ["CIDEr", "BLEU-4", "ROUGE-L-P"]
    assert [one.p_adjusted for one in own.values()] == significance.holm(
        [o.p for o in own.values()]
    )
    assert own["BLEU-4"].p == compare([A, B])["system 1"]["BLEU-4"].p
    assert "SPICE" not in comparison.signature
    assert "BLEU-1" not in str(comparison)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"several": "best"},
        {"human": True},
        {"runs": True},
        {"resample_by": {id_: id_[:2] for id_ in IDS}},
    ],
)
def test_each_group_equals_a_call_on_its_items_alone(options):
    def systems(ids):
        first, second, third = ({id_: own[id_] for id_ in ids} for own in (A, B, C))
        if "several" in options:
            second = {id_: [second[id_], third[id_]] for id_ in ids}
        return {"a": first, "b": [second, third] if "runs" in options else second}

    metrics = ["bleu", "cider", Rarity()]
    comparison = compare(systems(IDS), metrics=metrics, by=GROUPS, **options)
    assert list(comparison.groups) == ["in", "near", "out"]
    for label, group in comparison.groups.items():
        ids = [id_ for id_ in IDS if GROUPS[id_] == label]
        alone = compare(systems(ids), {id_: REFERENCES[id_] for id_ in ids}, metrics, **options)
        for name, estimates in alone.items():
            assert group.results[name].ids == ids
            for key, one in estimates.items():
                expected = vars(one) | {"p_adjusted": group[name][key].p_adjusted}
                np.testing.assert_equal(vars(group[name][key]), expected)
    tests = [one for own in (comparison, *comparison.groups.values()) for one in own["b"].values()]
    assert [one.p_adjusted for one in tests] == significance.holm([one.p for one in tests])


@pytest.mark.parametrize("side", ["candidates", "references", "images", "both"])
def test_the_field_may_be_on_either_side(tmp_path, side, capsys):
    extra = {"domain": GROUPS} if side in ("candidates", "both") else {}
    both = {"references": REFERENCES} if side == "both" else {}
    files = [
        write(tmp_path / "a.jsonl", rows_of(A, **extra, **both)),
        write(tmp_path / "b.jsonl", rows_of(B, **both)[::-1]),
    ]
    captions = [{"image_id": id_, "caption": text} for id_ in IDS for text in REFERENCES[id_]]
    if side == "references":
        captions = [{**one, "domain": GROUPS[one["image_id"]]} for one in captions]
    images = [{"id": id_, "domain": GROUPS[id_]} for id_ in IDS]
    document = [{"images": images, "annotations": captions}] if side == "images" else captions
    if not both:
        files += ["--references", write(tmp_path / "references.json", document)]
    flags = ["--by", "domain", "--metrics", METRICS, "--resamples", "300", "--json"]
    assert main(["compare", *map(str, files), *flags]) == 0
    found = json.loads(capsys.readouterr().out)["groups"]
    expected = compare({"a": A, "b": B}, by=GROUPS).to_dict()["groups"]
    assert [own["systems"] for own in found.values()] == [
        own["systems"] for own in expected.values()
    ]
    whole = capscore.score(B, REFERENCES, METRICS, by=GROUPS)
    assert found["out"]["systems"][1]["scores"]["CIDEr"]["score"] == whole.groups["out"]["CIDEr"]


def test_files_of_both_sides_must_agree_on_the_references(tmp_path):
    other = REFERENCES | {"i7": ["something else"]}
    files = [
        write(tmp_path / f"{name}.jsonl", rows_of(A, references=references))
        for name, references in (("a", REFERENCES), ("b", other))
    ]
    with pytest.raises(InputError, match="'i7' has other references in 'b' than in 'a'"):
        compare(files, None)


def test_a_system_may_be_a_pattern_a_folder_a_list_or_a_url(tmp_path):
    parts = [write(tmp_path / "b" / f"rank{n}.jsonl", rows_of(B)[n::2]) for n in range(2)]
    forms = [str(tmp_path / "b" / "rank*.jsonl"), tmp_path / "b", parts]
    url = write(tmp_path / "whole.jsonl", rows_of(B)).as_uri()
    comparison = compare([B, *forms, url])
    assert len(comparison) == 5
    assert all(own["CIDEr"] == comparison["baseline"]["CIDEr"] for own in comparison.values())


def test_runs_give_a_mean_and_a_deviation(tmp_path, capsys):
    comparison = compare({"a": A, "b": [B, C]}, runs=True)
    for key, one in comparison["b"].items():
        each = [capscore.score(run, REFERENCES, METRICS)[key] for run in (B, C)]
        assert (one.score, one.deviation) == pytest.approx((np.mean(each), statistics.stdev(each)))
        assert one.low < one.score < one.high
    assert f"± {100 * one.deviation:.2f}" in str(comparison)
    assert math.isnan(comparison["a"]["CIDEr"].deviation)
    twice, once = compare({"a": A, "b": [B, B]}, runs=True), compare({"a": A, "b": B})
    assert twice["b"]["BLEU-4"] == once["b"]["BLEU-4"]

    files = [
        write(tmp_path / f"{name}.jsonl", rows_of(run))
        for name, run in (("a", A), ("b1", B), ("b2", C))
    ]
    references = write(tmp_path / "references.json", [REFERENCES])
    flags = [
        "--references",
        references,
        "--metrics",
        METRICS,
        "--resamples",
        300,
        "--runs",
        "--json",
    ]
    for systems in [*files, "--name", "b"], [files[0], tmp_path / "b*.jsonl"]:
        names = ["--name", "a", "--name", "b"]
        command = ["compare", *systems[:3], *names, *systems[3:], *flags]
        assert main(list(map(str, command))) == 0
        assert json.loads(capsys.readouterr().out) == comparison.to_dict()


def test_several_candidates_as_their_mean_or_their_best():
    several = {id_: [A[id_], B[id_], C[id_]][: 1 + n % 3] for n, id_ in enumerate(IDS)}
    scorer = capscore.Scorer(REFERENCES, METRICS)
    each = {id_: scorer.score({id_: own}).per_item for id_, own in several.items()}
    mean, best = (compare({"s": several}, several=how) for how in ("mean", "best"))
    for key in "ROUGE-L", "CIDEr", "BLEU-4":
        expected = [own[key].mean() for own in each.values()]
        assert mean.results["s"].per_item[key] == pytest.approx(expected)
    assert mean["s"]["CIDEr"].score == pytest.approx(
        np.mean([o["CIDEr"].mean() for o in each.values()])
    )
    for key, one in best["s"].items():
        chosen = {id_: several[id_][own[key].argmax()] for id_, own in each.items()}
        expected = compare({"s": chosen})["s"][key]
        assert (one.score, one.low) == pytest.approx((expected.score, expected.low))
    even = {id_: [A[id_], B[id_]] for id_ in IDS}
    assert scores(compare({"s": even}, several="mean")["s"]) == pytest.approx(
        {key: (value + scorer.score(B)[key]) / 2 for key, value in scorer.score(A).items()}
    )
    assert "|several:best|" in best.signature


@pytest.mark.parametrize("layout", ["lists", "lists without ids"])
def test_several_candidates_beside_their_references(tmp_path, layout):
    several = {id_: [A[id_], B[id_]] for id_ in IDS}
    rows = rows_of(several, references=REFERENCES)
    if layout != "lists":
        rows = [{key: row[key] for key in ("prediction", "references")} for row in rows]
    path = write(tmp_path / "s.jsonl", rows)
    assert compare(path, None, several="mean")["s"] == compare({"s": several}, several="mean")["s"]


def test_the_human_score_leaves_each_reference_out_in_turn():
    three = {id_: [A[id_], *own[-2:]] for id_, own in REFERENCES.items()}
    folds = [
        capscore.score(
            {id_: own[n] for id_, own in three.items()},
            {id_: own[:n] + own[n + 1 :] for id_, own in three.items()},
            "rouge-l,cider",
        )
        for n in range(3)
    ]
    comparison = compare({"b": B, "c": C}, three, "rouge-l,cider", human=True)
    expected = {key: np.mean([fold[key] for fold in folds]) for key in folds[0]}
    assert scores(comparison["Human"]) == pytest.approx(expected)
    assert scores(compare([], three, "rouge-l,cider", human=True)["Human"]) == pytest.approx(
        expected
    )
    assert math.isnan(comparison["Human"]["CIDEr"].p)
    assert comparison["c"] == compare({"b": B, "c": C}, three, "rouge-l,cider")["c"]


def test_each_item_weighs_the_same_in_the_human_score():
    references = {"alike": ["a dog"] * 2, "apart": ["one", "two", "three", "four"]}
    assert compare([], references, "rouge-l", human=True)["Human"]["ROUGE-L"].score == 0.5


def test_columns_get_intervals_and_tests_without_their_undefined_items(tmp_path):
    values = {id_: n / 100 if n % 5 else math.nan for n, id_ in enumerate(IDS)}
    higher = {id_: value + 0.1 for id_, value in values.items()}
    files = [
        write(tmp_path / f"{name}.jsonl", rows_of(A, clip=own)[::step])
        for name, own, step in (("a", values, 1), ("b", higher, -1))
    ]
    for references in (REFERENCES, None):
        (one,) = compare(files, references, "column:clip")["b"].values()
        assert one.low < one.score == pytest.approx(np.nanmean(list(higher.values())))
        assert (one.difference_low, one.difference_high) == pytest.approx((0.1, 0.1))
        assert one.p == 1 / 301
    with pytest.raises(InputError, match="human score needs the field 'clip'"):
        compare(files, metrics="column:clip", human=True)


def test_references_are_counted_once_for_all_systems(monkeypatch):
    prepared, prepare = [], capscore.metrics.Cider.prepare
    monkeypatch.setattr(
        capscore.metrics.Cider, "prepare", lambda *given: prepared.append(1) or prepare(*given)
    )
    compare([A, B, C], by=GROUPS)
    assert len(prepared) == 1 + 3


def dense_videos(system, shift=0):
    return {
        id_: [{"timestamp": [shift * n / 9, 10], "sentence": text}] * (1 + n % 2)
        for n, (id_, text) in enumerate(system.items())
    }


@pytest.mark.parametrize("options", [{}, {"protocol": "2021", "soda": "pdvc", "thresholds": [0.7]}])
def test_dense_videos(tmp_path, capsys, options):
    references = [dense_videos(A), dict(list(dense_videos(C).items())[:30])]
    systems = {"early": dense_videos(B), "late": dict(list(dense_videos(B, 1).items())[2:])}
    comparison = compare(systems, references, None, by=GROUPS, **options)
    expected = capscore.score_dense(systems["late"], references, **options)
    assert scores(comparison["late"]) == dict(expected)
    for key, one in comparison["late"].items():
        assert one.low < one.score < one.high or one.high == 1, key
    assert comparison["late"]["SODA_c"].p < 0.01
    assert "on 45 videos" in str(comparison)
    near = [{id_: own for id_, own in file.items() if GROUPS[id_] == "near"} for file in references]
    expected = capscore.score_dense(systems["late"], near, **options)
    assert scores(comparison.groups["near"]["late"]) == dict(expected)

    files = [
        write(tmp_path / f"{n}.json", [own])
        for n, own in enumerate([*systems.values(), *references])
    ]
    command = ["compare", *map(str, files[:2]), "--references", *map(str, files[2:]), "--json"]
    flags = ["--protocol", "2021", "--soda", "pdvc", "--thresholds", "0.7"] if options else []
    assert main([*command, *flags]) == 0
    found = json.loads(capsys.readouterr().out)["systems"][1]["scores"]
    assert {key: one["score"] for key, one in found.items()} == scores(comparison["late"])


def test_too_few_resamples_for_holms_correction():
    with pytest.warns(CapscoreWarning, match=r"100 resamples and 6 tests.*--resamples 1200"):
        compare([A, B], resamples=100)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        compare([A, B], resamples=120)
    assert not any("Holm" in str(one.message) for one in caught)


def test_runs_resampled_apart_give_the_same(monkeypatch):
    together = compare([A, B, C]).to_dict(details=True)
    monkeypatch.setattr(significance, "_SCORES_AT_ONCE", 1)
    assert compare([A, B, C]).to_dict(details=True) == together


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keys": "BLEU-5"}, "'BLEU-5' was not computed.*BLEU-4"),
        ({"keys": []}, "keys must name"),
        ({"by": {"i0": "in"}}, "'i1'"),
        ({"resample_by": "video"}, "'video'"),
        ({"several": "worst"}, "several must be"),
        ({"systems": [{**A, "i0": ["a", "b"]}]}, "'i0' has 2 candidates"),
        ({"human": True, "references": REFERENCES | {"i3": ["one"]}}, "two references.*'i3'"),
        ({"systems": [A] * 11, "resamples": 10**6}, "--resamples 909090 or fewer"),
        ({"protocol": "2017"}, "protocol must be"),
        ({"soda": "best", "human": True}, "--human"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        compare(**{"systems": [A, B], **options})


def test_several_candidates_in_rows_of_their_own(tmp_path):
    path = write(tmp_path / "s.jsonl", [*rows_of(A), *rows_of(B)])
    lists = {id_: [A[id_], B[id_]] for id_ in IDS}
    assert compare(path, several="mean")["s"] == compare({"s": lists}, several="mean")["s"]
    with pytest.raises(InputError, match="repeats the id"):
        compare(path)
