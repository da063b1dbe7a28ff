"""How kernels are compiled and cached, so that a seed gives one result whatever the cache holds."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import Cache

_njit: Any = numba.njit
# Casts for compiled code. An unsigned index saves the test for a negative one; the sum of both kinds is a float.
signed: Any = np.int64
unsigned: Any = np.uint64
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (gt_backbone\.[\w.]+) import", re.MULTILINE)
_DIGITS = 16  # of a digest
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _remove_stale(folder: str, function: Any) -> None:
    """The caches of this kernel that another source wrote."""
    own = f"{function.modname.rpartition('.')[2]}.{function.qualname}"
    for path in Path(folder).glob(f"{own[:-_DIGITS]}{'[0-9a-f]' * _DIGITS}-*.nb[ci]"):
        if not path.name.startswith(own):
            path.unlink()


def _tidy_and_safe(save: Callable[..., None]) -> Callable[..., None]:
    def save_if_possible(cache: Cache, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            save(cache, signature, compiled)
            if getattr(getattr(compiled, "fndesc", None), "modname", "").startswith("gt_backbone."):
                _remove_stale(cache.cache_path, compiled.fndesc)

    return save_if_possible


# A full disk must not stop a computation that has just compiled. numba has no option for that, and the kernels of
# UMAP and pynndescent need it as ours do.
if hasattr(Cache, "save_overload"):
    Cache.save_overload = _tidy_and_safe(Cache.save_overload)  # type: ignore[method-assign]


@cache
def _source_digest(module: str) -> str:
    """Of a module and all of ours that it imports, since their functions and constants are compiled into it."""
    source = _ROOT.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    imported = "".join(_source_digest(name.decode()) for name in _IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:_DIGITS]


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that Python calls, on first use, cached on disk.

    Kernels are serial and release the GIL. Python threads run them side by side, which needs none of
    numba's threading layers: each of those breaks under fork or under calls from two threads.
    """
    if function is None:
        return lambda late: kernel(late, **options)
    options = _OPTIONS | {"nogil": True} | options
    try:
        # numba names the cache after the function, and watches only the function's own file.
        function.__qualname__ += f"_{_source_digest(function.__module__)}"
        return _njit(cache=True, **options)(function)
    except (RuntimeError, OSError):  # nowhere to write, or no source to tell stale code by
        return _njit(**options)(function)


def subroutine(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that only kernels call, into each of them.

    A real call would reach one copy after compiling and another, which rounds differently, after loading the cache.
    """
    if function is None:
        return lambda late: subroutine(late, **options)
    return _njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS | options)(function)
