"""The course of a fit: from wide angles to fine ones, and then on until the likelihood stops rising."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gt_backbone.embedding.layer import Layer
from gt_backbone.embedding.optimise import Search, Step
from gt_backbone.embedding.settings import FitSettings
from gt_backbone.embedding.start import count_adrift
from gt_backbone.geometry.sphere import angle_between

# A large network's loss is an average over many places, and gains less from a long search. These go from the first
# value to the second as the links grow from _SMALL to _LARGE.
_SMALL, _LARGE = 20_000, 150_000
_ANNEALING_STEPS, _POLISHING_MOVES, _ROUNDS_PER_JUMP = (30, 20), (6, 4), (1, 2)
_LATE_PACE_FACTOR, _LAST_SOFTENING_FACTOR = (1, 0.6), (1, 0.6)
_ANNEALING_DENSITY, _POLISHING_DENSITY = 0.3, (1, 0.5)

_STEPS_PER_SCALE = 4  # a factor of e in the softening
_STEPS_PER_JUMP = 6
# Features have a say in this much of the annealing even with no pull, or it would erase them. In a network that falls
# apart they keep it for longer: to the end, once a fifth of the vertices are adrift.
_GUIDED_SHARE, _MOST_ADRIFT = 0.6, 0.2
_MOST_ROUNDS = 40

# The softening with which annealing starts, in radians, and ends, in units of the typical link's angle; and its pace.
# Small networks are cheap and have few, very different optima, so they try several courses.
_COURSES = ((1.0, 2.5, 1.0), (0.6, 0.1, 0.4), (0.35, 0.3, 1.0), (0.8, 0.3, 0.6))
_LINKS_FOR_ALL_COURSES = 7000
_FINAL_SOFTENING = 0.05

_LEAST_GAIN, _LEAST_ABSOLUTE_GAIN = 0.003, 0.1  # in the loss, for a round of polishing
_SOFTENING_FACTOR, _BETA_FACTOR, _PACE_FACTOR = 2.5, 1.3, 0.8  # a round
_LEAST_PACE = 0.15


class Climb:
    """One fit. ``history`` has the log-likelihood and the drift at the start and after each step."""

    def __init__(
        self,
        layers: list[Layer],
        start: np.ndarray,
        free: np.ndarray,
        settings: FitSettings,
        rng: np.random.Generator,
        bar: Any,
    ) -> None:
        self._layers, self._start, self._free = layers, start, free
        self._settings, self._rng, self._bar = settings, rng, bar
        self._links, self._field = layers[0], layers[0].field
        self._beta, self._degree = self._field.beta, np.diff(self._field.links.indptr)
        self._watched = self._degree > (2 if self._degree.max() > 2 else 0)
        self._most_steps = math.inf if settings.max_steps is None else settings.max_steps
        self.history: list[tuple[float, float]] = []

    def run(self, guiding_pull: float) -> tuple[np.ndarray, np.ndarray]:
        """The best positions, and reaches that nearly suit them."""
        links, is_given = self._links, self._settings.init is not None
        if is_given or self._most_steps == 0:
            reach = links.settled(self._start, links.uniform_reach(), tolerance=0.1, density=1, passes=20)
            if self._most_steps == 0:
                self.history.append((0, 0))
                return self._start, reach
            others = [layer.uniform_reach() for layer in self._layers[1:]]
            given = Search(self._layers, self._start, [reach, *others], self._free, self._rng)
            given_loss = given.loss(0, self._settings.feature_pull)

        reaches = [layer.uniform_reach() for layer in self._at_low_beta()]
        angle, tried = self._link_angle(reaches[0]), []
        for first, last, pace in self._courses(angle):
            search = Search(self._at_low_beta(), self._start, reaches, self._free, self._rng)
            last = min(first, last * angle * self._by_size(_LAST_SOFTENING_FACTOR))
            self._anneal(search, first, last, pace, guiding_pull)
            tried.append((self._polish(search, last, _FINAL_SOFTENING * angle), self.history))
        (loss, pos, reach), self.history = min(tried, key=lambda one: one[0][0])
        if is_given and given_loss < loss:  # it was good already, and annealing has only shaken it
            _, pos, reach = self._polish(
                given, 0, _FINAL_SOFTENING * angle, (given_loss, self._start, given.reaches[0])
            )
        return pos, reach

    def _by_size(self, values: tuple[float, float]) -> float:
        return float(np.interp(np.log(self._field.links.nnz / 2), np.log((_SMALL, _LARGE)), values))

    def _at_low_beta(self) -> list[Layer]:
        """At a high beta the likelihood is all plateaus and cliffs, so a search starts lower."""
        self._field.beta = min(self._beta, 2.5 * self._links.dim, 2 * self._links.dim + 2)
        return self._layers

    def _courses(self, angle: float) -> Sequence[tuple[float, float, float]]:
        if self._settings.init is not None:  # only as wide as it takes to mend the given positions
            mean_link = angle_between(*self._start[np.array(self._field.links.tocoo().coords)]).mean()
            return [(min(1.0, max(mean_link, 2 * angle)), 1.0, 1.0)]
        is_brief = self._settings.max_steps is not None or self._settings.effort < 1
        return _COURSES[: 1 if is_brief else max(1, 2 * _LINKS_FOR_ALL_COURSES // self._field.links.nnz)]

    def _link_angle(self, reach: np.ndarray) -> float:
        """The angle within which a typical pair is likely linked."""
        side, is_linked = self._field.side, self._degree > 0
        ends = [is_linked] * 2 if side is None else [side & is_linked, ~side & is_linked]
        return min(1.0, float(np.exp(sum(np.median(reach[end]) for end in ends))))

    def _advance(self, search: Search, step: Step) -> None:
        loss = search.advance(step)
        self.history.append((-loss, float(angle_between(search.pos, self._start).mean(where=self._watched))))
        self._bar.update()

    def _anneal(self, search: Search, first: float, last: float, pace: float, guiding_pull: float) -> None:
        # On the circle links are far shorter, so there are more scales to pass through.
        by_scales = min(max(_ANNEALING_STEPS), _STEPS_PER_SCALE * math.log(first / last))
        n_steps = round(max(self._by_size(_ANNEALING_STEPS), by_scales) * self._settings.effort)
        adrift = count_adrift(self._field.links) / len(self._degree) if guiding_pull else 0
        guided = np.interp(adrift, (0, _MOST_ADRIFT), (_GUIDED_SHARE, 1))
        self.history = [(-search.advance(Step(first, _ANNEALING_DENSITY, guiding_pull), holds_still=True), 0.0)]
        for index, softening in enumerate(np.geomspace(first, last, n_steps)[: int(min(n_steps, self._most_steps))]):
            pull = max(self._settings.feature_pull, guiding_pull * (index < guided * n_steps))
            self._advance(search, Step(softening, _ANNEALING_DENSITY, pull, pace))
            if index >= 0.4 * n_steps and index % _STEPS_PER_JUMP == 0 and not pull:
                search.jump(softening)

    def _polish(
        self, search: Search, softening: float, final: float, best: tuple[float, np.ndarray, np.ndarray] | None = None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Bring beta and the softening to their ends, and go on with ever shorter moves while that gains."""
        pull, effort, pace = self._settings.feature_pull, self._settings.effort, 1.0
        density, moves = self._by_size(_POLISHING_DENSITY), round(self._by_size(_POLISHING_MOVES))
        rounds_per_jump = round(self._by_size(_ROUNDS_PER_JUMP))
        for index in range(_MOST_ROUNDS):
            if len(self.history) > self._most_steps:
                break
            if index and index % rounds_per_jump == 0 and not pull:  # a jump sees the links alone
                search.jump(softening)
            softening = max(final, softening / _SOFTENING_FACTOR)
            self._field.beta = min(self._beta, self._field.beta * _BETA_FACTOR)
            for _ in range(int(min(max(1, round(2 * effort)), self._most_steps + 1 - len(self.history)))):
                self._advance(search, Step(softening, density, pull, pace, moves))
            if self._field.beta < self._beta or softening > 2 * final:
                # Sharper angles make large cliques stiffer than their curvature says, and long moves shake them apart.
                is_shaking = self.history[-1][0] < (1 + _LEAST_GAIN) * self.history[-2][0]
                pace = max(_LEAST_PACE, pace * (0.5 if is_shaking else _PACE_FACTOR if softening > final else 1))
                continue
            loss = search.loss(0, pull)
            gain = math.inf if best is None else best[0] - loss
            if gain > 0:
                best = loss, search.pos.copy(), search.reaches[0]
            if gain < _LEAST_GAIN * loss + _LEAST_ABSOLUTE_GAIN:
                if pace <= _LEAST_PACE or effort < 1:
                    break
                pace = max(_LEAST_PACE, pace / 2)
            else:
                pace = max(_LEAST_PACE, pace * self._by_size(_LATE_PACE_FACTOR))
        self._field.beta = self._beta
        if best is not None:
            return best
        search.reaches[0] = self._links.settled(search.pos, search.reaches[0], tolerance=0.1, density=1, passes=20)
        return search.loss(0, pull), search.pos, search.reaches[0]
