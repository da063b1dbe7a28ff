"""What a user can ask of a fit."""

import math
from dataclasses import dataclass
from typing import Any

from gt_backbone.geometry.model import require_beta, require_dim
from gt_backbone.runtime.checks import require_count


@dataclass(frozen=True, eq=False)
class FitSettings:
    """The options of `embed` that decide the map."""

    dim: int
    beta: float | None = None
    init: Any = None
    fixed: Any = None
    feature_pull: float = 0
    calibrate: bool = False
    max_steps: int | None = None
    effort: float = 1  # scales the number of steps; below 1 for maps that only serve a score

    def __post_init__(self) -> None:
        require_dim(self.dim)
        if self.beta is not None:
            require_beta(self.beta)
        if self.max_steps is not None:
            require_count("max_steps", self.max_steps, 0)
        if not 0 <= self.feature_pull < math.inf:
            raise ValueError(f"feature_pull must be finite and 0 or more, not {self.feature_pull!r}")
