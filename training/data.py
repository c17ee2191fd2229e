"""Parses labelled by the Java tool, one JSON object a line."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple


class Parse(NamedTuple):
    source: str
    words: list[str]
    tags: list[str]
    lemmas: list[str]
    heads: list[int]
    labels: list[str]

    @property
    def held_out(self) -> bool:
        """One text in fifty is never trained on. Settings are chosen on those alone.

        Single words are all trained on: what the Java parser makes of one follows no pattern.
        """
        return len(self.words) > 1 and zlib.crc32(" ".join(self.words).encode()) % 50 == 0


def read_parses(paths: Iterable[Path]) -> Iterator[Parse]:
    """The parses that are one whole tree."""
    for path in paths:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
            for line in lines:
                row = json.loads(line)
                if row["heads"].count(0) == 1 and -1 not in row["heads"]:
                    yield Parse(*(row[field] for field in Parse._fields))
