"""A network's map: how it is made, sampled, summarised and stored."""

import warnings
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Graph

from gt_backbone.embedding.ensemble import principal_components
from gt_backbone.embedding.layer import Layer, densified
from gt_backbone.embedding.mercator import read_inf_coord, write_inf_coord
from gt_backbone.embedding.origin import Origin
from gt_backbone.embedding.queries import Map, model_of
from gt_backbone.embedding.spread import Scatter, finished
from gt_backbone.geometry.field import Field
from gt_backbone.geometry.model import Model, require_beta, require_dim
from gt_backbone.geometry.orientation import best_turn, turned
from gt_backbone.geometry.reciprocity import require_reciprocity
from gt_backbone.geometry.sphere import as_kappa, as_positions
from gt_backbone.graphs.align import align_rows, known_rows
from gt_backbone.graphs.identity import INDEX_TITLE, common_rows, locate_sources
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import Side, read_network, require_links, require_undirected
from gt_backbone.graphs.result import VertexMap
from gt_backbone.io.output import FilePath
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed
from gt_backbone.runtime.workers import threads

HISTORY_COLUMNS = ["step", "log_likelihood", "drift"]
NO_UNCERTAINTY = "a single map has a spread, and no uncertainty: measure that with embed(g, n_maps=8)"


