"""Reading, with every column as a list."""

from typing import NamedTuple

from capscore import readers


class Items(NamedTuple):
    ids: list
    candidates: list
    references: list
    unused: int
    columns: dict


def load_items(candidates, references, options=None, **more):
    batch, unused = readers.load_items(candidates, references, options, **more)
    columns = {name: list(column) for name, column in batch.columns.items()}
    return Items(list(batch.ids), list(batch.candidates), list(batch.references), unused, columns)


def stream_items(candidates, references, options=None, **more):
    """The same through `read_items`, where a batch replaces an earlier one for its place."""
    stream = readers.read_items(candidates, references, options, **more)
    batches = list({batch.place: batch for batch in stream}.values())
    assert not stream.single or len(batches) == 1
    return Items(
        list(readers.join_ids([batch.ids for batch in batches])),
        [text for batch in batches for text in batch.candidates],
        [texts for batch in batches for texts in batch.references],
        stream.unused,
        {
            name: [v for batch in batches for v in batch.columns[name]]
            for name in batches[0].columns
        },
    )
