"""Tables of numbers in any container, as one dense or one sparse form."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gt_backbone.graphs.names import as_names


def as_matrix(data: Any) -> Any:
    """A matrix or DataFrame as a float ``coo_array`` if it is sparse, otherwise as a 2-D array of its own numbers."""
    try:
        if isinstance(data, pd.DataFrame):
            if any(isinstance(dtype, pd.SparseDtype) for dtype in data.dtypes):
                return _sparse_frame_matrix(data)
            is_plain = (
                len(set(data.dtypes)) == 1
                and isinstance(data.dtypes.iloc[0], np.dtype)
                and data.dtypes.iloc[0].kind in "biuf"
            )
            data = data.to_numpy() if is_plain else data.to_numpy(dtype=float, na_value=np.nan)
        matrix = sp.coo_array(data, dtype=float) if sp.issparse(data) else np.asarray(data)
        if matrix.dtype.kind not in "biuf" or matrix.dtype == np.float16:
            matrix = matrix.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"a matrix must hold numbers only, with any names in the index: {error}") from None
    if matrix.ndim != 2:
        raise ValueError(f"a matrix must have two dimensions, not shape {matrix.shape}")
    return matrix


def _sparse_frame_matrix(frame: pd.DataFrame) -> sp.coo_array:
    # DataFrame.sparse.to_coo takes no dense column, and ignores a fill value other than 0.
    rows, values = [], []
    for _, column in frame.items():
        array = column.array
        if isinstance(array, pd.arrays.SparseArray) and (pd.isna(array.fill_value) or array.fill_value == 0):
            rows.append(array.sp_index.to_int_index().indices)
            values.append(array.sp_values.astype(float))
        else:
            dense = np.asarray(column, dtype=float)
            rows.append(np.flatnonzero(dense))
            values.append(dense[rows[-1]])
    columns = np.repeat(np.arange(frame.shape[1]), [len(part) for part in rows])
    return sp.coo_array((np.concatenate(values), (np.concatenate(rows), columns)), shape=frame.shape)


def as_frame(matrix: Any, index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    """A sparse matrix as a sparse DataFrame whose absent cells are 0."""
    frame = pd.DataFrame.sparse.from_spmatrix(sp.csc_matrix(matrix), index=index, columns=columns)
    if matrix.dtype.kind == "f":  # pandas 3 would show NaN
        for _, column in frame.items():
            column.array.fill_value = 0.0
    return frame


def frame_of_lists(lists: Mapping[Any, Any], layout: str | None = None) -> pd.DataFrame:
    """``{vertex: [features]}`` as a table. Lists of one length that could not be sets of ids are rows of values."""
    if not isinstance(lists, Mapping) or not all(
        isinstance(one, Collection) and not isinstance(one, str | Mapping) for one in lists.values()
    ):
        raise ValueError("features in a dict or in JSON must be {vertex: [features]}, with a list for each vertex")
    index, lengths = pd.Index(list(lists), dtype=object, name="name"), [len(one) for one in lists.values()]
    entries = pd.Series([entry for one in lists.values() for entry in one])
    if layout is None and len(set(lengths)) == 1 and entries.dtype.kind in "biuf":
        if (
            entries.dtype.kind in "iu"
            and entries.min() >= 0
            and all(len(set(one)) == len(one) for one in lists.values())
        ):
            raise ValueError(
                "the lists have one length, so they could hold values or the ids of features: "
                "give them to load_features with layout='matrix' or layout='lists'"
            )
        layout = "matrix"
    if layout == "matrix":
        return pd.DataFrame(np.array(list(lists.values()), dtype=float), index)
    codes, ids = pd.factorize(entries, sort=entries.dtype.kind in "iu")
    rows = np.repeat(np.arange(len(index)), lengths)
    present = sp.csc_array((np.ones(len(codes), bool), (rows, codes)), shape=(len(index), len(ids)))
    return as_frame(present.astype(float), index, as_names(ids))
