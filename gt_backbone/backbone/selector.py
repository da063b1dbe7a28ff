"""The filter as a scikit-learn feature selector."""

import numbers
import warnings
from typing import Any

import numpy as np
import scipy.sparse as sp
from graph_tool import GraphView
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_memory, validate_data

from gt_backbone.backbone.corrections import CORRECTIONS
from gt_backbone.backbone.filter import drop_leaves, geometric_backbone
from gt_backbone.backbone.residual.filter import Residuals, residual_backbone
from gt_backbone.backbone.result import Backbone
from gt_backbone.backbone.samplers import SAMPLERS
from gt_backbone.backbone.table import Table
from gt_backbone.graphs.arrays import build_graph
from gt_backbone.graphs.reading import read_two_mode
from gt_backbone.runtime.checks import require_choice, require_count, require_fraction
from gt_backbone.runtime.workers import require_jobs


def _without_leaves(links: np.ndarray, shape: tuple[int, int]) -> GraphView:
    return drop_leaves(build_graph(sum(shape), links + np.array([0, shape[0]])), np.arange(sum(shape)) >= shape[0])


def _test_columns(
    links: np.ndarray, shape: tuple[int, int], n_jobs: int | None, method: str, **options: Any
) -> Backbone:
    """The part that ``memory`` caches. It does not depend on the level."""
    view = _without_leaves(links, shape)
    if method == "residual":
        return residual_backbone(view, n_jobs=n_jobs, rng=options["rng"])
    return geometric_backbone(view, n_jobs=n_jobs, **options)


