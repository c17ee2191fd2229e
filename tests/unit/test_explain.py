import json
import math
from pathlib import Path

import pytest

import capscore
from capscore.metrics import Cider
from capscore.metrics.registry import NAMED, NEURAL

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CANDIDATES, REFERENCES = (
    json.loads((EXAMPLES / f"{name}.json").read_text("utf-8"))
    for name in ("candidates", "references")
)
METRICS = "bleu,meteor,rouge-l,rouge-2,cider,spice,spider"


def f_score(precision, recall, beta=1.0):
    return (1 + beta**2) * precision * recall / (recall + beta**2 * precision or 1)


def rebuilt(part):
    """A metric's last score, from the entries that explain it."""
    match part["kind"]:
        case "bleu":
            precisions = [
                (sum(one["matched"] for one in order["ngrams"]) + 1e-15)
                / (sum(one["count"] for one in order["ngrams"]) + 1e-9)
                for order in part["orders"]
            ]
            return part["brevity_penalty"] * math.prod(precisions) ** (1 / len(precisions))
        case "meteor":
            return part["f_mean"] * (1 - part["penalty"])
        case "rouge-n":
            matched, total = (
                sum(one[count] for one in part["references"]) for count in ("matched", "total")
            )
            return matched / total
        case "rouge-l":
            precision = max(len(one["pairs"]) for one in part["references"]) / len(
                part["candidate"]
            )
            recall = max(len(one["pairs"]) / len(one["tokens"]) for one in part["references"])
            return f_score(precision, recall, part["beta"])
        case "cider":
            return sum(one["score"] for one in part["ngrams"])
        case "spice":
            given, wanted = part["matched"] + part["extra"], part["found"] + part["missed"]
            return f_score(len(part["matched"]) / len(given), len(part["matched"]) / len(wanted))
    return (rebuilt(part["cider"]) + rebuilt(part["spice"])) / 2


def test_the_parts_add_up_to_the_items_scores():
    result = capscore.score(CANDIDATES, REFERENCES, METRICS)
    for place, (item, candidate) in enumerate(CANDIDATES.items()):
        explanation = capscore.explain(candidate, REFERENCES, METRICS, item=item)
        assert explanation.references == tuple(REFERENCES[item])
        assert explanation.scores == {key: result.per_item[key][place] for key in result}
        for part in explanation.metrics.values():
            assert rebuilt(part) == pytest.approx([*part["scores"].values()][-1], abs=1e-9)


def test_the_account_names_each_cause():
    explanation = capscore.explain(
        "the the red bikes", ["the red bike is old", "a blue van"], METRICS
    )
    lines = [" ".join(line.split()) for line in str(explanation).splitlines()]
    assert "clipped the (2 to 1)" in lines
    assert "reference 1 [the red] bike is old (2 of 5)" in lines
    assert any("bikes = bike: stem" in line for line in lines)
    assert any(line.startswith("missed") and "blue)" in line for line in lines)


def test_cider_alone_is_undefined_and_says_what_would_carry_it():
    explanation = capscore.explain("a dog", ["a cat"], "cider")
    part = explanation.metrics["CIDEr"]
    assert math.isnan(explanation.scores["CIDEr"])
    # The unigram vectors have a cosine of 1/2, and the other three orders one of 0.
    assert part["unweighted"]["scores"]["CIDEr"] == pytest.approx(10 * 0.5 / 4)
    assert rebuilt(part["unweighted"]) == pytest.approx(10 * 0.5 / 4)
    assert "undefined for one caption" in str(explanation)


def test_a_table_of_frequencies_gives_the_real_cider():
    table = capscore.DocumentFrequencies.from_references(REFERENCES)
    explanation = capscore.explain(CANDIDATES["cat"], REFERENCES["cat"], Cider(df=table))
    in_set = capscore.explain(CANDIDATES["cat"], REFERENCES, "cider", item="cat")
    assert explanation.scores["CIDEr"] == pytest.approx(in_set.scores["CIDEr"])
    assert "unweighted" not in explanation.metrics["CIDEr"]


def test_items_without_ids_are_found_by_position():
    explanation = capscore.explain("a cat", list(REFERENCES.values()), "cider", item=9)
    assert explanation.references == tuple(REFERENCES["cat"])


def test_an_id_that_two_fields_give_to_different_items_is_refused():
    images = [
        {"imgid": row, "cocoid": 1 + row, "sentences": [{"raw": text}]}
        for row, text in enumerate(["a dog", "a cat"])
    ]
    assert capscore.explain("a cat", {"images": images}, "bleu", item=2).references == ("a cat",)
    with pytest.raises(capscore.InputError, match="--id-field"):
        capscore.explain("a cat", {"images": images}, "bleu", item=1)


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
@pytest.mark.parametrize("name", sorted(set(NAMED) - {"spice-plain", *map(str.lower, NEURAL)}))
@pytest.mark.parametrize("candidate", ["", "A dog\nruns \x1b[31m fast."])
def test_every_metric_can_be_printed_and_stored(name, candidate):
    explanation = capscore.explain(candidate, ["a dog runs", "."], name)
    assert all(key in str(explanation) for key in explanation.scores)
    assert "\x1b" not in str(explanation)
    document = explanation.to_dict()
    defined = {key: None if math.isnan(x) else x for key, x in explanation.scores.items()}
    assert json.loads(json.dumps(document, allow_nan=False))["scores"] == defined


@pytest.mark.parametrize(
    ("candidate", "references", "item", "message"),
    [
        (["a dog"], ["a dog"], None, "one caption"),
        ("a dog", "a dog", None, "list of one or more"),
        ("a dog", [], None, "list of one or more"),
        ("a dog", REFERENCES, None, "item="),
        ("a dog", REFERENCES, "moon", "moon"),
        ("a dog", [["a dog"]], 1, "no item 1 in"),
    ],
)
def test_bad_arguments(candidate, references, item, message):
    with pytest.raises(capscore.InputError, match=message):
        capscore.explain(candidate, references, "bleu", item=item)
