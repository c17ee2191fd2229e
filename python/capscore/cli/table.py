"""`capscore table`."""

import argparse
import os
from collections.abc import Sequence
from typing import Any

from capscore._files import replacing
from capscore.analysis.joining import table
from capscore.engine.files import input_files
from capscore.errors import InputError
from capscore.writers import check_not_an_input

_FORMS = {".tex": "latex", ".md": "markdown", ".txt": "text"}
_PASSED_ON = ("keys", "caption", "label", "published", "decimals")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="what compare or score printed with --json"
    )
    parser.add_argument(
        "--name", action="append", help="a file's data set (once for each file, in order)"
    )
    parser.add_argument(
        "--system",
        action="append",
        metavar="NAME",
        help="a file's system, where several files of score share a --name (once for each file; "
        "'' for a comparison)",
    )
    parser.add_argument("--keys", metavar="KEYS", help="the scores to show, such as BLEU-4,CIDEr")
    parser.add_argument("--caption", metavar="TEXT", help="what to say before the notes")
    parser.add_argument("--label", help="for LaTeX's \\ref, such as tab:results")
    parser.add_argument(
        "--published", metavar="FILE", help="rows from papers, in columns such as 'COCO CIDEr'"
    )
    parser.add_argument("--decimals", type=int, metavar="N", help="of each score")
    forms = parser.add_mutually_exclusive_group()
    for form, name in ("markdown", "Markdown"), ("latex", "LaTeX"):
        forms.add_argument(
            f"--{form}", action="store_const", const=form, dest="form", help=f"the table in {name}"
        )
    parser.add_argument("--output", metavar="FILE", help="write it to a .tex, .md or .txt file")


def run(args: argparse.Namespace) -> int:
    form = _form(args.form, args.output)
    if args.label is not None and form != "latex":
        raise InputError("--label is for LaTeX. Add --latex, or leave it out.")
    if args.output is not None:
        check_not_an_input([args.output], input_files(*args.files, args.published))
    sets = _sets(args.files, args.name, args.system)
    joined = table(sets, **{name: getattr(args, name) for name in _PASSED_ON})
    text = getattr(joined, f"to_{form}")()
    if args.output is None:
        print(text)
    else:
        with replacing(args.output) as temporary:
            temporary.write_text(f"{text}\n", encoding="utf-8")
    return 0


def _form(flag: str | None, output: str | None) -> str:
    if output is None:
        return flag or "text"
    form = _FORMS.get(os.path.splitext(output)[1].lower())
    if form is None or flag not in (None, form):
        endings = [ending for ending, own in _FORMS.items() if flag in (None, own)]
        raise InputError(f"the name of --output must end in {' or '.join(endings)}, not {output}.")
    return form


def _sets(files: list[str], names: Sequence[str] | None, systems: Sequence[str] | None) -> Any:
    for flag, given in ("--name", names), ("--system", systems):
        if given and len(given) != len(files):
            raise InputError(
                f"there are {len(files)} files and {len(given)} of {flag}. Give it once for each "
                "file, in the same order."
            )
    if not names:
        if systems:
            raise InputError("--system needs each file's data set too. Give those with --name.")
        return files
    sets: dict[str, Any] = {}
    for name in names:
        own = [place for place in range(len(files)) if names[place] == name]
        paths = [files[place] for place in own]
        rows = [systems[place] for place in own] if systems else []
        if any(rows) and (not all(rows) or len(set(rows)) < len(rows)):
            raise InputError(f"give each file of the set {name!r} a --system of its own.")
        if any(rows):
            sets[name] = dict(zip(rows, paths, strict=True))
        else:
            sets[name] = paths if len(paths) > 1 else paths[0]
    return sets
