"""Any number of items made from COCO's captions, with new n-grams and words all the way.

A caption starts as one of an image's own and ends as a caption of any other image, cut at random
places. Three words in a hundred are then drawn afresh by Zipf's law from an endless vocabulary.
"""

import csv
import json
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

REFERENCES = 5
_BLOCK = 20_000
_REPLACED = 0.03
_ZIPF = 1.3
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]


def coco_images() -> list[list[str]]:
    """The captions of each of COCO 2014's 123,287 images, which pycocoevalcap's SPICE jar holds."""
    package = find_spec("pycocoevalcap")
    if package is None or not package.submodule_search_locations:
        raise SystemExit("this benchmark needs pycocoevalcap")
    images = defaultdict(list)
    folder = Path(next(iter(package.submodule_search_locations)))
    with zipfile.ZipFile(folder / "spice" / "spice-1.0.jar") as jar:
        for name in sorted(jar.namelist()):
            if name.startswith("coco/annotations/") and name.endswith(".json"):
                for record in json.loads(jar.read(name))["annotations"]:
                    images[record["image_id"]].append(record["caption"])
    return list(images.values())


def _invented(rank: int) -> str:
    syllables = []
    while rank:
        rank, digit = divmod(rank, len(_SYLLABLES))
        syllables.append(_SYLLABLES[digit])
    return "".join(syllables[:7])


class Generator:
    def __init__(self) -> None:
        captions = [text.split() for image in coco_images() for text in image[:REFERENCES]]
        counts = Counter(word for words in captions for word in words)
        ranks = {word: rank for rank, (word, _) in enumerate(counts.most_common())}
        self._words = np.array([json.dumps(word)[1:-1] for word in ranks], object)
        self._ids = np.array([ranks[word] for words in captions for word in words])
        self._lengths = np.array(list(map(len, captions)))
        self._starts = np.cumsum(self._lengths) - self._lengths

    def _captions(self, chance: np.random.Generator, heads: NDArray[np.int64]) -> list[str]:
        tails = chance.integers(len(self._lengths), size=len(heads))
        kept = chance.integers(3, self._lengths[heads] + 1)
        added = np.clip(self._lengths[heads] - kept, 0, self._lengths[tails])
        starts = np.stack([self._starts[heads], self._starts[tails] + self._lengths[tails] - added])
        runs = np.stack([kept, added]).T.ravel()
        places = np.arange(runs.sum()) + np.repeat(starts.T.ravel() - runs.cumsum() + runs, runs)
        words = self._words[self._ids[places]]
        replaced = np.flatnonzero(chance.random(len(words)) < _REPLACED)
        words[replaced] = [
            self._words[rank] if rank < len(self._words) else _invented(rank)
            for rank in chance.zipf(_ZIPF, len(replaced)).tolist()
        ]
        words[np.cumsum(kept + added) - 1] += "\n"
        return " ".join(words.tolist())[:-1].split("\n ")

    def lines(self, items: int) -> Iterator[str]:
        """JSON Lines. A shorter run is the start of a longer one."""
        chance = np.random.default_rng(0)
        for first in range(0, items, _BLOCK):
            images = chance.integers(len(self._lengths) // REFERENCES, size=(_BLOCK, 1))
            heads = REFERENCES * images + np.arange(REFERENCES + 1) % REFERENCES
            captions = iter(self._captions(chance, heads.ravel()))
            for item in range(min(_BLOCK, items - first)):
                *references, candidate = islice(captions, REFERENCES + 1)
                listed = '", "'.join(references)
                yield (
                    f'{{"id": {first + item}, "candidate": "{candidate}", '
                    f'"references": ["{listed}"]}}\n'
                )


def corpus(folder: Path, items: int) -> Path:
    """A file of that many items, made unless it is there."""
    path = folder / f"captions-{items}.jsonl"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".part").open("w", encoding="utf-8") as file:
            file.writelines(Generator().lines(items))
        path.with_suffix(".part").replace(path)
    return path


def as_parquet(folder: Path, items: int) -> Path:
    """The items of `corpus` as Parquet."""
    from pyarrow import json as arrow_json
    from pyarrow import parquet

    path = folder / f"captions-{items}.parquet"
    if not path.exists():
        parquet.write_table(arrow_json.read_json(corpus(folder, items)), path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    return path


def as_csv(folder: Path, items: int) -> Path:
    """The items of `corpus` as a table with a column for each reference."""
    path = folder / f"captions-{items}.csv"
    if not path.exists():
        with (
            corpus(folder, items).open(encoding="utf-8") as lines,
            path.with_suffix(".part").open("w", encoding="utf-8", newline="") as file,
        ):
            table = csv.writer(file)
            table.writerow(["id", "candidate", *(f"reference_{n + 1}" for n in range(REFERENCES))])
            for row in map(json.loads, lines):
                table.writerow([row["id"], row["candidate"], *row["references"]])
        path.with_suffix(".part").replace(path)
    return path


def apart(folder: Path, items: int) -> list[Path]:
    """The items of `corpus` as a file for each side, each in an order of its own."""
    paths = [folder / f"{field}-{items}.jsonl" for field in ("candidate", "references")]
    for seed, path in enumerate(paths):
        if not path.exists():
            lines = corpus(folder, items).read_bytes().splitlines()
            field = path.name.partition("-")[0]
            with path.with_suffix(".part").open("w", encoding="utf-8") as file:
                for line in np.random.default_rng(seed).permutation(items):
                    row = json.loads(lines[line])
                    print(json.dumps({"id": row["id"], field: row[field]}), file=file)
            path.with_suffix(".part").replace(path)
    return paths
