"""Naming a file's contents as Git does, so that anyone can check a name against a repository."""

import hashlib


def blob_id(contents: bytes) -> str:
    """The first 16 digits of what `git hash-object` prints."""
    digest = hashlib.sha1(b"blob %d\0" % len(contents), usedforsecurity=False)
    digest.update(contents)
    return digest.hexdigest()[:16]
