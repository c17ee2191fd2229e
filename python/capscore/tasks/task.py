"""What a task is, and scoring one system on any task."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from capscore.engine.files import input_files
from capscore.engine.groups import By, Grouping, group_results
from capscore.engine.lineup import Lineup
from capscore.engine.plan import Allowed, AnyTokenizer
from capscore.engine.sums import Sums
from capscore.errors import InputError, checked_number, recording
from capscore.metrics.registry import Metrics
from capscore.readers import ReadOptions
from capscore.result import Key, Result
from capscore.writers import Output, kept_fields

# The name of a system that is scored alone, which messages then leave out.
ALONE = ""


class _Unnamed(str):
    """A default that can be told from the same word given by the caller."""


# The usual tokenizer, where the caller has named none. A protocol may then use its own.
UNNAMED_TOKENIZER: str = _Unnamed("ptb")


@dataclass(frozen=True)
class Request:
    """What a task is asked to read. The settings are those of `capscore.score`.

    Attributes:
        systems: By name, each system's runs, as the caller gave them.
        fields: The fields that the lineup's items must have, for groups and outputs.
        keys: The only keys that are wanted, if the caller named any.
        options: Those of the task's own options that the caller gave.
        before_paying: Raises what would stop the call later, given the lineup and all its keys. It
            is called before a costly metric scores.
    """

    systems: Mapping[str, Sequence[Any]]
    references: Any
    _: KW_ONLY
    metrics: Metrics = None
    tokenizer: AnyTokenizer = UNNAMED_TOKENIZER
    threads: int | None = None
    read: ReadOptions | None = None
    allow: Allowed = None
    fields: Sequence[str] = ()
    keys: Sequence[str] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    before_paying: Callable[[Lineup, Sequence[Key]], None] = lambda lineup, keys: None


@dataclass(frozen=True)
class Task:
    """A kind of output, and how it is read and measured.

    Attributes:
        name: What messages call its input, in the plural.
        noun: What tables call one of its items.
        options: The keywords of `compare` that it takes beyond those of every task.
        fits: Whether references, read with some options, are laid out as its own are.
        line_up: Reads a request, decides its doubts, and gives what measures each system.
        fits_system: Whether a system's output is of its kind, for a task whose references could
            also be those of plain captions.
        protocols: The values of the option `protocol` that name it, whatever the layout.
    """

    name: str
    noun: str
    options: Sequence[str]
    fits: Callable[[Any, ReadOptions | None], bool]
    line_up: Callable[[Request], Lineup]
    fits_system: Callable[[Any, ReadOptions | None], bool] = lambda system, read: True
    protocols: Sequence[str] = ()


def score_task(
    task: Task,
    request: Request,
    by: By | None = None,
    output: str | os.PathLike[str] | None = None,
    keep: str | Sequence[str] = (),
    details: bool = False,
) -> Result:
    """The result of the request's only system. The options are those of `capscore.score`."""
    grouping = None if by is None else Grouping(by)
    kept = kept_fields(keep, output) or ()
    ((system,),) = request.systems.values()
    writer = None if output is None else Output(output, input_files(system, request.references))
    fields = (*kept, *(grouping.columns if grouping else ()))
    with recording() as remarks:
        lineup = task.line_up(replace(request, fields=fields))
        groups = lineup.groups(grouping)
        ((measure,),) = lineup.systems.values()
        whole = measure(None)
        sums = {label: Sums().add(measure(items)) for label, items in groups.items()}
        results = group_results(sums, lineup.pooled, lineup.signature, remarks)
    if writer is not None:
        columns = {name: lineup.items.columns[name] for name in kept}
        writer.write_whole({"id": list(whole.ids), **columns}, whole.item_scores(details))
    return Sums().add(whole).result(lineup.signature, remarks, lineup.unused, results)


def given_options(**options: Any) -> dict[str, Any]:
    """The options that the caller gave: those that are neither None nor False."""
    return {name: to for name, to in options.items() if to is not None and to is not False}


def checked_thresholds(given: Any) -> list[float]:
    """One or more thresholds of overlap above 0, in order."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    levels = sorted({checked_number("a threshold", level, positive=True) for level in listed})
    if not levels or levels[-1] > 1:
        raise InputError("give one or more thresholds up to 1, such as 0.25 and 0.5")
    return levels


def refuse_other_options(task: Task, options: Iterable[str]) -> None:
    """Refuse any of the `options` that is not the task's own."""
    if unused := [option for option in options if option not in task.options]:
        raise InputError(f"--{unused[0]} does not apply to {task.name}. Leave it out.")


def refuse_unused_options(read: ReadOptions | None, name: str, used: Sequence[str] = ()) -> None:
    """Refuse every reading option but those `used`. `name` says what the input is."""
    defaults = vars(ReadOptions())
    for option, value in vars(read).items() if read else ():
        if option not in used and value != defaults[option]:
            flag = "input-format" if option == "format" else option.replace("_", "-")
            raise InputError(f"--{flag} does not apply to {name}. Leave it out.")
