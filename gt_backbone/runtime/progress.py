"""Progress bars."""

import sys

from tqdm import tqdm


def progress_bar(total: int, description: str, unit: str, progress: bool | None) -> tqdm:
    """A bar with an estimate, after a second. None shows it on a terminal or in a notebook."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(total=total, desc=description, unit=unit, disable=not progress, delay=1, leave=False)
