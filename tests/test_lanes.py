import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from gt_backbone.geometry.fastmath import arc_over_chord, exp2, log2, softplus_of_minus
from gt_backbone.runtime.lanes import LANES, gather, least, load, sqrt, store, total


@numba.njit
def formulas(rows):
    x, y = load(rows, (0,)), load(rows, (1,))
    store(rows, (2,), (2 - x) * y / sqrt(x) + max(min(y, 3), 0.5 * x))
    store(rows, (3,), log2(x))
    store(rows, (4,), exp2(y))
    store(rows, (5,), softplus_of_minus(y))
    store(rows, (6,), arc_over_chord(x / (1 + x)))
    return total(x), least(y)


@given(arrays(float, LANES, elements=st.floats(-30, 10)), arrays(float, LANES, elements=st.floats(-39, 39)))
def test_lanes_compute_as_numpy_does(log_x, y):
    rows = np.zeros((7, LANES), np.float32)
    rows[:2] = np.exp(log_x), y
    x, y = rows[:2].astype(float)
    assert_allclose(formulas(rows), (x.sum(), y.min()), rtol=1e-5)
    cosine = x / (1 + x)
    wanted = np.log2(x), np.exp2(y), np.log1p(np.exp2(-y)), np.arccos(cosine) / np.sqrt(1 - cosine**2)
    assert_allclose(rows[3:], wanted, rtol=1e-5, atol=1e-5)
    assert_allclose(rows[2], (2 - x) * y / np.sqrt(x) + np.maximum(np.minimum(y, 3), x / 2), rtol=1e-4, atol=1e-2)


@numba.njit
def gathered(table, rows, origin, first, column):
    tiles = np.zeros((2, 6, LANES), np.float32)
    gather(tiles, (1, 2, first, column), table, rows, origin)
    return tiles


@given(arrays(np.uint32, LANES + 5, elements=st.integers(0, 39)), st.integers(0, 5), st.integers(0, 3))
def test_gathered_offsets_keep_what_single_precision_would_lose(rows, first, column):
    table = 1 + 1e-9 * np.random.default_rng(0).random((40, 7))
    wanted = np.zeros((2, 6, LANES), np.float32)
    wanted[1, 2:] = (table - table[0])[rows[first : first + LANES], column : column + 4].T
    assert np.array_equal(gathered(table, rows, table[0], first, column), wanted)
