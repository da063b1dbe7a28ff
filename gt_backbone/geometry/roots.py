"""The root of a function that is costly and noisy."""

from collections.abc import Callable


def falling_root(excess: Callable[[float], float], guess: float, low: float, high: float, tolerance: float) -> float:
    """By false position, until a step is below ``tolerance`` of the value. A bound if there is no root within them.

    It is fastest if the slope is a little steeper than -1.
    """
    value = excess(guess)
    # The bounds are far, and give poor steps. First try a little beyond where the usual slope puts the root.
    for end in (min(max(guess + value, low), high), high if value > 0 else low):
        if value == 0:
            return guess
        if (other := excess(end)) * value < 0:
            break
        guess, value = end, other
    else:
        return guess
    for _ in range(6):
        step = (end - guess) * value / (value - other)
        if abs(step) < tolerance * guess:
            return guess + step
        new = excess(guess + step)
        # Halving the far end's value keeps it from holding the steps back (the Illinois rule).
        end, other = (guess, value) if new * value < 0 else (end, other / 2)
        guess, value = guess + step, new
    return guess
