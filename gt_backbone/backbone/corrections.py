"""Corrections for multiple testing."""

import numpy as np

from gt_backbone.runtime.checks import require_choice, require_fraction

CORRECTIONS = (None, "fdr", "bonferroni")
_ROUNDING = 1 + 1e-12


def require_level(alpha: float, correction: str | None) -> float:
    require_choice("correction", correction, CORRECTIONS)
    return require_fraction("alpha", alpha)


def corrected_level(
    pvalues: np.ndarray, alpha: float, correction: str | None, n_tests: int, repeats: np.ndarray | None = None
) -> float:
    """The largest unadjusted p-value that is significant, or would be if one more test had it.

    Each p-value stands for so many ``repeats``. Those of the other tests are too large to matter.
    """
    if correction is None or n_tests == 0:
        return alpha * _ROUNDING
    discoveries = 0
    if correction == "fdr":
        order = np.argsort(pvalues)
        ranks = np.arange(1, len(order) + 1) if repeats is None else np.cumsum(repeats[order])
        discoveries = int(ranks[pvalues[order] <= alpha * ranks / n_tests * _ROUNDING].max(initial=0))
    return alpha * min(discoveries + 1, n_tests) / n_tests * _ROUNDING
