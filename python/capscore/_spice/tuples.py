"""What SPICE reads in a caption, as users see it."""

from collections.abc import Iterator
from dataclasses import dataclass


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
