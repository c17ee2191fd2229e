"""CHAIR on real paragraphs, beside a plain loop over nltk. Needs nltk's data and the synonyms."""

import gzip
import json
from functools import partial

import nltk

import capscore
from capscore.metrics import Chair
from capscore.metrics.chair import mentions, words
from harness import agree, data, header, row, timed

CLASSES = {"J": "a", "V": "v", "R": "r"}
ROUNDS = 5


def plain_loop(captions: list[str]) -> list[list[str]]:
    """Each caption's lemmas. Finding the mentions among them is not even counted."""
    lemmatize, lemmas = nltk.WordNetLemmatizer().lemmatize, []
    for caption in captions:
        tagged = nltk.pos_tag(nltk.word_tokenize(caption.lower()))
        lemmas.append([lemmatize(word, CLASSES.get(tag[0], "n")) for word, tag in tagged])
    return lemmas


def ours(captions: dict[int, str], truth: dict[str, list[str]]) -> capscore.Result:
    """A whole call, which remembers no word from an earlier one."""
    words.load()._lemmas_by_class.cache_clear()
    return capscore.score(captions, metrics=Chair(truth))


def main() -> None:
    nltk.data.path.append(str(data("nltk_data")))
    finder = mentions.finder()  # Both sides load nltk's data before the clock starts.
    plain_loop(["A dog."])
    header("Job", "nltk", "capscore", "ratio")
    for name in "paint", "opera-llava":
        document = json.loads(gzip.decompress(data(f"chair/{name}.json.gz").read_bytes()))
        captions = {one["image_id"]: one["caption"] for one in document["candidates"]}
        recorded = document["lemma"]
        jobs = (
            partial(plain_loop, list(captions.values())),
            partial(ours, captions, recorded["truth"]),
        )
        rounds = [(timed(jobs[0], 1), timed(jobs[1], 1)) for _ in range(ROUNDS)]
        lemmas, result = rounds[-1][0].answer, rounds[-1][1].answer
        for caption, plain in zip(captions.values(), lemmas, strict=True):
            found = finder.words.lemmas(finder.words.tokens(caption), finder.categories)
            if list(filter(None, found)) != [one for one in plain if one in finder.categories]:
                raise SystemExit(f"{name}: the lemmas differ for {caption!r}")
        agree(name, list(result.values()), [recorded["expected"][key] for key in result])
        medians = (sorted(turn[side].seconds for turn in rounds)[ROUNDS // 2] for side in (0, 1))
        row(f"{name}, {len(captions)} paragraphs", *medians)


if __name__ == "__main__":
    main()
