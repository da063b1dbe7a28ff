"""The scores of a vertex that the network lacks, from its links and features, with nothing fitted again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.sphere import normalised
from gt_backbone.graphs.identity import locate
from gt_backbone.graphs.names import Directory
from gt_backbone.graphs.network import Network
from gt_backbone.prediction.scores import Features, Scores
from gt_backbone.runtime.checks import examples

_PEERS = 40


def _placed(known: Scores, neighbours: np.ndarray, is_b: bool, row: sp.csr_array | None) -> Coordinates:
    """Amid the vertices whose links are most like its own, with the reach of those that have about as many.

    Their places came from the fit, as those in training did. One amid its neighbours ranks its further links worse.
    """
    at, ends, n = known.at, known.network.ends, known.network.n
    assert at is not None
    degree = ends.degree[:n]
    likeness = ends.adjacency[neighbours + at.twin].sum(axis=0)[:n] / np.sqrt(degree + len(neighbours) + 1e-9)
    if not likeness.any():
        likeness[neighbours] = 1
        likeness += 0 if known.features is None else (known.features.rows @ sp.csr_array(row).T).toarray()[:, 0]
    peers = np.argsort(-likeness, kind="stable")[:_PEERS]
    pos = normalised((likeness[peers, None] ** 3 * at.pos[peers]).sum(axis=0) + 1e-12)
    own_side = np.arange(n) if ends.side is None else np.flatnonzero(ends.side == is_b)
    reach = np.median(
        at.reach[own_side[np.argsort(np.abs(degree[own_side] - len(neighbours)), kind="stable")[:_PEERS]]]
    )
    reaches = np.r_[at.reach[:n], reach, at.reach[n:], [at.reach.min()] * bool(at.twin)]
    return replace(at, pos=np.r_[at.pos, [pos]], reach=reaches)


def _side_of(network: Network, neighbours: np.ndarray, side: str | None) -> bool:
    sides = np.unique(np.asarray(network.side)[neighbours])
    if side is None and len(sides) != 1:
        raise ValueError("the neighbours must all be on one side; where there are none, name the targets' with side=")
    return bool(sides[0]) if side is None else network.require_side(side)


def _feature_row(known: Features | None, given: Any) -> sp.csr_array | None:
    if known is None or known.weighting is None:
        if given is not None:
            raise ValueError("features= needs a predictor that was fitted with features, and not by version 0.2")
        return None if known is None else sp.csr_array((1, known.rows.shape[1]))
    row = np.zeros(len(known.weighting.word_weight))
    if isinstance(given, pd.DataFrame) and len(given) == 1:
        given = given.iloc[0]
    elif isinstance(given, list | tuple | set) and all(isinstance(one, str) for one in given):
        given = dict.fromkeys(given, 1.0)
    if isinstance(given, Mapping | pd.Series) and not sp.issparse(given):
        given = pd.Series(given, dtype=float)
        places = Directory(np.arange(len(row)) if known.titles is None else known.titles).find(given.index)
        if len(given) and (places < 0).all():
            raise ValueError(f"the predictor has none of the features {examples(given.index)}")
        row[places[places >= 0]] = given.to_numpy()[places >= 0]  # an unknown word is like no other vertex's
    elif given is not None:
        given = np.ravel(given.toarray() if sp.issparse(given) else given)
        if len(given) != len(row):
            raise ValueError(f"features must have {len(row):,} values, as in the fit, not {len(given):,}")
        row[:] = given
    if not np.isfinite(row).all():
        raise ValueError("features hold NaN or infinity")
    return known.weighting.apply(row[None])[0]


@dataclass(frozen=True, eq=False)
class NewcomerScores(Scores):
    """Of pairs from the last vertex. Paths see it as any other; what is slow to build is ``known``."""

    known: Scores
    neighbours: np.ndarray
    row: sp.csr_array | None

    @classmethod
    def of_vertex(cls, known: Scores, given: Any, side: str | None, features: Any, by: str | None) -> "NewcomerScores":
        old, row = known.network, _feature_row(known.features, features)
        neighbours = np.unique(locate(old, given, by, side))
        if not len(neighbours) and features is None:
            raise ValueError("a newcomer needs at least one neighbour, or features")
        is_b = old.side is not None and not _side_of(old, neighbours, side)
        known.prepare(map)
        links = np.c_[np.full(len(neighbours), old.n), neighbours][:, :: -1 if is_b else 1].astype(np.int32)
        sides = None if old.side is None else np.append(old.side, is_b)
        network = replace(old, vertices=np.arange(old.n + 1), edges=np.r_[old.edges, links], side=sides, entries=None)
        return cls(network, known.features, _placed(known, neighbours, is_b, row), 0, known, neighbours, row)

    @cached_property
    def _folded(self) -> dict[str, np.ndarray]:
        known, twin = self.known, self.known.network.ends.n - self.known.network.n
        columns = {name: ridge.folded_in(self.neighbours) for name, ridge in known.ridges.items()}
        columns |= {
            name: ridge.folded_in(self.neighbours + twin)[twin:] for name, ridge in known.directed_ridges.items()
        }
        return columns | ({} if known.likeness is None else known.likeness.folded_in(self.neighbours, self.row))

    def prepare(self, run: object) -> None:
        """Nothing here is slow to build."""

    def fitted_scores(self, pairs: np.ndarray) -> dict[str, np.ndarray]:
        return {name: values[pairs[:, 1]] for name, values in self._folded.items()}
