"""From a path to links, by the file's format."""

import csv
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

from gt_backbone.io.files.cells import Cells
from gt_backbone.io.files.delimited import delimited_cells
from gt_backbone.io.files.edge_list import edge_list_frame
from gt_backbone.io.files.header import without_title
from gt_backbone.io.files.layout import find_layout
from gt_backbone.io.files.matrix import matrix_frame
from gt_backbone.io.files.options import Options
from gt_backbone.io.files.published import published_links
from gt_backbone.io.files.text import read_text, suffix_of
from gt_backbone.io.files.workbook import workbook_cells
from gt_backbone.io.links import Links
from gt_backbone.io.output import FilePath
from gt_backbone.io.tables import edge_list_links, matrix_links

_DAMAGED = (EOFError, OSError, zlib.error, lzma.LZMAError, BadZipFile, csv.Error, OverflowError)


@contextmanager
def reading(path: FilePath) -> Iterator[Path]:
    """Start each complaint about the content with the file's name."""
    file = Path(path).expanduser()
    try:
        yield file
    except ValueError as error:
        raise ValueError(f"{file.name}: {error}") from None
    except _DAMAGED as error:
        if getattr(error, "errno", None):  # not the content: the file is missing or locked
            raise
        raise ValueError(f"{file.name}: the file is damaged, or not what its name says: {error}") from None


def read_table(path: Path, options: Options, one_mode: bool) -> Cells | Links:
    """The cells of the table, or at once the links of a format that leaves nothing to find out."""
    suffix = suffix_of(path)
    options.refuse("a table, only to a graph file", "side", "names")
    if suffix in (".xlsx", ".xlsm"):
        return without_title(workbook_cells(path, options))
    if suffix in (".xls", ".ods", ".numbers", ".parquet", ".rds", ".npy", ".npz", ".mat", ".gexf"):
        raise ValueError(f"{suffix} files are not read: save the table as .csv or .xlsx")
    if suffix in (".zip", ".tar", ".tgz"):
        raise ValueError("this is an archive: unpack it, and give the file inside")
    options.refuse("a text file", "sheet")
    text = read_text(path, options.encoding)
    return published_links(text, options, one_mode) or without_title(delimited_cells(text, options))


def read_links(path: Path, options: Options, *, one_mode: bool = False, for_features: bool = False) -> Links:
    """The links of any file but a graph file."""
    cells = read_table(path, options, one_mode)
    if isinstance(cells, Links):
        return cells
    layout = options.layout
    if layout is None and (options.columns is not None or options.weight is not None):
        layout = "edges"
    layout = layout or ("matrix" if options.row_names is not None else find_layout(cells, for_features))
    if layout == "matrix":
        options.refuse("a matrix", "columns", "weight")
        frame, notes = matrix_frame(cells, options)
        links = matrix_links(frame)
    else:
        options.refuse("an edge list", "row_names")
        frame, notes = edge_list_frame(cells, options, one_mode)
        links = edge_list_links(frame, options.columns, options.weight, bool(options.na_as_zero))
    for name in (name for names in links.names for name in names if "\n" in name):
        if cells.separator and cells.separator in name:
            raise ValueError(f"the name {name[:60]!r} runs over several lines: is a quote left open?")
    return links.noting(*notes)
