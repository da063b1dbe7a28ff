"""``gt-backbone filter``."""

from argparse import Namespace

from graph_tool import Graph

import gt_backbone as gb
from gt_backbone.cli import outputs
from gt_backbone.cli.inputs import read_input
from gt_backbone.cli.running import given, report
from gt_backbone.io.save import GRAPHS, save_graph

TEST_OPTIONS = ("test", "alpha", "correction", "n_surrogates", "sampler")


def run(args: Namespace) -> None:
    outputs.require_outputs(args, outputs.TABLES + GRAPHS, plot=outputs.FIGURES)
    if args.dim is not None and not args.mixture:
        raise ValueError("--dim needs --mixture")
    backbone = find_backbone(read_input(args, two_mode=True), args)
    report(backbone, args)
    mixture = None
    if args.mixture:
        mixture = gb.fit_mixture(backbone, rng=args.seed, **given(args, "dim", "n_jobs"))
        report(mixture, args)

    for path in args.output:
        if outputs.is_table(path):
            table = backbone.to_frame()
            if mixture is not None:
                table = table.join(mixture.to_frame()[list(mixture.values)].add_prefix("mixture_"))
            outputs.write_table(table, path)
        else:
            g = backbone.store()
            save_graph(g if mixture is None else mixture.store(g), path)
    if args.plot:
        outputs.write_figure("mixture" if args.mixture else "backbone", mixture or backbone, args.plot)


def find_backbone(g: Graph, args: Namespace) -> "gb.Backbone":
    if args.drop_leaves:
        g = gb.drop_leaves(g, **given(args, "test"))
    return gb.geometric_backbone(g, rng=args.seed, **given(args, *TEST_OPTIONS, "n_jobs"))
