"""What every metric is: prepare references, take statistics of candidates, aggregate."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from capscore._native import Corpus, Formula, Rows
from capscore.errors import InputError
from capscore.tokenizers import Tokenizer


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """A metric and its parameters.

    `name` starts its result keys, so two settings of one metric can share a call. `tokenizer`
    replaces the call's tokenizer for this metric.

    Only the constructors are public. The methods are how capscore drives a metric.
    """

    name: str
    tokenizer: str | Tokenizer | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        """The names of the main scores, which are the formula's first outputs."""
        return (self.name,)

    @property
    def details(self) -> tuple[str, ...]:
        """The names of the formula's other outputs."""
        return ()

    @property
    def pools_references(self) -> bool:
        """Whether an item's statistics depend on the other items' references."""
        return False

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


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, tuple):
        return "/".join(map(_spell, value))
    return str(value)


def checked_number(option: str, value: object, *, positive: bool = False) -> float:
    """`value` as a finite float that is not negative."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf or (positive and not value):
        wanted = "a positive number" if positive else "a number, 0 or more"
        raise InputError(f"{option} must be {wanted}, not {value!r}")
    return float(value)


def checked_count(option: str, value: object) -> int:
    """`value` as an integer from 1 up."""
    if not isinstance(value, Integral) or isinstance(value, bool) or not 1 <= int(value) < 2**31:
        raise InputError(f"{option} must be a whole number from 1 up, not {value!r}")
    return int(value)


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
