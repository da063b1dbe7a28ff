"""A map's links: lines if they are few, and otherwise an image of how much line falls on each spot."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from gt_backbone.embedding.result import Embedding
from gt_backbone.plot import canvas
from gt_backbone.plot.projections import Atlas, Disc
from gt_backbone.runtime.kernels import kernel

_MOST_LINES, _MOST_LINKS = 1500, 100_000
_PIXELS = 1200  # across the image
_LEAST_STRENGTH = 0.1  # of a link that the map did not expect at all
_DARKEST = 0.75


@kernel
def _trace(paths: np.ndarray, inks: np.ndarray, image: np.ndarray) -> None:
    """Add each path's ink to the pixels along it. NaN lifts the pen."""
    for link in range(len(paths)):
        for leg in range(paths.shape[1] - 1):
            x, y = paths[link, leg, 0], paths[link, leg, 1]
            dx, dy = paths[link, leg + 1, 0] - x, paths[link, leg + 1, 1] - y
            length = np.hypot(dx, dy)
            steps = int(length) + 1 if length > 0 else 0
            for step in range(steps):
                column, row = x + dx * step / steps, y + dy * step / steps
                for down in range(2):
                    for right in range(2):
                        share = abs(1 - down - row % 1) * abs(1 - right - column % 1) * length / steps
                        for channel in range(4):
                            image[int(row) + down, int(column) + right, channel] += share * inks[link, channel]


def some_links(edges: np.ndarray, most: int) -> np.ndarray:
    return edges if len(edges) <= most else edges[np.random.default_rng(0).choice(len(edges), most, replace=False)]


def draw_links(ax: Axes, page: Disc | Atlas, result: Embedding, colours: np.ndarray) -> None:
    """A link has the colour of its smaller end, and is fainter the less the map expects it."""
    edges = some_links(result.network.edges, _MOST_LINKS)
    if len(edges) < len(result.network.edges):
        canvas.footnote(ax, f"{len(edges):,} of {len(result.network.edges):,} links, at random")
    smaller = np.take_along_axis(edges, result.network.degree[edges].argmin(axis=1)[:, None], axis=1)[:, 0]
    strength = _LEAST_STRENGTH + (1 - _LEAST_STRENGTH) * result.bare.probability(*edges.T)
    paths, shades = page.paths(edges), 0.85 * colours[smaller, :3]
    if len(edges) <= _MOST_LINES:
        inks = np.c_[shades, np.sqrt(strength) * np.interp(len(edges), (100, _MOST_LINES), (0.7, 0.4))]
        width = 0.5 * canvas.scale(ax)
        ax.add_collection(LineCollection(list(paths), colors=inks, linewidths=width, zorder=1), autolim=False)
        return
    rim = np.concatenate(page.outlines)
    pixel = np.ptp(rim[:, 0]) / _PIXELS
    corner = rim.min(axis=0) - 3 * pixel
    columns, rows = (np.ptp(rim, axis=0) / pixel).astype(int) + 7
    image = np.zeros((rows, columns, 4))
    _trace((paths - corner) / pixel - 0.5, np.c_[shades, np.ones(len(edges))] * strength[:, None], image)
    ink = image[..., 3].copy()
    # On a logarithmic scale a single link shows, and so do the streams within a hub's fan.
    darkness = np.log1p(3 * ink) / np.log1p(3 * np.quantile(ink[ink > 0], 0.998) if ink.any() else 1)
    image[..., :3] /= np.maximum(ink, 1e-9)[..., None]
    image[..., 3] = _DARKEST * darkness
    extent = corner[0], corner[0] + columns * pixel, corner[1], corner[1] + rows * pixel
    ax.imshow((255 * image.clip(0, 1)).astype(np.uint8), origin="lower", extent=extent, zorder=1)
