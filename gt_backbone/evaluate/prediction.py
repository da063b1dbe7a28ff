"""Link prediction: hide some links, and see how high the predictor, a map and the baselines rank them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from graph_tool import Graph
from scipy.sparse.csgraph import connected_components

from gt_backbone.embedding.fit import embed
from gt_backbone.embedding.result import Embedding
from gt_backbone.evaluate.contest import NON_LINKS, Contest, Score
from gt_backbone.graphs.align import align_features, align_rows
from gt_backbone.graphs.identity import locate_links
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import Side, read_network, require_links
from gt_backbone.graphs.result import Summarised
from gt_backbone.prediction.fit import fit_predictor
from gt_backbone.runtime.checks import require_choice, require_count, require_fraction
from gt_backbone.runtime.seeds import Seed, as_generator
from gt_backbone.runtime.workers import threads


@dataclass(frozen=True, repr=False)
class LinkPrediction(Summarised):
    """What `link_prediction` returns.

    Attributes
    ----------
    precision : float
        The share of test links among the ``n_test`` likeliest pairs. Training links are not ranked. It is the
        predictor's; in the complete scheme, which has none, the map's.
    auc : float
        The chance that a test link outranks a pair that is no link.
    baseline_precision, baseline_auc : float
        The same for resource allocation.
    fraction : float
        The share of all links that was hidden.
    n_test, n_dropped : int
        The hidden links that were scored, and those with an end that is unseen or outside the giant component.
    scheme, k
        The settings.
    auc_is_sampled : bool
        Whether a random 200,000 of the pairs that are no links stood for all.
    baseline_is_exact : bool
        False above a million pairs, where the baselines rank each vertex's 50 or more best candidates.
    """

    fraction: float
    precision: float
    auc: float
    baseline_precision: float
    baseline_auc: float
    n_test: int
    n_dropped: int
    scheme: str
    auc_is_sampled: bool
    baseline_is_exact: bool
    k: int = 20
    _scores: tuple[Score, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """A row for each ``method``, with its ``precision``, ``auc``, and ``recall`` and ``ndcg`` at ``k``.

        The last two are means over the vertices with a test link, on side A if two-mode; at most a random 2000.
        """
        of_format_1 = [
            ("map", self.precision, self.auc),
            ("resource allocation", self.baseline_precision, self.baseline_auc),
        ]
        scores = self._scores or [Score(*row, np.nan, np.nan) for row in of_format_1]
        return pd.DataFrame(scores).set_index("method")

    def __str__(self) -> str:
        lines = [f"Link prediction ({self.scheme}), {self.fraction:.1%} of the links hidden: {self.n_test:,} tested"]
        for row in self.to_frame().itertuples():
            at_k = f", recall {row.recall:.3f} and NDCG {row.ndcg:.3f} at {self.k}" * bool(self._scores)
            lines.append(f"  {row.Index}: precision {row.precision:.3f}, AUC {row.auc:.3f}{at_k}")
        notes = {
            "the map has seen the test links, so this measures fit, not prediction": self.scheme == "complete",
            f"not tested: {self.n_dropped:,} with an end that is unseen or outside the giant component": self.n_dropped,
            f"AUC is against {NON_LINKS:,} random unlinked pairs": self.auc_is_sampled,
        }
        return "\n".join(lines + [f"  {note}" for note, applies in notes.items() if applies])


class _Task(NamedTuple):
    features: Any
    scheme: str | None
    k: int
    options: dict[str, Any]  # of embed, with n_jobs and progress


def _read(g: Graph | Embedding, side: Side, options: dict[str, Any]) -> Network:
    if isinstance(g, Embedding):
        return g.network
    network = require_links(read_network(g, side, directed=options.get("directed", False)))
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
    return replace(network, edges=links[np.lexsort(links.T[::-1])].astype(np.int32), entries=None)


def _without(network: Network, test: np.ndarray) -> Network:
    return network.only_links(~network.is_among(network.edges, test))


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


def _per_vertex(seen: Network, features: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The options of `embed` that have a row for each vertex, so that a component can take its own rows."""
    rows = {
        name: align_rows(seen, options[name], name)
        for name in ("init", "fixed")
        if options.get(name) is not None and not isinstance(options[name], Embedding | bool)
    }
    if features is not None:
        rows["features"] = align_features(seen, features)
    return rows


