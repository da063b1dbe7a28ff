"""`disparity_backbone`."""

from typing import Any

import numpy as np
from graph_tool import Graph

from gt_backbone.backbone.corrections import require_level
from gt_backbone.backbone.pairs.result import LinkBackbone, Listed
from gt_backbone.backbone.pairs.tails import LEAST_PVALUE
from gt_backbone.graphs.copies import vertices_alone
from gt_backbone.graphs.reading import read_one_mode, require_links
from gt_backbone.runtime.checks import examples


def _at_one_end(end: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each link's p-value and expected weight, if its end split its strength at random."""
    degree, strength = np.bincount(end)[end], np.bincount(end, weight)[end]
    return (1 - weight / strength) ** (degree - 1), strength / degree


def disparity_backbone(
    g: Graph, weight: Any = "weight", *, alpha: float = 0.05, correction: str | None = None
) -> LinkBackbone:
    r"""The links of a weighted network that carry more of an end's weight than an even split by chance explains.

    Parameters
    ----------
    g : Graph
        A graph or view. If it is directed, a link is tested among its source's out-links and its target's in-links.
        Parallel edges add up, and loops and weights of 0 are left out.
    weight : EdgePropertyMap or str
        Finite, and not negative.
    alpha : float
    correction : {None, "fdr", "bonferroni"}
        Over the links.

    Returns
    -------
    LinkBackbone

    Notes
    -----
    At an end of degree :math:`k` and strength :math:`s`, a link has :math:`p = (1 - w / s)^{k - 1}` and the expected
    weight :math:`s / k`. The end with the smaller p decides.
    The method is that of Serrano, Boguna and Vespignani (2009).

    Examples
    --------
    >>> g = gb.unipartite_graph([("a", "b", 97), ("a", "c", 1), ("a", "d", 2)])
    >>> gb.disparity_backbone(g).to_frame()[["source", "target", "pvalue"]]
      source target  pvalue
    0      a      b  0.0009
    """
    alpha = require_level(alpha, correction)
    if weight is None:
        raise ValueError("the disparity filter needs weights: name their edge property with weight=")
    network = require_links(read_one_mode(g, weight=weight, directed=isinstance(g, Graph) and g.is_directed()))
    assert network.entries is not None
    given = network.entries.values("weight")
    if odd := examples(given[~(np.isfinite(given) & (given >= 0))]):
        raise ValueError(f"the weights must be finite and not negative, not {odd}")
    network = require_links(network.only_links(np.asarray(network.weight) > 0))
    ends, weights = network.edges, np.asarray(network.weight)
    if network.is_directed:
        pvalue, expected = np.stack([_at_one_end(end, weights) for end in ends.T], axis=1)
    else:
        pvalue, expected = np.reshape(_at_one_end(ends.T.ravel(), np.tile(weights, 2)), (2, 2, -1))
    table = {
        "weight": weights,
        "expected": np.choose(pvalue.argmin(axis=0), expected),
        "pvalue": np.maximum(pvalue.min(axis=0), LEAST_PVALUE),
        "sign": np.ones(len(ends), np.int16),
    }
    vertices = vertices_alone(network, np.ones(network.n, bool))
    title = f"Disparity backbone of {network.describe()}"
    return LinkBackbone.of(
        vertices, Listed(ends, table, len(ends)), alpha, correction, "disparity", title, network.notes
    )
