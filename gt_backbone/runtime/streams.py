"""Random numbers inside kernels."""

import numpy as np

from gt_backbone.runtime.kernels import subroutine

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@subroutine
def scramble(counter: np.uint64) -> np.uint64:
    """64 random bits. Stepping the counter by `GOLDEN` gives the SplitMix64 stream."""
    bits = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@subroutine
def stream(seed: int, index: int) -> np.uint64:
    """The first counter of a seed's ``index``-th stream, so that results do not depend on who runs it."""
    return scramble(np.uint64(seed) + GOLDEN * np.uint64(index + 1))


@subroutine
def uniform(counter: np.uint64) -> float:
    """A number strictly between 0 and 1."""
    return (np.int64(scramble(counter) >> np.uint64(12)) + 0.5) * 2.0**-52
