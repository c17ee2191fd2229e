"""What the scorer classes share: their arguments, and their call of the kernel."""

from collections.abc import Mapping, Sequence
from typing import Any

from capscore._native import Corpus, Rows, Totals
from capscore._threads import count_threads
from capscore.batch import Batch
from capscore.compat._errors import CaptionsError, Partial, misread
from capscore.errors import ItemError
from capscore.metrics.base import Metric
from capscore.tokenizers import Tokenizer

Captions = Mapping[Any, Sequence[str]]
Groups = Sequence[Sequence[str]]

# Each metric splits as its original does. The name says that the text should be tokenized already.
VERBATIM = Tokenizer("whitespace", "verbatim")
_FEW_ITEMS = 16

_reviewed: set[tuple[object, ...]] = set()


def threads_for(items: int) -> int:
    return 1 if items <= _FEW_ITEMS else count_threads(None)


class Scorer(Partial):
    """Base of the classes with `compute_score`. Only BLEU has anything to be `verbose` about."""

    _verbose = True

    def __init__(self, verbose: int = True) -> None:
        check_verbose(self, verbose)
        if not verbose:
            self._verbose = False


def check_verbose(owner: object, verbose: object) -> None:
    """Forks take a language, a setting or a list of ids where the stand-ins take `verbose`."""
    if verbose is None or isinstance(verbose, int):
        return
    # NumPy's integers and booleans.
    if getattr(verbose, "ndim", None) != 0 or verbose not in (0, 1, 2):
        raise misread(owner, verbose, "verbose")


def checked_ids(gts: Any, res: Any) -> list[Any]:
    """The ids that both sides must have, in the order of `gts`. For two lists, their positions."""
    try:
        if gts.keys() == res.keys():
            return list(gts)
    except AttributeError:
        if isinstance(gts, list) and isinstance(res, list):
            return checked_ids(dict(enumerate(gts)), dict(enumerate(res)))
        raise CaptionsError(
            "compute_score takes two dicts from an id to a list of captions, references first, "
            f"not {type(gts).__name__} and {type(res).__name__}"
        ) from None
    ids, others, lack = gts, res, "no candidate"
    if all(key in res for key in gts):
        ids, others, lack = res, gts, "no references"
    odd = [key for key in ids if key not in others]
    fix = "Give both sides the same ids; for COCOEvalCap, set params['image_id']."
    for twin in (other for other in others if str(other) == str(odd[0])):
        fix = f"The other side has {twin!r}: the ids differ only in type. Convert one side's."
    raise CaptionsError(f"{len(odd):,} of {len(ids):,} ids have {lack}, such as {odd[0]!r}. {fix}")


def only_captions(groups: Sequence[Any], ids: Sequence[Any]) -> list[str]:
    """The one caption in each group."""
    for key, group in zip(ids, groups, strict=True):
        if not isinstance(group, list | tuple) or len(group) != 1:
            raise CaptionsError(
                f"item {key!r}: the candidate must be a list of one caption, not {group!r:.80}"
            )
    return [group[0] for group in groups]


def pair(gts: Captions, res: Captions) -> tuple[list[Any], list[str], Groups]:
    """The ids in the order of `gts`, the candidate of each, and its references."""
    if type(gts) is type(res) is dict:
        found = [one[0] for one in map(res.get, gts) if type(one) is list and len(one) == 1]
        if len(found) == len(gts) == len(res):
            return [*gts], found, [*gts.values()]
    ids = checked_ids(gts, res)
    return ids, only_captions([res[key] for key in ids], ids), [gts[key] for key in ids]


def named(error: ItemError, ids: Sequence[Any] | None, role: str = "reference") -> CaptionsError:
    """`error`, about the id at its position. `role` is what the captions of a group are."""
    problem = error.problem.replace("reference", role, 1)
    return CaptionsError(f"item {ids[error.index] if ids else error.index!r}: {problem}")


def statistics(
    metric: Metric, candidates: list[str], references: Groups, ids: Any = None, items: Any = None
) -> Rows:
    """One row for each candidate. With `ids`, these are a caller's whole set, and are reviewed."""
    threads = threads_for(len(candidates))
    try:
        theirs = Corpus.of_references(references, VERBATIM, threads)
        ours = Corpus.of_candidates(candidates, theirs, VERBATIM, threads)
        rows = _rows(metric, theirs, ours, threads, items)
    except ItemError as error:
        raise named(error, ids) from None
    if ids and _looks_new(metric, candidates, theirs, ours):
        from capscore.compat._remarks import review

        review(metric, Batch(ids, candidates, references), theirs, ours, VERBATIM)
    return rows


def _looks_new(metric: Metric, candidates: list[str], theirs: Corpus, ours: Corpus) -> bool:
    """A review costs as much as ten small calls, so only the first call of each look has one."""
    size, table = len(candidates), getattr(metric, "df", None)
    raw, length = candidates[0][-1:] == ".", ours.token_count // (6 * size)
    documents = table and table.documents
    look = metric.name, documents, size.bit_length(), raw, length, not theirs.empty_items()
    if look in _reviewed:
        return False
    _reviewed.add(look)
    return True


def _rows(metric: Metric, references: Corpus, candidates: Corpus, threads: int, items: Any) -> Rows:
    """The rows as the metric's kernel gives them. Nothing is mended."""
    return metric.statistics(metric.prepare(references, threads), candidates, items, threads)


def measured_totals(metric: Metric, references: Corpus, candidates: Corpus, threads: int) -> Totals:
    """The summed rows of captions that the caller has encoded."""
    return totals(_rows(metric, references, candidates, threads, None))


def totals(rows: Rows) -> Totals:
    sums = Totals(rows.width)
    sums.add(rows)
    return sums
