"""A set of links that the positions should explain, and the hidden degrees that go with them."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import Field, Sums
from gt_backbone.geometry.meanfield import fit_reach, reach_step, target_degrees
from gt_backbone.geometry.model import growth
from gt_backbone.graphs.network import Network
from gt_backbone.runtime.workers import Mapper

_GROWTH = 1.2
_PATIENCE = 3  # passes without a gain


class Stride:
    """Scales successive steps: a vertex that overshoots slows down, and one that keeps its direction speeds up."""

    def __init__(self, n: int, longest: float) -> None:
        self._gain, self._previous, self._longest = np.full(n, 0.7), np.zeros(n), longest

    def __call__(self, step: np.ndarray) -> np.ndarray:
        slower, faster = np.minimum(self._gain / 2, 1), np.minimum(_GROWTH * self._gain, self._longest)
        self._gain = np.where(step * self._previous < 0, slower, faster)
        self._previous = step
        return self._gain * step


@dataclass(eq=False)
class Layer:
    """``degree`` is what each vertex should expect, by default what it has."""

    field: Field
    dim: int
    degree: np.ndarray | None = None

    def __post_init__(self) -> None:
        self._degree = np.diff(self.field.links.indptr)
        self.target = target_degrees(self._degree if self.degree is None else self.degree, self.field.side)

    def at(self, beta: float) -> "Layer":
        return replace(self, field=self.field.at(beta))

    def uniform_reach(self) -> np.ndarray:
        """For positions that are not known yet."""
        return fit_reach(self._degree, self.field.side, self.dim, self.field.beta)

    def link_angles(self, reach: np.ndarray) -> np.ndarray:
        """For each vertex, the angle within which its typical link is likely.

        The mean is harmonic, since a link to a hub holds anywhere, and says nothing of how far the others stretch.
        """
        width = np.exp(reach)
        inverse = self.field.links @ (1 / width).astype(np.float32)  # as the matrix is, which SciPy would else copy
        around = np.divide(self._degree, inverse, out=width.copy(), where=self._degree > 0)
        angles = np.minimum(width * around, 1)
        if not self.field.twin:
            return angles
        weight = self._degree + 1e-9
        return self.field.by_vertex(weight) / self.field.by_vertex(weight / angles)

    def typical_angle(self, reach: np.ndarray) -> float:
        """The angle within which a typical pair is likely linked."""
        side, is_linked = self.field.side, self._degree > 0
        ends = [is_linked] * 2 if side is None else [side & is_linked, ~side & is_linked]
        return min(1.0, float(np.exp(sum(np.median(reach[end]) for end in ends))))

    def reach_step(self, sums: Sums) -> np.ndarray:
        """Toward expected degrees that equal the real ones, which is where the likelihood peaks."""
        expected, rate = np.maximum(sums.expected, 1e-3 * self.target), growth(self.dim, self.field.beta)
        limit = min(1 / rate, 2 / self.field.beta)  # Newton's method holds for a few units of logit
        step = reach_step(self.target, expected, np.maximum(sums.slope, 0.3 * rate * expected), 1.0, limit)
        # Partners on a plateau must not send a vertex the wrong way.
        return step * (step * (self.target - expected) > 0)

    def finished(self, pos: np.ndarray, reach: np.ndarray, slack: Any = 0) -> np.ndarray:
        return self.settled(
            pos, reach, tolerance=0.02, density=min(10, self.field.fine_density), passes=100, slack=slack
        )

    def settled(
        self, pos: np.ndarray, reach: np.ndarray, *, tolerance: float, density: float, passes: int, slack: Any = 0
    ) -> np.ndarray:
        """The reaches at which all but one expected degree in a thousand are within ``tolerance``, or as near as the
        noise of the sums allows. A vertex keeps its reach for as long as its error is within its ``slack``."""
        self.field.index(pos, reach)
        stride, errors = Stride(len(reach), longest=1.5), [(np.inf, np.inf)] * _PATIENCE
        for _ in range(passes):
            sums = self.field.sums(pos, reach, density=density, seed=0)
            error = np.abs(sums.expected / self.target - 1)
            slack = slack * (error <= slack)
            error *= slack == 0
            errors.append((np.quantile(error, 0.999), error.mean()))
            is_stalled = all(np.min(errors[-_PATIENCE:], axis=0) > 0.95 * np.min(errors[:-_PATIENCE], axis=0))
            if errors[-1][0] < tolerance or (is_stalled and self._is_noise(sums.expected, pos, reach, density)):
                break
            reach = reach + stride(self.reach_step(sums) * (slack == 0))
        return reach

    def _is_noise(self, expected: np.ndarray, pos: np.ndarray, reach: np.ndarray, density: float) -> bool:
        """Whether sampling explains the errors. If not, a stall is only a plateau on the way."""

        def variance(around: np.ndarray) -> float:
            return float(np.quantile((expected - around) ** 2 / self.target, 0.999))

        if (error := variance(self.target)) < 1 / density:
            return True
        # Thin lists are noisier than their density says, which only another sample shows.
        return error < 4 * variance(self.field.sums(pos, reach, density=density, seed=1).expected)


def densified(at: Coordinates, network: Network, factor: float, run: Mapper, *, tolerance: float) -> Coordinates:
    """With the reaches at which each vertex expects ``factor`` times its links."""
    layer = Layer(Field.of(network, at.beta, run), at.pos.shape[1] - 1, factor * network.ends.degree)
    wider = at.widened(factor).reach
    return replace(
        at,
        reach=layer.settled(at.pos, wider, tolerance=tolerance, density=0.5 / tolerance, passes=round(2 / tolerance)),
    )


def for_ranking(at: Coordinates, network: Network, run: Mapper) -> Coordinates:
    """Hidden degrees that were fitted to these links have none left for missing ones, so such a map is densified.

    It shows in expected degrees that lie far nearer the real ones than Poisson's scatter would leave them.
    """
    field, degree = Field.of(network, at.beta, run).index(at.pos, at.reach), network.ends.degree
    expected = field.sums(at.pos, at.reach, density=10, seed=0).expected
    excess = np.maximum(np.abs(expected - degree) - 0.03 * degree, 0)[degree > 0] / np.sqrt(degree[degree > 0])
    noise = min(0.25, math.sqrt(network.n) / 150)  # of the sums, which are exact on a small network
    return densified(at, network, 2, run, tolerance=0.05) if np.quantile(excess, 0.7) <= noise else at
