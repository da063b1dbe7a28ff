"""Table 1 of the filter paper: noise on side B at three percentiles, after leaves are dropped."""

import sys

import pandas as pd
from common import bipartite, bipartite_path, has_data, print_table

import gt_backbone as gb

# Cora's first figure follows the paper's percentage; BlogCatalog's last is a misprint there.
PAPER = {
    "pollinators": (109, 171, 264),
    "cora": (547, 754, 948),
    "citeseer": (608, 868, 1121),
    "blogcatalog": (2877, 3969, None),
    "youtube": (5366, 7126, 8900),
    "metabolic": (508, 648, 849),
    "languages": (79, 123, 159),
}
YOUTUBE_LINES = 157_000
METABOLITES = ("h2o", "coa", "atp", "adp", "nad", "nadp")


def filtered(name):
    if name == "youtube":
        links = pd.read_csv(bipartite_path(name), sep="\t", header=None, nrows=YOUTUBE_LINES)
        g = gb.bipartite_graph(list(links.itertuples(index=False)))
    else:
        g = bipartite(name)
    return gb.geometric_backbone(gb.drop_leaves(g), sampler="numba", rng=1)


def row(name):
    backbone = filtered(name)
    size = backbone.is_tested.sum()
    ours = [int(backbone.at(alpha).noise.fa.sum()) for alpha in (0.15, 0.05, 0.01)]
    gap = max(abs(a - b) for a, b in zip(ours, PAPER[name], strict=True) if b)
    return {
        "network": name,
        "side B": size,
        "noise at 85 / 95 / 99": " / ".join(map(str, ours)),
        "paper": " / ".join(str(count or "-") for count in PAPER[name]),
        "largest gap": f"{gap / size:.1%}",
    }


if __name__ == "__main__":
    if not has_data("all but the languages"):
        print_table([row("languages")])
        sys.exit()
    print_table(map(row, PAPER))
    table = filtered("metabolic").to_frame().query("side == 'B'")
    chosen = table[table.name.str.fullmatch(f"(M_)?({'|'.join(METABOLITES)})(_[a-z])?")]
    print_table(chosen[["name", "degree", "clustering", "null_mean", "pvalue", "signal"]].to_dict("records"))
