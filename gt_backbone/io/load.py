"""Graphs, features and labels from files."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from graph_tool import Graph

from gt_backbone.io.files.edge_list import edge_list_frame
from gt_backbone.io.files.native import GRAPH_SUFFIXES, read_graph
from gt_backbone.io.files.options import Options
from gt_backbone.io.files.reader import read_links, read_table, reading
from gt_backbone.io.files.text import suffix_of
from gt_backbone.io.graph_maps import with_side_names
from gt_backbone.io.links import Links, as_frame, one_mode_graph, two_mode_graph
from gt_backbone.io.output import FilePath
from gt_backbone.io.tables import Column, find_pair, require_filled
from gt_backbone.runtime.checks import examples


def load_bipartite(
    path: FilePath,
    *,
    columns: Sequence[Column] | None = None,
    weight: Column | bool | None = None,
    min_weight: float | None = None,
    header: bool | None = None,
    row_names: bool | None = None,
    layout: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    comments: bool | None = None,
    totals: bool | None = None,
    na_as_zero: bool | None = None,
    side: str | None = None,
    side_names: Sequence[str] | None = None,
    names: str | None = None,
) -> Graph:
    """Read a two-mode network from an edge list, a matrix or a graph file.

    Text (gzipped too), Excel workbooks, Matrix Market, KONECT and graph-tool's formats are read.
    Most files need no option. Where one could be read in two ways, the error names the option to give.

    Parameters
    ----------
    path : str or Path
    columns : pair of str or int, optional
        The columns of side A and side B, by name or by position from 0. By default the first two.
    weight : str, int or False, optional
        The column of counts or rates; a row with 0 is no link. By default the only other column of
        numbers, unless it holds zeros. False makes every row a link.
    min_weight : float, optional
        Leave out lighter links, after repeated ones are summed.
    header : bool, optional
        Whether the first row names the columns.
    row_names : bool, optional
        Whether the first column of a matrix names the rows.
    layout : {"edges", "matrix"}, optional
        A link in each row, or a matrix with side A in rows.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0.
    encoding : str, optional
        By default UTF-8.
    separator : str, optional
        One character, "tab" or "space".
    comments : bool, optional
        Whether a line that starts with ``#`` or ``%`` is a comment even if it looks like data.
    totals : bool, optional
        True leaves out a row or column that looks like totals; False reads it as data.
    na_as_zero : bool, optional
        Read a count of ``NA`` as no link.
    side : str, optional
        In a graph file, the vertex property that has one value on each side. The higher is side B.
    side_names : pair of str, optional
        What to call side A and side B, such as a matrix's rows and columns. By default what the header says.
    names : str, optional
        In a graph file, the vertex property that holds the names. ``weight`` is then an edge property.

    Returns
    -------
    Graph
        As from `bipartite_graph`. Names are always text, and each side has its own. ``gp.read_as`` says
        how the file was read, and ``gp.side_names`` holds the header's names for the sides.
        A graph file comes back as it was saved, with ``vp.side`` set.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "visits.csv"
    >>> _ = path.write_text("plant;insect;visits\\nrose;bee;3\\nrose;moth;0\\nlily;bee;1\\n")
    >>> g = load_bipartite(path, weight="visits")
    >>> list(g.gp.side_names), list(g.vp.name), g.ep.weight.a.tolist()
    (['plant', 'insect'], ['rose', 'lily', 'bee', 'moth'], [3.0, 1.0])
    """
    options = Options(
        columns,
        weight,
        min_weight,
        header,
        row_names,
        layout,
        sheet,
        encoding,
        separator,
        comments,
        totals,
        na_as_zero,
        side,
        None,
        names,
    )
    return with_side_names(_load_graph(path, options, one_mode=False), side_names)


def load_unipartite(path: FilePath, **options: Any) -> Graph:
    """Read a one-mode network from an edge list, an adjacency matrix or a graph file.

    Parameters
    ----------
    path : str or Path
    **options
        Those of `load_bipartite`, but for ``side`` and ``side_names``.

    Returns
    -------
    Graph
        As from `unipartite_graph`, with the file's ids in ``vp.name``. If all are whole numbers, the
        vertices are in their order.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "friends.txt"
    >>> _ = path.write_text("# who knows whom\\n10 2\\n2 7\\n")
    >>> g = load_unipartite(path)
    >>> list(g.vp.name)
    ['2', '7', '10']
    """
    settings = Options(**options)
    settings.refuse("a one-mode network", "side_names")
    return _load_graph(path, settings, one_mode=True)


def load_features(path: FilePath, **options: Any) -> pd.DataFrame:
    """Read vertex features, for `embed` to match to a graph by name.

    Parameters
    ----------
    path : str or Path
        A table with a row for each vertex and its name first; or a list of (vertex, feature) pairs,
        with a value in a third column if it is not 1.
    **options
        Those of `load_bipartite`, but for ``side`` and ``min_weight``.

    Returns
    -------
    DataFrame
        Indexed by name. It is sparse unless most of its cells are filled.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "traits.csv"
    >>> _ = path.write_text("name,mass,wing\\nbee,0.1,9\\nmoth,0.4,-2\\n")
    >>> load_features(path).loc["moth"].tolist()
    [0.4, -2.0]
    """
    settings = Options(**options)
    with reading(path) as file:
        settings.refuse("features", "min_weight", "side_names")
        links = read_links(file, settings, for_features=True)
    values = np.ones(len(links.ends), bool) if links.weights is None else links.weights
    # Repeated pairs add up, and as bools they add up to 1.
    matrix = sp.csc_array((values, tuple(links.ends.T)), shape=tuple(map(len, links.names))).astype(float)
    rows, columns = links.names[0].rename(links.side_names[0] if links.side_names else "name"), links.names[1]
    if 2 * matrix.nnz > len(rows) * len(columns):
        return pd.DataFrame(matrix.toarray(), rows, columns)
    return as_frame(matrix, rows, columns)


def load_labels(path: FilePath, **options: Any) -> pd.Series:
    """Read a class for each vertex from a list of (vertex, label) pairs.

    Parameters
    ----------
    path : str or Path
    **options
        ``columns``, ``header``, ``sheet``, ``encoding``, ``separator``, ``comments`` and ``totals``,
        as in `load_bipartite`.

    Returns
    -------
    Series
        Labels as text, indexed by name under the header's title, which can tell the side. A blank label is None.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "topics.csv"
    >>> _ = path.write_text("paper,topic\\n007,ecology\\n12,\\n")
    >>> load_labels(path).to_dict()
    {'007': 'ecology', '12': None}
    """
    settings = Options(**options)
    with reading(path) as file:
        settings.refuse("labels", "weight", "min_weight", "row_names", "layout", "na_as_zero", "side_names")
        cells = read_table(file, settings, one_mode=False)
        if isinstance(cells, Links):
            raise ValueError("this is a network, not a list of labels")
        frame, _ = edge_list_frame(cells, settings, one_id_space=False)
        pair = find_pair(frame, settings.columns)
        require_filled(frame, pair[0])
        names, labels = (column for _, column in frame.iloc[:, pair].drop_duplicates().items())
        if repeated := examples(names[names.duplicated()]):
            raise ValueError(f"there is more than one label for {repeated}")
    key, title = (
        column.name if isinstance(column.name, str) else default
        for column, default in ((names, "name"), (labels, "label"))
    )
    return pd.Series(labels.to_numpy(object, na_value=None), pd.Index(names, dtype=object, name=key), object, title)


def _load_graph(path: FilePath, options: Options, one_mode: bool) -> Graph:
    with reading(path) as file:
        if suffix_of(file) in GRAPH_SUFFIXES:
            return read_graph(file, options, one_mode)
        links = read_links(file, options, one_mode=one_mode)
        return (one_mode_graph if one_mode else two_mode_graph)(links, options.min_weight)
