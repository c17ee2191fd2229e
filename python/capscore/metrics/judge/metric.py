"""The metric: each item's prompt, the scores of the replies, and what becomes of failures."""

import hashlib
import json
import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from capscore._native import Formula, Rows
from capscore._progress import progress
from capscore.batch import Given
from capscore.errors import (
    InputError,
    ItemError,
    ResourceError,
    checked_count,
    checked_number,
    warn,
)
from capscore.metrics.base import Lines, Portion, RawTextMetric
from capscore.metrics.judge import replies
from capscore.metrics.judge.calls import Body, Calls
from capscore.metrics.judge.parsing import Parse, Parser, UnreadableError
from capscore.metrics.judge.prompts import Template
from capscore.metrics.judge.replies import Failure, Reply, quoted
from capscore.metrics.judge.secret import Secret
from capscore.metrics.judge.server import Server, url_of
from capscore.metrics.judge.store import Store, call_name
from capscore.readers.ids import show
from capscore.resources import cache_folder
from capscore.result import Key

OnFailure: TypeAlias = Literal["raise", "nan", "minimum"]
# The scores of one reply, or why it has none.
Verdict: TypeAlias = list[float] | Failure

_REMEDIES = {
    replies.UNREADABLE: "Fit parse and scale to the replies, which costs no call.",
    replies.CUT_OFF: "Raise the cap on tokens in request, or the server's context.",
    replies.TOO_LONG: "Shorten the text, or raise the server's context.",
    replies.UNANSWERED: "Run again to repeat only the unanswered calls.",
}
_SUMMARY_CHARACTERS = 2000


class _Failed(NamedTuple):
    """A candidate without a score, and its position in its portion."""

    portion: Portion
    position: int
    failure: Failure


