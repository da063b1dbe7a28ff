"""Which scores to trust, learnt from a weighted sample of pairs of which some are hidden links."""

import math
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from gt_backbone.prediction.likeness import LIKENESS_SCORES

FAMILIES = {
    "common neighbours": ("common neighbours", "resource allocation", "Jaccard", "overlap"),
    "paths of three links": ("paths of three", "L3", "allocation over three", "L3 for the degrees"),
    "EASE": ("EASE", "EASE, light"),
    "features": LIKENESS_SCORES,
    "the map": ("map", "map angle"),
    "degrees": ("first degree", "second degree"),
}
_RISING = ("resource allocation", "L3", "allocation over three", "EASE", "EASE, light", "map", *LIKENESS_SCORES)
_SIGNED = ("map", "map angle", *LIKENESS_SCORES)


class Examples(NamedTuple):
    scores: pd.DataFrame
    is_link: np.ndarray
    weight: np.ndarray  # the pairs that each stands for
    key: np.ndarray  # one for each pair, in whichever split it comes

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(self.scores[rows], *(column[rows] for column in self[1:]))


class Combiner:
    """The mean log-odds of a logistic regression, which needs few examples, and of boosted trees, which use many."""

    def __init__(self, examples: Examples) -> None:
        scores, is_link, weight, _ = examples
        self._typical = scores[is_link].abs().mean().to_numpy() + 1e-9
        terms = self._terms(scores)
        self._scaler = StandardScaler().fit(terms)
        self._line = LogisticRegression(C=0.3, solver="newton-cholesky", tol=1e-7, max_iter=50)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about convergence, on networks whose links are certain
            self._line.fit(self._scaler.transform(terms), is_link, weight)
        n_links = int(is_link.sum())
        self._trees = HistGradientBoostingClassifier(
            learning_rate=0.1,
            max_iter=80,
            max_leaf_nodes=int(np.clip(math.sqrt(n_links) / 4, 4, 31)),
            min_samples_leaf=40,
            l2_regularization=10,
            max_features=0.5,
            monotonic_cst=[int(name in _RISING) for name in scores] + [1],
            early_stopping=False,
            random_state=0,
        )
        # Trees that start from odds of one in thousands overshoot, so they see odds that are nearer even.
        self._boost = max(1.0, 0.03 * weight[~is_link].sum() / n_links)
        line = self._line.decision_function(self._scaler.transform(terms))
        # Bins that followed the weights would spend none on the few likely pairs.
        columns, levels = np.c_[scores, line].T, np.linspace(0, 1, 62)[1:-1]
        self._borders = [
            np.unique(np.r_[np.quantile(one[::7], levels), np.quantile(one[is_link], levels)]) for one in columns
        ]
        self._trees.fit(self._binned(scores, line), is_link, np.where(is_link, 1, weight / self._boost))

    def _binned(self, scores: pd.DataFrame, line: np.ndarray) -> np.ndarray:
        return np.column_stack(list(map(np.searchsorted, self._borders, [*scores.to_numpy().T, line])))

    def _terms(self, scores: pd.DataFrame) -> np.ndarray:
        values = scores.to_numpy(float)
        relative, is_signed = values / self._typical, scores.columns.isin(_SIGNED)
        coarse, fine = (np.arcsinh(relative * factor) for factor in (1, 20))
        return np.c_[np.where(is_signed, values, coarse), np.where(is_signed, np.logaddexp(0, 3 * values), fine)]

    def logit(self, scores: pd.DataFrame) -> np.ndarray:
        line = self._line.decision_function(self._scaler.transform(self._terms(scores)))
        return (line + self._trees.decision_function(self._binned(scores, line)) - math.log(self._boost)) / 2


class Calibrated(NamedTuple):
    combiner: Combiner
    knots: np.ndarray
    logits: np.ndarray

    def logit(self, scores: pd.DataFrame) -> np.ndarray:
        raw = self.combiner.logit(scores)
        return raw + np.interp(raw, self.knots, self.logits - self.knots)


def learn(examples: Examples) -> tuple[Calibrated, np.ndarray, dict[str, float]]:
    """The combination; each example's log-odds from one that never saw it; and each family's share of the credit."""
    unseen, harm = np.empty(len(examples.key)), dict.fromkeys(FAMILIES, 0.0)
    fold = pd.util.hash_array(examples.key) % 3
    for own in (fold == index for index in range(3)):
        combiner, test = Combiner(examples.take(~own)), examples.take(own)
        unseen[own] = combiner.logit(test.scores)
    order = np.random.default_rng(0).permutation(len(test.key))
    for family, names in FAMILIES.items():
        shuffled = test.scores.assign(
            **{name: test.scores[name].to_numpy()[order] for name in names if name in test.scores}
        )
        harm[family] = max(0.0, float(np.mean((unseen[own] - combiner.logit(shuffled))[test.is_link])))

    # A broken line through a few knots keeps the ranking, and mends a combination that is too sure or too shy.
    knots = np.unique(np.quantile(unseen[examples.is_link], [0.05, 0.5, 0.8, 0.97]))
    hats = np.column_stack([np.interp(unseen, knots, row) for row in np.eye(len(knots))])
    shift = np.zeros(len(knots))
    for _ in range(10):
        p = expit(unseen + hats @ shift)
        gradient = hats.T @ (examples.weight * (examples.is_link - p)) - 3 * shift
        shift += np.linalg.solve((hats.T * (examples.weight * p * (1 - p))) @ hats + 3 * np.eye(len(knots)), gradient)
    logits = np.maximum.accumulate(knots + shift - 0.3 * knots) + 0.3 * knots
    total = sum(harm.values()) or 1
    return (
        Calibrated(Combiner(examples), knots, logits),
        unseen,
        {name: value / total for name, value in harm.items() if value},
    )
