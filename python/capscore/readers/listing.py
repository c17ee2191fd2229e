"""Which files in a folder, or among a pattern's matches, are the parts of a data set."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatch
from glob import glob
from typing import Any, NamedTuple

import fsspec

from capscore.errors import CapscoreError, InputError, ResourceError

# What Spark, Hadoop and others keep beside the parts, or in folders among them.
_MARKER = re.compile(
    r"\..*|.*_\$folder\$|_(?:SUCCESS|metadata|common_metadata|manifest|started_\d+|committed_\w+"
    r"|temporary|spark_metadata|symlink_format_manifest|logs|_pycache__|_MACOSX)(?:\..*)?"
)
# Tables whose folder keeps the files of removed rows, by the name of the log that stands in it.
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Listing(NamedTuple):
    """What a name stands for.

    Attributes:
        root: The name as the file `system` spells it.
        parts: Each part's path, with the fields that its folders give it. None for a single file.
    """

    system: Any
    root: str
    parts: dict[str, dict[str, str | None]] | None


def list_source(name: str) -> Listing:
    """Look up a folder, a pattern or a URL."""
    try:
        system, root = fsspec.core.url_to_fs(name)
        # fsspec keeps S3's listings, which would hide a shard that was added since the last call.
        system.invalidate_cache()
        # An empty key may mark a folder of its name.
        if system.isfile(root) and (system.size(root) != 0 or not _in_folder(system, root)):
            return Listing(system, root, None)
        if system.isdir(root) or system.isfile(root):
            top, paths = root, _in_folder(system, root)
        else:
            top, paths = _matches(name, system, root)
        _refuse_foreign_folders(system, top, paths)
    except CapscoreError:
        raise
    except ImportError as error:
        raise ResourceError(f"cannot read {name}: {error}") from None
    except Exception as error:  # Each kind of file system has errors of its own.
        raise InputError(f"cannot read {name}: {error}. Check the address.") from None
    if not paths:
        shown = name if "://" in name else name[:300]
        raise InputError(f"no file matches {shown}. Check the pattern and the folder.")
    return Listing(system, root, {path: _folder_fields(path, top) for path in paths})


def _in_folder(system: Any, folder: str) -> list[str]:
    # An object store may mark a folder with an empty key, with or without a slash at its end.
    paths = [path for path in system.find(folder) if not path.endswith("/")]
    return _parts_among(paths, folder, "")


def _matches(pattern: str, system: Any, root: str) -> tuple[str, list[str]]:
    """The folder above the pattern's first wildcard, and the parts that the pattern stands for."""
    if "://" in pattern:
        top = re.split(r"/[^/]*[*?[]", root)[0]
        found = system.glob(root, detail=True)
        folders = {path for path in found if found[path]["type"] == "directory"}
    else:  # fsspec's wildcards would not follow a link to a folder.
        top = fsspec.core.strip_protocol(os.path.dirname(re.split(r"[*?[]", pattern)[0]) or ".")
        found = list(map(fsspec.core.strip_protocol, glob(pattern, recursive=True)))
        folders = set(filter(os.path.isdir, found))
    # A link to nothing counts as a file, so that a lost shard is an error.
    files = [path for path in found if path not in folders and not path.endswith("/")]
    wildcards = root.removeprefix(top)
    files = _parts_among(files, top, wildcards)
    if files and "**" in pattern:
        return top, files
    inside = {path for folder in folders for path in _in_folder(system, folder)}
    in_folders = _parts_among(inside, top, wildcards)
    extensions = set(map(_extension, files))
    alike = [path for path in in_folders if _extension(path) in extensions]
    if alike:
        raise InputError(
            f"{pattern} matches files, but also the folder of {min(alike)}. Give the folder that "
            "holds all the parts, or a pattern that ends in the files' extension."
        )
    return top, files or in_folders


def _parts_among(paths: Iterable[str], top: str, wildcards: str) -> list[str]:
    """The paths without markers, unless the pattern's `wildcards` spell out how a marker starts."""
    asked_for = [part for part in wildcards.split("/") if part.startswith((".", "_"))]

    def is_marker(name: str) -> bool:
        return bool(_MARKER.fullmatch(name)) and not any(fnmatch(name, one) for one in asked_for)

    paths = set(paths)
    # As a file, a folder is the empty key with which an object store marks it.
    folders = {top, *(path.rpartition("/")[0] for path in paths)}
    parts = [
        path
        for path in paths - folders
        if not any(map(is_marker, path.removeprefix(top).split("/")))
    ]
    # A name may start with an underscore by chance, as a video's does. It is then like the others.
    usual = {_extension(path) for path in parts if not os.path.basename(path).startswith("_")}
    return [path for path in parts if not usual or _extension(path) in usual]


def _extension(path: str) -> str:
    return os.path.splitext(path.removesuffix(".gz"))[1].lower()


def _refuse_foreign_folders(system: Any, top: str, paths: list[str]) -> None:
    parents = {path.rpartition("/")[0] for path in paths}
    for folder in sorted({re.sub(r"(/[^/=]+=[^/]*)+$", "", path) for path in (top, *parents)}):
        for log, kind in _TABLE_LOGS.items():
            if system.exists(f"{folder}/{log}"):
                raise InputError(
                    f"{folder} is a {kind} table, whose files include rows that were removed. "
                    "Export the table as Parquet, or load it and pass the frame in Python."
                )
    for folder in parents:
        if {f"{folder}/state.json", f"{folder}/dataset_info.json"}.issubset(paths):
            raise InputError(
                f"{folder} is a folder from save_to_disk. Load it with datasets.load_from_disk, "
                "and pass the data set in Python or export it with to_parquet."
            )


def _folder_fields(path: str, top: str) -> dict[str, str | None]:
    fields: dict[str, str | None] = {}
    for folder in path.removeprefix(top).split("/")[:-1]:
        key, equals, value = folder.partition("=")
        if key and equals:
            from urllib.parse import unquote

            fields[unquote(key)] = None if value == _NULL_PARTITION else unquote(value)
    return fields
