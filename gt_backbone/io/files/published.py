"""The formats of network collections, which declare themselves on their first line."""

import io
import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from gt_backbone.io.files.delimited import delimited_cells
from gt_backbone.io.files.pajek import pajek_links
from gt_backbone.io.links import Links
from gt_backbone.io.numerals import as_numbers
from gt_backbone.io.options import Options
from gt_backbone.io.tables import edge_list_links, matrix_links
from gt_backbone.runtime.limits import require_size

_KONECT = re.compile(
    r"\s*% *(bip|sym|asym)\b[ \t]*(\w*(?:weighted|signed)|positive|dynamic)?[ \t]*\n(?:%([\d \t]+)\n)?"
)
_MARKET = re.compile(r"\s*%+ *MatrixMarket", re.IGNORECASE)
_PAJEK = re.compile(r"^ *\*(vertices|network)\s", re.IGNORECASE | re.MULTILINE)


def published_links(text: str, options: Options, one_mode: bool) -> Links | None:
    """The links of a Matrix Market, KONECT or Pajek file; None if the text is none of them."""
    if banner := _MARKET.match(text):
        return _matrix_market("%%MatrixMarket" + text[banner.end() :], options)
    if declared := _KONECT.match(text):
        return _konect(text, declared, options, one_mode)
    if _PAJEK.search(text, 0, 10_000):
        options.allow_only("a Pajek file", "min_weight", "encoding")
        return pajek_links(text, one_mode)
    return None


def _matrix_market(text: str, options: Options) -> Links:
    from scipy.io import mminfo, mmread

    options.allow_only("a Matrix Market file", "min_weight", "encoding")
    content = text.encode() + b"\n"
    n_rows, n_columns, n_entries, _, field, symmetry = mminfo(io.BytesIO(content))
    require_size(n_rows + n_columns, n_entries)
    if n_entries > len(content) * (1 if symmetry == "general" else 2):  # scipy allocates what is declared
        raise ValueError(f"the file declares {n_entries:,} entries, but is too short to hold them")
    if field == "complex":
        raise ValueError("the matrix holds complex numbers, which are no weights")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about the sparse class, and either will do
        matrix = mmread(io.BytesIO(content))
    return matrix_links(matrix, options, first_number=1).noting("Matrix Market")


def _konect(text: str, declared: re.Match[str], options: Options, one_mode: bool) -> Links:
    options.allow_only("a KONECT file", "min_weight", "encoding", "weight")
    if one_mode == (declared[1] == "bip"):
        kind = "two-mode" if one_mode else "one-mode"
        raise ValueError(f"this KONECT file declares a {kind} network ({declared[1]!r})")
    n_links, *sizes = map(int, (declared[3] or "").split() or "0")
    require_size(sum(sizes), n_links)
    cells = delimited_cells(text, Options(separator=" ", comments=True))
    if declared[1] == "sym" and cells.width > 1:  # so that "1 2" and "2 1" are one link, given twice
        cells.codes[:, :2] = np.sort(cells.codes[:, :2], axis=1)
    frame = cells.to_frame(list(range(cells.width)))
    if len(frame) < n_links:
        raise ValueError(f"the file is cut short: it declares {n_links:,} lines, and has {len(frame):,}")
    weight, note = options.weight, "every line a link"
    if declared[2] == "dynamic" and cells.width > 2:
        frame, weight, note = _standing(frame), False, "the links that stand at the end"
    if weight is None and cells.width > 2:  # a line with no weight counts once
        frame[2], weight = frame[2].astype(object).fillna("1"), 2
    links = edge_list_links(frame, Options(columns=(0, 1), weight=weight)).noting("KONECT", note)
    return replace(links, zeros_are_links=True, is_two_way=declared[1] == "sym")


def _standing(events: pd.DataFrame) -> pd.DataFrame:
    """In a dynamic file +1 adds a link and -1 removes it, in the order of the time stamps."""
    if events.shape[1] > 3:
        events = events.iloc[np.argsort(as_numbers(events[3]), kind="stable")]
    return events[~events.duplicated([0, 1], keep="last") & (as_numbers(events[2]) > 0)].iloc[:, :2]
