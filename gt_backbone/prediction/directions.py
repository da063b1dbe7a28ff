"""The scores of an ordered pair that depend on the links' direction."""

import numpy as np
import scipy.sparse as sp

from gt_backbone.graphs.network import Network
from gt_backbone.prediction.likeness import row_products
from gt_backbone.prediction.paths import Paths

# From u to v by way of w. Each is the end of u and the end of v that meets w: 0 for the source's, 1 for the target's.
TWO_STEPS = {"onward": (0, 1), "backward": (1, 0), "shared targets": (0, 0), "shared sources": (1, 1)}
_THREE_STEPS = ("directed paths of three", "directed L3", "directed allocation over three")
DIRECTED_EASE = ("directed EASE", "directed EASE of sources")
_DEGREES = ("source's out-degree", "target's out-degree", "source's in-degree", "target's in-degree")
DIRECTED_FAMILIES = {
    "the reverse link": ("reverse link", "source's returned", "target's returned"),
    "directed paths": (*TWO_STEPS, *_THREE_STEPS),
    "directed EASE": DIRECTED_EASE,
    "in- and out-degrees": _DEGREES,
}
RISING_IF_DIRECTED = ("onward", "directed L3", *DIRECTED_EASE)


class Directions:
    def __init__(self, network: Network) -> None:
        n, links = network.n, network.ends.adjacency
        self._n, self._degree, self.paths = n, network.ends.degree, Paths(network.ends)
        self._links = links[:n, n:]
        middle = sp.diags_array(np.maximum(network.undirected.degree, 1).astype(np.float32) ** -0.5)
        self._steps = sp.csr_array((links[:, :n] + links[:, n:]) @ middle)
        returned = network.degree - network.undirected.degree
        # Of the links that a source gets, and of those that a target makes: what a reverse link says of each.
        self._returned = returned / (self._degree[n:] + 1), returned / (self._degree[:n] + 1)

    def scores(self, pairs: np.ndarray) -> dict[str, np.ndarray]:
        n, (source, target) = self._n, pairs.T
        columns = {name: row_products(self._steps, pairs + n * np.array(ends)) for name, ends in TWO_STEPS.items()}
        columns |= zip(_THREE_STEPS, self.paths.scores(np.c_[source, target + n]).T[2:], strict=True)
        columns |= zip(_DEGREES, self._degree[[source, target, source + n, target + n]], strict=True)
        reverse = self._links[target, source] if len(pairs) else np.empty(0)
        own = reverse, self._returned[0][source], self._returned[1][target]
        return columns | dict(zip(DIRECTED_FAMILIES["the reverse link"], own, strict=True))
