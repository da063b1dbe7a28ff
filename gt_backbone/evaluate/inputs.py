"""Arguments that several measures and figures take."""

from typing import Any

import numpy as np
import pandas as pd

from gt_backbone.graphs.align import align_labels
from gt_backbone.graphs.network import Network


def require_result(result: Any, kind: type) -> None:
    if not isinstance(result, kind):
        article = "an" if kind.__name__[0] in "AEIOU" else "a"
        raise TypeError(f"expected {article} {kind.__name__}, not {type(result).__name__}")


def label_codes(network: Network, labels: Any, side: str | None) -> np.ndarray:
    """Each vertex's label as a number from 0, or -1 where it has none."""
    return pd.factorize(align_labels(network, labels, side))[0]
