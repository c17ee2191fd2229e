"""Dense captioning on a real submission, against a loop over pycocoevalcap's scorers."""

import shutil

import pytest

import capscore
import dense_oracle
from shared_data import shared


@pytest.mark.filterwarnings("ignore::capscore.CapscoreWarning")
def test_agrees_with_the_real_scorers():
    pytest.importorskip("pycocoevalcap")
    if not shutil.which("java"):
        pytest.skip("pycocoevalcap's tokenizer and METEOR need Java")
    submission, *files = (
        shared(f"data/activitynet/{name}.json") for name in ("bmt-val1", "val_1", "val_2")
    )
    results, references = dense_oracle.first_videos(submission, files, 300)
    del results[next(iter(results))]
    expected = dense_oracle.score(results, references, *dense_oracle.pycocoevalcap_tools(True))
    assert dict(capscore.score_dense(results, references)) == pytest.approx(expected, abs=1e-9)
