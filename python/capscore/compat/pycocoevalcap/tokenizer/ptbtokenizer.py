"""`PTBTokenizer`."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any

from capscore import tokenizers
from capscore._native import Corpus
from capscore.compat._errors import CaptionsError, NotProvidedError, Partial
from capscore.compat._scoring import check_verbose, threads_for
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
        sizes = list(map(len, captions.values()))
        texts = [one["caption"] for entries in captions.values() for one in entries]
    except (LookupError, TypeError):
        groups = [_texts(key, entries) for key, entries in captions.items()]
        sizes, texts = list(map(len, groups)), list(chain.from_iterable(groups))
    ends, threads = list(accumulate(sizes)), threads_for(len(sizes))
    try:
        texts = Corpus.of_candidates(texts, None, tokenizers.resolve("ptb"), threads).texts()
    except ItemError as error:
        key = list(captions)[bisect_right(ends, error.index)]
        problem = error.problem.replace("the candidate", "a caption", 1)
        raise CaptionsError(f"item {key!r}: {problem}") from None
    spans = zip(captions, [0, *ends], ends, strict=False)
    return {key: texts[start:end] for key, start, end in spans if start < end}


class PTBTokenizer(Partial):
    def __init__(self, verbose: bool = True) -> None:
        check_verbose(self, verbose)
        self.verbose = verbose

    def tokenize(self, captions_for_image: Mapping[Any, Sequence[Any]]) -> dict[Any, list[str]]:
        """`{id: [{"caption": text}]}` or `{id: [text]}` as `{id: [tokens joined by spaces]}`.

        An id without captions is left out.
        """
        return _tokenize(captions_for_image, PUNCTUATIONS)
