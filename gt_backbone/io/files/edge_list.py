"""The cells of an edge list as a frame with named columns."""

import re

import numpy as np
import pandas as pd

from gt_backbone.io.files.cells import ALL, SAMPLE_ROWS, Cells
from gt_backbone.io.files.header import has_header, is_number, is_role, names_columns
from gt_backbone.io.files.layout import has_row_numbers
from gt_backbone.io.files.matrix import is_total
from gt_backbone.io.files.options import Options
from gt_backbone.runtime.checks import examples

_MEASURE = re.compile(
    r"(n|weight|count|visit|freq|frequency|abundance|rate|rating|score|amount|year|time|timestamp)s?", re.IGNORECASE
)


def edge_list_frame(cells: Cells, options: Options, one_id_space: bool) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The rows below any header, indexed by line, and the notes on how they were read."""
    header = options.header
    if options.columns is None and header is not False and has_row_numbers(cells):
        cells, header = cells.take(ALL, slice(1, None), "row numbers skipped"), True
    given = [*(options.columns or ()), options.weight]
    if header is None and any(isinstance(column, str) and not column.isdecimal() for column in given):
        header = True
    positions = [int(column) for column in options.columns or () if str(column).isdecimal()]
    width = cells.width
    pair = positions if len(positions) == 2 and max(positions) < width else [0, 1]
    if header is None:
        header = has_header(cells, pair, one_id_space)

    labels: list[str | int] = list(range(width))
    if header:
        labels = [name or position for position, name in enumerate(cells[0])]
        cells = _below_header(cells)
    else:
        cells = cells.take(ALL, ALL, "no header")
    if options.header is None:
        _require_no_later_header(cells, pair)
    if options.columns is None:
        _require_whole_names(cells, [label for label in labels[2:] if isinstance(label, int)])
        _require_names_first(cells, labels)
    cells = _without_total(cells, pair, options.totals)
    return cells.to_frame(labels), cells.notes


def _below_header(cells: Cells) -> Cells:
    is_header = (cells.codes == cells.codes[0]).all(axis=1)
    note = f"header on line {cells.lines[0]}" + f" and {is_header.sum() - 1} more" * bool(is_header[1:].any())
    cells = cells.take(~is_header, ALL, note)
    if not len(cells.lines):
        raise ValueError("the file has a header and no rows")
    return cells


def _require_no_later_header(cells: Cells, pair: list[int]) -> None:
    for row in range(min(len(cells.lines), 5)):
        are_units = all(re.fullmatch(r"[(\[].*[)\]]", name or "") for name in cells[row, pair])
        is_numbered = any(re.search(r"\d", name or "") for name in cells[row, pair])
        is_alone = not (is_numbered or np.isin(cells.codes[row, pair], cells.codes[:row]).any())
        if (are_units and row == 0) or (is_alone and names_columns(cells.take(slice(row, None), ALL), pair)):
            raise ValueError(
                f"{cells.show(row)} looks like a second header: keep one at the top, "
                "or say with header=True or header=False whether the first line is one"
            )


def _require_whole_names(cells: Cells, unnamed: list[int]) -> None:
    """Refuse the stray columns that an unquoted separator inside a name leaves."""
    for position in unnamed:
        is_stray = cells.filled[:, position]
        if cells.separator == " " and is_stray[0] and cells[0, position].startswith("{"):
            return  # the attributes that NetworkX writes
        if is_stray.all():
            is_stray = np.array([not is_number(cell) for cell in cells[:SAMPLE_ROWS, position]])
            is_stray &= cells.separator == " "
        if is_stray.any() and cells.separator is not None:
            raise ValueError(
                f"{cells.show(int(np.argmax(is_stray)))} has more cells than expected: put quotes around "
                "names that hold the separator, or pass columns=(0, 1) to read the first two"
            )


def _require_names_first(cells: Cells, labels: list[str | int]) -> None:
    """Refuse to take counts, years or row ids for the names that other columns hold."""
    is_numeric = [all(map(is_number, filter(None, column))) for column in cells[:SAMPLE_ROWS].T]
    others_are_names = len(labels) > 2 and all(is_role(str(label)) for label in labels[1:3])
    for position, label in enumerate(labels[:2]):
        is_key = position == 0 and str(label).casefold() in ("id", "index") and others_are_names
        if is_numeric[position] and (is_key or _MEASURE.fullmatch(str(label))):
            raise ValueError(
                f"column {label!r} holds numbers that may not be names: "
                f"choose the two columns of names with columns= (the file has {examples(labels, 8)})"
            )


def _without_total(cells: Cells, pair: list[int], totals: bool | None) -> Cells:
    is_single = cells.codes[-1] != cells.codes[:-1]
    if totals is False or not any(is_total(cells[-1, i]) and is_single[:, i].all() for i in pair):
        return cells
    if totals is None:
        raise ValueError(f"{cells.show(-1)} looks like a total: totals=True leaves it out, totals=False keeps it")
    return cells.take(slice(-1), ALL, "totals left out")
