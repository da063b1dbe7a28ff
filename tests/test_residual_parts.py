"""The residual test's parts against dense twins, enumeration and known laws."""

from collections import Counter

import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gt_backbone as gb
from gt_backbone.backbone.chains import NullModel
from gt_backbone.backbone.residual.cycles import Dense, Sparse
from gt_backbone.backbone.residual.expectation import Expectation
from gt_backbone.backbone.residual.filter import Residuals, draw_nulls
from gt_backbone.backbone.residual.marks import Shuffler, marks_of
from gt_backbone.backbone.residual.tails import summarised, tail_probability
from gt_backbone.backbone.table import Table
from gt_backbone.graphs.reading import read_two_mode


def graph_of(counts):
    """From an array of rows x columns x strata."""
    cells = pd.DataFrame(np.argwhere(counts), columns=["plant", "insect", "site"])
    return gb.bipartite_graph(cells.assign(n=counts[counts > 0]), columns=(0, 1), strata="site")


def table_of(counts, weight="weight"):
    return Table.of(read_two_mode(graph_of(counts), weight=weight, strata="stratum"), True)


def expected_of(fit):
    return (fit.cells.toarray() + fit.columns @ fit.rows.T).T / np.outer(fit.row_scale, fit.column_scale)


def four_cycles(probes, r):
    others = [np.delete(r, i, axis=1) for i in range(r.shape[1])]
    return [((own @ rest) ** 2 - own**2 @ rest**2).sum() for own, rest in zip(probes.T, others, strict=True)]


