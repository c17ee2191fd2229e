"""Recognising a file's format. Each has a module here, which is imported when it is needed."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from capscore.errors import InputError
from capscore.readers import names
from capscore.readers.chunks import Chunk, RawInput, Role
from capscore.readers.documents import read_document
from capscore.readers.files import File, decode, whole, whole_lines
from capscore.readers.formats import jsonfiles
from capscore.readers.limits import LINE_CHARACTERS
from capscore.readers.options import ReadOptions
from capscore.readers.values import most

_SUFFIXES = {
    ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "tsv",
    ".p": "pickle", ".pkl": "pickle", ".pickle": "pickle",
}  # fmt: skip
_FOREIGN = (
    ((b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh9", b"\x1f\x8b"), "packed, but not just with gzip"),
    ((b"ARROW1", b"\xff\xff\xff\xff"), "an Arrow file, which its own library must load"),
    ((b"\x89", b"\x93NUMPY", b"\xff\xd8\xff", b"%PDF", bytes(8)), "not a text file"),
    ((b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"), "a web page or XML"),
    (b"version https://git-lfs", "a Git LFS pointer, which `git lfs pull` replaces"),
    (b"```", "inside a Markdown code fence (```)"),
)
_JSON = ("json", "jsonl")
_JSON_START = re.compile(r"""\s*(?:\{\s*["'}]|\[\s*(?:[\[{"'\]]|null\b))""")
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]|\([ld]p[01]\n")


def read_raw(file: File, role: Role, options: ReadOptions) -> RawInput:
    """The rows of a file. All but documents and workbooks are read as the chunks are taken."""
    raw = _by_format(file, role, options)
    if file.folder_fields:
        raw.chunks = _with_folder_fields(raw, raw.chunks, file.folder_fields)
    return raw


def _with_folder_fields(
    raw: RawInput, chunks: Iterable[Chunk], fields: Mapping[str, str | None]
) -> Iterator[Chunk]:
    """A folder such as `run_id=3` says nothing of the items, so its field is hidden."""
    telling = names.PARTITION | names.ITEM_ID | names.FILE_NAME
    silent = {field for field in fields if names.plain(field) not in telling}
    hidden = raw.hidden
    for chunk in chunks:
        silent.difference_update(chunk.fields)
        raw.hidden = {*hidden, *silent}
        yield chunk.with_constants(fields) if chunk.fields else chunk


def _by_format(file: File, role: Role, options: ReadOptions) -> RawInput:
    name = file.name
    by_name = _SUFFIXES.get(os.path.splitext(name.lower().removesuffix(".gz"))[1], "")
    blocks = file.blocks()
    head = next(blocks, b"")
    if not head:
        return RawInput(name, "line", [])
    blocks = chain([head], blocks)
    if options.format == "parquet" or (head.startswith(b"PAR1") and b"\0" in head):
        from capscore.readers.formats.parquet import read_parquet

        return read_parquet(file.seekable(blocks), name)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from capscore.readers.formats.workbooks import read_workbook

        return read_workbook(b"".join(whole(blocks, name)), name, options)
    if "pickle" in (options.format, by_name) or _PICKLE_START.match(head):
        return read_document(_unpickled(file, blocks), name, role, options)
    for magic, what in _FOREIGN:
        if head.startswith(magic) and options.format is None and options.encoding is None:
            raise InputError(f"{name} is {what}. Give the JSON, table or text itself.")
    return _of_text(decode(blocks, name, options.encoding), name, by_name, role, options)


def _unpickled(file: File, blocks: Iterator[bytes]) -> object:
    from capscore.readers.pickles import load_pickle

    if not file.may_be_pickle:
        raise InputError(
            f"{file.name} is a pickle, which is never loaded from bytes or an open file. Give "
            "JSON, a table or text."
        )
    return load_pickle(b"".join(whole(blocks, file.name)), file.name, encoding="utf-8")


def _of_text(
    texts: Iterator[str], name: str, by_name: str, role: Role, options: ReadOptions
) -> RawInput:
    start = _first_lines(texts)
    texts = chain([start], texts)
    looks_like_json = _looks_like_json(start)
    given = options.format
    if by_name in _JSON and looks_like_json and given not in _JSON:
        given = None  # It was meant for the other side's file.
    known = given or by_name
    if (not start or start.isspace()) and (known in _JSON or role == "both"):
        return RawInput(name, "line", [])
    if known in _JSON or (looks_like_json and not given):
        if given == "jsonl" or (not given and jsonfiles.has_lines(start, by_name == "jsonl")):
            return jsonfiles.read_lines(whole_lines(texts, name), name)
        document = jsonfiles.parse_document("".join(whole(texts, name)), name)
        return read_document(document, name, role, options)
    from capscore.readers.formats.delimited import read_text

    lines = (line.rstrip("\r") for _, run in whole_lines(texts, name) for line in run.split("\n"))
    return read_text(lines, name, known if known in ("csv", "tsv") else "", role, options)


def _looks_like_json(start: str) -> bool:
    """A first caption may spell a list, but the next ones then start with words."""
    if not _JSON_START.match(start):
        return False
    later = start[:100_000].strip().split("\n")[1:]
    return not most(line[:1].isalpha() for line in later if line.strip())


def _has_two_lines(text: str) -> bool:
    first = re.search(r"\S", text)
    end = text.find("\n", first.end()) if first else -1
    return end >= 0 and not text[end:].isspace()


def _first_lines(texts: Iterator[str]) -> str:
    """Enough of the text to hold a whole line, and the start of the next if there is one."""
    start = ""
    for text in texts:
        start += text
        if _has_two_lines(start) or len(start) >= LINE_CHARACTERS:
            break
    return start
