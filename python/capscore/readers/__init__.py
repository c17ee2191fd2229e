"""From files, lists and mappings to items: an id, a candidate and its references."""

from capscore.readers.items import Items, load_items, load_references, match_candidates
from capscore.readers.options import Candidates, ReadOptions, References
from capscore.readers.reading import (
    Shard,
    Stream,
    drop_repeats,
    find_shards,
    read_items,
    read_references,
    settle,
)
from capscore.readers.sources import ReferenceSet

__all__ = [
    "Candidates",
    "Items",
    "ReadOptions",
    "ReferenceSet",
    "References",
    "Shard",
    "Stream",
    "drop_repeats",
    "find_shards",
    "load_items",
    "load_references",
    "match_candidates",
    "read_items",
    "read_references",
    "settle",
]
