"""The formats of network collections, which declare themselves on their first line."""

import io
import re
import warnings
from dataclasses import replace

from gt_backbone.io.files.delimited import delimited_cells
from gt_backbone.io.files.options import Options
from gt_backbone.io.links import Links
from gt_backbone.io.tables import edge_list_links, matrix_links
from gt_backbone.runtime.limits import require_size

_KONECT = re.compile(r"% *(bip|sym|asym)\b[ \t]*(?:\w*(?:weighted|signed)|positive|dynamic)?[ \t]*\n(?:%([\d \t]+)\n)?")
_PAJEK = re.compile(r"^\*(vertices|network)\s", re.IGNORECASE | re.MULTILINE)


def published_links(text: str, options: Options, one_mode: bool) -> Links | None:
    """The links of a Matrix Market or KONECT file; None if the text is neither."""
    if text[:14].casefold() == "%%matrixmarket":
        return _matrix_market(text, options)
    if declared := _KONECT.match(text):
        return _konect(text, declared, options, one_mode)
    if _PAJEK.search(text, 0, 10_000):
        raise ValueError(
            "this is a Pajek file, which is not read: save the lines under *Edges or *Arcs as an edge list, "
            "or convert it with networkx.read_pajek and networkx.write_edgelist"
        )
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
    return matrix_links(matrix, first_number=1).noting("Matrix Market")


def _konect(text: str, declared: re.Match[str], options: Options, one_mode: bool) -> Links:
    options.allow_only("a KONECT file", "min_weight", "encoding", "weight")
    if one_mode == (declared[1] == "bip"):
        kind = "two-mode" if one_mode else "one-mode"
        raise ValueError(f"this KONECT file declares a {kind} network ({declared[1]!r})")
    n_links, *sizes = map(int, (declared[2] or "").split() or "0")
    require_size(sum(sizes), n_links)
    cells = delimited_cells(text, Options(separator=" ", comments=True))
    frame = cells.to_frame(list(range(cells.width)))
    weight = options.weight
    if weight is None:
        weight = 2 if frame.shape[1] > 2 and cells.filled[:, 2].all() else False
    links = edge_list_links(frame, weight=weight).noting("KONECT", "every line a link")
    return replace(links, zeros_are_links=True)
