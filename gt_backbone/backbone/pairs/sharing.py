"""How many rows each pair of a table's columns shares, one column at a time."""

from typing import NamedTuple

import numpy as np

from gt_backbone.runtime.kernels import kernel, subroutine

COUNTED = 16  # the null has a count for each number below this, and moments for the rest


class Lists(NamedTuple):
    """A table by column and by row. A link's ``stop`` is where its column stands in its row's rising list."""

    column_start: np.ndarray
    rows: np.ndarray
    stop: np.ndarray
    row_start: np.ndarray
    columns: np.ndarray


def starts(degree: np.ndarray) -> np.ndarray:
    return np.r_[0, np.cumsum(degree)].astype(np.uint32)


@kernel(_nrt=False)
def _arrange(row: np.ndarray, column: np.ndarray, rank: np.ndarray, lists: Lists, ends: tuple[np.ndarray, ...]) -> None:
    (column_end, row_end), one = ends, np.uint32(1)
    for link in range(len(row)):
        own = rank[column[link]]
        lists.rows[column_end[own]] = row[link]
        column_end[own] += one
    for own in range(len(column_end) - 1):
        for slot in range(lists.column_start[own], lists.column_start[own + 1]):
            a = lists.rows[slot]
            lists.stop[slot] = end = row_end[a]
            lists.columns[end] = own
            row_end[a] = end + one


def arranged(
    row: np.ndarray, column: np.ndarray, rank: np.ndarray, column_start: np.ndarray, row_start: np.ndarray
) -> Lists:
    """The lists of these links, with each column at its ``rank``."""
    rows, stop, columns = np.empty((3, len(row)), np.uint32)
    lists = Lists(column_start, rows, stop, row_start, columns)
    _arrange(row.astype(np.uint32), column.astype(np.uint32), rank, lists, (column_start.copy(), row_start.copy()))
    return lists


def wedges(lists: Lists) -> np.ndarray:
    """For each column, the work of counting what it shares with the earlier ones."""
    total = np.r_[0, np.cumsum(lists.stop.astype(np.int64) - lists.row_start[lists.rows])]
    return np.diff(total[lists.column_start])


@subroutine(_nrt=False)
def _share(own: int, lists: Lists, shared: np.ndarray, met: np.ndarray) -> np.uint32:
    """Add to ``shared`` for the earlier columns, and list in ``met`` those that share any row. Return how many do."""
    n_met, one = np.uint32(0), np.uint32(1)
    for slot in range(lists.column_start[own], lists.column_start[own + 1]):
        for place in range(lists.row_start[lists.rows[slot]], lists.stop[slot]):
            met[n_met] = other = lists.columns[place]
            n_met = np.uint32(n_met + np.uint32(shared[other] == 0))
            shared[other] += one
    return n_met


def scratch(n_columns: int) -> tuple[np.ndarray, ...]:
    return tuple(np.zeros((2, n_columns + 1), np.uint32))


@kernel(_nrt=False)
def tally_pairs(
    chosen: np.ndarray,
    lists: Lists,
    group: np.ndarray,
    first: np.ndarray,
    tally: np.ndarray,
    work: tuple[np.ndarray, ...],
) -> None:
    """Record the chosen columns' pairs in the row of their two groups, which is ``first`` of one plus the other."""
    shared, met = work
    for own in chosen:
        offset = first[group[own]]
        for index in range(_share(own, lists, shared, met)):
            other = met[index]
            count, pair = shared[other], np.uint64(offset + group[other])
            shared[other] = 0
            if count < COUNTED:
                tally[pair, count] += 1
            else:
                power = 1.0
                for moment in range(4):
                    tally[pair, COUNTED + moment] += power
                    power *= count


@kernel(_nrt=False)
def count_kinds(
    span: tuple[int, int],
    lists: Lists,
    base: np.ndarray,
    repeats: np.ndarray,
    kinds: np.ndarray,
    n_kinds: int,
    work: tuple[np.ndarray, ...],
) -> int:
    """Count these columns' pairs by kind, the other's ``base`` plus what they share. New kinds join ``kinds``."""
    shared, met = work
    for own in range(span[0], span[1]):
        for index in range(_share(own, lists, shared, met)):
            other = met[index]
            kinds[n_kinds] = kind = base[other] + shared[other]
            n_kinds += repeats[kind] == 0
            repeats[kind] += 1
            shared[other] = 0
    return n_kinds


@kernel(_nrt=False)
def list_pairs(
    span: tuple[int, int],
    lists: Lists,
    base: np.ndarray,
    wanted: np.ndarray,
    strangers: np.ndarray,
    found: np.ndarray,
    n_found: int,
    work: tuple[np.ndarray, ...],
) -> int:
    """Write both columns, and ``wanted`` of their kind, wherever that is not -1. ``strangers`` may share nothing."""
    shared, met = work
    for own in range(span[0], span[1]):
        n_met = np.int64(_share(own, lists, shared, met))
        for other in strangers:
            met[n_met] = other
            n_met += other < own and shared[other] == 0
        for index in range(n_met):
            other = met[index]
            entry = wanted[base[other] + shared[other]]
            shared[other] = 0
            if entry >= 0:
                found[n_found, 0], found[n_found, 1], found[n_found, 2] = other, own, entry
                n_found += 1
    return n_found
