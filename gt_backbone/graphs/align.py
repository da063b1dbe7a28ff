"""Features and labels, matched to a network's vertices by name wherever they have names."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from graph_tool import Vertex, VertexPropertyMap

from gt_backbone.graphs.identity import HOLDS_INDICES, INDEX_TITLE, is_vertex_index
from gt_backbone.graphs.matrices import as_matrix, frame_of_lists
from gt_backbone.graphs.names import ABSENT, SHARED, Directory, as_names
from gt_backbone.graphs.network import Network
from gt_backbone.runtime.checks import examples

_SAY_SIDE = "pass side='A' or side='B', or give their index the side's name"


def align_features(network: Network, features: Any) -> sp.csr_array | np.ndarray:
    """A matrix with a row for each vertex, sparse if ``features`` is.

    ``features`` is a DataFrame or dict by name, a vertex map or its name, or a matrix in vertex order.
    A vertex that a DataFrame lacks gets a row of zeros.
    """
    if isinstance(features, str | VertexPropertyMap):
        features = network.read(features, "features").reshape(network.n, -1)
    elif isinstance(features, Mapping) and not sp.issparse(features):
        features = frame_of_lists(features)
    matrix = as_matrix(features)
    rows = _rows(network, features, matrix.shape[0], "features")
    found = np.flatnonzero(rows >= 0)
    if sp.issparse(matrix):
        pick = sp.csr_array((np.ones(len(found)), (found, rows[found])), shape=(network.n, matrix.shape[0]))
        aligned = pick @ matrix.tocsr()
        aligned.sort_indices()
    elif np.array_equal(rows, np.arange(len(matrix))):
        aligned = matrix
    else:
        aligned = matrix[rows]
        aligned[rows < 0] = 0
    with np.errstate(invalid="ignore"):
        is_bad = np.isnan(aligned @ np.zeros(aligned.shape[1], aligned.dtype))  # only NaN and infinity survive a zero
    if is_bad.any():
        raise ValueError(f"features hold NaN or infinity, for {examples(network.names[is_bad])}")
    return aligned


def align_labels(network: Network, labels: Any, side: str | None = None) -> np.ndarray:
    """An object array with each vertex's label, or None where it is absent, NaN or empty.

    ``labels`` is a Series or dict keyed by name, a vertex map or its name, or a sequence in vertex order.
    With ``side``, the other side has none.
    """
    is_b = None if side is None else network.require_side(side)
    if isinstance(labels, str | VertexPropertyMap):
        labels = network.read(labels, "labels")
    elif isinstance(labels, Mapping) and labels and all(isinstance(key, Vertex) for key in labels):
        by_index = {int(vertex): label for vertex, label in labels.items()}
        labels = [by_index.get(vertex) for vertex in network.indices_in(network.graph).tolist()]
        labels = pd.Series(labels, pd.Index(network.vertices, name=INDEX_TITLE), object)
        labels.attrs[HOLDS_INDICES] = True
    elif isinstance(labels, Mapping):
        labels = pd.Series(list(labels.values()), pd.Index(list(labels), dtype=object), dtype=object)
    elif isinstance(labels, pd.DataFrame) and labels.shape[1] == 1:
        labels = labels.iloc[:, 0]
    values = np.asarray(labels, dtype=object)
    if values.ndim != 1:
        raise ValueError(f"labels must have one value for each vertex, not shape {values.shape}")
    rows = _rows(network, labels, len(values), "labels", is_b)
    aligned = np.append(values, np.array([None]))[rows]
    aligned[pd.isna(aligned)] = None
    aligned[aligned == ""] = None
    if is_b is not None:
        aligned[network.side != is_b] = None
    return aligned


def align_rows(network: Network, values: Any, what: str) -> np.ndarray:
    """As `Network.read`, but a Series or DataFrame goes by its index, and must cover every vertex."""
    if not isinstance(values, pd.Series | pd.DataFrame):
        return network.read(values, what)
    rows = _rows(network, values, len(values), what)
    if missing := examples(network.names[rows < 0]):
        raise ValueError(f"{what} has no row for {missing}")
    return values.to_numpy()[rows]


def known_rows(network: Network, values: Any, what: str) -> np.ndarray:
    """A row of numbers for each vertex, which is NaN where a table or dict by name has none."""
    if isinstance(values, Mapping):
        values = pd.DataFrame(np.array([np.ravel(one) for one in values.values()]), pd.Index(values, dtype=object))
    if not isinstance(values, pd.Series | pd.DataFrame):
        return network.read(values, what).astype(float).reshape(network.n, -1)
    rows = _rows(network, values, len(values), what, is_partial=True)
    return np.where(rows[:, None] >= 0, values.to_numpy(float).reshape(len(values), -1)[rows], np.nan)


def _rows(
    network: Network, table: Any, length: int, what: str, is_b: bool | None = None, is_partial: bool = False
) -> np.ndarray:
    """Each vertex's row, or ABSENT."""
    if not isinstance(table, pd.Series | pd.DataFrame):
        return _by_position(network, length, what, is_b)
    index = table.index
    if is_vertex_index(index) and index.isin(network.vertices).any():
        by_index = index.get_indexer(network.vertices) if index.is_unique else None
        if by_index is not None and HOLDS_INDICES in table.attrs and (by_index >= 0).any():
            return by_index
        if by_index is not None and index.isin(network.vertices).all():  # perhaps ours, through a file
            by_name = Directory(index).find(network.names)
            if (by_name >= 0).sum() >= length and not np.array_equal(by_index, by_name):
                raise ValueError(
                    f"the index {INDEX_TITLE!r} of {what} could hold indices or names: give it names as text"
                )
            return by_index
    is_default = isinstance(index, pd.RangeIndex) and index.name is None and index.equals(pd.RangeIndex(length))
    if is_default and not network.is_named and length == network.n:
        return _by_position(network, length, what, is_b)
    if is_default and network.is_named and length in (network.n, network.graph.num_vertices(True)):
        by_position = _by_position(network, length, what, is_b)
        if not np.array_equal(network.directory().numbers, by_position):
            raise ValueError(
                f"{what} have pandas' default index, which could mean positions or names: "
                "give .to_numpy() for rows in vertex order, or put the names in the index"
            )
    return _by_name(network, index, what, is_b, is_partial)