@given(st.integers(2, 40), st.integers(2, 30), st.integers(1, 3), st.sampled_from([0.05, 1]), st.integers(0, 1000))
def test_the_statistic_equals_its_twin(n_rows, n_columns, n_strata, density, seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(density * rng.gamma(0.3, 3, (n_rows, n_columns, n_strata)))
    counts[0, :, 0] += rng.random(n_columns) < 0.7  # a hub
    counts[0, 0] += 1
    table = table_of(counts)
    fit, (row, column) = Expectation.of(table, marks_of(table)), table.place[table.ends].T
    own, other = (row, column, 1 + marks_of(table)), (rng.permutation(row), column, rng.random(len(row)))

    def residuals(row, column, values):
        cells = np.zeros(table.shape)
        np.add.at(cells, (row, column), values)
        return (cells - expected_of(fit)) * np.outer(fit.row_scale, fit.column_scale)

    for form in (Dense(fit), Sparse(fit)):
        for probes in (own, other):
            twin = four_cycles(residuals(*probes), residuals(*own))
            found = form.cycles(form.residuals(*probes), form.background(form.residuals(*own)))
            assert_allclose(found, twin, atol=1e-7 * (1 + np.abs(twin).max()))


@pytest.mark.parametrize(
    ("density", "n_strata", "has_factors"), [(0.4, 1, False), (0.05, 2, True), (0.0004, 40, False)]
)
def test_the_expectation_has_the_degrees_and_residuals_have_unit_variance(density, n_strata, has_factors):
    rng = np.random.default_rng(0)
    counts = rng.random((80, 100, n_strata)) < density * rng.lognormal(0, 0.7, (80, 1, 1)) * rng.lognormal(
        0, 0.7, (100, 1)
    )
    table = table_of(counts.astype(int), None)
    fit = Expectation.of(table, marks_of(table))
    present = counts.sum(axis=2)[counts.any(axis=(1, 2))][:, counts.any(axis=(0, 2))]
    assert bool(fit.rows.size) == has_factors
    for axis in (0, 1):
        assert_allclose(expected_of(fit).sum(axis), present.sum(axis), rtol=0.03)
    residuals = (present - expected_of(fit)) * np.outer(fit.row_scale, fit.column_scale)
    assert np.mean(residuals**2) == pytest.approx(0.85, abs=0.15)


def test_marks_follow_the_counts_that_the_ends_do_not_explain():
    counts = np.outer([1000, 3000, 9000, 500], [1, 2, 7, 4, 3])[:, :, None]
    assert_allclose(marks_of(table_of(counts)), 0, atol=1e-6)
    counts[1, 2] = 10**12
    marks = marks_of(table_of(counts)).reshape(5, 4).T
    assert marks.argmax() == 1 * 5 + 2 and marks.max() == pytest.approx(1, abs=0.01)
    assert_allclose([*marks.sum(axis=0), *marks.sum(axis=1)], 0, atol=1e-6)


def test_marks_of_poisson_counts_do_not_follow_the_abundances():
    rng = np.random.default_rng(0)
    rows, columns = rng.normal(0, 1, (2, 150))
    table = table_of(rng.poisson(np.exp(np.add.outer(rows, columns)))[:, :, None])
    row, column = table.place[table.ends].T
    assert abs(np.corrcoef(marks_of(table), (rows[row] - 0.5) * (columns[column] - 0.5))[0, 1]) < 0.05


def test_marks_are_shuffled_even_where_no_link_can_move():
    table = table_of(np.random.default_rng(0).integers(1, 99, (6, 5, 1)))
    rng, shuffler = np.random.default_rng(0), Shuffler(table, marks_of(table))
    rows = {shuffler(*table.ends.T, rng)[0][0] for _ in range(100)}
    assert rows == set(table.ends[:, 0])


def test_surrogates_are_uniform_within_each_stratum():
    layers = np.array([[[1, 1, 0], [1, 0, 0], [0, 0, 1]], [[1, 0, 0], [0, 1, 0], [0, 0, 0]], np.tri(3, dtype=int)])
    table = table_of(layers.transpose(1, 2, 0), None)
    seen = Counter()
    for row, column in NullModel.burnt_in(table.ends, "numba", np.random.default_rng(0), table.stratum).chain(3000, 1):
        drawn = np.zeros_like(layers)
        drawn[table.stratum[row], table.place[row], table.place[column]] = table.stratum[row] == table.stratum[column]
        assert all((drawn.sum(axis) == layers.sum(axis)).all() for axis in (1, 2))
        seen[drawn.tobytes()] += 1
    assert len(seen) == 2 * len(list(oracles.matrices_with_degrees_of(layers[0])))
    assert_allclose(list(seen.values()), 3000 / len(seen), rtol=0.2)


def test_strata_with_one_column_each_leave_nothing_to_draw():
    table = table_of(np.random.default_rng(0).integers(2, size=(8, 6, 1)) * np.eye(6, dtype=int), None)
    assert_allclose(np.concatenate(draw_nulls(Residuals(table), 200, np.random.default_rng(0))), 0, atol=1e-9)


def test_pvalues_equal_those_from_every_table_with_the_degrees():
    matrix = np.array([[1, 1, 0, 0, 1], [1, 1, 0, 0, 0], [0, 1, 1, 1, 0], [0, 0, 1, 1, 0], [1, 0, 1, 0, 0]])
    table = table_of(matrix[:, :, None], None)
    fit, degree = Expectation.of(table, marks_of(table)), matrix.sum(axis=0)
    own, *everyone = (
        (one - expected_of(fit)) * np.outer(fit.row_scale, fit.column_scale)
        for one in (matrix, *oracles.matrices_with_degrees_of(matrix))
    )
    nulls = np.array([[four_cycles(one, own), four_cycles(one, one)] for one in everyone])
    exact = [
        (nulls[:, :, degree == degree[i]] >= value - 1e-9).mean(axis=(0, 2)).max()
        for i, value in enumerate(four_cycles(own, own))
    ]
    result = gb.residual_backbone(gb.bipartite_graph(matrix), rng=1)
    assert_allclose(result.statistic.a[5:9], four_cycles(own, own)[:4])
    assert_allclose(result.pvalue.a[5:9], exact[:4], atol=0.04)


def test_only_columns_with_the_same_degrees_in_every_stratum_pool_their_draws():
    counts = np.zeros((3, 4, 2), int)
    counts[:2, [0, 2], 0] = counts[0, 1, 0] = counts[1, 1, 1] = counts[:, 3, 0] = 2
    assert table_of(counts, None).classes(np.arange(4)).tolist() == [0, 1, 0, 2]
    assert table_of(counts).classes(np.arange(4)).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("law", "bound"), [("normal", 1), ("chisquare", 1), ("lognormal", 3)])
@pytest.mark.parametrize("size", [200, 1000])
def test_pvalues_beyond_the_draws_come_up_no_more_often_than_they_claim(law, bound, size):
    """The statistic is a quadratic form, like chi-square. A log-normal tail is far heavier, and may err a little."""
    rng = np.random.default_rng(0)
    draw = {"normal": rng.normal, "chisquare": lambda size: rng.chisquare(1, size), "lognormal": rng.lognormal}[law]
    highest = np.tile(np.sort(draw(size=2_000_000))[-5000:], (200, 1))
    pvalues = tail_probability(np.sort(draw(size=(200, size))), highest)
    for level in (1e-4, 1e-5):
        assert (pvalues <= level).sum() / (200 * 2_000_000) < bound * level
    assert np.median(pvalues[:, -1]) < 1 / size


def test_the_less_surprised_null_decides():
    narrow, wide = np.linspace(-1, 1, 999)[:, None] * [1, 10], np.linspace(-1, 1, 199)[:, None] * [10, 1]
    found = summarised(np.arange(2), np.array([5.0, 5.0]), [narrow, wide])[1]
    assert_allclose(found["pvalue"], 0.25, atol=0.01)
    assert_allclose(summarised(np.arange(2), np.array([-5.0, -5.0]), [narrow, wide])[1]["zscore"], -0.67, atol=0.03)
