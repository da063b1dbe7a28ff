"""Checks of arguments, made before any long work."""

import numbers
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any


def require_count(name: str, value: Any, minimum: int = 1, maximum: int | None = None) -> int:
    """Return ``value`` as an int, if it is a whole number in range."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or value < minimum or (maximum is not None and value > maximum):
        bounds = f"of {minimum} or more" if maximum is None else f"from {minimum} to {maximum:,}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}")
    return int(value)


def require_fraction(name: str, value: Any) -> float:
    """Return ``value`` as a float, if it lies strictly between 0 and 1."""
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, not {value!r}")
    return float(value)


def require_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def examples(items: Iterable[Any], count: int = 3) -> str:
    """The first few items, for a message."""
    shown = [repr(str(item)[:60]) for item in islice(items, count + 1)]
    return ", ".join(shown[:count] + ["..."] * (len(shown) > count))
