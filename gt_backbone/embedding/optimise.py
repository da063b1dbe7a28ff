"""Maximum likelihood: preconditioned momentum steps on the sphere, and jumps."""

from typing import Any, NamedTuple

import numpy as np

from gt_backbone.embedding.jumps import better_spots
from gt_backbone.embedding.layer import Layer
from gt_backbone.geometry.field import Sums
from gt_backbone.runtime.kernels import kernel
from gt_backbone.runtime.seeds import draw_seed

_RATE = 2.0
_MOMENTUM = 0.9
_LOGIT_PER_MOVE = 2.0  # the curvature holds no further than this, however high beta is
_CUSPED_BELOW = 2.5  # at a lower beta the loss has cusps where vertices meet, and moves must be shorter


@kernel(_nrt=False)
def _move(
    pos: np.ndarray,
    velocity: np.ndarray,
    stiffness: np.ndarray,
    free: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    limit: np.ndarray,
    rate: float,
) -> None:
    """One move with momentum, scaled by each vertex's recent curvature."""
    for i in free:
        stiffness[i] = max(0.7 * stiffness[i] + 0.3 * curvature[i], 0.5 * curvature[i], 1e-3)
        radial = speed2 = length2 = 0.0
        give = rate / stiffness[i]
        for d in range(pos.shape[1]):
            velocity[i, d] = _MOMENTUM * velocity[i, d] - give * gradient[i, d]
            radial += velocity[i, d] * pos[i, d]
        for d in range(pos.shape[1]):
            velocity[i, d] -= radial * pos[i, d]
            speed2 += velocity[i, d] ** 2
        brake = min(1.0, limit[i] / np.sqrt(speed2 + 1e-300))
        for d in range(pos.shape[1]):
            velocity[i, d] *= brake
            pos[i, d] += velocity[i, d]
            length2 += pos[i, d] ** 2
        shrink = 1 / np.sqrt(length2)
        for d in range(pos.shape[1]):
            pos[i, d] *= shrink


class Step(NamedTuple):
    softening: float  # added in quadrature to every angle, so that vertices can pass each other
    density: float
    pull: float  # of the second layer; at 1 the two weigh the same in all
    pace: float = 1
    moves: int = 6


class Search:
    """Positions that climb the likelihood of the first layer and, with a pull, of the second.

    Only the vertices in ``free`` move.
    """

    def __init__(
        self,
        layers: list[Layer],
        pos: np.ndarray,
        reaches: list[np.ndarray],
        free: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.pos, self.reaches = pos.copy(), list(reaches)
        self._layers, self._free, self._rng = layers, np.flatnonzero(free), rng
        self._movers = self._free.astype(np.uint32)
        self._velocity, self._stiffness = np.zeros_like(pos), np.zeros(len(pos))

    def _weights(self, pull: float) -> list[float]:
        sizes = [layer.field.links.nnz for layer in self._layers]
        return [1.0, pull * sizes[0] / sizes[1]] if pull and len(sizes) > 1 else [1.0]

    def advance(self, step: Step, *, holds_still: bool = False) -> float:
        """A few moves on one set of trees; or, holding still, only the reaches. Return the links' loss at the last."""
        links, weights = self._layers[0], self._weights(step.pull)
        for layer, reach in zip(self._layers[: len(weights)], self.reaches, strict=False):
            layer.field.index(self.pos, reach)
        beta = links.field.beta
        limit = (
            np.maximum(step.softening, links.link_angles(self.reaches[0])) * step.pace * min(1, _LOGIT_PER_MOVE / beta)
        )
        rate = _RATE * step.pace * min(1, beta / _CUSPED_BELOW)
        for move in range(step.moves):
            sums = [self._sums(index, step, move == step.moves - 1) for index in range(len(weights))]
            gradient, curvature = sums[0].gradient, sums[0].curvature
            if len(sums) > 1:
                gradient, curvature = (
                    gradient + weights[1] * sums[1].gradient,
                    curvature + weights[1] * sums[1].curvature,
                )
            if not holds_still:
                _move(self.pos, self._velocity, self._stiffness, self._movers, gradient, curvature, limit, rate)
        return float(sums[0].loss.sum() / 2)

    def _sums(self, index: int, step: Step, with_loss: bool) -> Sums:
        """The layer's hidden degrees are corrected on the way."""
        layer, reach, seed = self._layers[index], self.reaches[index], draw_seed(self._rng)
        sums = layer.field.sums(
            self.pos, reach, density=step.density, seed=seed, softening=step.softening, with_loss=with_loss
        )
        self.reaches[index] = reach + 0.5 * step.pace * layer.reach_step(sums)
        return sums

    def jump(self, softening: float) -> None:
        movers, spots, reach = better_spots(
            self._layers[0], self.pos, self.reaches[0], self._free, softening, self._rng
        )
        self.pos[movers], self._velocity[movers] = spots, 0
        self.reaches[0] = self.reaches[0].copy()
        self.reaches[0][movers] = reach

    def loss(self, softening: float, pull: float) -> float:
        """Of all layers, always from the same sample of pairs, so that two values can be compared."""
        options: dict[str, Any] = {"density": 1, "seed": 0, "softening": softening, "with_loss": True}
        return sum(
            weight * float(layer.field.index(self.pos, reach).sums(self.pos, reach, **options).loss.sum() / 2)
            for weight, layer, reach in zip(self._weights(pull), self._layers, self.reaches, strict=False)
        )
