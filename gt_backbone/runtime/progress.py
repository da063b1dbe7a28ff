"""Progress bars."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def _is_shown(progress: bool | None) -> bool:
    """None shows progress on a terminal or in a notebook."""
    if progress is None:
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return progress


def announce(message: str, progress: bool | None) -> None:
    """A line about work that is starting, wherever a bar would show."""
    if _is_shown(progress):
        tqdm.write(message, file=sys.stderr)


def progress_bar(
    total: int, description: str, unit: str, progress: bool | None, items: Iterable[Any] | None = None
) -> tqdm:
    """A bar with an estimate, after a second."""
    return tqdm(items, total=total, desc=description, unit=unit, disable=not _is_shown(progress), delay=1, leave=False)
