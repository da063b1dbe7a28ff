"""Validation: a network against the networks that its map generates."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from gt_backbone.embedding.result import Embedding
from gt_backbone.evaluate.inputs import require_result
from gt_backbone.graphs.arrays import returned_share
from gt_backbone.graphs.clustering import local_clustering
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.nonlinks import count_non_links, sample_non_links
from gt_backbone.graphs.result import Summarised
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed, separate_streams
from gt_backbone.runtime.workers import threads

_LINKS_TO_DRAW = 10_000_000
_POSITIONS_TO_DRAW = 20  # each costs several surrogates
_UNIFORM_PAIRS = 200_000
# Bins of link probability, even in the logit.
_BORDERS = expit(np.arange(-24.0, 7))
_SPECTRA = ("degree", "clustering", "neighbour_degree")


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Summarised):
    """What `validation` returns.

    All tables but the last have the ``real`` value, and over the surrogates the ``mean`` and a band from ``low`` to
    ``high`` that holds 95% of them. ``side`` is "all" in a one-mode network, or "out" and "in" if directed, where
    clustering ignores direction.

    Attributes
    ----------
    totals : DataFrame
        The number of links, means over the vertices, and if directed the share of returned links.
    degree : DataFrame
        The share of a ``side`` that has at least each ``degree``.
    clustering, neighbour_degree : DataFrame
        The mean clustering (C3 if two-mode) and the mean degree of neighbours, by ``side`` and ``degree``.
        Large degrees are pooled in bins, and ``degree`` is a bin's centre.
    link_probability : DataFrame
        Pairs in bins of the model's probability: its mean (``model``), the ``links``, the ``pairs`` and their ratio
        (``observed``). Above 200,000 unlinked pairs, ``pairs`` and ``model`` are estimated from a sample.
    n_surrogates : int
    """

    totals: pd.DataFrame
    degree: pd.DataFrame
    clustering: pd.DataFrame
    neighbour_degree: pd.DataFrame
    link_probability: pd.DataFrame
    n_surrogates: int

    def __str__(self) -> str:
        lines = [f"Validation against {self.n_surrogates} surrogates: real; their mean (95% range)"]
        for name, row in self.totals.iterrows():
            real, mean, low, high = (f"{value:,.0f}" if value >= 1000 else f"{value:.3g}" for value in row)
            lines.append(f"  {name}: {real}; {mean} ({low} to {high})")
        return "\n".join([*lines, "  all but the neighbour degree are matched by construction, as far as they can be"])


def _ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.nan)


class _Spectra:
    """Measures networks on the same vertices in the same bins of degree, with a row for each side."""

    def __init__(self, network: Network) -> None:
        self._network, ends = network, network.ends
        self._side = np.zeros(ends.n, int) if ends.side is None else ends.side.astype(int)
        self._names = ["all"] if network.side is None else [network.describe_side(is_b) for is_b in (False, True)]
        self._names = list(ends.side_names) if network.is_directed else self._names
        self._lower = np.unique(np.ceil(1.25 ** np.arange(2 + np.log(network.n) / np.log(1.25))))

    def _sums(self, degree: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the finite values in each bin, and their number."""
        known, shape = (degree > 0) & np.isfinite(values), (len(self._names), len(self._lower))
        cell = (self._side * shape[1] + np.searchsorted(self._lower, degree, side="right") - 1)[known]
        total, count = (np.bincount(cell, w, shape[0] * shape[1]).reshape(shape) for w in (values[known], None))
        return total, count

    def measure(self, edges: np.ndarray) -> dict[str, np.ndarray]:
        network = replace(self._network, edges=edges, entries=None)
        ends, degree = network.ends.edges, network.ends.degree
        around = _ratio(np.bincount(ends.ravel(), degree[ends[:, ::-1].ravel()], len(degree)), degree)
        own = local_clustering(network.undirected.edges, network.n, network.side is not None)
        clustering = self._sums(degree, np.resize(own, len(degree)))
        neighbours = self._sums(degree, around)
        means = [_ratio(np.nansum(own), np.isfinite(own).sum()), _ratio(neighbours[0].sum(), neighbours[1].sum())]
        means += [np.array(returned_share(edges, network.n))] if network.is_directed else []
        return {
            "totals": np.array([len(edges), *means]),
            "degree": _ratio(np.cumsum(neighbours[1][:, ::-1], axis=1)[:, ::-1], np.bincount(self._side)[:, None]),
            "clustering": _ratio(*clustering),
            "neighbour_degree": _ratio(*neighbours),
        }

    def tables(self, real: dict[str, np.ndarray], drawn: list[dict[str, np.ndarray]]) -> dict[str, pd.DataFrame]:
        tables = {}
        for name, values in real.items():
            runs = pd.DataFrame([one[name].ravel() for one in drawn])
            band = {"mean": runs.mean(), "low": runs.quantile(0.025), "high": runs.quantile(0.975)}
            tables[name] = pd.DataFrame({"real": values.ravel(), **band})
        clustering = "mean C3" if self._network.side is not None else "mean clustering"
        tables["totals"].index = pd.Index(
            ["links", clustering, "mean neighbour degree", "returned links"][: len(real["totals"])]
        )
        centres = np.sqrt(self._lower * np.r_[self._lower[1:] - 1, self._lower[-1]])
        for name in _SPECTRA:
            table = tables[name]
            table.insert(0, "degree", np.tile(self._lower if name == "degree" else centres, len(self._names)))
            table.insert(0, "side", np.repeat(self._names, len(self._lower)))
            values = table[["real", "mean"]]
            tables[name] = table[(values > 0 if name == "degree" else values.notna()).any(axis=1)].reset_index(
                drop=True
            )
        return tables


