"""Which scores to trust, learnt from a weighted sample of pairs of which some are hidden links."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from gt_backbone.prediction.directions import DIRECTED_FAMILIES, RISING_IF_DIRECTED
from gt_backbone.prediction.likeness import LIKENESS_SCORES
from gt_backbone.prediction.trees import Trees
from gt_backbone.runtime.workers import Mapper

FAMILIES = {
    "common neighbours": ("common neighbours", "resource allocation", "Jaccard", "overlap"),
    "paths of three links": ("paths of three", "L3", "allocation over three", "L3 for the degrees"),
    "EASE": ("EASE", "EASE, light"),
    "features": LIKENESS_SCORES,
    "the map": ("map", "map angle"),
    "degrees": ("first degree", "second degree"),
} | DIRECTED_FAMILIES
_RISING = ("resource allocation", "L3", "allocation over three", "EASE", "EASE, light", "map", *LIKENESS_SCORES)
_SIGNED = ("map", "map angle", *LIKENESS_SCORES)
_PENALTY = 3
_GROWTH = {"num_iterations": 80, "learning_rate": 0.1, "min_data_in_leaf": 40, "lambda_l2": 10}
_GROWTH |= {"feature_fraction": 0.5}


class Examples(NamedTuple):
    scores: pd.DataFrame
    is_link: np.ndarray
    weight: np.ndarray  # the pairs that each stands for
    key: np.ndarray  # one for each pair, in whichever split it comes


def _terms(scores: pd.DataFrame, typical: np.ndarray) -> np.ndarray:
    """Two rows for each score: one that follows its large values, and one its small."""
    values, is_signed = scores.to_numpy(np.float32).T, scores.columns.isin(_SIGNED)
    terms = np.arcsinh(np.multiply.outer([1, 20], 1 / typical).astype(np.float32)[..., None] * values)
    terms[:, is_signed] = values[is_signed], np.logaddexp(0, 3 * values[is_signed])
    return terms.reshape(2 * len(values), -1)


def _regression(inputs: np.ndarray, offset: Any, is_link: np.ndarray, weight: np.ndarray, penalty: np.ndarray) -> Any:
    """The slopes of a logistic regression on top of ``offset``, which scikit-learn's lacks, with a ridge penalty."""

    def loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        logit = offset + inputs @ slopes
        total = weight @ (np.logaddexp(0, logit) - is_link * logit) + penalty @ slopes**2 / 2
        return total, (weight * (expit(logit) - is_link)) @ inputs + penalty * slopes

    def curvature(slopes: np.ndarray) -> np.ndarray:
        p = expit(offset + inputs @ slopes)
        scaled = inputs * np.sqrt(weight * p * (1 - p))[:, None]
        return scaled.T @ scaled + np.diag(penalty)

    return minimize(loss, 0 * penalty, method="trust-exact", jac=True, hess=curvature, tol=0.05).x


