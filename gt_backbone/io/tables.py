"""The two layouts of a table, an edge list and a matrix, as links."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gt_backbone.graphs.matrices import as_matrix
from gt_backbone.graphs.names import as_names
from gt_backbone.io.links import Links, number_names, numbered, require_names
from gt_backbone.runtime.checks import examples
from gt_backbone.runtime.limits import require_size

Column = str | int
LAYOUTS = (None, "edges", "matrix")
NOT_AVAILABLE = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "nd", "-", "?", "."})

_TRUTH = {"true": 1, "yes": 1, "present": 1, "false": 0, "no": 0, "absent": 0}
# "1,234" alone could also be a thousand, so it proves nothing.
_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))([eE][-+]?\d+)?")
_NO_AMOUNT = re.compile(r"year|month|date|timestamp|(^|[ _])(id|day|time|site|plot)$", re.IGNORECASE)
_THOUSANDS_MARK = re.compile(r"(?<=\d)(?<!^0)[. \u202f](?=\d{3}(?!\d))")


def as_numbers(cells: pd.Series) -> np.ndarray:
    """The cells as floats, NaN where one is no number. Each distinct cell is parsed once."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(dtype=float, na_value=np.nan)
    codes, distinct = pd.factorize(cells)
    text = [str(cell).casefold() for cell in distinct]
    if any(map(_DECIMAL_COMMA.fullmatch, text)):
        text = [_THOUSANDS_MARK.sub("", cell) for cell in text]
        if not any("." in cell for cell in text):
            text = [cell.replace(",", ".") for cell in text]
    numbers = pd.to_numeric(pd.Series([_TRUTH.get(cell, cell) for cell in text], dtype=object), errors="coerce")
    return np.append(numbers.to_numpy(dtype=float), np.nan)[codes]  # the code of a blank is -1


def find_column(frame: pd.DataFrame, column: Column) -> int:
    """The position of a column given by name, in any letter case, or by position from 0."""
    labels = [str(label) for label in frame.columns]
    if isinstance(column, str):
        for spell in (str, str.casefold):
            found = [i for i, label in enumerate(labels) if spell(label) == spell(column.strip())]
            if len(found) > 1:
                raise ValueError(f"{len(found)} columns are named {column!r}: give its position instead")
            if found:
                return found[0]
    if str(column).isdecimal() and int(column) < len(labels):
        return int(column)
    raise ValueError(f"there is no column {column!r}; the columns are {examples(labels, 8)}")


def find_pair(frame: pd.DataFrame, columns: Sequence[Column] | None) -> list[int]:
    """The positions of the two columns of names."""
    if frame.shape[1] < 2:
        raise ValueError(f"an edge list needs two columns, not {frame.shape[1]}")
    if columns is None:
        return [0, 1]
    if isinstance(columns, str) or len(columns) != 2:
        raise ValueError(f"columns= takes two columns, by name or by position from 0, not {columns!r}")
    pair = [find_column(frame, column) for column in columns]
    if pair[0] == pair[1]:
        raise ValueError("columns= names the same column twice")
    return pair


def edge_list_links(
    frame: pd.DataFrame,
    columns: Sequence[Column] | None = None,
    weight: Column | bool | None = None,
    na_as_zero: bool | None = None,
) -> Links:
    """A link for each row. Messages point to a row by the frame's index and its name, such as "line".

    ``na_as_zero`` is None where the caller offers no such option.
    """
    pair = find_pair(frame, columns)
    for position in pair:
        require_filled(frame, position)
    (rows, row_names), (targets, target_names) = (number_names(frame.iloc[:, i]) for i in pair)
    first, second = frame.columns[pair]
    is_named = all(isinstance(label, str) and label and not label.isdecimal() for label in (first, second))
    notes = [f"edge list of {first!r} and {second!r}" if is_named else "edge list"]

    extra = [i for i in range(frame.shape[1]) if i not in pair]
    chosen = _weight_column(frame, extra, weight)
    weights = None
    if chosen is not None:
        weights = _weights(frame, chosen, na_as_zero)
        notes.append(f"weights from column {frame.columns[chosen]!r}")
    if unused := examples(frame.columns[[i for i in extra if i != chosen]]):
        notes.append(f"columns not used: {unused}")
    side_names = (first, second) if is_named else None
    return Links(np.c_[rows, targets], (row_names, target_names), weights, False, side_names, tuple(notes))


