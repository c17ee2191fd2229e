"""What comparing systems returns."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from types import MappingProxyType
from typing import Any

from capscore._formatting import finite, html_table
from capscore.analysis import latex, tables
from capscore.analysis.findings import Estimate, Findings
from capscore.analysis.published import Published
from capscore.errors import InputError
from capscore.result import Key, Keyed, Result


class Comparison(Mapping[str, Mapping[str, Estimate]]):
    """Estimates by system and then by key: `comparison["ours"]["CIDEr"].p`.

    Keys are found as in a `Result`, secondary ones included. Printing gives a table.
    The methods that make tables share their options: `details` adds the secondary values,
    `compact` gives each system one row of scores alone, and `published` adds rows of numbers as
    papers print them, `{name: {key: number}}` or a file.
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
        """What `capscore compare --json` prints. Undefined values are None."""
        document = self._document(details)
        if self.warnings:
            document["warnings"] = self.warnings
        return document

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
                for key in (found.keys + found.details if details else found.keys)
            }
            systems.append({"name": name, **runs, "scores": scores})
        groups = {str(name): own._document(details) for name, own in self.groups.items()}
        return {
            "systems": systems,
            "baseline": found.baseline,
            **({"best_by": found.best_by} if found.best_by else {}),
            "tied": {key: found.tied(key) for key in found.keys},
            "items": found.items,
            "confidence": self.confidence,
            "signature": self.signature,
            **({"groups": groups} if groups else {}),
        }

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
        table = tables.Table(self._findings)
        notes = [*tables.notes(table), *self.warnings, self.signature]
        return html_table(tables.long_rows(table), notes, table.labels)
