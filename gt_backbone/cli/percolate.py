"""``gt-backbone percolate``."""

from argparse import Namespace

import gt_backbone as gb
from gt_backbone.cli import outputs
from gt_backbone.cli.filter import TEST_OPTIONS, find_backbone
from gt_backbone.cli.inputs import read_input
from gt_backbone.cli.running import given, report
from gt_backbone.runtime.checks import require_count


def run(args: Namespace) -> None:
    outputs.require_outputs(args, outputs.TABLES, plot=outputs.FIGURES)
    if args.n_runs is not None:
        require_count("n_runs", args.n_runs)
    g = read_input(args, two_mode=True)
    if gb.Backbone.is_stored_in(g) and not (args.drop_leaves or given(args, *TEST_OPTIONS, "side")):
        backbone = gb.Backbone.from_graph(g)
    else:
        backbone = find_backbone(g, args)
    report(backbone, args, is_random=False)
    curves = gb.percolation(backbone, rng=args.seed, **given(args, "n_runs", "n_jobs"))
    report(curves, args)
    for path in args.output:
        outputs.write_table(curves.to_frame(), path)
    if args.plot:
        outputs.write_figure("percolation", curves, args.plot)