def hidden_degrees(network: Network, model: Model, reach: np.ndarray) -> np.ndarray:
    """Kappa. Two sides fix only their product, so both get the same typical ratio to the degree."""
    kappa, network = model.kappa(reach), network.ends
    if network.side is None:
        return kappa
    ratio_a, ratio_b = np.log(kappa / np.maximum(network.degree, 1))[network.edges].mean(axis=0)
    return kappa * np.exp(np.where(network.side, 1, -1) * (ratio_a - ratio_b) / 2)


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(Map):
    """A network's map in the :math:`S^D` model, as `embed` and `embed_bipartite` return it.

    Methods take a vertex as a ``Vertex``, a name or an index, and many as an array or list of these. Text and pandas
    objects are names. Where the names are numbers too, a bare integer needs ``by="name"`` or ``by="index"``.

    Attributes
    ----------
    graph : Graph
    pos : VertexPropertyMap
        Unit vectors with ``dim + 1`` components.
    kappa : VertexPropertyMap
        Hidden degrees; if directed, the mean of the next two.
    kappa_out, kappa_in : VertexPropertyMap
        Of a directed map.
    reciprocity : float or None
        A directed map's nu, as in `generate_directed_sd`.
    radius : VertexPropertyMap
        Hyperbolic radii. A hub for which the formula is negative gets 0.
    spread : VertexPropertyMap
        The angle, in radians, by which a vertex could move among its neighbours if they stayed where they are.
        It is 0 for coordinates that were given.
    uncertainty : VertexPropertyMap
        The angle by which a vertex is typically off: how far the `maps` differ on it, plus its spread.
        It needs ``embed(g, n_maps=8)``.
    beta, mu : float
    dim : int
    log_likelihood : float
        The Bernoulli sum over all pairs. Above 5000 vertices it is an unbiased estimate, well within 1%.
    history : DataFrame
        For each ``step``, 0 being the start: the ``log_likelihood`` of those positions, estimated until the last,
        and the ``drift``, the mean angle in radians from the start over vertices of degree above 2.
    weak_geometry : bool
        Whether the network has no more clustering than rewired copies of it.
    settings : dict
        How the map was made.
    """

    log_likelihood: float
    history: pd.DataFrame
    weak_geometry: bool
    origin: Origin
    others: np.ndarray | None = None  # the positions in the further maps, of shape (n_maps - 1, n, dim + 1)

    _prefix = "embedding"

    pos = VertexMap()
    kappa = VertexMap()
    kappa_out = VertexMap()
    kappa_in = VertexMap()
    radius = VertexMap()
    spread = VertexMap()
    uncertainty = VertexMap(NO_UNCERTAINTY)

    def __post_init__(self) -> None:
        if "spread" not in self.values:  # format 1 has none, and format 2 added this floor to it in quadrature
            floor = (1.2 + 0.55 * self.dim) ** 2 / np.count_nonzero(self.network.degree)
            stated = self.values.get("uncertainty", np.zeros(self.network.n))
            self.values["spread"] = np.sqrt(np.maximum(stated**2 - floor, 0))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "settings" in state:  # formats 1 and 2
            state["origin"] = Origin.of(state.pop("settings"))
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
        reciprocity: float | None = None,
        side: Side = None,
    ) -> "Embedding":
        """An embedding with your own coordinates. The defaults read those that a generator planted.

        Parameters
        ----------
        g : Graph
        pos, kappa : VertexPropertyMap, str or array_like
            Directions (or angles on the circle) and hidden degrees. A directed map has two columns, out and in; by
            default ``vp.kappa_out`` and ``vp.kappa_in``, if a directed graph has them and no ``vp.kappa``.
        reciprocity : float, optional
            Of a directed map. By default ``g.gp.reciprocity``, or 0.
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
        if isinstance(kappa, str) and kappa not in g.vp and f"{kappa}_out" in g.vp:
            kappa = np.column_stack([network.read(f"{kappa}_{end}", "kappa") for end in ("out", "in")])
        kappa = align_rows(network, kappa, "kappa")
        if kappa.shape[1:] == (2,):
            network, kappa = read_network(g, side, directed=True), kappa.T.ravel()
            reciprocity = require_reciprocity(g.gp.get("reciprocity", 0) if reciprocity is None else reciprocity)
        elif reciprocity is not None:
            raise ValueError("reciprocity= needs a directed map: give kappa two columns, out and in")
        pos = align_rows(network, pos, "pos")
        dim = require_dim(max(1, pos.shape[-1] - 1) if pos.ndim > 1 else 1)
        if beta is None and "beta" not in g.gp:
            raise ValueError("beta is unknown: pass beta=, for example from infer_beta")
        beta = require_beta(g.gp["beta"] if beta is None else beta)
        mu = g.gp["mu"] if mu is None and "mu" in g.gp else mu
        if mu is not None and not 0 < mu < np.inf:
            raise ValueError(f"mu must be finite and above zero, not {mu!r}")
        pos = as_positions(pos, network.n, dim, "pos")
        kappa, origin = as_kappa(kappa, network.ends.n, "kappa"), Origin("given coordinates")
        return new_embedding(network, model_of(network, dim, beta, mu), pos, kappa, origin, reciprocity=reciprocity)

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
        return new_embedding(*read_inf_coord(path, g), Origin("Mercator's coordinates"))

    def to_mercator(self, path: FilePath) -> None:
        """Write a ``.inf_coord`` file, which ``mercator -r`` can refine. Names must be unique and hold no spaces."""
        write_inf_coord(
            path,
            require_undirected(self.network, "Mercator's format"),
            self.model,
            self.values["pos"],
            self.values["kappa"],
        )

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self.origin)

    @cached_property
    def maps(self) -> tuple["Embedding", ...]:
        """This map, and then the others that ``n_maps=`` fitted, turned onto it."""
        network, model, maps = self.network, self.model, [self]
        origin = replace(self.origin, densified=None, is_draw=False, clustering_note=None)
        with threads(None) as run:
            layer = Layer(Field.of(network, self.beta, run), self.dim)
            for pos in () if self.others is None else self.others:
                at, spread = finished(network, layer, replace(self.bare, pos=pos))
                kappa, nu = hidden_degrees(network, model, at.reach), at.reciprocity_of(network, network.edges)
                known = {"spread": spread}, None, self.weak_geometry, None, nu
                maps.append(new_embedding(network, model, pos, kappa, origin, *known))
        return tuple(maps)

    def aligned(self, to: Any) -> "Embedding":
        """The same map, turned or mirrored to lie as near as it can to another, or to known directions.

        Parameters
        ----------
        to : Embedding, VertexPropertyMap, DataFrame, dict or array_like
            A map of the same dimension, or a direction (on the circle, an angle) for each vertex. Maps, tables and
            dicts are matched by name, and need not cover every vertex. Rows of NaN are left out.

        Examples
        --------
        >>> g = gb.generate_sd(500, rng=1)
        >>> embedding = gb.embed(g, rng=1).aligned(g.vp.pos)
        >>> bool(np.allclose(gb.evaluate.alignment(embedding, gb.Embedding.from_coordinates(g)).rotation, np.eye(3)))
        True
        """
        if isinstance(to, Embedding):
            if to.dim != self.dim:
                raise ValueError(f"the maps must have the same dimension, not {self.dim} and {to.dim}")
            rows = common_rows(self.network, to.network, "the maps share no vertex")
            is_known, target = rows >= 0, to.values["pos"][rows]
        else:
            target = known_rows(self.network, to, "to")
            is_known = ~np.isnan(target).any(axis=1)
        if is_known.sum() <= self.dim:
            raise ValueError(f"turning this map takes {self.dim + 1} known directions or more, not {is_known.sum()}")
        turn = best_turn(
            self.values["pos"][is_known], as_positions(target[is_known], int(is_known.sum()), self.dim, "to")
        )
        others = None if self.others is None else turned(self.others, turn)
        return replace(self, values=self.values | {"pos": turned(self.values["pos"], turn)}, others=others)

    def vectors(self, side: str | None = None) -> pd.DataFrame:
        """Inputs for another model: at most 16 principal components of the directions in all the `maps`.

        Each direction is first averaged with its neighbours', twice. What the maps agree on comes first, so several
        maps serve far better than one in many dimensions.

        Parameters
        ----------
        side : str, optional
            Only this side of a two-mode network: "A", "B" or its name. Needed if the sides share names.

        Returns
        -------
        DataFrame
            Indexed by name, or by vertex if the graph has no names.

        Examples
        --------
        >>> gb.embed(gb.generate_sd(300, rng=1), dim=4, n_maps=4, rng=1).vectors().shape
        (300, 16)
        """
        network, rows = self.network, locate_sources(self.network, None, None, side)
        names = pd.Index(network.names, name="name" if network.is_named else INDEX_TITLE)
        if side is None and network.side is not None and names[network.side].isin(names[~network.side]).any():
            raise ValueError("the sides share names, so one table by name cannot hold both: give side='A' or side='B'")
        maps = np.array([self.values["pos"], *(() if self.others is None else self.others)])
        return pd.DataFrame(principal_components(maps, network.adjacency)[rows], names[rows]).add_prefix("component_")

    @cached_property
    def scatter(self) -> tuple[Scatter, str | None]:
        """Where samples take their positions from, and a note if they miss the real clustering.

        :meta private:
        """
        origin, spread = self.origin, self.values["spread"] * (not self.origin.is_draw)
        scatter = Scatter(self.network, self.bare, spread, (origin.densified or 1) * self.network.ends.degree)
        if not spread.any() or origin.densified:
            return scatter, origin.clustering_note
        with threads(None) as run:
            return scatter.matched(run)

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
        with threads(n_jobs) as run:
            at = densified(self.bare, self.network, factor, run, tolerance=0.05)
        kappa, origin = (
            hidden_degrees(self.network, self.model, at.reach),
            replace(self.origin, densified=float(factor)),
        )
        history = list(zip(self.history.log_likelihood, self.history.drift, strict=True))
        known = self.values, history, self.weak_geometry, n_jobs, self.reciprocity
        return replace(new_embedding(self.network, self.model, at.pos, kappa, origin, *known), others=self.others)

    def sample(self, rng: Seed = None) -> Graph:
        """A surrogate network drawn from the map, with the graph's vertex indices, names and sides.

        The positions are first drawn from their `spread`, so that samples have the real degrees and clustering,
        and if directed the real share of returned links.
        """
        (scatter, note), rng = self.scatter, as_generator(rng)
        if note:
            warnings.warn(note, stacklevel=2)
        with threads(None if self.network.n > 10_000 else 1) as run:
            return self.network.with_edges(scatter.draw(rng, run).draw_links(draw_seed(rng), run))

    def __str__(self) -> str:
        lines = [
            f"Embedding of {self.network.describe()} on the {self.dim}-sphere",
            f"  beta {self.beta:.4g}, mu {self.mu:.4g}, log-likelihood {self.log_likelihood:,.0f}"
            + (f", reciprocity {self.reciprocity:.2f}" if self.network.is_directed else ""),
            f"  {len(self.history) - 1} steps from {self.origin.start}",
        ]
        if self.others is not None:
            typical = np.degrees(np.median(self.values["uncertainty"][self.network.degree > 0]))
            lines.append(f"  the most typical of {len(self.others) + 1} maps; median uncertainty {typical:.1f} degrees")
        elif np.any(self.values.get("uncertainty", 0)):
            lines.append("  its uncertainty was stored from a formula; n_maps= measures it")
        notes = ["the geometry is weak: the degrees explain the clustering"] * self.weak_geometry + self.origin.notes()
        return "\n".join(lines + [f"  {note}" for note in (*notes, *self.network.notes)])

    def _stored_maps(self) -> dict[str, np.ndarray]:
        return self.values if self.others is None else self.values | {"others": np.hstack(list(self.others))}

    def _settings(self) -> dict[str, Any]:
        names = "beta", "mu", "reciprocity", "log_likelihood", "weak_geometry", "settings"
        scalars = {name: getattr(self, name) for name in names}
        return scalars | {"history": self.history.to_dict("list")}

    @classmethod
    def _reopen(cls, network: Network, values: dict[str, np.ndarray], settings: dict[str, Any]) -> "Embedding":
        values["pos"] = np.ascontiguousarray(values["pos"])
        origin, history = Origin.of(settings.pop("settings")), pd.DataFrame(settings.pop("history"))
        if "others" in values:
            by_map = values.pop("others").reshape(network.n, -1, values["pos"].shape[1])
            settings["others"] = np.ascontiguousarray(by_map.swapaxes(0, 1))
        return cls(network, values, history=history, origin=origin, **settings)


def new_embedding(
    network: Network,
    model: Model,
    pos: np.ndarray,
    kappa: np.ndarray,
    origin: Origin,
    errors: dict[str, np.ndarray] | None = None,
    history: list[tuple[float, float]] | None = None,
    weak_geometry: bool = False,
    n_jobs: int | None = None,
    reciprocity: float | None = None,
) -> Embedding:
    """``errors`` has the spread and any uncertainty, and ``history`` the log-likelihood and drift of each step."""
    with threads(n_jobs) as run:
        log_likelihood = Field.of(network, model.beta, run).log_likelihood(pos, model.reach(kappa))
    *earlier, (_, drift) = history or [(np.nan, 0.0)]
    steps = pd.DataFrame(
        [(i, *row) for i, row in enumerate([*earlier, (log_likelihood, drift)])], columns=HISTORY_COLUMNS
    )
    by_end = kappa.reshape(-1, network.n)
    values = {"pos": pos, "kappa": by_end.mean(axis=0)}
    values |= {"kappa_out": by_end[0], "kappa_in": by_end[1]} if network.is_directed else {}
    values["radius"] = np.maximum(model.hyperbolic_radius(values["kappa"]), 0)
    values |= {name: array for name, array in (errors or {"spread": np.zeros(network.n)}).items() if name not in values}
    return Embedding(
        network,
        values,
        model.beta,
        float(model.mu),
        log_likelihood,
        steps,
        weak_geometry,
        origin,
        reciprocity=reciprocity,
    )
