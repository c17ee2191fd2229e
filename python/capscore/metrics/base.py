"""What every metric is: prepare references, take statistics of candidates, aggregate."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Protocol

from capscore._native import Corpus, Formula, Rows
from capscore.batch import Batch
from capscore.errors import InputError, checked_count, checked_number
from capscore.tokenizers import Tokenizer

# A kind of doubt about the input, and the warning that tells of it.
Doubt = tuple[str, str]
# Lines of text, each after its label.
Lines = Iterator[tuple[str, str]]

# CIDEr drifts with the size of any set. Below this, one item moves an n-gram's weight a lot.
FEW_DOCUMENTS = 10


class Outline(NamedTuple):
    """A corpus, for a metric to say if it suits. Lengths are means, in the metric's tokens.

    `documents` counts the different sets of references, up to `FEW_DOCUMENTS` at least.
    """

    items: int
    documents: int
    candidate_length: float
    reference_length: float


class Pool(Protocol):
    """Counts what a metric must know of a whole corpus. Pools with one `key` count the same.

    A part is some items' references and candidates. On one machine, `count` takes all the parts.
    On a cluster, each worker gives `share` its own, `add` gets the same share from every worker,
    and `join` makes the counts of those sums.
    """

    @property
    def key(self) -> Hashable: ...
    def count(self, parts: Iterable[Any], threads: int) -> Any: ...
    def share(self, parts: Iterable[Any], shares: int, threads: int) -> Sequence[Any]: ...
    def add(self, shares: Sequence[Any]) -> Any: ...
    def join(self, sums: Sequence[Any]) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """A metric and its parameters.

    `name` starts its result keys, so two settings of one metric can share a call. `tokenizer`
    replaces the call's tokenizer for this metric.

    Only the constructors are public. The methods are how capscore drives a metric.
    """

    name: str
    tokenizer: str | Tokenizer | None = None

    # Whether its methods take a `Batch` of raw text wherever the others take a `Corpus`.
    reads_text: ClassVar[bool] = False

    @property
    def keys(self) -> tuple[str, ...]:
        """The names of the main scores, which are the formula's first outputs."""
        return (self.name,)

    @property
    def details(self) -> tuple[str, ...]:
        """The names of the formula's other outputs."""
        return ()

    @property
    def columns(self) -> tuple[str, ...]:
        """The other fields of the input that it reads."""
        return ()

    @property
    def needs_references(self) -> bool:
        return True

    @property
    def percent(self) -> bool:
        """Whether tables multiply its scores by 100."""
        return True

    @property
    def higher_is_better(self) -> bool | None:
        """None if neither end of its scale is better."""
        return True

    @property
    def pool(self) -> Pool | None:
        """What counts on the whole corpus for it, if an item's score depends on the others.

        Without `with_counts`, the references given to `prepare` are taken to be that corpus.
        """
        return None

    @property
    def pools_references(self) -> bool:
        return self.pool is not None

    def with_counts(self, counts: Any) -> "Metric":
        """The metric with what its pool counted, so that it can score any part of the corpus."""
        return self

    @property
    def found(self) -> tuple[str, ...]:
        """Its keys, if it has found them out by scoring."""
        return ()

    def adopt(self, found: tuple[str, ...]) -> None:  # noqa: B027
        """Take over the keys that a copy of this metric found elsewhere."""

    def settings(self) -> dict[str, object]:
        """Everything that the numbers depend on, apart from the tokenizer."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        del values["name"], values["tokenizer"]
        return values

    @property
    def signature(self) -> str:
        given = (f"{key}={_spell(to)}" for key, to in self.settings().items() if to is not None)
        return f"{self.name}({','.join(given)})"

    def check(self) -> None:  # noqa: B027
        """Raise `ResourceError` if something is missing. Called before any work."""

    def check_items(self, batch: Batch) -> None:  # noqa: B027
        """Raise `InputError` if an item lacks something. Called before any metric scores them."""

    def check_tokenizer(self, name: str) -> None:  # noqa: B027
        """Warn if it cannot make sense of that tokenizer's tokens. Called before any work."""

    def doubts(self, outline: Outline) -> Iterator[Doubt]:
        """Why its scores would mislead on this corpus."""
        yield from ()

    @abstractmethod
    def prepare(self, references: Corpus, threads: int) -> Any:
        """Whatever can be computed from the references alone. It is never changed afterwards."""

    @abstractmethod
    def statistics(
        self, prepared: Any, candidates: Corpus, items: Sequence[int] | None, threads: int
    ) -> Rows:
        """One row for each candidate. Rows add up.

        Candidate `n` is scored against reference item `items[n]`, or item `n` without `items`.
        """

    @property
    @abstractmethod
    def formula(self) -> Formula:
        """What turns a row, or a sum of rows, into the values of `keys` and then `details`."""

    @abstractmethod
    def explain(self, prepared: Any, candidates: Corpus, item: int) -> dict[str, Any]:
        """How the only caption in `candidates` scores against `item`, ready for JSON.

        `"kind"` names the layout of the rest.
        """

    def describe(self, part: dict[str, Any]) -> Lines:
        """What `explain` gave, in words: first a summary, without a label, and then details."""
        yield from ()


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, tuple):
        return "/".join(map(_spell, value))
    return str(value)


def set_orders(metric: Any) -> None:
    """Check a metric's `n` and `weights`. Weights set `n`, unless it was given as well."""
    orders = checked_count("n", metric.n)
    if metric.weights is not None:
        if isinstance(metric.weights, str) or not isinstance(metric.weights, Iterable):
            raise InputError(f"weights must be a number for each order, not {metric.weights!r}")
        weights = tuple(checked_number("a weight", weight) for weight in metric.weights)
        if not any(weights):
            raise InputError(f"weights must hold a number above 0, not only {weights}")
        if orders not in (type(metric).n, len(weights)):
            raise InputError(f"n is {orders} but there are {len(weights)} weights. Leave n out.")
        orders = len(weights)
        object.__setattr__(metric, "weights", weights)
    object.__setattr__(metric, "n", orders)
