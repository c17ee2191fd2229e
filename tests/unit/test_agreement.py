"""How well metrics agree with people, and the forms that ratings come in."""

import csv
import json
import math
import random
from pathlib import Path

import numpy as np
import pytest

import capscore
import roads
from capscore import InputError, ReadOptions
from capscore.cli import main
from corpora import generate, write_lines
from doubtful import FAULTS
from shared_data import shared

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

CAPTIONS, GROUPS = generate(40)
IDS = [f"item{n}" for n in range(40)]
CANDIDATES, REFERENCES = dict(zip(IDS, CAPTIONS, strict=True)), dict(zip(IDS, GROUPS, strict=True))
CHANCE = random.Random(0)
RATINGS = {id_: [CHANCE.randint(1, 4), CHANCE.randint(2, 9) / 2] for id_ in IDS}
LONG = [(id_, rating) for id_, own in RATINGS.items() for rating in own]
WIDE = [(id_, *own) for id_, own in RATINGS.items()]


class Value(capscore.metrics.TextMetric):
    """The number that a caption starts with."""

    needs_references = False

    def score_batch(self, batch):
        return [float(candidate.split()[0]) for candidate in batch.candidates]


class Loss(Value):
    higher_is_better = False


def agreement(candidates=CANDIDATES, references=REFERENCES, ratings=RATINGS, **options):
    options = {"metrics": "rouge-l,cider", "resamples": 200, **options}
    return capscore.agreement(candidates, references, ratings, **options)


