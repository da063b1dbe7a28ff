"""The S^D model: p = 1 / (1 + (R dtheta)^beta / (mu kappa_i kappa_j)^max(1, beta / D)).

Kernels see it through each vertex's reach, defined so that the logit of 1 - p is
beta (log dtheta - reach_i - reach_j): a pair has even odds at the angle exp(reach_i + reach_j).
"""

import math
import numbers
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.integrate import quad
from scipy.special import beta as beta_function
from scipy.special import expit

from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.limits import MAX_DIM

LEAST_BETA = 0.1  # reaches grow as 1 / beta, and this is as good as no geometry


def require_dim(dim: Any) -> int:
    return require_count("dim", dim, 1, MAX_DIM)


def require_beta(beta: float) -> float:
    if not isinstance(beta, numbers.Real) or not LEAST_BETA <= float(beta) < math.inf:
        raise ValueError(f"beta must be finite and at least {LEAST_BETA}, not {beta!r}")
    return float(beta)


def growth(dim: int, beta: float) -> float:
    """The log of kappa rises this many times as fast as the reach."""
    return min(dim, beta)


def sphere_radius(n: int, dim: int) -> float:
    """The radius at which the D-sphere has area ``n``."""
    return (n * math.gamma((dim + 1) / 2) / (2 * math.pi ** ((dim + 1) / 2))) ** (1 / dim)


def limiting_mu(beta: float, dim: int, mean_degree: float, n: int) -> float:
    """The mu at which expected degrees equal kappa in a very large network. At or below D it depends on the size."""
    if beta > dim:
        return (
            beta * math.gamma(dim / 2) * math.sin(dim * math.pi / beta) / (2 * math.pi ** (1 + dim / 2) * mean_degree)
        )
    if beta == dim:
        return dim * math.gamma(dim / 2) / (2 * math.pi ** (dim / 2) * mean_degree * math.log(max(n, 2)))
    weighted = quad(lambda x: np.sinc(x / np.pi) ** (dim - 1), 0, np.pi, weight="alg", wvar=(dim - 1 - beta, 0))[0]
    mean_power = weighted / beta_function(0.5, dim / 2)  # of dtheta^-beta over the sphere
    return sphere_radius(n, dim) ** beta / (n * mean_degree * mean_power)


def area(n: int, side: np.ndarray | None) -> int:
    """The sphere's area: the number of vertices, or of those on side A."""
    return n if side is None else int(n - side.sum())


@dataclass(frozen=True)
class Model:
    """The model's global parameters. ``area`` sets R."""

    dim: int
    beta: float
    mu: float
    area: int

    @property
    def _offset(self) -> float:
        return (math.log(self.mu) / growth(self.dim, self.beta) - math.log(sphere_radius(self.area, self.dim))) / 2

    def on_area(self, size: int) -> "Model":
        # The same hidden degrees then give the same probabilities.
        return replace(self, mu=self.mu * (size / self.area) ** min(1, self.beta / self.dim), area=size)

    def reach(self, kappa: np.ndarray) -> np.ndarray:
        return np.log(kappa) / growth(self.dim, self.beta) + self._offset

    def kappa(self, reach: np.ndarray) -> np.ndarray:
        return np.exp((reach - self._offset) * growth(self.dim, self.beta))

    def hyperbolic_radius(self, kappa: np.ndarray) -> np.ndarray:
        """2 ln(2R / (mu kappa_min^2)^(1/D)) - (2/D) ln(kappa / kappa_min), with beta for D if that is less."""
        reach = self.reach(kappa)
        return 2 * (math.log(2) - reach - reach.min())


def at_ends(pos: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """A position for each reach. A directed vertex has two: all sources' come first, and then all targets'."""
    return pos if len(pos) == len(reach) else np.r_[pos, pos]


def ends_of(vertices: np.ndarray, twin: int) -> np.ndarray:
    return np.r_[vertices, vertices + twin] if twin else vertices


def link_logit(angle: np.ndarray, reach_sum: np.ndarray, beta: float) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return beta * (reach_sum - np.log(angle))


def link_probability(angle: np.ndarray, reach_sum: np.ndarray, beta: float) -> np.ndarray:
    return expit(link_logit(angle, reach_sum, beta))
