"""METEOR 1.5 beside the Java tool: warm calls, and one caption in a fresh process."""

import sys
from functools import partial

from pycocoevalcap.meteor.meteor import Meteor

import capscore
from harness import agree, captions, header, in_turns, row, timed_process

CANDIDATE, REFERENCE = "a dog runs on the grass", "a brown dog is running across a lawn"
JAVA_PROCESS = f"""
from pycocoevalcap.meteor.meteor import Meteor
print(Meteor().compute_score({{0: [{REFERENCE!r}]}}, {{0: [{CANDIDATE!r}]}})[0])
"""
OUR_PROCESS = f"""
import capscore
score = capscore.score([{CANDIDATE!r}], [[{REFERENCE!r}]], "meteor")["METEOR"]
try:
    with open("/proc/self/status") as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
except OSError:
    peak = 0
print([score, peak])
"""


def tokenized(texts: list[str]) -> list[str]:
    return [" ".join(tokens) for tokens in capscore.tokenize(texts)]


def warm_calls() -> None:
    java = Meteor()
    header("Tokenized text", "Java, warm", "capscore", "ratio", "one thread", "ratio")
    for name in "coco/blip2.json", "coco/llava-long.json":
        raw_candidates, raw_references = captions(name)
        candidates, references = tokenized(raw_candidates), list(map(tokenized, raw_references))
        wrapped = {place: [candidate] for place, candidate in enumerate(candidates)}
        job = partial(java.compute_score, dict(enumerate(references)), wrapped)
        job()
        score = partial(capscore.score, candidates, references, "meteor", tokenizer="whitespace")
        theirs, *ours = in_turns(job, score, partial(score, threads=1))
        for timing in ours:
            agree(name, timing.answer["METEOR"], theirs.answer[0])
            agree(name, timing.answer.per_item["METEOR"], theirs.answer[1])
        row(name, theirs.seconds, *(timing.seconds for timing in ours))


def fresh_process() -> None:
    theirs = timed_process([sys.executable, "-c", JAVA_PROCESS], 1)
    ours = timed_process([sys.executable, "-c", OUR_PROCESS], 9)
    score, kilobytes = ours.answer
    agree("one caption", score, theirs.answer)
    header("Fresh process", "Java", "capscore", "ratio")
    row("one caption", theirs.seconds, ours.seconds)
    if kilobytes:
        print(f"\ncapscore's peak resident memory: {kilobytes * 1.024e-3:.0f} MB")


if __name__ == "__main__":
    capscore.score([CANDIDATE], [[REFERENCE]], "meteor")
    warm_calls()
    fresh_process()
