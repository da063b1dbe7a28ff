"""A network's map, and what can be read from it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Graph, VertexPropertyMap

from gt_backbone.embedding.layer import densified
from gt_backbone.embedding.mercator import read_inf_coord, write_inf_coord
from gt_backbone.embedding.spread import Scatter, shared_spread
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import Field
from gt_backbone.geometry.hyperbolic import hyperbolic_distance, in_model, on_page
from gt_backbone.geometry.model import Model, area, limiting_mu, require_beta, require_dim
from gt_backbone.geometry.sphere import as_kappa, as_positions
from gt_backbone.graphs.align import align_rows
from gt_backbone.graphs.identity import locate_pairs, locate_sources, pair_table, prediction_sources
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import Side, read_network, require_links
from gt_backbone.graphs.result import Result, VertexMap
from gt_backbone.io.output import FilePath
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed
from gt_backbone.runtime.workers import threads

_LINKS_TO_CHECK = 100_000
HISTORY_COLUMNS = ["step", "log_likelihood", "drift"]


def model_of(network: Network, dim: int, beta: float, mu: float | None = None) -> Model:
    """The model for a network; by default with the mu of a very large network of its mean degree."""
    size = area(network.n, network.side)
    mean_degree = len(network.edges) / size * (2 if network.side is None else 1)
    return Model(dim, beta, limiting_mu(beta, dim, mean_degree, size) if mu is None else mu, size)


def hidden_degrees(network: Network, model: Model, reach: np.ndarray) -> np.ndarray:
    """Kappa. Two sides fix only their product, so both get the same typical ratio to the degree."""
    kappa = model.kappa(reach)
    if network.side is None:
        return kappa
    ratio_a, ratio_b = np.log(kappa / np.maximum(network.degree, 1))[network.edges].mean(axis=0)
    return kappa * np.exp(np.where(network.side, 1, -1) * (ratio_a - ratio_b) / 2)


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(Result):
    """A network's map in the :math:`S^D` model, as `embed` and `embed_bipartite` return it.

    Methods take a vertex as a ``Vertex``, a name or an index, and many as an array or list of these. Text and pandas
    objects are names. Where the names are numbers too, a bare integer needs ``by="name"`` or ``by="index"``.

    Attributes
    ----------
    graph : Graph
    pos : VertexPropertyMap
        Unit vectors with ``dim + 1`` components.
    kappa : VertexPropertyMap
        Hidden degrees.
    radius : VertexPropertyMap
        Hyperbolic radii. A hub for which the formula is negative gets 0.
    uncertainty : VertexPropertyMap
        The angle, in radians, by which each position is typically off. It is 0 for coordinates that were given.
    beta, mu : float
    dim : int
    log_likelihood : float
        The Bernoulli sum over all pairs. Above 5000 vertices it is an unbiased estimate, well within 1%.
    history : DataFrame
        For each ``step``, 0 being the start: the ``log_likelihood`` (of the softened model, until the last step),
        and the ``drift``, the mean angle in radians from the start over vertices of degree above 2.
    weak_geometry : bool
        Whether the network has no more clustering than rewired copies of it.
    settings : dict
        How the map was made.
    """

    beta: float
    mu: float
    log_likelihood: float
    history: pd.DataFrame
    weak_geometry: bool
    settings: dict[str, Any]

    _prefix = "embedding"

    pos = VertexMap()
    kappa = VertexMap()
    radius = VertexMap()
    uncertainty = VertexMap()

    def __post_init__(self) -> None:
        self.values.setdefault("uncertainty", np.zeros(self.network.n))  # format 1 has none

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @classmethod
    def from_coordinates(
        cls,
        g: Graph,
        pos: Any = "pos",
        kappa: Any = "kappa",
        *,
        beta: float | None = None,
        mu: float | None = None,
        side: Side = None,
    ) -> "Embedding":
        """An embedding with your own coordinates. The defaults read those that a generator planted.

        Parameters
        ----------
        g : Graph
        pos, kappa : VertexPropertyMap, str or array_like
            Directions (or angles on the circle) and hidden degrees.
        beta, mu : float, optional
            By default ``g.gp.beta`` and ``g.gp.mu``. Without the latter, mu is that of a very large network.
        side : VertexPropertyMap, optional
            Makes the map two-mode, as does ``g.vp.side``.

        Examples
        --------
        >>> gb.Embedding.from_coordinates(gb.generate_sd(500, dim=2, beta=4, rng=1)).beta
        4.0
        """
        network = require_links(read_network(g, side))
        pos = align_rows(network, pos, "pos")
        dim = require_dim(max(1, pos.shape[-1] - 1) if pos.ndim > 1 else 1)
        if beta is None and "beta" not in g.gp:
            raise ValueError("beta is unknown: pass beta=, for example from infer_beta")
        beta = require_beta(g.gp["beta"] if beta is None else beta)
        mu = g.gp["mu"] if mu is None and "mu" in g.gp else mu
        if mu is not None and not 0 < mu < np.inf:
            raise ValueError(f"mu must be finite and above zero, not {mu!r}")
        pos, kappa = (
            as_positions(pos, network.n, dim, "pos"),
            as_kappa(align_rows(network, kappa, "kappa"), network.n, "kappa"),
        )
        return new_embedding(
            network, model_of(network, dim, beta, mu), pos, kappa, {"start": "given coordinates", "is_given": True}
        )

    @classmethod
    def from_mercator(cls, path: FilePath, g: Graph) -> "Embedding":
        """Read a ``.inf_coord`` file of Mercator, D-Mercator or FiD-Mercator, of any dimension.

        Parameters
        ----------
        path : str or Path
        g : Graph
            The network that was mapped, matched by ``vp.name`` or else by index. Vertices that the file lacks are
            hidden. Radii and the log-likelihood are computed anew.
        """
        return new_embedding(*read_inf_coord(path, g), {"start": "Mercator's coordinates"})

    def to_mercator(self, path: FilePath) -> None:
        """Write a ``.inf_coord`` file, which ``mercator -r`` can refine. Names must be unique and hold no spaces."""
        model = model_of(self.network, self.dim, self.beta, self.mu)
        write_inf_coord(path, self.network, model, self.values["pos"], self.values["kappa"])

    @property
    def dim(self) -> int:
        return self.values["pos"].shape[1] - 1

    @cached_property
    def bare(self) -> Coordinates:
        """:meta private:"""
        reach = model_of(self.network, self.dim, self.beta, self.mu).reach(self.values["kappa"])
        return Coordinates(self.values["pos"], reach, self.beta, self.network.side)

    @property
    def own_spread(self) -> np.ndarray:
        """The uncertainty without the part that a vertex shares with its region.

        :meta private:
        """
        return np.sqrt(np.maximum(self.values["uncertainty"] ** 2 - shared_spread(self.network, self.dim) ** 2, 0))

    @cached_property
    def scatter(self) -> tuple[Scatter, str | None]:
        """Where samples take their positions from, and a note if they miss the real clustering.

        :meta private:
        """
        network, spread = self.network, self.own_spread * ("is_draw" not in self.settings)
        scatter = Scatter(network, self.bare, spread, self.settings.get("densified", 1) * network.degree)
        if not spread.any() or "densified" in self.settings:
            return scatter, self.settings.get("clustering_note")
        with threads(None) as run:
            return scatter.matched(run)

    def probability(self, u: Any, v: Any, *, by: str | None = None, sides: Sequence[str] | None = None) -> Any:
        """The model's probability of a link; 0 from a vertex to itself, or within a side. Arrays broadcast.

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
        """The hyperbolic distance between vertices, at curvature -1. See `probability`."""
        i, j = locate_pairs(self.network, u, v, by, sides)
        return hyperbolic_distance(self.values["radius"][i], self.values["radius"][j], self.bare.angle(i, j))

    def densified(self, factor: float = 2, *, n_jobs: int | None = None) -> "Embedding":
        """The same positions, with hidden degrees that expect ``factor`` times each vertex's links.

        A fitted map spends a vertex's expected degree on the links that it has. This one has some left for
        missing links, and so ranks them better.

        Examples
        --------
        >>> g = gb.generate_sd(500, rng=1)
        >>> denser = gb.Embedding.from_coordinates(g).densified()
        >>> round(denser.sample(1).num_edges() / g.num_edges(), 1)
        2.0
        """
        if not 0 < factor < np.inf:
            raise ValueError(f"factor must be finite and above zero, not {factor!r}")
        network, pos = self.network, self.values["pos"]
        with threads(n_jobs) as run:
            reach = densified(self.bare, network, factor, run, tolerance=0.05).reach
        model = model_of(network, self.dim, self.beta, self.mu)
        return new_embedding(
            network,
            model,
            pos,
            hidden_degrees(network, model, reach),
            self.settings | {"densified": float(factor)},
            self.values["uncertainty"],
            history=list(zip(self.history.log_likelihood, self.history.drift, strict=True)),
            weak_geometry=self.weak_geometry,
            n_jobs=n_jobs,
        )

    @cached_property
    def for_ranking(self) -> Coordinates:
        """:meta private:"""
        if "densified" in self.settings or "is_given" in self.settings:
            return self.bare
        with threads(None) as run:
            return densified(self.bare, self.network, 2, run, tolerance=0.05)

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

        A fitted map ranks them by `densified`, whose probabilities the table has. `fit_link_predictor` does better.

        Parameters
        ----------
        n : int
        source : vertex or list of vertices, optional
            Only pairs with an end among these.
        per_source : bool
            ``n`` pairs for each source, not in all.
        side : str, optional
            The sources' side: "A", "B" or its name. Without ``source``, all of that side are sources.
        by : {"name", "index"}, optional
            What integers in ``source`` mean. Needed where the names are numbers too.

        Returns
        -------
        DataFrame
            ``source``, ``target`` (names, or indices if the graph has none) and ``probability``, likeliest first.
            Sources on side B, if the sides share names, are marked by a column ``source_side``.

        Examples
        --------
        >>> embedding = gb.Embedding.from_coordinates(gb.generate_sd(500, rng=1))
        >>> embedding.predict_links(2, source=7).source.tolist()
        [7, 7]
        """
        network = self.network
        sources, n = prediction_sources(network, n, source, per_source, side, by)
        ranking = self.for_ranking.ranking(network.adjacency)
        if n == 0 or not len(sources):
            pairs = np.empty((0, 2), int)
        elif per_source:
            pairs = np.concatenate([ranking.around(one, n) for one in sources[:, None]])
        else:
            pairs = ranking.overall(n) if source is None and side is None else ranking.around(sources, n)
        return pair_table(network, pairs, probability=self.for_ranking.probability(*pairs.T))

    def nearest(self, vertex: Any, n: int = 10, *, side: str | None = None, by: str | None = None) -> pd.DataFrame:
        """The ``n`` vertices most like each given one: those at the smallest angles, on its own side if two-mode.

        Parameters
        ----------
        vertex : vertex or list of vertices
        n : int
        side, by
            As in `predict_links`.

        Returns
        -------
        DataFrame
            ``source``, ``target`` and ``angle``, nearest first for each source.

        Examples
        --------
        >>> embedding = gb.Embedding.from_coordinates(gb.generate_sd(500, rng=1))
        >>> embedding.nearest(7, 3).angle.is_monotonic_increasing
        True
        """
        sources, n = locate_sources(self.network, vertex, by, side), require_count("n", n, 0)
        pairs = self.bare.nearest(sources, n)
        return pair_table(self.network, pairs, angle=self.bare.angle(*pairs.T))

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

        Above 2 dimensions the map shows the three principal components.
        """
        return self.network.vertex_map(on_page(self.values["pos"], self.values["radius"]))

    def sample(self, rng: Seed = None) -> Graph:
        """A surrogate network drawn from the map, with the graph's vertex indices, names and sides.

        The positions are first drawn from their `uncertainty`, so that samples have the real degrees and clustering.
        """
        (scatter, note), rng = self.scatter, as_generator(rng)
        if note:
            warnings.warn(note, stacklevel=2)
        with threads(None if self.network.n > 10_000 else 1) as run:
            return self.network.with_edges(scatter.draw(rng, run).draw_links(draw_seed(rng), run))

    def __str__(self) -> str:
        lines = [
            f"Embedding of {self.network.describe()} on the {self.dim}-sphere",
            f"  beta {self.beta:.4g}, mu {self.mu:.4g}, log-likelihood {self.log_likelihood:,.0f}",
            f"  {len(self.history) - 1} steps from {self.settings['start']}",
        ]
        if "densified" in self.settings:
            lines.append(f"  densified: it expects {self.settings['densified']:g} times the real degrees")
        if self.weak_geometry:
            lines.append("  the geometry is weak: the degrees explain the clustering")
        if "is_draw" in self.settings:
            lines.append("  calibrated: the positions are one draw from their uncertainty")
        # On a large network, finding that out is left to the first sample.
        missed = self.scatter[1] if len(self.network.edges) <= _LINKS_TO_CHECK else self.settings.get("clustering_note")
        notes = self.settings.get("dim_note"), self.settings.get("beta_note"), missed, *self.network.notes
        return "\n".join(lines + [f"  {note}" for note in notes if note])

    def _settings(self) -> dict[str, Any]:
        scalars = {name: getattr(self, name) for name in ("beta", "mu", "log_likelihood", "weak_geometry", "settings")}
        return scalars | {"history": self.history.to_dict("list")}

    @classmethod
    def _reopen(cls, network: Network, values: dict[str, np.ndarray], settings: dict[str, Any]) -> "Embedding":
        values["pos"] = np.ascontiguousarray(values["pos"])
        return cls(network, values, **settings | {"history": pd.DataFrame(settings["history"])})


def new_embedding(
    network: Network,
    model: Model,
    pos: np.ndarray,
    kappa: np.ndarray,
    settings: dict[str, Any],
    uncertainty: np.ndarray | None = None,
    history: list[tuple[float, float]] | None = None,
    weak_geometry: bool = False,
    n_jobs: int | None = None,
) -> Embedding:
    """``history`` has the log-likelihood and drift of each step; the last log-likelihood is computed here."""
    with threads(n_jobs) as run:
        log_likelihood = Field(network.adjacency, network.side, model.beta, run).log_likelihood(pos, model.reach(kappa))
    *earlier, (_, drift) = history or [(np.nan, 0.0)]
    steps = pd.DataFrame(
        [(i, *row) for i, row in enumerate([*earlier, (log_likelihood, drift)])], columns=HISTORY_COLUMNS
    )
    values = {"pos": pos, "kappa": kappa, "radius": np.maximum(model.hyperbolic_radius(kappa), 0)}
    values["uncertainty"] = np.zeros(network.n) if uncertainty is None else uncertainty
    return Embedding(network, values, model.beta, float(model.mu), log_likelihood, steps, weak_geometry, settings)
