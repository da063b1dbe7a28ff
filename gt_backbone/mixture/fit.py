"""Fit a mixture of geometric and random vertices: embed the likely members, rescore everybody, repeat."""

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logit

from gt_backbone.backbone.result import Backbone
from gt_backbone.embedding.dimension import choose_dim
from gt_backbone.embedding.pipeline import embed_network
from gt_backbone.embedding.result import Embedding
from gt_backbone.embedding.settings import FitSettings
from gt_backbone.geometry.meanfield import fit_reach
from gt_backbone.geometry.model import require_dim
from gt_backbone.geometry.sphere import random_positions
from gt_backbone.graphs.network import Network
from gt_backbone.mixture.cavity import Inference, certain_beliefs
from gt_backbone.mixture.result import Mixture
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import Seed, as_generator
from gt_backbone.runtime.workers import Mapper, threads

_LINKS_TO_CHOOSE = 100  # with fewer, the dimension is 1
_ROUNDS = 3
_SWEEPS = 3
_LAST_SWEEPS = 6
_AVERAGED = 4
_FIRST_LEVEL = 0.05
_FIRST_TRUST = 0.9
_RIDGE = np.array([1, 1, 0.01])  # on the parabola's coefficients, the constant last
# Geometry counts as found if the whole network's C3 and the mixture's log-likelihood both say so.
_LEAST_ZSCORE = 3
_LEAST_GAIN = 10


def _fit_share(evidence: np.ndarray) -> tuple[float, float]:
    """The likeliest share of geometric vertices, and its log-likelihood over that of none."""
    fit = minimize_scalar(
        lambda s: -np.logaddexp(np.log1p(-s), np.log(s) + evidence).sum(), bounds=(1e-4, 1 - 1e-3), method="bounded"
    )
    return float(fit.x), float(-fit.fun)


def _probabilities(evidence: np.ndarray, degree: np.ndarray) -> np.ndarray:
    """The two kinds may differ in degree too, so the prior log-odds are fitted as a parabola in log degree."""
    centred = np.log(degree) - np.log(degree).mean()
    powers = np.vander(centred / max(centred.std(), 0.1), 3)

    def loss(weights: np.ndarray) -> float:
        prior = (powers * weights).sum(axis=1)
        return (np.logaddexp(0, prior) - np.logaddexp(0, prior + evidence)).sum() + (_RIDGE * weights**2).sum() / 2

    return expit(evidence + (powers * minimize(loss, np.zeros(3)).x).sum(axis=1))


def _embed_members(
    backbone: Backbone, members: np.ndarray, dim: int, rng: np.random.Generator, n_jobs: int | None
) -> Embedding | None:
    if not members.any():
        return None
    network = backbone.network.restricted(members | ~backbone.on_tested_side)
    return embed_network(network, FitSettings(dim), None, rng, n_jobs, progress=False)


def _evidence(
    network: Network,
    tested: np.ndarray,
    embedding: Embedding,
    probability: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
    run: Mapper,
) -> np.ndarray:
    """For each tested vertex, the log-likelihood ratio of "somewhere on the sphere" to "random"."""
    links = network.edges[tested[network.edges].any(axis=1)]
    links = np.where(tested[links[:, :1]], links, links[:, ::-1])
    (members, member_end), (others, other_end) = (np.unique(ends, return_inverse=True) for ends in links.T)
    degree = np.r_[np.bincount(member_end), np.bincount(other_end)]
    reach = fit_reach(degree, np.arange(len(degree)) < len(members), embedding.dim, embedding.beta)
    member_reach, other_reach = np.split(reach, [len(members)])
    numbered = sp.csr_array((np.arange(len(links)), (member_end, other_end)))
    to_members = Inference(numbered, member_reach, other_reach, embedding.beta, run)
    to_others = Inference(numbered.T.tocsr(), other_reach, member_reach, embedding.beta, run)

    pos, embedded = (
        random_positions(network.n, embedding.dim, rng),
        np.isin(network.vertices, embedding.network.vertices),
    )
    pos[embedded] = embedding.values["pos"]
    beliefs = certain_beliefs(pos[members], _FIRST_TRUST * (probability * embedded)[members], member_end)
    anchors, share, draws = pos[others], probability[members].mean(), []
    for _ in range(sweeps):
        other_beliefs = to_others.update(anchors, beliefs, np.inf, rng)
        beliefs = to_members.update(beliefs.best, other_beliefs, logit(np.clip(share, 0.01, 0.99)), rng)
        anchors, share = other_beliefs.best, _fit_share(beliefs.evidence)[0]
        draws.append(beliefs.evidence)
    return np.mean(draws[-min(_AVERAGED, sweeps - 1) :], axis=0)


