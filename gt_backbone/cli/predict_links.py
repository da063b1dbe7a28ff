"""``gt-backbone predict-links``."""

import io
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from graph_tool import Graph

import gt_backbone as gb
from gt_backbone.cli import outputs
from gt_backbone.cli.embed import FIT_OPTIONS, find_embedding
from gt_backbone.cli.inputs import READING, read_companion, read_either_mode
from gt_backbone.cli.running import given, report
from gt_backbone.graphs.identity import locate_sources
from gt_backbone.graphs.reading import read_network
from gt_backbone.io.files.native import GRAPH_SUFFIXES
from gt_backbone.io.files.text import suffix_of
from gt_backbone.prediction.archive import SUFFIX
from gt_backbone.runtime.checks import require_count


def _names_a_property(args: Namespace) -> bool:
    """``--side`` is the sources' side, unless a graph file has a vertex property of that name to tell the sides."""
    is_graph_file = args.file is not None and suffix_of(Path(args.file)) in GRAPH_SUFFIXES
    return is_graph_file and args.side in gb.load_unipartite(args.file).vp


def _model(g: Graph, args: Namespace) -> tuple[Any, bool]:
    """A map if one is given or described, and otherwise the predictor; and whether it was fitted now."""
    describes_map = bool(given(args, *FIT_OPTIONS, "init"))
    for_predictor = given(args, "missing", "save", "newcomer")
    if for_predictor and (describes_map or args.embedding):
        raise ValueError(f"--{next(iter(for_predictor))} is for the predictor, and the other options ask for a map")
    wants_fit = describes_map or bool(for_predictor or args.features)
    if args.embedding:
        if wants_fit or args.directed:
            raise ValueError("--embedding uses a map as it is; to refine one, give it as --init")
        return gb.Embedding.from_mercator(args.embedding, g), False
    if gb.Embedding.is_stored_in(g) and not wants_fit:
        stored = gb.Embedding.from_graph(g)
        if stored.network.is_directed or not args.directed:
            return stored, False
    if describes_map:
        return find_embedding(g, args), True
    features = read_companion(args, "features", gb.load_features)
    return gb.fit_link_predictor(g, features, rng=args.seed, **given(args, "directed", "missing", "n_jobs")), True


def _saved_predictor(args: Namespace) -> "gb.LinkPredictor":
    fitting = (*FIT_OPTIONS, *READING, "init", "features", "missing", "embedding", "directed")
    if unused := given(args, *(name for name in fitting if name != "side")):
        raise ValueError(f"{next(iter(unused))}= does not apply to a saved predictor, which is used as it is")
    return gb.LinkPredictor.load(args.file, n_jobs=args.n_jobs)


def run(args: Namespace) -> None:
    outputs.require_outputs(args, outputs.TABLES, save=(SUFFIX,))
    require_count("n", args.n)
    sources = given(args, "source", "per_source")
    if args.newcomer and sources:
        raise ValueError("--newcomer is the source, so it cannot go with --source or --per-source")
    if args.side is not None and not _names_a_property(args):
        sources["side"], args.side = args.side, None
        args.two_mode = True
    if args.file is not None and args.file.lower().endswith(SUFFIX):
        model, is_fitted = _saved_predictor(args), False
    else:
        g = read_either_mode(args)
        # A misspelt name fails before the fit.
        locate_sources(read_network(g), args.source or args.newcomer, "name", sources.get("side"))
        model, is_fitted = _model(g, args)
    # Without -o, standard output holds the table alone, for a pipe.
    report(model, args, is_random=is_fitted, to_stderr=not args.output)
    if args.save:
        model.save(args.save)

    links = (
        model.predict_newcomer(args.newcomer, args.n, **sources)
        if args.newcomer
        else model.predict_links(args.n, **sources)
    )
    for path in args.output:
        outputs.write_table(links, path)
    if not args.output:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # as in our files, whatever the locale
        outputs.spreadsheet_safe(links).to_csv(sys.stdout, index=False)
