"""The flags that say how to read files, which every command shares."""

import argparse
from typing import get_args

from capscore.readers.options import Duplicates, Format, ReadOptions


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `read_options` reads."""
    group = parser.add_argument_group(
        "reading files", "Formats are recognised by content; these settle what is ambiguous."
    )
    for flag, meaning in (
        ("--id-field", "the field that identifies an item; A+B joins two"),
        ("--caption-field", "the field that holds the captions"),
        ("--reference-field", "the field that holds the references, if it is another"),
    ):
        group.add_argument(flag, action="append", metavar="NAME", help=f"{meaning} (repeatable)")
    group.add_argument("--split", metavar="NAME", help="use only the references of this split")
    group.add_argument(
        "--duplicates",
        choices=get_args(Duplicates),
        default="error",
        help="which of differing candidates for one id to keep (default: error)",
    )
    group.add_argument(
        "--encoding", metavar="NAME", help="the encoding of files that are not Unicode"
    )
    group.add_argument(
        "--input-format",
        choices=get_args(Format),
        help="the format of files whose content and name do not show it",
    )


def read_options(args: argparse.Namespace) -> ReadOptions:
    """The options that the reading flags stand for."""
    return ReadOptions(
        id_field=_names(args.id_field),
        caption_field=_names(args.caption_field),
        reference_field=_names(args.reference_field),
        split=args.split,
        duplicates=args.duplicates,
        encoding=args.encoding,
        format=args.input_format,
    )


def _names(given: list[str] | None) -> str | tuple[str, ...] | None:
    if not given:
        return None
    return given[0] if len(given) == 1 else tuple(given)
