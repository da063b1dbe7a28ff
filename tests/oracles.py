"""Slow, obvious twins of the kernels."""

from itertools import combinations, product

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays


def matrices(largest=7):
    """Incidence matrices with at least one link."""
    shapes = st.tuples(st.integers(1, largest), st.integers(1, largest))
    return arrays(bool, shapes, fill=st.nothing()).filter(np.any)


def c3_of_columns(matrix):
    result = np.full(matrix.shape[1], np.nan)
    for i, column in enumerate(matrix.T):
        terms = []
        for a, b in combinations(np.flatnonzero(column), 2):
            others = (matrix[a] & matrix[b]).sum() - 1
            terms.append(others and others / (min(matrix[a].sum(), matrix[b].sum()) - 1))
        if terms:
            result[i] = np.mean(terms)
    return result


def c3(matrix):
    return np.r_[c3_of_columns(matrix.T), c3_of_columns(matrix)]


def matrices_with_degrees_of(matrix):
    columns = range(matrix.shape[1])
    for rows in product(*(combinations(columns, k) for k in matrix.sum(axis=1))):
        candidate = np.array([np.isin(columns, row) for row in rows])
        if (candidate.sum(axis=0) == matrix.sum(axis=0)).all():
            yield candidate


def incidence(g, shape):
    """The matrix of a graph whose first vertices are the rows."""
    edges = np.sort(g.get_edges(), axis=1)
    matrix = np.zeros(shape, int)
    np.add.at(matrix, (edges[:, 0], edges[:, 1] - shape[0]), 1)
    return matrix


def angles(first, second):
    """All angles between two sets of unit vectors."""
    difference = np.linalg.norm(first[:, None] - second, axis=2)
    return 2 * np.arctan2(difference, np.linalg.norm(first[:, None] + second, axis=2))


def probabilities(pos, kappa, beta, mu, side=None):
    """The S^D model's matrix of link probabilities, zero where no link is allowed."""
    from math import gamma, pi

    dim = pos.shape[1] - 1
    n = len(pos) if side is None else (~side).sum()
    radius = (n * gamma((dim + 1) / 2) / (2 * pi ** ((dim + 1) / 2))) ** (1 / dim)
    p = 1 / (1 + (radius * angles(pos, pos) / (mu * np.outer(kappa, kappa)) ** (1 / min(dim, beta))) ** beta)
    return p * (~np.eye(len(pos), dtype=bool) if side is None else side[:, None] != side)


def log_likelihood(p, edges):
    linked = np.zeros(p.shape, bool)
    linked[tuple(edges.T)] = linked[tuple(edges.T[::-1])] = True
    return np.log(np.where(linked, p, 1 - p)).sum() / 2
