"""`PTBTokenizer`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from capscore import tokenizers
from capscore._native import Corpus
from capscore.compat._errors import CaptionsError, NotProvidedError, Partial
from capscore.compat._scoring import named, threads_for
from capscore.errors import ItemError

# The brackets are never dropped, since tokens are in lower case by then.
PUNCTUATIONS = "'' ' `` ` -LRB- -RRB- -LCB- -RCB- . ? ! , : - -- ... ;".split()  # noqa: SIM905
_STANDARD = frozenset(PUNCTUATIONS)


def _texts(key: Any, entries: Any) -> Any:
    if not isinstance(entries, str | Mapping):
        with suppress(LookupError, TypeError):
            return [one if isinstance(one, str) else one["caption"] for one in entries]
    raise CaptionsError(
        f"item {key!r}: expected a list such as [{{'caption': 'A dog.'}}], not {entries!r:.80}"
    )


def _tokenize(captions: Mapping[Any, Any], punctuations: Sequence[str]) -> dict[Any, list[str]]:
    if set(punctuations) != _STANDARD:
        raise NotProvidedError("a PTBTokenizer with other PUNCTUATIONS")
    if not hasattr(captions, "items"):
        raise CaptionsError(f"tokenize takes a dict of lists of captions, not {captions!r:.60}")
    try:
        groups = [[one["caption"] for one in entries] for entries in captions.values()]
    except (LookupError, TypeError):
        groups = [_texts(key, entries) for key, entries in captions.items()]
    ids = [key for key, group in zip(captions, groups, strict=True) if group]
    try:
        threads = threads_for(len(ids))
        corpus = Corpus.of_references([*filter(None, groups)], tokenizers.resolve("ptb"), threads)
    except ItemError as error:
        raise named(error, ids, "caption") from None
    texts, ends = corpus.texts(), list(accumulate(corpus.sizes()))
    return {key: texts[start:end] for key, start, end in zip(ids, [0, *ends], ends, strict=False)}


class PTBTokenizer(Partial):
    def __init__(self, verbose: bool = True) -> None:
        self.verbose = verbose

    def tokenize(self, captions_for_image: Mapping[Any, Sequence[Any]]) -> dict[Any, list[str]]:
        """`{id: [{"caption": text}]}` or `{id: [text]}` as `{id: [tokens joined by spaces]}`.

        An id without captions is left out.
        """
        return _tokenize(captions_for_image, PUNCTUATIONS)
