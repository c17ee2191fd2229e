"""From files, frames, lists and mappings to batches of items.

`files` finds bytes, and `formats`, `documents` and `memory` make raw chunks of any input. `fields`
says what each field is, by the options, the table of `layouts` and `names`. `extraction` checks the
values and gives `Items`. `pairing` joins the two sides, and `repeats` makes one item of each id.
`reading` drives all that, and `shards` does so a batch at a time.
"""

from capscore.readers.batches import join_ids
from capscore.readers.files import absolute, find_files, load_document
from capscore.readers.inputs import are_files, check_applied
from capscore.readers.options import Candidates, ReadOptions, References
from capscore.readers.pairing import pair_ids
from capscore.readers.reading import (
    ReferenceSet,
    Stream,
    load_items,
    load_references,
    match_candidates,
    read_items,
    read_references,
)
from capscore.readers.repeats import drop_repeats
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
    "load_document",
    "load_items",
    "load_references",
    "match_candidates",
    "pair_ids",
    "read_items",
    "read_references",
    "settle",
]
