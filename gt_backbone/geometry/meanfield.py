"""Expected degrees when positions are uniform and unknown, and the parameters that give wanted degrees."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc

from gt_backbone.geometry.model import growth, link_probability

# A pair's mean link probability, as a function of the sum of its two reaches.
PairLaw = Callable[[np.ndarray], np.ndarray]

_BINS = 160
# An isolated vertex is given this expected degree, which keeps its kappa above zero; less if there are many.
ISOLATED_DEGREE = 0.1
_IMBALANCE = 0.001  # of all degrees


def uniform_law(dim: int, beta: float) -> PairLaw:
    """The S^D model's link probability, averaged over a uniformly random direction."""
    step, count = 0.04 / max(growth(dim, beta), dim / 2), 1000
    borders = np.pi * np.exp(step * np.arange(-count, 1))
    mass = np.diff(betainc(dim / 2, dim / 2, np.sin(borders / 2) ** 2))
    offsets = step * np.arange(1 - count, 2 * count)
    mean = np.convolve(link_probability(np.ones(1), offsets, beta), mass, mode="valid")
    reach_sum = np.log(np.pi) + step * (np.arange(len(mean)) - count + 0.5)
    log_mean = np.log(mean)
    return lambda total: np.exp(np.interp(total, reach_sum, log_mean))


def _mean_field(reach: np.ndarray, others: np.ndarray, weights: np.ndarray, law: PairLaw) -> np.ndarray:
    """The sum of ``law`` over ``others``, with both sets spread onto grids so that the cost is linear."""
    grid, other_grid = (np.linspace(x.min(), x.max() + 1e-9, _BINS) for x in (reach, others))
    share, cell = np.modf((others - other_grid[0]) / (other_grid[1] - other_grid[0]))
    cell = cell.astype(int)
    spread = np.bincount(cell, weights * (1 - share), _BINS + 1) + np.bincount(cell + 1, weights * share, _BINS + 1)
    table = (law(grid[:, None] + other_grid) * spread[:_BINS]).sum(axis=1)
    return np.exp(np.interp(reach, grid, np.log(table)))


def expected_degrees(reach: np.ndarray, side: np.ndarray | None, count: np.ndarray, law: PairLaw) -> np.ndarray:
    """For classes of ``count`` like vertices each."""
    if side is None:
        return _mean_field(reach, reach, count, law) - law(2 * reach)
    degrees = np.empty(len(reach))
    for own in (side, ~side):
        degrees[own] = _mean_field(reach[own], reach[~own], count[~own], law)
    return degrees


def shift_for_links(reach: np.ndarray, side: np.ndarray | None, law: PairLaw, n_links: float) -> float:
    """What to add to every reach so that ``n_links`` are expected."""
    keys, count = np.unique(np.round(reach * 1e4) * 2 + (0 if side is None else side), return_counts=True)
    reach, side = keys // 2 / 1e4, None if side is None else keys % 2 == 1
    return solve_shift(lambda shift: float(expected_degrees(reach + shift, side, count, law) @ count / 2), n_links)


def solve_shift(expected_links: Callable[[float], float], n_links: float) -> float:
    """The root of a rising function, bracketed outward from zero."""

    def excess(shift: float) -> float:
        return np.log(max(expected_links(shift), 1e-300) / n_links)

    inner, outer = 0.0, -0.1 if excess(0.0) > 0 else 0.1
    while excess(outer) * outer < 0:
        if abs(outer) > 200:
            raise ValueError("no mu gives this mean degree with these hidden degrees and positions")
        inner, outer = outer, 2 * outer
    return brentq(excess, inner, outer, xtol=1e-5)


def target_degrees(degree: np.ndarray, side: np.ndarray | None) -> np.ndarray:
    """The degrees to fit, kept off the two extremes that only a kappa of zero or infinity would give."""
    partners = len(degree) - 1 if side is None else np.where(side, (~side).sum(), side.sum())
    least = min(ISOLATED_DEGREE, 0.02 * degree.sum() / max(1, np.count_nonzero(degree == 0)))
    if side is not None:  # both sides expect the same links, so their isolated vertices must add about as many
        isolated = np.bincount(side[degree == 0], minlength=2)
        room = least * isolated.min() + _IMBALANCE * degree.sum()
        least = np.minimum(least, room / np.maximum(isolated, 1))[side.astype(int)]
    return np.clip(degree, least, partners - ISOLATED_DEGREE)


def reach_step(
    target: np.ndarray, expected: np.ndarray, slope: np.ndarray, count: np.ndarray | float, limit: float
) -> np.ndarray:
    """A Newton step on each log expected degree, of at most ``limit``; ``slope`` is the expected degree's derivative.

    Both ends of a pair move, so the part of the step that all vertices share is halved. A step far beyond the limit is
    not taken, and must not count there, or it would send the other ends the wrong way.
    """
    step = np.clip(np.log(target / expected) * expected / slope, -2 * limit, 2 * limit)
    return np.clip(step - np.average(step, weights=slope * count) / 2, -limit, limit)


def fit_reach(degree: np.ndarray, side: np.ndarray | None, dim: int, beta: float) -> np.ndarray:
    """The reaches at which expected degrees equal the real ones, before any position is known."""
    target = target_degrees(degree, side)
    _, first, member, count = np.unique(
        degree + 1j * (0 if side is None else side), return_index=True, return_inverse=True, return_counts=True
    )
    target, side = target[first], None if side is None else side[first]
    law = uniform_law(dim, beta)
    rate = growth(dim, beta)
    reach = np.log(target / np.sqrt(target @ count)) / rate
    for _ in range(60):
        expected = expected_degrees(reach, side, count, law)
        if np.abs(np.log(expected / target)).max() < 5e-3:
            break
        slope = (expected_degrees(reach + 0.01 / rate, side, count, law) - expected) * 50 * rate
        slope = np.maximum(slope, 0.1 * rate * expected)
        reach += reach_step(target, expected, slope, count, 2 / rate)
    return reach[member]
