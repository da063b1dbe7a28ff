"""A grid of clean text, whether it came from a text file or a workbook."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gt_backbone.io.columns import SAMPLE_ROWS
from gt_backbone.io.numerals import UNKNOWN_MARK
from gt_backbone.io.options import Options
from gt_backbone.runtime.limits import require_memory

# Text that a spreadsheet would run. Our tables put an apostrophe before it, and reading takes that off.
FORMULA_START = re.compile(r"'*\s*[=+\-@]")

# A no-break space, and the full-width letters and digits of East Asian keyboards.
_PLAIN = {0xA0: " "} | {code + 0xFEE0: chr(code) for code in range(128) if chr(code).isalnum()}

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

    def sample(self, column: int) -> pd.Series:
        """A column's first cells below the first row."""
        return pd.Series(self[1:SAMPLE_ROWS, column], dtype=object)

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
    raw_codes, distinct = _factorized(raw.ravel(order="F"))
    words = np.array([*map(cleaned, distinct), None], dtype=object)
    if (words[:-1] != distinct).any():
        merged, words = pd.factorize(words)
        raw_codes, words = merged[raw_codes], np.append(words, np.array([None]))
    codes = raw_codes.astype(np.int32).reshape(raw.shape, order="F")
    rows = np.flatnonzero((codes >= 0).any(axis=1))
    return Cells(codes[rows], words, rows + 1, notes, separator)


def _factorized(raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes and distinct strings. Cells of 16 bytes are compared as two integers."""
    if raw.dtype.kind != "S":
        return pd.factorize(raw)
    head, tail = raw.view(np.uint64).reshape(-1, 2).T
    codes = pd.factorize(head)[0]
    if tail.any():
        codes = pd.factorize(pd.factorize(tail)[0] * len(raw) + codes)[0]
    example = np.empty(codes.max() + 1, np.int64)
    example[codes] = np.arange(len(raw))
    return codes, np.array(b"\0".join(raw[example].tolist()).decode().split("\0"), dtype=object)


def cleaned(cell: str) -> str | None:
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).translate(_PLAIN).strip("\ufeff\u200b")
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and FORMULA_START.match(cell) else cell or None


def decimal_mark(cells: Cells, options: Options) -> str | None:
    """Where numbers have a decimal comma, files are not separated by commas, and programs' spaces are not used."""
    return options.decimal or (UNKNOWN_MARK if cells.separator in (";", "\t", "|") else None)
