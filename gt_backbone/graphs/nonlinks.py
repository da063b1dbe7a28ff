"""The pairs that could be linked and are not, counted and sampled without listing them."""

from dataclasses import replace

import numpy as np

from gt_backbone.graphs.arrays import distinct_pairs
from gt_backbone.graphs.network import Network


def count_non_links(network: Network) -> int:
    n = network.n
    pairs = (
        n * (n - 1) // (2 - network.is_directed)
        if network.side is None
        else int(network.side.sum()) * int((~network.side).sum())
    )
    return pairs - len(network.edges)


def barred(network: Network) -> Network:
    """The pairs of `Network.ends` that cannot be missing links: the links, and the two ends of one vertex."""
    if not network.is_directed:
        return network
    return replace(network.ends, edges=np.r_[network.ends.edges, np.arange(2 * network.n).reshape(2, -1).T])


def sample_non_links(network: Network, count: int, rng: np.random.Generator) -> np.ndarray:
    """``count`` distinct non-links, uniformly, or all if there are no more. Their ends are ordered as in a link."""
    if network.is_directed:
        return sample_non_links(barred(network), count, rng) % network.n
    # Number the pairs row by row: a vertex's partners are the later vertices, or side B.
    everyone, side = np.arange(network.n), network.side
    columns = everyone if side is None else np.flatnonzero(side)
    first_column = everyone + 1 if side is None else np.where(side, len(columns), 0)
    row_start = np.r_[0, np.cumsum(len(columns) - first_column)]
    source, target = network.edges.T
    taken = np.sort(row_start[source] + np.searchsorted(columns, target) - first_column[source])

    total = count_non_links(network)
    ranks = np.sort(rng.choice(total, count, replace=False)) if count < total else np.arange(total)
    numbers = ranks + np.searchsorted(taken - np.arange(len(taken)), ranks, side="right")
    rows = np.searchsorted(row_start, numbers, side="right") - 1
    return np.c_[rows, columns[numbers - row_start[rows] + first_column[rows]]]


def split_links(network: Network, share: float, rng: np.random.Generator) -> tuple[Network, np.ndarray]:
    """The network without a random share of its links, and those links."""
    is_hidden = rng.permutation(len(network.edges)) < round(share * len(network.edges))
    return network.only_links(~is_hidden), network.edges[is_hidden]


def open_pairs(network: Network, pairs: np.ndarray) -> np.ndarray:
    """Those that could be linked and are not, each once, sorted."""
    pairs = distinct_pairs(pairs, network.n, ordered=True)
    (first, second), ends = pairs.T, network.ends
    is_open = first != second if network.side is None else network.side[first] != network.side[second]
    if len(first):
        is_open &= ends.adjacency[first, second + (ends.n - network.n)] == 0
    return pairs[is_open]


def as_links(network: Network, pairs: np.ndarray) -> np.ndarray:
    """With their ends ordered as in a link."""
    if network.is_directed:
        return pairs
    first, second = (pairs if network.side is None else network.side[pairs]).T
    return np.where((first > second)[:, None], pairs[:, ::-1], pairs)


def all_partners(network: Network, sources: np.ndarray) -> np.ndarray:
    side = network.side
    blocks: list[tuple[np.ndarray, np.ndarray]] = [(sources, np.arange(network.n))]
    if side is not None:
        blocks = [(sources[side[sources] == is_b], np.flatnonzero(side != is_b)) for is_b in (False, True)]
    pairs = [np.c_[np.repeat(own, len(others)), np.tile(others, len(own))] for own, others in blocks]
    return open_pairs(network, np.concatenate(pairs))