class _PairCensus:
    """Counts the unlinked pairs by their probability, without visiting them all.

    A uniform sample finds the many unlikely pairs, and the map's samples the few likely ones. Each find is weighted
    by one over the number of times that both together are expected to find that pair.
    """

    def __init__(self, embedding: Embedding, n_surrogates: int, rng: np.random.Generator) -> None:
        network = embedding.network
        self._embedding, self._links = embedding, np.sort(network.keys(network.edges))
        self._uniform = sample_non_links(network, _UNIFORM_PAIRS, rng)
        self._rate = min(1, _UNIFORM_PAIRS / max(1, count_non_links(network)))
        self._n_surrogates = n_surrogates if self._rate < 1 else 0

    def _tally(self, pairs: np.ndarray, is_sample: bool = True) -> np.ndarray:
        """For each bin, the number of pairs and the sum of their probabilities."""
        p = self._embedding.bare.probability(*pairs.T)
        weight = 1 / (self._rate + self._n_surrogates * p) if is_sample else np.ones(len(p))
        return np.array([np.bincount(np.searchsorted(_BORDERS, p), w, len(_BORDERS) + 1) for w in (weight, weight * p)])

    def count(self, seed: int) -> np.ndarray:
        surrogate = self._embedding.bare.draw_links(seed) if self._n_surrogates else self._uniform[:0]
        keys = self._embedding.network.keys(surrogate)
        is_new = self._links.take(np.searchsorted(self._links, keys), mode="clip") != keys
        return self._tally(surrogate[is_new])

    def table(self, counts: list[np.ndarray]) -> pd.DataFrame:
        linked = self._tally(self._embedding.network.edges, is_sample=False)
        pairs, expected = linked + self._tally(self._uniform) + sum(counts)
        table = {"model": _ratio(expected, pairs), "observed": _ratio(linked[0], pairs)}
        return pd.DataFrame(table | {"links": linked[0].astype(int), "pairs": pairs})[pairs > 0].reset_index(drop=True)


def validation(
    embedding: Embedding,
    *,
    n_surrogates: int | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Validation:
    """Compare a network's degrees, clustering, neighbour degrees and links with those of its map's surrogates.

    Their degrees, mean clustering and returned links are matched by construction, and are no evidence for the map.

    Parameters
    ----------
    embedding : Embedding
        One-mode or two-mode.
    n_surrogates : int, optional
        By default 100, falling to 10 between 100,000 and a million links.
    rng, n_jobs, progress
        As in `embed`.

    Examples
    --------
    >>> print(gb.evaluate.validation(gb.Embedding.from_coordinates(gb.generate_sd(300, rng=1)), rng=1))
    Validation against 100 surrogates: real; their mean (95% range)
      links: ...
      mean clustering: ...
      mean neighbour degree: ...
      all but the neighbour degree are matched by construction, as far as they can be
    """
    require_result(embedding, Embedding)
    network, rng = embedding.network, as_generator(rng)
    if n_surrogates is None:
        n_surrogates = int(np.clip(_LINKS_TO_DRAW // len(network.edges), 10, 100))
    seeds = [draw_seed(rng) for _ in range(require_count("n_surrogates", n_surrogates))]
    spectra, census = _Spectra(network), _PairCensus(embedding, n_surrogates, rng)

    def measure(index: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
        return spectra.measure(positions[index % len(positions)].draw_links(seeds[index])), census.count(seeds[index])

    drawn, counts = [], []
    with threads(n_jobs) as run, progress_bar(n_surrogates, "validation", "surrogate", progress) as bar:
        positions = list(run(embedding.scatter[0].draw, separate_streams(rng, min(n_surrogates, _POSITIONS_TO_DRAW))))
        for measured, count in run(measure, range(n_surrogates)):
            drawn.append(measured)
            counts.append(count)
            bar.update()
    tables = spectra.tables(spectra.measure(network.edges), drawn)
    return Validation(**tables, link_probability=census.table(counts), n_surrogates=n_surrogates)
