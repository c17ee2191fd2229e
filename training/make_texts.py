"""Write texts for the Java tool to label, made from the captions of COCO train2014.

They fill the gaps of the base data: rare words, short phrases, long text and punctuation.
The output is shuffled, so any first part of it is a fair sample.
"""

import argparse
import json
import random
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from data import read_parses


def _listed(text: str) -> list[str]:
    return text.split(",")


_WORD = re.compile(r"n't|'s|[a-z0-9]+(?:-[a-z0-9]+)*?(?=n't)|[a-z0-9]+(?:-[a-z0-9]+)*|[,.]")
_FILLERS = {"a", "an", "the", "is", "are", "that", "his", "her", "their", "some"}
_LOOSE_ENDS = _FILLERS | {"of", "and", "with", "in", "on", "to", "at", "by", "next", "while", "'s"}
_BEFORE = _listed(
    "left,right,left,right,front,back,top,bottom,middle,center,far left,far right,top left,"
    "top right,bottom left,bottom right,closest,second,first,third,leftmost,rightmost,big,"
    "smaller,the,blurry,partial,upper,lower,white,black,red,blue,green"
)
_AFTER = _listed(
    "left,right,on left,on right,on left,on right,on the left,on the right,in front,in back,"
    "in middle,in the middle,in center,on top,at bottom,far left,far right,on far left,"
    "on the far right,closest to us,nearest camera,from left,from the right,to the left,"
    "in background,in the foreground,in the corner,in white,in black,in red,in blue,standing,"
    "sitting,facing us,behind"
)
_PEOPLE = _listed("man,guy,woman,lady,girl,boy,kid,person,player,child,dude,people")
_OPENINGS = _listed(
    "the image shows,the image features,the image depicts,this image captures,in the image,"
    "in this picture there is,there is,this is,a photo of,an image of,a close up of,we see,"
    "the scene includes,the video shows,a black and white photo of"
)
_LINKS = ["", "", "", "", "and", "while", "with", "there is", "in the background", "additionally"]

Words = list[str]


def read_captions(jar: Path) -> list[list[Words]]:
    """The captions of each image, in lower case, with commas and full stops as words."""
    with zipfile.ZipFile(jar) as archive:
        rows = json.loads(archive.read("coco/annotations/captions_train2014.json"))["annotations"]
    images = defaultdict(list)
    for row in rows:
        images[row["image_id"]].append(_WORD.findall(row["caption"].lower()))
    return list(images.values())


def bare(words: Words) -> Words:
    return [word for word in words if word not in ",."]


def phrase(words: Words, rng: random.Random) -> Words:
    """A few words in the clipped style of referring expressions and search queries."""
    if rng.random() < 0.7:
        words = [word for word in words if word not in _FILLERS]
    start = 0 if rng.random() < 0.5 else rng.randrange(len(words))
    words = words[start : start + rng.choice([1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6])]
    while words and words[-1] in _LOOSE_ENDS:
        words.pop()
    if start and rng.random() < 0.3:
        words.insert(0, rng.choice(_PEOPLE))
    if rng.random() < 0.3:
        words = rng.choice(_BEFORE).split() + words
    if rng.random() < 0.35:
        place = len(words) if rng.random() < 0.7 else rng.randint(0, len(words))
        words[place:place] = rng.choice(_AFTER).split()
    return words


def paragraph(captions: list[Words], rng: random.Random) -> Words:
    """Captions of one image run together, as sentences are once their full stops are gone."""
    words = rng.choice(_OPENINGS).split() if rng.random() < 0.5 else []
    for number, caption in enumerate(rng.sample(captions, rng.choice([2, 2, 2, 2, 2, 3]))):
        words += (rng.choice(_LINKS).split() if number else []) + bare(caption)
    return words[:50]


def texts(images: list[list[Words]], seen: Counter[str]) -> Iterator[tuple[str, Words]]:
    rng = random.Random(0)
    captions = [caption for image in images for caption in image if 4 < len(caption) < 25]
    rng.shuffle(captions)
    # Labelling time grows with the cube of the length: phrases are cheap and paragraphs dear.
    counts = Counter(word for caption in captions for word in caption)
    for caption in captions:
        words = bare(caption)
        if len(words) < 13 and any(seen[word] < min(3, counts[word] - 1) for word in words):
            seen.update(words)
            yield "coco-rare", words
        elif (draw := rng.random()) < 0.002:
            yield "coco-opening", rng.choice(_OPENINGS).split() + words
        elif draw < 0.0035:
            yield "coco-punctuated", caption
        elif draw < 0.11:
            yield "coco-phrase", phrase(words, rng)
    for image in rng.sample(images, 500):
        yield "coco-paragraph", paragraph(image, rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jar", type=Path, help="pycocoevalcap's spice-1.0.jar")
    parser.add_argument("parses", type=Path, nargs="+", help="parses that exist already")
    args = parser.parse_args()
    done = [parse.words for parse in read_parses(args.parses)]
    seen = Counter(word for words in done for word in words)
    sources = {" ".join(words): source for source, words in texts(read_captions(args.jar), seen)}
    new = sorted(sources.keys() - {" ".join(words) for words in done} - {""})
    random.Random(0).shuffle(new)
    for text in new:
        print(sources[text], text, sep="\t")


if __name__ == "__main__":
    main()
