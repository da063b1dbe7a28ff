"""How well positions on a map predict labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

from gt_backbone.embedding.result import Embedding
from gt_backbone.evaluate.inputs import label_codes, require_result
from gt_backbone.graphs.result import Summarised
from gt_backbone.runtime.checks import require_count, require_fraction
from gt_backbone.runtime.seeds import Seed, as_generator, draw_seed


@dataclass(frozen=True, repr=False)
class Classification(Summarised):
    """What `node_classification` returns.

    Attributes
    ----------
    accuracy, std : float
        The mean and the standard deviation over the splits.
    baseline : float
        The mean accuracy with the labels shuffled.
    n_labelled, n_splits : int
    """

    accuracy: float
    std: float
    baseline: float
    n_labelled: int
    n_splits: int

    def __str__(self) -> str:
        return (
            f"Node classification, {self.n_splits} splits of {self.n_labelled:,} labelled vertices: "
            f"accuracy {self.accuracy:.3f} (sd {self.std:.3f}), {self.baseline:.3f} with shuffled labels"
        )


def node_classification(
    embedding: Embedding,
    labels: Any,
    *,
    k: int = 5,
    test_size: float = 0.2,
    n_splits: int = 5,
    side: str | None = None,
    rng: Seed = None,
) -> Classification:
    """Predict the labels of test vertices by a vote of the ``k`` training vertices at the smallest angles.

    Parameters
    ----------
    embedding : Embedding
    labels : VertexPropertyMap, str, Series, dict or array_like
        Of any type. A Series or dict is matched by name. Vertices with no label (absent, None, NaN or "") are left out.
    k : int
    test_size : float
        The share of the labelled vertices that each random split tests.
    n_splits : int
    side : str, optional
        In a two-mode network, the side that has the labels. Needed only if they could be either side's.
    rng : int or Generator, optional

    Examples
    --------
    >>> planted = gb.Embedding.from_coordinates(gb.generate_sd(500, rng=1))
    >>> hemisphere = np.where(planted.coordinates("poincare")[:, 2] > 0, "north", "south")
    >>> gb.evaluate.node_classification(planted, hemisphere, rng=1).accuracy > 0.9
    True
    """
    require_result(embedding, Embedding)
    k, n_splits = require_count("k", k), require_count("n_splits", n_splits)
    codes = label_codes(embedding.network, labels, side)
    pos, codes = embedding.values["pos"][codes >= 0], codes[codes >= 0]
    n_test = max(1, round(require_fraction("test_size", test_size) * len(codes)))
    if len(codes) - n_test < k:
        raise ValueError(f"{len(codes)} vertices have a label: too few to test {n_test} on their {k} nearest others")
    rng = as_generator(rng)
    scores = np.empty((2, n_splits))
    for split in range(n_splits):
        test, train = np.split(rng.permutation(len(codes)), [n_test])
        for row, classes in enumerate((codes, rng.permutation(codes))):
            # The chord between unit vectors grows with their angle, so it has the same nearest neighbours.
            voters = KNeighborsClassifier(k, algorithm="kd_tree").fit(pos[train], classes[train])
            scores[row, split] = np.mean(voters.predict(pos[test]) == classes[test])
    real, shuffled = scores
    return Classification(float(real.mean()), float(real.std()), float(shuffled.mean()), len(codes), n_splits)


def accuracy_table(
    embeddings: Mapping[str, Embedding], labellings: Mapping[str, Any], *, rng: Seed = None, **options: Any
) -> pd.DataFrame:
    """The accuracy of `node_classification` for each map (rows) and labelling (columns), on the same splits.

    Parameters
    ----------
    embeddings, labellings : dict
        By name.
    rng, **options
        As in `node_classification`.

    Examples
    --------
    >>> g = gb.generate_sd(300, rng=1)
    >>> maps, labellings = {"planted": gb.Embedding.from_coordinates(g)}, {"hub": g.vp.kappa.a > 8}
    >>> gb.evaluate.accuracy_table(maps, labellings, rng=1).shape
    (1, 1)
    """
    if not isinstance(embeddings, Mapping) or not isinstance(labellings, Mapping):
        raise TypeError("embeddings and labellings must be dicts, whose keys name the rows and the columns")
    seed = draw_seed(as_generator(rng))
    accuracies = [
        [node_classification(embedding, labels, rng=seed, **options).accuracy for labels in labellings.values()]
        for embedding in embeddings.values()
    ]
    return pd.DataFrame(accuracies, index=list(embeddings), columns=list(labellings))
