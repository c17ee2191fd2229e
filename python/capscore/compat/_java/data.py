"""Loading the data of METEOR and SPICE before a call is answered.

A copy of pycocoevalcap under any name brings the data with it, so an empty cache needs no network.
"""

from contextlib import suppress
from pathlib import Path

from capscore import resources
from capscore.compat._java.calls import Call
from capscore.errors import ResourceError


def load(call: Call) -> None:
    """Raises `ResourceError` if the tool's data is neither cached, beside the jar, nor online."""
    folder = Path(call.path).resolve().parent
    if not resources.lexicon_path().exists():
        from capscore.resources import building, sources

        with suppress(ResourceError):
            meteor = folder if call.jar.tool == "METEOR" else folder.parent / "meteor"
            building.lexicon(sources.read(meteor), patient=False)
    resources.lexicon()
    if call.jar.tool != "SPICE":
        return
    if not resources.grammar_path().exists():
        from capscore.resources import building, stanford

        with suppress(ResourceError):
            building.grammar(stanford.read(folder), patient=False)
    resources.grammar()
