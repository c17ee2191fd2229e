"""Recognising a file's format."""

import os
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from capscore.errors import InputError
from capscore.readers import documents, jsontext
from capscore.readers.decoding import decode
from capscore.readers.options import FilePath, ReadOptions
from capscore.readers.streams import file_name, read_blocks, split_lines, whole
from capscore.readers.table import Side, Table

_SUFFIXES = {
    ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "tsv",
    ".p": "pickle", ".pkl": "pickle", ".pickle": "pickle",
}  # fmt: skip
_PICKLE = rb"\x80[\x02-\x05]|\([ld]p[01]\n"
_FOREIGN = (
    (b"PK\x03\x04", "a zip archive or a workbook. Unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Office document. Save it as CSV"),
    ((b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh9"), "packed, but not with gzip. Unpack it"),
    (b"\x1f\x8b", "packed twice. Unpack it"),
    (
        (b"\x89", b"\x93NUMPY", b"\xff\xd8\xff", b"%PDF", b"ARROW1"),
        "binary. Save it as JSON or CSV",
    ),
    (b"version https://git-lfs", "a Git LFS pointer. Fetch the file with `git lfs pull`"),
    ((b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"), "a web page or XML. Give JSON or CSV"),
)
_PREAMBLE = r"\s*(?:(?:```|//)[^\r\n]*[\r\n]\s*)*"
_JSON_START = r"""\{\s*["'}]|\[\s*(?:[\[{"'\]]|null\b|//)"""


def read_table(path: FilePath, side: Side, options: ReadOptions) -> Table:
    """The records of a file. All formats but JSON and pickle are read as the chunks are taken."""
    name = file_name(path)
    by_name = _SUFFIXES.get(os.path.splitext(name.lower().removesuffix(".gz"))[1])
    blocks = read_blocks(path)
    head = next(blocks, b"")
    blocks = chain([head], blocks) if head else blocks
    kind: str | None = options.format
    if kind == "parquet" or (head.startswith(b"PAR1") and b"\0" in head):
        from capscore.readers.parquet import read_parquet

        return read_parquet(path, blocks, name)
    if "pickle" in (kind, by_name) or re.match(_PICKLE, head):
        from capscore.readers.pickles import load_pickle

        document = load_pickle(b"".join(whole(blocks, name)), name, encoding="utf-8")
        return documents.to_table(document, name, side, options)
    for magic, what in _FOREIGN:
        if head.startswith(magic) and kind is None and options.encoding is None:
            raise InputError(f"{name} is {what}.")
    texts = decode(blocks, name, options.encoding)
    start = next(texts, "")
    texts = chain([start], texts)
    if kind not in ("csv", "tsv", "text") and start.strip():
        body = start[re.match(_PREAMBLE, start).end() :]  # type: ignore[union-attr]
        if kind or by_name in ("json", "jsonl") or re.match(_JSON_START, body):
            return _read_json(texts, body, name, kind or by_name, side, options)
    from capscore.readers.delimited import read_text

    kind = kind or by_name
    return read_text(
        split_lines(texts, name), name, kind if kind in ("csv", "tsv") else None, options
    )


def read_json(path: FilePath, options: ReadOptions) -> Any:
    """The document in a JSON file. Objects that repeat a key are `jsontext.Repeating`."""
    name = file_name(path)
    texts = decode(read_blocks(path), name, options.encoding)
    return jsontext.parse("".join(whole(texts, name)), name, repeats=True)


def _read_json(
    texts: Iterator[str], body: str, name: str, kind: str | None, side: Side, options: ReadOptions
) -> Table:
    line, _, rest = body.partition("\n" if "\n" in body else "\r")
    # A line that lists records is one worker's whole output, not one item.
    one_item = not re.match(r"\[\s*\{", line)
    several = bool(rest.strip().strip("`"))
    if options.format == "jsonl" or (
        options.format is None
        and one_item
        and (several or (kind == "jsonl" and not line.startswith("{")))
        and jsontext.is_value(line)
    ):
        return Table(name, "line", jsontext.read_lines(split_lines(texts, name), name))
    text = "".join(whole(texts, name))
    document = jsontext.parse(text, name)
    if not documents.lists_records(document):
        document = jsontext.parse(text, name, repeats=True)
    return documents.to_table(document, name, side, options)
