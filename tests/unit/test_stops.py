"""What stops, what is mended, and what goes on scoring. `test_roads` takes each on every road."""

import json
import math
import unicodedata
from itertools import chain

import pytest

import capscore
import roads
from capscore import InputError, ReadOptions, _native
from capscore.cli import main
from corpora import assert_identical, write_lines
from doubtful import FAULTS, HONEST, ITEMS, Corpus, clean, german, unsegmented

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
each_fault = pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
NGRAMS = "bleu,rouge-l,cider"
ROWS = Corpus("clean", clean).rows()
CANDIDATES = {row["id"]: row["candidate"] for row in ROWS}
REFERENCES = {row["id"]: row["references"] for row in ROWS}


def named(name):
    return next(fault for fault in FAULTS if fault.name == name)


@pytest.mark.parametrize("corpus", HONEST, ids=lambda corpus: corpus.name)
@pytest.mark.parametrize("road", [roads.records, roads.shards, roads.scorer, roads.compared])
def test_honest_input_is_scored(road, corpus, tmp_path):
    assert len(road(corpus.rows(), tmp_path, metrics=corpus.metrics()).ids) == ITEMS


@pytest.mark.parametrize("fault", FAULTS[:-2], ids=lambda fault: fault.name)
def test_a_few_odd_items_never_stop_a_corpus(fault):
    rows = fault.rows()[:5] + ROWS[5:]
    assert capscore.score(rows, metrics=fault.metrics())["BLEU-1"] > 0


@each_fault
def test_nothing_is_written_before_a_stop(fault, tmp_path):
    shards, (system, references) = (
        roads.write_shards(tmp_path, fault.rows()),
        roads.apart(fault.rows()),
    )
    before = set(tmp_path.iterdir())
    with pytest.raises(InputError, match=f"--allow {fault.allow} "):
        capscore.score(shards, metrics=fault.metrics(), output=tmp_path / "out-*.csv")
    with pytest.raises(InputError, match=fault.cause):
        capscore.report({"a": system}, references, fault.metrics(), output=tmp_path / "a.html")
    assert set(tmp_path.iterdir()) == before


@each_fault
def test_a_scorer_stops_every_time_and_only_its_own_kind_lifts_a_stop(fault):
    system, references = roads.apart(fault.rows())
    others = {"script", "language", "markers", "references", "table"} - {fault.allow}
    scorer = capscore.Scorer(references, fault.metrics(), allow=others)
    for _ in range(2):
        with pytest.raises(InputError, match=fault.cause):
            scorer.score(system)


@pytest.mark.parametrize("fault", [f for f in FAULTS if f.allow != "markers"], ids=lambda f: f.name)
def test_references_stop_a_reward_when_it_is_built_and_an_explanation(fault):
    _, references = roads.apart(fault.rows())
    metrics = fault.metrics()
    metric = metrics.split(",")[0] if isinstance(metrics, str) else metrics[0]
    with pytest.raises(InputError, match=fault.cause):
        capscore.TextReward(references, metric)
    with pytest.raises(InputError, match=fault.cause):
        capscore.explain("a goat", references, metric, item="i0")
    assert (
        f"allow:{fault.allow}"
        in capscore.TextReward(references, metric, allow=fault.allow).signature
    )


def test_nothing_that_a_model_writes_stops_a_reward():
    reward = capscore.TextReward(REFERENCES, "rouge-l", id_field="id")
    written = ["<s> a goat </s>", "一只山羊站在墙的旁边", "go@@ at"]
    assert reward(written, id=["i0"] * 3)[1] == 0


def test_a_table_of_other_ids_stops_a_reward_of_ids():
    fault = named("other ids")
    rows = [[list(map(int, text.split())) for text in row["references"]] for row in fault.rows()]
    with pytest.raises(InputError, match=fault.cause):
        capscore.Reward(rows, fault.metrics()[0], end_token=None)
    assert len(capscore.Reward(rows, fault.metrics()[0], end_token=None, allow="table")) == ITEMS


@pytest.mark.parametrize("name", ["German", "special tokens", "joined by &&", "a column's name"])
def test_timed_events_stop_too(name):
    fault = named(name)
    ours = {r["id"]: [{"timestamp": [0, 5], "sentence": r["candidate"]}] for r in fault.rows()}
    theirs = {
        r["id"]: [{"timestamp": [0, 5], "sentence": r["references"][0]}] for r in fault.rows()
    }
    with pytest.raises(InputError, match=fault.cause):
        capscore.score_dense(ours, theirs, fault.metrics())
    with pytest.raises(InputError, match=fault.cause):
        capscore.compare({"a": ours}, theirs, fault.metrics())
    assert capscore.score_dense(ours, theirs, fault.metrics(), allow=fault.allow)["Recall"] == 1


@pytest.mark.parametrize("metric", ["meteor", "meteor-2005", "spice-approx", "spider"])
@pytest.mark.parametrize(("item", "tokenizer"), [(german, "whitespace"), (unsegmented, "char")])
def test_every_english_metric_stops_under_any_tokenizer(metric, item, tokenizer):
    with pytest.raises(InputError, match="not look like English"):
        capscore.score(Corpus("", item).rows(), metrics=metric, tokenizer=tokenizer)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("unsegmented", ["--tokenizer", "char"]),
        ("deleted letters", ["--tokenizer", "intl"]),
        ("deleted letters", ["--tokenizer", "char"]),
        ("German", []),
        ("joined by  | ", ["--reference-separator", "|"]),
        ("joined by  / ", ["--reference-separator", " / "]),
        ("reasoning", ["--allow", "markers", "--allow", "table"]),
    ],
)
def test_the_remedies_work(name, remedy, tmp_path, capsys):
    path = str(write_lines(tmp_path / "items.jsonl", named(name).rows()))
    assert main(["score", path, "--metrics", named(name).metrics()]) == 2
    assert main(["score", path, "--metrics", NGRAMS, "--json", *remedy]) == 0
    assert json.loads(capsys.readouterr().out)["scores"]["ROUGE-L"] > 0.2


