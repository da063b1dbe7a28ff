"""What a user can ask of a fit."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

from gt_backbone.embedding.origin import STARTS
from gt_backbone.geometry.model import require_beta, require_dim
from gt_backbone.runtime.checks import require_choice, require_count
from gt_backbone.runtime.limits import MAX_MAPS


@dataclass(frozen=True, eq=False)
class FitSettings:
    """The options of `embed` that decide the map."""

    dim: int
    beta: float | None = None
    init: Any = None
    fixed: Any = None
    start: str | None = None
    feature_pull: float | str = "auto"
    calibrate: bool = False
    max_steps: int | None = None
    n_maps: int = 1
    n_steps: int | None = None  # of the whole course, for maps that only serve a score

    def __post_init__(self) -> None:
        require_dim(self.dim)
        if self.beta is not None:
            require_beta(self.beta)
        if self.max_steps is not None:
            require_count("max_steps", self.max_steps, 0)
        require_count("n_maps", self.n_maps, 1, MAX_MAPS)
        pull = self.feature_pull
        if pull != "auto" and not (isinstance(pull, numbers.Real) and 0 <= float(pull) < math.inf):
            raise ValueError(f"feature_pull must be 'auto', or finite and 0 or more, not {pull!r}")
        require_choice("start", self.start, (None, *STARTS))
        if self.start is not None and self.init is not None:
            raise ValueError("start= and init= each give the start: leave one out")
        if self.start == "umap" and self.dim != 2:
            raise ValueError(f"start='umap' needs dim=2, not {self.dim}: start='features' serves any dimension")
        if self.init is None and self.fixed is not None and self.fixed is not False:
            raise ValueError("fixed= needs init= to give the positions that stay")

    def require_features(self, features: Any) -> None:
        if features is None and (self.feature_pull not in ("auto", 0) or self.start in ("features", "umap")):
            raise ValueError(f"{'feature_pull' if self.start in (None, 'links') else 'this start'} needs features")
