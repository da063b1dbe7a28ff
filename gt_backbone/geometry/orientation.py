"""Turning a map. The model cannot tell it from any rotation or mirror image."""

import numpy as np
from scipy.spatial.transform import Rotation

_TURNS_TO_TRY, _POINTS_TO_JUDGE = 500, 1000
_MARGIN = 0.3  # radians from the seam, within which a projection tears and stretches


def best_turn(pos: np.ndarray, onto: np.ndarray) -> np.ndarray:
    """The orthogonal matrix for which ``pos @ turn`` is nearest to ``onto``."""
    left, _, right = np.linalg.svd(np.einsum("ij,ik->jk", pos, onto))
    return left @ right


def turned(pos: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """``pos @ turn``. BLAS would round differently for each number of threads."""
    return np.einsum("...j,jk->...k", pos, turn, order="C")


def principal_axes(pos: np.ndarray) -> np.ndarray:
    """As columns, the widest first."""
    return np.linalg.eigh(np.einsum("ij,ik->jk", pos, pos))[1][:, ::-1]


def off_the_seam(pos: np.ndarray) -> np.ndarray:
    """Turned so that the first three axes are the widest, and few points lie near the poles and the seam between."""
    if pos.shape[1] == 2:
        return pos
    pos = turned(pos, principal_axes(pos))
    turns = Rotation.from_quat(np.random.default_rng(0).standard_normal((_TURNS_TO_TRY, 4))).as_matrix()
    ahead, across, _ = np.moveaxis(pos[:: 1 + len(pos) // _POINTS_TO_JUDGE, :3] @ turns, 2, 0)
    crowding = np.exp(-(across**2 + np.maximum(ahead, 0) ** 2) / _MARGIN**2).sum(axis=1)
    return np.c_[turned(pos[:, :3], turns[np.argmin(crowding)]), pos[:, 3:]]
