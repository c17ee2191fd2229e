"""CIDEr-D."""

__all__: list[str] = []
