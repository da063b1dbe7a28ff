"""Starting positions that the user gives, and which of them stay."""

from typing import Any

import numpy as np

from gt_backbone.embedding.result import Embedding
from gt_backbone.geometry.sphere import as_positions
from gt_backbone.graphs.align import align_rows
from gt_backbone.graphs.identity import common_rows
from gt_backbone.graphs.network import Network


def given_positions(network: Network, init: Any, dim: int) -> tuple[np.ndarray, np.ndarray]:
    """A row for each vertex, and whether ``init`` has one for it."""
    if not isinstance(init, Embedding):
        return as_positions(align_rows(network, init, "init"), network.n, dim, "init"), np.ones(network.n, bool)
    if init.dim != dim:
        raise ValueError(f"init is an embedding with dim={init.dim}, not {dim}: leave dim out")
    rows = common_rows(network, init.network, "init shares no vertex with the graph")
    return init.values["pos"][rows], rows >= 0


def fixed_vertices(network: Network, fixed: Any, known: np.ndarray | None) -> np.ndarray:
    """``fixed`` as a bool for each vertex. ``known`` marks those with a given position, if any has one."""
    if fixed is None or fixed is False:
        return np.zeros(network.n, bool)
    if known is None:
        raise ValueError("fixed= needs init= to give the positions that stay")
    if fixed is True:
        return known
    mask = align_rows(network, fixed, "fixed")
    if mask.ndim != 1 or not np.isin(mask, (0, 1)).all():
        raise ValueError("fixed must be True, or a bool for each vertex")
    unplaced = mask.astype(bool) & ~known
    if unplaced.any():
        raise ValueError(f"vertex '{network.names[unplaced][0]}' is fixed, but init has no position for it")
    return mask.astype(bool)
