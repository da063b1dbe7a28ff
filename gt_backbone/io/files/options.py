"""What a user can say about a file."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from gt_backbone.io.tables import LAYOUTS, Column
from gt_backbone.runtime.checks import require_choice


@dataclass(frozen=True)
class Options:
    """The keywords of `load_bipartite`. None leaves the matter to the file."""

    columns: Sequence[Column] | None = None
    weight: Column | bool | None = None
    min_weight: float | None = None
    header: bool | None = None
    row_names: bool | None = None
    layout: str | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    comments: bool | None = None
    totals: bool | None = None
    na_as_zero: bool | None = None
    side: str | None = None
    side_names: Sequence[str] | None = None
    names: str | None = None

    def __post_init__(self) -> None:
        require_choice("layout", self.layout, LAYOUTS)
        for name in ("header", "row_names", "comments", "totals", "na_as_zero"):
            value = getattr(self, name)
            # pandas users will try header=0, which there means that there is one.
            if value is not None and not isinstance(value, bool):
                raise ValueError(f"{name} must be True, False or None, not {value!r}")

    def refuse(self, source: str, *names: str) -> None:
        """Fail on an option that would have no effect."""
        for name in names:
            if getattr(self, name) is not None:
                raise ValueError(f"{name}= does not apply to {source}")

    def allow_only(self, source: str, *names: str) -> None:
        self.refuse(source, *(field.name for field in fields(self) if field.name not in names))
