"""Two maps of the same vertices, side by side."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gt_backbone.embedding.result import Embedding
from gt_backbone.evaluate.inputs import require_result
from gt_backbone.geometry.orientation import best_turn
from gt_backbone.geometry.sphere import angle_between
from gt_backbone.graphs.identity import common_rows
from gt_backbone.graphs.result import Summarised


@dataclass(frozen=True, eq=False, repr=False)
class Alignment(Summarised):
    """What `alignment` returns. Angles are in radians.

    Attributes
    ----------
    rotation : ndarray
        The orthogonal matrix that takes the first map's unit vectors, as ``pos @ rotation``, closest to the second's.
    angles : Series
        What then separates each common vertex's two positions, by name.
    median_angle, mean_angle : float
        Unrelated maps give about pi / 2.
    """

    rotation: np.ndarray
    angles: pd.Series
    median_angle: float
    mean_angle: float

    def __str__(self) -> str:
        move = "rotation" if np.linalg.det(self.rotation) > 0 else "reflection"
        return (
            f"Alignment of {len(self.angles):,} vertices after the best {move}: median angle "
            f"{np.degrees(self.median_angle):.1f} degrees, mean {np.degrees(self.mean_angle):.1f}"
        )


def alignment(first: Embedding, second: Embedding) -> Alignment:
    """Compare two maps up to rotation and reflection, which the model cannot tell apart.

    Parameters
    ----------
    first, second : Embedding
        Of the same dimension. Vertices are matched by name, or by index in a graph without names; those
        that only one map has are left out.

    Examples
    --------
    >>> g = gb.generate_sd(200, rng=1)
    >>> planted = gb.Embedding.from_coordinates(g)
    >>> mirrored = gb.Embedding.from_coordinates(g, planted.coordinates("poincare") * [1, 1, -1])
    >>> gb.evaluate.alignment(planted, mirrored)
    Alignment of 200 vertices after the best reflection: median angle 0.0 degrees, mean 0.0
    """
    require_result(first, Embedding)
    require_result(second, Embedding)
    if first.dim != second.dim:
        raise ValueError(f"the maps must have the same dimension, not {first.dim} and {second.dim}")
    rows = common_rows(first.network, second.network, "the maps share no vertex")
    common = rows >= 0
    source, target = first.values["pos"][common], second.values["pos"][rows[common]]
    rotation = best_turn(source, target)
    names = pd.Index(first.network.names[common], name="name")
    angles = pd.Series(angle_between(source @ rotation, target), names, name="angle")
    return Alignment(rotation, angles, float(angles.median()), float(angles.mean()))
