"""A map in the usual models of hyperbolic space, and on the page."""

import numpy as np

from gt_backbone.geometry.orientation import best_turn, principal_axes
from gt_backbone.runtime.checks import require_choice


def spherical_angles(pos: np.ndarray) -> np.ndarray:
    """Colatitudes from the last axis downward, in [0, pi], then the longitude, in [0, 2 pi)."""
    lengths = np.sqrt(np.cumsum(pos**2, axis=1))
    colatitudes = np.arctan2(lengths[:, 1:-1], pos[:, 2:])[:, ::-1]
    return np.c_[colatitudes, np.arctan2(pos[:, 1], pos[:, 0]) % (2 * np.pi)]


def in_model(model: str, pos: np.ndarray, radius: np.ndarray) -> np.ndarray:
    require_choice("model", model, ("polar", "poincare", "lorentz"))
    if model == "polar":
        return np.c_[radius, spherical_angles(pos)]
    if model == "poincare":
        return np.minimum(np.tanh(radius / 2), 1 - 1e-15)[:, None] * pos
    return np.c_[np.cosh(radius), np.sinh(radius)[:, None] * pos]


def hyperbolic_distance(first: np.ndarray, second: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """The law of cosines, from two radii, in a form that keeps its digits at large radii and small angles."""
    across = np.sinh(first) * np.sinh(second) * np.sin(angle / 2) ** 2
    return 2 * np.arcsinh(np.sqrt(np.sinh((first - second) / 2) ** 2 + across))


def on_two_sphere(pos: np.ndarray) -> np.ndarray:
    """Directions in three dimensions: those given, or their three principal components."""
    if pos.shape[1] == 3:
        return pos
    axes = principal_axes(pos)[:, :3]
    shadow = pos @ axes @ best_turn(axes, np.eye(len(axes), 3))  # the way up that the first three coordinates have
    return shadow / np.maximum(np.linalg.norm(shadow, axis=1, keepdims=True), 1e-300)


def hammer(pos: np.ndarray) -> np.ndarray:
    """Hammer's equal-area projection of the 2-sphere, onto an ellipse with half-axes 2 and 1."""
    half_longitude, cos_latitude = np.arctan2(pos[:, 1], pos[:, 0]) / 2, np.hypot(pos[:, 0], pos[:, 1])
    scale = np.sqrt(1 + cos_latitude * np.cos(half_longitude))
    return np.c_[2 * cos_latitude * np.sin(half_longitude), pos[:, 2]] / scale[:, None]


def on_page(pos: np.ndarray, radius: np.ndarray) -> np.ndarray:
    return radius[:, None] * pos if pos.shape[1] == 2 else hammer(on_two_sphere(pos))
