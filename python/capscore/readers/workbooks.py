"""The cells of a workbook, within the limits on size."""

import io
import re
import zipfile
import zlib
from typing import Any

from capscore.errors import InputError, ResourceError
from capscore.readers import limits


def read_sheets(data: bytes, name: str, chosen: str | None) -> dict[str, list[list[Any]]]:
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
        return {sheet: book.get_sheet_by_name(sheet).to_python(False) for sheet in wanted}
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(
            f"{name} is not a readable workbook ({error}). Unpack it, or save the sheet as CSV."
        ) from error


def _check_extent(head: bytes, name: str) -> None:
    """A sheet is read as a full grid, so a stray cell far from the others takes much memory."""
    if last := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', head):
        width = sum(26**n * (letter - 64) for n, letter in enumerate(reversed(last[1])))
        if width * int(last[2]) > limits.CELLS:
            raise InputError(
                f"{name} has a sheet that reaches {(last[1] + last[2]).decode()}, over the limit "
                f"of {limits.CELLS:,} cells. Delete any stray cells, or save the sheet as CSV."
            )
