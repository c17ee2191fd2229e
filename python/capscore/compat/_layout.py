"""What a copy of pycocoevalcap holds on disk. Its files are read, and never run."""

import os
import re
from collections.abc import Sequence

from capscore.compat._blobs import blob_id
from capscore.compat._java import jars
from capscore.compat._upstreams import UPSTREAMS, Upstream

# The metrics of a copy, each with its files' names less `.py`. The files lie in a folder of the
# metric's name, or else all in the copy's own folder.
METRICS = {
    "bleu": ("bleu", "bleu_scorer"),
    "cider": ("cider", "cider_scorer"),
    "ciderD": ("ciderD", "ciderD_scorer"),
    "meteor": ("meteor",),
    "rouge": ("rouge",),
    "spice": ("spice",),
    "tokenizer": ("ptbtokenizer", "tokenizer"),
}
EVALUATORS = ("eval", "eval_spice", "refEvaluation")
# A part is swapped whole or not at all.
PARTS = {**METRICS, **{stem: (stem,) for stem in EVALUATORS}, "wmd": ("wmd",)}

_JAVA_TOOLS = {"meteor": "METEOR", "spice": "SPICE", "tokenizer": "PTBTokenizer"}


class Layout:
    """There are several `folders` for a namespace package, and none for one that is missing."""

    def __init__(self, folders: Sequence[str]) -> None:
        self.folders = folders
        # For each part, the name and the path of each file that the copy has.
        self.files = {part: self._find(part, stems) for part, stems in PARTS.items()}

    def _find(self, part: str, stems: Sequence[str]) -> list[tuple[str, str]]:
        inner = [] if part in EVALUATORS else [os.path.join(one, part) for one in self.folders]
        places = [*inner, *self.folders]
        paths = [(stem, os.path.join(place, f"{stem}.py")) for place in places for stem in stems]
        return [(stem, path) for stem, path in paths if os.path.isfile(path)]

    @property
    def is_hidden(self) -> bool:
        """Whether the copy is where every file would seem to be missing, as in a zip file."""
        return bool(self.folders) and not any(map(os.path.isdir, self.folders))

    def has(self, *stems: str) -> bool:
        """Whether the copy has a file of any of these names."""
        return any(stem in stems for files in self.files.values() for stem, _ in files)

    def holds(self, path: str) -> bool:
        return any(one == path for files in self.files.values() for _, one in files)

    def has_folder_for(self, *metrics: str) -> bool:
        paths = (os.path.join(one, name, f"{name}.py") for one in self.folders for name in metrics)
        return any(map(os.path.isfile, paths))

    def upstream(self, part: str) -> Upstream | None:
        """The upstream whose files this part has, all of them, with LF or CRLF. Jars count too."""
        files = self.files[part]
        if not files:
            return None
        if part in _JAVA_TOOLS:
            folders = (os.path.dirname(path) for _, path in files)
            if not all(jars.holds_known_data(folder, _JAVA_TOOLS[part]) for folder in folders):
                return None
        found = [(stem, _ids(_read(path))) for stem, path in files]
        for upstream in UPSTREAMS:
            is_whole = dict(files).keys() == upstream.ids.keys() & PARTS[part]
            if is_whole and all(upstream.ids[stem] in ids for stem, ids in found):
                return upstream
        return None

    def has_own_meteor_settings(self) -> bool:
        """Whether its METEOR is started for another language or task, such as `-t hter`."""
        return any(_has_own_settings(_read(path)) for _, path in self.files["meteor"])

    def has_python_2_init(self) -> bool:
        """Whether an `__init__.py`, which runs even in an unedited copy, will fail to compile."""
        for path in {path for metric in METRICS for _, path in self._find(metric, ["__init__"])}:
            try:
                compile(_read(path), path, "exec")
            except (SyntaxError, ValueError):
                return True
        return False


def _read(path: str) -> bytes:
    """A file that cannot be read is no upstream's, and its import will give the error."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _ids(contents: bytes) -> set[str]:
    return set(map(blob_id, {contents, contents.replace(b"\r\n", b"\n")}))


def _has_own_settings(wrapper: bytes) -> bool:
    """Whether a wrapper's strings start METEOR for another language or task, such as `-t hter`."""
    strings = re.findall(rb"""#.*|'([^'\n]*)'|"([^"\n]*)\"""", wrapper)
    words = b" ".join(b" ".join(pair) for pair in strings).decode("latin-1").split()
    if "-stdio" not in words:
        return False
    options = {word for word in words if re.fullmatch(r"-(?!Xm|D)[A-Za-z]+", word)}
    is_english = " -l en " in f" {' '.join(words)} "
    return not is_english or options - {"-jar", "-a"} != {"-stdio", "-l", "-norm"}
