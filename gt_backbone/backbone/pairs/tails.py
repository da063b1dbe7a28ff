"""The tails of a count of shared neighbours, far beyond the draws that were made of it."""

import numpy as np
from scipy.special import betainc

_ERRORS = 2.0  # standard errors, by which a fit may differ from the draws and by which its skew is raised
_NEARLY_POISSON = 1e-6
LEAST_PVALUE = 1e-300


def fitted_tail(
    count: np.ndarray, mean: np.ndarray, variance: np.ndarray, third: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """The chance of ``count`` or more, under the shifted binomial law with these cumulants.

    The count is nearly a sum of independent trials. Those that are all but certain, as at a hub, only shift it: a
    binomial without the shift would take its skew the wrong way. A negative chance makes it the negative binomial.
    """
    # One more draw, a step above the mean, stands for all that is too rare to have been seen.
    mean, variance, third = (one + 1 / draws for one in (mean, variance, third))
    chance = (1 - third / variance) / 2
    chance = np.minimum(chance, np.maximum(chance - _ERRORS * np.sqrt((6 * variance + 8) / draws) / 2, 0))
    # The law ends at mean + variance / chance, which must be no more than half a step short of the count.
    chance = np.minimum(chance, variance / np.maximum(count - mean - 0.5, variance / (1 - _NEARLY_POISSON)))
    chance = np.where(np.abs(chance) < _NEARLY_POISSON, -_NEARLY_POISSON, chance)
    trials = variance / (chance * (1 - chance))
    wanted = np.maximum(count - mean + trials * chance, 1e-300)
    rest = np.where(chance > 0, trials - wanted + 1, -trials)
    return np.maximum(betainc(wanted, rest, np.where(chance > 0, chance, chance / (chance - 1))), LEAST_PVALUE)


def within_the_draws(tail: np.ndarray, hits: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The fitted tail, moved into Wilson's interval around the counted one."""
    middle, half = hits + _ERRORS**2 / 2, _ERRORS * np.sqrt(hits * (1 - hits / draws) + _ERRORS**2 / 4)
    return np.clip(tail, (middle - half) / (draws + _ERRORS**2), (middle + half) / (draws + _ERRORS**2))
