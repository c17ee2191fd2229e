"""Recognising a file's format."""

import os
import re
from collections.abc import Iterator
from itertools import chain

from capscore.errors import InputError
from capscore.readers import documents, jsontext, names
from capscore.readers.files import File, decode, whole, whole_lines
from capscore.readers.limits import LINE_CHARACTERS
from capscore.readers.options import ReadOptions
from capscore.readers.table import Side, Table

_SUFFIXES = {
    ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "tsv",
    ".p": "pickle", ".pkl": "pickle", ".pickle": "pickle",
}  # fmt: skip
_FOREIGN = (
    ((b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh9", b"\x1f\x8b"), "packed, but not just with gzip"),
    ((b"\x89", b"\x93NUMPY", b"\xff\xd8\xff", b"%PDF", b"ARROW1", bytes(8)), "not a text file"),
    ((b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"), "a web page or XML"),
    (b"version https://git-lfs", "a Git LFS pointer, which `git lfs pull` replaces"),
    (b"```", "inside a Markdown code fence (```)"),
)
_JSON_START = r"""\s*(?:\{\s*["'}]|\[\s*(?:[\[{"'\]]|null\b))"""


def read_table(file: File, side: Side, options: ReadOptions) -> Table:
    """The rows of a file. All but documents and workbooks are read as the chunks are taken."""
    name, kind = file.name, options.format
    by_name = _SUFFIXES.get(os.path.splitext(name.lower().removesuffix(".gz"))[1])
    blocks = file.blocks()
    head = next(blocks, b"")
    blocks = chain([head], blocks) if head else blocks
    if kind == "parquet" or (head.startswith(b"PAR1") and b"\0" in head):
        from capscore.readers.arrow import read_parquet

        return read_parquet(file.seekable(blocks), name)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from capscore.readers.delimited import read_workbook

        return read_workbook(b"".join(whole(blocks, name)), name, options)
    if "pickle" in (kind, by_name) or re.match(rb"\x80[\x02-\x05]|\([ld]p[01]\n", head):
        from capscore.readers.pickles import load_pickle

        document = load_pickle(b"".join(whole(blocks, name)), name, encoding="utf-8")
        return documents.to_table(document, name, side, options)
    for magic, what in _FOREIGN:
        if head.startswith(magic) and kind is None and options.encoding is None:
            raise InputError(f"{name} is {what}. Give the JSON, table or text itself.")
    texts = decode(blocks, name, options.encoding)
    start = next(texts)
    while "\n" not in start.strip() and len(start) < LINE_CHARACTERS and (more := next(texts, "")):
        start += more
    texts = chain([start], texts)
    known = kind or by_name
    if start.strip() and (
        known in ("json", "jsonl") or (not kind and re.match(_JSON_START, start))
    ):
        if kind == "jsonl" or (kind is None and _has_json_lines(start, by_name == "jsonl")):
            runs = whole_lines(texts, name)
            return Table(name, "line", (jsontext.parse_lines(*run, name) for run in runs))
        document = jsontext.parse_document("".join(whole(texts, name)), name)
        return documents.to_table(document, name, side, options)
    from capscore.readers.delimited import read_text

    return read_text(_lines(texts, name), name, known in ("csv", "tsv") and known, side, options)


def _lines(texts: Iterator[str], name: str) -> Iterator[str]:
    return (line.rstrip("\r") for _, run in whole_lines(texts, name) for line in run.split("\n"))


def _has_json_lines(start: str, named: bool) -> bool:
    """Whether each line is an item. A line that lists records is a whole document."""
    line, _, rest = start.lstrip().partition("\n" if "\n" in start else "\r")
    if re.match(r"\[\s*\{", line) or not (named or rest.strip()):
        return False
    try:
        first = jsontext.DECODER.decode(line)
    except (ValueError, RecursionError):  # The first line may be the one that is damaged.
        return named and rest.startswith("{")
    if rest.strip() or not isinstance(first, dict):
        return True
    fields = [value for key, value in first.items() if names.stem(key) in names.CAPTION]
    return any(isinstance(value, str) for value in fields)