def fit_mixture(
    backbone: Backbone,
    *,
    dim: int | str = "auto",
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Mixture:
    """Sharpen a backbone by fitting a mixture of geometric and randomly linked vertices.

    Each tested vertex is either somewhere on the sphere of `embed_bipartite`, or linked as in
    `generate_bipartite_scm`. Its position is integrated out, and it is judged by where its neighbours
    would be without it. The vertices whose p-value is at most 0.05 are only the start.

    Parameters
    ----------
    backbone : Backbone
        With one side tested.
    dim : int or "auto"
        The sphere's dimension. By default `infer_dim` finds it, from the vertices of the start.
    rng, n_jobs, progress
        As in `embed`.

    Returns
    -------
    Mixture

    Notes
    -----
    The time is close to linear in the links. The model assumes more than the C3 test does: the manual says
    when to prefer that.

    Examples
    --------
    >>> g = gb.generate_mixture(300, 150, 150, beta=3, rng=1)
    >>> mixture = gb.fit_mixture(gb.geometric_backbone(g, n_surrogates=100, rng=1), rng=1)
    >>> round(mixture.share, 1)
    0.5
    """
    if not isinstance(backbone, Backbone):
        raise TypeError(f"fit_mixture takes the result of geometric_backbone, not {type(backbone).__name__}")
    if backbone.test == "both":
        raise ValueError('fit_mixture tests one side against the other: filter with test="A" or test="B"')
    chosen, rng = 1 if dim == "auto" else require_dim(dim), as_generator(rng)
    network, tested = backbone.network, backbone.is_tested

    is_clustered = backbone.network_zscore[backbone.test] > _LEAST_ZSCORE
    # A strict level, or too few surrogates for one, would leave too little to embed.
    start = backbone.values["pvalue"] <= max(_FIRST_LEVEL, 1 / (1 + backbone.n_surrogates))
    probability = (start & is_clustered).astype(float)
    with threads(n_jobs) as run, progress_bar(_ROUNDS + 1, "mixture", "round", progress) as bar:
        signal = probability > 0.5
        if dim == "auto" and network.degree[signal].sum() >= _LINKS_TO_CHOOSE:
            chosen = choose_dim(network.restricted(signal | ~backbone.on_tested_side), None, rng, run, False).dim
        embedding = _embed_members(backbone, signal, chosen, rng, n_jobs)
        best, likeliest = -np.inf, (embedding, signal, probability)
        for sweeps in [_SWEEPS] * (_ROUNDS - 1) + [_LAST_SWEEPS]:
            if embedding is None:
                break
            evidence = _evidence(network, tested, embedding, probability, sweeps, rng, run)
            gain = _fit_share(evidence)[1]
            if gain < best and sweeps == _SWEEPS:  # fewer members raise beta, which sheds more: that can run away
                embedding, signal, probability = likeliest
            else:
                best, likeliest = gain, (embedding, signal, probability.copy())
                probability[tested] = _probabilities(evidence, network.degree[tested]) * (gain > _LEAST_GAIN)
            if not np.array_equal(signal, probability > 0.5):
                signal = probability > 0.5
                embedding = _embed_members(backbone, signal, chosen, rng, n_jobs)
            bar.update()
    values = {"probability": np.where(tested, probability, np.nan), "signal": signal, "noise": tested & ~signal}
    return Mixture(
        network, values, backbone.test, float(probability[tested].mean()) if signal.any() else 0.0, embedding
    )
