"""capscore beside nltk, sacreBLEU, rouge-score and their fast rivals.

    python benches/evaluators.py [--rivals-only]

Every job starts from the captions in memory, includes any tokenizing, and ends with the scores.
"""

import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from itertools import accumulate, zip_longest
from typing import Any

import numpy as np

import capscore
from capscore.compat import nltk, rouge_score, sacrebleu
from capscore.metrics import RougeL
from capscore.tokenizers import porter
from harness import agree, captions, header, row, timed

SETS = {
    "COCO": "coco/blip2.json",
    "paragraphs": "coco/llava-long.json",
    "reports": "iu-xray/system.json",
}
TYPES = ["rouge1", "rouge2", "rougeL"]
SINGLE_CALLS = 500
OUR_REPEATS = 15

Job = Callable[[], Any]
References = list[list[str]]


def compare(job: str, theirs: Job, ours: Job, repeats: int = 1, calls: int = 1) -> None:
    peer, own = timed(theirs, repeats), timed(ours, OUR_REPEATS if calls == 1 else repeats)
    agree(job, own.answer, peer.answer)
    row(job, peer.seconds / calls, own.seconds / calls)


def fresh_bleu(module: Any) -> Any:
    """A `BLEU`, once sacreBLEU has forgotten the captions that it tokenized in earlier runs."""
    if module is not sacrebleu:
        import_module("sacrebleu.tokenizers.tokenizer_13a").Tokenizer13a.__call__.cache_clear()
        import_module("sacrebleu.tokenizers.tokenizer_re").TokenizerRegexp.__call__.cache_clear()
    return module.BLEU(force=True)


def our_rouge(
    candidates: list[str], references: References, types: Sequence[str] = TYPES, stem: bool = False
) -> Any:
    porter.stem.cache_clear()
    names = [f"rouge-{kind[5:]}-google" + "-stem" * stem for kind in types]
    return list(capscore.score(candidates, references, names).per_item.values())


def their_rouge(scorer: Any, candidates: list[str], references: References) -> Any:
    items = map(scorer.score_multi, references, candidates)
    return np.transpose([[score.fmeasure for score in item.values()] for item in items])


def corpus_calls(name: str, candidates: list[str], references: References) -> None:
    words = [text.split() for text in candidates]
    lists = [[text.split() for text in texts] for texts in references]
    streams = list(zip_longest(*references))
    original = partial(import_module("nltk.translate.bleu_score").corpus_bleu, lists, words)
    compare(f"{name}: nltk corpus_bleu", original, lambda: nltk.corpus_bleu(lists, words), 3)
    by_name = partial(capscore.score, candidates, references, "bleu-nltk", tokenizer="whitespace")
    compare(f"{name}: the same as bleu-nltk", original, lambda: by_name()["BLEU-nltk-4"], 3)
    compare(
        f"{name}: sacreBLEU corpus_score",
        lambda: fresh_bleu(import_module("sacrebleu")).corpus_score(candidates, streams).score,
        lambda: fresh_bleu(sacrebleu).corpus_score(candidates, streams).score,
        repeats=3,
    )
    for types, stem in [(TYPES, False), ([*TYPES, "rougeLsum"], True)]:
        scorer = import_module("rouge_score.rouge_scorer").RougeScorer(types, stem)
        compare(
            f"{name}: rouge-score {'1, 2, L, Lsum, stemmed' if stem else '1, 2, L'}",
            partial(their_rouge, scorer, candidates, references),
            partial(our_rouge, candidates, references, types, stem),
        )


def single_calls(name: str, candidates: list[str], references: References) -> None:
    """One candidate against one reference."""
    pairs = list(zip(candidates, [texts[0] for texts in references], strict=True))[:SINGLE_CALLS]
    words = [(candidate.split(), reference.split()) for candidate, reference in pairs]

    def bleu(module: Any) -> list[float]:
        smoothing = module.SmoothingFunction().method1
        return [module.sentence_bleu([r], c, smoothing_function=smoothing) for c, r in words]

    def sacre(module: Any) -> list[float]:
        fresh_bleu(module)
        return [module.sentence_bleu(c, [r]).score for c, r in pairs]

    def rouge(types: list[str], module: Any) -> list[Any]:
        scorer = module.RougeScorer(types)
        return [list(scorer.score(r, c).values()) for c, r in pairs]

    jobs: list[tuple[str, Callable[[Any], Any], str, Any]] = [
        ("nltk sentence_bleu", bleu, "nltk.translate.bleu_score", nltk),
        ("sacreBLEU sentence_bleu", sacre, "sacrebleu", sacrebleu),
        ("rouge-score 1, 2, L", partial(rouge, TYPES), "rouge_score.rouge_scorer", rouge_score),
        ("rouge-score 1", partial(rouge, TYPES[:1]), "rouge_score.rouge_scorer", rouge_score),
    ]
    for job, run, original, ours in jobs:
        theirs = partial(run, import_module(original))
        compare(f"{name}: {job}", theirs, partial(run, ours), 5, len(pairs))


def rivals(name: str, candidates: list[str], references: References) -> None:
    """The ROUGE rivals take pairs, which are laid out for them before the clock starts."""
    targets = [text for texts in references for text in texts]
    repeated = [text for text, texts in zip(candidates, references, strict=True) for _ in texts]
    starts = list(accumulate(map(len, references[:-1]), initial=0))

    def best(columns: Any) -> Any:
        return np.maximum.reduceat(columns, starts, axis=-1)

    bleuscore, rouge_rust = import_module("bleuscore"), import_module("fast_rouge")
    scorer = import_module("rouge_score_rs").RougeScorer(TYPES)
    lcs = import_module("rapidfuzz.distance.LCSseq").similarity

    def with_rouge_rust() -> Any:
        scores = rouge_rust.score_batch_flat(targets, repeated)
        return best([getattr(scores, f"{kind}_fmeasure") for kind in TYPES])

    def with_rouge_score_rs() -> Any:
        scores = scorer.score_batch(targets, repeated)
        return best([[pair[kind].fmeasure for pair in scores] for kind in TYPES])

    def with_rapidfuzz() -> Any:
        return [
            max([2 * lcs(own, other) / (len(own) + len(other)) for other in map(str.split, texts)])
            for own, texts in zip(map(str.split, candidates), references, strict=True)
        ]

    def our_lcs() -> Any:
        metric = RougeL(beta=1, references="best", units="words", tokenizer="whitespace")
        return capscore.score(candidates, references, metric).per_item["ROUGE-L"]

    rouge = partial(our_rouge, candidates, references)
    jobs: list[tuple[str, Job, Job]] = [
        (
            "bleuscore",
            lambda: bleuscore.compute(references, candidates)["bleu"],
            lambda: capscore.score(candidates, references, "bleu-hf")["BLEU-hf-4"],
        ),
        ("rouge-score-rs", with_rouge_score_rs, rouge),
        ("rouge-rust", with_rouge_rust, rouge),
        ("RapidFuzz LCS", with_rapidfuzz, our_lcs),
    ]
    for rival, theirs, ours in jobs:
        compare(f"{name}: {rival}", theirs, ours, OUR_REPEATS)


def main() -> None:
    warnings.simplefilter("ignore")
    sets = {name: captions(path) for name, path in SETS.items()}
    tables = {"Corpus": corpus_calls, "One pair": single_calls, "Fast rivals": rivals}
    for title, table in tables.items():
        if "--rivals-only" not in sys.argv or table is rivals:
            header(title, "Peer", "capscore", "Ratio")
            for name, (candidates, references) in sets.items():
                table(name, candidates, references)


if __name__ == "__main__":
    main()
