"""A sheet of an Excel workbook as cells."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from gt_backbone.graphs.names import as_name
from gt_backbone.io.files.cells import Cells, clean_cells, require_cells
from gt_backbone.io.options import Options
from gt_backbone.runtime.checks import examples


def workbook_rows(path: Path, options: Options) -> tuple[list[list[str | None]], str]:
    """The text and the title of the sheet asked for, or of the only one that holds a table."""
    options.refuse("a workbook", "encoding", "separator")
    with _opened(path, data_only=True) as book:
        sheet = _choose_sheet(book.worksheets, options.sheet)
        rows = list(sheet.rows)
    # A cell that is stored with no value has a style, or a formula that no spreadsheet has computed.
    if empty := [
        cell for row in rows for cell in row if cell.value is None and cell.data_type == "n" and hasattr(cell, "row")
    ]:
        places = {(cell.row, cell.column) for cell in empty}
        with _opened(path, data_only=False) as book:
            for cell in (cell for row in book[sheet.title].rows for cell in row):
                if cell.data_type == "f" and (cell.row, cell.column) in places:
                    raise ValueError(
                        f"cell {cell.coordinate} holds a formula with no stored value: "
                        "open the workbook in a spreadsheet, and save it"
                    )
    texts = [[None if cell.value is None else as_name(cell.value) for cell in row] for row in rows]
    is_left_out = [
        line < (options.skip or 0) or (options.comments is not False and _is_comment(row))
        for line, row in enumerate(texts)
    ]
    return [[] if out else row for row, out in zip(texts, is_left_out, strict=True)], sheet.title


def workbook_cells(path: Path, options: Options) -> Cells:
    rows, title = workbook_rows(path, options)
    width = max(map(len, rows), default=0)
    require_cells(len(rows), width)
    raw = np.full((len(rows), width), None, dtype=object)
    for line, row in enumerate(rows):
        raw[line, : len(row)] = row
    return clean_cells(raw, (f"sheet {title!r}",))


@contextmanager
def _opened(path: Path, data_only: bool) -> Iterator[Any]:
    import openpyxl  # not through pandas, which turns an error cell such as #REF! into a blank

    with ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist() and b"purl.oclc.org/ooxml" in archive.read("xl/workbook.xml"):
            raise ValueError(
                "this is a Strict Open XML workbook, which is not read: save it as an Excel Workbook or as CSV"
            )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which we do not read
        try:
            book = openpyxl.load_workbook(path, read_only=True, data_only=data_only)
        except KeyError:
            raise ValueError("the archive is not an Excel workbook") from None
        with closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size
            yield book


def _choose_sheet(sheets: list[Any], wanted: str | int | None) -> Any:
    titles = [sheet.title for sheet in sheets]
    if wanted is None:
        tables = [sheet for sheet in sheets if any(len(row) > 1 for row in sheet.values)]
        if len(tables) > 1:
            raise ValueError(f"several sheets hold tables ({examples(titles, 8)}): choose one with sheet=")
        return (tables or sheets)[0]
    for sheet in sheets:
        if isinstance(wanted, str) and sheet.title.strip().casefold() == wanted.strip().casefold():
            return sheet
    if str(wanted).isdecimal() and int(wanted) < len(sheets):
        return sheets[int(wanted)]
    raise ValueError(f"there is no sheet {wanted!r}; the sheets are {examples(titles, 8)}")


def _is_comment(row: list[str | None]) -> bool:
    return bool(row) and str(row[0]).startswith(("# ", "% ")) and all(cell is None for cell in row[1:])
