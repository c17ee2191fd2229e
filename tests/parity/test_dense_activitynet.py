"""Dense captioning on a real submission, against a loop over pycocoevalcap's scorers."""

import json
import shutil

import pytest

import capscore
import dense_oracle
from shared_data import shared

pytestmark = pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")


def activitynet():
    return [shared(f"data/activitynet/{name}.json") for name in ("bmt-val1", "val_1", "val_2")]


def test_agrees_with_the_real_scorers():
    pytest.importorskip("pycocoevalcap")
    if not shutil.which("java"):
        pytest.skip("pycocoevalcap's tokenizer and METEOR need Java")
    submission, *files = activitynet()
    results, references = dense_oracle.first_videos(submission, files, 150)
    results = dense_oracle.jittered(results)  # Its own times are the references', and all pair.
    del results[next(iter(results))]
    tools = dense_oracle.pycocoevalcap_tools(True)
    for options in {}, {"protocol": "2021", "soda": "pdvc"}:
        expected = dense_oracle.score(results, references, *tools, **options)
        found = capscore.score_dense(results, references, **options)
        assert dict(found) == pytest.approx(expected, abs=1e-9)
        assert found["Precision@0.9"] < found["Precision@0.3"] < 0.99


@pytest.mark.parametrize(
    ("soda", "recorded"), [("merged", 0.0756), ("pdvc", 0.0718), ("multi-reference", 0.0990)]
)
def test_soda_gives_what_its_programs_gave(soda, recorded):
    submission, *files = activitynet()
    results = dict(list(json.loads(submission.read_text())["results"].items())[:30])
    assert round(capscore.score_dense(results, files, "meteor", soda=soda)["SODA_c"], 4) == recorded
