"""A grid of clean text, whether it came from a text file or a workbook."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gt_backbone.runtime.limits import require_memory

# The rows that are looked at to tell a separator or a layout.
SAMPLE_ROWS = 200

# Text that a spreadsheet would run. Our tables put an apostrophe before it, and reading takes that off.
FORMULA_START = re.compile(r"'*\s*[=+\-@]")

ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Cells:
    """The rows that hold anything. ``cells[rows, columns]`` is their text, None where blank.

    Attributes
    ----------
    codes : ndarray of int, 2-D
        Each cell's place in ``words``, or -1 if blank. Millions of codes compare far faster than strings.
    words : ndarray of objects
        Each distinct text, and last of all None.
    lines : ndarray
        Each row's line in the file, from 1.
    notes : tuple of str
    separator : str or None
        None for a workbook.
    """

    codes: np.ndarray
    words: np.ndarray
    lines: np.ndarray
    notes: tuple[str, ...]
    separator: str | None

    def __getitem__(self, index: Any) -> Any:
        return self.words[self.codes[index]]

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    @cached_property
    def filled(self) -> np.ndarray:
        return self.codes >= 0

    def take(self, rows: slice | np.ndarray, columns: slice | np.ndarray, *notes: str) -> "Cells":
        codes = self.codes[rows][:, columns]
        return replace(self, codes=codes, lines=self.lines[rows], notes=(*self.notes, *notes))

    def row(self, row: int) -> np.ndarray:
        """The text of a row's filled cells."""
        return self[row][self.filled[row]]

    def show(self, row: int) -> str:
        """A row as a message names it."""
        return f"line {self.lines[row]} ({' | '.join(self.row(row)[:4])[:80]!r})"

    def to_frame(self, labels: list[str | int]) -> pd.DataFrame:
        """Categorical columns, indexed by line."""
        dtype = pd.CategoricalDtype(pd.Index(self.words[:-1], dtype=object))
        columns = dict(enumerate(pd.Categorical.from_codes(codes, dtype=dtype) for codes in self.codes.T))
        frame = pd.DataFrame(columns, pd.Index(self.lines, name="line"))
        return frame.set_axis(pd.Index(labels, dtype=object), axis=1)


def require_cells(n_rows: int, n_columns: int) -> None:
    require_memory(n_rows * n_columns * 32, f"a table of {n_rows:,} rows and {n_columns:,} columns")


def clean_cells(raw: np.ndarray, notes: tuple[str, ...], separator: str | None = None) -> Cells:
    """Cells without stray spaces or blank rows, and with one spelling for each accent."""
    raw_codes, distinct = pd.factorize(raw.ravel(order="F"))
    words = np.array([*map(_cleaned, distinct), None], dtype=object)
    if (words[:-1] != distinct).any():
        merged, words = pd.factorize(words)
        raw_codes, words = merged[raw_codes], np.append(words, np.array([None]))
    codes = raw_codes.astype(np.int32).reshape(raw.shape, order="F")
    rows = np.flatnonzero((codes >= 0).any(axis=1))
    return Cells(codes[rows], words, rows + 1, notes, separator)


def _cleaned(cell: str) -> str | None:
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip("\ufeff\u200b")
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and FORMULA_START.match(cell) else cell or None
