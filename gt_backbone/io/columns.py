"""Which columns of an edge list hold the names, and which the weights."""

import re
from enum import Enum, auto

import numpy as np
import pandas as pd

from gt_backbone.io.numerals import as_numbers, holds_numbers
from gt_backbone.io.options import Column, Options
from gt_backbone.io.titles import ASIDES, COUNTS, PLACES, declared_pair, ends_in, names_vertices
from gt_backbone.runtime.checks import examples

SAMPLE_ROWS = 200  # looked at to tell a separator, a layout or what a column holds

_DATE = re.compile(r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?:\d\d)([ T:].*)?")


class Kind(Enum):
    NAMES = auto()
    COUNTS = auto()  # by its title
    NUMBERS = auto()  # counts, or ids
    ASIDE = auto()  # dates, remarks or nothing


def _sample(frame: pd.DataFrame, position: int) -> pd.Series:
    cells = frame.iloc[:, position].dropna()
    return cells.iloc[:: 1 + len(cells) // SAMPLE_ROWS]


def _kind(frame: pd.DataFrame, position: int) -> Kind:
    title, cells = frame.columns[position], _sample(frame, position)
    if cells.empty or ends_in(title, ASIDES) or all(_DATE.fullmatch(str(cell)) for cell in cells):
        return Kind.ASIDE
    if not holds_numbers(cells) or names_vertices(title):
        return Kind.NAMES
    if ends_in(title, COUNTS):
        return Kind.COUNTS
    numbers = as_numbers(cells)
    if position > 1 and (((numbers >= 1900) & (numbers <= 2100)) | (numbers >= 1e8)).all():  # years or time stamps
        return Kind.ASIDE
    return Kind.NAMES if _is_row_number(frame, position) else Kind.NUMBERS


def _is_row_number(frame: pd.DataFrame, position: int) -> bool:
    return len(frame) > 4 and bool((np.diff(as_numbers(frame.iloc[:SAMPLE_ROWS, position])) == 1).all())


def find_column(frame: pd.DataFrame, column: Column) -> int:
    """The position of a column given by name, in any letter case, or by position from 0."""
    labels = [str(label) for label in frame.columns]
    if isinstance(column, str):
        for spell in (str, str.casefold):
            found = [i for i, label in enumerate(labels) if spell(label) == spell(column.strip())]
            if len(found) > 1:
                raise ValueError(f"{len(found)} columns are named {column!r}: give its position instead")
            if found:
                return found[0]
    if str(column).isdecimal() and int(column) < len(labels):
        return int(column)
    raise ValueError(f"there is no column {column!r}; the columns are {examples(labels, 8)}")


def find_pair(frame: pd.DataFrame, options: Options) -> list[int]:
    """The positions of the two columns of names: as given, as declared, or the first two if no others could be."""
    if frame.shape[1] < 2:
        raise ValueError(f"an edge list needs two columns, not {frame.shape[1]}")
    if (columns := options.columns) is not None:
        if isinstance(columns, str) or len(columns) != 2:
            raise ValueError(f"columns= takes two columns, by name or by position from 0, not {columns!r}")
        pair = [find_column(frame, column) for column in columns]
        if pair[0] == pair[1]:
            raise ValueError("columns= names the same column twice")
        return pair
    if declared := declared_pair(frame.columns):
        return declared
    taken = [
        find_column(frame, column)
        for column in (options.weight, options.strata)
        if column is not None and column is not False
    ]
    free = [position for position in range(frame.shape[1]) if position not in taken]
    if len(free) < 2:
        raise ValueError("weight= and strata= must leave two columns of names")
    if _others_could_be_names(frame.iloc[:, free], trusts_order=options.layout == "edges"):
        raise ValueError(columns_question(frame))
    return free[:2]


def _others_could_be_names(frame: pd.DataFrame, trusts_order: bool) -> bool:
    kinds = [_kind(frame, position) for position in range(frame.shape[1])]
    first, rest = kinds[:2], kinds[2:]
    if Kind.COUNTS in first or Kind.NAMES in rest:
        return True
    if Kind.NUMBERS not in rest or trusts_order:
        return False
    if rest.count(Kind.NUMBERS) + (Kind.COUNTS in rest) > 1:
        return True
    # One column of numbers is left, which is the count if the first two are surely the names.
    if any(isinstance(title, str) for title in frame.columns):
        if first != [Kind.NAMES] * 2 or any(
            ends_in(title, PLACES) or _is_row_number(frame, i) for i, title in enumerate(frame.columns[:2])
        ):
            return True
        # A table of counts has one row for each pair.
        return not all(map(names_vertices, frame.columns[:2])) and frame.iloc[:100_000, :2].duplicated().any()
    has_fractions = any((as_numbers(_sample(frame, i)) % 1 > 0).any() for i in (0, 1))
    return has_fractions or frame.iloc[:, 2 + rest.index(Kind.NUMBERS)].hasnans


def columns_question(frame: pd.DataFrame, wanted: str = "the names") -> str:
    """The columns with a sample each. Two are proposed only if their titles leave no doubt."""
    titles = list(frame.columns)
    listed = [f"{title!r} ({examples(_sample(frame, i)[:1]) or 'empty'})" for i, title in enumerate(titles[:20])]
    likely = [title for i, title in enumerate(titles) if names_vertices(title) and not _is_row_number(frame, i)]
    likely = [title for title in likely if len(likely) == 2 or not ends_in(title, PLACES)]
    texts = sum(_kind(frame, i) is Kind.NAMES and not ends_in(title, ("id", *PLACES)) for i, title in enumerate(titles))
    is_clear = len(likely) == 2 and (texts <= 2 or all(not ends_in(title, ("id", "name", *PLACES)) for title in likely))
    return (
        f"which two columns hold {wanted}? They are {', '.join(listed)}{', ...' * (len(titles) > 20)}. Give "
        + (f"columns={tuple(likely)!r}, or any other two" if is_clear else "columns= with two of them")
        + ", by title or by position from 0"
    )


def find_weights(frame: pd.DataFrame, others: list[int], weight: Column | bool | None) -> int | None:
    """The column asked for; otherwise the one titled as a count, or the only one of numbers."""
    if weight is False:
        return None
    if weight is not None:
        if (chosen := find_column(frame, weight)) not in others:
            raise ValueError(f"weight={weight!r} is a column of names")
        return chosen
    kinds = {position: _kind(frame, position) for position in others}
    counts, numbers = ([i for i in others if kinds[i] is kind] for kind in (Kind.COUNTS, Kind.NUMBERS))
    found = [i for i in counts if str(frame.columns[i]).casefold() == "weight"] or counts or numbers
    with_zeros = [frame.columns[i] for i in found if (as_numbers(frame.iloc[:, i]) == 0).any()]
    if with_zeros:
        raise ValueError(
            f"column {with_zeros[0]!r} holds zeros, so some rows may not be links: weight={with_zeros[0]!r} leaves "
            "those rows out; if they are links too, give weight=False"
        )
    return found[0] if len(found) == 1 else None
