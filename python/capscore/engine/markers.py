"""What a model's decoder leaves in a caption."""

import re

from capscore._native import Needles, Text

# A caption without any of these holds no marker. Looking for them first spares most the patterns,
# and the needles, which are quicker to find but less exact, spare most even that.
_SIGNS = (*"<[◁▁Ġ", "__", "EOS", "END", "-lsb-", "ASSISTANT:", "assistant\n")
_CLUES = (*_SIGNS, "&lt;", "@@", "##", "tseq", "dseq", "fseq", " eos", "_eos")
NEEDLES = Needles(*_SIGNS, *"&@#", "seq", "eos")

_SPECIAL = (
    r"(?i:(?:<|&lt;) ?/? ?(?:s|[bes]os|eoc|sep|start|end|\w+_of_\w+) ?(?:>|&gt;))",
    r"< ?[|｜] ?\w[\w ▁]{0,40}[|｜] ?>|<\w{1,20}\|>",
    r"(?i:(?:\[|-lsb-) ?(?:sep|cls|[bes]os|start|end) ?(?:\]|-rsb-))",
    r"(?i:\b(?:start|end)(?:of)?seq\b|\b_{1,2}(?:[bes]os|start|end)_{1,2}\b)",
    # Canon EOS is a make of camera.
    r"(?<= )(?<!(?i:canon) )(?:eos|EOS)\s*$|^START(?= .* END$)|^assistant(?=\n)",
)
_REASONING = r"(?i)</?(?:\w+:)?(?:think|thinking|thought|reasoning|answer)>|[\[◁]/?think[\]▷]"
_SUBWORD = r"\b\w{1,30}@@(?= |$)|(?<= )##[^\W_]+|▁\w+(?![\w▁]*｜)|(?<![A-Z])Ġ[a-z]+(?=Ġ|\b)"
_TAG = r"(?i:</?(?!unk>)[a-z][\w:-]{0,30}>|<0x[\da-f]{2}>|\[(?:/?inst|unused\d+)\])|\bASSISTANT:"
# By kind, the most telling first. `<unk>` is no marker: it stands for a word, and published
# captions hold it.
PATTERNS = {
    "special": "|".join(_SPECIAL),
    "padding": r"(?i)(?:<|\[|-lsb-) ?pad ?(?:>|\]|-rsb-)",
    "reasoning": _REASONING,
    "subword": _SUBWORD,
    "tag": _TAG,
}
# Stands for a marker of any kind.
ANY = "marker"


def marked_items(text: Text) -> dict[str, tuple[list[int], str]]:
    """For each kind of marker, the positions of the items that hold one, and the first one."""
    marked: dict[str, tuple[list[int], str]] = {}
    for position in text.holding(NEEDLES):
        captions = "\n".join(text.captions(position))
        if not any(clue in captions for clue in _CLUES):
            continue
        for kind, marker in find_markers(captions).items():
            marked.setdefault(kind, ([], marker))[0].append(position)
    return marked


def find_markers(caption: str) -> dict[str, str]:
    """The first marker of each kind in a caption, and under `ANY` the most telling of those."""
    found = {}
    for kind, pattern in PATTERNS.items():
        if match := re.search(pattern, caption):
            found[kind] = match[0].replace("-lsb-", "[").replace("-rsb-", "]").replace(" ", "")
    if found:
        found[ANY] = next(iter(found.values()))
    return found
