"""The filter as a plain script: `random_rewire` with its usual ten sweeps, and C3 from sparse products, on one core.

It is what `filter_speed.py` times the package against, and shares no code with it.
"""

import numpy as np
import scipy.sparse as sp
from graph_tool import Graph
from graph_tool.generation import random_rewire


def c3_of_columns(incidence):
    """NaN for a column with fewer than two links."""
    row_degree, column_degree = incidence.sum(axis=1), incidence.sum(axis=0)
    shared = sp.triu(incidence @ incidence.T, k=1, format="coo")
    is_cycle = shared.data >= 2
    first, second = shared.row[is_cycle], shared.col[is_cycle]
    overlap = (shared.data[is_cycle] - 1) / (np.minimum(row_degree[first], row_degree[second]) - 1)
    pairs = sp.csr_array((overlap, (first, second)), shape=shared.shape)
    n_pairs = np.where(column_degree > 1, column_degree * (column_degree - 1) / 2, np.nan)
    return (pairs @ incidence).multiply(incidence).sum(axis=0) / n_pairs


def signal_columns(incidence, n_surrogates, alpha=0.05):
    n_rows, degree = incidence.shape[0], incidence.sum(axis=0)
    original = Graph(sum(incidence.shape))  # directed from rows to columns, so that rewiring keeps the sides
    original.add_edge_list(np.column_stack(incidence.nonzero()) + np.array([0, n_rows]))
    null = np.empty((n_surrogates, len(degree)))
    for values in null:
        rewired = original.copy()
        random_rewire(rewired, n_iter=10)
        row, column = rewired.get_edges().T
        values[:] = c3_of_columns(sp.csr_array((np.ones(len(row)), (row, column - n_rows)), shape=incidence.shape))
    cut = {k: np.quantile(null[:, degree == k], 1 - alpha) for k in set(degree)}
    return c3_of_columns(incidence) > np.array([cut[k] for k in degree]) + 1e-12
