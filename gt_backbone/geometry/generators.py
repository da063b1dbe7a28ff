"""Random networks: the S^D model, the soft configuration model, and mixtures of the two."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from graph_tool import Graph
from scipy.special import expit

from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import expected_degrees_at
from gt_backbone.geometry.meanfield import shift_for_links, solve_shift, uniform_law
from gt_backbone.geometry.model import Model, area, growth, limiting_mu, require_beta, require_dim
from gt_backbone.geometry.pairs import sample_links
from gt_backbone.geometry.reciprocity import require_reciprocity
from gt_backbone.geometry.sphere import as_kappa, as_positions, random_positions
from gt_backbone.graphs.arrays import build_graph
from gt_backbone.graphs.maps import new_map
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.limits import require_size
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed
from gt_backbone.runtime.workers import threads

_DEFAULT_MEAN_DEGREE = 10.0


def _mean_degree(mean_degree: float | None, kappa: Any, partners: int) -> float:
    if mean_degree is None:
        mean_degree = (
            _DEFAULT_MEAN_DEGREE if kappa is None else float(np.mean(as_kappa(kappa, np.size(kappa), "kappa")))
        )
    if not 0 < mean_degree < partners:
        raise ValueError(
            f"mean_degree must be above 0 and below the {partners} vertices that a vertex can link to, "
            f"not {mean_degree!r}"
        )
    return mean_degree


def _hidden_degrees(n: int, mean: float, gamma: float, given: Any, suffix: str, rng: np.random.Generator) -> np.ndarray:
    """The user's values, or a power law of that mean which ends at its natural cutoff."""
    if given is not None:
        return as_kappa(given, n, f"kappa{suffix}")
    if not gamma > 2:
        raise ValueError(f"gamma{suffix * (suffix not in ('_out', '_in'))} must be above 2, not {gamma!r}")
    tail, cutoff = 1 / (gamma - 1), max(n, 2)
    smallest = mean * (1 - tail) * (1 - 1 / cutoff) / (1 - cutoff ** (tail - 1))
    return smallest * rng.uniform(1 / cutoff, 1, n) ** -tail


def _positions(n: int, dim: int, given: Any, suffix: str, rng: np.random.Generator) -> np.ndarray:
    return random_positions(n, dim, rng) if given is None else as_positions(given, n, dim, f"pos{suffix}")


def _geometric_links(
    pos: np.ndarray,
    kappa: np.ndarray,
    side: np.ndarray | None,
    beta: float,
    n_links: float,
    rng: np.random.Generator,
    *,
    is_uniform: bool,
    n_jobs: int | None,
    reciprocity: float = 0,
) -> tuple[np.ndarray, float]:
    """Links of the S^D model, and the mu at which ``n_links`` are expected. ``side`` goes with ``kappa``."""
    dim, size = pos.shape[1] - 1, area(len(kappa), side)
    model = Model(dim, beta, limiting_mu(beta, dim, kappa.mean(), size), size)
    reach = model.reach(kappa)
    shift = shift_for_links(reach, side, uniform_law(dim, beta), n_links)
    with threads(n_jobs) as run:
        if not is_uniform:
            expected = partial(expected_degrees_at, side=side, beta=beta, density=30, seed=0, run=run)
            shift += solve_shift(lambda more: expected(pos, reach + shift + more).sum() / 2, n_links)
        model = replace(model, mu=model.mu * np.exp(2 * growth(dim, beta) * shift))
        at = Coordinates(pos, model.reach(kappa), beta, side if len(pos) == len(kappa) else None, reciprocity)
        return at.draw_links(draw_seed(rng), run), model.mu


