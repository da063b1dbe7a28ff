"""Maximum likelihood: preconditioned momentum steps on the sphere, with a little noise.

Angles are softened, widely at first so that vertices can pass each other, and less at every step.
"""

from dataclasses import dataclass

import numpy as np

from gt_backbone.geometry.field import Field, Sums
from gt_backbone.geometry.meanfield import fit_reach, reach_step, target_degrees
from gt_backbone.runtime.kernels import kernel
from gt_backbone.runtime.seeds import draw_seed
from gt_backbone.runtime.streams import GOLDEN, stream, uniform

_RATE = 0.8
_MOMENTUM = 0.9
_MOVES_PER_STEP = 6
_SEARCH_DENSITY = 0.3


@dataclass(eq=False)
class Layer:
    """A set of links that the positions should explain, with hidden degrees of its own."""

    field: Field
    dim: int
    degree_factor: float = 1.0

    def __post_init__(self) -> None:
        degree = np.diff(self.field.links.indptr)
        self._target = target_degrees(self.degree_factor * degree, self.field.side)
        self.reach = fit_reach(degree, self.field.side, self.dim, self.field.beta)
        # The angle within which a typical pair is likely linked.
        sides = [degree > 0] * 2 if self.field.side is None else [self.field.side, ~self.field.side]
        self.link_angle = min(1.0, float(np.exp(sum(np.median(self.reach[side & (degree > 0)]) for side in sides))))

    def _step(self, sums: Sums) -> np.ndarray:
        """Toward expected degrees that equal the real ones, which is where the likelihood peaks."""
        expected = np.maximum(sums.expected, 1e-3 * self._target)
        step = reach_step(self._target, expected, np.maximum(sums.slope, 0.3 * self.dim * expected), 1.0)
        limit = min(1 / self.dim, 2 / self.field.beta)  # Newton's method holds for a few units of logit
        return np.clip(step, -limit, limit)

    def corrected(self, reach: np.ndarray, sums: Sums, damping: float) -> np.ndarray:
        return reach + damping * self._step(sums)

    def settled(
        self, pos: np.ndarray, reach: np.ndarray, *, tolerance: float, density: float, passes: int
    ) -> np.ndarray:
        """The reaches at which all but one expected degree in a thousand are within ``tolerance``."""
        self.field.index(pos, reach)
        gain, previous = np.full(len(reach), 0.7), np.zeros(len(reach))
        for _ in range(passes):
            sums = self.field.sums(pos, reach, density=density, seed=0)
            if np.quantile(np.abs(sums.expected / self._target - 1), 0.999) < tolerance:
                break
            # A vertex that overshoots slows down, and one that keeps its direction speeds up.
            step = self._step(sums)
            gain = np.where(step * previous < 0, 0.5 * gain, np.minimum(1.2 * gain, 1.5))
            reach, previous = reach + gain * step, step
        return reach


@kernel(fastmath=True)
def _move(
    pos: np.ndarray,
    velocity: np.ndarray,
    stiffness: np.ndarray,
    free: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    limit: float,
    temperature: float,
    rate: float,
    momentum: float,
    seed: int,
) -> None:
    """One step of Langevin dynamics, scaled by each vertex's recent curvature."""
    counter = stream(seed, -1)
    for i in free:
        stiffness[i] = max(0.7 * stiffness[i] + 0.3 * curvature[i], 0.5 * curvature[i], 1e-3)
        mobility = rate / stiffness[i]
        kick = np.sqrt(24 * temperature * (1 - momentum) * mobility)  # a uniform draw has variance 1 / 12
        radial = speed2 = length2 = 0.0
        for d in range(pos.shape[1]):
            counter += GOLDEN
            velocity[i, d] = momentum * velocity[i, d] - mobility * gradient[i, d] + kick * (uniform(counter) - 0.5)
            radial += velocity[i, d] * pos[i, d]
        for d in range(pos.shape[1]):
            velocity[i, d] -= radial * pos[i, d]
            speed2 += velocity[i, d] ** 2
        brake = min(1.0, limit / np.sqrt(speed2 + 1e-300))
        for d in range(pos.shape[1]):
            velocity[i, d] *= brake
            pos[i, d] += velocity[i, d]
            length2 += pos[i, d] ** 2
        for d in range(pos.shape[1]):
            pos[i, d] /= np.sqrt(length2)


class Search:
    """Positions that climb the likelihood of the first layer and, with a pull, of the second.

    Only the vertices in ``free`` move.
    """

    def __init__(self, layers: list[Layer], pos: np.ndarray, free: np.ndarray, rng: np.random.Generator) -> None:
        self.pos = pos.copy()
        self._layers, self._free, self._rng = layers, np.flatnonzero(free), rng
        self._reaches = [layer.reach for layer in layers]
        self._velocity, self._stiffness = np.zeros_like(pos), np.zeros(len(pos))
        self._has_moved = False

    def step(self, softening: float, temperature: float, pull: float) -> None:
        """A few moves on one set of trees. At a pull of 1 the two layers weigh the same in all."""
        weights = [1.0]
        if pull and len(self._layers) > 1:
            weights.append(pull * self._layers[0].field.links.nnz / self._layers[1].field.links.nnz)
        for layer, reach in zip(self._layers[: len(weights)], self._reaches, strict=False):
            layer.field.index(self.pos, reach)
        if not self._has_moved:  # the hidden degrees must first suit the softening
            for _ in range(_MOVES_PER_STEP):
                self._forces(softening, weights)
            self._has_moved = True
        limit = max(softening, self._layers[0].link_angle)
        for _ in range(_MOVES_PER_STEP):
            state = self.pos, self._velocity, self._stiffness, self._free
            _move(*state, *self._forces(softening, weights), limit, temperature, _RATE, _MOMENTUM, draw_seed(self._rng))

    def _forces(self, softening: float, weights: list[float]) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and curvature. Each layer's hidden degrees are corrected on the way."""
        gradient = curvature = np.zeros(1)
        for index, weight in enumerate(weights):
            layer, reach, seed = self._layers[index], self._reaches[index], draw_seed(self._rng)
            sums = layer.field.sums(self.pos, reach, density=_SEARCH_DENSITY, seed=seed, softening=softening)
            self._reaches[index] = layer.corrected(reach, sums, 0.5)
            gradient, curvature = gradient + weight * sums.gradient, curvature + weight * sums.curvature
        return gradient, curvature