class _TooLongError(InputError):
    """Some prompts are too long, the first at `position`, and nothing else has failed."""

    position: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Judge(RawTextMetric):
    """The score that a language model gives each candidate, on `scale`. Higher is better.

    In `prompt` and `system`, `{candidate}` stands for the caption, `{references}` for a list of its
    references, `{reference}` for its only one, and any other name for that field of the input.
    Each is inserted once, as text, and other braces stay as they are.

    `model` is asked at `base_url`, any server of OpenAI's chat completions, with the key `api_key`
    or the one in the environment variable `api_key_env`. `request` adds fields to the body of each
    call, and None removes one; the temperature is 0 unless it says otherwise. Redirects are not
    followed. `api_key` is never pickled, so a cluster needs `api_key_env`.

    The reply must be a number alone, unless `parse` is a list of JSON keys, a regular expression
    with named groups, or a function from the reply to a number. Leading thoughts and a code fence
    are dropped first. Several keys or groups give several scores, each called `Judge-KEY`. An item
    without a score is an error once the others are done, unless `on_failure` gives it `"nan"` or
    the scale's `"minimum"`. An empty candidate has the minimum, without a call.

    `concurrency` calls run at once. Each may take `timeout` seconds, and after a transient error be
    repeated `retries` times. Replies are kept in the folder `cache`, by default in capscore's own,
    so another `parse` costs no call. An `Accumulator` makes its calls only in `compute`. Judges
    with different `name`s can share a call of `score`.
    """

    prompt: str = field(kw_only=False)
    model: str
    base_url: str = field(repr=False)
    scale: tuple[float, float] = (0, 5)
    system: str | None = None
    parse: Parse = None
    request: Mapping[str, Any] | None = None
    on_failure: OnFailure = "raise"
    api_key: InitVar[str | None] = None
    api_key_env: str | None = field(default=None, repr=False)
    concurrency: int = 8
    timeout: float = 300
    retries: int = 4
    cache: str | os.PathLike[str] | None = None
    name: str = "Judge"

    _template: Template = field(init=False, repr=False)
    _parser: Parser = field(init=False, repr=False)
    _fields: Mapping[str, Any] = field(init=False, repr=False)
    _server: Server = field(init=False, repr=False)
    _secret: Secret = field(init=False, repr=False)

    is_costly = True

    def __post_init__(self, api_key: str | None) -> None:
        if not (isinstance(self.model, str) and self.model.strip() and self.model.isprintable()):
            raise InputError(f"model must be the name that the server knows, not {self.model!r}")
        if self.on_failure not in get_args(OnFailure):
            raise InputError(
                f"on_failure must be 'raise', 'nan' or 'minimum', not {self.on_failure!r}"
            )
        if type(self.retries) is not int or self.retries < 0:
            raise InputError(f"retries must be a whole number from 0 up, not {self.retries!r}")
        if not isinstance(self.cache, str | os.PathLike | None) or self.cache == "":
            raise InputError(f"cache must be a folder, not {self.cache!r}")
        scale = _checked_scale(self.scale)
        timeout = checked_number("timeout", self.timeout, positive=True)
        checked = {
            "scale": scale,
            "concurrency": checked_count("concurrency", self.concurrency),
            "cache": self.cache and os.path.abspath(os.path.expanduser(self.cache)),
            "_template": Template(self.prompt, self.system),
            "_parser": Parser(self.parse, scale),
            "_fields": _checked_request(self.request),
            "_server": Server(url_of(self.base_url), timeout, self.retries),
            "_secret": Secret(api_key, self.api_key_env),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def keys(self) -> tuple[str, ...]:
        names = self._parser.names
        return tuple(f"{self.name}-{one}" for one in names) if len(names) > 1 else (self.name,)

    @property
    def details(self) -> tuple[str, ...]:
        return () if self.on_failure == "raise" else (f"{self.name}-Failed",)

    @cached_property
    def outputs(self) -> tuple[Key, ...]:
        failed = (Key(name, better=-1, detail=True) for name in self.details)
        return (*(Key(name, factor=1) for name in self.keys), *failed)

    @property
    def columns(self) -> tuple[str, ...]:
        return self._template.columns

    @property
    def needs_references(self) -> bool:
        return self._template.needs_references

    def settings(self) -> dict[str, object]:
        return {
            "model": self.model,
            "prompt": _digest(self.prompt),
            "system": _digest(self.system) if self.system else None,
            "request": _digest(sorted(self._fields.items())),
            "parse": None if self.parse is None else _digest(self._parser.identity),
            "scale": self.scale,
            "on_failure": self.on_failure,
        }

    def check(self) -> None:
        self._secret.reveal()

    @property
    def _store(self) -> Store:
        return Store(Path(self.cache) if self.cache else cache_folder() / "judge")

    def prepare(self, references: Any, threads: int) -> list[list[str]]:
        return list(map(list, references.captions)) if self.needs_references else []

    def statistics(
        self, prepared: Any, candidates: Any, items: Sequence[int] | None, threads: int
    ) -> Rows:
        try:
            return self.statistics_of_all([Portion(prepared, candidates, items)], threads)[0]
        except _TooLongError as error:  # Given the position, a reward shortens that caption.
            raise ItemError(error.position, str(error)) from None

    def statistics_of_all(self, portions: Sequence[Portion], threads: int) -> list[Rows]:
        """Every prompt is made before any is sent, and every call before any failure is raised."""
        bodies: dict[str, Body] = {}
        names = [list(self._name_calls(portion, bodies)) for portion in portions]
        verdicts = self._verdicts(bodies)
        failed, rows = [], []
        for portion, own in zip(portions, names, strict=True):
            values: list[float] = []
            for position, name in enumerate(own):
                verdict = [self.scale[0]] * len(self.keys) if name is None else verdicts[name]
                if isinstance(verdict, Failure):
                    failed.append(_Failed(portion, position, verdict))
                values += self._row(verdict)
            rows.append(Rows(2 * len(self.outputs), values))
        if failed:
            self._report(failed, sum(map(len, names)))
        return rows

    def _name_calls(self, portion: Portion, bodies: dict[str, Body]) -> Iterator[str | None]:
        """The name of each candidate's call, whose body is added to `bodies`. None needs none."""
        references, candidates, items, source = portion
        for position, caption in enumerate(candidates.captions):
            if not caption.strip():
                yield None
                continue
            item = position if items is None else items[position]
            try:
                body = self._body(candidates, position, references[item] if references else ())
            except InputError as error:
                raise ItemError(position, str(error)).naming(candidates.ids, source) from None
            name = call_name(self._server.url, body)
            bodies[name] = body
            yield name

    def _body(self, candidates: Given, position: int, references: Sequence[str]) -> Body:
        fields = {name: candidates.columns[name][position] for name in self.columns}
        messages = self._template.messages(candidates.captions[position], references, fields)
        return {"model": self.model, "messages": messages, **self._fields}

    def _verdicts(self, bodies: Mapping[str, Body]) -> dict[str, Verdict]:
        verdicts: dict[str, Verdict] = {}
        models = set()
        with progress(self.name, len(bodies), " calls") as advance:

            def take(name: str, outcome: Reply | Failure) -> None:
                if isinstance(outcome, Failure):
                    verdicts[name] = outcome
                else:
                    verdicts[name] = self._verdict(outcome, bodies[name])
                    models.add(str(outcome.get("model") or self.model))
                advance(1)

            calls = Calls(self._server, self._secret.reveal(), self._store, bodies)
            calls.make(self.concurrency, take)
        if len(models) > 1:
            warn(
                f"{self.name}'s replies, stored ones included, are from {len(models)} models: "
                f"{', '.join(map(quoted, sorted(models)[:3]))}. If the server's model has changed, "
                "give the judge a new folder as cache."
            )
        return verdicts

    def _verdict(self, reply: Reply, body: Body) -> Verdict:
        words = sum(len(message["content"].split()) for message in body["messages"])
        content = replies.content_of(reply, words)
        if isinstance(content, Failure):
            return content
        try:
            return self._parser.scores(content)
        except UnreadableError as error:
            return Failure(replies.UNREADABLE, f"{error}: {quoted(content)}")

    def _row(self, verdict: Verdict) -> list[float]:
        """The scores and whether the item failed, and then the weight of each in its mean."""
        count, details = len(self.keys), len(self.details)
        if not isinstance(verdict, Failure):
            return verdict + [0.0] * details + [1.0] * (count + details)
        score, weight = (self.scale[0], 1.0) if self.on_failure == "minimum" else (0.0, 0.0)
        return [score] * count + [1.0] * details + [weight] * count + [1.0] * details

    def _report(self, failed: Sequence[_Failed], total: int) -> None:
        """Raise, or else remark, with the count of each kind of failure and an instance of it."""
        counts = Counter(one.failure.kind for one in failed)
        first = {one.failure.kind: one for one in reversed(failed)}
        kinds = "; ".join(f"{n:,} {kind} ({_instance(first[kind])})" for kind, n in counts.items())
        problem = f"{self.name} has no score for {len(failed):,} of {total:,} candidates: {kinds}."
        if self.on_failure != "raise":
            fate = "are left out of its mean" if self.on_failure == "nan" else "score the minimum"
            warn(f"{problem} They {fate}.")
            return
        remedies = "".join(f" {_REMEDIES[kind]}" for kind in counts if kind in _REMEDIES)
        message = (
            f"{problem} All replies are stored in {self._store.folder}.{remedies} To go on without "
            "these scores, set on_failure to 'nan' or 'minimum'."
        )
        if list(counts) == [replies.TOO_LONG]:
            error = _TooLongError(message)
            error.position = failed[0].position
            raise error
        raise ResourceError(message)

    @property
    def formula(self) -> Formula:
        return Formula.defined_mean(len(self.outputs))

    def explain(self, prepared: Any, candidates: Any, item: int) -> dict[str, Any]:
        """The stored reply, if there is one. Nothing is sent."""
        reply = None
        if candidates.captions[0].strip() and set(self.columns) <= set(candidates.columns):
            body = self._body(candidates, 0, prepared[item] if prepared else ())
            reply = self._store.load(call_name(self._server.url, body))
        if reply is None:
            return {"kind": "judge", "model": None, "reply": None, "failure": None}
        verdict, content = self._verdict(reply, body), reply["choices"][0]["message"].get("content")
        return {
            "kind": "judge",
            "model": str(reply.get("model") or self.model),
            "reply": content if isinstance(content, str) else "",
            "failure": verdict.kind if isinstance(verdict, Failure) else None,
        }

    def describe(self, part: dict[str, Any]) -> Lines:
        if part["reply"] is None:
            yield "", "There is no reply to show."
            return
        text = " ".join(part["reply"].split())
        if len(text) > _SUMMARY_CHARACTERS:  # The score follows any reasoning.
            text = f"...{text[-_SUMMARY_CHARACTERS:]}"
        failure = f" ({part['failure']})" if part["failure"] else ""
        yield "", f"The reply of {part['model']}{failure}: {text}"


def _instance(failed: _Failed) -> str:
    where = f" of {failed.portion.source}" if failed.portion.source else ""
    id_ = failed.portion.candidates.ids[failed.position]
    return f"item {show(id_)}{where}: {failed.failure.detail}"


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def _checked_scale(scale: Any) -> tuple[float, float]:
    ends: Any = scale if isinstance(scale, list | tuple) and len(scale) == 2 else (None, None)
    are_numbers = all(isinstance(end, Real) and math.isfinite(end) for end in ends)
    if not are_numbers or ends[0] >= ends[1]:
        raise InputError(
            f"scale must be the lowest and the highest score, as (1, 5), not {scale!r}"
        )
    return float(ends[0]), float(ends[1])


def _checked_request(request: Any) -> dict[str, Any]:
    """A copy of the fields of each call, apart from its model and messages."""
    if not isinstance(request, Mapping | None):
        raise InputError("request must map the names of fields to values, as {'max_tokens': 100}.")
    try:
        fields = json.loads(json.dumps({"temperature": 0, **(request or {})}, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"request must hold only what JSON can: {error}.") from None
    if (
        fields.keys() & {"model", "messages"}
        or fields.get("stream")
        or fields.get("n") not in (None, 1)
    ):
        raise InputError(
            "request cannot set model, messages, stream or n: a judge sends its own prompt, and "
            "reads one whole reply. Leave them out."
        )
    return {name: value for name, value in fields.items() if value is not None}