def _by_position(network: Network, length: int, what: str, is_b: bool | None) -> np.ndarray:
    """Rows cover the visible vertices, all of them, or one side."""
    if network.side is not None and length not in (network.n, network.graph.num_vertices(True)):
        fitting = [b for b in (False, True) if is_b in (None, b) and np.count_nonzero(network.side == b) == length]
        if len(fitting) > 1:
            raise ValueError(f"{what} could be for either side: {_SAY_SIDE}")
        if fitting:
            members = network.side == fitting[0]
            return np.where(members, np.cumsum(members) - 1, ABSENT)
    return network.read(np.arange(length), what)


def _side_of(network: Network, index: pd.Index, what: str) -> bool | None:
    """The one side that names are for, where the sides share some: that of their title, or the only one they fit."""
    if network.side is None or not (network.directory().find(index) == SHARED).any():
        return None
    if (is_b := network.side_called(index.name)) is not None:
        return is_b
    found = {b: np.count_nonzero(network.directory(b).find(index) != ABSENT) for b in (False, True)}
    fitting = [b for b in found if found[b] == np.count_nonzero(network.directory().find(index) != ABSENT)]
    if len(fitting) > 1:  # then the one whose every vertex they name
        fitting = [b for b in fitting if found[b] == len(network.directory(b).rows)]
    if len(fitting) != 1:
        shared = examples(index[network.directory().find(index) == SHARED])
        raise ValueError(f"{what} cannot be matched: more than one vertex is named {shared}; {_SAY_SIDE}")
    return fitting[0]


def _by_name(network: Network, index: pd.Index, what: str, is_b: bool | None, is_partial: bool) -> np.ndarray:
    keys = as_names(index)
    if is_b is None and keys.equals(network.directory().names):
        return np.arange(network.n)
    if repeated := examples(keys[keys.duplicated()]):
        raise ValueError(f"{what} have more than one row for {repeated}")
    directory = network.directory(_side_of(network, index, what) if is_b is None else is_b)
    found = directory.find(keys)
    if shared := examples(keys[found == SHARED]):
        raise ValueError(f"{what} cannot be matched by name: more than one vertex is named {shared}")
    rows = np.full(network.n, ABSENT)
    rows[found[found >= 0]] = np.flatnonzero(found >= 0)

    strangers, total = keys[found == ABSENT], network.graph.num_vertices(True)
    if len(strangers) and len(directory.rows) < total:  # hidden vertices are no strangers
        strangers = strangers[
            Network.of_vertices(network.graph, np.arange(total)).directory().find(strangers) == ABSENT
        ]
    unmatched, left_out = f"{len(strangers):,} rows name no vertex ({examples(strangers)})", rows[directory.rows] < 0
    # Names left over on both sides are likely misspelt. Spare rows alone are usual: an edge list
    # cannot hold isolated vertices.
    is_one_whole_side = network.side is not None and any(np.array_equal(rows >= 0, network.side == b) for b in (0, 1))
    if left_out.all() or (len(strangers) and left_out.any() and not (is_one_whole_side or is_partial)):
        raise ValueError(
            f"{what} do not match the graph: {unmatched}, and {left_out.sum():,} vertices "
            f"have no row ({examples(directory.names[left_out])})"
            + ("" if network.is_named else "; the graph has no vp.name, so its indices are the names")
        )
    if len(strangers):
        warnings.warn(f"{what}: {unmatched} and are not used", stacklevel=5)
    return rows