def write_table(path, header, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows([header, *rows] if header else rows)
    return path


def write_json(path, document):
    path.write_text(json.dumps(document), "utf-8")
    return path


def test_a_worked_example():
    """Of six pairs, four are concordant, one is discordant, and one is tied in its rating."""

    def tau(statistic, metric):
        found = agreement(
            ["1", "2 a", "3", "4"], None, [1, 2, 3, 2], metrics=metric, statistic=statistic
        )
        return found[metric.name].score

    assert tau("kendall-b", Value()) == pytest.approx(3 / math.sqrt(6 * 5))
    assert tau("kendall-c", Value()) == pytest.approx(2 * 3 / (4**2 * 2 / 3))
    assert tau("kendall-c", Loss()) == -tau("kendall-c", Value())


def test_length_is_always_there_and_any_key_can_be_the_baseline():
    found = agreement()
    assert (list(found), found.baseline) == (["ROUGE-L", "CIDEr", "Length"], "Length")
    assert found["cider"].difference == found["CIDEr"].score - found["Length"].score
    assert (found["Length"].difference, found["Length"].p) == (0, 1)
    assert list(agreement(metrics="length,cider")) == ["Length", "CIDEr"]
    forward, backward = (
        agreement(baseline="rouge_l")["CIDEr"],
        agreement(baseline="cider")["ROUGE-L"],
    )
    assert forward.difference == found["CIDEr"].score - found["ROUGE-L"].score
    assert (backward.difference, backward.p) == (-forward.difference, forward.p)
    assert backward.difference_low == pytest.approx(-forward.difference_high)
    assert "agreement(statistic=kendall-c,pool=each)" in found.signature
    assert "80 ratings of 40 items. Each rating counts by itself." in found.to_text()


FORMS = {
    "json": lambda folder: write_json(folder / "r.json", dict(reversed(RATINGS.items()))),
    "long": lambda folder: write_table(folder / "r.csv", ["image_id", "rating"], LONG[::-1]),
    "raters": lambda folder: write_table(
        folder / "r.csv", ["rater_id", "id", "score", "note"], [(7, *row, "ok") for row in LONG]
    ),
    "wide": lambda folder: write_table(
        folder / "r.tsv", ["id", "expert 1", "expert 2"], WIDE, delimiter="\t"
    ),
    "cells": lambda folder: write_table(folder / "r.csv", ["id", "ratings"], RATINGS.items()),
    "commas": lambda folder: write_table(
        folder / "r.csv",
        ["id", "rating"],
        [(id_, f"{rating:g}".replace(".", ",")) for id_, rating in LONG],
        delimiter=";",
    ),
    "lines": lambda folder: write_lines(
        folder / "r.jsonl", [{"id": id_, "human": own} for id_, own in RATINGS.items()]
    ),
    "records": lambda folder: [{"id": id_, "rating": rating} for id_, rating in LONG],
    "by rater": lambda folder: {id_: {"r1": a, "r2": b} for id_, a, b in WIDE},
    "arrays": lambda folder: {id_: np.array([*own, math.nan]) for id_, own in RATINGS.items()},
    "frame": lambda folder: pytest.importorskip("pandas").DataFrame(LONG, columns=["id", "rating"]),
    "series": lambda folder: pytest.importorskip("pandas").Series(RATINGS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_ratings_gives_the_same(form, tmp_path):
    assert agreement(ratings=FORMS[form](tmp_path)).to_dict() == agreement().to_dict()


def test_ratings_in_order_and_beside_the_candidates(tmp_path):
    expected, lists = dict(agreement()), list(RATINGS.values())
    for ratings in lists, np.array(lists), write_json(tmp_path / "r.json", lists):
        assert dict(agreement(CAPTIONS, GROUPS, ratings)) == expected
    firsts = [own[0] for own in lists]
    (column := tmp_path / "r.txt").write_text("".join(f"{one}\n" for one in firsts) + "\n")
    assert dict(agreement(CAPTIONS, GROUPS, column)) == dict(agreement(CAPTIONS, GROUPS, firsts))
    long = [{"id": id_, "candidate": CANDIDATES[id_], "human": rating} for id_, rating in LONG]
    assert dict(agreement(long, REFERENCES, None, rating_field="human")) == expected
    both = write_lines(
        tmp_path / "a.jsonl", [{**r, "references": REFERENCES[r["id"]]} for r in long]
    )
    assert agreement(both, None, None, rating_field="human").to_dict() == agreement().to_dict()
    with pytest.raises(InputError, match="read twice"):
        agreement(iter(long), None, None, rating_field="human")
    wide = [(id_, CANDIDATES[id_], a, b) for id_, a, b in WIDE]
    sheet = write_table(tmp_path / "b.csv", ["id", "candidate", "ann", "bo"], wide)
    assert dict(agreement(sheet, REFERENCES, None, rating_field=["ann", "bo"])) == expected


def test_an_index_never_pairs_ratings_with_other_items(tmp_path):
    pandas = pytest.importorskip("pandas")
    firsts = [own[1] for own in RATINGS.values()]
    frame = pandas.DataFrame({"caption": CAPTIONS, "references": GROUPS, "rating": firsts})
    shuffled = frame.sample(frac=1, random_state=0)

    def tau(candidates, references, ratings):
        return agreement(candidates, references, ratings)["CIDEr"].score

    expected = pytest.approx(tau(CAPTIONS, GROUPS, firsts))
    assert tau(shuffled, None, shuffled["rating"]) == expected
    assert tau(shuffled["caption"], shuffled["references"], frame["rating"]) == expected
    for index in range(0, 80, 2), [*range(20), *range(20)]:
        assert tau(CAPTIONS, GROUPS, frame["rating"].set_axis(index)) == expected
    some = tau(CAPTIONS, GROUPS, [None] * 10 + firsts[10:])
    assert tau(CAPTIONS, GROUPS, frame["rating"][10:]) == some
    shuffled["rating"].to_csv(tmp_path / "shuffled.csv")
    for ratings in shuffled["rating"], shuffled[["rating"]], tmp_path / "shuffled.csv":
        with pytest.raises(InputError, match="shuffled index"):
            tau(CAPTIONS, GROUPS, ratings)
    pandas.Series(firsts, IDS, name="rating")[::-1].to_csv(tmp_path / "keyed.csv")
    assert tau(CANDIDATES, REFERENCES, tmp_path / "keyed.csv") == expected


def test_a_score_beside_other_numbers_may_be_a_metrics():
    rows = [{"id": id_, "score": 0.5, "human": own} for id_, own in RATINGS.items()]
    with pytest.raises(InputError, match=r"'score', 'human'.*--rating-field"):
        agreement(ratings=rows)
    assert dict(agreement(ratings=rows, rating_field="human")) == dict(agreement())
    rows = [{"id": id_, "rater": 2, "score": rating} for id_, rating in LONG]
    assert dict(agreement(ratings=rows)) == dict(agreement())
    rows = [{"id": id_, "seconds": 12, "rating": rating} for id_, rating in LONG]
    assert dict(agreement(ratings=rows)) == dict(agreement())


def test_a_rating_beside_its_candidate_is_no_id(tmp_path):
    firsts = [own[0] for own in RATINGS.values()]
    rows = zip(CAPTIONS, firsts, strict=True)
    sheet = write_table(tmp_path / "rated.csv", ["caption", "rating"], rows)
    found = agreement(sheet, GROUPS, None, rating_field="rating")
    assert dict(found) == dict(agreement(CAPTIONS, GROUPS, firsts))


def test_candidates_of_one_item_are_resampled_together():
    rows = [
        {"id": IDS[n // 2], "candidate": CAPTIONS[n], "human": RATINGS[IDS[n]]} for n in range(40)
    ]
    together = agreement(rows, REFERENCES, None, rating_field="human")
    references, units = [GROUPS[n // 2] for n in range(40)], [n // 2 for n in range(40)]
    assert dict(together) == dict(
        agreement(CAPTIONS, references, list(RATINGS.values()), resample_by=units)
    )
    both = [{**row, "references": REFERENCES[row["id"]]} for row in rows]
    assert dict(agreement(both, None, None, rating_field="human")) == dict(together)
    assert "resampled together, as 20 units" in together.to_text()


def test_unrated_items_stay_in_the_corpus():
    stats = pytest.importorskip("scipy.stats")
    some = {id_: RATINGS[id_][0] for id_ in IDS[:30]}
    found = agreement(ratings=some, statistic="pearson")
    scores = capscore.score(CANDIDATES, REFERENCES, "cider").per_item["CIDEr"][:30]
    assert found["CIDEr"].score == pytest.approx(stats.pearsonr(scores, list(some.values()))[0])
    assert any("10 of 40 items have no rating" in remark for remark in found.warnings)
    assert any("'other'" in one for one in agreement(ratings={**RATINGS, "other": 1}).warnings)


def test_undefined_scores_and_what_does_not_vary():
    candidates = [f"{'nan' if n < 10 else n % 7} {'a ' * (n % 5)}" for n in range(40)]
    ratings = [own[0] for own in RATINGS.values()]
    found = agreement(candidates, None, ratings, metrics=Value())
    alone = agreement(candidates[10:], None, ratings[10:], metrics=Value())["Value"]
    assert (found["Value"].score, found["Value"].difference) == (alone.score, alone.difference)
    assert any("undefined for 10 of the 40" in remark for remark in found.warnings)
    flat = agreement(ratings=dict.fromkeys(IDS, 3))
    assert set(flat.to_dict()["agreement"]["CIDEr"].values()) == {None}
    assert "all the ratings are the same" in flat.warnings[-1]


def test_pairs(tmp_path):
    pairs = [["1", "2 a"], ["4", "3 a"], ["0.3", f"{0.1 + 0.2}"], ["1 a", "2"]]
    votes = [[1, 1, 0], 0, 1, [0, 1]]

    def accuracies(candidates=pairs, ratings=votes, **options):
        metrics = [Value(), Loss()]
        found = agreement(
            candidates, None, ratings, metrics=metrics, statistic="accuracy", **options
        )
        return [one.score for one in found.values()]

    assert accuracies() == pytest.approx([4.5 / 7, 2.5 / 7, 3.5 / 7])
    assert accuracies(pool="mean") == pytest.approx([3 / 4, 1 / 4, 2 / 4])
    rows = [{"candidates": pair, "label": own} for pair, own in zip(pairs, votes, strict=True)]
    path = write_lines(tmp_path / "pairs.jsonl", rows)
    assert accuracies(path, None, rating_field="label") == accuracies()
    long = [(n, *pairs[n], vote) for n, own in enumerate(votes) for vote in np.ravel(own)]
    sheet = write_table(tmp_path / "pairs.csv", ["id", "a", "b", "choice"], long)
    assert accuracies(sheet, None, rating_field="choice", pair_fields=["a", "b"]) == accuracies()
    write_table(sheet, ["id", "a", "b", "choice"], [*long, (1, "4", "5", 0)])
    with pytest.raises(InputError, match="item '1' has 3 candidates"):
        accuracies(sheet, None, rating_field="choice", pair_fields=["a", "b"])
    with pytest.raises(InputError, match="item 0 has the label 2"):
        accuracies(ratings=[2, 1, 1, 2])
    with pytest.raises(InputError, match="item 1 has 1 candidate"):
        accuracies([["1", "2"], ["3"]], [0, 1])


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_doubtful_text_stops_unless_it_is_allowed(fault):
    system, references = roads.apart(fault.rows())
    ratings = {id_: n % 4 for n, id_ in enumerate(references)}
    with pytest.raises(InputError, match=fault.cause):
        agreement(system, references, ratings, metrics=fault.metrics())
    allowed = agreement(system, references, ratings, metrics=fault.metrics(), allow=fault.allow)
    assert f"|allow:{fault.allow}" in allowed.signature


def test_remarks_travel_with_the_result():
    with pytest.warns(capscore.CapscoreWarning, match="1 of the candidates is empty") as issued:
        found = agreement({**CANDIDATES, "item3": ""})
    assert found.to_dict()["warnings"] == [str(one.message) for one in issued]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ratings": None}, "no ratings were given"),
        ({"ratings": 3}, "cannot be of type int"),
        ({"ratings": []}, "nothing in"),
        ({"ratings": [1] * 40}, "the items have ids"),
        ({"candidates": CAPTIONS, "references": GROUPS, "ratings": [1] * 39}, "40 items, and 39"),
        ({"ratings": {**RATINGS, "item1": "good"}}, "entry 2: 'good' is not a rating"),
        ({"ratings": {**RATINGS, "item1": math.inf}}, "inf is not a rating"),
        ({"ratings": {**RATINGS, "item1": [[1]]}}, "is not a rating"),
        ({"ratings": dict.fromkeys(IDS)}, "no item has a rating"),
        ({"ratings": {f"{id_}.jpg": 1 for id_ in IDS}}, "extension"),
        ({"ratings": {**RATINGS, "Item2.": 2}}, "no candidate has the id 'Item2.'"),
        ({"ratings": {"item1": 1, "ITEM2": 2}}, "'ITEM2'"),
        ({"ratings": {id_: f"{1 + n % 4},2" for n, id_ in enumerate(IDS)}}, "one rating or two"),
        ({"ratings": [{"id": "item1", "fluency": 1, "truth": 2}]}, "'fluency', 'truth'.*--rating"),
        ({"rating_field": "truth"}, "no such field"),
        ({"ratings": None, "rating_field": "truth"}, "no field 'truth'"),
        ({"statistic": "tau"}, "Choose from kendall-b"),
        ({"statistic": "accuracy"}, "accuracy is for pairs"),
        ({"pair_fields": ["a", "b"]}, "is for --statistic accuracy"),
        ({"pair_fields": "a", "statistic": "accuracy"}, "must name two fields"),
        ({"pool": "median"}, "Choose from each, mean"),
        ({"baseline": "SPICE"}, "'SPICE' was not computed"),
        ({"read": ReadOptions(id_field="absent")}, "--id-field"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        agreement(**options)


@pytest.mark.parametrize("rows", [LONG, WIDE, [(1, 2), (2, 3), (3, 3)]])
def test_a_table_of_ratings_needs_a_header(rows, tmp_path):
    with pytest.raises(InputError, match="Start it with a row such as id,rating"):
        agreement(ratings=write_table(tmp_path / "r.csv", None, rows))


def test_the_command(capsys, monkeypatch):
    monkeypatch.chdir(Path(__file__).resolve().parents[2] / "examples")
    files = ["candidates.json", "references.json"]
    flags = ["--metrics", "cider", "--statistic", "spearman", "--pool", "mean", "--seed", "3"]
    assert main(["agreement", *files, "--ratings", "ratings.csv", *flags, "--json"]) == 0
    options = {"statistic": "spearman", "pool": "mean", "seed": 3}
    expected = capscore.agreement(*files, "ratings.csv", "cider", **options)
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


def test_the_manuals_figures_on_flickr8k():
    names = ("candidates", "references", "ratings")
    files = [shared(f"data/flickr8k-expert/{name}.json") for name in names]
    found = agreement(*files, metrics="bleu,rouge-l,cider")
    figures = [round(100 * one.score, 1) for one in found.values()]
    assert figures == [32.3, 32.5, 31.5, 30.8, 32.3, 43.9, -9.5]
    assert round(100 * agreement(*files, pool="mean")["CIDEr"].score, 1) == 45.4


def test_the_manuals_figures_on_pascal50s():
    groups = json.loads(shared("data/pascal50s.json").read_bytes())
    pairs = [pair for group in groups.values() for pair in group]
    columns = ([pair[name] for pair in pairs] for name in ("captions", "references", "label"))
    found = agreement(*columns, metrics="bleu,rouge-l,cider", statistic="accuracy")
    figures = [round(100 * one.score, 1) for one in found.values()]
    assert figures[:-1] == [78.0, 77.4, 75.5, 74.7, 78.2, 79.9]
