"""Delimited text as cells: its comments and its separator."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd

from gt_backbone.io.files.cells import SAMPLE_ROWS, Cells, clean_cells, require_cells
from gt_backbone.io.files.header import is_number, is_role
from gt_backbone.io.files.options import Options

_SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
_COMMENT = re.compile(r"^ *[#%].*", re.MULTILINE)
_MARKUP = re.compile(r'\s*(\{\s*("|$)|\[\s*([\[{"]|$)|<[?!]|<html|```)', re.IGNORECASE)
_EXCEL_HINT = re.compile(r"sep=(.)\n", re.IGNORECASE)


def delimited_cells(text: str, options: Options) -> Cells:
    """The cells of the text. Comments become blank lines, so that line numbers stay true."""
    separator = options.separator
    if hint := _EXCEL_HINT.match(text):
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    data, n_comments = text, 0
    if options.comments is not False and ("#" in text or "%" in text):
        data, n_comments = _COMMENT.subn("", text)
    lines = [line[0] for line in islice(re.finditer(r"^[^\S\n]*\S.*", data, re.MULTILINE), SAMPLE_ROWS)]
    if not lines:
        hint_text = " but for comments; if names start with # or %, pass comments=False" if n_comments else ""
        raise ValueError(f"the file is empty{hint_text}")
    if separator is None and _MARKUP.match(lines[0]):
        raise ValueError(
            f"the file starts with {lines[0][:30]!r}, like JSON, a web page or a code fence; "
            "if it is a table, name its separator="
        )
    separator = _find_separator(lines) if separator is None else _named_separator(separator)
    rows = [_split(line, separator) for line in lines]
    usual_width = Counter(map(len, rows)).most_common(1)[0][0]
    if n_comments and options.comments is None:
        _require_true_comments(text, separator, usual_width)

    raw = _parse(data, separator, max(map(len, rows)))
    notes = [f"{_SEPARATORS.get(separator, repr(separator))}-separated"]
    notes += [f"comment lines skipped: {n_comments:,}"] * bool(n_comments)
    cells = clean_cells(raw, tuple(notes), separator)
    if _lacks_corner(lines[0], rows):
        cells.codes[0] = np.roll(cells.codes[0], 1)
    return cells


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _named_separator(given: str) -> str:
    by_name = {name: character for character, name in _SEPARATORS.items()} | {r"\t": "\t"}
    separator = by_name.get(given, given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise ValueError(f"separator= takes one character, 'tab' or 'space', not {given!r}")
    return separator


def _find_separator(lines: list[str]) -> str:
    """The mark that splits the most lines. Names hold spaces, so spaces come last."""
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines]
    split = {mark: sum(mark in line.strip(" ") for line in bare) for mark in "\t;,|"}
    best = max(split, key=split.__getitem__)
    if 2 * split[best] < len(lines):
        return " "
    # Programs that write numbers mix tabs and spaces, as in "1 2\t0.5".
    words = [line.split(maxsplit=9) for line in lines]
    is_even = len(set(map(len, words))) == 1 and all(is_number(word) for row in words for word in row)
    if best == "\t" and is_even and any(" " in line.strip() for line in lines):
        return " "
    has_decimal_comma = any(re.search(r"(^|;) *[-\d.]+,\d+ *(;|$)", line) for line in bare)
    if best == ";" and split[","] == len(lines) and not has_decimal_comma:
        raise ValueError("every line has commas and semicolons: pass separator=',' or separator=';'")
    return best


def _require_true_comments(text: str, separator: str, width: int) -> None:
    """A line such as "#python,alice" may be a link of a hashtag."""
    for comment in _COMMENT.finditer(text):
        if re.match(r" *[#%][^\s#%]", comment[0]):
            fields = _split(comment[0], separator)
            if len(fields) == width > 1 and not (is_role(fields[0]) and is_role(fields[1])):
                line = text.count("\n", 0, comment.start()) + 1
                raise ValueError(
                    f"line {line} ({comment[0][:60]!r}) could be a comment or data: comments=True skips "
                    "the lines that start with # or %, and comments=False reads them"
                )


def _parse(text: str, separator: str, width: int) -> np.ndarray:
    require_cells(text.count("\n"), width)
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,  # in chunks, pandas misses a line that is too long at the start of one
        )
    except pd.errors.ParserError as error:
        cause = str(error).split("C error: ")[-1].strip()
        raise ValueError(f"{cause}: close every quote, and put quotes around a name that holds the separator") from None
    return frame.to_numpy()


def _lacks_corner(first_line: str, rows: list[list[str]]) -> bool:
    """R's write.table names every column but the one of row names."""
    header, *body = rows
    if not body or any(len(row) != len(header) + 1 for row in body):
        return False
    is_matrix = all(is_number(cell) or cell == "NA" for row in body for cell in row[1:])
    if first_line.startswith('"'):
        return is_matrix or all(row[0].isdecimal() for row in body)
    return is_matrix and len(header) > 3
