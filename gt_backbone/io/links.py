"""Links between named rows and columns: what every input becomes on its way to a graph."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from graph_tool import Graph, map_property_values

from gt_backbone.graphs.arrays import build_graph, pair_keys, rank_in_side, returned_share
from gt_backbone.graphs.maps import set_side_names
from gt_backbone.graphs.names import as_names
from gt_backbone.graphs.reading import SOME_RETURNED
from gt_backbone.io.titles import are_two_kinds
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
    counts_repeats : bool
        Whether, with no weights, a link that is repeated gets its number of entries as one.
    strata : Categorical or None
        Each entry's site or year. Links merge only within one.
    is_two_way : ndarray or bool
        The entries that the format declares to have no direction.
    """

    ends: np.ndarray
    names: tuple[pd.Index, pd.Index]
    weights: np.ndarray | None = None
    is_matrix: bool = False
    side_names: tuple[str, str] | None = None
    notes: tuple[str, ...] = ()
    zeros_are_links: bool = False
    counts_repeats: bool = False
    strata: pd.Categorical | None = None
    is_two_way: np.ndarray | bool = False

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
    elif all(name.endswith(".0") and name[:-2].isdecimal() for name in names):  # ids that pandas wrote as floats
        names = np.array([name[:-2] for name in names], dtype=object)
    return _in_vertex_order(codes, names)


def _in_vertex_order(codes: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Names stay in order of appearance, unless all are whole numbers: then they rise.

    Vertex i of a file with ids 0 to n - 1 is then row i of the user's feature matrix.
    """
    if all(map(str.isdecimal, names)) and max(map(len, names), default=0) < 19:
        order = np.argsort(np.fromiter(map(int, names), np.int64), kind="stable")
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


def _each_way(links: Links) -> Links:
    """An entry that has no direction, among others that have, runs both ways."""
    if len(links.ends) and np.all(links.is_two_way):
        raise ValueError("directed=True needs links with a direction, and these are declared undirected")
    back = np.flatnonzero(links.is_two_way)
    weights = None if links.weights is None else np.r_[links.weights, links.weights[back]]
    return replace(links, ends=np.r_[links.ends, links.ends[back, ::-1]], weights=weights)


def graph_of(links: Links, min_weight: float | None, one_mode: bool, directed: bool) -> Graph:
    return _one_mode_graph(links, min_weight, directed) if one_mode else two_mode_graph(links, min_weight)


def _one_mode_graph(links: Links, min_weight: float | None, directed: bool) -> Graph:
    """The graph in which a row and a column of the same name are one vertex."""
    rows, columns = links.names
    # Numbers overlap by chance, but a name in both columns shows that they hold one kind of thing.
    has_two_kinds = links.side_names and not links.is_matrix and are_two_kinds(*links.side_names)
    has_two_kinds = has_two_kinds and all(map(str.isdecimal, rows[rows.isin(columns)]))
    links = _in_one_id_space(links)
    links = _merged(_each_way(links) if directed else links, min_weight)
    if not directed:
        keys = pair_keys(links.ends, len(links.names[0]))
        is_symmetric = returned_share(links.ends[np.not_equal(*links.ends.T)], len(links.names[0])) == 1
        note = "links given in both directions count once" if is_symmetric else SOME_RETURNED
        links = _without_repeats(links, keys, "max", note)
    g = _named_graph(links.names[0], links.ends, links)
    g.set_directed(directed)
    if has_two_kinds:
        g.gp["two_kinds"] = g.new_gp("string", examples(links.side_names or ()))
    return g


def _is_numbering(names: pd.Index) -> bool:
    """As pandas and R name an axis that has no names."""
    forms = ("", 0), ("", 1), ("V", 1), ("X", 1)
    return any(names.equals(prefix + numbered(len(names), start)) for prefix, start in forms)


def _as_in_r(name: str) -> str:
    return re.sub(r"^(?=[\d_])", "X", re.sub(r"[^\w.]", ".", name))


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
        # Where only one axis has names of its own, or R has made identifiers of them, the order tells.
        has_row_names = _is_numbering(columns) or columns.equals(rows.map(_as_in_r))
        if set(rows) != set(columns) and (has_row_names or _is_numbering(rows)):
            return replace(links, names=(rows, rows) if has_row_names else (columns, columns))
        if strangers := examples(columns.difference(rows, sort=False)):
            raise ValueError(f"an adjacency matrix needs the same names on both axes; no row is {strangers}")
        ends = np.c_[links.ends[:, 0], rows.get_indexer(columns)[links.ends[:, 1]]]
        return replace(links, ends=ends, names=(rows, rows))
    shared, distinct = pd.factorize(rows.append(columns))
    # The vertices without links, which a list can hold, come last.
    appearances, order = pd.factorize(np.r_[shared[(links.ends + np.array([0, len(rows)])).ravel()], shared])
    codes, names = _in_vertex_order(appearances, distinct.to_numpy()[order])
    return replace(links, ends=codes[: links.ends.size].reshape(-1, 2), names=(names, names))


def _merged(links: Links, min_weight: float | None) -> Links:
    """Each link once, its weights summed, without zeros or those below ``min_weight``."""
    weights, notes = links.weights, []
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
        links = links if weights.all() else _only(links, weights != 0, *notes)

    keys = links.ends[:, 0].astype(np.int64) * len(links.names[1]) + links.ends[:, 1]
    if links.strata is not None:
        keys = pd.factorize(keys)[0] * len(links.strata.categories) + links.strata.codes
    is_counted = weights is None and links.counts_repeats
    note = "repeated links merged" + ", with their numbers of rows as weights" * is_counted
    merged = _without_repeats(replace(links, weights=np.ones(len(keys))) if is_counted else links, keys, "sum", note)
    links = links if len(merged.ends) == len(keys) else merged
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


def _only(links: Links, keep: np.ndarray, *notes: str) -> Links:
    weights, strata = (None if column is None else column[keep] for column in (links.weights, links.strata))
    return replace(links, ends=links.ends[keep], weights=weights, strata=strata, notes=(*links.notes, *notes))


def _named_graph(names: pd.Index, edges: np.ndarray, links: Links) -> Graph:
    require_size(len(names), len(edges))
    g = build_graph(len(names), edges)
    g.vp["name"] = g.new_vp("string")
    map_property_values(g.vertex_index, g.vp["name"], names.tolist().__getitem__)
    if links.weights is not None:
        g.ep["weight"] = g.new_ep("double")
        g.ep["weight"].a = links.weights
    if links.strata is not None:
        stratum, titles = g.new_ep("int32_t"), links.strata.categories
        stratum.a, g.ep["stratum"] = links.strata.codes, g.new_ep("string")
        map_property_values(stratum, g.ep["stratum"], titles.__getitem__)
    if links.notes:
        g.gp["read_as"] = g.new_gp("string", " ".join(", ".join(links.notes).split()))
    return g


def links_among(names: pd.Index, ends: np.ndarray, weights: np.ndarray | None, is_b: np.ndarray | None) -> Links:
    """From a format that lists its vertices, so that ``ends`` index one list of names."""
    if is_b is None:
        return Links(ends, (names, names), weights, counts_repeats=True)
    if (inside := is_b[ends[:, 0]] == is_b[ends[:, 1]]).any():
        raise ValueError(f"the graph is not bipartite: {examples(names[ends[inside][0]])} are linked, and on one side")
    ends = rank_in_side(is_b)[np.where(is_b[ends[:, :1]], ends[:, ::-1], ends)]
    return Links(ends, (names[~is_b], names[is_b]), weights, counts_repeats=True)
