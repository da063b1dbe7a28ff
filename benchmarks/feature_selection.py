"""Classification on filtered features, against all, the commonest and random ones. Needs `conda/run --recipes`."""

import argparse
import itertools
import sys
import time
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from common import attributed, attributed_names, print_table

import gt_backbone as gb

sys.path.append(str(Path(__file__).parents[1] / "recipes"))
import classifiers

ALPHAS = (0.5, 0.15, 0.05, 0.01, 0.001)
DRAWS = 10


def filtered(name):
    _, features, labels = attributed(name, largest_component=False)
    pvalues = gb.BackboneSelector(sampler="numba", random_state=0, n_jobs=1).fit(features).pvalues_
    return features, labels, {alpha: pvalues <= alpha for alpha in ALPHAS}


def run(networks, minutes):
    """Whole splits, on every network, for as long as another fits the budget. The random draws take turns."""
    deadline = time.monotonic() + 60 * minutes
    data = {name: filtered(name) for name in networks}
    for split in itertools.count():
        start = time.monotonic()
        for name in networks:
            for trial in classifiers.trials(*data[name], seed=split, draw=split % DRAWS):
                yield {"network": name, "split": split} | trial
        seconds = time.monotonic() - start
        print(f"split {split + 1}: {seconds:.0f} s", file=sys.stderr, flush=True)
        if time.monotonic() + seconds > deadline:
            return


def summary(table):
    for (network, model), trials in table.groupby(["network", "model"], sort=False):
        everything = trials.accuracy[trials.features == "all"]
        for alpha in ALPHAS:
            level = trials[trials.alpha == alpha]
            scores = level.pivot(index="split", columns="features", values="accuracy")
            gain = scores.filtered - scores.commonest
            yield (
                {"network": network, "model": model, "alpha": alpha, "removed": f"{level.removed.iloc[0]:.0%}"}
                | {name: f"{s.mean():.3f} ± {s.std():.3f}" for name, s in [("all", everything), *scores.items()]}
                | {"filtered - commonest (s.e.)": f"{gain.mean():+.3f} ({gain.sem():.3f})"}
            )


def draw(table, path):
    networks = table.network.unique()
    figure, axes = plt.subplots(2, len(networks), figsize=(3.2 * len(networks), 5.4), layout="constrained")
    for ax, (model, network) in zip(axes.flat, itertools.product(classifiers.MODELS, networks), strict=True):
        classifiers.plot_trials(ax, table[(table.network == network) & (table.model == model)])
        ax.set_title(f"{network}, {model}")
    axes.flat[0].legend(frameon=False)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=attributed_names("cora", "citeseer", "blogcatalog"))
    parser.add_argument("--minutes", type=float, default=20, help="the time budget, which sets the number of splits")
    parser.add_argument("--figure", type=Path, help="where to save the figure")
    parser.add_argument("--trials", type=Path, help="where to save every accuracy, as CSV")
    options = parser.parse_args()
    classifiers.torch.set_num_threads(1)
    table = pd.DataFrame(run(options.networks, options.minutes))
    if options.trials:
        table.to_csv(options.trials, index=False)
    print(f"{table.split.nunique()} splits; mean ± standard deviation\n")
    print_table(summary(table))
    if options.figure:
        draw(table, options.figure)
