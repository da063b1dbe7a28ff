"""Hide links, learn from them which scores to trust, and then score with all links."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from graph_tool import Graph
from scipy.optimize import brentq

from gt_backbone.embedding.features import Resemblance
from gt_backbone.embedding.weighting import Weighting
from gt_backbone.graphs.align import align_features
from gt_backbone.graphs.matrices import frame_of_lists
from gt_backbone.graphs.names import as_names
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.nonlinks import as_links, count_non_links, open_pairs, sample_non_links, split_links
from gt_backbone.graphs.reading import Side, read_network, require_links
from gt_backbone.prediction.combiner import Examples, learn
from gt_backbone.prediction.measures import area_under_curve, best_rank, precision_at_links
from gt_backbone.prediction.result import (
    CANDIDATES,
    FixedCombination,
    HeldOut,
    LinkPredictor,
    allocation_score,
    as_probability,
)
from gt_backbone.prediction.scores import Features, Scores, thinned
from gt_backbone.runtime.checks import require_fraction
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed, separate_streams
from gt_backbone.runtime.workers import Mapper, one_blas_thread, threads

_FEWEST_LINKS = 60  # to learn from
_HIDDEN_LINKS_WANTED, _MOST_SPLITS = 3000, 10
_LIKELY_EXAMPLES, _OTHER_EXAMPLES = 80_000, 20_000  # of pairs that are no links, over all splits
_MOST_SOURCES = 20_000
_LINKS_SIDE_BY_SIDE = 100_000


def _examples(
    scores: Scores, whole: Network, hidden: np.ndarray, share: float, rng: np.random.Generator, run: Mapper
) -> Examples:
    """The hidden links, a dense sample of the likely pairs and a thin one of all, weighted to stand for every pair."""
    n = whole.n
    # On a large network, only some vertices' pairs are examples.
    is_source = rng.random(n) < _MOST_SOURCES / n
    likely = scores.candidates(np.flatnonzero(is_source), CANDIDATES, run)
    likely = open_pairs(whole, as_links(whole, likely))
    others = sample_non_links(whole, round(share * _OTHER_EXAMPLES), rng)
    other_weight = count_non_links(whole) / max(1, len(others))
    others = others[~whole.is_among(others, likely)]
    # A pair goes with its end of lower degree, or a few hubs would decide the whole sample.
    others, hidden, likely = (
        pairs[is_source[np.where(np.greater(*whole.degree[pairs].T), pairs[:, 1], pairs[:, 0])]]
        for pairs in (others, hidden, likely)
    )
    # The pairs that compete with the links for the top are kept far more often than the rest.
    table = scores.of(likely, run)
    chance = best_rank(table) ** -0.65
    chance = np.minimum(1, chance * share * _LIKELY_EXAMPLES / max(chance.sum(), 1))
    is_kept = rng.random(len(likely)) < chance
    pairs = np.r_[hidden, others, likely[is_kept]]
    weight = np.r_[np.ones(len(hidden)), np.full(len(others), other_weight), 1 / chance[is_kept]]
    table = pd.concat([scores.of(np.r_[hidden, others], run), table[is_kept]], ignore_index=True)
    return Examples(table, np.arange(len(pairs)) < len(hidden), weight, whole.keys(pairs))


def _held_out(scores: np.ndarray, examples: Examples) -> tuple[float, float]:
    _, is_link, weight, _ = examples
    return precision_at_links(scores, is_link, weight, is_link.sum()), area_under_curve(scores, is_link, weight)


def _features(network: Network, features: Any, rng: np.random.Generator) -> Features:
    features = frame_of_lists(features) if isinstance(features, Mapping) and not sp.issparse(features) else features
    matrix = align_features(network, features)
    weighting = Weighting.of(matrix)
    rows, measurements = weighting.apply(matrix)
    titles = as_names(features.columns).to_numpy() if isinstance(features, pd.DataFrame) else None
    return Features(rows.astype(np.float32), Resemblance.of(rows, measurements, rng), weighting, titles)


def fit_predictor(
    network: Network, features: Any, missing: float, rng: np.random.Generator, n_jobs: int | None, progress: bool | None
) -> LinkPredictor:
    """`fit_link_predictor`, for a snapshot."""
    missing, n_links = require_fraction("missing", missing), len(require_links(network).edges)
    known = None if features is None else _features(network, features, rng)
    share = min(max(missing, 0.1), 0.5)
    n_splits = min(_MOST_SPLITS, max(1, round(_HIDDEN_LINKS_WANTED / (share * n_links))))
    if n_links < _FEWEST_LINKS or count_non_links(network) < _FEWEST_LINKS:
        n_splits = 0

    def stage(task: tuple[int, np.random.Generator]) -> tuple[Scores | None, Examples | None]:
        """The first is of the whole network, and its scores are kept."""
        index, own = task
        seen, hidden = split_links(network, share, own) if index else (network, network.edges[:0])
        scores = Scores.with_map(seen, known, draw_seed(own), run)
        found = _examples(scores, network, hidden, 1 / n_splits if index else 0.25, own, run) if n_splits else None
        return None if index else scores, found

    # The stages of a small network are too short to share, and those of a large one too big to hold at once.
    is_small = n_links <= _LINKS_SIDE_BY_SIDE
    with threads(n_jobs if is_small else 1) as stages, threads(1 if is_small else n_jobs) as run, one_blas_thread():
        tasks = stages(stage, enumerate(separate_streams(rng, 1 + n_splits)))
        (scores, present), *parts = progress_bar(1 + n_splits, "predictor", "stage", progress, tasks)
        if present is None:
            shift = math.log(missing / (1 - missing))
            return LinkPredictor(scores, FixedCombination.on(scores), 0, shift, missing, None, n_jobs)
        tables, *columns = zip(*(found for _, found in parts), strict=True)
        examples = Examples(pd.concat(tables, ignore_index=True), *map(np.concatenate, columns))
        combination, unseen, credit = learn(examples, stages if is_small else run)
    logit = combination.logit(thinned(present.scores, 1 - share))
    # The whole network is denser than those of the training, so probabilities are scaled to add up to what is missing.
    wanted = min(0.5, n_links * missing / (1 - missing) / count_non_links(network))
    shift = brentq(lambda more: np.average(as_probability(logit + more), weights=present.weight) - wanted, -100, 100)
    baseline = examples.scores[allocation_score(network)].to_numpy()
    check = HeldOut(int(examples.is_link.sum()), *_held_out(unseen, examples), *_held_out(baseline, examples), credit)
    return LinkPredictor(scores, combination, share, shift, missing, check, n_jobs)


def fit_link_predictor(
    g: Graph,
    features: Any = None,
    *,
    directed: bool = False,
    side: Side = None,
    missing: float = 0.1,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LinkPredictor:
    """Learn to find a network's missing links. It needs no tuning.

    Some links are hidden, and pairs are scored on the rest: by common neighbours, paths of three links, a ridge
    regression (EASE), a hyperbolic map, degrees and features. The hidden links teach which scores to trust here. The
    result applies that to scores from all links.

    Parameters
    ----------
    g : Graph
        Two-mode if it has ``vp.side`` or ``side`` is given. Weights are ignored.
    features : optional
        As in `embed`. With them, a vertex that has no links gets predictions too.
    directed : bool
        Predict ordered pairs. The reverse of a link is then a pair like any other.
    side : VertexPropertyMap, optional
    missing : float
        The share of the true links that ``g`` lacks. It sets the scale of the probabilities.
    rng, n_jobs, progress
        As in `embed`.

    Returns
    -------
    LinkPredictor

    Examples
    --------
    >>> predictor = gb.fit_link_predictor(gb.datasets.southern_women(), rng=1)
    >>> predictor.predict_links(2, source="Evelyn Jefferson").source.tolist()
    ['Evelyn Jefferson', 'Evelyn Jefferson']
    """
    return fit_predictor(
        read_network(g, side, directed=directed), features, missing, as_generator(rng), n_jobs, progress
    )
