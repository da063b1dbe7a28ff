"""Single-precision functions without branches or library calls, so that loops over them vectorise."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from gt_backbone.runtime.kernels import subroutine

F = np.float32


def _fit(function: Callable[[np.ndarray], np.ndarray], degree: int, low: float, high: float) -> tuple[np.float32, ...]:
    """Coefficients from the highest power down."""
    series = Chebyshev.interpolate(function, degree, domain=[low, high])
    return tuple(series.convert(kind=Polynomial).coef[::-1].astype(F))


_LOG2 = _fit(lambda x: np.log2(1 + x) / x, 5, 2**-0.5 - 1, 2**0.5 - 1)
_EXP2 = _fit(np.exp2, 4, -0.5, 0.5)
_LOG1P = _fit(lambda x: np.log1p(x) / x, 6, 0, 1)
_ARC = _fit(lambda x: np.arccos(x) / np.sqrt(1 - x * x), 6, 0, 1)
_SQRT_HALF_BITS = int(F(2**-0.5).view(np.int32))


@subroutine(inline="always")
def _horner(coefficients: tuple[np.float32, ...], x: np.float32) -> np.float32:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@subroutine(fastmath=True)
def log2(x: np.float32) -> np.float32:
    bits = F(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _SQRT_HALF_BITS) >> 23)
    rest = np.int32(bits - (exponent << 23)).view(F) - F(1)
    return F(exponent) + rest * _horner(_LOG2, rest)


@subroutine(fastmath=True)
def exp2(x: np.float32) -> np.float32:
    """The argument is held within 40 of zero, so that products of results stay normal numbers."""
    x = min(max(x, F(-40)), F(40))
    whole = np.rint(x)
    return np.int32((np.int32(whole) + 127) << 23).view(F) * _horner(_EXP2, x - whole)


@subroutine(fastmath=True)
def softplus2(x: np.float32) -> np.float32:
    """ln(1 + 2^x)."""
    small = exp2(-abs(x))
    return max(x, F(0)) * F(np.log(2)) + small * _horner(_LOG1P, small)


@subroutine(fastmath=True)
def arc_over_chord(cos_half_angle: np.float32) -> np.float32:
    return _horner(_ARC, cos_half_angle)