def require_filled(frame: pd.DataFrame, position: int) -> None:
    is_blank = frame.iloc[:, position].isna().to_numpy()
    if is_blank.any():
        raise ValueError(f"{_describe(frame, int(np.argmax(is_blank)), position)}, but needs a name")


def _describe(frame: pd.DataFrame, row: int, position: int) -> str:
    cell = frame.iloc[row, position]
    content = "is empty" if pd.isna(cell) else f"holds {str(cell)[:60]!r}"
    return f"{frame.index.name or 'row'} {frame.index[row]}: column {frame.columns[position]!r} {content}"


def _weights(frame: pd.DataFrame, position: int, na_as_zero: bool | None) -> np.ndarray:
    cells = frame.iloc[:, position]
    weights = as_numbers(cells)
    for row, cell in zip(np.flatnonzero(~np.isfinite(weights)), cells[~np.isfinite(weights)], strict=True):
        is_missing = pd.isna(cell) or str(cell).casefold() in NOT_AVAILABLE
        if not (is_missing and na_as_zero):
            cure = "na_as_zero=True makes it no link, and " if is_missing and na_as_zero is not None else ""
            raise ValueError(
                f"{_describe(frame, int(row), position)}, not a plain number: {cure}weight=False makes every row a link"
            )
    return np.where(np.isfinite(weights), weights, 0)


def _weight_column(frame: pd.DataFrame, extra: list[int], weight: Column | bool | None) -> int | None:
    """The column asked for; otherwise the only extra column of numbers, or the one called "weight"."""
    if weight is False:
        return None
    if weight is not None:
        chosen = find_column(frame, weight)
        if chosen not in extra:
            raise ValueError(f"weight={weight!r} is one of the two columns of names")
        return chosen
    numeric = []
    for position in extra:
        label, cells = frame.columns[position], frame.iloc[:, position]
        numbers = as_numbers(cells)
        if (numbers == 0).any():
            raise ValueError(
                f"{_describe(frame, int(np.argmax(numbers == 0)), position)}, so some rows may not be links: "
                f"weight={label!r} leaves out the rows with 0 there, and weight=False makes every row a link"
            )
        n_words = sum(str(cell).casefold() not in NOT_AVAILABLE for cell in cells[np.isnan(numbers)].dropna())
        if np.isfinite(numbers).sum() > n_words and not _NO_AMOUNT.search(str(label)):
            numeric.append(position)
    if len(numeric) > 1:
        numeric = [i for i in numeric if str(frame.columns[i]).casefold() == "weight"]
    return numeric[0] if numeric else None


def matrix_links(data: Any, first_number: int = 0) -> Links:
    """A link for each stored cell of a matrix. Without names, rows and columns go by their numbers."""
    if sp.issparse(data):
        require_size(sum(data.shape), data.nnz)
        require_names(sum(data.shape))
    matrix = sp.coo_array(as_matrix(data))
    names = numbered(matrix.shape[0], first_number), numbered(matrix.shape[1], first_number)
    side_names = None
    if isinstance(data, pd.DataFrame):
        names = as_names(data.index), as_names(data.columns)
        if data.index.name is not None or data.columns.name is not None:
            side_names = str(data.index.name or "A"), str(data.columns.name or "B")
    for axis, labels in zip(("row", "column"), names, strict=True):
        if repeated := examples(labels[labels.duplicated()]):
            raise ValueError(f"more than one {axis} of the matrix is named {repeated}")
    stored = matrix.data != 0
    values = matrix.data[stored]
    note = f"matrix of {matrix.shape[0]:,} rows and {matrix.shape[1]:,} columns"
    links = Links(np.c_[matrix.row, matrix.col][stored], names, values, True, side_names, (note,))
    if not np.isfinite(values).all():
        entry = int(np.argmin(np.isfinite(values)))
        value = "NaN" if np.isnan(values[entry]) else "infinity"
        raise ValueError(f"the matrix holds {value} at {links.describe(entry)}: put 0 where there is no link")
    return replace(links, weights=None) if (values == 1).all() else links
