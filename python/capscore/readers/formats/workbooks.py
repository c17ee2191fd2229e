"""The sheet of a workbook that holds the captions, within the limits on size."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from capscore.errors import InputError, ResourceError
from capscore.readers import limits
from capscore.readers.chunks import RawInput
from capscore.readers.formats import tables
from capscore.readers.formats.cells import Row, sample_of
from capscore.readers.formats.delimited import read_sheet
from capscore.readers.ids import canonical, examples
from capscore.readers.options import ReadOptions


def read_workbook(data: bytes, name: str, options: ReadOptions) -> RawInput:
    """The rows of the one sheet that has a known header, or else of the one that has any cells."""
    grids = _read_sheets(data, name, options.sheet)

    def rows(sheet: str, start: int = 1) -> Iterator[Row]:
        for number, cells in enumerate(grids[sheet][start - 1 :], start):
            yield Row(number, [c.strip() if isinstance(c, str) else canonical(c) for c in cells])

    samples = {sheet: sample_of(rows(sheet)) for sheet in grids}
    filled = [sheet for sheet in grids if samples[sheet]]
    sheets = [sheet for sheet in filled if tables.has_header(samples[sheet], options)] or filled
    if len(sheets) != 1:
        raise InputError(
            f"{name}: the captions could be in any of the sheets {examples(sheets or grids, 12)}. "
            "Choose with --sheet."
        )
    shape = tables.shape_of_sheet(samples[sheets[0]], name, options)
    raw = read_sheet(rows(sheets[0], shape.start), shape, name)
    raw.applied = ["sheet"] if options.sheet == sheets[0] else []
    return raw


def _read_sheets(data: bytes, name: str, chosen: str | None) -> dict[str, list[list[Any]]]:
    """Each sheet's rows, or only those of the `chosen` one if there is such a sheet."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError as error:
        raise ResourceError(
            f"{name} is a workbook or a zip archive. For workbooks: pip install 'capscore[excel]'"
        ) from error
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                limits.check_expansion(name, len(data), sum(m.file_size for m in archive.filelist))
                for part in archive.filelist:
                    with archive.open(part) as content:
                        _check_extent(content.read(4096), name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        wanted = [chosen] if chosen in book.sheet_names else book.sheet_names
        with warnings.catch_warnings():
            # From 0.12, calamine asks for a keyword that its releases for Python 3.10 refuse.
            warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
            return {sheet: book.get_sheet_by_name(sheet).to_python(False) for sheet in wanted}
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(
            f"{name} is not a readable workbook ({error}). Unpack it, or save the sheet as CSV."
        ) from error


def _check_extent(head: bytes, name: str) -> None:
    """A sheet is read as a full grid, so a stray cell far from the others takes much memory."""
    last = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', head)
    if last:
        width = sum(26**n * (letter - 64) for n, letter in enumerate(reversed(last[1])))
        if width * int(last[2]) > limits.CELLS:
            raise InputError(
                f"{name} has a sheet that reaches {(last[1] + last[2]).decode()}, over the limit "
                f"of {limits.CELLS:,} cells. Delete any stray cells, or save the sheet as CSV."
            )
