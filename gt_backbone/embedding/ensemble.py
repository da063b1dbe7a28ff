"""Several maps of one network: the most typical, how far the others differ from it, and what they say together."""

import numpy as np
import scipy.sparse as sp

from gt_backbone.geometry.orientation import best_turn, principal_axes, turned
from gt_backbone.geometry.sphere import angle_between

_MOST_COLUMNS = 16
_VERTICES_TO_COMPARE = 5000


def onto(pos: np.ndarray, target: np.ndarray, is_linked: np.ndarray) -> np.ndarray:
    """Vertices without links could be anywhere, and have no say."""
    return turned(pos, best_turn(pos[is_linked], target[is_linked]))


def most_typical(maps: list[np.ndarray], is_linked: np.ndarray) -> int:
    """The map with the least mean angle to the others."""
    rows = np.flatnonzero(is_linked)
    samples = [pos[rows[:: 1 + len(rows) // _VERTICES_TO_COMPARE]] for pos in maps]
    apart = np.zeros((len(maps), len(maps)))
    for i, j in zip(*np.triu_indices(len(maps), 1), strict=True):
        apart[i, j] = angle_between(turned(samples[i], best_turn(samples[i], samples[j])), samples[j]).mean()
    return int(np.argmin((apart + apart.T).sum(axis=1)))


def measured_uncertainty(pos: np.ndarray, others: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """All maps fit the same links, so they can agree on a spot that the links leave vague. The spread covers that."""
    return np.minimum(np.sqrt(np.mean(angle_between(others, pos) ** 2, axis=0)) + spread, np.pi)


def principal_components(maps: np.ndarray, links: sp.csr_array) -> np.ndarray:
    """Of all the maps' coordinates side by side, each averaged twice over a vertex and its neighbours."""
    joined = np.hstack(list(maps)) / np.sqrt(len(maps))
    for _ in range(2):
        joined = (joined + links @ joined) / (1 + np.diff(links.indptr))[:, None]
    joined -= joined.mean(axis=0)
    axes = principal_axes(joined)[:, :_MOST_COLUMNS]
    return turned(joined, axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])]))
