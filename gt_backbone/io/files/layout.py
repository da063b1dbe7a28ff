"""Whether a table is an edge list or a matrix."""

import numpy as np
import pandas as pd

from gt_backbone.io.files.cells import SAMPLE_ROWS, Cells
from gt_backbone.io.files.header import is_number, is_role, names_columns
from gt_backbone.io.tables import as_numbers

# Two names, a weight and a time. Numbers in more columns than this are seldom an edge list.
_WIDEST_EDGE_LIST = 4


def has_row_numbers(cells: Cells) -> bool:
    """Whether the first column is the unnamed, rising index that pandas and R write."""
    ids = cells[1:SAMPLE_ROWS, 0]
    if cells[0, 0] not in (None, "Unnamed: 0") or cells.width < 3 or not all(str(cell).isdecimal() for cell in ids):
        return False
    return len(set(ids)) == len(ids)


def find_layout(cells: Cells, for_features: bool) -> str:
    """Either "edges" or "matrix". Among features, a row for each name is all but surely a matrix."""
    first, body = cells[0], cells[1:SAMPLE_ROWS]
    width = len(first)
    if not len(body):
        return "edges"
    numbers = as_numbers(pd.Series(body[:, :50].ravel(), dtype=object)).reshape(len(body), -1)
    filled = cells.filled[1:SAMPLE_ROWS, :50]
    is_numeric = 2 * np.isfinite(numbers).sum(axis=0) >= (filled & (body[:, :50] != "NA")).sum(axis=0)
    is_binary = np.isin(numbers, (0, 1)) | ~filled
    is_headed = not any(map(is_number, first[1:])) or names_columns(cells, [0])
    # "user, item", but not "species, site 1, site 2"
    names_ends = [is_role(cell) and cell.replace("_", "").replace(" ", "").isalpha() for cell in first[:3]]
    repeats = pd.Series(cells.codes[:, 0]).duplicated().mean()

    if has_row_numbers(cells):
        if all(names_ends[1:]) or not (is_numeric[1] and is_numeric[2]):
            return "edges"
        if for_features or width > _WIDEST_EDGE_LIST + 1 or is_binary[:, 1:].all():
            return "matrix"
        return _ask(cells)
    if for_features:
        has_fractions = (numbers[:, 1] % 1 > 0).any()
        is_measure = is_numeric[1] and is_headed and not names_ends[1]
        if has_fractions or (not repeats and (width > 2 or is_measure)):
            return "matrix"
    if width == 2:
        return "edges"
    if not cells.filled[0, 0]:
        return "matrix"
    if not is_numeric[1]:
        return "edges"
    is_wide = width > _WIDEST_EDGE_LIST and is_numeric[1:].all()
    could_be_names = filled[:, 1].all() and not is_binary[:, 1].all()
    if all(names_ends[:2]) and not _starts_series(first):
        return "edges" if could_be_names or repeats or is_numeric[0] else _ask(cells)
    if is_binary.all():
        return "matrix"
    if not is_headed:
        return _ask(cells) if is_wide or not (repeats or is_numeric[0]) else "edges"
    if repeats > 0.2:
        return _ask(cells) if is_wide else "edges"
    if is_wide or not could_be_names:
        return "matrix"
    return _ask(cells) if is_numeric[1:].all() else "edges"


def _starts_series(header: np.ndarray) -> bool:
    """As in "species, Site A, Site B"."""
    return bool(header[2]) and header[1][:-1] == header[2][:-1]


def _ask(cells: Cells) -> str:
    raise ValueError(
        f"the table from {cells.show(0)} could be a matrix or an edge list: pass layout='matrix' or layout='edges'"
    )
