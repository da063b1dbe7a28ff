"""The jobs that users bring, each in a new process, on generated or bundled networks."""

from functools import partial

import pandas as pd

import gt_backbone as gb
from timing.inputs import Inputs
from timing.measure import in_new_process

JOBS = {
    "filter": lambda g, options: gb.geometric_backbone(g, rng=1, **options),
    "residual": lambda g, options: gb.residual_backbone(g, rng=1, **options),
    "read": lambda path, _: gb.load_bipartite(path),
    "embed": lambda g, options: gb.embed(g, rng=1, **options),
    "dimension": lambda g, _: gb.infer_dim(g, rng=1),
    "predict": lambda g, _: gb.fit_link_predictor(g, rng=1).predict_links(1000),
}


def usual_rows(is_chosen, root):
    def two_mode(links):
        return Inputs(links, root).two_mode

    def one_mode(n, dim=2):
        return gb.generate_sd(n, dim=dim, mean_degree=10, rng=1)

    def csv(links):
        path = root / f"{links}.csv"
        pd.DataFrame(Inputs(links, root).two_mode_pairs, columns=["a", "b"]).to_csv(path, index=False)
        return path

    # The job, how to make its input, the input's size and the options.
    work = {
        "read 5 million links from CSV": ("read", csv, 5_000_000, {}),
        "filter 100,000 links": ("filter", two_mode, 100_000, {}),
        'the same with `sampler="numba"`': ("filter", two_mode, 100_000, {"sampler": "numba"}),
        "residual test of 100,000 links": ("residual", two_mode, 100_000, {}),
        "embed 10,000 vertices": ("embed", one_mode, 10_000, {}),
        "embed 100,000 vertices": ("embed", one_mode, 100_000, {}),
        "embed a million vertices": ("embed", one_mode, 1_000_000, {}),
        "embed 100,000 vertices with `dim=8`": ("embed", partial(one_mode, dim=8), 100_000, {"dim": 8}),
        "`infer_dim` of 10,000 vertices": ("dimension", one_mode, 10_000, {}),
        "predict 1000 links among 10,000 vertices": ("predict", one_mode, 10_000, {}),
    }
    for title, (job, make, size, options) in work.items():
        if is_chosen(title):
            JOBS[job](make(600), options)  # fills the compile cache
            cost = in_new_process("timing.usual:JOBS", job, (make(size), options), cold=False)
            yield {"work": title, "seconds": cost.seconds, "peak MB": cost.megabytes}
