"""The predictor, a map and four baselines, measured on the same hidden links."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.nonlinks import as_links, count_non_links, open_pairs, sample_non_links
from gt_backbone.prediction.measures import area_under_curve, best_of_each, precision_at_links
from gt_backbone.prediction.result import LinkPredictor, allocation_score
from gt_backbone.prediction.scores import Scores
from gt_backbone.runtime.workers import Mapper

NON_LINKS = 200_000  # for the AUC
_MOST_SOURCES = 2000  # for recall and NDCG
_ALL_PAIRS_UP_TO = 1_000_000
_CANDIDATES = 50


class Score(NamedTuple):
    method: str
    precision: float
    auc: float
    recall: float
    ndcg: float


class Contest:
    """``is_exact`` says whether the baselines rank every pair, and ``is_sampled`` whether the AUC leaves some out."""

    def __init__(self, train: Network, test: np.ndarray, k: int, rng: np.random.Generator) -> None:
        self._train, self._test, self._k, self._rng = train, test, k, rng
        self._is_symmetric = train.ends.side is None
        complete = replace(train, edges=np.r_[train.edges, test], entries=None)
        non_links = sample_non_links(complete, NON_LINKS, rng)
        if len(non_links) == 0:
            raise ValueError("every pair of vertices is linked, so there is nothing to rank the hidden links against")
        self._compared = np.r_[test, non_links]
        self.is_sampled, self.is_exact = (
            len(non_links) < count_non_links(complete),
            count_non_links(train) <= _ALL_PAIRS_UP_TO,
        )
        self._wanted = np.bincount((test if self._is_symmetric else test[:, 0]).ravel(), minlength=train.n)
        self._sources = np.sort(rng.permutation(np.flatnonzero(self._wanted))[:_MOST_SOURCES])

    def baselines(self, run: Mapper) -> list[Score]:
        train, scores = self._train, Scores(self._train, None, None, 0)
        if self.is_exact:
            pool = sample_non_links(train, _ALL_PAIRS_UP_TO, self._rng)
        else:
            pool = self._distinct(scores.candidates(np.arange(train.n), max(_CANDIDATES, self._k), run))
        table, compared = scores.of(pool, run), scores.of(self._compared, run)
        columns = {"resource allocation": allocation_score(train)}
        columns |= {name: "directed " * train.is_directed + name for name in ("L3", "EASE")}
        results = [
            self._measure(name, pool, table[own].to_numpy(), compared[own].to_numpy(), 0)
            for name, own in columns.items()
        ]
        pool, offset = self._distinct(self._popular()), np.array([0, train.ends.n - train.n])
        products = [train.ends.degree[pairs + offset].prod(axis=1) for pairs in (pool, self._compared)]
        return [*results, self._measure("popularity", pool, products[0], products[1], 0)]

    def _popular(self) -> np.ndarray:
        """The pairs with the largest products of degrees, overall and for each source."""
        train, twin = self._train, self._train.ends.n - self._train.n
        degree = train.ends.degree
        is_target = np.ones(train.n, bool) if train.side is None else train.side
        targets = np.flatnonzero(is_target)[np.argsort(-degree[twin:][is_target], kind="stable")]
        sources = np.argsort(-degree[: train.n] * (1 if train.side is None else ~train.side), kind="stable")
        # A pair can be among the best so many only if the product of its ends' ranks is.
        counts = 2 * (len(train.edges) + len(self._test)) // np.arange(1, train.n + 1)
        counts[np.isin(sources, self._sources)] += self._k + 1 + degree[sources[np.isin(sources, self._sources)]]
        counts = np.minimum(counts, len(targets))
        ranks = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.c_[np.repeat(sources, counts), targets[ranks]]

    def map(self, at: Coordinates) -> Score:
        ranking = at.ranking(self._train)
        lists = [ranking.overall(len(self._test)), *(ranking.around(one, self._k) for one in self._sources[:, None])]
        pool = self._distinct(np.concatenate(lists))
        return self._measure("map", pool, at.closeness(*pool.T), at.closeness(*self._compared.T), -np.inf)

    def predictor(self, predictor: LinkPredictor) -> Score:
        overall = predictor.best_pairs(np.arange(self._train.n), len(self._test), per_source=False)[0]
        pool = self._distinct(np.r_[overall, predictor.best_pairs(self._sources, self._k, per_source=True)[0]])
        return self._measure(
            "predictor", pool, predictor.probabilities_of(pool), predictor.probabilities_of(self._compared), -1
        )

    def _distinct(self, pairs: np.ndarray) -> np.ndarray:
        return open_pairs(self._train, as_links(self._train, pairs))

    def _measure(
        self, method: str, pool: np.ndarray, scores: np.ndarray, compared: np.ndarray, outside: float
    ) -> Score:
        """``pool`` holds the pairs that rank high, overall and for each source. All others score ``outside``."""
        train, n_test = self._train, len(self._test)
        is_link, rest = train.is_among(pool, self._test), count_non_links(train) - len(pool)
        weight, links = np.r_[np.ones(len(pool)), rest + 1e-9], np.r_[is_link, n_test - is_link.sum()]
        precision = precision_at_links(np.r_[scores, outside], links, weight, n_test)

        ends = pool.ravel() if self._is_symmetric else pool[:, 0]
        slots = self._rng.permutation(np.flatnonzero(np.isin(ends, self._sources)))  # which breaks the ties
        rows = slots // 2 if self._is_symmetric else slots
        best, rank = best_of_each(ends[slots], scores[rows], self._k)
        source, is_hit, discount = ends[slots[best]], is_link[rows[best]], 1 / np.log2(2 + np.arange(self._k))
        hits, gain = (np.bincount(source, one, train.n)[self._sources] for one in (is_hit, is_hit * discount[rank]))
        wanted = self._wanted[self._sources]
        ndcg = gain / np.cumsum(discount)[np.minimum(wanted, self._k) - 1]
        auc = area_under_curve(compared, np.arange(len(compared)) < n_test)
        return Score(method, precision, float(auc), float(np.mean(hits / wanted)), float(ndcg.mean()))
