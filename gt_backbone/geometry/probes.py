"""What a vertex would see from another place, with everybody else where they are."""

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import Field, Sums
from gt_backbone.geometry.model import at_ends, ends_of, link_logit
from gt_backbone.geometry.sphere import angle_between
from gt_backbone.runtime.workers import Mapper

_MOST_BATCHES, _LEAST_BATCH = 4, 200_000  # they save memory, and each builds the map's trees again


def probe(
    links: sp.csr_array,
    at: Coordinates,
    owners: np.ndarray,
    spots: np.ndarray,
    *,
    density: float,
    seed: int,
    softening: float,
    run: Mapper,
) -> Sums:
    """The sums of each of ``owners`` at its spot. The probes and the map are the two sides of a field.

    If directed, the sums have a row for each of the owners' ends.
    """
    twin, at = at.twin, at.as_ends()
    owners = ends_of(owners, twin)
    spots = at_ends(spots, owners)
    parts = [np.ones(len(owners), bool)] if at.side is None else [at.side[owners], ~at.side[owners]]
    expected, slope, curvature, loss = np.zeros((4, len(owners)))
    total = Sums(expected, slope, np.zeros_like(spots), curvature, loss)
    batch = np.arange(len(owners)) * min(_MOST_BATCHES, 1 + len(owners) // _LEAST_BATCH) // len(owners)
    for part in filter(np.any, [part & (batch == index) for part in parts for index in range(_MOST_BATCHES)]):
        own = owners[part]
        others = np.arange(len(at.pos)) if at.side is None else np.flatnonzero(at.side != at.side[own[0]])
        rows, size = links[own], len(others) + len(own)
        indptr = np.r_[np.zeros(len(others), rows.indptr.dtype), rows.indptr]
        columns = rows.indices if at.side is None else (np.cumsum(at.side != at.side[own[0]]) - 1)[rows.indices]
        is_probe, pos, reach = (
            np.arange(size) >= len(others),
            np.r_[at.pos[others], spots[part]],
            np.r_[at.reach[others], at.reach[own]],
        )
        field = Field(sp.csr_array((rows.data, columns, indptr), shape=(size, size)), is_probe, at.beta, run)
        sums = field.index(pos, reach, is_probe).sums(
            pos, reach, density=density, seed=seed, softening=softening, with_loss=True
        )
        for whole, values in zip(total, sums, strict=True):
            whole[part] = values[is_probe]
        del field, sums
    if at.side is None or twin:  # a probe has met its own vertex too
        reaches = at.reach[owners] + at.reach[owners - twin]
        logit = link_logit(np.hypot(angle_between(spots, at.pos[owners]), softening), reaches, at.beta)
        total.loss[:] -= np.logaddexp(0, logit)
        total.expected[:] -= expit(logit)
        total.slope[:] -= at.beta * expit(logit) * expit(-logit)
    return total
