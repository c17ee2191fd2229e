"""Finding files, and reading their bytes and text a block at a time."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from types import SimpleNamespace
from typing import Any, AnyStr

from capscore.errors import CapscoreError, InputError, ResourceError, warn
from capscore.readers import limits
from capscore.readers.columns import Store
from capscore.readers.options import FilePath, ReadOptions

BLOCK = 1 << 21
STDIN = "-"
# Spark and others leave markers such as _SUCCESS and .part-0.crc beside the parts.
_MARKER = re.compile(r"(^|/)[._]")


class File:
    """A file here or on an fsspec `system`. What a pipe gave is kept, to be read again."""

    def __init__(self, path: str, system: Any = None, name: str = "") -> None:
        self.path, self._system = path, system
        self.name = name or ("standard input" if path == STDIN else path)
        self.piped = system is None and (path == STDIN or not os.path.isfile(path))
        self._given: Any = None

    @contextmanager
    def open(self) -> Iterator[Any]:
        try:
            if self.path == STDIN:
                if sys.stdin is None:
                    raise OSError("it is closed")
                yield sys.stdin.buffer
            else:
                with (self._system or io).open(self.path, "rb") as file:
                    yield file
        except CapscoreError:
            raise
        except Exception as error:
            if self._system is None and not isinstance(error, OSError | ValueError):
                raise  # Only other file systems have errors of their own.
            advice = "Give the path of a readable file."
            if re.fullmatch(r"[^/\\]* [^./\\]*\.?", self.path):
                advice += " If this is a caption, put it in a list."
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {self.name[:300]}: {reason}. {advice}") from error

    def blocks(self) -> Iterator[bytes]:
        """The content, gunzipped if need be. No block is empty."""
        if self._given is not None:
            yield from chain.from_iterable(self._given)
            return
        store, given = Store(), []
        with self.open() as file:
            head, packed, unpacked = io.BytesIO(file.read(2)), 0, 0

            def read(size: int) -> bytes:
                nonlocal packed
                data: bytes = (start := head.read(size)) + file.read(size - len(start))
                packed += len(data)
                return data

            for block in _unpacked(read, head.getvalue() == b"\x1f\x8b", self.name):
                limits.check_expansion(self.name, packed, unpacked := unpacked + len(block))
                if self.piped:
                    given.append(store.keep([block], len(block)))
                yield block
        if self.piped:
            self._given = given

    def seekable(self, blocks: Iterable[bytes]) -> Any:
        """The file, to be read at any place. `blocks` is its content."""
        if not self.piped:
            with self.open() as file:
                if file.read(2) != b"\x1f\x8b":
                    return self.open()
        return nullcontext(io.BytesIO(b"".join(whole(blocks, self.name))))


def _unpacked(read: Any, packed: bool, name: str) -> Iterator[bytes]:
    if not packed:
        yield from iter(partial(read, BLOCK), b"")
        return
    import gzip
    import zlib

    source: Any = SimpleNamespace(read=read)
    try:
        yield from iter(partial(gzip.GzipFile(fileobj=source, mode="rb").read, BLOCK), b"")
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Copy it again.") from error


def find_files(source: Any, *, by_number: bool = False) -> list[File]:
    """The files of a path, pattern, folder or URL, or of a list of those.

    They are in order of their names; with `by_number`, `part-9` comes before `part-10`.
    """
    if isinstance(source, list | tuple):
        return [file for one in source for file in find_files(one, by_number=by_number)]
    name = os.fspath(source)
    remote = "://" in name
    patterned = not os.path.lexists(name) and not set(name).isdisjoint("*?[")
    if name == STDIN or not (remote or patterned or os.path.isdir(name)):
        return [File(name)]
    import fsspec

    try:
        system, root = fsspec.core.url_to_fs(name)
        if system.isfile(root):
            return [File(root, system, name)]
        paths = sorted(_parts(system, root) if system.isdir(root) else _matches(name, system, root))
    except Warning:
        raise
    except ImportError as error:
        raise ResourceError(f"cannot read {name[:300]}: {error}") from error
    except Exception as error:  # Each kind of file system has errors of its own.
        raise InputError(f"cannot read {name[:300]}: {error}. Check the address.") from error
    if not paths:
        raise InputError(f"no file matches {name[:300]}. Check the pattern and the folder.")
    if by_number:
        paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path))
    return [File(p, system, system.unstrip_protocol(p)) if remote else File(p) for p in paths]


def _parts(system: Any, folder: str) -> list[str]:
    return [path for path in system.find(folder) if not _MARKER.search(path.removeprefix(folder))]


def _matches(pattern: str, system: Any, root: str) -> list[str]:
    """The files that a pattern matches or, if there are none, the parts in its folders."""
    if "://" in pattern:  # As in a shell, a wildcard does not enter a hidden folder.
        fixed = len(re.split(r"/[^/]*[*?[]", root)[0])
        paths = [p for p in system.glob(root) if "/." not in p[fixed:] or "/." in root[fixed:]]
    else:  # fsspec's wildcards would not follow a link to a folder.
        from glob import glob

        from fsspec.core import strip_protocol

        paths = list(map(strip_protocol, glob(os.path.expanduser(pattern), recursive=True)))
    if not _MARKER.match(os.path.basename(root)):
        paths = [path for path in paths if not _MARKER.match(os.path.basename(path))]
    # A link to nothing stays, so that a lost shard is an error.
    files = {path for path in paths if system.isfile(path) or not system.exists(path)}
    folders = [path for path in paths if path not in files and system.isdir(path)]
    if files and folders and "**" not in pattern:
        warn(
            f"{pattern} matches files, so folders such as {min(folders)} are not read. If they "
            "hold parts too, give the folder that holds them all."
        )
    return list(files or {part for folder in folders for part in _parts(system, folder)})


def whole(blocks: Iterable[AnyStr], name: str) -> Iterator[AnyStr]:
    """The blocks of a format that cannot be read in parts."""
    size = 0
    for block in blocks:
        if (size := size + len(block)) > limits.DOCUMENT_SIZE:
            raise InputError(
                f"{name} is over {limits.DOCUMENT_SIZE // 10**9} GB, the limit for a file that is "
                "read whole. Save it as JSON Lines."
            )
        yield block


def decode(blocks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """The text of each block, which is Unicode or else in the `encoding` that the user named."""
    decoder, line = None, 1
    for block in chain(blocks, [b""]):
        # Plain ASCII reads the same in UTF-8 and in a code page, so the choice waits for more.
        if decoder is None and not (block.isascii() and b"\0" not in block[:2]):
            decoder = codecs.getincrementaldecoder(_encoding_of(block, encoding))()
        try:
            text = decoder.decode(block, not block) if decoder else block.decode()
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            raise InputError(
                f"{name}, line {line} is not {(encoding or 'UTF-8').upper()} text. Save the file "
                "as UTF-8, or name its encoding with --encoding (such as cp1252 or gb18030)."
            ) from None
        line += text.count("\n")
        yield text


def _encoding_of(block: bytes, named: str | None) -> str:
    """One call may mix Unicode files with others, so the named encoding is only for the others."""
    from json import detect_encoding

    unicode = detect_encoding(block)
    try:
        codecs.getincrementaldecoder(unicode)().decode(block, len(block) < BLOCK)
    except UnicodeError:
        return named or unicode
    return unicode


def whole_lines(texts: Iterable[str], name: str) -> Iterator[tuple[int, str]]:
    """Runs of lines, without the last one's end, each after the number of its first.

    Only a line feed ends a line, so no other break moves a caption to the next item. The exception
    is a file without any, whose lines end in carriage returns.
    """
    rest, end, number = "", "", 1
    for text in texts:
        text = rest + text
        end = end or ("\n" if "\n" in text else "\r" if "\r" in text[:-1] else "")
        if end == "\r":
            text = text.replace("\r", "\n")
        if (text.find("\n") + 1 or len(text)) > limits.LINE_CHARACTERS:
            raise InputError(
                f"{name}, line {number} is over {limits.LINE_CHARACTERS:,} characters, the "
                "limit for a line. Put each caption or record on a line of its own."
            )
        lines, ended, rest = text.rpartition("\n")
        if ended:  # Joined files keep a byte-order mark each.
            yield number, lines.replace("\n\ufeff", "\n").removeprefix("\ufeff")
            number += lines.count("\n") + 1
    if rest := rest.rstrip("\r\x1a"):
        yield number, rest.removeprefix("\ufeff")


def read_json(path: FilePath, options: ReadOptions) -> Any:
    """The document in a JSON file. Objects that repeat a key are `Repeating`."""
    from capscore.readers.jsontext import parse

    file, *more = find_files(path)
    if more:
        raise InputError(f"{os.fspath(path)} stands for several files. Name each of them.")
    text = "".join(whole(decode(file.blocks(), file.name, options.encoding), file.name))
    return parse(text, file.name)
