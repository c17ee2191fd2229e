"""What callers hand to the readers."""

import codecs
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any, Literal, TypeAlias, get_args

from capscore.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]
Candidates: TypeAlias = (
    FilePath
    | Sequence[FilePath]
    | bytes
    | IO[Any]
    | Mapping[Any, str | Sequence[str]]
    | Iterable[str]
    | Iterable[Mapping[str, Any]]
)
References: TypeAlias = (
    FilePath
    | Sequence[FilePath]
    | Mapping[Any, Any]
    | Iterable[Sequence[str]]
    | Iterable[Mapping[str, Any]]
)
Duplicates: TypeAlias = Literal["error", "first", "last"]
OnError: TypeAlias = Literal["stop", "skip"]
Format: TypeAlias = Literal["json", "jsonl", "csv", "tsv", "text", "parquet", "pickle"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read files whose content leaves room for doubt.

    The field options take one name or several; each file uses the first that it has. A dot enters
    a record, or each record of a list. An option that applies to no file is an error.

    Attributes:
        id_field: The field that identifies an item. `"video+start+end"` joins several, and
            `"#"` pairs rows by their order.
        caption_field: The field that holds the captions. In a file that holds both candidates
            and references, the candidate's.
        reference_field: The field or fields that hold the references, if not `caption_field`.
        split: Keep only the rows of this split or these splits, such as `"test"`. It is looked for
            in the field `split` or `language`, or else `subset` or `domain`. `"FIELD=VALUE"` takes
            any field.
        duplicates: What to do with differing candidates for one id.
        encoding: The encoding of the text files that are not Unicode, such as `"cp1251"`.
        format: The files' format, where content and name do not show it. It does not apply to a
            `.json` or `.jsonl` file that holds JSON. This is the flag `--input-format`.
        id_pattern: A regular expression that finds the id in a longer name, as its first group.
        reference_separator: What stands between references that are joined in one string.
        reference_groups: Whether blank lines part one item's references from the next's.
        sheet: The sheet to read in a workbook.
        on_error: Whether a bad row stops the reading, or is left out with a warning. So is a
            candidate without references. The rows of one file keep their numbers.
    """

    id_field: str | tuple[str, ...] | None = None
    caption_field: str | tuple[str, ...] | None = None
    reference_field: str | tuple[str, ...] | None = None
    split: str | tuple[str, ...] | None = None
    duplicates: Duplicates = "error"
    encoding: str | None = None
    format: Format | None = None
    id_pattern: str | None = None
    reference_separator: str | None = None
    reference_groups: bool = False
    sheet: str | None = None
    on_error: OnError = "stop"

    def __post_init__(self) -> None:
        _check_choice("duplicates", self.duplicates, get_args(Duplicates))
        _check_choice("on_error", self.on_error, get_args(OnError))
        try:
            re.compile(self.id_pattern or "")
        except re.error as error:
            raise InputError(f"id_pattern {self.id_pattern!r} is not valid: {error}.") from None
        if self.format is not None:
            _check_choice("format", self.format, get_args(Format))
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
                "".encode(self.encoding)  # Refuses codecs that are not for text, such as "zip".
            except (LookupError, ValueError):
                raise InputError(
                    f"unknown encoding {self.encoding!r}. Give a name such as cp1252 or gb18030."
                ) from None

    @property
    def split_name(self) -> str | None:
        """The split as a signature names it: several are joined by `+`."""
        return "+".join(dict.fromkeys(field_names(self.split))) or None


def _check_choice(option: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{option} cannot be {value!r}. Choose from {', '.join(choices)}.")


def field_names(*options: str | Sequence[str] | None) -> list[str]:
    """The names that some options give, each of which may give one or several."""
    lists = ([option] if isinstance(option, str | int) else option or () for option in options)
    return [str(name) for given in lists for name in given]


DEFAULTS = ReadOptions()
# The `id_field` that pairs rows by their order.
ROW_ORDER = "#"
