"""``gt-backbone project``."""

from argparse import Namespace

import gt_backbone as gb
from gt_backbone.cli import outputs
from gt_backbone.cli.inputs import read_input
from gt_backbone.cli.running import given, report
from gt_backbone.io.save import GRAPHS


def run(args: Namespace) -> None:
    outputs.require_outputs(args, outputs.TABLES + GRAPHS, plot=outputs.FIGURES)
    g = read_input(args, two_mode=True)
    options = given(args, "test", "signed", "alpha", "n_surrogates", "n_jobs")
    strata = "stratum" if "stratum" in g.ep else None
    result = gb.projection_backbone(g, strata=strata, correction=args.correction, rng=args.seed, **options)
    report(result, args)
    outputs.write_links(result, args)
