"""The parts of a bipartite network that a degree-preserving swap can change.

Wherever a Gale-Ryser inequality is an equality, the degrees alone force one corner of the incidence matrix
to be full and the opposite corner to be empty. What remains is a set of independent blocks. Swaps tried
outside them always fail, which on a nested network is nearly all swaps.
"""

from dataclasses import dataclass

import numpy as np

Links = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Block:
    """A submatrix with no forced cell. Its marks are its links or, if those are the majority, its gaps.

    If several are `joined`, ``parts`` says which one each row and each column came from.
    """

    rows: np.ndarray
    columns: np.ndarray
    marks_gaps: bool
    parts: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def links(self, marks: Links) -> Links:
        """Links between the network's vertices, from marks in the block's own numbering."""
        row, column = self.complement(marks) if self.marks_gaps else marks
        return self.rows.take(row), self.columns.take(column)

    def complement(self, cells: Links) -> Links:
        absent = np.ones(self.shape, bool) if self.parts is None else np.equal.outer(*self.parts)
        absent[cells] = False
        row, column = np.nonzero(absent)
        return row, column


def joined(members: list[tuple[Block, Links]]) -> tuple[Block, Links]:
    """Blocks that mark alike, set along the diagonal of one, so that one call of a sampler moves them all."""
    blocks = [block for block, _ in members]
    shapes = np.array([block.shape for block in blocks])
    corners = np.cumsum(shapes, axis=0) - shapes
    row, column = np.concatenate(
        [np.column_stack(marks) + corner for (_, marks), corner in zip(members, corners, strict=True)]
    ).T
    row_part, column_part = (np.repeat(np.arange(len(blocks)), sizes) for sizes in shapes.T)
    rows, columns = np.concatenate([b.rows for b in blocks]), np.concatenate([b.columns for b in blocks])
    return Block(rows, columns, blocks[0].marks_gaps, (row_part, column_part)), (row, column)


def gale_ryser_slack(row_degrees: np.ndarray, column_degrees: np.ndarray, top: np.ndarray | int = 0) -> np.ndarray:
    """For each k, how many more links the first k rows would hold if every column filled its rows from its ``top``."""
    ends = np.broadcast_arrays(top, top + column_degrees)
    starting, ending = (np.bincount(end, minlength=len(row_degrees) + 1) for end in ends)
    return np.cumsum(np.cumsum(starting - ending)[:-1] - row_degrees)


def split_into_blocks(edges: np.ndarray, stratum: np.ndarray | None = None) -> tuple[Links, list[tuple[Block, Links]]]:
    """The forced links, and each block with its marks. No block spans two of the vertices' strata."""
    a, b = edges.T
    degree_a, degree_b = np.bincount(a), np.bincount(b)
    stratum = np.zeros(edges.max() + 1, int) if stratum is None else stratum
    by_degree = np.lexsort((-degree_a, stratum[: len(degree_a)]))
    # If every column filled its stratum's rows from the top, it would start and end here.
    top = np.searchsorted(stratum[by_degree], stratum[: len(degree_b)])
    bottom = top + degree_b
    cuts = np.r_[0, 1 + np.flatnonzero(gale_ryser_slack(degree_a[by_degree], degree_b, top) == 0)]

    row_block = np.searchsorted(cuts, np.argsort(by_degree), side="right")
    column_block = np.where(np.isin(bottom, cuts), -1, np.searchsorted(cuts, bottom))
    link_block = np.where(row_block[a] == column_block[b], row_block[a], -1)

    free = np.flatnonzero(link_block >= 0)
    free = free[np.argsort(link_block[free], kind="stable")]
    blocks = []
    for members in np.split(free, 1 + np.flatnonzero(np.diff(link_block[free]))) if len(free) else []:
        rows, row = np.unique(a[members], return_inverse=True)
        columns, column = np.unique(b[members], return_inverse=True)
        block = Block(rows, columns, marks_gaps=2 * len(members) > len(rows) * len(columns))
        blocks.append((block, block.complement((row, column)) if block.marks_gaps else (row, column)))
    return (a[link_block < 0], b[link_block < 0]), blocks
