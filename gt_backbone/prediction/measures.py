"""Measures of a ranking of pairs."""

import numpy as np


def precision_at_links(scores: np.ndarray, is_link: np.ndarray, weight: np.ndarray, n_links: int) -> float:
    """The share of links among the ``n_links`` best pairs, ties broken at random. A pair counts ``weight`` times."""
    _, level = np.unique(-scores, return_inverse=True)
    pairs, links = np.bincount(level, weight), np.bincount(level, is_link)
    taken = np.clip((n_links - (np.cumsum(pairs) - pairs)) / pairs, 0, 1)
    return float(taken @ links / n_links)


def best_of_each(sources: np.ndarray, scores: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each source's ``n`` best pairs, by source and then best first, and their ranks from 0."""
    order = np.lexsort((-scores, sources))
    rank = np.arange(len(order)) - np.searchsorted(sources[order], sources[order])
    return order[rank < n], rank[rank < n]
