"""``gt-backbone generate``."""

from argparse import Namespace

import numpy as np
import pandas as pd

import gt_backbone as gb
from gt_backbone.cli import outputs
from gt_backbone.cli.running import given, report
from gt_backbone.graphs.reading import read_network, read_two_mode
from gt_backbone.graphs.result import Result
from gt_backbone.io.save import GRAPHS


def run(args: Namespace) -> None:
    outputs.require_outputs(args, outputs.TABLES + GRAPHS, vertices=outputs.TABLES)
    generate = getattr(gb, f"generate_{args.model.replace('-', '_')}")
    g = generate(rng=args.seed, **given(args, *args.parameters))
    network = (
        read_two_mode(g, weight=g.ep.get("weight")) if "side" in g.vp else read_network(g, directed=g.is_directed())
    )
    summary = f"Generated {network.describe()}"
    if (isolated := np.count_nonzero(network.degree == 0)) and any(map(outputs.is_table, args.output)):
        summary += f"\n  {isolated:,} vertices have no link, so they are not in the edge list"
    report(summary, args)

    for path in args.output:
        if outputs.is_table(path):
            header = ("source", "target") if network.side is None else network.side_names
            table = pd.DataFrame(network.names[network.edges], columns=header)
            counts = {} if network.weight is None else {"count": network.weight.astype(int)}
            outputs.write_table(table.assign(**counts), path)
        else:
            outputs.write_graph(g, path)
    if args.vertices:
        hidden = {name: network.read(name, name) for name in g.vp if name not in ("name", "side")}
        outputs.write_table(Result(network, hidden).to_frame(), args.vertices)
