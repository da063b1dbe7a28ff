"""The jobs that users bring, each in a new process, on generated or bundled networks."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import gt_backbone as gb
from timing.inputs import Inputs
from timing.measure import in_new_process, peak

JOBS = {
    "filter": lambda g, options: gb.geometric_backbone(g, rng=1, **options),
    "residual": lambda g, options: gb.residual_backbone(g, rng=1, **options),
    "read": lambda path, _: gb.load_bipartite(path),
    "embed": lambda g, options: gb.embed(g, rng=1, **options),
    "dimension": lambda g, _: gb.infer_dim(g, rng=1),
    "predict": lambda g, _: gb.fit_link_predictor(g, rng=1).predict_links(1000),
}


def wide(n_columns, n_rows, n_links):
    """A dense table with heavy tails on both sides."""
    rng = np.random.default_rng(1)
    weight = np.outer(1 + rng.pareto(1.5, n_rows), 1 + rng.pareto(1.5, n_columns))
    priority = weight / rng.exponential(size=weight.shape)
    return gb.bipartite_graph(priority >= np.sort(priority, axis=None)[-min(n_links, weight.size // 10)])


def readme_rows(root):
    """Its Python example, imports included."""
    code = re.search(r"```python\n(.*?)```", (Path(gb.__file__).parents[1] / "README.md").read_text(), re.DOTALL)[1]
    env = os.environ | {"NUMBA_CACHE_DIR": str(root / "readme")}
    for state in ("with nothing compiled", "again"):
        cost = peak(partial(subprocess.run, [sys.executable, "-c", code], env=env, check=True, capture_output=True))
        yield {"work": f"the README's example, {state}", "seconds": cost.seconds, "peak MB": ""}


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
        "filter 600 x 10,000 with 100,000 links": ("filter", partial(wide, n_rows=600, n_links=100_000), 10_000, {}),
        "filter 100 x 3600 with 23,000 links": ("filter", partial(wide, n_rows=100, n_links=23_000), 3600, {}),
        "residual test of 100,000 links": ("residual", two_mode, 100_000, {}),
        "embed 10,000 vertices": ("embed", one_mode, 10_000, {}),
        "embed 100,000 vertices": ("embed", one_mode, 100_000, {}),
        "embed a million vertices": ("embed", one_mode, 1_000_000, {}),
        "embed 100,000 vertices with `dim=8`": ("embed", partial(one_mode, dim=8), 100_000, {"dim": 8}),
        "`infer_dim` of 10,000 vertices": ("dimension", one_mode, 10_000, {}),
        "predict 1000 links among 10,000 vertices": ("predict", one_mode, 10_000, {}),
    }
    yield from readme_rows(root) if is_chosen("README") else ()
    for title, (job, make, size, options) in work.items():
        if is_chosen(title):
            JOBS[job](make(600), options)  # fills the compile cache
            cost = in_new_process("timing.usual:JOBS", job, (make(size), options), cold=False)
            yield {"work": title, "seconds": cost.seconds, "peak MB": cost.megabytes}
