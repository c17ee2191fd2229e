"""`PTBTokenizer`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from capscore import tokenizers
from capscore._native import Corpus
from capscore.compat._errors import CaptionsError, NotProvidedError, Partial, missing_names
from capscore.compat._scoring import named, threads_for
from capscore.errors import ItemError

__getattr__ = missing_names(__name__)

# The brackets are never dropped, since tokens are in lower case by then.
PUNCTUATIONS = "'' ' `` ` -LRB- -RRB- -LCB- -RCB- . ? ! , : - -- ... ;".split()  # noqa: SIM905
_STANDARD = tuple(PUNCTUATIONS)


def _texts(key: Any, entries: Any) -> Any:
    if not isinstance(entries, str | Mapping):
        with suppress(LookupError, TypeError):
            return [one if isinstance(one, str) else one["caption"] for one in entries]
    raise CaptionsError(
        f"item {key!r}: expected a list such as [{{'caption': 'A dog.'}}], not {entries!r:.80}"
    )


def _groups(captions: Mapping[Any, Any]) -> list[Any]:
    try:
        return [[one["caption"] for one in entries] for entries in captions.values()]
    except (LookupError, TypeError):
        return [_texts(key, entries) for key, entries in captions.items()]


class PTBTokenizer(Partial):
    def __init__(self, verbose: bool = True) -> None:
        self.verbose = verbose

    def tokenize(self, captions_for_image: Mapping[Any, Sequence[Any]]) -> dict[Any, list[str]]:
        """`{id: [{"caption": text}]}` or `{id: [text]}` as `{id: [tokens joined by spaces]}`.

        An id without captions is left out.
        """
        if set(PUNCTUATIONS) != set(_STANDARD):
            raise NotProvidedError("a PTBTokenizer with other PUNCTUATIONS")
        if not hasattr(captions_for_image, "items"):
            raise CaptionsError(
                "tokenize takes a dict from an id to a list of captions, "
                f"not {type(captions_for_image).__name__}"
            )
        ids, groups = list(captions_for_image), _groups(captions_for_image)
        if not all(groups):
            ids = [key for key, group in zip(ids, groups, strict=True) if group]
            groups = [group for group in groups if group]
        try:
            corpus = Corpus.of_references(groups, tokenizers.resolve("ptb"), threads_for(len(ids)))
        except ItemError as error:
            raise named(error, ids, "caption") from None
        texts, ends = corpus.texts(), list(accumulate(corpus.sizes()))
        return {
            key: texts[start:end] for key, start, end in zip(ids, [0, *ends], ends, strict=False)
        }
