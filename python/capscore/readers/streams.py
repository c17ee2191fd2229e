"""A file's bytes, unpacked, and its lines, a block at a time."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import AnyStr

from capscore.errors import InputError
from capscore.readers import limits
from capscore.readers.options import FilePath

BLOCK = 1 << 20
STDIN = "-"


def file_name(path: FilePath) -> str:
    """What messages call the file."""
    name = os.fspath(path)
    return "standard input" if name == STDIN else name


def read_blocks(path: FilePath) -> Iterator[bytes]:
    """The content of a file or of standard input, gunzipped if need be. No block is empty."""
    name = os.fspath(path)
    try:
        with nullcontext(sys.stdin.buffer) if name == STDIN else open(name, "rb") as file:
            first = file.read(BLOCK)
            blocks = chain([first] if first else [], iter(partial(file.read, BLOCK), b""))
            yield from _gunzip(blocks, file_name(path)) if first[:2] == b"\x1f\x8b" else blocks
    except InputError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        advice = "Give the path of a readable file."
        if " " in name and not os.path.splitext(name)[1][1:] and not os.path.dirname(name):
            advice += " If this is a caption, put it in a list."
        raise InputError(f"cannot read {file_name(path)[:300]}: {reason}. {advice}") from error


def _gunzip(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    import zlib

    member = zlib.decompressobj(wbits=31)
    packed = unpacked = 0
    pending = bytearray()
    try:
        for data in blocks:
            packed += len(data)
            while data:
                if member.eof:
                    if not (data := data.lstrip(b"\0")):
                        break
                    member = zlib.decompressobj(wbits=31)
                piece = member.decompress(data, BLOCK)
                data = member.unused_data if member.eof else member.unconsumed_tail
                unpacked += len(piece)
                excess = unpacked - limits.GZIP_RATIO * (packed - len(data))
                if excess > limits.GZIP_ALLOWANCE:
                    raise InputError(
                        f"{name} unpacks to over {limits.GZIP_RATIO} times its size, the limit "
                        "for gzip files. If it really holds captions, unpack it first."
                    )
                pending += piece
                if len(pending) >= BLOCK and excess <= 0:  # No time is spent parsing a bomb.
                    yield bytes(pending)
                    pending.clear()
        if not member.eof:
            raise zlib.error("it ends early")
    except zlib.error as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Copy it again.") from error
    if pending:
        yield bytes(pending)


def whole(blocks: Iterable[AnyStr], name: str) -> list[AnyStr]:
    """All the blocks of a format that cannot be read in parts."""
    kept, size = [], 0
    for block in blocks:
        kept.append(block)
        size += len(block)
        if size > limits.DOCUMENT_SIZE:
            raise InputError(
                f"{name} is over {limits.DOCUMENT_SIZE // 10**9} GB, the limit for a file that is "
                "read whole. Save it as JSON Lines."
            )
    return kept


def split_lines(blocks: Iterable[str], name: str) -> Iterator[list[str]]:
    """The lines of each block, without their ends.

    Only a line feed ends a line, so no other break moves a caption to the next item. The exception
    is a file without any, whose lines end in carriage returns.
    """
    rest, end, count = "", "", 0
    for block in blocks:
        text = rest + block
        if not end:
            end = "\n" if "\n" in text else "\r" if "\r" in text[:-1] else ""
        *lines, rest = text.split(end or "\n")
        if max(len(rest), len(lines[0]) if lines else 0) > limits.LINE_CHARACTERS:
            raise InputError(
                f"{name}, line {count + 1} is over {limits.LINE_CHARACTERS:,} characters, the "
                "limit for a line. Put each caption or record on a line of its own."
            )
        if "\r" in text or "\ufeff" in text:  # Joined files keep a byte-order mark each.
            lines = [line.rstrip("\r").lstrip("\ufeff") for line in lines]
        if lines:
            count += len(lines)
            yield lines
    if rest := rest.rstrip("\r\x1a"):
        yield [rest]
