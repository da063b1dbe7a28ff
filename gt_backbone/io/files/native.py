"""graph-tool's own formats."""

import html
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graph_tool import Graph, gt_io, libcore, load_graph

from gt_backbone.io.files.text import suffix_of
from gt_backbone.io.graph_maps import adopted
from gt_backbone.io.options import Options

GRAPH_SUFFIXES = (".gt", ".graphml", ".xml", ".gml", ".dot")

# Where GML, DOT and GraphML files keep their names.
_NAME_MAPS = ("label", "vertex_name", "_graphml_vertex_id")
_unpickler_lock = threading.Lock()


def read_graph(path: Path, options: Options, one_mode: bool) -> Graph:
    """The graph with all of its property maps, and with ``vp.side`` if two-mode."""
    options.allow_only("a graph file", "names", "weight", "min_weight", *(() if one_mode else ("side",)))
    kind = suffix_of(path)[1:]
    path.stat()  # graph-tool's message for a missing file does not say that it is missing
    try:
        with _unpickling_nothing():
            g = load_graph(str(path), fmt="xml" if kind == "graphml" else kind)
    except (OSError, RuntimeError) as error:
        raise ValueError(f"graph-tool cannot read it as {kind}: {error}") from None
    unread = _clean_maps(g, kind)
    for name in _NAME_MAPS:
        is_text = name in g.vp and g.vp[name].value_type() == "string"
        if "name" not in g.vp and is_text and len(set(g.vp[name])) == g.num_vertices():
            g.vp["name"] = g.vp[name].copy()
    return adopted(g, f"{kind} file{unread}", options, one_mode)


@contextmanager
def _unpickling_nothing() -> Iterator[None]:
    """Unpickling runs code. graph-tool has one unpickler for the process, so other threads' calls pass through."""
    ours = threading.get_ident()
    with _unpickler_lock:
        libcore.set_unpickler(lambda stream: None if threading.get_ident() == ours else gt_io.unpickler(stream))
        try:
            yield
        finally:
            libcore.set_unpickler(gt_io.unpickler)


def _clean_maps(g: Graph, kind: str) -> str:
    """Undo what the format did to the values, and drop the maps of objects. Return a note on those."""
    unread = []
    for (key, name), prop in list(g.properties.items()):
        if prop.value_type() == "python::object":
            unread.append(f"{key}p.{name}")
            del g.properties[key, name]
        elif prop.value_type() == "string" and key != "g":
            if kind == "gml":
                g.properties[key, name] = prop.t(html.unescape)
            elif kind == "dot" and set(prop) <= {"\0", "\1", ""}:  # as graph-tool writes a bool
                g.properties[key, name] = prop.t("\1".__eq__, value_type="bool")
    if not unread:
        return ""
    note = f"maps of Python objects left unread ({', '.join(unread)})"
    warnings.warn(
        f"{note}, since opening them runs code: if you trust the file, graph_tool.load_graph reads them", stacklevel=5
    )
    return f", {note}"
