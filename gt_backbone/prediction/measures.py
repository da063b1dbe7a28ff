"""Measures of a ranking of pairs."""

import numpy as np
import pandas as pd

_STRONGEST = ("resource allocation", "L3", "EASE", "map", "directed L3", "directed EASE", "reverse link")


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


def area_under_curve(scores: np.ndarray, is_link: np.ndarray, weight: np.ndarray | float = 1.0) -> float:
    """The chance that a link outranks a pair that is none, a tie counting a half."""
    _, level = np.unique(scores, return_inverse=True)
    links, others = (np.bincount(level, weight * members) for members in (is_link, ~is_link))
    return float(np.sum(links * (np.cumsum(others) - others / 2)) / links.sum() / others.sum())


def best_rank(table: pd.DataFrame, *also: str) -> np.ndarray:
    """Each pair's best rank, from 1, under the scores that find the most links by themselves."""
    best = np.full(len(table), float(len(table)))
    for scores in table.filter([*_STRONGEST, *also]).to_numpy().T:
        _, level, count = np.unique(-scores, return_inverse=True, return_counts=True)
        best = np.minimum(best, (np.cumsum(count) - (count - 1) / 2)[level])
    return best
