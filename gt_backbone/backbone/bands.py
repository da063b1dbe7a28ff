"""Swaps within bands of rows, for blocks where ``random_rewire`` on the whole is slow.

A large block's hash tables miss the cache, and random bands fit it. In a nested block nearly all swaps fail, since only
rows of like degree can trade links; bands of such rows, without the columns that they fill, leave few that do.

The bands follow from the degrees and from chance, never from the state. So every round keeps the chain uniform.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gt_backbone.backbone.blocks import Block, Links, gale_ryser_slack

_MARKS_PER_BAND, _FEWEST_BANDS, _SWEEPS_PER_CUT = 2500, 6, 4
_ROWS_OF_ROOM = 12  # a band holds the longest row this many times, or its columns would keep meeting that row
# A block is nested if it has more than this many marks for each that is out of place, and is worth a round's overhead.
_NESTED_RATIO, _LEAST_NESTED_MARKS = 40, 300
_NESTED_SWEEPS = 5


@dataclass(frozen=True, eq=False)
class Bands:
    """How to cut a block. Rows are the side ``axis`` of its links."""

    axis: int
    degree: np.ndarray
    count: int
    is_nested: bool

    @classmethod
    def plan(cls, block: Block, marks: Links) -> "Bands | None":
        """None if the block is best rewired whole."""
        size, degrees = len(marks[0]), [np.bincount(ends) for ends in marks]
        if block.parts is not None or size < _LEAST_NESTED_MARKS:
            return None
        axis = int(degrees[1].max() < degrees[0].max())
        ratio = size / max(1, gale_ryser_slack(-np.sort(-degrees[axis]), degrees[1 - axis]).max())
        if ratio > _NESTED_RATIO:
            return cls(axis, degrees[axis], math.ceil(math.sqrt(ratio) / 2), True)
        count = size // max(_MARKS_PER_BAND, _ROWS_OF_ROOM * int(degrees[axis].max()))
        return cls(axis, degrees[axis], count, False) if count >= _FEWEST_BANDS else None

    def rounds(self, sweeps: int) -> list[int]:
        """How long to rewire each cut's pieces. Cutting costs as much as a sweep, so a cut serves several."""
        if self.is_nested:
            return [_NESTED_SWEEPS] * sweeps
        return [min(_SWEEPS_PER_CUT, left) for left in range(sweeps, 0, -_SWEEPS_PER_CUT)]

    def turned(self, links: Links) -> Links:
        """As columns and rows, or back. ``random_rewire`` is faster from the side with the fewer links each."""
        return links[1 - self.axis], links[self.axis]

    def cut(self, marks: Links, rng: np.random.Generator) -> tuple[Links, Iterator[tuple[Block, Links]]]:
        """Of `turned` marks, those that sit a round out, and blocks that hold the others."""
        (column, row), n = marks, len(self.degree)
        width = int(column.max()) + 1
        room = np.empty(max(n, width * (self.count + 1 if self.is_nested else 1)), np.int64)
        if not self.is_nested:
            band: np.ndarray = (rng.permutation(n) % self.count).astype(np.uint16).take(row)
            members = np.split(np.argsort(band, kind="stable"), np.cumsum(np.bincount(band))[:-1])
            return (column[:0], row[:0]), (_block(column.take(own), row.take(own), room) for own in members)
        # Any number of bands comes up, also one, so that every swap stays possible.
        height, band_of_row = n / rng.integers(1, self.count + 1), np.empty(n, np.int64)
        shift = 0 if height == n else rng.random()
        band_of_row[np.argsort(self.degree + rng.random(n))] = np.arange(n) / height + shift
        band = band_of_row.take(row)
        strip = band * width + column
        is_full = np.bincount(strip).take(strip) == np.bincount(band_of_row).take(band)
        free = np.flatnonzero(~is_full)
        pieces = (
            [_block(column.take(free), row.take(free), room, (band.take(free), strip.take(free)))] if len(free) else []
        )
        return (column[is_full], row[is_full]), iter(pieces)


def _numbered(ids: np.ndarray, room: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ids numbered from 0, and where one of each stands. ``room`` is longer than any id, so no sort is needed."""
    place = np.arange(len(ids))
    room[ids] = place
    chosen = np.flatnonzero(room.take(ids) == place)
    room[ids.take(chosen)] = place[: len(chosen)]
    return room.take(ids), chosen


def _block(column: np.ndarray, row: np.ndarray, room: np.ndarray, bands: Links | None = None) -> tuple[Block, Links]:
    """With each mark's band and strip, a column gets a copy in each of the bands."""
    (own_row, rows), (own_column, columns) = (
        _numbered(row, room),
        _numbered(column if bands is None else bands[1], room),
    )
    parts = None if bands is None else (bands[0].take(columns), bands[0].take(rows))
    return Block(column.take(columns), row.take(rows), False, parts), (own_column, own_row)
