"""A call's settings."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, get_args

from capscore import tokenizers
from capscore._native import Formula
from capscore._threads import count_threads
from capscore.errors import Allow, InputError
from capscore.metrics import registry
from capscore.readers import ReadOptions
from capscore.readers.chunks import NeedReferences
from capscore.result import Key, fold
from capscore.signature import Signature
from capscore.tokenizers import Tokenizer

AnyTokenizer: TypeAlias = str | Tokenizer | Callable[[str], Sequence[str]]
Allowed: TypeAlias = Allow | str | Iterable[str] | None


class Plan:
    """Metrics, the tokenizer of each, and threads, all checked before any work starts.

    Attributes:
        tokenizer: The call's, for the metrics that have none of their own.
        tokenizers: Those in use. Each goes over the text once.
        readings: For each metric, the number of its tokenizer, or None if it reads the text.
        order: The metrics' numbers, the slow ones last.
        costly: The numbers of those that score only when nothing else can stop the call.
        columns: The other fields of the input that the metrics read.
        allowed: The kinds of stop that the caller has lifted.
        mends_text: False if the text is to be scored exactly as pycocoevalcap would.
    """

    def __init__(
        self,
        metrics: registry.Metrics,
        tokenizer: AnyTokenizer,
        threads: int | None,
        read: ReadOptions | None = None,
        allow: Allowed = None,
    ) -> None:
        if not isinstance(read, ReadOptions | None):
            raise InputError(f"read must be a capscore.ReadOptions, not {read!r:.60}")
        self.metrics = registry.resolve(metrics)
        self.tokenizer = tokenizers.resolve(tokenizer)
        self.threads = count_threads(threads)
        self.allowed = _checked_kinds(allow)
        self.mends_text = "script" not in self.allowed
        self._assign_tokenizers()
        expense = [(metric.is_costly, metric.is_slow) for metric in self.metrics]
        self.order = sorted(range(len(expense)), key=expense.__getitem__)
        self.costly = [number for number in self.order if self.metrics[number].is_costly]
        self.reads_text = None in self.readings
        self.columns = tuple({name: None for metric in self.metrics for name in metric.columns})
        self.needs_references = any(metric.needs_references for metric in self.metrics)
        self.pooled = [metric.name for metric in self.metrics if metric.pools_references]
        self._formulas: Sequence[Formula] | None = None
        self.check_keys()
        for metric in self.metrics:
            metric.check()
        self.signature = self._sign(read.split_name if read else None)

    def _assign_tokenizers(self) -> None:
        self.tokenizers: list[Tokenizer] = []
        self.readings: list[int | None] = []
        for metric in self.metrics:
            if metric.reads_text:
                self.readings.append(None)
                continue
            own = tokenizers.resolve(metric.tokenizer or self.tokenizer)
            if own not in self.tokenizers:
                self.tokenizers.append(own)
            self.readings.append(self.tokenizers.index(own))
        # A metric's own "13a:unstripped" is what a caller who names "13a" asks for.
        name = self.tokenizer.name
        if name != "ptb" and not any(
            f"{one.name}:".startswith(f"{name}:") for one in self.tokenizers
        ):
            raise InputError(
                f"the tokenizer {name!r} would not be used, because each of these "
                "metrics has its own. Leave it out or, to replace a metric's, write it after @, "
                "as in 'bleu-sacre@zh'."
            )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_formulas": None}  # They do not pickle.

    @property
    def references_to_read(self) -> NeedReferences:
        """What to tell the readers."""
        if not self.needs_references and any(one.takes_references for one in self.metrics):
            return "optional"
        return self.needs_references

    @property
    def formulas(self) -> Sequence[Formula]:
        """Each metric's. That of a `TextMetric` depends on the keys that it has found."""
        if self._formulas is None or self.reads_text:
            self._formulas = [metric.formula for metric in self.metrics]
        return self._formulas

    @property
    def keys(self) -> list[Key]:
        """The main keys. A `TextMetric` that declares none has its own once it has scored."""
        return [key for metric in self.metrics for key in metric.outputs if not key.detail]

    @property
    def found(self) -> list[tuple[str, ...]]:
        """For each metric, the keys that it has found out by scoring."""
        return [metric.found for metric in self.metrics]

    def adopt(self, found: Sequence[tuple[str, ...]]) -> None:
        """Take over the keys that a copy of this plan has `found`."""
        for metric, keys in zip(self.metrics, found, strict=True):
            metric.adopt(keys)

    def check_keys(self) -> None:
        """Refuse metrics whose names or keys could not be told apart."""
        for metric in self.metrics:
            if not (isinstance(metric.name, str) and metric.name and metric.name.isprintable()):
                raise InputError(f"a metric's name must be one line of text, not {metric.name!r}")
        names = [metric.name for metric in self.metrics if metric.reads_text]
        if len(set(names)) < len(names):
            raise InputError(f"two metrics are named {max(names, key=names.count)!r}. Use name=.")
        keys = [fold(key.name) for metric in self.metrics for key in metric.outputs]
        if len(set(keys)) < len(keys):
            spelled = {fold(key.name): key.name for one in self.metrics for key in one.outputs}
            raise InputError(
                f"two metrics both give {spelled[max(keys, key=keys.count)]!r}. Give one another "
                "name, as in Cider(sigma=3, name='CIDEr-narrow')."
            )

    def spell_metrics(self) -> list[str]:
        """Each metric as a signature names it, with any tokenizer of its own."""
        spelled = []
        for metric, reading in zip(self.metrics, self.readings, strict=True):
            if metric.tokenizer is None or reading is None:
                spelled.append(metric.signature)
            else:
                spelled.append(f"{metric.signature}@{self.tokenizers[reading].name}")
        return spelled

    def _sign(self, split: str | None) -> Signature:
        is_used = any(one.tokenizer is None and not one.reads_text for one in self.metrics)
        return (
            Signature()
            .with_setting("tokenizer", self.tokenizer.name if is_used else None)
            .with_methods(self.spell_metrics())
            .with_setting("split", split or None)
            .with_setting("allow", ",".join(self.allowed) or None)
        )


def _checked_kinds(allow: Allowed) -> list[str]:
    if allow is None:
        return []
    given = allow.split(",") if isinstance(allow, str) else allow
    kinds = {str(one).strip() for one in given} if isinstance(given, Iterable) else {str(given)}
    if unknown := kinds.difference(get_args(Allow)):
        raise InputError(
            f"allow cannot be {min(unknown)!r}. Choose from {', '.join(get_args(Allow))}."
        )
    return sorted(kinds)