def _random_links(
    kappa: np.ndarray, side: np.ndarray, n_links: float, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Links of the soft configuration model: the circle at beta = 1, with the sides one radian apart."""
    log_mu = np.log(n_links / kappa[side].sum() / kappa[~side].sum())
    log_mu += 2 * shift_for_links(np.log(kappa) + log_mu / 2, side, expit, n_links)
    pos = np.where(side[:, None], [np.cos(1), np.sin(1)], [1, 0])
    return sample_links(pos, np.log(kappa) + log_mu / 2, 1, side, draw_seed(rng)), np.exp(log_mu)


def _graph(links: np.ndarray, vertex_values: dict[str, np.ndarray], **graph_values: float) -> Graph:
    g = build_graph(len(next(iter(vertex_values.values()))), links, directed="reciprocity" in graph_values)
    for name, values in vertex_values.items():
        g.vp[name] = new_map(g, np.arange(len(values)), values)
    for name, value in graph_values.items():
        g.gp[name] = g.new_gp("double", value)
    return g


def _two_sides(n_a: int, n_b: int, mean_degree: float | None, kappa_b: Any) -> tuple[np.ndarray, float]:
    """Who is on side B, and the number of links to expect."""
    n_a, n_b = require_count("n_a", n_a), require_count("n_b", n_b)
    n_links = n_b * _mean_degree(mean_degree, kappa_b, n_a)
    require_size(n_a + n_b, n_links)
    return np.arange(n_a + n_b) >= n_a, n_links


def generate_sd(
    n: int,
    *,
    dim: int = 2,
    beta: float | None = None,
    mean_degree: float | None = None,
    gamma: float = 2.7,
    kappa: Any = None,
    pos: Any = None,
    rng: Seed = None,
    n_jobs: int | None = None,
) -> Graph:
    r"""A random geometric network from the :math:`S^D` model.

    Parameters
    ----------
    n : int
        The number of vertices.
    dim : int
        The sphere's dimension D.
    beta : float, optional
        The inverse temperature; higher gives more clustering. By default ``2 * dim``.
    mean_degree : float, optional
        The expected mean degree, for which mu is solved. By default the mean of ``kappa``, or 10.
    gamma : float
        The exponent of the hidden degrees' power law, above 2. Infinity makes them equal.
    kappa : array_like, optional
        Hidden degrees, in place of the power law.
    pos : array_like of shape (n, dim + 1), optional
        Directions, or angles if ``dim`` is 1. Uniform by default.
    rng : int or numpy.random.Generator, optional
        By default the seed is drawn from graph-tool's generator.
    n_jobs : int, optional
        Threads; all cores by default. The graph does not depend on it.

    Returns
    -------
    Graph
        With ``vp.kappa``, ``vp.pos`` (unit vectors), ``gp.beta`` and ``gp.mu``.

    Notes
    -----
    Each pair is linked independently with exactly the probability

    .. math:: p_{ij} = \left[1 + \left(R \Delta\theta_{ij} / (\mu \kappa_i \kappa_j)^{1/D}\right)^\beta\right]^{-1},

    where R gives the sphere the area ``n``. At or below D, beta takes the place of D in the exponent.
    For a small ``dim`` the time is close to linear in the links.

    Examples
    --------
    >>> g = gb.generate_sd(2000, beta=4, mean_degree=10, rng=1)
    >>> round(2 * g.num_edges() / g.num_vertices())
    10
    """
    n, dim = require_count("n", n, 2), require_dim(dim)
    beta = require_beta(2 * dim if beta is None else beta)
    mean_degree = _mean_degree(mean_degree, kappa, n - 1)
    require_size(n, n * mean_degree / 2)
    rng = as_generator(rng)
    kappa = _hidden_degrees(n, mean_degree, gamma, kappa, "", rng)
    where = _positions(n, dim, pos, "", rng)
    links, mu = _geometric_links(
        where, kappa, None, beta, n * mean_degree / 2, rng, is_uniform=pos is None, n_jobs=n_jobs
    )
    return _graph(links, {"kappa": kappa, "pos": where}, beta=beta, mu=mu)


def generate_directed_sd(
    n: int,
    *,
    reciprocity: float = 0,
    dim: int = 2,
    beta: float | None = None,
    mean_degree: float | None = None,
    gamma: float = 2.7,
    kappa_out: Any = None,
    kappa_in: Any = None,
    pos: Any = None,
    rng: Seed = None,
    n_jobs: int | None = None,
) -> Graph:
    r"""A random network from the directed :math:`S^D` model of Allard, Serrano and Boguna.

    Parameters
    ----------
    n, dim, beta, gamma, pos, rng, n_jobs
        As in `generate_sd`.
    reciprocity : float
        The model's :math:`\nu`, from -1 to 1; not the share of links that are returned, which is above 0 at 0.
    mean_degree : float, optional
        The expected mean out-degree. By default the mean of ``kappa_out``, or 10.
    kappa_out, kappa_in : array_like, optional
        Hidden degrees, in place of two independent power laws.

    Returns
    -------
    Graph
        Directed, with ``vp.kappa_out``, ``vp.kappa_in``, ``vp.pos``, ``gp.beta``, ``gp.mu`` and ``gp.reciprocity``.

    Notes
    -----
    i links to j with the probability :math:`p` of `generate_sd`, from ``kappa_out`` of i and ``kappa_in`` of j. With
    :math:`p'` that of the reverse, both hold with :math:`(1 - \nu) p p' + \nu \min(p, p')` if :math:`\nu \ge 0`, and
    otherwise with :math:`(1 + \nu) p p' - \nu \max(0, p + p' - 1)`.

    Examples
    --------
    >>> round(gb.generate_directed_sd(2000, reciprocity=0.5, rng=1).num_edges() / 2000)
    10
    """
    n, dim, reciprocity = require_count("n", n, 2), require_dim(dim), require_reciprocity(reciprocity)
    beta, mean_degree = require_beta(2 * dim if beta is None else beta), _mean_degree(mean_degree, kappa_out, n - 1)
    require_size(n, n * mean_degree)
    rng, given = as_generator(rng), {"_out": kappa_out, "_in": kappa_in}
    kappa = {f"kappa{end}": _hidden_degrees(n, mean_degree, gamma, own, end, rng) for end, own in given.items()}
    where, both = _positions(n, dim, pos, "", rng), np.concatenate(list(kappa.values()))
    options: dict[str, Any] = {"is_uniform": pos is None, "n_jobs": n_jobs, "reciprocity": reciprocity}
    links, mu = _geometric_links(where, both, np.arange(2 * n) >= n, beta, n * mean_degree, rng, **options)
    return _graph(links, kappa | {"pos": where}, beta=beta, mu=mu, reciprocity=reciprocity)


def generate_bipartite_sd(
    n_a: int,
    n_b: int,
    *,
    dim: int = 1,
    beta: float | None = None,
    mean_degree: float | None = None,
    gamma_a: float = 2.7,
    gamma_b: float = 2.7,
    kappa_a: Any = None,
    kappa_b: Any = None,
    pos_a: Any = None,
    pos_b: Any = None,
    rng: Seed = None,
    n_jobs: int | None = None,
) -> Graph:
    """A random two-mode network from the :math:`S^D` model. The sphere has the area ``n_a``.

    Parameters
    ----------
    n_a, n_b : int
        The sizes of the sides. Side A has the first indices.
    dim, beta, rng, n_jobs
        As in `generate_sd`.
    mean_degree : float, optional
        Side B's. By default the mean of ``kappa_b``, or 10.
    gamma_a, gamma_b, kappa_a, kappa_b, pos_a, pos_b
        As in `generate_sd`, for each side.

    Returns
    -------
    Graph
        With ``vp.side``, ``vp.kappa``, ``vp.pos``, ``gp.beta`` and ``gp.mu``.

    Examples
    --------
    >>> g = gb.generate_bipartite_sd(500, 1000, beta=2, mean_degree=8, rng=1)
    >>> round(g.num_edges() / 1000)
    8
    """
    dim = require_dim(dim)
    beta = require_beta(2 * dim if beta is None else beta)
    side, n_links = _two_sides(n_a, n_b, mean_degree, kappa_b)
    rng = as_generator(rng)
    kappa = np.r_[
        _hidden_degrees(n_a, n_links / n_a, gamma_a, kappa_a, "_a", rng),
        _hidden_degrees(n_b, n_links / n_b, gamma_b, kappa_b, "_b", rng),
    ]
    pos = np.r_[_positions(n_a, dim, pos_a, "_a", rng), _positions(n_b, dim, pos_b, "_b", rng)]
    is_uniform = pos_a is None or pos_b is None
    links, mu = _geometric_links(pos, kappa, side, beta, n_links, rng, is_uniform=is_uniform, n_jobs=n_jobs)
    return _graph(links, {"side": side, "kappa": kappa, "pos": pos}, beta=beta, mu=mu)


def generate_bipartite_scm(
    n_a: int,
    n_b: int,
    *,
    mean_degree: float | None = None,
    gamma_a: float = 2.7,
    gamma_b: float = 2.7,
    kappa_a: Any = None,
    kappa_b: Any = None,
    rng: Seed = None,
) -> Graph:
    r"""A random two-mode network with no geometry: the soft configuration model.

    Each pair is linked independently with probability :math:`\mu \kappa_a \kappa_b / (1 + \mu \kappa_a \kappa_b)`.

    Parameters
    ----------
    n_a, n_b, mean_degree, gamma_a, gamma_b, kappa_a, kappa_b, rng
        As in `generate_bipartite_sd`.

    Returns
    -------
    Graph
        With ``vp.side``, ``vp.kappa`` and ``gp.mu``.

    Examples
    --------
    >>> round(gb.generate_bipartite_scm(500, 1000, mean_degree=8, rng=1).num_edges() / 1000)
    8
    """
    side, n_links = _two_sides(n_a, n_b, mean_degree, kappa_b)
    rng = as_generator(rng)
    kappa = np.r_[
        _hidden_degrees(n_a, n_links / n_a, gamma_a, kappa_a, "_a", rng),
        _hidden_degrees(n_b, n_links / n_b, gamma_b, kappa_b, "_b", rng),
    ]
    links, mu = _random_links(kappa, side, n_links, rng)
    return _graph(links, {"side": side, "kappa": kappa}, mu=mu)


def generate_mixture(
    n_a: int = 1000,
    n_geometric: int = 500,
    n_random: int = 500,
    *,
    beta: float | None = None,
    mean_degree: float = 16,
    gamma_a: float = 5,
    gamma_geometric: float = 3,
    gamma_random: float = 2.5,
    dim: int = 1,
    rng: Seed = None,
    n_jobs: int | None = None,
) -> Graph:
    """The filter's benchmark: side B mixes geometric vertices with randomly linked ones.

    Parameters
    ----------
    n_a, n_geometric, n_random : int
        The size of side A, and of side B's two parts, in index order. One part may be empty.
    beta : float, optional
        By default ``1.5 * dim``.
    dim, rng, n_jobs
        As in `generate_sd`.
    mean_degree : float
        Of each part of side B.
    gamma_a, gamma_geometric, gamma_random : float
        The exponents of the hidden degrees' power laws.

    Returns
    -------
    Graph
        With the maps of `generate_bipartite_sd`, and the truth in ``vp.geometric``: true on side B's
        geometric part alone. The random part's positions play no role, and its mu is ``gp.mu_random``.

    Examples
    --------
    >>> g = gb.generate_mixture(rng=1)
    >>> int(g.vp.geometric.a.sum())
    500
    """
    dim = require_dim(dim)
    beta = require_beta(1.5 * dim if beta is None else beta)
    n_b = require_count("n_geometric", n_geometric, 0) + require_count("n_random", n_random, 0)
    side, n_links = _two_sides(n_a, require_count("n_geometric + n_random", n_b), mean_degree, None)
    rng = as_generator(rng)
    kappa = np.r_[
        _hidden_degrees(n_a, n_links / n_a, gamma_a, None, "_a", rng),
        _hidden_degrees(n_geometric, mean_degree, gamma_geometric, None, "_geometric", rng),
        _hidden_degrees(n_random, mean_degree, gamma_random, None, "_random", rng),
    ]
    pos = random_positions(len(side), dim, rng)
    geometric = side & (np.arange(len(side)) < n_a + n_geometric)

    parts, mu, mu_random = [], np.nan, np.nan
    if n_geometric:
        part = ~side | geometric
        links, mu = _geometric_links(
            pos[part], kappa[part], side[part], beta, n_geometric * mean_degree, rng, is_uniform=True, n_jobs=n_jobs
        )
        parts.append(links)
    if n_random:
        links, mu_random = _random_links(kappa[~geometric], side[~geometric], n_random * mean_degree, rng)
        parts.append(np.flatnonzero(~geometric)[links])
    values = {"side": side, "geometric": geometric, "kappa": kappa, "pos": pos}
    return _graph(np.concatenate(parts), values, beta=beta, mu=mu, mu_random=mu_random)
