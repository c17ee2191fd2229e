"""What a model's decoder leaves in a caption."""

import re

# A caption without any of these holds no marker. Looking for them first spares most the patterns.
NEEDLES = ("<", "[", "@@", "##", "▁", "Ġ", "seq", "eos", "-lsb-", "ASSISTANT:")

# By kind. `<unk>` is no marker: it stands for a word, and published captions hold it.
PATTERNS = {
    "special": r"(?i:</?(?:s|[bes]os|eoc|pad|start|end|\w+_of_\w+)>|< ?\| ?\w[\w ]{0,20}\| ?>"
    r"|(?:\[|-lsb-) ?(?:pad|sep|cls|[be]os) ?(?:\]|-rsb-)|\b(?:start|end)seq\b)|(?<= )eos\s*$",
    "reasoning": r"(?i)</?(?:think|thinking|thought|reasoning|answer)>",
    "subword": r"\b\w{1,30}@@(?= |$)|(?<= )##[^\W_]+|(?<!\S)▁\w+|(?<!\S)Ġ[a-z]+\b",
    "tag": r"(?i:</?(?!unk>)[a-z][\w:-]{0,30}>|\[(?:/?inst|unused\d+)\])|\bASSISTANT:",
}
# Stands for a marker of any kind.
ANY = "marker"


def find_markers(caption: str) -> dict[str, str]:
    """The first marker of each kind in a caption, and under `ANY` the most telling of those."""
    found = {}
    for kind, pattern in PATTERNS.items():
        if match := re.search(pattern, caption):
            found[kind] = match[0].replace("-lsb-", "[").replace("-rsb-", "]").replace(" ", "")
    if found:
        found[ANY] = next(iter(found.values()))
    return found
