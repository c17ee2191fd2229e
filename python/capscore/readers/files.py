"""Files, and reading their bytes and text a block at a time."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from typing import Any, AnyStr

from capscore.errors import CapscoreError, InputError
from capscore.readers import limits
from capscore.readers.columns import Store
from capscore.readers.options import FilePath, ReadOptions

BLOCK = 1 << 21
STDIN = "-"
_GZIP = b"\x1f\x8b"


class File:
    """A file here or on an fsspec `system`.

    Attributes:
        name: What messages call it.
        piped: Whether it can be opened only once, so that what it gave is kept to be read again.
        is_part: Whether it was found in a folder or by a pattern, where a job may leave it empty.
        folder_fields: The fields that the folders named `key=value` above it give its rows.
    """

    may_be_pickle = True

    def __init__(self, path: str, system: Any = None, name: str = "") -> None:
        self.path, self._system = path, system
        self.name = name or ("standard input" if path == STDIN else path)
        self.piped = system is None and (path == STDIN or not os.path.isfile(path))
        self.is_part = False
        self.folder_fields: Mapping[str, str | None] = {}
        self._kept: Any = None

    def _open(self) -> Any:
        if self._system is not None:
            # A worker may remember the size that the file had in an earlier call.
            self._system.invalidate_cache(self.path)
            return self._system.open(self.path, "rb")
        if self.path != STDIN:
            return open(self.path, "rb")
        if sys.stdin is None:
            raise OSError("it is closed")
        return nullcontext(sys.stdin.buffer)

    @contextmanager
    def open(self) -> Iterator[Any]:
        try:
            with self._open() as file:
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
            name = self.name if "://" in self.name else self.name[:300]
            raise InputError(f"cannot read {name}: {reason}. {advice}") from None

    def blocks(self) -> Iterator[bytes]:
        """The content, gunzipped if need be. No block is empty."""
        if self._kept is not None:
            yield from chain.from_iterable(self._kept)
            return
        store, kept, unpacked = Store(), [], 0
        with self.open() as file:
            source = _Peeked(file)
            for block in _unpacked(source, self.name):
                unpacked += len(block)
                limits.check_expansion(self.name, source.bytes_read, unpacked)
                if self.piped:
                    kept.append(store.keep([block], len(block)))
                yield block
        if self.piped:
            self._kept = kept

    def seekable(self, blocks: Iterable[bytes]) -> Any:
        """The file, to be read at any place. `blocks` is its content."""
        if not self.piped:
            with self.open() as file:
                if file.read(2) != _GZIP:
                    return self.open()
        return nullcontext(io.BytesIO(b"".join(whole(blocks, self.name))))


class Upload(File):
    """Bytes or an open file. They may come from anyone, so they are never unpickled."""

    may_be_pickle = False

    def __init__(self, given: Any, side: str) -> None:
        name = getattr(given, "name", None)
        super().__init__("", name=name if isinstance(name, str) else f"the file of {side}")
        self.piped = False
        self._content = _content_of(given, self.name) if hasattr(given, "read") else bytes(given)

    def _open(self) -> Any:
        return io.BytesIO(self._content)


def is_upload(given: Any) -> bool:
    """Whether this is a file's content, as bytes or as an open file."""
    if isinstance(given, bytes | bytearray | memoryview):
        return True
    return callable(getattr(given, "read", None))


def _content_of(file: Any, name: str) -> bytes:
    """What is left in an open file. If it can, it goes back there, so that it may be read again."""
    try:
        start = file.tell() if getattr(file, "seekable", bool)() else None
        content = file.read()
        if start is not None:
            file.seek(start)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {name}: {error}. Open it for reading, as bytes.") from None
    if isinstance(content, str):
        return content.encode(errors="surrogatepass")
    if not isinstance(content, bytes):
        raise InputError(f"cannot read {name}: it gives no bytes or text. Pass its content.")
    return content


