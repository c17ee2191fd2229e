"""Which task some references are of."""

from collections.abc import Collection
from typing import Any

from capscore.errors import InputError
from capscore.readers import ReadOptions
from capscore.tasks.captions import CAPTIONS
from capscore.tasks.dense import DENSE
from capscore.tasks.graphs import GRAPHS
from capscore.tasks.task import Task

# References that fit none of these are captions, which come in too many layouts to list here.
TASKS = [DENSE, GRAPHS]


def choose(references: Any, read: ReadOptions | None, options: Collection[str]) -> Task:
    """The task that the references' layout names. It must take all the `options` given."""
    fitting = [task for task in TASKS if task.fits(references, read)]
    if len(fitting) > 1:
        names = " or ".join(task.name for task in fitting)
        raise InputError(f"the references could be {names}. Keep only the fields of one.")
    if not fitting:
        # A pipe cannot be looked at first, and a damaged file is best explained by its own reader.
        foreign = set(options).difference(CAPTIONS.options)
        takers = (task for task in TASKS if foreign.intersection(task.options))
        fitting = [next(takers, CAPTIONS)]
    (task,) = fitting
    if unused := [option for option in options if option not in task.options]:
        raise InputError(f"--{unused[0]} does not apply to {task.name}. Leave it out.")
    return task
