"""The root of a function that is costly and noisy."""

import math
from collections.abc import Callable

_MOST_TRIALS = 9


def falling_root(
    excess: Callable[[float], float], guess: float, slope: float, low: float, high: float, tolerance: float
) -> float:
    """By secants, the first of the given ``slope``, until a step is below ``tolerance`` of the value.

    A bound if there is no root within them.
    """
    tried = {guess: excess(guess)}
    for _ in range(_MOST_TRIALS):
        value = tried[guess]
        low, high = (guess, high) if value > 0 else (low, guess)
        new = min(max(guess - value / slope if slope < 0 else math.copysign(math.inf, value), low), high)
        if new in tried and value != 0:  # noise or a bend has led out of the bracket
            new = (low + high) / 2
        if abs(new - guess) < tolerance * guess:
            return new
        tried[new] = excess(new)
        guess, slope = new, (tried[new] - value) / (new - guess)
    return guess
