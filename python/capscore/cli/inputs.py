"""The flags that say how to read files, which every command shares."""

import argparse
from dataclasses import fields
from typing import Any, get_args

from capscore.readers.options import Duplicates, Format, OnError, ReadOptions


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `read_options` reads."""
    group = parser.add_argument_group(
        "reading files", "Formats are recognised by content; these settle what is ambiguous."
    )
    for flag, meaning in (
        ("--id-field", "the field that identifies an item; A+B joins two"),
        ("--caption-field", "the field that holds the captions"),
        ("--reference-field", "the field that holds the references, if it is another"),
        ("--split", "use only the rows of this split or language, or with FIELD=VALUE"),
    ):
        group.add_argument(flag, action="append", metavar="NAME", help=f"{meaning} (repeatable)")
    for flag, value, meaning in (
        ("--id-pattern", "REGEX", "take the id from a longer name, as the first group"),
        ("--reference-separator", "TEXT", "what stands between references joined in one cell"),
        ("--sheet", "NAME", "the sheet to read in a workbook"),
        ("--encoding", "NAME", "the encoding of files that are not Unicode"),
    ):
        group.add_argument(flag, metavar=value, help=meaning)
    group.add_argument(
        "--reference-groups",
        action="store_true",
        help="blank lines part one item's references from the next's",
    )
    group.add_argument(
        "--duplicates",
        choices=get_args(Duplicates),
        default="error",
        help="which of differing candidates for one id to keep (default: error)",
    )
    group.add_argument(
        "--on-error",
        choices=get_args(OnError),
        default="stop",
        help="stop at a bad row, or leave it out with a warning (default: stop)",
    )
    group.add_argument(
        "--input-format",
        choices=get_args(Format),
        help="the format of files whose content and name do not show it",
    )


def read_options(args: argparse.Namespace) -> ReadOptions:
    """The options that the reading flags stand for."""
    given = vars(args) | {"format": args.input_format}
    return ReadOptions(
        **{option.name: _single(given[option.name]) for option in fields(ReadOptions)}
    )


def _single(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return value[0] if len(value) == 1 else tuple(value)
