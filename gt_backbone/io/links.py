"""Links between named rows and columns: what every input becomes on its way to a graph."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from graph_tool import Graph

from gt_backbone.graphs.arrays import build_graph, pair_keys
from gt_backbone.graphs.maps import set_side_names
from gt_backbone.graphs.names import as_names
from gt_backbone.runtime.checks import examples
from gt_backbone.runtime.limits import require_memory, require_size

_BYTES_PER_NAME = 256


@dataclass(frozen=True, eq=False)
class Links:
    """The entries of a table, with repeats and zeros still in.

    Attributes
    ----------
    ends : ndarray of shape (m, 2)
        Each entry's row and column.
    names : pair of Index
        The names of the rows and of the columns, as text.
    weights : ndarray of shape (m,) or None
    is_matrix : bool
        Whether the source was a matrix, which a one-mode network needs to be square.
    side_names : pair of str or None
    notes : tuple of str
        How the source was read.
    zeros_are_links : bool
        True for KONECT, whose weights are rounded, and may be signed.
    """

    ends: np.ndarray
    names: tuple[pd.Index, pd.Index]
    weights: np.ndarray | None = None
    is_matrix: bool = False
    side_names: tuple[str, str] | None = None
    notes: tuple[str, ...] = ()
    zeros_are_links: bool = False

    def noting(self, *notes: str) -> "Links":
        """The same links, with notes put before their own."""
        return replace(self, notes=(*notes, *self.notes))

    def describe(self, entry: int) -> str:
        row, column = self.ends[entry]
        return f"({self.names[0][row]!r}, {self.names[1][column]!r})"


def require_names(count: int) -> None:
    """Refuse a size that is only declared, before a name is made for each vertex."""
    require_size(count, 0)
    require_memory(int(count) * _BYTES_PER_NAME, f"a network of {count:,} named vertices")


def numbered(count: int, start: int = 0) -> pd.Index:
    require_names(count)
    return pd.Index(list(map(str, range(start, start + count))), dtype=object)


def number_names(ids: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each id's number, and the names."""
    codes, distinct = pd.factorize(ids)
    names = np.asarray(distinct, dtype=object)
    if pd.api.types.infer_dtype(names) != "string":
        merged, names = pd.factorize(as_names(names).to_numpy())  # 1 and "1" are one name
        codes = merged[codes]
    return _in_vertex_order(codes, names)


