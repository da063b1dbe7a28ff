"""``gt-backbone embed``."""

from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Graph

import gt_backbone as gb
from gt_backbone.cli import outputs
from gt_backbone.cli.inputs import read_companion, read_either_mode
from gt_backbone.cli.running import as_flags, given, report
from gt_backbone.graphs.align import align_labels
from gt_backbone.graphs.reading import read_network
from gt_backbone.io.output import atomic_path
from gt_backbone.io.save import GRAPHS

FIT_OPTIONS = ("dim", "beta", "start", "feature_pull", "max_steps", "calibrate")
_MERCATOR, _PAGE = ".inf_coord", ".html"


def run(args: Namespace) -> None:
    suffixes = (*outputs.TABLES, *GRAPHS, _MERCATOR, _PAGE)
    outputs.require_outputs(args, suffixes, plot=outputs.FIGURES, validate=outputs.FIGURES)
    has_page = any(path.lower().endswith(_PAGE) for path in args.output)
    if args.labels and not (args.plot or has_page):
        raise ValueError("--labels colours the plot, so it needs --plot or -o map.html")
    interactive = gb.plot.interactive if has_page else None  # without plotly, this fails before the fit
    g = read_either_mode(args)
    labels = read_companion(args, "labels", gb.load_labels)
    colours = None if labels is None else _aligned_labels(g, labels, args)
    embedding = find_embedding(g, args, **given(args, "n_maps"))
    report(embedding, args)

    for path in args.output:
        if outputs.is_table(path):
            outputs.write_table(embedding.to_frame(), path)
        elif path.lower().endswith(_MERCATOR):
            embedding.to_mercator(path)
        elif interactive and path.lower().endswith(_PAGE):
            hover = [name for name in ("uncertainty",) if name in embedding.values]
            with atomic_path(path) as temporary:
                interactive(embedding, color=colours, hover=hover).write_html(temporary)
        else:
            outputs.write_graph(embedding.store(), path, embedding)
    if args.plot:
        outputs.write_figure("embedding", embedding, args.plot, color=colours, annotate=args.annotate)
    if args.validate:
        validation = gb.evaluate.validation(embedding, rng=args.seed)
        report(validation, args)
        if args.validate is not True:
            outputs.write_figure("validation", validation, args.validate)


def _aligned_labels(g: Graph, labels: pd.Series, args: Namespace) -> np.ndarray:
    try:
        return align_labels(read_network(g), labels, args.labels_side)
    except ValueError as error:
        raise ValueError(as_flags(str(error), args, prefix="labels_")) from None


def find_embedding(g: Graph, args: Namespace, **options: Any) -> "gb.Embedding":
    """A two-mode map if the graph has sides, otherwise a one-mode map."""
    options |= given(args, *FIT_OPTIONS, "directed", "n_jobs")
    if args.init:
        options["init"] = read_embedding(args.init, g)
    elif "side" in g.vp:
        options.setdefault("dim", 1)  # as in embed_bipartite
    features = read_companion(args, "features", gb.load_features)
    return gb.embed(g, features, rng=args.seed, **options)


def read_embedding(path: str, g: Graph) -> "gb.Embedding":
    """Mercator's map of ``g``, or the map stored in a graph file."""
    if path.lower().endswith(_MERCATOR):
        return gb.Embedding.from_mercator(path, g)
    if not path.lower().endswith(GRAPHS):
        raise ValueError(f"{path}: a map is a .gt, .graphml or {_MERCATOR} file, as `embed -o` writes")
    return gb.Embedding.from_graph(gb.load_unipartite(path))