def _predict(
    g: Graph | Embedding, network: Network, tests: list[np.ndarray], task: _Task, rng: np.random.Generator
) -> list[LinkPrediction]:
    features, scheme, k, options = task
    scheme = scheme or ("complete" if isinstance(g, Embedding) else "held-out")
    require_choice("scheme", scheme, ("held-out", "complete"))
    require_count("k", k)
    hidden = max(tests, key=len)
    always_seen = require_links(_without(network, hidden))
    complete = _with_links(network, np.r_[always_seen.edges, hidden])
    if isinstance(g, Embedding):
        if (
            scheme != "complete"
            or features is not None
            or options.keys() - {"n_jobs", "progress"} - ({"directed"} if network.is_directed else set())
        ):
            raise ValueError("an Embedding is scored as it is, with scheme='complete'; to fit new maps, give its graph")
        at = g.bare
    elif scheme == "complete":
        rows = _per_vertex(complete, features, options)
        at = embed(complete.with_edges(complete.edges), rng=rng, **options | rows).bare
    else:
        rows = _per_vertex(always_seen, features, options)

    results = []
    for test in tests:
        train, scored = _without(network, test), test
        if scheme == "held-out":
            train, scored, kept = _giant_component(train, test)
        contest, scores = Contest(train, scored, k, rng), []
        if scheme == "held-out":
            own = {name: values[np.flatnonzero(kept)] for name, values in rows.items()}
            at = embed(train.with_edges(train.edges), rng=rng, **options | own).for_ranking
            predictor = fit_predictor(train, own.get("features"), 0.1, rng, options["n_jobs"], options["progress"])
            scores.append(contest.predictor(predictor))
        with threads(options["n_jobs"]) as run:
            scores += [contest.map(at), *contest.baselines(run)]
        headline = scores[0].precision, scores[0].auc, scores[-4].precision, scores[-4].auc
        counts = len(scored), len(test) - len(scored)
        fraction, flags = len(test) / len(complete.edges), (contest.is_sampled, contest.is_exact)
        results.append(LinkPrediction(fraction, *headline, *counts, scheme, *flags, k, tuple(scores)))
    return results


def link_prediction(
    g: Graph | Embedding,
    features: Any = None,
    *,
    directed: bool = False,
    fraction: float = 0.1,
    scheme: str | None = None,
    test_pairs: Any = None,
    by: str | None = None,
    k: int = 20,
    side: Side = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> LinkPrediction:
    """Hide links, and see how `fit_link_predictor`, a map, resource allocation, L3, EASE and popularity rank them.

    Parameters
    ----------
    g : Graph or Embedding
        Two-mode if it has ``vp.side`` or ``side`` is given. An Embedding is scored as it is, in the complete scheme.
    features : optional
        As in `embed`. The predictor uses them too.
    directed : bool
        Hide, predict and score ordered pairs. The baselines follow the direction too.
    fraction : float
        The share of the links to hide, at random.
    scheme : {"held-out", "complete"}, optional
        "held-out", the default, fits the predictor and the map to the giant component of the other links.
        "complete" embeds all links, hidden ones included, so it measures fit, not prediction.
    test_pairs : array_like or DataFrame, optional
        Your own test links in place of ``fraction``, as pairs of vertices, indices or names. Those in ``g`` are hidden.
        Those with a vertex that ``g`` lacks, as later links have, are dropped and counted.
    by : {"name", "index"}, optional
        What integers in ``test_pairs`` mean. Needed where the names are numbers too, unless the pairs are a DataFrame.
    k : int
        The length of each source's list, for recall and NDCG.
    side : VertexPropertyMap, optional
    rng, n_jobs, progress, **options
        For the map, as in `embed`. An ``init`` that was fitted to the
        hidden links gives them away.

    Returns
    -------
    LinkPrediction

    Examples
    --------
    >>> gb.evaluate.link_prediction(gb.generate_sd(100, rng=1), rng=1).auc > 0.8
    True
    """
    options |= {"directed": True} if directed else {}
    network, rng, n_unseen = _read(g, side, options), as_generator(rng), 0
    if test_pairs is None:
        (test,) = _random_tests(network, [fraction], rng)
    else:
        test, n_unseen = locate_links(network, test_pairs, by, "test_pairs")
    task = _Task(features, scheme, k, options | {"n_jobs": n_jobs, "progress": progress})
    (result,) = _predict(g, network, [test], task, rng)
    return replace(result, n_dropped=result.n_dropped + n_unseen)


def link_prediction_curve(
    g: Graph | Embedding,
    features: Any = None,
    *,
    fractions: Sequence[float] = (0.1, 0.2, 0.3, 0.4, 0.5),
    scheme: str | None = None,
    k: int = 20,
    side: Side = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> pd.DataFrame:
    """`link_prediction` at several ``fractions``, which share the embedding if "complete".

    Returns
    -------
    DataFrame
        A row for each fraction, with the attributes of `LinkPrediction` and the map's own ``map_precision``.

    Examples
    --------
    >>> planted = gb.Embedding.from_coordinates(gb.generate_sd(300, rng=1))
    >>> gb.evaluate.link_prediction_curve(planted, scheme="complete", rng=1).fraction.round(2).tolist()
    [0.1, 0.2, 0.3, 0.4, 0.5]
    """
    network, rng = _read(g, side, options), as_generator(rng)
    task = _Task(features, scheme, k, options | {"n_jobs": n_jobs, "progress": progress})
    results = _predict(g, network, _random_tests(network, list(fractions), rng), task, rng)
    table = pd.DataFrame(map(vars, results)).drop(columns="_scores")
    return table.assign(map_precision=[result.to_frame().precision["map"] for result in results])
