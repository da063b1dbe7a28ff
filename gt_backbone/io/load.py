"""Graphs from files."""

from collections.abc import Sequence
from typing import Any

from graph_tool import Graph

from gt_backbone.graphs.reading import require_direction
from gt_backbone.io.convert import graph_from
from gt_backbone.io.files.native import GRAPH_SUFFIXES, read_graph
from gt_backbone.io.files.reader import read_links, read_parquet, reading
from gt_backbone.io.files.text import suffix_of
from gt_backbone.io.graph_maps import with_side_names
from gt_backbone.io.links import graph_of
from gt_backbone.io.options import Column, Options
from gt_backbone.io.output import FilePath


def load_bipartite(
    path: FilePath,
    *,
    columns: Sequence[Column] | None = None,
    weight: Column | bool | None = None,
    min_weight: float | None = None,
    strata: Column | None = None,
    header: bool | None = None,
    row_names: bool | None = None,
    layout: str | None = None,
    skip: int | None = None,
    ignore: Sequence[Column] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    comments: bool | None = None,
    totals: bool | None = None,
    na_as_zero: bool | None = None,
    drop_blank: bool | None = None,
    side: str | None = None,
    side_names: Sequence[str] | None = None,
    names: str | None = None,
) -> Graph:
    """Read a two-mode network from an edge list, a matrix or a graph file.

    Text (gzipped too), Excel, Parquet, Matrix Market, KONECT, Pajek and graph-tool's formats are read.
    Most files need no option. Where one could be read in two ways, the error names the option to give.

    Parameters
    ----------
    path : str or Path
    columns : pair of str or int, optional
        The columns of side A and side B, by name or by position from 0. By default source and target, or the first
        two if no others could be names.
    weight : str, int or False, optional
        The column of counts or rates; a row with 0 is no link. By default the one titled as a count, or the only
        other column of numbers; with none, or with "rows", the rows are counted. False makes every row a plain link.
    min_weight : float, optional
        Leave out lighter links, after repeated ones are summed.
    strata : str or int, optional
        A column of sites or years to keep apart. There is then an edge for each pair and stratum, with ``ep.stratum``.
    header : bool, optional
        Whether the first row names the columns.
    row_names : bool, optional
        Whether the first column of a matrix names the rows.
    layout : {"edges", "matrix", "lists"}, optional
        A link in each row; a matrix with side A in rows; or a vertex and then its neighbours in each row.
    skip : int, optional
        The number of lines above the table.
    ignore : list of str or int, optional
        Columns to leave out, such as remarks beside a matrix.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0.
    encoding : str, optional
        By default UTF-8.
    separator : str, optional
        One character, "tab" or "space". "first space" and "last space" split each line once.
    decimal : {".", ","}, optional
        The decimal mark. The other one then groups thousands.
    comments : bool, optional
        Whether a line that starts with ``#`` or ``%`` is a comment even if it looks like data.
    totals : bool, optional
        True leaves out a row or column that looks like totals; False reads it as data.
    na_as_zero : bool, optional
        Read a count of ``NA`` as no link.
    drop_blank : bool, optional
        Leave out the rows with a blank name or stratum. ``gp.read_as`` says how many went.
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
    options = Options(**{name: value for name, value in locals().items() if name != "path"})
    return with_side_names(_load_graph(path, options, one_mode=False), side_names)


def load_unipartite(path: FilePath, *, directed: bool = False, **options: Any) -> Graph:
    """Read a one-mode network from an edge list, an adjacency matrix or a graph file.

    Parameters
    ----------
    path : str or Path
    directed : bool
        Keep each link's direction: from the first column to the second, or from a matrix's row to its column.
    **options
        Those of `load_bipartite`, but for ``strata``, ``side`` and ``side_names``.

    Returns
    -------
    Graph
        As from `unipartite_graph`, with the file's ids in ``vp.name``. If all are whole numbers, the
        vertices are in their order. A graph file comes back as it was saved.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "friends.txt"
    >>> _ = path.write_text("# who knows whom\\n10 2\\n2 7\\n")
    >>> g = load_unipartite(path)
    >>> list(g.vp.name)
    ['2', '7', '10']
    """
    settings = Options(**options)
    settings.refuse("a one-mode network", "strata", "side_names")
    return _load_graph(path, settings, one_mode=True, directed=directed)


def _load_graph(path: FilePath, options: Options, one_mode: bool, directed: bool = False) -> Graph:
    with reading(path) as file:
        if suffix_of(file) in GRAPH_SUFFIXES:
            return require_direction(read_graph(file, options, one_mode), directed)
        if suffix_of(file) == ".parquet":
            table = read_parquet(file, options, "columns", "weight", "min_weight", "strata", "layout", "na_as_zero")
            return graph_from(table, options, one_mode, directed=directed)
        links = read_links(file, options, one_mode=one_mode)
        return graph_of(links, options.min_weight, one_mode, directed)
