"""A stop rests on most items of whatever is scored as a corpus: the whole, a group or a subset."""

import pytest

import capscore
import roads
from capscore import InputError
from doubtful import FAULTS, ITEMS, Corpus, clean, unsegmented

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
NAMES = ["unsegmented", "German", "special tokens", "joined by &&", "tokens", "empty references"]
each_fault = pytest.mark.parametrize(
    "fault", [fault for fault in FAULTS if fault.name in NAMES], ids=lambda fault: fault.name
)


def mixed(fault, odd=12):
    """A corpus in which only the items of the group `odd` have the fault."""
    rows = fault.rows()[:odd] + Corpus("clean", clean).rows()[odd:]
    return [{**row, "kind": "odd" if n < odd else "plain"} for n, row in enumerate(rows)]


def by_id(rows):
    return {row["id"]: row["kind"] for row in rows}


@each_fault
@pytest.mark.parametrize("road", [roads.records, roads.shards, roads.accumulators, roads.scorer])
def test_a_group_stops_by_itself(road, fault, tmp_path):
    rows, options = mixed(fault), {"metrics": fault.metrics()}
    assert len(road(rows, tmp_path, **options).ids) == ITEMS
    with pytest.raises(InputError, match=r"^group 'odd': "):
        road(rows, tmp_path, by=by_id(rows), **options)
    assert len(road(rows, tmp_path, by=by_id(rows), allow=fault.allow, **options).groups) == 2
    few = mixed(fault, odd=3)
    assert len(road(few, tmp_path, by=by_id(few), **options).groups) == 2


@each_fault
def test_a_group_stops_a_comparison(fault):
    rows = mixed(fault)
    system, references = roads.apart(rows)
    with pytest.raises(InputError, match=r"^group 'odd': "):
        capscore.compare({"a": system}, references, fault.metrics(), by=by_id(rows))


def test_a_group_of_videos_stops():
    rows = mixed(FAULTS[0])
    ours = {r["id"]: [{"timestamp": [0, 5], "sentence": r["candidate"]}] for r in rows}
    theirs = {r["id"]: [{"timestamp": [0, 5], "sentence": r["references"][0]}] for r in rows}
    assert capscore.score_dense(ours, theirs, "rouge-l")["Recall"] == 1
    with pytest.raises(InputError, match=r"^group 'odd': .*outside ASCII"):
        capscore.score_dense(ours, theirs, "rouge-l", by=by_id(rows))


@each_fault
@pytest.mark.parametrize("odd", [12, 28])
def test_a_scorer_judges_a_subset_as_score_would(fault, odd):
    rows = mixed(fault, odd)
    scorer = capscore.Scorer(roads.apart(rows)[1], fault.metrics())
    with pytest.raises(InputError, match=f"--allow {fault.allow}"):
        scorer.score(roads.apart(rows[:odd])[0])
    assert scorer.score(roads.apart(rows[odd:])[0])["BLEU-1"] > 0


def test_most_means_most_items_and_not_most_distinct_ones():
    answers = [("yes", ["yes"]), ("no", ["two"])] * 4000
    signs = [(f"shop {n} is open", [f"shop {n} | open daily"]) for n in range(900)]
    chinese = [(f"{c}{n}", [f"{r[0]}{n}"]) for n, (c, r) in enumerate([unsegmented(0)] * 900)]
    for few in signs, chinese:
        assert capscore.score(*zip(*answers, *few, strict=True), "rouge-l")["ROUGE-L"] > 0.4

    english = [(f"a goat {n}", [f"the goat {n}"]) for n in range(3000)]
    with pytest.raises(InputError, match="without spaces"):
        capscore.score(*zip(*[unsegmented(0)] * 4000, *english, strict=True), "rouge-l")


def test_one_system_that_writes_the_separator_clears_it_for_all():
    references = [[f"{clean(n)[0]} | {n}"] for n in range(ITEMS)]
    prose = [clean(n)[0] for n in range(ITEMS)]
    with pytest.raises(InputError, match="several were joined"):
        capscore.compare({"prose": prose}, references, "rouge-l")
    systems = {"prose": prose, "bars": [own for (own,) in references]}
    assert capscore.compare(systems, references, "rouge-l")["bars"]["ROUGE-L"].score == 1


def test_a_list_that_was_printed_is_no_reference():
    candidates, references = zip(*map(clean, range(ITEMS)), strict=True)
    with pytest.raises(InputError, match="list, written out as text"):
        capscore.score(candidates, [[str(own)] for own in references], "rouge-l")


def test_an_empty_candidate_does_not_hide_the_candidates_own_file(tmp_path):
    ours, theirs = tmp_path / "ours.txt", tmp_path / "theirs.txt"
    ours.write_text("a goat\n...\na heron\na tram\n")
    theirs.write_text("one goat\na fox\none heron\none tram\n")
    with pytest.raises(InputError, match="scored against itself"):
        capscore.score(ours, [theirs, ours], "rouge-l")


LENGTHS = [20 + 9 * n for n in range(16)]


def events(scale):
    """Two events for each video, which together cover it, with its times scaled."""
    halves = {f"v{n}": [0, scale(d / 2, d), scale(d, d)] for n, d in enumerate(LENGTHS)}
    return {
        video: [{"timestamp": ends[at : at + 2], "sentence": clean(at)[0]} for at in (0, 1)]
        for video, ends in halves.items()
    }


@pytest.mark.parametrize(
    "scale",
    [lambda t, _: 2 * t, lambda t, _: t / 10, lambda t, length: 100 * t / length],
    ids=["frames", "references in frames", "hundredths"],
)
def test_times_in_a_near_unit_stop(scale):
    references = events(lambda t, _: t)
    with pytest.raises(InputError, match=r"another unit.*--allow times"):
        capscore.score_dense(events(scale), references, "rouge-l")
    assert capscore.score_dense(events(scale), references, "rouge-l", allow="times")["Recall"] < 1


@pytest.mark.parametrize("scale", [lambda t, _: t / 2, lambda t, _: min(t, 10), lambda t, _: t + 5])
def test_a_poor_sense_of_time_is_scored(scale):
    assert capscore.score_dense(events(scale), events(lambda t, _: t), "rouge-l")["Coverage"] == 1
