"""``gt-backbone predict-links``."""

import io
import sys
from argparse import Namespace
from pathlib import Path

from graph_tool import Graph

import gt_backbone as gb
from gt_backbone.cli import outputs
from gt_backbone.cli.embed import FIT_OPTIONS, find_embedding
from gt_backbone.cli.inputs import read_companion, read_either_mode
from gt_backbone.cli.running import given, report
from gt_backbone.graphs.identity import locate_sources
from gt_backbone.graphs.reading import read_network
from gt_backbone.io.files.native import GRAPH_SUFFIXES
from gt_backbone.io.files.text import suffix_of
from gt_backbone.runtime.checks import require_count


def _names_a_property(args: Namespace) -> bool:
    """``--side`` is the sources' side, unless a graph file has a vertex property of that name to tell the sides."""
    is_graph_file = args.file is not None and suffix_of(Path(args.file)) in GRAPH_SUFFIXES
    return is_graph_file and args.side in gb.load_unipartite(args.file).vp


def _model(g: Graph, args: Namespace) -> tuple["gb.Embedding | gb.LinkPredictor", bool]:
    """A map if one is given or described, and otherwise the predictor; and whether it was fitted now."""
    describes_map = bool(given(args, *FIT_OPTIONS, "init"))
    wants_fit = describes_map or bool(given(args, "features", "missing"))
    if args.embedding:
        if wants_fit:
            raise ValueError("--embedding uses a map as it is; to refine one, give it as --init")
        return gb.Embedding.from_mercator(args.embedding, g), False
    if gb.Embedding.is_stored_in(g) and not wants_fit:
        return gb.Embedding.from_graph(g), False
    if describes_map:
        if args.missing is not None:
            raise ValueError("--missing is for the predictor, and the other options ask for a map")
        return find_embedding(g, args), True
    features = read_companion(args, "features", gb.load_features)
    return gb.fit_link_predictor(g, features, rng=args.seed, **given(args, "missing", "n_jobs")), True


def run(args: Namespace) -> None:
    outputs.require_outputs(args, outputs.TABLES)
    require_count("n", args.n)
    sources = given(args, "source", "per_source")
    if args.side is not None and not _names_a_property(args):
        sources["side"], args.side = args.side, None
        args.two_mode = True
    g = read_either_mode(args)
    locate_sources(read_network(g), args.source, "name", sources.get("side"))  # a misspelt name fails before the fit
    model, is_fitted = _model(g, args)
    # Without -o, standard output holds the table alone, for a pipe.
    report(model, args, is_random=is_fitted, to_stderr=not args.output)

    links = model.predict_links(args.n, **sources)
    for path in args.output:
        outputs.write_table(links, path)
    if not args.output:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # as in our files, whatever the locale
        outputs.spreadsheet_safe(links).to_csv(sys.stdout, index=False)
