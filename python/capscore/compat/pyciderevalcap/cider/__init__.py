"""Plain CIDEr."""
