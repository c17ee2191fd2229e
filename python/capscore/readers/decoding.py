"""From bytes to text, whichever way it was saved."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from capscore.errors import InputError, warn

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WINDOWS = "cp1252"
# Other code pages, read as Windows-1252, give rare signs or whole words of accented letters.
_NOT_WESTERN = (
    r"[^\x00-\x7fÀ-ÏÑ-Üß-ïñ-üÿŒœ‘’“”„–—…•€£°«»¡¿©®™´ºªµ½·§\xa0]"
    r"|[À-ÿ]{4}|(?<![A-Za-zÀ-ÿ])[À-ÿ]{2,3}(?![A-Za-zÀ-ÿ])|[^\x00-\x7f]{5}"
    r"|[A-Za-z][£¿½][a-z]|[a-z][À-Ü][a-z]|[ÂÃ][^\x00-\x7fÀ-ÿ]|â€"
)


def decode(blocks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """The text of each block. `encoding` applies if the file turns out not to be Unicode."""
    decoder = None
    chosen: str | None = None
    guessed = False
    line = 1
    for block in chain(blocks, [b""]):
        if decoder is None:
            chosen = _marked(block)
            if chosen is None and b"\0\0\0\0\0\0\0\0" in block[:64]:
                raise InputError(f"{name} is not a text file. Save it as JSON, CSV or plain text.")
            decoder = codecs.getincrementaldecoder(chosen or "utf-8")()
        held = decoder.getstate()[0]
        try:
            try:
                text = decoder.decode(block, not block)
            except UnicodeDecodeError:
                if chosen:
                    raise
                chosen, guessed = encoding or _WINDOWS, encoding is None
                decoder = codecs.getincrementaldecoder(chosen)()
                text = decoder.decode(held + block, not block)
                if guessed:
                    _check_western(text, name, line)
                    warn(
                        f"{name} is not UTF-8 and was read as Windows-1252 (Western European). "
                        "Name its encoding with --encoding, or save it as UTF-8."
                    )
            else:
                if guessed:
                    _check_western(text, name, line)
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            raise _undecodable(name, line, "UTF-8" if guessed else chosen or "UTF-8") from error
        if chosen is None and not text.isascii():
            chosen = "utf-8"
        line += text.count("\n")
        if text:
            yield text


def _marked(head: bytes) -> str | None:
    """The encoding that a byte-order mark shows, or the zero bytes of UTF-16 without one."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0:4096:2].count(0), head[1:4096:2].count(0)
    if max(even, odd) > max(4 * min(even, odd), min(len(head), 4096) // 16):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _check_western(text: str, name: str, line: int) -> None:
    if found := re.search(_NOT_WESTERN, text):
        raise _undecodable(name, line + text.count("\n", 0, found.start()), "UTF-8")


def _undecodable(name: str, line: int, encoding: str) -> InputError:
    return InputError(
        f"{name}, line {line} is not {encoding.upper().removesuffix('-SIG')} text. Save the file "
        "as UTF-8, or name its encoding with --encoding (such as cp1251, gb18030 or cp932)."
    )
