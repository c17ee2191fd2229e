"""Every way from the same items to a result. Each takes records and `score`'s options."""

import csv
import gzip
import json
import pickle
import random

import pytest

import capscore
from corpora import write_lines


def parts(rows, seed=0, most=5):
    """The rows in runs of random lengths."""
    chance = random.Random(seed)
    cuts = sorted(chance.sample(range(1, len(rows)), min(most, len(rows)) - 1))
    return [rows[start:end] for start, end in zip([0, *cuts], [*cuts, len(rows)], strict=True)]


def apart(rows):
    """The candidates' records, with any other fields, and the references by id."""
    ours = [{key: row[key] for key in row if key != "references"} for row in rows]
    return ours, {row["id"]: row["references"] for row in rows}


def write_shards(folder, rows):
    for number, part in enumerate(parts(rows)):
        write_lines(folder / f"part-{number}.jsonl", part)
    return str(folder / "part-*.jsonl")


def records(rows, folder, **options):
    return capscore.score(rows, **options)


def frame(rows, folder, **options):
    return capscore.score(pytest.importorskip("pandas").DataFrame(rows), **options)


def document(rows, folder, **options):
    (path := folder / "items.json").write_text(json.dumps(rows), "utf-8")
    return capscore.score(path, **options)


def lines(rows, folder, **options):
    return capscore.score(write_lines(folder / "items.jsonl", rows), **options)


def gzipped(rows, folder, **options):
    plain = write_lines(folder / "items.jsonl", rows)
    (path := folder / "items.jsonl.gz").write_bytes(gzip.compress(plain.read_bytes()))
    return capscore.score(path, **options)


def parquet(rows, folder, **options):
    table = pytest.importorskip("pyarrow").Table.from_pylist(rows)
    pytest.importorskip("pyarrow.parquet").write_table(table, folder / "items.parquet")
    return capscore.score(folder / "items.parquet", **options)


def shards(rows, folder, **options):
    return capscore.score(write_shards(folder, rows), **options)


def shuffled_files(rows, folder, **options):
    ours, theirs = apart(rows)
    with (folder / "references.csv").open("w", encoding="utf-8", newline="") as file:
        ids = random.Random(1).sample(list(theirs), len(theirs))
        entries = ([id_, caption] for id_ in ids for caption in theirs[id_])
        csv.writer(file).writerows([["id", "caption"], *entries])
    return capscore.score(write_shards(folder, ours), folder / "references.csv", **options)


def accumulators(rows, folder, **options):
    total = capscore.Accumulator(**options)
    for part in parts(rows, most=3):
        rank = capscore.Accumulator(**options)
        for batch in parts(part, most=2):
            rank.update(batch)
        total.merge(pickle.loads(pickle.dumps(rank)))
    return total.compute()


def scorer(rows, folder, by=None, **options):
    ours, theirs = apart(rows)
    return pickle.loads(pickle.dumps(capscore.Scorer(theirs, **options))).score(ours, by=by)


def comparison(rows, folder, **options):
    """A system beside its twin, so that what is said of it is said of both."""
    ours, theirs = apart(rows)
    return capscore.compare({"a": ours, "b": ours}, theirs, resamples=20, **options)


def compared(rows, folder, **options):
    return comparison(rows, folder, **options).results["b"]


GROUPING = [records, frame, document, lines, gzipped, parquet, shards, shuffled_files]
GROUPING += [accumulators, scorer]
ALL = [*GROUPING, compared]