@dataclass(frozen=True, eq=False)
class Combiner:
    """The mean log-odds of a logistic regression, which needs few examples, and of boosted trees, which use many."""

    typical: np.ndarray
    weights: np.ndarray
    intercept: float
    borders: list[np.ndarray]  # of the bins of each score, and of the regression's log-odds
    trees: Trees
    boost: float  # the trees saw odds this many times the real ones

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_scaler" in state:  # format 2 held scikit-learn's models
            scaler, line, trees = state["_scaler"], state["_line"], Trees.of_format_2(state["_trees"])
            weights = line.coef_[0] / scaler.scale_
            intercept = float(line.intercept_[0] - weights @ scaler.mean_)
            state = vars(Combiner(state["_typical"], weights, intercept, state["_borders"], trees, state["_boost"]))
        vars(self).update(state)

    @classmethod
    def without_trees(cls, examples: Examples) -> "Combiner":
        scores, is_link, weight, _ = examples
        typical = scores[is_link].abs().mean().to_numpy(float) + 1e-9
        terms = _terms(scores, typical).T.astype(float)
        mean, scale = terms.mean(axis=0), terms.std(axis=0) + 1e-9
        inputs = np.c_[(terms - mean) / scale, np.ones(len(terms))]
        base = math.log(is_link.sum() / weight[~is_link].sum())
        *slopes, shift = _regression(inputs, base, is_link, weight, np.r_[np.full(len(mean), _PENALTY), 1e-9])
        weights = slopes / scale
        intercept = float(base + shift - weights @ mean)
        # Bins that followed the weights would spend none on the few likely pairs.
        columns, levels = [*scores.to_numpy().T, terms @ weights + intercept], np.linspace(0, 1, 62)[1:-1]
        borders = [np.unique([np.quantile(one[::7], levels), np.quantile(one[is_link], levels)]) for one in columns]
        # Trees that start from odds of one in thousands overshoot, so they see odds that are nearer even.
        boost = max(1.0, float(0.03 * weight[~is_link].sum() / is_link.sum()))
        return cls(typical, weights, intercept, borders, Trees.empty(0), boost)

    def inputs(self, scores: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The regression's log-odds, and the bins. Sums go term by term, so that no row depends on its place."""
        line = sum(map(np.multiply, self.weights[:, None], _terms(scores, self.typical))) + np.array(self.intercept)
        return line, np.array(list(map(np.searchsorted, self.borders, [*scores.to_numpy().T, line])), np.uint8)

    def combined(self, line: np.ndarray, bins: np.ndarray) -> np.ndarray:
        return (line + self.trees.logit(bins) - math.log(self.boost)) / 2


class Calibrated(NamedTuple):
    combiner: Combiner
    knots: np.ndarray
    logits: np.ndarray

    def logit(self, scores: pd.DataFrame) -> np.ndarray:
        raw = self.combiner.combined(*self.combiner.inputs(scores))
        return raw + np.interp(raw, self.knots, self.logits - self.knots)


def calibration(raw: np.ndarray, is_link: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A broken line through a few knots keeps the ranking, and mends log-odds that are too sure or too shy."""
    knots = np.unique(np.quantile(raw[is_link], [0.05, 0.5, 0.8, 0.97]))
    hats = np.column_stack([np.interp(raw, knots, row) for row in np.eye(len(knots))])
    shift = _regression(hats, raw, is_link, weight, np.full(len(knots), _PENALTY))
    return knots, np.maximum.accumulate(knots + shift - 0.3 * knots) + 0.3 * knots


def _credit(combiner: Combiner, examples: Examples) -> dict[str, float]:
    """Each family's share of what the links' log-odds lose when its scores are swapped for those of random pairs."""
    links, harm = examples.scores[examples.is_link], {}
    others = examples.scores.sample(len(links), replace=True, weights=examples.weight, random_state=0)
    others = others.set_axis(links.index)
    for family, names in {"none": (), **FAMILIES}.items():
        swapped = links.assign(**{name: others[name] for name in names if name in links})
        harm[family] = -float(combiner.combined(*combiner.inputs(swapped)).mean())
    harm = {family: value - harm["none"] for family, value in harm.items() if value > harm["none"]}
    return {family: value / sum(harm.values()) for family, value in harm.items()}


def learn(examples: Examples, run: Mapper) -> tuple[Calibrated, np.ndarray, dict[str, float]]:
    """The combination; each example's log-odds from trees that never saw it; and each family's share of the credit.

    Each half of the pairs grows trees, which the other half judges. The combination has the mean of both.
    """
    scores, is_link, weight, key = examples
    combiner, is_first = Combiner.without_trees(examples), pd.util.hash_array(key) % 2 == 0
    line, bins = combiner.inputs(scores)
    options: dict[str, Any] = _GROWTH | {"num_leaves": int(np.clip(math.sqrt(is_link.sum()) / 5, 4, 31))}
    options["monotone_constraints"] = [int(name in _RISING + RISING_IF_DIRECTED) for name in scores] + [1]
    boosted, unseen = np.where(is_link, 1, weight / combiner.boost), np.empty(len(key))

    def grow(own: np.ndarray) -> Trees:
        trees = Trees.grown(bins[:, own], is_link[own], boosted[own], options | {"seed": int(own[0])})
        unseen[~own] = replace(combiner, trees=trees).combined(line[~own], bins[:, ~own])
        return trees

    combiner = replace(combiner, trees=Trees.mean_of(list(run(grow, (is_first, ~is_first)))))
    return Calibrated(combiner, *calibration(unseen, is_link, weight)), unseen, _credit(combiner, examples)
