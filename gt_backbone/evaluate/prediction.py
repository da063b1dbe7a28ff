"""Link prediction: hide some links, and see how high a map ranks them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Graph
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import roc_auc_score

from gt_backbone.embedding.fit import embed
from gt_backbone.embedding.result import Embedding
from gt_backbone.evaluate.allocation import ResourceAllocation
from gt_backbone.evaluate.ensemble import Fitter, likeliest, mean_probability
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.graphs.align import align_features, align_rows
from gt_backbone.graphs.arrays import is_among
from gt_backbone.graphs.identity import locate_links
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.nonlinks import count_non_links, sample_non_links
from gt_backbone.graphs.reading import Side, read_network, require_links
from gt_backbone.graphs.result import Summarised
from gt_backbone.runtime.checks import require_choice, require_count, require_fraction
from gt_backbone.runtime.seeds import Seed, as_generator

_NON_LINKS = 200_000


@dataclass(frozen=True, repr=False)
class LinkPrediction(Summarised):
    """What `link_prediction` returns.

    Attributes
    ----------
    precision : float
        The share of test links among the ``n_test`` likeliest pairs. Training links are not ranked.
    auc : float
        The chance that a test link outranks a pair that is no link.
    baseline_precision, baseline_auc : float
        The same for the resource-allocation index of the training links.
    fraction : float
        The share of all links that was hidden.
    n_test, n_dropped : int
        The hidden links that were scored, and those with an end outside the giant component, which were not.
    scheme, n_embeddings
        The settings.
    auc_is_sampled : bool
        Whether a random 200,000 of the pairs that are no links stood for all.
    baseline_is_exact : bool
        False if the index left out paths through the largest hubs of a large network.
    """

    fraction: float
    precision: float
    auc: float
    baseline_precision: float
    baseline_auc: float
    n_test: int
    n_dropped: int
    scheme: str
    n_embeddings: int
    auc_is_sampled: bool
    baseline_is_exact: bool

    def __str__(self) -> str:
        maps = "embedding" if self.n_embeddings == 1 else f"mean of {self.n_embeddings} embeddings"
        lines = [
            f"Link prediction ({self.scheme}), {self.fraction:.1%} of the links hidden: {self.n_test:,} tested",
            f"  {maps}: precision {self.precision:.3f}, AUC {self.auc:.3f}",
            f"  resource allocation: precision {self.baseline_precision:.3f}, AUC {self.baseline_auc:.3f}",
        ]
        notes = {
            "the map has seen the test links, so this measures fit, not prediction": self.scheme == "complete",
            f"not tested: {self.n_dropped:,} with an end outside the giant component": self.n_dropped,
            f"AUC is against {_NON_LINKS:,} random unlinked pairs": self.auc_is_sampled,
            "resource allocation leaves out paths through the largest hubs": not self.baseline_is_exact,
        }
        return "\n".join(lines + [f"  {note}" for note, applies in notes.items() if applies])


def _read(g: Graph | Embedding, side: Side, options: dict[str, Any]) -> Network:
    if isinstance(g, Embedding):
        return g.network
    network = require_links(read_network(g, side))
    if network.side is not None and not isinstance(options.get("init"), Embedding):
        options.setdefault("dim", 1)  # as in embed_bipartite
    return network


def _random_tests(network: Network, fractions: Sequence[float], rng: np.random.Generator) -> list[np.ndarray]:
    """The links to hide at each fraction. A larger fraction hides those of a smaller one too."""
    links = rng.permutation(network.edges)
    counts = [round(require_fraction("fraction", fraction) * len(links)) for fraction in fractions]
    if not counts or min(counts) == 0 or max(counts) == len(links):
        raise ValueError(f"fraction must hide at least one of the {len(links):,} links and leave one: {fractions}")
    return [links[:count] for count in counts]


def _with_links(network: Network, links: np.ndarray) -> Network:
    return replace(network, edges=links[np.lexsort(links.T[::-1])].astype(np.int32))


def _without(network: Network, test: np.ndarray) -> Network:
    return replace(network, edges=network.edges[~is_among(network.edges, test, network.n)])


def _giant_component(train: Network, test: np.ndarray) -> tuple[Network, np.ndarray, np.ndarray]:
    """The component, the test links inside it, and which vertices it has."""
    component = connected_components(train.adjacency, directed=False)[1]
    kept = component == np.bincount(component).argmax()
    test = (np.cumsum(kept) - 1)[test[kept[test].all(axis=1)]]
    if len(test) == 0:
        raise ValueError(
            f"no hidden link has both ends in the giant component that is left ({kept.sum():,} vertices), "
            "as happens in a tree or with too few hidden links: there is nothing to predict"
        )
    return train.restricted(kept), test, kept


def _score(maps: list[Coordinates], train: Network, test: np.ndarray, rng: np.random.Generator) -> dict[str, Any]:
    complete = _with_links(train, np.r_[train.edges, test])
    non_links = sample_non_links(complete, _NON_LINKS, rng)
    if len(non_links) == 0:
        raise ValueError("every pair of vertices is linked, so there is nothing to rank the hidden links against")
    is_link = np.arange(len(test) + len(non_links)) < len(test)
    baseline = ResourceAllocation(train)
    baseline_precision, baseline_scores = baseline.rank(test, non_links)
    return {
        "precision": float(is_among(likeliest(maps, train, len(test)), test, train.n).mean()),
        "auc": float(roc_auc_score(is_link, mean_probability(maps, np.r_[test, non_links]))),
        "baseline_precision": baseline_precision,
        "baseline_auc": float(roc_auc_score(is_link, baseline_scores)),
        "n_test": len(test),
        "n_embeddings": len(maps),
        "auc_is_sampled": len(non_links) < count_non_links(complete),
        "baseline_is_exact": baseline.is_exact,
    }


def _per_vertex(seen: Network, features: Any, fitter: Fitter, rng: np.random.Generator) -> dict[str, Any]:
    """The options of `embed` that have a row for each vertex, so that a component can take its own rows.

    The features' map is among them. It is costly and the same for every fit, so it is made here, once, from the links
    that all fits may see: they place the vertices that have no features.
    """
    options = fitter.options
    rows = {
        name: align_rows(seen, options[name], name)
        for name in ("init", "fixed")
        if options.get(name) is not None and not isinstance(options[name], Embedding | bool)
    }
    if features is not None:
        rows["features"] = align_features(seen, features)
        if options.get("init") is None:
            start: dict[str, Any] = options | {"max_steps": 0, "n_jobs": fitter.n_jobs, "progress": fitter.progress}
            rows["init"] = embed(seen.with_edges(seen.edges), rows["features"], rng=rng, **start).values["pos"]
    return rows


def _predict(
    g: Graph | Embedding,
    network: Network,
    features: Any,
    tests: list[np.ndarray],
    scheme: str | None,
    fitter: Fitter,
    rng: np.random.Generator,
) -> list[LinkPrediction]:
    scheme = scheme or ("complete" if isinstance(g, Embedding) else "held-out")
    require_choice("scheme", scheme, ("held-out", "complete"))
    require_count("n_embeddings", fitter.count)
    hidden = max(tests, key=len)
    always_seen = require_links(_without(network, hidden))
    complete = _with_links(network, np.r_[always_seen.edges, hidden])
    if isinstance(g, Embedding):
        if scheme != "complete" or features is not None or fitter.options:
            raise ValueError("an Embedding is scored as it is, with scheme='complete'; to fit new maps, give its graph")
        maps = [g.bare]
    elif scheme == "complete":
        maps = fitter.fit(complete, _per_vertex(complete, features, fitter, rng), rng, lacks_links=False)
    else:
        rows = _per_vertex(always_seen, features, fitter, rng)

    results = []
    for test in tests:
        train, scored = _without(network, test), test
        if scheme == "held-out":
            train, scored, kept = _giant_component(train, test)
            own_rows = {name: values[np.flatnonzero(kept)] for name, values in rows.items()}
            maps = fitter.fit(train, own_rows, rng, lacks_links=True)
        scores, fraction = _score(maps, train, scored, rng), len(test) / len(complete.edges)
        results.append(LinkPrediction(fraction, n_dropped=len(test) - len(scored), scheme=scheme, **scores))
    return results


def link_prediction(
    g: Graph | Embedding,
    features: Any = None,
    *,
    fraction: float = 0.1,
    scheme: str | None = None,
    test_pairs: Any = None,
    by: str | None = None,
    n_embeddings: int = 4,
    side: Side = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> LinkPrediction:
    """Hide links, rank all other pairs by the map's link probability, and compare with resource allocation.

    Parameters
    ----------
    g : Graph or Embedding
        Two-mode if it has ``vp.side`` or ``side`` is given. An Embedding is scored as it is, in the complete scheme.
    features : optional
        As in `embed`. Their map is made once, and starts every embedding.
    fraction : float
        The share of the links to hide, at random.
    scheme : {"held-out", "complete"}, optional
        "held-out", the default, embeds the giant component of the other links, and ranks by `Embedding.densified`.
        "complete" embeds all links, hidden ones included, so it measures fit, not prediction.
    test_pairs : array_like or DataFrame, optional
        Your own test links in place of ``fraction``, as pairs of vertices, indices or names. Those in ``g`` are hidden.
    by : {"name", "index"}, optional
        What integers in ``test_pairs`` mean. Needed where the names are numbers too, unless the pairs are a DataFrame.
    n_embeddings : int
        Average the probabilities of this many new maps, which ranks better than one. They run on joblib's current
        backend.
    side : VertexPropertyMap, optional
    rng, n_jobs, progress, **options
        As in `embed` or `embed_bipartite`. An ``init`` that was fitted to the
        hidden links gives them away.

    Returns
    -------
    LinkPrediction

    Examples
    --------
    >>> gb.evaluate.link_prediction(gb.generate_sd(300, rng=1), rng=1).auc > 0.85
    True
    """
    network, rng = _read(g, side, options), as_generator(rng)
    tests = (
        _random_tests(network, [fraction], rng)
        if test_pairs is None
        else [locate_links(network, test_pairs, by, "test_pairs")]
    )
    return _predict(g, network, features, tests, scheme, Fitter(n_embeddings, options, n_jobs, progress), rng)[0]


def link_prediction_curve(
    g: Graph | Embedding,
    features: Any = None,
    *,
    fractions: Sequence[float] = (0.1, 0.2, 0.3, 0.4, 0.5),
    scheme: str | None = None,
    n_embeddings: int = 4,
    side: Side = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """`link_prediction` at several ``fractions``, which share the features' map and, if "complete", the embeddings.

    Returns
    -------
    DataFrame
        A row for each fraction, and a column for each attribute of `LinkPrediction`.

    Examples
    --------
    >>> planted = gb.Embedding.from_coordinates(gb.generate_sd(300, rng=1))
    >>> gb.evaluate.link_prediction_curve(planted, scheme="complete", rng=1).fraction.round(2).tolist()
    [0.1, 0.2, 0.3, 0.4, 0.5]
    """
    network, rng = _read(g, side, options), as_generator(rng)
    tests, fitter = _random_tests(network, list(fractions), rng), Fitter(n_embeddings, options, n_jobs, progress)
    return pd.DataFrame(map(asdict, _predict(g, network, features, tests, scheme, fitter, rng)))
