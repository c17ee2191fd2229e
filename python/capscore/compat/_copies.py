"""One copy of pycocoevalcap or of a fork: which of its modules may be swapped for stand-ins.

Most copies are edited, and no probe can tell whether an edit matters. So a metric is swapped only
if it is missing, if all its files are those of one known upstream, or if the user says so.
"""

import os
import re
from collections.abc import Collection, Sequence
from importlib.util import find_spec

from capscore.compat import _upstreams
from capscore.compat._blobs import blob_id
from capscore.compat._java import jars
from capscore.compat._upstreams import StandIns

# The names under which a copy that is missing, in whole or in part, is supplied.
USUAL_NAMES = ("pycocoevalcap", "pyciderevalcap")

# The parts of a copy, each with its files. They lie in a folder of the part's name, or else all in
# the copy's own folder.
PARTS = {
    "bleu": ("bleu", "bleu_scorer"),
    "cider": ("cider", "cider_scorer"),
    "ciderD": ("ciderD", "ciderD_scorer"),
    "meteor": ("meteor",),
    "rouge": ("rouge",),
    "spice": ("spice",),
    "tokenizer": ("ptbtokenizer", "tokenizer"),
}
EVALUATORS = ("eval", "eval_spice", "refEvaluation")

_PURE_PYTHON = ("bleu", "cider", "ciderD", "rouge")
_JAVA_TOOLS = {"meteor": "METEOR", "spice": "SPICE", "tokenizer": "PTBTokenizer"}
# Other packages have a `bleu.py` or a `tokenizer.py`, but none of these.
_TELLING_FILES = ("bleu_scorer", "cider_scorer", "ciderD_scorer", "ptbtokenizer")


