"""nltk's METEOR beside ours, on whole sets and on single pairs. Needs nltk's WordNet."""

from collections.abc import Callable
from functools import partial

from nltk.translate.meteor_score import meteor_score as nltk_meteor
from nltk.translate.meteor_score import single_meteor_score as nltk_single

import capscore
from capscore.compat.nltk.meteor_score import single_meteor_score
from capscore.resources import descriptions
from capscore.tokenizers import porter
from harness import agree, captions, header, row, timed

Tokens = list[str]
PAIRS = 2000


def forget_words() -> None:
    """Empty the caches of stems and synonyms, as in a process that has scored nothing yet."""
    descriptions.as_nltk.cache_clear()
    porter.stem.cache_clear()


def nltk_corpus(candidates: list[Tokens], references: list[list[Tokens]]) -> list[float]:
    return list(map(nltk_meteor, references, candidates))


def each_pair(
    score: Callable[[Tokens, Tokens], float], pairs: list[tuple[Tokens, Tokens]]
) -> list[float]:
    return [score(reference, candidate) for reference, candidate in pairs]


def compare(job: str, theirs: Callable[[], object], ours: Callable[[], object], calls: int) -> None:
    def unprepared() -> object:
        forget_words()
        return ours()

    peer, first, again = timed(theirs, 1), timed(unprepared, 5), timed(ours, 5)
    agree(job, first.answer, peer.answer)
    agree(job, again.answer, peer.answer)
    row(job, peer.seconds / calls, first.seconds / calls, again.seconds / calls)


def our_corpus(candidates: list[str], references: list[list[str]]) -> object:
    result = capscore.score(candidates, references, "meteor-nltk", tokenizer="whitespace")
    return result.per_item["METEOR-nltk"]


def main() -> None:
    # Both sides load WordNet before the clock starts.
    agree("warm-up", our_corpus(["car"], [["auto"]]), nltk_corpus([["car"]], [[["auto"]]]))
    header("Job", "nltk", "capscore, new words", "ratio", "words seen before", "ratio")
    for name in "coco/blip2.json", "coco/llava-long.json":
        raw_candidates, raw_references = captions(name)
        candidates = capscore.tokenize(raw_candidates)
        references = [capscore.tokenize(group) for group in raw_references]
        texts = [[" ".join(tokens) for tokens in group] for group in (candidates, *references)]
        candidates, *references = ([text.split() for text in group] for group in texts)
        theirs = partial(nltk_corpus, candidates, references)
        compare(name, theirs, partial(our_corpus, texts[0], texts[1:]), 1)
        pairs = [(group[0], one) for group, one in zip(references, candidates, strict=True)][:PAIRS]
        theirs = partial(each_pair, nltk_single, pairs)
        ours = partial(each_pair, single_meteor_score, pairs)
        compare(f"one pair of {name}", theirs, ours, len(pairs))


if __name__ == "__main__":
    main()
