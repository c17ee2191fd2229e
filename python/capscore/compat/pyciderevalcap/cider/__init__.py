"""Plain CIDEr."""

__all__: list[str] = []
