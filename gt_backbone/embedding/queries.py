"""What can be read from a map's coordinates, however they were found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import VertexPropertyMap

from gt_backbone.embedding.layer import for_ranking
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.hyperbolic import hyperbolic_distance, in_model, on_page
from gt_backbone.geometry.model import Model, area, limiting_mu
from gt_backbone.graphs.identity import locate_pairs, locate_sources, pair_table, prediction_sources
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.result import Result
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.workers import threads


def model_of(network: Network, dim: int, beta: float, mu: float | None = None) -> Model:
    """The model for a network; by default with the mu of a very large network of its mean degree."""
    size = area(network.n, network.side)
    mean_degree = len(network.edges) / size * (2 if network.ends.side is None else 1)
    return Model(dim, beta, limiting_mu(beta, dim, mean_degree, size) if mu is None else mu, size)


@dataclass(frozen=True, eq=False, repr=False)
class Map(Result):
    beta: float
    mu: float
    reciprocity: float | None = field(default=None, kw_only=True)

    @property
    def dim(self) -> int:
        return self.values["pos"].shape[1] - 1

    @property
    def model(self) -> Model:
        """:meta private:"""
        return model_of(self.network, self.dim, self.beta, self.mu)

    @cached_property
    def bare(self) -> Coordinates:
        """:meta private:"""
        values, network = self.values, self.network
        kappa = np.r_[values["kappa_out"], values["kappa_in"]] if network.is_directed else values["kappa"]
        return Coordinates(values["pos"], self.model.reach(kappa), self.beta, network.side, self.reciprocity or 0)

    @cached_property
    def for_ranking(self) -> Coordinates:
        """:meta private:"""
        with threads(None) as run:
            return for_ranking(self.bare, self.network, run)

    def probability(self, u: Any, v: Any, *, by: str | None = None, sides: Sequence[str] | None = None) -> Any:
        """The model's probability of a link; 0 from a vertex to itself, or within a side. Arrays broadcast.

        In a directed map, it is that of a link from ``u`` to ``v``.

        Parameters
        ----------
        u, v : vertex or vertices
        by : {"name", "index"}, optional
            What integers mean. Needed where the names are numbers too.
        sides : pair of str, optional
            The sides of ``u`` and ``v``. By default a name that both sides have is on side A in ``u``, and B in ``v``.
        """
        return self.bare.probability(*locate_pairs(self.network, u, v, by, sides))

    def angle(self, u: Any, v: Any, *, by: str | None = None, sides: Sequence[str] | None = None) -> Any:
        """The angle between vertices, in radians: their dissimilarity, apart from popularity. See `probability`."""
        return self.bare.angle(*locate_pairs(self.network, u, v, by, sides))

    def distance(self, u: Any, v: Any, *, by: str | None = None, sides: Sequence[str] | None = None) -> Any:
        """The hyperbolic distance between vertices, at curvature -1. See `probability`.

        It has no direction: in a directed map, the radii are those of the mean of both hidden degrees.
        """
        i, j = locate_pairs(self.network, u, v, by, sides)
        return hyperbolic_distance(self.values["radius"][i], self.values["radius"][j], self.bare.angle(i, j))

    def predict_links(
        self,
        n: int = 10,
        *,
        source: Any = None,
        per_source: bool = False,
        side: str | None = None,
        by: str | None = None,
    ) -> pd.DataFrame:
        """The ``n`` likeliest pairs that are not linked. The search is exact, and visits few pairs.

        Hidden degrees that were fitted to the links are `densified` for that. `fit_link_predictor` does better.

        Parameters
        ----------
        n : int
        source : vertex or list of vertices, optional
            Only pairs with an end among these; if directed, only links from these.
        per_source : bool
            ``n`` pairs for each source, not in all.
        side : str, optional
            The sources' side: "A", "B" or its name. Without ``source``, all of that side are sources.
        by : {"name", "index"}, optional
            What integers in ``source`` mean. Needed where the names are numbers too.

        Returns
        -------
        DataFrame
            ``source``, ``target`` (names, or indices if the graph has none) and ``score``, the probability
            that ranks them; and ``probability``, as that method gives it.
            Sources on side B, if the sides share names, are marked by a column ``source_side``.

        Examples
        --------
        >>> embedding = gb.Embedding.from_coordinates(gb.generate_sd(500, rng=1))
        >>> embedding.predict_links(2, source=7).source.tolist()
        [7, 7]
        """
        network = self.network
        sources, n = prediction_sources(network, n, source, per_source, side, by)
        ranking = self.for_ranking.ranking(network)
        if n == 0 or not len(sources):
            pairs = np.empty((0, 2), int)
        elif per_source:
            pairs = np.concatenate([ranking.around(one, n) for one in sources[:, None]])
        else:
            pairs = ranking.overall(n) if source is None and side is None else ranking.around(sources, n)
        return pair_table(
            network, pairs, score=self.for_ranking.probability(*pairs.T), probability=self.bare.probability(*pairs.T)
        )

    def nearest(self, vertex: Any, n: int = 10, *, side: str | None = None, by: str | None = None) -> pd.DataFrame:
        """The ``n`` vertices that are most surely near each given one, on its own side if two-mode.

        They have the least ``angle**2 + spread**2``, so a vertex that few links hold in place does not come first
        by chance.

        Parameters
        ----------
        vertex : vertex or list of vertices
        n : int
        side, by
            As in `predict_links`.

        Returns
        -------
        DataFrame
            ``source``, ``target``, ``angle`` and the target's ``spread``, in that order of nearness for each source.

        Examples
        --------
        >>> embedding = gb.Embedding.from_coordinates(gb.generate_sd(500, rng=1))
        >>> embedding.nearest(7, 3).angle.is_monotonic_increasing
        True
        """
        sources, n = locate_sources(self.network, vertex, by, side), require_count("n", n, 0)
        spread = self.values["spread"]
        pairs = self.bare.nearest(sources, n, spread)
        return pair_table(self.network, pairs, angle=self.bare.angle(*pairs.T), spread=spread[pairs[:, 1]])

    def coordinates(self, model: str = "polar") -> np.ndarray:
        """A row for each visible vertex, in a model of hyperbolic space of dimension ``dim + 1``.

        Parameters
        ----------
        model : {"polar", "poincare", "lorentz"}
            "polar" is the radius, ``dim - 1`` colatitudes and the longitude. "poincare" lies in the unit
            ball. "lorentz" lies on the hyperboloid, the time coordinate first.
        """
        return in_model(model, self.values["pos"], self.values["radius"])

    def layout(self) -> VertexPropertyMap:
        """Positions for ``graph_draw``: the hyperbolic disc if ``dim`` is 1, else an equal-area map.

        Above 2 dimensions the map shows the three principal components. The second coordinate runs down the page,
        as graph-tool draws it, so the picture is that of `plot.embedding`.
        """
        return self.network.vertex_map(on_page(self.values["pos"], self.values["radius"]) * [1, -1])
