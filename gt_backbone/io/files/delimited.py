"""Delimited text as cells: its comments and its separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from gt_backbone.io.columns import SAMPLE_ROWS
from gt_backbone.io.files.cells import Cells, clean_cells, require_cells
from gt_backbone.io.files.lists import LISTS_HINT
from gt_backbone.io.numerals import is_number
from gt_backbone.io.options import Options
from gt_backbone.io.titles import names_vertices

_SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
_COMMENT = re.compile(r"^ *[#%].*", re.MULTILINE)
_MARKUP = re.compile(r'\s*(\{\s*("|$)|\[\s*([\[{"]|$)|<[?!]|<html|```)', re.IGNORECASE)
# Cells of fewer bytes than this are read in a third of the time, since they need not each become a Python string.
_SHORT = 16
_ONE_SPLIT = {
    "first space": re.compile(r"^ *(\S+) +", re.MULTILINE),
    "last space": re.compile(r"(\S) +(?=\S+ *$)", re.MULTILINE),
}
_ATTRIBUTES = re.compile(r"([ \t,;])\{('.*)?\} *$", re.MULTILINE)
_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?([^,)}]+)")
_EXCEL_HINT = re.compile(r"sep=(.)\n", re.IGNORECASE)


def delimited_cells(text: str, options: Options) -> Cells:
    data, separator, lines, notes = _prepared(text, options)
    rows = [_split(line, separator) for line in lines]
    width, is_short = max(map(len, rows)), all(len(cell) < _SHORT for row in rows for cell in row)
    raw = _parse(data, separator, width, f"S{_SHORT}") if is_short else None
    if raw is None or raw.view(np.uint8)[:, _SHORT - 1 :: _SHORT].any():  # a cell may have been cut
        raw = _parse(data, separator, width, object)
    cells = clean_cells(raw, notes, separator)
    if _lacks_corner(lines[0], rows):
        cells.codes[0] = np.roll(cells.codes[0], 1)
    return cells


def delimited_rows(text: str, options: Options) -> Iterator[list[str]]:
    data, separator, _, _ = _prepared(text, options)
    return (_split(line, separator) for line in data.split("\n"))


def _prepared(text: str, options: Options) -> tuple[str, str, list[str], tuple[str, ...]]:
    """The text to split, its separator, its first lines and notes. Comments become blank, so line numbers stay true."""
    separator = options.separator
    if options.skip:
        text = "\n" * options.skip + "".join(text.split("\n", options.skip)[options.skip :])
    if hint := _EXCEL_HINT.match(text):
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    if separator in _ONE_SPLIT:
        separator, text = "\t", _ONE_SPLIT[separator].sub("\\1\t", text)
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
    if _ATTRIBUTES.search(lines[0]):
        return _prepared(_weights_for_attributes(data), options)
    separator = _find_separator(lines) if separator is None else _named_separator(separator)
    if n_comments and options.comments is None:
        usual_width = Counter(len(_split(line, separator)) for line in lines).most_common(1)[0][0]
        _require_true_comments(text, separator, usual_width)
    notes = [f"{_SEPARATORS.get(separator, repr(separator))}-separated"]
    return data, separator, lines, (*notes, *[f"comment lines skipped: {n_comments:,}"] * bool(n_comments))


def _weights_for_attributes(text: str) -> str:
    """networkx ends each line with a dict, of which only the weight is wanted."""
    has_weights = _WEIGHT.search(text) is not None

    def weight(attributes: re.Match[str]) -> str:
        found = _WEIGHT.search(attributes[0])
        return attributes[1] + (found[1] if found else "1") if has_weights else ""

    return _ATTRIBUTES.sub(weight, text)


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _named_separator(given: str) -> str:
    by_name = {name: character for character, name in _SEPARATORS.items()} | {r"\t": "\t"}
    separator = by_name.get(given, given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise ValueError(
            f"separator= takes one character, 'tab', 'space', 'first space' or 'last space', not {given!r}"
        )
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
    from_networkx = re.match(r"#.*\n# GMT ", text)  # its first line is the command that wrote it
    for comment in _COMMENT.finditer(text, from_networkx.end() if from_networkx else 0):
        if re.match(r" *[#%][^\s#%]", comment[0]):
            fields = _split(comment[0], separator)
            if len(fields) == width > 1 and not all(map(names_vertices, fields[:2])):
                line = text.count("\n", 0, comment.start()) + 1
                raise ValueError(
                    f"line {line} ({comment[0][:60]!r}) could be a comment or data: comments=True skips "
                    "the lines that start with # or %, and comments=False reads them"
                )


def _parse(text: str, separator: str, width: int, dtype: Any) -> np.ndarray:
    require_cells(text.count("\n"), width)
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            names=range(width),
            dtype=dtype,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,  # in chunks, pandas misses a line that is too long at the start of one
        )
    except pd.errors.ParserError as error:
        cause = str(error).split("C error: ")[-1].strip()
        raise ValueError(
            f"{cause}: close every quote, and put quotes around a name that holds the separator{LISTS_HINT}"
        ) from None
    return np.column_stack([column.to_numpy(dtype) for _, column in frame.items()])


def _lacks_corner(first_line: str, rows: list[list[str]]) -> bool:
    """R's write.table names every column but the one of row names."""
    header, *body = rows
    if not body or any(len(row) != len(header) + 1 for row in body):
        return False
    is_matrix = all(is_number(cell) or cell == "NA" for row in body for cell in row[1:])
    if first_line.startswith('"'):
        return is_matrix or all(row[0].isdecimal() for row in body)
    return is_matrix and len(header) > 3
