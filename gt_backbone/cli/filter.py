"""``gt-backbone filter``."""

from argparse import Namespace

from graph_tool import Graph

import gt_backbone as gb
from gt_backbone.cli import outputs
from gt_backbone.cli.inputs import read_input
from gt_backbone.cli.running import given, report
from gt_backbone.graphs.copies import visible_copy
from gt_backbone.io.save import GRAPHS

TEST_OPTIONS = ("test", "alpha", "correction", "n_surrogates", "sampler", "method", "counts")


def run(args: Namespace) -> None:
    outputs.require_outputs(args, outputs.TABLES + GRAPHS, backbone=GRAPHS, plot=outputs.FIGURES)
    if args.dim is not None and not args.mixture:
        raise ValueError("--dim needs --mixture")
    backbone = find_backbone(read_input(args, two_mode=True), args)
    report(backbone, args)
    mixture = None
    if args.mixture:
        mixture = gb.fit_mixture(backbone, rng=args.seed, **given(args, "dim", "n_jobs"))
        report(mixture, args)

    if args.backbone:
        outputs.write_graph(visible_copy((mixture or backbone).view()), args.backbone)
    for path in args.output:
        if outputs.is_table(path):
            table = backbone.to_frame()
            if mixture is not None:
                table = table.join(mixture.to_frame()[list(mixture.values)].add_prefix("mixture_"))
            outputs.write_table(table, path)
        else:
            g = backbone.store(backbone.graph)
            outputs.write_graph(g if mixture is None else mixture.store(g), path)
    if args.plot:
        outputs.write_figure(
            "mixture" if args.mixture else "backbone", mixture or backbone, args.plot, annotate=args.annotate
        )


def find_backbone(g: Graph, args: Namespace) -> "gb.Backbone":
    if args.drop_leaves:
        g = gb.drop_leaves(g, **given(args, "test"))
    options = given(args, "test", "alpha", "correction", "n_jobs")
    method = args.method or ("residual" if given(args, "counts", "strata") else "c3")
    if unused := given(args, *(("counts", "strata") if method == "c3" else ("n_surrogates", "sampler"))):
        raise ValueError(f"{next(iter(unused))}= does not apply to --method {method}")
    if method == "c3":
        return gb.geometric_backbone(g, rng=args.seed, **options | given(args, "n_surrogates", "sampler"))
    if args.counts and "weight" not in g.ep:
        raise ValueError("--counts needs a column of counts, or repeated rows")
    strata = "stratum" if "stratum" in g.ep else None
    return gb.residual_backbone(g, weight="weight" if args.counts else None, strata=strata, rng=args.seed, **options)
