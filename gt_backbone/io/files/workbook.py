"""A sheet of an Excel workbook as cells."""

import warnings
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from gt_backbone.graphs.names import as_name
from gt_backbone.io.files.cells import Cells, clean_cells, require_cells
from gt_backbone.io.files.options import Options
from gt_backbone.runtime.checks import examples


def workbook_cells(path: Path, options: Options) -> Cells:
    """The cells of the sheet asked for, or of the only one that holds a table."""
    import openpyxl  # not through pandas, which turns an error cell such as #REF! into a blank

    options.refuse("a workbook", "encoding", "separator")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which we do not read
        try:
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        except KeyError:
            raise ValueError("the archive is not an Excel workbook") from None
        with closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size
            sheet = _choose_sheet(book.worksheets, options.sheet)
            rows = list(sheet.values)
    width = max(map(len, rows), default=0)
    require_cells(len(rows), width)
    raw = np.full((len(rows), width), None, dtype=object)
    for line, row in enumerate(rows):
        if options.comments is False or not _is_comment(row):
            raw[line, : len(row)] = [None if cell is None else as_name(cell) for cell in row]
    return clean_cells(raw, (f"sheet {sheet.title!r}",))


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


def _is_comment(row: tuple[Any, ...]) -> bool:
    return bool(row) and str(row[0]).startswith(("# ", "% ")) and all(cell is None for cell in row[1:])
