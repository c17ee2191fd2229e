"""What comparing systems returns."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from capscore._formatting import finite
from capscore.analysis import latex, tables
from capscore.analysis.design import Keys
from capscore.analysis.findings import Estimate, Findings
from capscore.analysis.plots import PlotBy, draw
from capscore.analysis.published import Published
from capscore.errors import InputError, ResourceError
from capscore.result import Key, Keyed, Result, json_ending

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

# Of `to_pandas` and `--csv`.
COLUMNS = ("system", "key", "group", *(one.name for one in fields(Estimate)), "baseline", "tied")


class Comparison(Mapping[str, Mapping[str, Estimate]]):
    """Estimates by system and then by key: `comparison["ours"]["CIDEr"].p`.

    Keys are found as in a `Result`, secondary ones included. Printing gives a table.
    The methods that make tables share their options: `details` adds the secondary values,
    `compact` gives each system one row of scores alone, and `published` adds rows of numbers as
    papers print them, `{name: {key: number}}` or a file. Those rows are not tested. A sheet has the
    names in its first column, and a group's score is called such as `living CIDEr`.
    """

    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    def __getitem__(self, name: str) -> Mapping[str, Estimate]:
        if name not in self._findings.estimates:
            raise KeyError(f"there is no system {name!r}. There are: {', '.join(self)}.")
        return self._findings.estimates[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._findings.estimates)

    def __len__(self) -> int:
        return len(self._findings.estimates)

    @property
    def baseline(self) -> str:
        """The name of the system that the others are tested against."""
        return self._findings.baseline

    def tied(self, key: str | None = None) -> list[str]:
        """The baseline and the systems that are not significantly worse on a key.

        The key may be left out if it chose the best, or is the only one.
        """
        found = self._findings
        if key is None and found.best_by is None and len(found.keys) > 1:
            raise InputError(f"tied needs a key. Choose from {', '.join(found.keys)}.")
        named = Keyed[Key](found.keys, found.scales)[key or found.best_by or found.keys[0]]
        return found.tied(named.name)

    @property
    def results(self) -> Mapping[str, Result]:
        """Each system's result, with the items in the references' order."""
        return MappingProxyType(self._findings.results)

    @property
    def groups(self) -> Mapping[Any, "Comparison"]:
        """With `by`, the comparison on each group's items, scored as a corpus of their own."""
        return {name: Comparison(own) for name, own in self._findings.groups.items()}

    @property
    def confidence(self) -> float:
        """The level of the intervals."""
        return self._findings.confidence

    @property
    def signature(self) -> str:
        """One line that pins every setting that a number depends on."""
        return self._findings.signature

    @property
    def warnings(self) -> list[str]:
        """The remarks about the input and the tests."""
        return list(dict.fromkeys(self._findings.remarks))

    def to_dict(self, *, details: bool = False) -> dict[str, Any]:
        """What `capscore compare --json` prints. Undefined values are None.

        Each of its `systems` has a `name`, and `scores` with the fields of an `Estimate` by key.
        There are also `baseline`, `tied`, the number of `items`, `confidence`, `signature`,
        `scales`, `version`, and any `groups` and `warnings`.
        """
        document, found = self._document(details), self._findings
        if self.warnings:
            document["warnings"] = self.warnings
        document |= {"noun": found.noun, "untested": sorted(found.untested)}
        return document | json_ending(found.scales[key] for key in found.shown(details))

    def _document(self, details: bool) -> dict[str, Any]:
        found = self._findings
        systems = []
        for name, own in self.items():
            runs = {"runs": found.runs[name]} if name in found.runs else {}
            scores = {
                key: {
                    field: finite(value)
                    for field, value in asdict(own[key]).items()
                    if runs or field != "deviation"
                }
                for key in found.shown(details)
            }
            systems.append({"name": name, **runs, "scores": scores})
        groups = {str(name): own._document(details) for name, own in self.groups.items()}
        return {
            "systems": systems,
            "baseline": found.baseline,
            **({"best_by": found.best_by} if found.best_by else {}),
            "tied": {key: found.tied(key) for key in found.keys},
            "items": found.items,
            **({"units": found.units} if found.units else {}),
            "confidence": self.confidence,
            "signature": self.signature,
            **({"groups": groups} if groups else {}),
        }

    def to_pandas(self, *, details: bool = False) -> "pandas.DataFrame":
        """A row for each system, key and group, with the fields of its `Estimate`.

        The whole set's `group` is None. `baseline` has its name, and `tied` is as in the method.
        """
        try:
            import pandas
        except ImportError as error:
            raise ResourceError("to_pandas needs pandas: pip install pandas") from error
        columns = as_columns(self, details)
        # As plain objects, groups that are whole numbers stay so beside None.
        return pandas.DataFrame(columns | {"group": pandas.Series(columns["group"], dtype=object)})

    def plot(self, keys: Keys = None, *, by: PlotBy | None = None) -> "Figure":
        """A matplotlib figure of each key's scores and, below them, differences from the baseline.

        `by` is what the scores are laid out by: `"system"`, `"group"`, or `"step"`, which is the
        number in the systems' names. By default it is the groups if there are any, and the steps
        if the names are such as `step-500` or `epoch=3`.
        """
        return draw(self._findings, keys, by)

    def to_text(
        self,
        *,
        details: bool = False,
        compact: bool = False,
        decimals: int | None = None,
        published: Published | None = None,
    ) -> str:
        """A table for a terminal."""
        return tables.text(tables.Table(self._findings, details, compact, decimals, published))

    def to_markdown(
        self,
        *,
        details: bool = False,
        compact: bool = False,
        decimals: int | None = None,
        published: Published | None = None,
    ) -> str:
        """A table in GitHub's Markdown."""
        return tables.markdown(tables.Table(self._findings, details, compact, decimals, published))

    def to_latex(
        self,
        *,
        details: bool = False,
        compact: bool = False,
        decimals: int | None = None,
        published: Published | None = None,
    ) -> str:
        """A table for a paper, with a row for each system. It needs the booktabs package."""
        decimals = 1 if decimals is None else decimals
        return latex.table(tables.Table(self._findings, details, compact, decimals, published))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return tables.html(tables.Table(self._findings))


def findings_of(comparison: Comparison) -> Findings:
    return comparison._findings


def as_columns(comparison: Comparison, details: bool) -> dict[str, list[Any]]:
    """The `COLUMNS`, for the whole set and then for each group."""
    whole, rows = findings_of(comparison), []
    for group, found in [(None, whole), *whole.groups.items()]:
        for key in found.shown(details):
            tied = set(found.tied(key))
            for name, own in found.estimates.items():
                numbers = asdict(own[key]).values()
                rows.append((name, key, group, *numbers, found.baseline, name in tied))
    return dict(zip(COLUMNS, map(list, zip(*rows, strict=True)), strict=True))
