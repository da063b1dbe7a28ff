"""How the two directions of a pair depend on each other in the directed S^D model (Allard, Serrano and Boguna).

The reciprocity nu runs from -1, as seldom together as their probabilities allow, through independence, to 1.
"""

import numbers

import numpy as np


def require_reciprocity(nu: float) -> float:
    if not isinstance(nu, numbers.Real) or not -1 <= float(nu) <= 1:
        raise ValueError(f"reciprocity must be from -1 to 1, not {nu!r}")
    return float(nu)


def both_ways(there: np.ndarray, back: np.ndarray, nu: float) -> np.ndarray:
    extreme = np.minimum(there, back) if nu >= 0 else np.maximum(there + back - 1, 0)
    return (1 - abs(nu)) * there * back + abs(nu) * extreme


def matching_reciprocity(there: np.ndarray, back: np.ndarray, returned: float) -> float:
    """The nu at which this share of the links is returned, from both probabilities of some links."""
    shares = [np.mean(both_ways(there, back, nu) / there) if len(there) else 0 for nu in (-1, 0, 1)]
    return float(np.interp(returned, shares, (-1, 0, 1)))


def coupled(pairs: np.ndarray, there: np.ndarray, back: np.ndarray, nu: float, draws: np.ndarray) -> np.ndarray:
    """The links that one uniform draw for each pair gives."""
    only_there = there - both_ways(there, back, nu)
    return np.r_[pairs[draws < there], pairs[(only_there <= draws) & (draws < only_there + back), ::-1]]
