"""How a map's points, links and guide lines fall on the page."""

import numpy as np

from gt_backbone.geometry.hyperbolic import hammer, on_page, on_two_sphere
from gt_backbone.geometry.sphere import angle_between

_TURN = np.linspace(-np.pi, np.pi, 181)
_CIRCLE = np.c_[np.cos(_TURN), np.sin(_TURN)]
_TINY = 1e-300


class Disc:
    """The hyperbolic plane in polar coordinates, where a vertex lies at its hyperbolic radius."""

    size = (5.6, 5.6)

    def __init__(self, pos: np.ndarray, radius: np.ndarray) -> None:
        self.points = on_page(pos, radius)
        rim = 1.03 * radius.max() or 1
        self.outlines = [rim * _CIRCLE]
        self.guides = np.array([share * rim * _CIRCLE for share in (0.25, 0.5, 0.75)])

    def paths(self, edges: np.ndarray, n_points: int = 2) -> np.ndarray:
        """Straight lines, which fan out from the hubs. Geodesics would all crowd into the centre."""
        return self.points[edges]

    def surroundings(self, rows: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """Arcs that reach these angles to either side of the points."""
        turned = (self.points[rows] @ [1, 1j])[:, None] * np.exp(
            1j * np.outer(np.minimum(angles, np.pi), _TURN / np.pi)
        )
        return np.stack([turned.real, turned.imag], axis=2)


class Atlas:
    """The whole sphere in Hammer's equal-area projection."""

    size = (8.4, 4.4)

    def __init__(self, pos: np.ndarray) -> None:
        self._pos = on_two_sphere(pos)
        self.points = self._project(self._pos)
        self.outlines = self._outlines()
        meridians = [_on_sphere(_TURN / 2, longitude) for longitude in np.radians(range(-150, 180, 30))]
        parallels = [_on_sphere(latitude, _TURN) for latitude in np.radians(range(-60, 90, 30))]
        self.guides = self._lines(np.array(meridians + parallels))

    def _project(self, pos: np.ndarray) -> np.ndarray:
        return hammer(pos)

    def _outlines(self) -> list[np.ndarray]:
        return [_CIRCLE * [2, 1]]

    def _is_cut(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return (before[..., 1] * after[..., 1] < 0) & (before[..., 0] + after[..., 0] < 0)

    def _lines(self, paths: np.ndarray) -> np.ndarray:
        """Paths on the page, with a gap where they leave it and come back elsewhere."""
        lines = self._project(paths.reshape(-1, 3)).reshape(*paths.shape[:2], 2)
        lines[:, 1:][self._is_cut(paths[:, :-1], paths[:, 1:])] = np.nan
        return lines

    def surroundings(self, rows: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """Circles of these angular radii around the points."""
        centres, angles = self._pos[rows], np.minimum(angles, np.pi)[:, None, None]
        tangents = np.linalg.svd(centres[:, None])[2][:, 1:]
        return self._lines(np.cos(angles) * centres[:, None] + np.sin(angles) * (_CIRCLE @ tangents))

    def paths(self, edges: np.ndarray, n_points: int = 25) -> np.ndarray:
        """Great circles."""
        along = np.linspace(0, 1, n_points)[:, None]
        first, second = self._pos[edges.T][:, :, None]
        angle = angle_between(first, second)[..., None] + 1e-9
        path = np.sin((1 - along) * angle) * first + np.sin(along * angle) * second
        return self._lines(path / np.maximum(np.linalg.norm(path, axis=2, keepdims=True), _TINY))


class Globe(Atlas):
    """The sphere as seen from far away: its front, and beside that its back."""

    _SHIFT = 1.05
    # Tilted towards the viewer, or the parallels would be straight and the globe would look flat.
    _VIEW = np.array([[np.cos(0.35), 0, -np.sin(0.35)], [0, 1, 0], [np.sin(0.35), 0, np.cos(0.35)]])

    def _project(self, pos: np.ndarray) -> np.ndarray:
        depth, across, up = (pos @ self._VIEW).T
        return np.c_[np.where(depth >= 0, 1, -1) * (across - self._SHIFT), up]

    def _outlines(self) -> list[np.ndarray]:
        return [_CIRCLE + np.array([shift, 0]) for shift in (-self._SHIFT, self._SHIFT)]

    def _is_cut(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return (before @ self._VIEW[:, 0] >= 0) != (after @ self._VIEW[:, 0] >= 0)


def page_of(pos: np.ndarray, radius: np.ndarray) -> Disc | Atlas:
    return Disc(pos, radius) if pos.shape[1] == 2 else Atlas(pos)


def point_areas(kappa: np.ndarray) -> np.ndarray:
    """In square points."""
    return np.minimum(np.clip(18_000 / len(kappa), 0.5, 20) * (kappa / kappa.mean()) ** 0.7, 200)


def _on_sphere(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    latitude, longitude = np.broadcast_arrays(latitude, longitude)
    return np.c_[np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
