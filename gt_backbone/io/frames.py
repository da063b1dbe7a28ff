"""Tables, arrays and networkx graphs in memory, as links."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gt_backbone.graphs.names import as_name
from gt_backbone.io.graph_maps import two_values
from gt_backbone.io.links import Links, links_among
from gt_backbone.io.options import Options
from gt_backbone.io.titles import says_edge_list
from gt_backbone.runtime.checks import examples, require_choice


def table_and_layout(data: Any, options: Options, one_mode: bool) -> tuple[Any, str]:
    """A matrix; or edges, as a DataFrame of names or an E x 2 array of indices."""
    require_choice("layout", options.layout, (None, "edges", "matrix"))
    options.refuse("a table, only to a graph", "side", "names")
    if not sp.issparse(data) and (isinstance(data, str | bytes | PathLike | Mapping) or not isinstance(data, Iterable)):
        raise TypeError(
            f"expected pairs, a DataFrame or a matrix, not {type(data).__name__}; "
            "load_bipartite and load_unipartite read files"
        )
    layout = options.implied_layout
    if sp.issparse(data):
        if layout == "edges":
            raise ValueError("a sparse matrix cannot be read as an edge list")
        return data, "matrix"
    if isinstance(data, pd.DataFrame):
        return data, layout or _frame_layout(data, one_mode)
    if isinstance(data, pd.MultiIndex) or not hasattr(data, "__array__"):
        data = [row if isinstance(row, list | tuple) else _as_row(row) for row in data]
        if layout != "matrix" and all(isinstance(row, tuple) or len(row) == 2 for row in data):
            frame = pd.DataFrame(data, columns=None if data else [0, 1])
            is_array = data and not isinstance(data[0], tuple) and all(dtype.kind in "biuf" for dtype in frame.dtypes)
            if layout is None and is_array and _array_layout(frame.to_numpy(), one_mode) == "matrix":
                return frame.to_numpy(), "matrix"
            if frame.shape[1] > 3 and layout is None:
                raise ValueError("these rows could be a matrix or links: pass layout='matrix' or 'edges'")
            return frame, "edges"
    array = np.asarray(data)
    if array.ndim != 2:
        raise ValueError(f"expected pairs or a matrix, not an array of shape {array.shape}")
    if (layout or _array_layout(array, one_mode)) == "matrix":
        return array, "matrix"
    array = array.T if array.shape[0] == 2 and array.shape[1] != 2 else array
    are_indices = array.dtype.kind in "iu" and array.shape[1] == 2 and options.columns is None
    return array.astype(np.int64) if are_indices else pd.DataFrame(array), "edges"


def is_grouped(data: Any, options: Options) -> bool:
    """Whether the index holds names of an edge list, as after ``groupby(["plant", "insect"]).sum()``."""
    frame = pd.DataFrame(data if isinstance(data, pd.DataFrame | pd.Series) else None)
    if None in frame.index.names or frame.columns.name is not None or options.layout == "matrix":
        return False
    is_numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in (frame.index.dtype, *frame.dtypes)]
    return frame.index.nlevels > 1 or (is_numeric[:2] == [False, False] and all(is_numeric[2:]))


def _as_row(row: Any) -> list[Any]:
    if isinstance(row, str) or not isinstance(row, Iterable):
        raise ValueError(f"expected pairs or the rows of a matrix, not {row!r}")
    return list(row)


def _array_layout(array: np.ndarray, one_mode: bool) -> str:
    if array.dtype.kind not in "biuf":
        return "edges"
    is_binary = array.size and not (array > 1).any()
    if 2 not in array.shape or array.dtype.kind == "b" or (is_binary and array.shape[1] != 2):
        return "matrix"
    if array.dtype.kind == "f" and (array != np.round(array)).any():
        return "matrix"
    if array.dtype.kind == "f" or array.shape == (2, 2) or (is_binary and not one_mode):
        raise ValueError(
            f"an array of shape {array.shape} could be a matrix or links: pass layout='matrix', "
            "or layout='edges' with a link in each row"
        )
    return "edges"


def _frame_layout(frame: pd.DataFrame, one_mode: bool) -> str:
    is_numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    if says_edge_list(frame.columns) and frame.columns.name is None:
        return "edges"
    if not all(is_numeric[:2]):
        if len(is_numeric) > 2 and all(is_numeric[1:]):
            raise ValueError(
                f"the DataFrame could be a matrix with its row names in {frame.columns[0]!r} "
                "(make that its index), or an edge list (pass layout='edges')"
            )
        return "edges"
    is_sparse = any(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes)
    if is_sparse or frame.columns.name is not None or not pd.api.types.is_numeric_dtype(frame.index):
        return "matrix"
    if not all(is_numeric):
        return "edges"
    is_binary = frame.size and not (frame > 1).any(axis=None)
    if frame.shape[1] == 2:
        return _array_layout(frame.to_numpy(), one_mode) if is_binary else "edges"
    if is_binary:
        return "matrix"
    raise ValueError("the DataFrame could be a matrix or an edge list: pass layout='matrix' or 'edges'")


def networkx_links(graph: Any, options: Options, one_mode: bool) -> Links:
    """Its nodes as names, its ``weight`` attribute, and if two-mode its ``bipartite`` one, or those that are named."""
    options.allow_only("a networkx graph", "weight", "min_weight", "names", "side")
    row = {node: i for i, node in enumerate(graph)}
    labels = list(row) if options.names is None else _node_values(graph, options.names, "names")
    names = pd.Index(list(map(as_name, labels)), dtype=object)
    edges = list(graph.edges(data=options.weight or "weight"))
    is_weighted = options.weight is not False and any(weight is not None for *_, weight in edges)
    if options.weight and not is_weighted:
        raise ValueError(f"weight={options.weight!r} is no attribute of the edges")
    weights = np.array([1 if weight is None else weight for *_, weight in edges], float) if is_weighted else None
    ends = np.array([(row[u], row[v]) for u, v, _ in edges], np.int64).reshape(-1, 2)
    links = links_among(names, ends if graph.is_directed() else np.sort(ends, axis=1), weights, None)
    if not one_mode:
        side = options.side or "bipartite"
        is_b, side_names = two_values(np.array(_node_values(graph, side, "side"), dtype=object), side)
        links = replace(links_among(names, ends, weights, is_b), side_names=side_names)
    return replace(links, counts_repeats=options.weight is None, is_two_way=not graph.is_directed()).noting(
        "networkx graph"
    )


def _node_values(graph: Any, attribute: str, option: str) -> list[Any]:
    values = dict(graph.nodes(data=attribute))
    if lacking := examples(node for node, value in values.items() if value is None):
        raise ValueError(f"the nodes {lacking} have no attribute {attribute!r}: name another with {option}=")
    return list(values.values())
