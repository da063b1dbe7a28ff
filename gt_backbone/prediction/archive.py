"""A predictor as a NumPy archive of numbers and one JSON record. Opening it runs no code."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gt_backbone.graphs.arrays import build_graph
from gt_backbone.graphs.names import as_names
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.storage import FORMAT_VERSION
from gt_backbone.io.output import FilePath, atomic_path, require_output

SUFFIX = ".npz"
_OF_A_NETWORK = ("vertices", "own_names", "side_names", "edges", "side", "notes", "is_directed")


def _packed(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON's own types stay. Anything else becomes {its kind: its parts}."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"names": as_names(value).tolist()}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, Network):
        parts = {name: getattr(value, name) for name in _OF_A_NETWORK} | {"total": value.stamp[0]}
    elif isinstance(value, sp.csr_array):
        parts = {"arg1": (value.data, value.indices, value.indptr), "shape": value.shape}
    elif is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
    elif hasattr(value, "_asdict") or isinstance(value, dict):
        parts = value if isinstance(value, dict) else value._asdict()
    elif isinstance(value, list | tuple):
        return [_packed(part, arrays) for part in value]
    else:
        return value.item() if isinstance(value, np.generic) else value
    return {type(value).__name__: {name: _packed(part, arrays) for name, part in parts.items()}}


def _network(total: int, **parts: Any) -> Network:
    """With a graph of its own."""
    bare = Network(build_graph(0, np.empty((0, 2))), stamp=(total, None), **parts)
    return Network(**vars(Network.of_vertices(bare.with_edges(bare.edges))) | parts)


def _unpacked(value: Any, archive: Any, makers: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return tuple(_unpacked(part, archive, makers) for part in value)
    if not isinstance(value, dict):
        return value
    ((kind, parts),) = value.items()
    if kind in ("array", "names"):
        return archive[f"arr_{parts}"] if kind == "array" else np.array(parts, dtype=object)
    return makers[kind](**{name: _unpacked(part, archive, makers) for name, part in parts.items()})


def write_archive(result: Any, path: FilePath) -> None:
    require_output(path, (SUFFIX,))
    arrays: list[np.ndarray] = []
    record = json.dumps({"format": FORMAT_VERSION, "predictor": _packed(result, arrays)})
    with atomic_path(path) as temporary, open(temporary, "wb") as file:
        np.savez_compressed(file, *arrays, record=np.frombuffer(record.encode(), np.uint8))


def read_archive(path: FilePath, kinds: Sequence[type]) -> Any:
    """Only these ``kinds`` of object are built."""
    makers = {kind.__name__: kind for kind in (*kinds, dict, sp.csr_array)} | {"Network": _network}
    try:
        with open(Path(path).expanduser(), "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            record = json.loads(archive["record"].tobytes())
            if record["format"] <= FORMAT_VERSION:
                return _unpacked(record["predictor"], archive, makers)
    except (KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is no saved link predictor, or is damaged ({error})") from None
    raise ValueError(f"{path} is stored in format {record['format']}: upgrade gt_backbone")
