"""All that one network's links and features say about a pair, and which pairs are worth scoring."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gt_backbone.embedding.features import Resemblance
from gt_backbone.embedding.layer import densified
from gt_backbone.embedding.pipeline import fit_positions
from gt_backbone.embedding.settings import FitSettings
from gt_backbone.embedding.weighting import Weighting
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.graphs.arrays import adjacency_matrix
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.nonlinks import as_links, open_pairs
from gt_backbone.prediction.directions import DIRECTED_EASE, TWO_STEPS, Directions
from gt_backbone.prediction.likeness import Likeness
from gt_backbone.prediction.paths import PATH_SCORES, Paths
from gt_backbone.prediction.ridge import Ridge
from gt_backbone.runtime.workers import Mapper, one_blas_thread

PENALTIES = {"EASE": 10, "EASE, light": 1.5}  # of EASE, in mean degrees
_MAP_DIM, _MAP_STEPS = 3, 14
_PAIRS_PER_TASK = 50_000
_SOURCES_PER_TASK = 1000


class Features(NamedTuple):
    rows: sp.csr_array
    resemblance: Resemblance
    weighting: Weighting | None = None  # format 2 has none
    titles: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Scores:
    """Nothing here sees any link but those of ``network``."""

    network: Network
    features: Features | None
    at: Coordinates | None  # a densified map
    seed: int

    @classmethod
    def with_map(cls, network: Network, features: Features | None, seed: int, run: Mapper) -> "Scores":
        settings = FitSettings(_MAP_DIM, n_steps=_MAP_STEPS)
        # Beta matters little to the ranking, and a middling one is the quickest to fit.
        at = fit_positions(network, 1.5 * settings.dim, settings, features and features.resemblance, seed, run).at
        return cls(network, features, densified(at, network, 2, run, tolerance=0.3), seed)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def ridges(self) -> dict[str, Ridge]:
        names = list(PENALTIES)[: 1 if self.at is None or self.network.is_directed else None]
        return {name: Ridge(self.network.undirected, PENALTIES[name]) for name in names}

    @cached_property
    def directed_ridges(self) -> dict[str, Ridge]:
        sides = zip(DIRECTED_EASE, (True, False), strict=True) if self.network.is_directed else ()
        return {name: Ridge(self.network.ends, PENALTIES["EASE"], is_b) for name, is_b in sides}

    @cached_property
    def likeness(self) -> Likeness | None:
        return None if self.features is None else Likeness(self.network.undirected, self.features.rows)

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.network.undirected)

    @cached_property
    def _directions(self) -> Directions | None:
        return Directions(self.network) if self.network.is_directed else None

    def prepare(self, run: Mapper) -> None:
        """Build the slow parts once, before tasks share them."""
        with one_blas_thread():
            list(run(partial(getattr, self), ("ridges", "directed_ridges", "likeness", "_paths", "_directions")))

    def fitted_scores(self, pairs: np.ndarray) -> dict[str, np.ndarray]:
        columns, ends = (
            {name: ridge.scores(pairs) for name, ridge in self.ridges.items()},
            pairs + np.array([0, self.network.n]),
        )
        columns |= {name: ridge.scores(ends) for name, ridge in self.directed_ridges.items()}
        return columns | ({} if self.likeness is None else self.likeness.scores(pairs))

    def _table(self, pairs: np.ndarray) -> pd.DataFrame:
        network = self.network
        columns = dict(zip(PATH_SCORES, self._paths.scores(pairs).T, strict=True)) | self.fitted_scores(pairs)
        if self.at is not None:
            columns["map"] = np.minimum(self.at.closeness(*pairs.T), 3)
            columns["map angle"] = -np.log(self.at.angle(*pairs.T) + 1e-6)
        first, second = network.undirected.degree[as_links(network, pairs)].T
        if network.side is None:
            first, second, common = np.maximum(first, second), np.minimum(first, second), columns["common neighbours"]
            columns["Jaccard"] = common / np.maximum(first + second - common, 1)
            columns["overlap"] = common / np.maximum(second, 1)
        else:
            del columns["common neighbours"], columns["resource allocation"]
        columns["L3 for the degrees"] = columns["L3"] / np.sqrt(np.maximum(first * second, 1))
        columns |= {"first degree": first, "second degree": second}
        columns |= {} if self._directions is None else self._directions.scores(pairs)
        return pd.DataFrame(np.array(list(columns.values()), np.float32).T, columns=list(columns), copy=False)

    def each(self, use: Callable[[pd.DataFrame], Any], pairs: np.ndarray, run: Mapper) -> Iterable[Any]:
        """``use`` of the table of each run of the pairs."""
        self.prepare(run)
        return run(lambda own: use(self._table(own)), np.array_split(pairs, 1 + len(pairs) // _PAIRS_PER_TASK))

    def of(self, pairs: np.ndarray, run: Mapper) -> pd.DataFrame:
        """A column for each score. A pair's order matters only if the network is directed."""
        return pd.concat(self.each(lambda table: table, pairs, run), ignore_index=True)

    @cached_property
    def _near_pairs(self) -> sp.csr_array:
        """Those that the map or the features put close together, and the reverse of each directed link."""
        network, parts = self.network, [self.network.edges[: None if self.network.is_directed else 0]]
        if self.at is not None:
            parts.append(self.at.widened(2).draw_links(self.seed))
        if self.features is not None:
            alike = self.features.resemblance.links(np.random.default_rng(self.seed))
            # In a two-mode network, a vertex is led to the neighbours of those that are like it.
            parts.append(
                np.column_stack(
                    (
                        alike
                        if network.side is None
                        else alike[:, network.degree <= 50] @ network.adjacency[network.degree <= 50]
                    ).nonzero()
                )
            )
        return adjacency_matrix(np.concatenate(parts), network.n)

    def candidates(self, sources: np.ndarray, at_least: int, run: Mapper) -> np.ndarray:
        """Unlinked pairs that some score ranks high for their source, which comes first. Each has ``at_least``."""
        self.prepare(run)
        network, near = self.network, self._near_pairs
        finders: list[Paths | Ridge] = [self._paths, self.ridges["EASE"]]
        if self._directions is not None:
            finders += [self._directions.paths, self.directed_ridges[DIRECTED_EASE[0]]]
        side = np.zeros(network.n, bool) if network.side is None else network.side
        by_degree = np.argsort(-network.degree, kind="stable")

        def work(own: np.ndarray) -> np.ndarray:
            counts = np.minimum(at_least + network.degree[own], network.n)
            row, column = near[own].nonzero()
            found = [np.c_[own[row], column], *(finder.partners(own, counts) % network.n for finder in finders)]
            pairs = open_pairs(network, np.concatenate(found))
            lacking = own[np.bincount(pairs[:, 0], minlength=network.n)[own] < at_least]
            hubs = {is_b: by_degree[(side[by_degree] != is_b) | (network.side is None)] for is_b in set(side[lacking])}
            extra = [np.broadcast_arrays(one, hubs[side[one]][: at_least + network.degree[one] + 1]) for one in lacking]
            return open_pairs(network, np.concatenate([pairs, *map(np.column_stack, extra)])) if extra else pairs

        return np.concatenate(list(run(work, np.array_split(sources, 1 + len(sources) // _SOURCES_PER_TASK))))


def thinned(table: pd.DataFrame, share: float) -> pd.DataFrame:
    """The scores to expect with only this share of the links, as in training."""
    powers = {"paths of three": 3, "common neighbours": 2, "L3": 2}
    powers |= dict.fromkeys(("resource allocation", "allocation over three", "Jaccard", "overlap", *TWO_STEPS), 1)
    powers |= {name: 1 for name in table if "degree" in name}
    return table * np.array([share ** powers.get(name.removeprefix("directed "), 0) for name in table], np.float32)
