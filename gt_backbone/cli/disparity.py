"""``gt-backbone disparity``."""

from argparse import Namespace

import gt_backbone as gb
from gt_backbone.cli import outputs
from gt_backbone.cli.inputs import read_either_mode
from gt_backbone.cli.running import given, report
from gt_backbone.io.save import GRAPHS


def run(args: Namespace) -> None:
    outputs.require_outputs(args, outputs.TABLES + GRAPHS, plot=outputs.FIGURES)
    g = read_either_mode(args)
    if "weight" not in g.ep:
        raise ValueError("the disparity filter needs weights: name their column with --weight")
    result = gb.disparity_backbone(g, correction=args.correction, **given(args, "alpha"))
    report(result, args, is_random=False)
    outputs.write_links(result, args)
