"""Who is who: the vertices that a user gives, as rows of a `Network`.

Text and pandas objects are names, and a ``Vertex`` is itself. A bare integer is an index, unless it could be a name.
"""

import numbers
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Vertex, VertexPropertyMap

from gt_backbone.graphs.names import ABSENT, SHARED, as_names
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.nonlinks import as_links
from gt_backbone.runtime.checks import examples, require_choice, require_count
from gt_backbone.runtime.limits import require_memory

# Our tables say in their ``attrs`` what they hold, and pandas hands that on to their columns.
HOLDS_INDICES, SIDE_OF_COLUMN = "gt_backbone_indices", "gt_backbone_sides"
INDEX_TITLE = "vertex"


def is_vertex_index(values: pd.Index | pd.Series) -> bool:
    """Whether these look like the index of a result's table."""
    return values.name == INDEX_TITLE and values.dtype.kind in "iu"


def _side_told_by(network: Network, given: Any) -> bool | None:
    """A column knows its side if it has a side's name, or comes from one of our tables."""
    if not isinstance(given, pd.Series | pd.Index):
        return None
    return network.side_called(getattr(given, "attrs", {}).get(SIDE_OF_COLUMN, {}).get(given.name, given.name))


def _require_clear(network: Network, integers: np.ndarray, is_b: bool | None) -> None:
    cures = "pass by='name' or by='index'"
    if not network.keeps_indices:
        raise ValueError(
            f"vertices were removed from the graph after this result was computed, so {integers[0]} is unclear: "
            f"give a Vertex, or {cures} for the indices that to_frame() shows"
        )
    if not network.is_named:
        return
    for side in (is_b,) if is_b is not None or network.side is None else (False, True):
        directory = network.directory(side)
        differs = (directory.numbers >= 0) & (directory.numbers != network.vertices[directory.rows])
        if differs.any() and ((directory.numbers >= 0).all() or np.isin(integers, directory.numbers[differs]).any()):
            raise ValueError(
                f"the vertices have numbers for names, so {integers[0]} could be a name or an index: {cures}"
            )


def _by_index(indices: np.ndarray, known: np.ndarray) -> np.ndarray:
    order = np.argsort(known, kind="stable")
    rows = order.take(np.searchsorted(known, indices, sorter=order), mode="clip")
    if (missing := (known[rows] != indices) | (indices < 0)).any():
        raise ValueError(f"vertex {indices[missing][0]} is hidden or not in the graph")
    return rows


