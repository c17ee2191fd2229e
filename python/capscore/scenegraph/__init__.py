"""Scene graphs: what SPICE reads in a caption."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from capscore.tasks.graphs import scene_graph, score_graphs

__all__ = ["SceneGraph", "scene_graph", "score_graphs"]


def __getattr__(name: str) -> object:
    """The two functions are public here, but call the engine, so they live above it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("capscore.tasks.graphs"), name)


@dataclass(frozen=True)
class SceneGraph:
    """A caption's tuples, before synonyms are merged. Iterating gives them in a fixed order."""

    _ordered: tuple[tuple[str, ...], ...]

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return iter(self._ordered)

    def __repr__(self) -> str:
        return f"SceneGraph({list(self)})"

    @property
    def tuples(self) -> set[tuple[str, ...]]:
        """Each (object,), (object, attribute) and (subject, relation, object)."""
        return set(self)

    @property
    def objects(self) -> list[str]:
        return [parts[0] for parts in self if len(parts) == 1]

    @property
    def attributes(self) -> list[tuple[str, ...]]:
        return [parts for parts in self if len(parts) == 2]

    @property
    def relations(self) -> list[tuple[str, ...]]:
        return [parts for parts in self if len(parts) == 3]
