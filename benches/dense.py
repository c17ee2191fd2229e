"""Dense captioning beside an obvious loop over pycocoevalcap's scorers, which needs Java.

The loop is given its best case: one call of the tokenizer, and METEOR already started.
"""

import runpy
import warnings
from functools import partial
from pathlib import Path

import capscore
from harness import agree, data, header, row, silenced, timed

SAMPLE = 400


def main() -> None:
    warnings.simplefilter("ignore", capscore.CapscoreWarning)
    oracle = runpy.run_path(str(Path(__file__).resolve().parents[1] / "tests" / "dense_oracle.py"))
    submission = data("activitynet/bmt-val1.json")
    files = [data("activitynet/val_1.json"), data("activitynet/val_2.json")]
    results, references = oracle["first_videos"](submission, files, SAMPLE)
    header("Dense captioning, for each video", "Loop over pycocoevalcap", "capscore", "Ratio")
    for job, metrics in (("All scores", None), ("Without METEOR and SODA_c", "bleu,rouge-l,cider")):
        with silenced():
            scorers, tokenize = oracle["pycocoevalcap_tools"](meteor=metrics is None)
            oracle["corpus_scores"](scorers, ["a dog"], [["a cat"]])
            theirs = timed(partial(oracle["score"], results, references, scorers, tokenize), 1)
        sample = capscore.score_dense(results, references, metrics)
        agree(job, list(sample.values()), [theirs.answer[key] for key in sample])
        ours = timed(partial(capscore.score_dense, submission, files, metrics), 3)
        row(job, theirs.seconds / SAMPLE, ours.seconds / len(ours.answer.ids))


if __name__ == "__main__":
    main()
