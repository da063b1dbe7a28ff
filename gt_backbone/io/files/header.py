"""Where a table starts, and whether its first row is a header or a link."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from gt_backbone.io.columns import SAMPLE_ROWS
from gt_backbone.io.files.cells import ALL, Cells
from gt_backbone.io.numerals import is_missing, is_number
from gt_backbone.io.titles import declared_pair, names_vertices

_MAX_TITLE_ROWS = 20


def without_title(cells: Cells, header: bool | None) -> Cells:
    """The table alone: without the lines above it, or the blank columns around it."""
    if not len(cells.lines):
        raise ValueError("the file is empty")
    widths = cells.filled[:_MAX_TITLE_ROWS].sum(axis=1)
    if widths.max() < 2:
        raise ValueError(
            f"{cells.show(0)} and those below have one column, but two are needed; separator= names an unusual one"
        )
    start = int(np.argmax(widths > 1))
    if start and cells.filled[0, 0] and cells.codes[0, 0] in cells.codes[start + 1 :, 0]:
        start = 0  # no title, but a row with a gap in it
    if header is not False and not is_surely_header(cells, start):  # details of an export can have several cells too
        later = (row for row in range(start + 1, len(widths)) if widths[row] > 1 and _is_set_apart(cells, row, widths))
        start = next((row for row in later if is_surely_header(cells, row)), start)
    used = np.flatnonzero(cells.filled[start:].any(axis=0))
    notes = [f"title skipped ({start} {'line' if start == 1 else 'lines'} from {cells.row(0)[0][:30]!r})"]
    return cells.take(slice(start, None), slice(used[0], used[-1] + 1), *notes[: bool(start)])


def _is_set_apart(cells: Cells, row: int, widths: np.ndarray) -> bool:
    """By a blank line, its width or their colons, from rows whose names do not come again."""
    is_apart = cells.lines[row] > cells.lines[row - 1] + 1 or widths[row] > widths[:row].max()
    is_apart = is_apart or all(str(cell).endswith(":") for cell in cells[:row, 0])
    return is_apart and not set(cells[:row, 0]) & set(cells[row : row + SAMPLE_ROWS, 0]) - {None}


def is_surely_header(cells: Cells, row: int) -> bool:
    """Whether the row has two known titles, or only words above a column of numbers."""
    top = cells.take(slice(row, row + SAMPLE_ROWS), ALL)
    filled = np.flatnonzero(top.filled[0]).tolist()
    if declared_pair(top[0]):
        return True
    if all(names_vertices(top[0, i]) and not _has_digit(top[0, i]) for i in filled[:2]):
        return True
    return not any(map(is_number, top.row(0))) and any(_is_above_numbers(top, i) for i in filled)


def has_header(cells: Cells, pair: list[int], one_id_space: bool) -> bool | None:
    """Whether the first row of an edge list names its columns, or None if it could be either."""
    first = cells[0]
    if declared_pair(first):
        return True
    if not any(map(_has_digit, first)):  # joined files repeat their header
        cells = cells.take(np.r_[True, (cells.codes[1:] != cells.codes[0]).any(axis=1)], ALL)
    alike = [_is_like(cells, i, pair if one_id_space else [i]) for i in pair]
    is_titled = any(
        names_vertices(first[i]) and not (like and _has_digit(first[i])) for i, like in zip(pair, alike, strict=True)
    )
    others = [i for i in range(cells.width) if i not in pair]

    if first.tolist() == list(map(str, range(cells.width))) and len(cells.lines) > 1:  # as pandas numbers its columns
        if not any(alike):
            return True
        return None if cells.width > 2 and cells.separator in (",", None) else False
    if not any(map(is_number, first[pair])) and any(_is_above_numbers(cells, i) for i in others):
        return None if all(alike) else True
    if not any(alike) and (is_titled or any(_is_above_numbers(cells, i, or_ids=True) for i in pair)):
        return True
    if is_titled:
        return None
    if not cells.filled[0, pair].all():
        return False  # a link that lacks an end, which has its own error
    if all(alike) or all(map(is_number, first[pair])) or any(is_number(first[i]) for i in others):
        return False
    lone = pair[alike.index(False)]
    return False if any(alike) and _is_like(cells, lone, [lone], _shape) else None


def _has_digit(cell: str | None) -> bool:
    return re.search(r"\d", cell or "") is not None


def _is_above_numbers(cells: Cells, column: int, or_ids: bool = False) -> bool:
    """Whether a word stands above nothing but numbers, or above ids of one pattern such as "p1" and "p27"."""
    word, below = cells[0, column], [cell for cell in cells.sample(column) if not is_missing(cell)]
    if is_missing(word) or is_number(word) or not below:
        return False
    are_ids = or_ids and len(set(below)) > 1 and len(set(map(_pattern, below))) == 1 and _has_digit(below[0])
    return all(map(is_number, below)) or (are_ids and not _has_digit(word))


def _pattern(cell: str) -> str:
    """What numbered or lettered ids ("u1", "u27"; "Plot A", "Plot B") have in common."""
    return "0" if is_number(cell) else re.sub(r"\b[a-zA-Z]\b", "a", re.sub(r"\d+", "0", cell))


def _shape(cell: str) -> tuple[bool, ...]:
    return cell[0].isupper(), cell.isupper(), _has_digit(cell), " " in cell


def _is_like(cells: Cells, column: int, others: list[int], form: Callable[[str], Any] = _pattern) -> bool:
    """Whether the first row's cell comes again in the other columns, or cells there have its form."""
    if not cells.filled[0, column]:
        return False
    forms = map(form, filter(None, cells[1:SAMPLE_ROWS, others].flat))
    return form(cells[0, column]) in forms or cells.codes[0, column] in cells.codes[1:, others]


def header_question(row: str) -> ValueError:
    return ValueError(f"{row} could be a header or data: pass header=True or header=False")
