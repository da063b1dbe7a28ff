"""graph-tool's own formats."""

from pathlib import Path

from graph_tool import Graph, load_graph

from gt_backbone.io.files.options import Options
from gt_backbone.io.files.text import suffix_of
from gt_backbone.io.graph_maps import adopted

GRAPH_SUFFIXES = (".gt", ".graphml", ".xml", ".gml", ".dot")

# Where GML, DOT and GraphML files keep their names.
_NAME_MAPS = ("label", "vertex_name", "_graphml_vertex_id")


def read_graph(path: Path, options: Options, one_mode: bool) -> Graph:
    """The graph with all of its property maps, and with ``vp.side`` if two-mode."""
    options.allow_only("a graph file", "names", "weight", "min_weight", *(() if one_mode else ("side",)))
    kind = suffix_of(path)[1:]
    path.stat()  # graph-tool's message for a missing file does not say that it is missing
    try:
        g = load_graph(str(path), fmt="xml" if kind == "graphml" else kind)
    except (OSError, RuntimeError) as error:
        raise ValueError(f"graph-tool cannot read it as {kind}: {error}") from None
    for name in _NAME_MAPS:
        is_text = name in g.vp and g.vp[name].value_type() == "string"
        if "name" not in g.vp and is_text and len(set(g.vp[name])) == g.num_vertices():
            g.vp["name"] = g.vp[name].copy()
    return adopted(g, f"{kind} file", options, one_mode)
