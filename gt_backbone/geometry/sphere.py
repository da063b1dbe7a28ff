"""Unit vectors."""

import numpy as np


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def normalised(vectors: np.ndarray) -> np.ndarray:
    return vectors / _length(vectors)[..., None]


def random_positions(n: int, dim: int, rng: np.random.Generator) -> np.ndarray:
    return normalised(rng.standard_normal((n, dim + 1)))


def angle_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row. Unlike the arccosine of a dot product, it stays accurate for small angles."""
    return 2 * np.arctan2(_length(first - second), _length(first + second))


def as_positions(given: np.ndarray, n: int, dim: int, what: str) -> np.ndarray:
    """A user's vectors as unit vectors. On the circle, angles will do."""
    pos = np.array(given, dtype=float)
    if dim == 1 and pos.shape in ((n,), (n, 1)):
        pos = np.c_[np.cos(pos), np.sin(pos)]
    if pos.shape != (n, dim + 1):
        raise ValueError(f"{what} must have shape ({n}, {dim + 1}) for dim={dim}, not {pos.shape}")
    length = np.linalg.norm(pos, axis=1, keepdims=True)
    if not (np.isfinite(length) & (length > 0)).all():
        raise ValueError(f"{what} must hold finite vectors other than zero")
    return np.ascontiguousarray(np.where(np.abs(length - 1) < 1e-14, pos, pos / length))


def as_kappa(given: np.ndarray, n: int, what: str) -> np.ndarray:
    """A user's hidden degrees, one for all or one each."""
    kappa = np.array(given, dtype=float)
    if kappa.shape not in ((), (n,)):
        raise ValueError(f"{what} must have {n} values, not shape {kappa.shape}")
    if not (np.isfinite(kappa) & (kappa > 0)).all():
        raise ValueError(f"{what} must be finite and above zero")
    return kappa * np.ones(n)