def _in_vertex_order(codes: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Names stay in order of appearance, unless all are whole numbers: then they rise.

    Vertex i of a file with ids 0 to n - 1 is then row i of the user's feature matrix.
    """
    if all(name.isdecimal() and len(name) < 19 for name in names):
        order = np.argsort([int(name) for name in names], kind="stable")
        codes, names = np.argsort(order)[codes], names[order]
    return codes, pd.Index(names, dtype=object)


def two_mode_graph(links: Links, min_weight: float | None = None) -> Graph:
    """The graph with the rows as side A and the columns as side B."""
    n_a, n_b = map(len, links.names)
    links = _merged(links, min_weight)
    g = _named_graph(links.names[0].append(links.names[1]), links.ends + np.array([0, n_a]), links)
    g.vp["side"] = g.new_vp("bool", vals=np.arange(n_a + n_b) >= n_a)
    if links.side_names and links.side_names[0] != links.side_names[1]:
        set_side_names(g, links.side_names)
    return g


def one_mode_graph(links: Links, min_weight: float | None = None) -> Graph:
    """The graph in which a row and a column of the same name are one vertex."""
    links = _merged(_in_one_id_space(links), min_weight)
    note = "links given in both directions count once"
    links = _without_repeats(links, pair_keys(links.ends, len(links.names[0])), "max", note)
    return _named_graph(links.names[0], links.ends, links)


def as_frame(matrix: Any, index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    """A sparse matrix as a sparse DataFrame whose absent cells are 0."""
    frame = pd.DataFrame.sparse.from_spmatrix(sp.csc_matrix(matrix), index=index, columns=columns)
    if matrix.dtype.kind == "f":  # pandas 3 would show NaN
        for _, column in frame.items():
            column.array.fill_value = 0.0
    return frame


def _in_one_id_space(links: Links) -> Links:
    rows, columns = links.names
    if rows.equals(columns):
        return links
    if links.is_matrix:
        if len(rows) != len(columns):
            raise ValueError(
                f"an adjacency matrix must be square, not {len(rows):,} x {len(columns):,}: "
                "a two-mode network needs load_bipartite, bipartite_graph or --two-mode"
            )
        if strangers := examples(columns.difference(rows, sort=False)):
            raise ValueError(f"an adjacency matrix needs the same names on both axes; no row is {strangers}")
        return replace(
            links,
            ends=np.c_[links.ends[:, 0], rows.get_indexer(columns)[links.ends[:, 1]]],
            names=(rows, rows),
        )
    shared, distinct = pd.factorize(rows.append(columns))
    appearances, order = pd.factorize(shared[(links.ends + np.array([0, len(rows)])).ravel()])
    codes, names = _in_vertex_order(appearances, distinct.to_numpy()[order])
    return replace(links, ends=codes.reshape(-1, 2), names=(names, names))


def _merged(links: Links, min_weight: float | None) -> Links:
    """Each link once, its weights summed, without zeros or those below ``min_weight``."""
    ends, weights, notes = links.ends.astype(np.int64, copy=False), links.weights, list(links.notes)
    if min_weight is not None and np.isnan(min_weight):
        raise ValueError("min_weight must be a number, not nan")
    if weights is not None and not links.zeros_are_links:
        if min_weight is None and (weights < 0).any():
            entry = int(np.argmax(weights < 0))
            raise ValueError(
                f"the link {links.describe(entry)} has the negative weight {weights[entry]:g}: "
                "min_weight=0 leaves such links out" + ("" if links.is_matrix else ", and weight=False keeps them")
            )
        if not links.is_matrix and not weights.all():
            notes.append(f"{np.count_nonzero(weights == 0):,} rows of weight 0 are no links")
        ends, weights = ends[weights != 0], weights[weights != 0]

    links = replace(links, ends=ends, weights=weights, notes=tuple(notes))
    links = _without_repeats(links, ends[:, 0] * len(links.names[1]) + ends[:, 1], "sum", "repeated links merged")
    return links if min_weight is None else _without_light(links, min_weight)


def _without_repeats(links: Links, keys: np.ndarray, combine: str, note: str) -> Links:
    """The first link of each key, with the combined weights of all."""
    rising = np.sort(keys)  # far faster than hashing every key
    repeated = rising[1:][np.diff(rising) == 0]
    if not len(repeated):
        return links
    involved = np.flatnonzero(pd.Index(keys).isin(repeated))
    keep = np.ones(len(keys), bool)
    keep[involved] = ~pd.Index(keys[involved]).duplicated()
    weights = links.weights
    if weights is not None:
        weights = weights.copy()
        weights[involved] = pd.Series(weights[involved]).groupby(keys[involved]).transform(combine)
    return _only(replace(links, weights=weights), keep, f"{len(repeated):,} {note}")


def _without_light(links: Links, min_weight: float) -> Links:
    if links.weights is None and not links.is_matrix:
        raise ValueError("min_weight= needs weights: name their column with weight=")
    keep = (np.ones(len(links.ends)) if links.weights is None else links.weights) >= min_weight
    return _only(links, keep, f"{np.count_nonzero(~keep):,} links below weight {min_weight:g} cut")


def _only(links: Links, keep: np.ndarray, note: str) -> Links:
    weights = None if links.weights is None else links.weights[keep]
    return replace(links, ends=links.ends[keep], weights=weights, notes=(*links.notes, note))


def _named_graph(names: pd.Index, edges: np.ndarray, links: Links) -> Graph:
    require_size(len(names), len(edges))
    g = build_graph(len(names), edges)
    g.vp["name"] = g.new_vp("string", vals=names.tolist())
    if links.weights is not None:
        g.ep["weight"] = g.new_ep("double")
        g.ep["weight"].a = links.weights
    if links.notes:
        g.gp["read_as"] = g.new_gp("string", " ".join(", ".join(links.notes).split()))
    return g