def _by_name(network: Network, names: np.ndarray, is_b: bool | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows, on the side ``is_b`` for a name that both sides have, and whether they both have it."""
    rows = network.directory().find(names)
    is_shared = rows == SHARED
    if is_b is not None:
        rows[is_shared] = network.directory(is_b).find(names[is_shared])
    if (rows >= 0).all():
        return rows, is_shared
    first = names[rows < 0][:1]
    name = as_names(first)[0]
    if not is_shared[rows < 0][0]:
        raise ValueError(f"no vertex is named {name!r}")
    if network.side is not None and all(network.directory(side).find(first)[0] >= 0 for side in (False, True)):
        raise ValueError(f"more than one vertex is named {name!r}, one on each side: pass side='A' or side='B'")
    raise ValueError(f"more than one vertex is named {name!r}: give a Vertex, or its index with by='index'")


def _has_a_flag_for_each(network: Network, given: Any, flags: tuple[int, int]) -> bool:
    sizes = network.n, network.graph.num_vertices(True)
    if not isinstance(given, np.ndarray | list) or len(array := np.atleast_1d(np.asarray(given))) not in sizes:
        return False
    return array.ndim == 1 and array.dtype.kind in "biu" and bool(np.isin(array, flags).all())


def _is_mask(network: Network, given: Any, by: str | None) -> bool:
    """graph-tool holds a bool map as bytes, so its array is one too."""
    if isinstance(given, VertexPropertyMap):
        return given.value_type() == "bool"
    kinds = (bool, np.uint8) if by is None else (bool,)
    return _has_a_flag_for_each(network, given, (0, 1)) and np.asarray(given).dtype in kinds


def _find(network: Network, given: Any, by: str | None, is_b: bool | None) -> tuple[np.ndarray, np.ndarray]:
    """Rows in the shape of ``given``, and which of them only the side decided."""
    require_choice("by", by, (None, "name", "index"))
    if _is_mask(network, given, by):
        rows = np.flatnonzero(network.read(given, "a mask"))
        return rows, np.zeros(len(rows), bool)
    if by is None and isinstance(given, pd.Series | pd.Index | pd.DataFrame | pd.api.extensions.ExtensionArray):
        is_ours = isinstance(given, pd.Index) or (isinstance(given, pd.Series) and HOLDS_INDICES in given.attrs)
        by = "index" if is_ours and is_vertex_index(given) else "name"
    if isinstance(given, Iterator | set | frozenset):
        given = list(given)
    array = np.asarray(given, dtype=None if hasattr(given, "__array__") else object)
    flat = array.ravel()
    if flat.dtype == object:
        is_vertex = np.array([isinstance(one, Vertex) for one in flat], bool)
        is_text = np.array([isinstance(one, str) for one in flat], bool)
    else:
        is_vertex, is_text = np.zeros(len(flat), bool), np.full(len(flat), flat.dtype.kind == "U")
    is_name = ~is_vertex & (is_text | (by == "name"))
    is_index = ~is_vertex & ~is_name

    rows, is_shared = np.empty(len(flat), np.int64), np.zeros(len(flat), bool)
    if is_vertex.any():
        rows[is_vertex] = _by_index(flat[is_vertex].astype(np.int64), network.indices_in(network.graph))
    if is_name.any():
        rows[is_name], is_shared[is_name] = _by_name(network, flat[is_name], is_b)
    if is_index.any():
        if pd.api.types.infer_dtype(flat[is_index]) != "integer":
            raise ValueError("vertices must be given as Vertex objects, integer indices or names")
        indices = flat[is_index].astype(np.int64)
        if by is None:
            _require_clear(network, indices, is_b)
        rows[is_index] = _by_index(indices, network.vertices)
    return rows.reshape(array.shape), is_shared.reshape(array.shape)


def _require_on_side(network: Network, rows: np.ndarray, is_b: bool, cure: str = "") -> None:
    assert network.side is not None
    if strangers := examples(network.names[rows[network.side[rows] != is_b]]):
        raise ValueError(f"{network.describe_side(is_b)} has no vertex {strangers}{cure}")


def locate(network: Network, vertices: Any, by: str | None = None, side: str | None = None) -> np.ndarray:
    """The rows of one or many vertices, which must be on ``side`` if that is given."""
    # The second pair is what ~ makes of graph-tool's bytes.
    is_flagged = network.n > 2 and any(_has_a_flag_for_each(network, vertices, flags) for flags in ((0, 1), (254, 255)))
    if is_flagged and by is None and not _is_mask(network, vertices, by):
        raise ValueError("these numbers could be a mask or indices: give bools, as in mask.a == 0, or pass by='index'")
    is_b = _side_told_by(network, vertices) if side is None else network.require_side(side)
    rows = _find(network, vertices, by, is_b)[0]
    if side is not None and is_b is not None:
        _require_on_side(network, rows, is_b)
    return rows


def _sides_of(network: Network, first: Any, second: Any) -> Sequence[bool | None]:
    if network.side is None:
        return None, None
    own, other = _side_told_by(network, first), _side_told_by(network, second)
    own = other is False if own is None else own
    return own, not own if other is None else other


def locate_pairs(
    network: Network, first: Any, second: Any, by: str | None = None, sides: Sequence[str] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of both ends, broadcast. Where both sides have a name, the first is on side A unless told otherwise."""
    wanted = _sides_of(network, first, second)
    if sides is not None:
        if isinstance(sides, str) or len(sides) != 2:
            raise ValueError(f"sides takes the side of each end, as in ('B', 'B'), not {sides!r}")
        wanted = [network.require_side(side, "sides") for side in sides]
    found = [_find(network, end, by, is_b) for end, is_b in zip((first, second), wanted, strict=True)]
    i, j, is_assumed = np.broadcast_arrays(found[0][0], found[1][0], found[0][1] | found[1][1] | (sides is not None))
    for rows, is_b in zip((i, j), wanted, strict=True):
        if is_b is not None:
            cure = ": in a pair, the first is on side A and the second on side B" * (sides is None)
            _require_on_side(network, rows[is_assumed], is_b, cure)
    return i, j


def _are_known(network: Network, given: Any, by: str | None, is_b: bool | None) -> np.ndarray:
    """Whether each name or index in a column is that of a vertex. Where the sides share names, on this side."""
    values = np.asarray(given, dtype=object)
    is_text = np.array([isinstance(one, str) for one in values], bool)
    is_name = is_text | (by == "name") | (by is None and isinstance(given, pd.Series) and not is_vertex_index(given))
    is_index = ~is_name & np.array([isinstance(one, numbers.Integral) for one in values], bool)
    is_known = np.ones(len(values), bool)
    is_known[is_name] = (
        network.directory(None if network.directory().names.is_unique else is_b).find(values[is_name]) != ABSENT
    )
    if by is None and is_index.any():
        _require_clear(network, values[is_index].astype(np.int64), is_b)
    is_known[is_index] = np.isin(values[is_index].astype(np.int64), network.vertices)
    return is_known


def locate_links(network: Network, pairs: Any, by: str | None, what: str) -> tuple[np.ndarray, int]:
    """Pairs that could be links, from the rows of a table, each once and with its ends ordered as in a link.

    The distinct rows with a vertex that the network lacks are left out, and counted.
    """
    if not isinstance(pairs, pd.DataFrame | np.ndarray):  # a set, or graph-tool's edges
        pairs = np.array([tuple(pair) if isinstance(pair, Iterable) else pair for pair in pairs], dtype=object)
    is_frame = isinstance(pairs, pd.DataFrame)
    if pairs.ndim != 2 or len(pairs) == 0 or pairs.shape[1] < 2 or (pairs.shape[1] > 2 and not is_frame):
        raise ValueError(f"{what} must have two vertices in each of one or more rows, not shape {pairs.shape}")
    ends = [pairs.iloc[:, end] if is_frame else pairs[:, end] for end in (0, 1)]
    if is_frame and "source_side" in pairs:
        is_b = pairs["source_side"] == "B"
        ends = [ends[end].astype(object).mask(is_b, ends[1 - end]).rename(None) for end in (0, 1)]
    is_known = np.all(
        [_are_known(network, end, by, is_b) for end, is_b in zip(ends, _sides_of(network, *ends), strict=True)], axis=0
    )
    if not is_known.any():
        raise ValueError(
            f"no row of {what} has two vertices of the graph: they are like {examples(np.asarray(ends[0]))}"
        )
    unseen = {tuple(pair) for pair in zip(*(as_names(np.asarray(end)[~is_known]) for end in ends), strict=True)}
    rows = np.column_stack(locate_pairs(network, ends[0][is_known], ends[1][is_known], by))
    first, second = (rows if network.side is None else network.side[rows]).T
    if (first == second).any():
        which = "one vertex twice" if network.side is None else "two vertices of one side"
        raise ValueError(f"{what} cannot hold {which}: {examples(network.names[rows[first == second]])}")
    return np.unique(as_links(network, rows), axis=0), len(unseen)


def locate_sources(network: Network, source: Any, by: str | None, side: str | None) -> np.ndarray:
    """Distinct rows; with no ``source``, all of a side or of the network."""
    if source is not None:
        return pd.unique(locate(network, source, by, side).ravel())
    return np.arange(network.n) if side is None else np.flatnonzero(network.side == network.require_side(side))


def pair_table(network: Network, pairs: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
    """``source`` and ``target`` by name, in a form that `locate_pairs` and `locate_links` take back."""
    table = pd.DataFrame({"source": network.names[pairs[:, 0]], "target": network.names[pairs[:, 1]], **columns})
    if (
        network.side is not None
        and (is_b := network.side[pairs[:, 0]]).any()
        and not network.directory().names.is_unique
    ):
        if not is_b.all():
            raise ValueError(
                "the two sides share names, so take one side's sources at a time: pass side='A' or side='B'"
            )
        table["source_side"] = "B"
        table.attrs[SIDE_OF_COLUMN] = {"source": "B", "target": "AB"[int(network.side[pairs[0, 1]])]}
    elif network.side is not None and len(pairs) and not network.side[pairs].any():
        table.attrs[SIDE_OF_COLUMN] = {"source": "A", "target": "A"}
    return table


def common_rows(network: Network, other: Network, complaint: str) -> np.ndarray:
    """Each vertex's row in ``other``, or ABSENT. At least one must have a row."""
    rows = network.rows_in(other)
    if (rows < 0).all():
        raise ValueError(f"{complaint}: names like {examples(other.names)} are not like {examples(network.names)}")
    return rows


def prediction_sources(
    network: Network, n: int, source: Any, per_source: bool, side: str | None, by: str | None
) -> tuple[np.ndarray, int]:
    """The sources and the count of a call to ``predict_links``, if its table can be held."""
    n, sources = min(require_count("n", n, 0), network.n**2), locate_sources(network, source, by, side)
    rows = len(sources) * min(n, network.n) if per_source else min(n, len(sources) * network.n)
    require_memory(rows * 100, f"a table of {rows:,} pairs")
    return sources, n
