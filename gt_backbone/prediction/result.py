"""The fitted link predictor."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from graph_tool import Graph
from scipy.special import expit

from gt_backbone.embedding.features import Resemblance
from gt_backbone.embedding.weighting import Weighting
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.graphs.identity import locate_pairs, pair_table, prediction_sources
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.nonlinks import all_partners, as_links, count_non_links, sample_non_links
from gt_backbone.graphs.result import Summarised
from gt_backbone.io.output import FilePath
from gt_backbone.prediction.archive import read_archive, write_archive
from gt_backbone.prediction.combiner import Calibrated, Combiner
from gt_backbone.prediction.likeness import LIKENESS_SCORES
from gt_backbone.prediction.measures import best_of_each, best_rank
from gt_backbone.prediction.newcomer import NewcomerScores
from gt_backbone.prediction.scores import Features, Scores, thinned
from gt_backbone.prediction.trees import Trees
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.workers import threads

CANDIDATES = 10  # from each score, for a source, and one more for each of its links
EXACT_UP_TO_PAIRS, EXACT_FOR_EACH_SOURCE = 300_000, 10_000_000
_SHORTLIST = 200  # of a newcomer's pairs, from each score
_SATURATION = 3  # how sharply a probability levels off below 1
_SOURCES_AT_ONCE = 5000
_PAIRS_AT_ONCE = 500_000


class HeldOut(NamedTuple):
    n_hidden: int
    precision: float
    auc: float
    baseline_precision: float
    baseline_auc: float
    credit: dict[str, float]


def as_probability(logit: np.ndarray) -> np.ndarray:
    """The missing links passed for non-links in training, so the odds of a hidden link are in proportion to it."""
    return np.exp(-np.logaddexp(0, -_SATURATION * logit) / _SATURATION)


def allocation_score(network: Network) -> str:
    """Across the sides of a two-mode network, resource allocation follows paths of three links."""
    return (
        "onward" if network.is_directed else "resource allocation" if network.side is None else "allocation over three"
    )


class FixedCombination(NamedTuple):
    """For a network too small to learn from: a few scores, which each share out as many links as it has."""

    factors: dict[str, float]

    @classmethod
    def on(cls, scores: Scores) -> "FixedCombination":
        network = scores.network
        pairs = sample_non_links(network, EXACT_UP_TO_PAIRS, np.random.default_rng(0))
        totals = cls._parts(scores.of(pairs, map)).mean() * count_non_links(network)
        return cls((len(network.edges) / totals[totals > 0] / max(1, (totals > 0).sum())).to_dict())

    @staticmethod
    def _parts(table: pd.DataFrame) -> pd.DataFrame:
        parts = table.filter(["resource allocation", "L3", "neighbours' features"]).astype(float).clip(lower=0)
        return parts.assign(map=expit(3 * table["map"].astype(float)))

    def logit(self, table: pd.DataFrame) -> np.ndarray:
        parts = self._parts(table)
        return np.log(
            sum((parts[name].to_numpy() * one for name, one in self.factors.items()), np.full(len(table), 1e-12))
        )


@dataclass(frozen=True, eq=False, repr=False)
class LinkPredictor(Summarised):
    """What `fit_link_predictor` returns. It takes vertices as `Embedding` does.

    Attributes
    ----------
    missing : float
        The share of the true links that its probabilities take to be missing.
    held_out : named tuple or None
        ``precision`` and ``auc`` on ``n_hidden`` links, ``baseline_precision`` and ``baseline_auc`` of resource
        allocation, and each family of scores' share of the ``credit``. None if the network was too small to learn from.
    """

    _scores: Scores
    _combination: Calibrated | FixedCombination
    _hidden_share: float
    _shift: float
    missing: float
    held_out: HeldOut | None
    _n_jobs: int | None

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(state["_combination"], FixedCombination):  # format 2 held a Series
            state["_combination"] = FixedCombination(dict(state["_combination"].factors))
        vars(self).update(state)

    def save(self, path: FilePath) -> None:
        """Write a ``.npz`` file of plain numbers and text, with the network's links and names, for `load`."""
        write_archive(replace(self, _n_jobs=None), path)

    @classmethod
    def load(cls, path: FilePath, *, n_jobs: int | None = None) -> "LinkPredictor":
        """Open what `save` wrote, under any versions of the libraries. No code in the file is run.

        Examples
        --------
        >>> path = getfixture("tmp_path") / "women.npz"
        >>> gb.fit_link_predictor(gb.datasets.southern_women(), rng=1).save(path)
        >>> len(gb.LinkPredictor.load(path).predict_newcomer(["E1", "E2"], 3))
        3
        """
        scoring = Scores, Features, Resemblance, Weighting, Coordinates
        kinds = cls, HeldOut, Calibrated, Combiner, Trees, FixedCombination, *scoring
        return replace(read_archive(path, kinds), _n_jobs=n_jobs)

    @property
    def network(self) -> Network:
        """:meta private:"""
        return self._scores.network

    @property
    def graph(self) -> Graph:
        """The graph or view that was analysed."""
        return self.network.graph

    def probabilities_of(self, pairs: np.ndarray) -> np.ndarray:
        """For rows of unlinked pairs.

        :meta private:
        """
        with threads(self._n_jobs) as run:
            return np.concatenate(list(self._scores.each(self._probabilities, pairs, run)))

    def _probabilities(self, table: pd.DataFrame) -> np.ndarray:
        return as_probability(self._combination.logit(thinned(table, 1 - self._hidden_share)) + self._shift)

    def probability(self, u: Any, v: Any, *, by: str | None = None, sides: Sequence[str] | None = None) -> Any:
        """The probability that a pair is a missing link: 1 if it is linked, and 0 if it cannot be. Arrays broadcast.

        Parameters
        ----------
        u, v, by, sides
            As in `Embedding.probability`.
        """
        network = self.network
        i, j = locate_pairs(network, u, v, by, sides)
        pairs = np.c_[i.ravel(), j.ravel()]
        found = network.is_among(pairs, network.edges).astype(float)
        first, second = (pairs if network.side is None else network.side[pairs]).T
        is_open = (first != second) & (found == 0)
        found[is_open] = self.probabilities_of(pairs[is_open])
        return found.reshape(i.shape)[()]

    def best_pairs(self, sources: np.ndarray, n: int, per_source: bool) -> tuple[np.ndarray, np.ndarray]:
        """As rows, with their probabilities.

        :meta private:
        """
        network = self.network
        partners = np.full(len(sources), network.n)
        if network.side is not None:
            partners = np.bincount(network.side, minlength=2)[1 - network.side[sources]]
        is_exact = partners.sum() <= (
            EXACT_FOR_EACH_SOURCE if per_source or len(sources) == 1 else 2 * EXACT_UP_TO_PAIRS
        )
        at_least = max(CANDIDATES, math.ceil(1.5 * n) if per_source else math.ceil(3 * n / max(1, len(sources))))
        n_batches = partners.sum() // _PAIRS_AT_ONCE if is_exact else len(sources) // _SOURCES_AT_ONCE
        batches = np.array_split(sources, 1 + n_batches * per_source)
        found = []
        for batch in batches:
            with threads(self._n_jobs) as run:
                pairs = (
                    all_partners(network, batch)
                    if is_exact
                    else self._scores.candidates(batch, min(at_least, network.n), run)
                )
            if not per_source:
                pairs = pairs[np.unique(network.keys(pairs), return_index=True)[1]]
            p = self.probabilities_of(pairs)
            rows = best_of_each(pd.Index(batch).get_indexer(pairs[:, 0]) * per_source, p, n)[0]
            found.append((pairs[rows], p[rows]))
        return np.concatenate([pairs for pairs, _ in found]), np.concatenate([p for _, p in found])

    def predict_links(
        self,
        n: int = 10,
        *,
        source: Any = None,
        per_source: bool = False,
        side: str | None = None,
        by: str | None = None,
    ) -> pd.DataFrame:
        """The ``n`` likeliest missing links, with the options and the table of `Embedding.predict_links`.

        Beyond 600,000 pairs, or 10 million with ``per_source``, only those that some score ranks high are candidates.
        """
        network = self.network
        sources, n = prediction_sources(network, n, source, per_source, side, by)
        pairs, p = self.best_pairs(sources, n, per_source)
        is_overall = source is None and side is None and not per_source
        return pair_table(network, as_links(network, pairs) if is_overall else pairs, probability=p)

    def predict_newcomer(
        self, neighbours: Any, n: int = 10, *, side: str | None = None, features: Any = None, by: str | None = None
    ) -> pd.DataFrame:
        """The ``n`` likeliest further links of a vertex that the network lacks, with nothing fitted again.

        Parameters
        ----------
        neighbours : vertices
            Those that it is known to link to, such as a new user's items. With ``features`` there may be none.
        n : int
        side : str, optional
            The neighbours' side, and so the targets'. Needed where their names do not tell.
        features : array_like, Series, dict or list of str, optional
            Its row of the features; if those were a table, also values by column, or the columns that it has.
        by : {"name", "index"}, optional
            What integers in ``neighbours`` mean.

        Returns
        -------
        DataFrame
            ``target`` and ``probability``, likeliest first.

        Examples
        --------
        >>> predictor = gb.fit_link_predictor(gb.datasets.southern_women(), rng=1)
        >>> predictor.predict_newcomer(["E1", "E2", "E4"], 2).columns.tolist()
        ['target', 'probability']
        """
        network, n = self.network, require_count("n", n, 0)
        scores = NewcomerScores.of_vertex(self._scores, neighbours, side, features, by)
        pairs = all_partners(scores.network, np.array([network.n]))
        table = scores.of(pairs, map)
        rows = np.flatnonzero(
            best_rank(table, *LIKENESS_SCORES, "first degree", "second degree") <= max(_SHORTLIST, 3 * n)
        )
        rows = rows if len(rows) >= n and len(table) > 10 * _SHORTLIST else np.arange(len(table))
        p = self._probabilities(table.iloc[rows])
        best = np.argsort(-p, kind="stable")[:n]
        return pd.DataFrame({"target": network.names[pairs[rows[best], 1]], "probability": p[best]})

    def __str__(self) -> str:
        lines = [f"Link predictor for {self.network.describe()}, if {self.missing:.0%} of the links are missing"]
        if (check := self.held_out) is None:
            lines.append(
                "  the network is too small to learn from: the combination is fixed, and its probabilities rough"
            )
        else:
            credit = sorted(check.credit.items(), key=lambda item: -item[1])
            lines += [
                f"  on {check.n_hidden:,} held-out links: precision {check.precision:.3f}, AUC {check.auc:.3f}",
                f"  resource allocation: precision {check.baseline_precision:.3f}, AUC {check.baseline_auc:.3f}",
                "  what mattered: " + ", ".join(f"{name} {share:.0%}" for name, share in credit if share >= 0.02),
            ]
        return "\n".join(lines + [f"  {note}" for note in self.network.notes])
