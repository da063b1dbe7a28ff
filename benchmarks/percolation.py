"""The giant component as signal, noise or random vertices are removed, and the time of 1000 runs."""

import argparse

from common import bipartite, print_table, timed, two_mode_names

import gt_backbone as gb


def row(name, n_jobs):
    backbone = gb.geometric_backbone(gb.drop_leaves(bipartite(name)), sampler="numba", rng=1, n_jobs=n_jobs)
    gb.percolation(backbone, n_runs=1, rng=1)  # loads the compiled kernel
    result, seconds = timed(gb.percolation, backbone, n_runs=1000, rng=1, n_jobs=n_jobs)
    # The curves are compared where all three exist.
    curves = result.to_frame().dropna().iloc[1:]
    end = curves.iloc[-1]
    in_order = (curves.signal < curves.random) & (curves.random < curves.noise)
    return (
        {"network": name, "removed": int(end.removed), "giant at the start": f"{result.mean['signal'][0]:.3f}"}
        | {kind: f"{end[kind]:.3f} ± {end[f'{kind}_std']:.3f}" for kind in ("signal", "random", "noise")}
        | {"steps with signal < random < noise": f"{in_order.mean():.0%}", "seconds": seconds}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, help="all cores by default")
    n_jobs = parser.parse_args().jobs
    print_table(row(name, n_jobs) for name in two_mode_names("metabolic", "youtube"))
