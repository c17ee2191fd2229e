import json
import random

import numpy as np
import pytest

import capscore
from java_tools import java_meteor
from meteor_rows import statistics_and_scores
from shared_data import RECORDED_SETS, recorded, shared

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")

WORDS = (
    "a the a the of on in is are man men person people child children kid dog dogs run runs "
    "running ran big large huge small little next to near beside in front of lot lots many "
    "several number sofa couch picture photo image as c5 two 2 sitting seated sits"
)
FRAGMENTS = "a b s I A No pp Mr vs e.g 1 25 DOT DOTMULTI MULTI dog Dog café İ Σ я 猫 🦊 Ⱟ"
PIECES = [
    *FRAGMENTS.split(),
    *"....,,,--''`‘’“”–—$(&\t\x0b\x0c\x01\xa0\u2003\u3000\u200b",
    *" " * 12,
]


def test_recorded_cases_have_the_same_counts_and_scores():
    lines = shared("spec/meteor-cases.jsonl").read_text(encoding="utf-8").split("\n")
    cases = [json.loads(line) for line in lines if line]
    # pycocoevalcap's wrapper does this before the Java tool sees the text.
    candidates = [case["candidate"].replace("|||", "").replace("  ", " ") for case in cases]
    references = [" ||| ".join(case["references"]).split("|||") for case in cases]
    counts, scores, corpus = statistics_and_scores(candidates, references)
    wrong = [case["note"] for case, row in zip(cases, counts, strict=True) if row != case["stats"]]
    assert wrong == []
    assert scores == pytest.approx([case["score"] for case in cases], abs=1e-15)
    assert corpus == pytest.approx(0.36738041565469864, abs=1e-15)


@pytest.mark.parametrize("name", RECORDED_SETS)
def test_recorded_sets(name):
    candidates, references, expected = recorded(name)
    result = capscore.score(candidates, references, ["meteor"])
    assert result["METEOR"] == pytest.approx(expected["scores"]["METEOR"], abs=1e-12)
    np.testing.assert_allclose(result.per_item["METEOR"], expected["per_item"]["METEOR"], 0, 1e-12)


def test_generated_text_scores_as_in_the_running_java_tool():
    java = java_meteor()
    rng = random.Random(15)
    words = WORDS.split()

    def prose(longest):
        return " ".join(rng.choices(words, k=rng.randint(1, longest)))

    def noise():
        return "".join(rng.choices(PIECES, k=rng.randint(0, 14))).replace("  ", " ")

    items = [(prose(14), [prose(14) for _ in range(rng.randint(1, 11))]) for _ in range(600)]
    items += [(prose(400), [prose(70), prose(20)]) for _ in range(25)]
    items += [(text := noise(), [text[: len(text) // 2] + noise()]) for _ in range(2500)]
    corpus, scores = java.compute_score(
        {n: references for n, (_, references) in enumerate(items)},
        {n: [candidate] for n, (candidate, _) in enumerate(items)},
    )
    candidates = [candidate.replace("  ", " ") for candidate, _ in items]
    _, ours, our_corpus = statistics_and_scores(candidates, [item[1] for item in items])
    assert [
        item for item, a, b in zip(items, ours, scores, strict=True) if abs(a - b) > 1e-12
    ] == []
    assert our_corpus == pytest.approx(corpus, abs=1e-12)
