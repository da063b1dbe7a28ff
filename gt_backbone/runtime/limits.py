"""Limits that refuse a declared size before memory is taken for it."""

import os
import resource
from functools import cache
from pathlib import Path

# Kernels index vertices and both ends of every link with 32-bit integers.
MAX_VERTICES = 200_000_000
MAX_LINKS = 1_000_000_000
MAX_DIM = 16
MAX_MAPS = 256
MAX_NAMES = 200  # in a figure

# What a Graph and our arrays take together, rounded down.
_BYTES_PER_VERTEX = 64
_BYTES_PER_LINK = 64


def _read(path: Path) -> str:
    """A file of the Linux kernel's, or nothing on other systems."""
    try:
        return path.read_text()
    except OSError:
        return ""


@cache
def _control_group_limits(root: Path = Path("/")) -> list[int]:
    """How SLURM and containers limit memory. The limit of any enclosing group applies too."""
    files = []
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers in ("", "memory"):  # versions 2 and 1
            top, group = root / "sys/fs/cgroup" / controllers, Path(name.lstrip("/"))
            file = "memory.limit_in_bytes" if controllers else "memory.max"
            files += [top / folder / file for folder in (group, *group.parents)]
    return [int(text) for text in map(_read, files) if text.strip().isdigit()]


def require_memory(n_bytes: float, what: str) -> None:
    """Refuse work that needs more than the machine has, or than the job's allocation or ``ulimit -v`` allows."""
    page = os.sysconf("SC_PAGE_SIZE")
    limits = [(page * os.sysconf("SC_PHYS_PAGES"), "the machine has")]
    limits += [(limit, "this job or container is allowed") for limit in _control_group_limits()]
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        in_use = page * int(_read(Path("/proc/self/statm")).partition(" ")[0] or 0)
        limits.append((max(address_space - in_use, 0), "ulimit -v leaves"))
    limit, source = min(limits)
    if n_bytes > limit:
        raise MemoryError(f"{what} needs at least {n_bytes / 1e9:,.2f} GB of memory; {source} {limit / 1e9:,.2f} GB")


def require_size(n_vertices: float, n_links: float) -> None:
    """Refuse a network that cannot be indexed or held."""
    if n_vertices > MAX_VERTICES:
        raise ValueError(f"{n_vertices:,.0f} vertices is past the limit of {MAX_VERTICES:,}")
    if n_links > MAX_LINKS:
        raise ValueError(f"{n_links:,.0f} links is past the limit of {MAX_LINKS:,}")
    require_memory(
        n_vertices * _BYTES_PER_VERTEX + n_links * _BYTES_PER_LINK,
        f"a network of {n_vertices:,.0f} vertices and {n_links:,.0f} links",
    )
