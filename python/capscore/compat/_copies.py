"""One copy of pycocoevalcap or of a fork: which of its modules are swapped for stand-ins.

Most copies are edited, and no probe can tell whether an edit matters. So a part is swapped only if
it is missing, if all its files are those of one known upstream, or if the user says so.
"""

from collections.abc import Collection, Sequence
from importlib.util import find_spec

from capscore.compat import _upstreams
from capscore.compat._layout import EVALUATORS, METRICS, PARTS, Layout
from capscore.compat._upstreams import StandIns

# The names under which a copy that is missing, in whole or in part, is supplied.
USUAL_NAMES = ("pycocoevalcap", "pyciderevalcap")

_PURE_PYTHON = ("bleu", "cider", "ciderD", "rouge")
# Other packages have a `bleu.py` or a `tokenizer.py`, but none of these.
_TELLING_FILES = ("bleu_scorer", "cider_scorer", "ciderD_scorer", "ptbtokenizer")


class Selection:
    """What the names after `--keep` or `--replace` mean for one copy.

    A name matches wherever it stands in a module's dotted name.
    """

    def __init__(self, copy: str, names: Collection[str]) -> None:
        self.is_whole = any(f".{name}." in f".{copy}." for name in names)
        self.parts: set[str] = set()
        self.matching_names: set[str] = set()
        for part, stems in PARTS.items():
            modules = [*stems, *(f"{part}.{stem}" for stem in stems)]
            for name in names:
                if any(f".{name}." in f".{copy}.{module}." for module in modules):
                    self.parts.add(part)
                    self.matching_names.add(name)


class Copy:
    """`name` is the copy's dotted name, or that of its folder if that is on `sys.path`."""

    def __init__(
        self, name: str, folders: Sequence[str], keep: Collection[str], replace: Collection[str]
    ) -> None:
        self.name = name
        self._layout = layout = Layout(folders)
        self._has_usual_name = name.rpartition(".")[2] in USUAL_NAMES
        self._is_plainly_copy = self._has_usual_name or layout.has(*_TELLING_FILES)
        # `--replace metrics` must not take `sacrebleu.metrics.bleu`.
        may_be_copy = (
            self._is_plainly_copy or name in replace or layout.has_folder_for("bleu", "cider")
        )
        self.kept = Selection(name, keep)
        self.replaced = Selection(name, replace if may_be_copy else ())
        self._flavour = self._guess_flavour()

        self.stand_ins: StandIns = {}
        # Of the parts that the copy has, those that are swapped and those that run as they are.
        self._swapped: list[str] = []
        self._left: list[str] = []
        for metric in METRICS:
            self._settle(metric, self._source(metric))
        # Our evaluators call our metrics, and would pass over one that is left.
        all_are_ours = not self._left and self.kept.parts.isdisjoint(METRICS)
        for evaluator in EVALUATORS:
            self._settle(evaluator, self._source(evaluator) if all_are_ours else {})
        # Our WMD can only be imported, so it never takes the place of a real one.
        if not layout.files["wmd"]:
            self._settle("wmd", self._source("wmd"))

    @property
    def is_copy(self) -> bool:
        """False for a package that merely has a module named like one of a copy's."""
        return self._is_plainly_copy or bool(self._swapped or self.replaced.parts)

    def stand_in(self, stem: str, path: str | None) -> str | None:
        """The stand-in for the file that Python found at `path`, or did not find."""
        if path is None or self._layout.holds(path) or self.replaced.is_whole:
            return self.stand_ins.get(stem)
        return None

    def _guess_flavour(self) -> StandIns:
        """The stand-ins for parts whose files do not say which upstream's they are."""
        if f".{self.name}".endswith(".nlgeval.pycocoevalcap"):
            return _upstreams.NLG_EVAL
        if self._has_usual_name:
            return _upstreams.CIDER if self.name.endswith("pyciderevalcap") else _upstreams.COCO
        if self._layout.has("ciderD"):
            return _upstreams.CIDER
        is_meshed_memory = self._layout.has("tokenizer") and not self._layout.has("ptbtokenizer")
        return _upstreams.MESHED_MEMORY if is_meshed_memory else _upstreams.COCO

    def _source(self, part: str) -> StandIns:
        """The stand-ins among which a part's are, or none if it is not swapped."""
        if part in self.kept.parts:
            return {}
        if not self._layout.files[part]:
            is_supplied = self._has_usual_name and not self._layout.is_hidden
            return self._flavour if is_supplied or self.replaced.is_whole else {}
        upstream = self._layout.upstream(part)
        if part in self.replaced.parts:
            if upstream:
                return upstream.stand_ins
            return {} if part == "meteor" and self._keeps_its_meteor else self._flavour
        if upstream is None:
            return {}
        computes_wmd = upstream.ids.get(part) == _upstreams.EVALUATOR_WITH_WMD and find_spec(
            "gensim"
        )
        return {} if computes_wmd else upstream.stand_ins

    @property
    def _keeps_its_meteor(self) -> bool:
        """Not even `--replace` gives the standard METEOR for one with other settings."""
        return "meteor" in self.replaced.parts and self._layout.has_own_meteor_settings()

    def _settle(self, part: str, source: StandIns) -> None:
        names = [f"{part}/", *PARTS[part], *(["get_stanford_models"] if part == "spice" else [])]
        chosen = {name: source[name] for name in names if name in source}
        self.stand_ins |= chosen
        if not self._layout.files[part]:
            return
        if chosen:
            self._swapped.append(part)
        elif part in METRICS or part in self._flavour:
            self._left.append(part)

    def notice(self) -> str:
        """What is done with the copy, and how to do more."""
        folders = self._layout.folders
        copy = f"{self.name} ({folders[0]})" if folders else self.name
        left = self._left.copy()
        if not self.replaced.is_whole and (
            self._layout.is_hidden or self._layout.has_python_2_init()
        ):
            left.append("__init__")
        if not left and not self.kept.is_whole:
            return f"replacing {copy}."
        if self._swapped:
            done = f"replacing {', '.join(self._swapped)} of {copy}. The rest runs as it is"
        else:
            done = f"leaving {copy} as it is"
        return f"{done}, with capscore in place of Java.{self._advice(left)}"

    def _advice(self, left: list[str]) -> str:
        if self.kept.is_whole:
            return ""
        if self._keeps_its_meteor:
            return " Its METEOR has settings of its own, so it is not replaced."
        left = [part for part in left if part not in self.kept.parts | self.replaced.parts]
        if not left:
            return ""
        is_importable = all(map(str.isidentifier, self.name.split(".")))
        option = " ".join(f"--replace {one}" for one in ([self.name] if is_importable else left))
        slow = ", ".join(part for part in left if part in _PURE_PYTHON)
        gain = (
            f" That leaves {slow} in slow Python. {option} is faster, and" if slow else f" {option}"
        )
        return f"{gain} runs even a Python 2 copy, but gives the standard metrics."
