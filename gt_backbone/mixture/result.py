"""The model-based filter's result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from graph_tool import Graph

from gt_backbone.backbone.labelling import Labelling
from gt_backbone.embedding.result import Embedding
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.result import VertexMap


@dataclass(frozen=True, eq=False, repr=False)
class Mixture(Labelling):
    """Each tested vertex's probability of being geometric, as `fit_mixture` returns it.

    Attributes
    ----------
    graph : Graph
    probability : VertexPropertyMap
        That the vertex has a place on the sphere rather than random links; NaN where not tested.
    signal, noise : VertexPropertyMap
        Whether the probability is above 0.5. Both are false where not tested.
    share : float
        The fitted share of geometric vertices among those tested.
    beta : float
        Of the geometric part; NaN if no geometry was found.
    embedding : Embedding or None
        The map of `view`; None if no geometry was found.
    found_geometry : bool
    test : str
        The side that was tested, "A" or "B".
    """

    share: float
    embedding: Embedding | None

    _prefix = "mixture"

    probability = VertexMap()

    @property
    def found_geometry(self) -> bool:
        return self.embedding is not None

    @property
    def beta(self) -> float:
        return np.nan if self.embedding is None else self.embedding.beta

    def __str__(self) -> str:
        lines = [
            f"Mixture fitted to {self.network.describe()}",
            f"  tested {self.network.describe_side(self.test == 'B')}: {self.values['signal'].sum():,} signal, "
            f"{self.values['noise'].sum():,} noise, "
            f"{(self.on_tested_side & ~self.is_tested).sum():,} untested (degree below 2)",
            "  no geometry was found: random links explain the network as well"
            if self.embedding is None
            else f"  geometric share {self.share:.1%}, beta {self.beta:.3g} on the {self.embedding.dim}-sphere",
        ]
        if self.embedding is not None and self.embedding.weak_geometry:
            lines.append("  the geometry is weak: the model fits poorly, so prefer the C3 test's labels")
        return "\n".join(lines + [f"  {note}" for note in self.network.notes])

    def store(self, g: Graph | None = None, *, prefix: str | None = None) -> Graph:
        """As `Backbone.store`. The embedding goes with it, under the prefix followed by ``_embedding``."""
        g = super().store(g, prefix=prefix)
        if self.embedding is not None:
            self.embedding.store(g, prefix=f"{prefix or self._prefix}_embedding")
        return g

    def _settings(self) -> dict[str, Any]:
        return {"test": self.test, "share": self.share}

    @classmethod
    def from_graph(cls, g: Graph, *, prefix: str | None = None) -> "Mixture":
        """Reopen what `store` wrote, with its embedding."""
        mixture = super().from_graph(g, prefix=prefix)
        if not mixture.values["signal"].any():
            return mixture
        return replace(mixture, embedding=Embedding.from_graph(g, prefix=f"{prefix or cls._prefix}_embedding"))

    @classmethod
    def _reopen(cls, network: Network, values: dict[str, np.ndarray], settings: dict[str, Any]) -> "Mixture":
        return cls(network, values, settings["test"], settings["share"], None)
