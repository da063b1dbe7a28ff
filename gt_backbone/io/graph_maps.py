"""A graph made elsewhere, with its names, weights and sides put where we look for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Graph

from gt_backbone.graphs.maps import component_names, set_side_names, side_names_of
from gt_backbone.graphs.names import as_names
from gt_backbone.graphs.reading import read_one_mode, read_two_mode
from gt_backbone.io.numerals import is_number
from gt_backbone.io.options import Options
from gt_backbone.runtime.checks import examples


def adopted(g: Graph, source: str, options: Options, one_mode: bool) -> Graph:
    """``g`` itself, changed as the options say, with ``vp.side`` if two-mode and an account in ``gp.read_as``."""
    if component_names(g.gp, "side_names") or "side_names" in g.gp:
        set_side_names(g, side_names_of(g))
    notes = [source, *_set_names_and_weights(g, options.names, options.weight, options.min_weight)]
    if not one_mode:
        notes.append(_mark_sides(g, options.side))
    g.gp["read_as"] = g.new_gp("string", ", ".join(notes))
    return g


def _set_names_and_weights(g: Graph, names: str | None, weight: Any, min_weight: float | None) -> list[str]:
    """Set ``vp.name`` and ``ep.weight`` from the maps that the user names, and return notes on that."""
    notes = []
    if names is not None:
        g.vp["name"] = g.new_vp("string", vals=as_names(read_one_mode(g).read(names, "names=")).tolist())
        notes.append(f"names from vp.{names}")
    if weight is False and "weight" in g.ep:
        del g.ep["weight"]
    elif weight not in (None, False):
        if weight not in g.ep or g.ep[weight].a is None:
            numeric = examples((name for name in g.ep if g.ep[name].a is not None), 8) or "none"
            raise ValueError(f"weight={weight!r} is no edge property of numbers (the graph has: {numeric})")
        g.ep["weight"] = g.ep[weight].copy("double")
        notes.append(f"weights from ep.{weight}")
    if min_weight is not None and "weight" not in g.ep:
        raise ValueError("min_weight= needs weights: name their edge property with weight=")
    if weight or min_weight is not None:
        values = g.ep["weight"].a
        keep = g.new_ep("bool")
        keep.a = (values != 0) & (values >= (-np.inf if min_weight is None else min_weight))
        if cut := g.num_edges() - np.count_nonzero(keep.fa):
            g.set_edge_filter(keep)
            g.purge_edges()
            g.set_edge_filter(None)
            notes.append(
                f"{cut:,} links of weight 0" + ("" if min_weight is None else f" or below {min_weight:g}") + " cut"
            )
    return notes


def _mark_sides(g: Graph, side: str | None) -> str:
    """Set ``vp.side`` from a map of two values, the higher being side B. Return a note on it."""
    if side is None and "side" not in g.vp:
        try:
            g.vp["side"] = g.new_vp("bool", vals=read_two_mode(g).side)
        except ValueError:
            raise ValueError(
                "the sides are unknown: name the vertex property that tells them apart with side= "
                f"(the graph has: {examples(g.vp.keys(), 8) or 'none'})"
            ) from None
        return "the targets of the edges are side B"
    side = side or "side"
    values = read_one_mode(g).read(side, "side=")
    codes, kinds = pd.factorize(values.ravel(), sort=True)
    if values.ndim != 1 or len(kinds) != 2 or (codes < 0).any():
        raise ValueError(f"side={side!r} must have two values, one a side, but has {examples(kinds)}")
    if side != "side" and not np.array_equal(codes, g.vp.get("side", g.vertex_index).a):
        set_side_names(g, None)
    if values.dtype == object and not all(map(is_number, as_names(kinds))):
        set_side_names(g, as_names(kinds).tolist())
    g.vp["side"] = g.new_vp("bool")
    g.vp["side"].fa = codes
    return f"side B has {side} = {as_names(kinds)[1]}"


def with_side_names(g: Graph, side_names: Sequence[str] | None) -> Graph:
    if side_names is not None:
        if isinstance(side_names, str) or len(side_names) != 2 or side_names[0] == side_names[1]:
            raise ValueError(f"side_names= takes two different names, for side A and side B, not {side_names!r}")
        set_side_names(g, list(map(str, side_names)))
    return g
