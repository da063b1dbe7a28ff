"""What the commands write."""

import warnings
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Graph, GraphView

from gt_backbone.geometry.hyperbolic import on_page
from gt_backbone.graphs.maps import new_map, side_names_of
from gt_backbone.io.files.cells import FORMULA_START
from gt_backbone.io.files.text import suffix_of
from gt_backbone.io.output import atomic_path, require_output
from gt_backbone.io.save import save_graph
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.limits import MAX_NAMES

TABLES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
FIGURES = (".png", ".pdf", ".svg")

_INPUTS = ("file", "features", "labels", "init", "embedding")


def require_outputs(args: Namespace, suffixes: Sequence[str], **others: Sequence[str]) -> None:
    """Check ``-o``, and the other options that name an output, before the work starts."""
    if getattr(args, "annotate", None) is not None:
        require_count("--annotate", args.annotate, 0, MAX_NAMES)
        if not args.plot:
            raise ValueError("--annotate names points in the plot, so it needs --plot")
    inputs = [path for name in _INPUTS if (path := getattr(args, name, None))]
    outputs = [(path, suffixes) for path in args.output]
    outputs += [(path, others[name]) for name in others if isinstance(path := getattr(args, name), str)]
    for path, allowed in outputs:
        require_output(path, allowed, inputs)
    if len({Path(path).resolve() for path, _ in outputs}) < len(outputs):
        raise ValueError("two outputs have the same path")


def is_table(path: str) -> bool:
    return path.lower().endswith(TABLES)


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with an apostrophe before text that a spreadsheet would run as a formula."""
    safe = frame.copy()
    for label, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            escaped = [f"'{x}" if isinstance(x, str) and FORMULA_START.match(x) else x for x in distinct]
            safe[label] = np.array(escaped, dtype=object)[codes]
    return safe


def write_table(frame: pd.DataFrame, path: str) -> None:
    separator = "\t" if suffix_of(Path(path)) == ".tsv" else ","
    with atomic_path(path) as temporary:
        spreadsheet_safe(frame).to_csv(temporary, sep=separator, index=False)


def _set_aside(g: Graph, name: str) -> None:
    if name in g.vp:
        _set_aside(g, f"input_{name}")
        g.vp[f"input_{name}"] = g.vp[name]
        warnings.warn(f"the input's {name!r} is written as 'input_{name}'", stacklevel=1)


def write_graph(g: Graph, path: str, embedding: Any = None) -> None:
    """GraphML also gets what Gephi reads: labels, the sides' names, and a map's places as x and y."""
    if suffix_of(Path(path)) == ".graphml":
        g = GraphView(g)  # it has its own list of maps
        if "name" in g.vp and "label" not in g.vp:
            g.vp["label"] = g.vp["name"]
        if "side" in g.vp and g.vp["side"].value_type() == "bool" and "side_name" not in g.vp:
            g.vp["side_name"] = g.new_vp("string", vals=np.array(side_names_of(g), object)[g.vp["side"].fa])
        if embedding is not None:
            points = on_page(embedding.values["pos"], embedding.values["radius"])
            # Gephi's points are about 10 units wide, and its page reaches 5000.
            points *= min(5000, 40 * np.sqrt(len(points))) / (np.abs(points).max() or 1)
            for name, column in zip("xy", points.T, strict=True):
                _set_aside(g, name)
                g.vp[name] = new_map(g, embedding.network.indices_in(g), column)
    save_graph(g, path)


def write_links(result: Any, args: Namespace) -> None:
    for path in args.output:
        if is_table(path):
            write_table(result.to_frame(), path)
        else:
            write_graph(result.to_graph(), path)
    if args.plot:
        write_figure("link_backbone", result, args.plot, annotate=args.annotate)


def write_figure(name: str, result: Any, path: str, **options: Any) -> None:
    """Draw the result with the function of `gt_backbone.plot` that has this name."""
    import matplotlib

    matplotlib.use("agg")  # no window, even where there is a display
    from matplotlib import pyplot

    from gt_backbone import plot

    getattr(plot, name)(result, **options)
    with atomic_path(path) as temporary:
        pyplot.savefig(temporary, dpi=200, bbox_inches="tight")
    pyplot.close()
