"""Tables of numbers in any container, as one dense or one sparse form."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp


def as_matrix(data: Any) -> Any:
    """A matrix or DataFrame as a float ``coo_array`` if it is sparse, otherwise as a 2-D float array."""
    try:
        if isinstance(data, pd.DataFrame):
            if any(isinstance(dtype, pd.SparseDtype) for dtype in data.dtypes):
                return _sparse_frame_matrix(data)
            data = data.to_numpy(dtype=float, na_value=np.nan)
        matrix = sp.coo_array(data, dtype=float) if sp.issparse(data) else np.asarray(data, dtype=float)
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
