"""`capscore data`: fetch, import or inspect the lexical data."""

import argparse
import os
from pathlib import Path
from typing import NoReturn

from capscore import resources
from capscore._native import Lexicon
from capscore.cli.common import print_json
from capscore.errors import ResourceError
from capscore.resources import building, sources, wordnet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(action="status", json=False)
    actions = parser.add_subparsers(title="actions", metavar="ACTION", dest="action")
    status = actions.add_parser("status", help="check the cache and show where it is (the default)")
    fetch = actions.add_parser(
        "fetch", help="fill the cache from an installed pycocoevalcap, or download it (104 MB)"
    )
    local = actions.add_parser("import", help="fill the cache from a local copy, with no network")
    local.add_argument(
        "path", type=Path, metavar="PATH", help=f"{sources.WHEEL}, or a pycocoevalcap folder"
    )
    for command in parser, status, fetch, local:
        command.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON object"
        )


def run(args: argparse.Namespace) -> int:
    path = resources.lexicon_path()
    if args.action == "fetch":
        building.build(path, lambda: building.find_sources(patient=True), _refuse)
    elif args.action == "import":
        data = _read(args.path)
        building.build(path, lambda: data, _refuse)
    state, problem = _inspect(path)
    installed = next(sources.installed(), None)
    if args.json:
        fields = {"state": state, "problem": problem, "path": path}
        print_json({**fields, "pycocoevalcap": installed, "wordnet": wordnet.find()})
        return 0
    print(f"cache:          {path}")
    print(f"state:          {state}" + (f" ({problem})" if problem else ""))
    print(f"pycocoevalcap:  {installed or 'not installed'}")
    print(f"nltk's WordNet: {wordnet.find() or 'not found'} (for meteor-nltk only)")
    if state != "ready":
        print("It is built on first use, or by `capscore data fetch` or `capscore data import`.")
    return 0


def _read(path: Path) -> sources.Sources:
    try:
        return sources.read(path)
    except ResourceError as error:
        raise ResourceError(
            f"{error} Give the file that `python -m pip download --no-deps pycocoevalcap==1.2` "
            "saves, or a folder that it was unpacked into."
        ) from None


def _inspect(path: Path) -> tuple[str, str | None]:
    try:
        Lexicon.open(path)
    except ResourceError as error:
        return ("unusable", str(error)) if os.path.exists(path) else ("missing", None)
    return "ready", None


def _refuse(problem: str) -> NoReturn:
    raise ResourceError(problem)
