"""A set of links that the positions should explain, and the hidden degrees that go with them."""

from dataclasses import dataclass, replace

import numpy as np

from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import Field, Sums
from gt_backbone.geometry.meanfield import fit_reach, reach_step, target_degrees
from gt_backbone.geometry.model import growth
from gt_backbone.graphs.network import Network
from gt_backbone.runtime.workers import Mapper

_PATIENCE = 3  # passes without a gain


@dataclass(eq=False)
class Layer:
    """``degree`` is what each vertex should expect, by default what it has. The field's beta may change."""

    field: Field
    dim: int
    degree: np.ndarray | None = None

    def __post_init__(self) -> None:
        self._degree = np.diff(self.field.links.indptr)
        self.target = target_degrees(self._degree if self.degree is None else self.degree, self.field.side)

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
        return np.minimum(width * around, 1)

    def reach_step(self, sums: Sums) -> np.ndarray:
        """Toward expected degrees that equal the real ones, which is where the likelihood peaks."""
        expected, rate = np.maximum(sums.expected, 1e-3 * self.target), growth(self.dim, self.field.beta)
        limit = min(1 / rate, 2 / self.field.beta)  # Newton's method holds for a few units of logit
        return reach_step(self.target, expected, np.maximum(sums.slope, 0.3 * rate * expected), 1.0, limit)

    def settled(
        self, pos: np.ndarray, reach: np.ndarray, *, tolerance: float, density: float, passes: int
    ) -> np.ndarray:
        """The reaches at which all but one expected degree in a thousand are within ``tolerance``, or as near as the
        noise of the sums allows."""
        self.field.index(pos, reach)
        gain, previous, errors = np.full(len(reach), 0.7), np.zeros(len(reach)), [(np.inf, np.inf)] * _PATIENCE
        for _ in range(passes):
            sums = self.field.sums(pos, reach, density=density, seed=0)
            error = np.abs(sums.expected / self.target - 1)
            errors.append((np.quantile(error, 0.999), error.mean()))
            is_stalled = all(np.min(errors[-_PATIENCE:], axis=0) > 0.95 * np.min(errors[:-_PATIENCE], axis=0))
            if errors[-1][0] < tolerance or (is_stalled and self._is_noise(sums.expected, pos, reach, density)):
                break
            # A vertex that overshoots slows down, and one that keeps its direction speeds up.
            step = self.reach_step(sums)
            gain = np.where(step * previous < 0, 0.5 * gain, np.minimum(1.2 * gain, 1.5))
            reach, previous = reach + gain * step, step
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
    layer = Layer(Field(network.adjacency, at.side, at.beta, run), at.pos.shape[1] - 1, factor * network.degree)
    passes = round(2 / tolerance)
    return replace(
        at,
        reach=layer.settled(
            at.pos, at.widened(factor).reach, tolerance=tolerance, density=0.5 / tolerance, passes=passes
        ),
    )
