"""Maximum likelihood: preconditioned momentum steps on the sphere, and jumps."""

from copy import copy
from typing import Any

import numpy as np

from gt_backbone.embedding.jumps import at_best_reach, better_spots
from gt_backbone.embedding.layer import Layer, Stride
from gt_backbone.embedding.schedule import Step
from gt_backbone.embedding.start import evenly_spaced
from gt_backbone.geometry.field import Field
from gt_backbone.geometry.model import ends_of
from gt_backbone.geometry.sphere import angle_between
from gt_backbone.runtime.kernels import kernel
from gt_backbone.runtime.seeds import draw_seed

_MOVES, _DENSITY = 6, 0.35  # for each step; of the sample of pairs
_RATE, _MOMENTUM = 2.0, 0.9
_FIRST_PASSES = 10  # over the reaches of the start, for the history
_SMALL = 300  # vertices. Fewer average out too little of the sample's noise, so the history's sample is denser
_LOGIT_PER_MOVE = 2.0  # the curvature holds no further than this, however high beta is


@kernel(_nrt=False)
def _move(
    pos: np.ndarray,
    velocity: np.ndarray,
    free: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    limit: np.ndarray,
    rate: float,
) -> None:
    """One move with momentum, scaled by each vertex's curvature."""
    for i in free:
        radial = speed2 = length2 = 0.0
        give = rate / max(curvature[i], 1e-3)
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


class Links:
    """A network's term in the loss. Its hidden degrees are corrected at each move."""

    def __init__(self, layer: Layer, rng: np.random.Generator, follows_steps: bool = False) -> None:
        self.layer, self.reach, self.rng, self._follows_steps = layer, layer.uniform_reach(), rng, follows_steps

    def begin(self, pos: np.ndarray, step: Step) -> None:
        self.layer = self.layer.at(step.beta) if self._follows_steps else self.layer
        self.layer.field.index(pos, self.reach)

    def forces(self, pos: np.ndarray, step: Step) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the curvature."""
        sums = self.layer.field.sums(
            pos, self.reach, density=_DENSITY, seed=draw_seed(self.rng), softening=step.softening
        )
        self.reach = self.reach + step.pace * self.layer.reach_step(sums) / 2
        return sums.gradient, sums.curvature


class Search:
    """Positions that climb the likelihood of the links and of any other terms, each with its weight."""

    def __init__(
        self, links: Links, others: list[tuple[Any, float]], pos: np.ndarray, is_free: np.ndarray, jumping: float
    ) -> None:
        """``jumping`` is the share of the vertices that may jump each time. A jump sees the links alone."""
        self.pos, self._links, self._others, self._free = pos.copy(), links, others, np.flatnonzero(is_free)
        self._velocity, self._jumping = np.zeros_like(pos), jumping

    def begin(self, step: Step) -> None:
        """Build the step's trees."""
        if step.evens_out and len(self._free) == len(self.pos):
            self.pos = evenly_spaced(self.pos)
        for term in (self._links, *dict(self._others)):
            term.begin(self.pos, step)

    def advance(self, step: Step) -> None:
        """A few moves on those trees."""
        links, movers = self._links, self._free.astype(np.uint32)
        longest = np.maximum(step.softening, links.layer.link_angles(links.reach)) * min(1, _LOGIT_PER_MOVE / step.beta)
        for _ in range(_MOVES):
            gradient, curvature = links.forces(self.pos, step)
            for term, weight in self._others:
                pull, stiffness = term.forces(self.pos, step)
                gradient, curvature = gradient + weight * pull, curvature + weight * stiffness
            _move(self.pos, self._velocity, movers, gradient, curvature, longest * step.pace, _RATE * step.pace)
        if step.jumps:
            free = self._free[links.rng.random(len(movers)) < self._jumping]
            jumpers, spots, reach = better_spots(links.layer, self.pos, links.reach, free, step.softening, links.rng)
            self.pos[jumpers], self._velocity[jumpers] = spots, 0
            links.reach[ends_of(jumpers, links.layer.field.twin)] = reach


class Witness:
    """Keeps the ``history``: the model's own log-likelihood, with reaches that follow it, and the drift."""

    def __init__(self, layer: Layer, start: np.ndarray) -> None:
        self._layer, degree = layer, np.diff(layer.field.neighbours.indptr)
        self._start, self.reach = start, layer.uniform_reach()
        self._stride = Stride(len(self.reach), longest=8)
        self._watched = degree > (2 if degree.max() > 2 else 0)
        self.history: list[tuple[float, float]] = []
        self.record(start, copy(layer.field).index(start, self.reach))

    def record(self, pos: np.ndarray, indexed: Field, reach: np.ndarray | None = None) -> None:
        """``reach`` is the search's, once that sees the model as it is."""
        layer, reach, field = self._layer, self.reach if reach is None else reach, indexed.at(self._layer.field.beta)
        for _ in range(1 if self.history else _FIRST_PASSES):
            sums = field.sums(pos, reach, density=max(_DENSITY, _SMALL / len(pos)), seed=0, with_loss=True)
            reach = reach + self._stride(layer.reach_step(sums))
        loss = max(0.0, at_best_reach(sums, layer.target, layer)[0].sum() / 2)
        self.history.append((-loss, self.drift(pos)))
        self.reach = reach

    def drift(self, pos: np.ndarray) -> float:
        return float(angle_between(pos, self._start).mean(where=self._watched))
