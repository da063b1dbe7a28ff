"""Random webs of counted visits, with planted preferences."""

import math

import numpy as np
from graph_tool import Graph

from gt_backbone.graphs.arrays import build_graph
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.limits import require_size
from gt_backbone.runtime.seeds import Seed, as_generator


def generate_counts(
    n_a: int = 60,
    n_geometric: int = 40,
    n_random: int = 40,
    *,
    visits: float = 15_000,
    preference: float = 1.5,
    noise: float = 0,
    rng: Seed = None,
) -> Graph:
    """A two-mode web of counts in which only some of side B have preferences.

    A cell's mean is the product of log-normal abundances (sigma 1 on side A, 0.8 on side B), of
    ``exp(preference * cos(dtheta))`` for a geometric vertex, and of gamma noise. Its count is Poisson.

    Parameters
    ----------
    n_a, n_geometric, n_random : int
        The size of side A, and of side B's two parts, in index order.
    visits : float
        The expected sum of all counts.
    preference : float
    noise : float
        The variance of the gamma noise, whose mean is 1.
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    Graph
        With ``vp.side``, the truth in ``vp.geometric``, and the counts in ``ep.weight``.

    Examples
    --------
    >>> web = gb.generate_counts(visits=5000, rng=1)
    >>> round(float(web.ep.weight.a.sum()) / 1000)
    5
    """
    n_a, rng = require_count("n_a", n_a), as_generator(rng)
    n_b = require_count(
        "n_geometric + n_random", require_count("n_geometric", n_geometric, 0) + require_count("n_random", n_random, 0)
    )
    if not (0 < visits < math.inf and 0 <= noise < math.inf and 0 <= preference < 100):
        raise ValueError("visits must be above 0, noise 0 or more, and preference from 0 to 100")
    require_size(n_a + n_b, n_a * n_b)
    is_geometric = np.arange(n_b) < n_geometric
    angle = rng.uniform(0, 2 * np.pi, (n_a, 1)) - rng.uniform(0, 2 * np.pi, n_b)
    mean = (
        rng.lognormal(0, 1, (n_a, 1)) * rng.lognormal(0, 0.8, n_b) * np.exp(preference * np.cos(angle) * is_geometric)
    )
    mean *= rng.gamma(1 / noise, noise, mean.shape) if noise else 1
    counts = rng.poisson(mean * visits / mean.sum())
    g = build_graph(n_a + n_b, np.argwhere(counts) + np.array([0, n_a]))
    g.vp["side"] = g.new_vp("bool", vals=np.arange(n_a + n_b) >= n_a)
    g.vp["geometric"] = g.new_vp("bool", vals=np.r_[np.zeros(n_a, bool), is_geometric])
    g.ep["weight"] = g.new_ep("double")
    g.ep["weight"].a = counts[counts > 0]
    return g