class Copy:
    """`name` is the copy's dotted name, or that of its folder if that is on `sys.path`.

    There are several `folders` if it is a namespace package, and none if it is missing.
    """

    def __init__(
        self, name: str, folders: Sequence[str], kept: Collection[str], replaced: Collection[str]
    ) -> None:
        self.name, self.folders = name, folders
        self._kept = kept
        self._has_usual_name = name.rpartition(".")[2] in USUAL_NAMES
        self._files = {part: self._find(part, stems) for part, stems in PARTS.items()}
        self._files |= {stem: self._find("", [stem]) for stem in EVALUATORS}
        is_plainly_copy = self._has_usual_name or any(map(self._has, _TELLING_FILES))
        # `--replace metrics` must not take `sacrebleu.metrics.bleu`.
        may_be_copy = is_plainly_copy or name in replaced or self._has_folder_for("bleu", "cider")
        self._replaced = replaced if may_be_copy else ()
        # In a zip file, say, every file would seem to be missing.
        self._is_unread = bool(folders) and not any(map(os.path.isdir, folders))
        self._supplies_missing = self.is_replaced_whole or (
            self._has_usual_name and not self._is_unread
        )
        self._flavour = self._guess_flavour()

        self.stand_ins: StandIns = {}
        self._swapped: list[str] = []
        self._left: list[str] = []
        for part in PARTS:
            self._settle(part, self._for_part(part))
        # Our evaluators call our scorers, and would pass over one that is left.
        all_are_ours = not self._left
        for stem in EVALUATORS:
            self._settle(stem, self._for_evaluator(stem) if all_are_ours else {})
        if self._supplies_missing and not self._find("wmd", ["wmd"]) and not self._is_kept("wmd"):
            self.stand_ins |= self._chosen(self._flavour, ["wmd/", "wmd"])
        self.is_copy = is_plainly_copy or bool(self._swapped or self.matching_replace())
        if self.is_copy and not self.is_replaced_whole and self._has_python_2_init():
            self._left.append("__init__")

    @property
    def is_replaced_whole(self) -> bool:
        return any(f".{one}." in f".{self.name}." for one in self._replaced)

    @property
    def is_kept_whole(self) -> bool:
        return any(f".{one}." in f".{self.name}." for one in self._kept)

    def is_replaced(self, part: str) -> bool:
        return any(self._is_named(part, one) for one in self._replaced)

    def stand_in(self, stem: str, path: str | None) -> str | None:
        """The stand-in for the file that Python found at `path`, or did not find."""
        examined = {one for files in self._files.values() for _, one in files}
        if path is None or os.path.abspath(path) in examined or self.is_replaced_whole:
            return self.stand_ins.get(stem)
        return None

    def matching_replace(self) -> list[str]:
        """The names after `--replace` that mean this copy or a part of it."""
        return [one for one in self._replaced if any(self._is_named(p, one) for p in self._files)]

    def notice(self) -> str:
        """What is done with the copy, and how to do more."""
        place = next((one for one in self.folders if os.path.isdir(one)), None)
        copy = f"{self.name} ({place})" if place else self.name
        is_left_whole = self.is_kept_whole or (self._is_unread and not self.is_replaced_whole)
        if not self._left and not is_left_whole:
            return f"replacing {copy}."
        if self._swapped:
            done = f"replacing {', '.join(self._swapped)} of {copy}. The rest runs as it is"
        else:
            done = f"leaving {copy} as it is"
        return f"{done}, with capscore in place of Java.{self._advice()}"

    def _advice(self) -> str:
        left = [part for part in self._left if not self._is_kept(part)]
        if "meteor" in left and self.is_replaced("meteor"):
            return " Its METEOR has settings of its own, so it is not replaced."
        left = [part for part in left if not self.is_replaced(part)]
        if not left:
            return ""
        slow = [part for part in left if part in _PURE_PYTHON]
        is_importable = all(map(str.isidentifier, self.name.split(".")))
        option = " ".join(f"--replace {one}" for one in ([self.name] if is_importable else left))
        if slow:
            gain = f" That leaves {', '.join(slow)} in slow Python. {option} is faster, and"
        else:
            gain = f" {option}"
        return f"{gain} runs even a Python 2 copy, but gives the standard metrics."

    def _find(self, part: str, stems: Sequence[str]) -> list[tuple[str, str]]:
        """The name and the path of each of these files that the copy has."""
        places = [os.path.join(folder, part) for folder in self.folders if part]
        paths = [
            (stem, os.path.join(place, f"{stem}.py"))
            for place in (*places, *self.folders)
            for stem in stems
        ]
        return [(stem, path) for stem, path in paths if os.path.isfile(path)]

    def _has(self, stem: str) -> bool:
        return any(stem in dict(files) for files in self._files.values())

    def _has_folder_for(self, *parts: str) -> bool:
        paths = (os.path.join(one, part, f"{part}.py") for one in self.folders for part in parts)
        return any(map(os.path.isfile, paths))

    def _has_python_2_init(self) -> bool:
        """Whether an `__init__.py`, which runs even in an unedited copy, will fail to compile."""
        for part in "", *PARTS:
            for _, path in self._find(part, ["__init__"]):
                try:
                    compile(_read(path), path, "exec")
                except (SyntaxError, ValueError):
                    return True
        return False

    def _is_named(self, part: str, given: str) -> bool:
        """Whether a name from the user stands anywhere in the dotted name of a part's module."""
        stems = PARTS.get(part, (part,))
        modules = [*(f"{part}.{stem}" for stem in stems), *stems]
        return any(f".{given}." in f".{self.name}.{module}." for module in modules)

    def _is_kept(self, part: str) -> bool:
        return any(self._is_named(part, one) for one in self._kept)

    def _guess_flavour(self) -> StandIns:
        """The stand-ins for parts whose files do not say which upstream's they are."""
        if self.name.endswith("pyciderevalcap"):
            return _upstreams.CIDER
        if f".{self.name}".endswith(".nlgeval.pycocoevalcap"):
            return _upstreams.NLG_EVAL
        if self._has_usual_name:
            return _upstreams.COCO
        if self._has("ciderD"):
            return _upstreams.CIDER
        is_meshed_memory = self._has("tokenizer") and not self._has("ptbtokenizer")
        return _upstreams.MESHED_MEMORY if is_meshed_memory else _upstreams.COCO

    @staticmethod
    def _chosen(stand_ins: StandIns, names: Sequence[str]) -> StandIns:
        return {name: stand_ins[name] for name in names if name in stand_ins}

    def _settle(self, part: str, stand_ins: StandIns) -> None:
        self.stand_ins |= stand_ins
        if self._files[part] and stand_ins:
            self._swapped.append(part)
        elif self._files[part] and (part in PARTS or part in self._flavour):
            self._left.append(part)

    def _for_part(self, part: str) -> StandIns:
        files = self._files[part]
        if self._is_kept(part):
            return {}
        names = [f"{part}/", *PARTS[part], *(["get_stanford_models"] if part == "spice" else [])]
        if not files:
            return self._chosen(self._flavour, names) if self._supplies_missing else {}
        upstream = _upstream_of(files, PARTS[part])
        folders = [os.path.dirname(path) for _, path in files]
        tool = _JAVA_TOOLS.get(part)
        if upstream and (not tool or all(jars.holds_known_data(one, tool) for one in folders)):
            return self._chosen(upstream.stand_ins, names)
        if not self.is_replaced(part):
            return {}
        if part == "meteor" and any(_has_own_settings(_read(path)) for _, path in files):
            return {}
        return self._chosen(self._flavour, names)

    def _for_evaluator(self, stem: str) -> StandIns:
        files = self._files[stem]
        if self._is_kept(stem) or any(map(self._is_kept, PARTS)):
            return {}
        if self.is_replaced(stem) or (self._supplies_missing and not files):
            return self._chosen(self._flavour, [stem])
        upstream = _upstream_of(files, [stem])
        if upstream is None:
            return {}
        if upstream.ids[stem] == _upstreams.EVALUATOR_WITH_WMD and find_spec("gensim"):
            return {}
        return self._chosen(upstream.stand_ins, [stem])


def _read(path: str) -> bytes:
    """A file that cannot be read is no upstream's, and its import will give the error."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _upstream_of(files: list[tuple[str, str]], stems: Sequence[str]) -> _upstreams.Upstream | None:
    """The upstream whose files of these names are exactly `files`, but for CRLF in place of LF."""
    found = []
    for stem, path in files:
        contents = _read(path)
        found.append((stem, {blob_id(contents), blob_id(contents.replace(b"\r\n", b"\n"))}))
    for upstream in _upstreams.UPSTREAMS if found else ():
        is_whole = {stem for stem, _ in found} == upstream.ids.keys() & stems
        if is_whole and all(upstream.ids[stem] in ids for stem, ids in found):
            return upstream
    return None


def _has_own_settings(wrapper: bytes) -> bool:
    """Whether a wrapper's strings start METEOR for another language or task, such as `-t hter`."""
    strings = re.findall(rb"""#.*|'([^'\n]*)'|"([^"\n]*)\"""", wrapper)
    words = b" ".join(b" ".join(pair) for pair in strings).decode("latin-1").split()
    if "-stdio" not in words:
        return False
    options = {word for word in words if re.fullmatch(r"-(?!Xm|D)[A-Za-z]+", word)}
    is_english = " -l en " in f" {' '.join(words)} "
    return not is_english or options - {"-jar", "-a"} != {"-stdio", "-l", "-norm"}
