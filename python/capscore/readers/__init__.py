"""From files, frames, lists and mappings to batches of items.

`files` and `formats` make a `Table` of any input. `layouts` chooses its fields, and `extraction`
checks their `values` and gives `Rows`. `pairing` drops repeated ids and joins the two sides.
`reading` drives all that, and `shards` does so a batch at a time.
"""

from capscore.readers.files import absolute, find_files
from capscore.readers.inputs import are_files, check_applied
from capscore.readers.options import Candidates, ReadOptions, References
from capscore.readers.pairing import drop_repeats
from capscore.readers.reading import (
    ReferenceSet,
    Stream,
    join_ids,
    load_items,
    load_references,
    match_candidates,
    read_items,
    read_references,
)
from capscore.readers.shards import Shard, find_shards, settle

__all__ = [
    "Candidates",
    "ReadOptions",
    "ReferenceSet",
    "References",
    "Shard",
    "Stream",
    "absolute",
    "are_files",
    "check_applied",
    "drop_repeats",
    "find_files",
    "find_shards",
    "join_ids",
    "load_items",
    "load_references",
    "match_candidates",
    "read_items",
    "read_references",
    "settle",
]
