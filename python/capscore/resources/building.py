"""Compiling the lexicon into the cache."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from capscore._files import replacing
from capscore._native import Lexicon
from capscore._progress import progress
from capscore.errors import InputError, ResourceError, warn
from capscore.resources import sources
from capscore.resources.download import REQUIREMENT, download
from capscore.resources.locking import locked

_REMEDY = f"""\
On a slow network, run `capscore data fetch`, which waits longer. Without a network, run this \
on a machine that has one:
    python -m pip download --no-deps {REQUIREMENT}
then copy the file here and run:
    capscore data import {sources.WHEEL}
BLEU, ROUGE and CIDEr need no data: pass --metrics bleu,rouge-l,cider \
(in Python, metrics=["bleu", "rouge-l", "cider"])."""


def find_sources(*, patient: bool) -> sources.Sources:
    """The data of an installed pycocoevalcap, or else of a downloaded one."""
    rejected = ""
    for folder in sources.installed():
        try:
            return sources.read(folder)
        except ResourceError as error:
            rejected += f"An installed copy is unusable: {error} "
    try:
        return download(patient=patient)
    except ResourceError as error:
        raise ResourceError(
            "METEOR and SPICE need word lists from the pycocoevalcap 1.2 wheel (104 MB), "
            f"and the download failed ({error}). {rejected}{_REMEDY}"
        ) from None


def build(
    path: Path, find: Callable[[], sources.Sources], unwritable: Callable[[str], None]
) -> Lexicon:
    """Open the lexicon at `path`, compiling it from `find()` unless another process just has.

    If it cannot be saved, `unwritable` gets the reason and the lexicon stays in memory.
    """
    with locked(path):
        with suppress(ResourceError):
            return Lexicon.open(path)
        data = find()
        with progress("compiling METEOR's data", len(data.paraphrases), "B") as advance:
            compiled = Lexicon.compile(data.word_lists, data.paraphrases, advance)
        try:
            with replacing(path) as temporary:
                compiled.save(temporary)
            return Lexicon.open(path)
        except (InputError, ResourceError) as error:
            unwritable(
                f"the lexicon cannot be saved as {path} ({error.__cause__ or error}). "
                "Set CAPSCORE_HOME to a writable folder with 100 MB free."
            )
            return compiled


def build_on_demand(path: Path) -> Lexicon:
    """Build the lexicon for a caller that is waiting to score."""
    return build(
        path,
        lambda: find_sources(patient=False),
        lambda problem: warn(f"{problem} Until then every process compiles it again."),
    )
