"""Which task some references are of."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from capscore.errors import InputError
from capscore.readers import ReadOptions
from capscore.tasks.captions import CAPTIONS
from capscore.tasks.dense import DENSE
from capscore.tasks.graphs import GRAPHS
from capscore.tasks.grounding import GROUNDING
from capscore.tasks.regions import IMAGES, SCENES
from capscore.tasks.task import Request, Task, refuse_other_options

# References that fit none of these are captions, which come in too many layouts to list here.
TASKS = [DENSE, GRAPHS, GROUNDING, IMAGES, SCENES]


def choose(
    references: Any, read: ReadOptions | None, options: Mapping[str, Any], system: Any = None
) -> Task:
    """The task that the protocol or the references' layout names. It must take all the `options`.

    `system` is the output of any one of the systems.
    """
    fitting = [task for task in TASKS if options.get("protocol") in task.protocols]
    if not fitting:
        fitting = [one for one in TASKS if one.fits(references, read)]
        fitting = [one for one in fitting if one.fits_system(system, read)]
    if len(fitting) > 1:
        names = " or ".join(task.name for task in fitting)
        raise InputError(f"the references could be {names}. Keep only the fields of one.")
    if fitting:
        (task,) = fitting
    else:
        # A pipe cannot be looked at first, and a damaged file is best explained by its own reader.
        foreign = set(options).difference(CAPTIONS.options)
        task = max([CAPTIONS, *TASKS], key=lambda one: len(foreign.intersection(one.options)))
    refuse_other_options(task, options)
    return task


def require_captions(request: Request, command: str) -> None:
    """Refuse the input of any other task, for a command that reads only captions."""
    system = next(chain(*request.systems.values()), None)
    task = choose(request.references, request.read, {}, system)
    if task is not CAPTIONS:
        raise InputError(
            f"the references are {task.name}, and {command} reads only captions. Use compare."
        )
