"""Functions of `Lanes`, as polynomials that are good to about single precision."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from gt_backbone.runtime.kernels import subroutine
from gt_backbone.runtime.lanes import Lanes, exponent, magnitude, mantissa, power_of_two, rounded

F = np.float32
LOG2_E = 1 / np.log(2)


def _fit(function: Callable[[np.ndarray], np.ndarray], degree: int, low: float, high: float) -> tuple[float, ...]:
    """Coefficients from the highest power down."""
    series = Chebyshev.interpolate(function, degree, domain=[low, high])
    return tuple(series.convert(kind=Polynomial).coef[::-1].tolist())


_LOG2 = _fit(lambda x: np.log2(1.5 + x), 6, -0.5, 0.5)
_EXP2 = _fit(np.exp2, 4, -0.5, 0.5)
_LOG1P = _fit(lambda x: np.log1p(x) / x, 6, 0, 1)
_ARC = _fit(lambda x: np.arccos(x) / np.sqrt(1 - x * x), 6, 0, 1)


@subroutine
def _sextic(c: tuple[float, ...], x: Lanes) -> Lanes:
    square = x * x  # pairs of terms shorten the chain of results that wait for each other
    return ((c[0] * square + (c[1] * x + c[2])) * square + (c[3] * x + c[4])) * square + (c[5] * x + c[6])


@subroutine
def log2(x: Lanes) -> Lanes:
    return exponent(x) + _sextic(_LOG2, mantissa(x) - 1.5)


@subroutine
def exp2(x: Lanes) -> Lanes:
    """The argument is held within 40 of zero, so that products of results stay normal numbers."""
    x = min(max(x, -40.0), 40.0)
    whole = rounded(x)
    rest, c = x - whole, _EXP2
    square = rest * rest
    return power_of_two(whole) * ((c[0] * square + (c[1] * rest + c[2])) * square + (c[3] * rest + c[4]))


@subroutine
def softplus_of_minus(logit: Lanes) -> Lanes:
    """ln(1 + 2^-logit)."""
    small = exp2(0.0 - magnitude(logit))
    return small * _sextic(_LOG1P, small) - min(logit, 0.0) * (1 / LOG2_E)


@subroutine
def arc_over_chord(cos_half_angle: Lanes) -> Lanes:
    return _sextic(_ARC, cos_half_angle)