class BackboneSelector(SelectorMixin, BaseEstimator):
    """Keep the columns that `geometric_backbone` does not call noise, or those that carry the most structure.

    It needs no labels. Rows are side A and columns side B. A column present in fewer than two rows is always dropped.
    A matrix in which everything is present cannot be tested: it gives a warning, and all columns are kept.

    Parameters
    ----------
    alpha : float or None
        The level. None runs no test, so that ``max_features`` chooses among all columns.
    method : {"c3", "residual"}
        The test: that of `geometric_backbone`, or of `residual_backbone` on presence and absence.
    max_features : int, optional
        Keep at most this many, those with the highest ``structure_``.
    binarize : float, optional
        Values above this are present. By default, all values other than zero are.
    correction, n_surrogates, sampler, n_jobs
        As in `geometric_backbone`. Unresolved columns are kept.
    random_state : int, numpy Generator or RandomState, optional
        By default the seed is drawn from graph-tool's generator.
    memory : str or joblib.Memory, optional
        A cache, as in ``Pipeline``. With it, a search over ``alpha`` samples once for each fold.

    Attributes
    ----------
    pvalues_, scores_ : ndarray of shape (n_features_in_,)
        Each column's unadjusted p-value and z-score; NaN if it is not testable. With ``alpha=None`` the test runs when
        one of these is first read.
    structure_ : ndarray of shape (n_features_in_,)
        How far a column varies with the others, beyond the totals: the residual test's signed 4-cycles, with the
        column itself not standardised. It is computed if ``max_features`` is given.
    n_features_in_ : int
    feature_names_in_ : ndarray
        Present if ``X`` has column names.

    Examples
    --------
    >>> spoken = gb.incidence_frame(gb.datasets.languages())
    >>> selector = gb.BackboneSelector(sampler="numba", random_state=0).fit(spoken)
    >>> 0 < len(selector.get_feature_names_out()) < spoken.shape[1]
    True
    """

    method = "c3"  # for pickles of format 1

    def __init__(
        self,
        alpha: float | None = 0.05,
        *,
        method: str = "c3",
        max_features: int | None = None,
        binarize: float | None = None,
        correction: str | None = None,
        n_surrogates: int = 1000,
        sampler: str = "graph-tool",
        random_state: Any = None,
        memory: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.method = method
        self.max_features = max_features
        self.binarize = binarize
        self.correction = correction
        self.n_surrogates = n_surrogates
        self.sampler = sampler
        self.random_state = random_state
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> "BackboneSelector":
        """Test the columns of a sparse or dense matrix or a DataFrame. ``y`` is ignored."""
        self._check_options()
        X = validate_data(self, X, accept_sparse="csr")
        links = self._present(X)
        testable = np.bincount(links[:, 1], minlength=X.shape[1]) > 1
        for earlier in ("pvalues_", "scores_", "structure_", "_untested"):
            self.__dict__.pop(earlier, None)
        keep = testable.copy()
        if len(links) == X.shape[0] * X.shape[1]:
            warnings.warn(
                "X has no zeros, so its columns cannot be tested and all are kept: "
                "set binarize= to the value above which a feature counts as present",
                stacklevel=2,
            )
            keep[:], testable[:] = True, False
        if self.alpha is None:
            self._untested = links, X.shape, testable
        else:
            keep[testable] = self._test(links, X.shape, testable)
        if self.max_features is not None:
            self.structure_ = np.full(X.shape[1], np.nan)
            if testable.any():
                network = read_two_mode(_without_leaves(links, X.shape))
                structure = Residuals(Table.of(network, is_b=True)).structure
                self.structure_[testable] = structure[network.degree[network.side] > 1]
                ranked = np.argsort(-self.structure_, kind="stable")
                keep[ranked[keep[ranked]][self.max_features :]] = False
        self._support = keep
        return self

    def __getattr__(self, name: str) -> Any:
        if name in ("pvalues_", "scores_") and "_untested" in vars(self):
            self._test(*self._untested)
            del self._untested
        return object.__getattribute__(self, name)

    def _test(self, links: np.ndarray, shape: tuple[int, int], testable: np.ndarray) -> np.ndarray:
        """Set the p-values and z-scores, and return which of the testable columns are not noise."""
        pvalues, scores, is_noise = *np.full((2, shape[1]), np.nan), np.zeros(0, bool)
        if testable.any():
            backbone = self._backbone(links, shape)
            backbone = backbone.at(self.alpha or backbone.alpha, self.correction)
            columns = (backbone.values[name][backbone.is_tested] for name in ("pvalue", "zscore", "noise"))
            pvalues[testable], scores[testable], is_noise = columns
        self.pvalues_, self.scores_ = pvalues, scores
        return ~is_noise

    def _check_options(self) -> None:
        """All of them, also those that this method or this matrix would not use."""
        if self.alpha is not None:
            require_fraction("alpha", self.alpha)
        if self.max_features is not None:
            require_count("max_features", self.max_features)
        if self.binarize is not None and not (isinstance(self.binarize, numbers.Real) and np.isfinite(self.binarize)):
            raise ValueError(f"binarize must be a finite number or None, not {self.binarize!r}")
        if self.random_state is not None and not isinstance(
            self.random_state, np.random.RandomState | np.random.Generator | np.random.SeedSequence
        ):
            require_count("random_state", self.random_state, 0)
        require_choice("method", self.method, ("c3", "residual"))
        require_choice("correction", self.correction, CORRECTIONS)
        require_choice("sampler", self.sampler, SAMPLERS)
        require_count("n_surrogates", self.n_surrogates)
        require_jobs(self.n_jobs)
        check_memory(self.memory)

    def _present(self, X: Any) -> np.ndarray:
        """The row and column of each present cell, in row order."""
        if sp.issparse(X):
            if self.binarize is not None and self.binarize < 0:
                raise ValueError("binarize below zero would make every absent cell of a sparse X present")
            X = X.copy()
            X.sum_duplicates()
        return np.column_stack((X != 0 if self.binarize is None else self.binarize < X).nonzero()).astype(np.int32)

    def _backbone(self, links: np.ndarray, shape: tuple[int, int]) -> Backbone:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        test = check_memory(self.memory).cache(_test_columns, ignore=["n_jobs"])
        return test(
            links, shape, self.n_jobs, self.method, n_surrogates=self.n_surrogates, sampler=self.sampler, rng=seed
        )

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self._support

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
