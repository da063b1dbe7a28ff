"""How a map came about."""

from dataclasses import dataclass, fields
from typing import Any

STARTS = {"links": "the links", "features": "the features", "umap": "UMAP"}  # each choice, as summaries name it
GIVEN = "the given positions"


@dataclass(frozen=True)
class Origin:
    start: str
    feature_pull: float | None = None  # as it was used; None without features
    fixed: int = 0
    densified: float | None = None
    is_draw: bool = False
    dim_note: str | None = None
    beta_note: str | None = None
    clustering_note: str | None = None

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Origin":
        return cls(**{field.name: settings[field.name] for field in fields(cls) if field.name in settings})

    def notes(self) -> list[str]:
        notes = [f"the features pull with the weight {self.feature_pull:.2g}"] if self.feature_pull else []
        notes += [f"densified: it expects {self.densified:g} times the real degrees"] if self.densified else []
        notes += ["calibrated: the positions are one draw from their spread"] * self.is_draw
        return notes + [note for note in (self.dim_note, self.beta_note, self.clustering_note) if note]