def test_an_unknown_kind():
    with pytest.raises(InputError, match="allow cannot be 'scripts'"):
        capscore.score(CANDIDATES, REFERENCES, "bleu", allow="scripts")


def test_a_table_of_one_item():
    table = capscore.DocumentFrequencies.from_references([list(chain(*REFERENCES.values()))])
    with pytest.raises(InputError, match="counts 1 item, so every CIDEr is 0"):
        capscore.score(CANDIDATES, REFERENCES, capscore.metrics.Cider(df=table))


def test_the_candidates_own_file_among_the_references(tmp_path):
    (ours := tmp_path / "ours.json").write_text(json.dumps(CANDIDATES))
    (theirs := tmp_path / "theirs.json").write_text(json.dumps(REFERENCES))
    (link := tmp_path / "link.json").symlink_to(ours)

    def accumulated(candidates, references):
        total = capscore.Accumulator("bleu")
        total.update(candidates, references)
        total.compute()

    for call in (
        lambda: capscore.score(ours, link, "bleu"),
        lambda: capscore.score(f"file://{ours}", ours, "bleu"),
        lambda: capscore.Scorer(link, "bleu").score(str(ours)),
        lambda: capscore.compare([ours], link, "bleu"),
        lambda: accumulated(ours, link),
    ):
        with pytest.raises(InputError, match="would be scored against itself"):
            call()
    assert capscore.score(ours, ours, "rouge-l", allow="references")["ROUGE-L"] == 1
    both = write_lines(tmp_path / "both.jsonl", ROWS)
    assert capscore.score(both, both, "bleu") == capscore.score(ours, theirs, "bleu")


@pytest.mark.parametrize("road", [roads.records, roads.lines, roads.accumulators, roads.scorer])
def test_accents_are_one_letter_however_they_are_stored(road, tmp_path):
    rows = Corpus("", german).rows()
    apart = [{**row, "candidate": unicodedata.normalize("NFD", row["candidate"])} for row in rows]
    assert apart != rows
    assert_identical(road(apart, tmp_path, metrics=NGRAMS), capscore.score(rows, metrics=NGRAMS))


def test_accents_in_tokens_tables_and_rewards():
    apart, whole = "un cafe\u0301", "un café"
    assert capscore.tokenize([apart]) == [["un", "café"]]
    assert capscore.DocumentFrequencies.from_references([[apart]]).to_dict()[("café",)] == 1
    assert capscore.TextReward({1: [whole]}, "rouge-l")([apart], image_id=[1]) == [1]


def test_an_empty_candidate_scores_nothing_beside_an_empty_reference():
    names = "bleu,bleu-hf-smooth,bleu-sacre,rouge-l,rouge-1,rouge-l-google,meteor,meteor-2005,cider"
    result = capscore.score(["", "a goat"], [["a dog", ""], ["a goat"]], names)
    assert {key: result.per_item[key][0] for key in result} == dict.fromkeys(result, 0)


@pytest.mark.parametrize("road", roads.GROUPING)
def test_cider_of_a_group_of_one_item_is_undefined(road, tmp_path):
    rows = [{**row, "kind": "lone" if n == 3 else "rest"} for n, row in enumerate(ROWS)]
    groups = road(rows, tmp_path, metrics="cider,spider", by="kind").groups
    assert [math.isnan(groups["lone"][key]) for key in ("CIDEr", "SPIDEr", "SPIDEr-SPICE")] == [
        1,
        1,
        0,
    ]
    assert groups["rest"]["CIDEr"] > 0


def test_complete_demands_exactly_one_candidate_for_every_item():
    scorer = capscore.Scorer(REFERENCES, "cider")
    some = dict(list(CANDIDATES.items())[1:])
    for call in (
        lambda: capscore.score(some, REFERENCES, "cider", complete=True),
        lambda: scorer.score(some, complete=True),
        lambda: capscore.compare({"a": some}, REFERENCES, "cider", complete=True),
    ):
        with pytest.raises(InputError, match=r"no candidate for 1 of the items \(item 'i0'\)"):
            call()
    with pytest.raises(InputError, match=r"several candidates for 1 of the items \('i1'\)"):
        scorer.score({**CANDIDATES, "i1": ["a heron"] * 9}, complete=True)
    with pytest.raises(InputError, match="--on-error skip"):
        capscore.score(ROWS, metrics="cider", complete=True, read=ReadOptions(on_error="skip"))
    with pytest.raises(InputError, match="--common"):
        capscore.compare({"a": some}, REFERENCES, "cider", complete=True, common=True)
    assert scorer.score(CANDIDATES, complete=True) == capscore.score(
        ROWS, metrics="cider", complete=True
    )


def test_a_saved_table_whose_counts_exceed_its_items(tmp_path):
    counts = {(word,): 50 for text in CANDIDATES.values() for word in text.split()}
    table, _ = _native.Frequencies.of_entries(counts.items(), 20, 4, 1)
    table.save(tmp_path / "old.df", "")
    cider = capscore.metrics.Cider(df=capscore.DocumentFrequencies.load(tmp_path / "old.df"))
    with pytest.raises(InputError, match="in 50 items of only 20"):
        capscore.score(CANDIDATES, REFERENCES, cider)
