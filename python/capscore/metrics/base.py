"""What every metric is: prepare references, take statistics of candidates, aggregate."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

from capscore._native import Corpus, Formula, Rows
from capscore.batch import Given
from capscore.errors import Doubt, InputError, checked_count, checked_number
from capscore.result import Key
from capscore.signature import spell_method
from capscore.tokenizers import Tokenizer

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


class Portion(NamedTuple):
    """Some candidates of a call, with the other arguments of `Metric.statistics`.

    `source` is what messages call their shard or system, if the call has several.
    """

    prepared: Any
    candidates: Any
    items: Sequence[int] | None
    source: str = ""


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

    # Whether its methods take the text as `Given` wherever the others take a `Corpus`.
    reads_text: ClassVar[bool] = False
    # Whether it takes so long that the other metrics should first have their chance to refuse.
    is_slow: ClassVar[bool] = False
    # Whether it sends the text elsewhere, perhaps for money. It then scores last, when nothing else
    # can stop the call, and gets all the call's candidates at once, through `statistics_of_all`.
    is_costly: ClassVar[bool] = False
    # Whether it splits its tokens further by itself, so that raw text does it no harm.
    takes_raw_text: ClassVar[bool] = False
    # Whether its kernel lets an empty candidate match an empty reference.
    matches_empty: ClassVar[bool] = False

    @property
    def keys(self) -> tuple[str, ...]:
        """The names of the main scores, which are the formula's first outputs."""
        return (self.name,)

    @property
    def details(self) -> tuple[str, ...]:
        """The names of the formula's other outputs."""
        return ()

    @cached_property
    def outputs(self) -> tuple[Key, ...]:
        """What the formula gives: `keys`, and then `details`."""
        return (*map(Key, self.keys), *(Key(name, detail=True) for name in self.details))

    @property
    def columns(self) -> tuple[str, ...]:
        """The other fields of the input that it reads."""
        return ()

    @property
    def system_columns(self) -> tuple[str, ...]:
        """Those of its `columns` that describe the candidates, so that no other file gives them."""
        return ()

    @property
    def needs_references(self) -> bool:
        return True

    @property
    def takes_references(self) -> bool:
        """Whether it reads any references that there are, even if it needs none."""
        return self.needs_references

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

    def without_weights(self, rows: Rows) -> Rows:
        """Its rows for a corpus of one item, on which a pool has nothing to compare."""
        return rows

    @property
    def found(self) -> tuple[str, ...]:
        """Its keys, if it has found them out by scoring."""
        return ()

    def adopt(self, found: tuple[str, ...]) -> None:  # noqa: B027
        """Take over the keys that a copy of this metric found elsewhere."""

    def settings(self) -> dict[str, object]:
        """Everything that the numbers depend on, apart from the tokenizer."""
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        del values["name"], values["tokenizer"]
        return values

    @property
    def signature(self) -> str:
        return spell_method(self.name, self.settings())

    def check(self) -> None:  # noqa: B027
        """Raise `ResourceError` if something is missing. Called before any work."""

    def check_items(self, candidates: Given) -> None:  # noqa: B027
        """Raise `InputError` if an item lacks something. Called before any metric scores them."""

    def english_words(self) -> Callable[[str], bool] | None:
        """For a metric of English alone, a test of whether it knows a word in lower case."""
        return None

    def reference_doubts(self, tokenizer: str, sample: Callable[[], Corpus]) -> Iterator[Doubt]:
        """Why it does not suit references of which `sample` gives some, under that tokenizer."""
        yield from ()

    def as_reward(self) -> "Metric":
        """The metric that a reward uses, which may cut corners on captions that would be slow."""
        return self

    def doubts(self, outline: Outline) -> Iterator[Doubt]:
        """Why its scores may surprise on this corpus."""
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

    def statistics_of_all(self, portions: Sequence[Portion], threads: int) -> list[Rows]:
        """The `statistics` of each portion. A costly metric takes them in one round."""
        return [
            self.statistics(one.prepared, one.candidates, one.items, threads) for one in portions
        ]

    @property
    @abstractmethod
    def formula(self) -> Formula:
        """What turns a row, or a sum of rows, into the values of `keys` and then `details`."""

    @abstractmethod
    def explain(self, prepared: Any, candidates: Corpus, item: int) -> dict[str, Any]:
        """How the only caption in `candidates` scores against `item`, ready for JSON.

        `"kind"` names the layout of the rest. `"marks"`, if it is there, lists words to point out,
        each as `{"start": int, "end": int, "note": str}`. The offsets count characters in the
        candidate as it was given.
        """

    def describe(self, part: dict[str, Any]) -> Lines:
        """What `explain` gave, in words: first a summary, without a label, and then details."""
        yield from ()


@dataclass(frozen=True, kw_only=True, eq=False)
class RawTextMetric(Metric):
    """A metric that reads the text as it was given. Each is equal only to itself."""

    tokenizer: None = field(default=None, init=False, repr=False)

    reads_text = True
    is_slow = True

    def __eq__(self, other: object) -> bool:
        return other is self

    def __hash__(self) -> int:
        return id(self)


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
