"""The rows of the tables of cold calls, warm calls and shapes."""

from functools import cache

from gt_backbone.runtime.workers import threads
from timing.cases import CASES, HEAVY_CALLS
from timing.inputs import Inputs
from timing.measure import added, exponent, in_new_process
from timing.shapes import SHAPES

SMALL = 1000
USUAL, USUAL_WHEN_HEAVY = 10_000, 2_000
# The calls that run on every shape, and their usual links there.
ON_SHAPES = {
    "bipartite_clustering": 30_000,
    "geometric_backbone": 1_000,
    "geometric_backbone (numba)": 3_000,
    "percolation (100 runs)": 3_000,
    "evaluate.topology_labels": 3_000,
    "residual_backbone": 10_000,
    "embed_bipartite": 300,
    "infer_dim": 2_000,
    "fit_link_predictor": 2_000,
}
# Under this, the allocator's noise is larger than the call's memory.
_MEASURABLE_MEGABYTES = 1

_inputs = cache(Inputs)


def _warm(name, *recipe):
    return added(CASES[name], *_inputs(*recipe).for_call(CASES[name]))


def _growth(usual, tenfold):
    is_measurable = min(usual.megabytes, tenfold.megabytes) >= _MEASURABLE_MEGABYTES
    return {
        "usual, s": usual.seconds,
        "tenfold, s": tenfold.seconds,
        "time exponent": exponent(usual.seconds, tenfold.seconds, 10),
        "tenfold, added MB": round(tenfold.megabytes),
        "memory exponent": exponent(usual.megabytes, tenfold.megabytes, 10) if is_measurable else "",
    }


def cold_rows(is_chosen, root):
    """Compiling takes one core, so as many cases run at once as there are cores."""
    arguments = {name: _inputs(SMALL, root).for_call(call) for name, call in CASES.items() if is_chosen(name)}

    def row(name):
        cost = in_new_process("timing.cases:CASES", name, arguments[name], cold=True)
        return {"call": name, "cold, s": cost.seconds, "peak MB": cost.megabytes}

    with threads(None) as run:
        yield from run(row, arguments)


def warm_rows(is_chosen, root):
    for name in filter(is_chosen, CASES):
        links = USUAL_WHEN_HEAVY if name in HEAVY_CALLS else USUAL
        _warm(name, SMALL, root)
        small, usual, tenfold = (_warm(name, size, root) for size in (SMALL, links, 10 * links))
        yield {"call": name, "usual links": f"{links:,}", "small, s": small.seconds} | _growth(usual, tenfold)


def shape_rows(is_chosen, root):
    for name, links in ON_SHAPES.items():
        shapes = [shape for shape in SHAPES if is_chosen(f"{name} {shape}")]
        if shapes:
            _warm(name, SMALL, root)
        for shape in shapes:
            usual, tenfold = (_warm(name, size, root, shape) for size in (links, 10 * links))
            yield {"call": name, "shape": shape.replace("_", " "), "usual links": f"{links:,}"} | _growth(
                usual, tenfold
            )
