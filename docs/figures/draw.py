"""Draws the README's figure and the one that opens each page, beside this file; or those of the pages named."""

import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from graph_tool import collection
from PIL import Image

import gt_backbone as gb

HERE = Path(__file__).parent
PAGES = (
    "filter",
    "residual",
    "pairs",
    "mixture",
    "embedding",
    "link-prediction",
    "evaluation",
    "generators",
    "figures",
)


def save(name, width):
    path = HERE / f"{name}.png"
    plt.savefig(path, dpi=width / plt.gcf().get_figwidth())
    plt.close("all")
    Image.open(path).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def overview():
    left, right = plt.subplots(1, 2, figsize=(10.5, 4.2), width_ratios=(2.2, 3), layout="constrained")[1]
    g, teams = gb.datasets.languages(), collection.data["football"]
    backbone = gb.geometric_backbone(g, rng=1)
    named = backbone.to_frame().query("side == 'language'").nlargest(7, "degree")
    named = [*named.index, *backbone.to_frame().nlargest(4, "zscore").index]
    named = [v for v in named if g.vp.label[v] != g.vp.name[v]]  # those that have an English name
    gb.plot.backbone(backbone, annotate={g.vertex(v): g.vp.label[v] for v in named}, ax=left)
    left.set_title("Filter: languages and their territories")
    one_of_each = {teams.vp.value[v]: v for v in teams.vertices()}.values()
    options = {"color": "value", "edges": True, "annotate": list(one_of_each), "legend": False}
    gb.plot.embedding(gb.embed(teams, rng=1), ax=right, **options)
    right.set_title("Embed: college football games, coloured by conference")
    save("overview", 1200)


if __name__ == "__main__":
    if not sys.argv[1:]:
        overview()
    for page in sys.argv[1:] or PAGES:
        first_example = re.search(r"```python\n(.*?)```", (HERE.parent / f"{page}.md").read_text("utf-8"), re.DOTALL)[1]
        exec(first_example, {"gb": gb})
        save(page, 760 if plt.gcf().get_figwidth() > 6 else 520)