class _Peeked:
    """An open file whose first two bytes are known before it is read, as a pipe's cannot be."""

    def __init__(self, file: Any) -> None:
        self.head: bytes = file.read(2)
        self.bytes_read = 0
        self._file = file

    def read(self, size: int) -> bytes:
        start = self.head[self.bytes_read :][:size]
        data: bytes = start + self._file.read(size - len(start))
        self.bytes_read += len(data)
        return data


def _unpacked(source: Any, name: str) -> Iterator[bytes]:
    if source.head != _GZIP:
        yield from iter(partial(source.read, BLOCK), b"")
        return
    import gzip
    import zlib

    try:
        yield from iter(partial(gzip.GzipFile(fileobj=source, mode="rb").read, BLOCK), b"")
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Copy it again.") from None


def find_files(source: Any, *, by_number: bool = False) -> list[File]:
    """The files of a path, pattern, folder or URL, or of a list of those.

    They are in order of their names; with `by_number`, `part-9` comes before `part-10`.
    """
    if isinstance(source, list | tuple):
        return [file for one in source for file in find_files(one, by_number=by_number)]
    name = os.fspath(source)
    if not os.path.lexists(name):
        name = os.path.expanduser(name)
    is_url = "://" in name
    is_pattern = not os.path.lexists(name) and not set(name).isdisjoint("*?[")
    if name == STDIN or not (is_url or is_pattern or os.path.isdir(name)):
        return [File(name)]
    from capscore.readers.listing import list_source

    system, root, parts = list_source(name)
    if parts is None:
        return [File(root, system, name)]
    files = []
    for path in sorted(parts, key=_with_padded_numbers if by_number else None):
        file = File(path, system, system.unstrip_protocol(path)) if is_url else File(path)
        file.is_part, file.folder_fields = True, parts[path]
        files.append(file)
    return files


def _with_padded_numbers(path: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path), path


def absolute(source: FilePath) -> str:
    """A source's name for a process that has another working folder, or another home."""
    name = os.fspath(source).removeprefix("file://")
    if "://" in name:
        return name
    return os.path.abspath(name if os.path.lexists(name) else os.path.expanduser(name))


def whole(blocks: Iterable[AnyStr], name: str) -> Iterator[AnyStr]:
    """The blocks of a format that cannot be read in parts."""
    size = 0
    for block in blocks:
        size += len(block)
        if size > limits.DOCUMENT_SIZE:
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
    rest, line_end, number = "", "", 1
    for text in texts:
        text = rest + text
        if not line_end and "\n" in text:
            line_end = "\n"
        elif not line_end and "\r" in text[:-1]:
            line_end = "\r"
        if line_end == "\r":
            text = text.replace("\r", "\n")
        if (text.find("\n") + 1 or len(text)) > limits.LINE_CHARACTERS:
            raise InputError(
                f"{name}, line {number} is over {limits.LINE_CHARACTERS:,} characters, the "
                "limit for a line. Put each caption or record on a line of its own."
            )
        lines, ended, rest = text.rpartition("\n")
        if ended:  # Files that were joined keep a byte-order mark each.
            yield number, lines.replace("\n\ufeff", "\n").removeprefix("\ufeff")
            number += lines.count("\n") + 1
    rest = rest.rstrip("\r\x1a")
    if rest:
        yield number, rest.removeprefix("\ufeff")


def load_document(given: Any, name: str, options: ReadOptions | None = None) -> tuple[Any, str]:
    """A JSON document and what messages call it, for tasks whose rows are not captions.

    `given` is a path, a URL, bytes or an open file. Anything else is the document itself, which is
    called `name`. An object that repeats a key is kept for `refuse_repeats` to find. Objects that
    follow each other, as in JSON Lines, are a list.
    """
    from capscore.readers.jsontext import parse_objects

    if isinstance(given, str | os.PathLike):
        file, *more = find_files(given)
        if more:
            raise InputError(f"{os.fspath(given)} stands for several files. Name each of them.")
    elif is_upload(given):
        file = Upload(given, name)
    else:
        return given, name
    texts = decode(file.blocks(), file.name, options.encoding if options else None)
    return parse_objects("".join(whole(texts, file.name)), file.name), file.name
