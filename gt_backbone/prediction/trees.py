"""Boosted trees as plain arrays, so that a predictor opens under any version of the library that grew them."""

from typing import Any, NamedTuple

import numpy as np

from gt_backbone.runtime.kernels import kernel

_NODES = 64  # room in each tree
_ROWS_AT_ONCE = 1024


@kernel(_nrt=False)
def _add_leaves(bins: np.ndarray, splits: np.ndarray, values: np.ndarray, at: np.ndarray, total: np.ndarray) -> None:
    """Each split is tried on a whole block of rows, which the processor does 32 at a time and with no branch."""
    for first in range(0, len(total), len(at)):
        size = min(len(at), len(total) - first)
        for tree in range(len(splits)):
            for row in range(size):
                at[row] = 0
            for node in range(_NODES):
                feature, limit, left, right = splits[tree, node]
                own, column = np.uint8(node), bins[feature, first : first + size]
                for row in range(size if left else 0):
                    child = left if column[row] <= limit else right  # for every row: AVX2 has no masked load of bytes
                    at[row] = child if at[row] == own else at[row]
            leaves, sums = values[tree], total[first : first + size]
            for row in range(size):
                sums[row] += leaves[at[row]]


class Trees(NamedTuple):
    """A node has a feature, its highest bin on the left, and two later nodes; a leaf has zeros, and a value."""

    splits: np.ndarray
    values: np.ndarray

    @classmethod
    def empty(cls, count: int) -> "Trees":
        return cls(np.zeros((count, _NODES, 4), np.uint8), np.zeros((count, _NODES)))

    @classmethod
    def grown(cls, bins: np.ndarray, is_link: np.ndarray, weight: np.ndarray, options: dict[str, Any]) -> "Trees":
        """``bins`` has a row of bytes for each feature. One thread grows them: OpenMP's spin on a busy machine."""
        import lightgbm

        options = options | {"objective": "binary", "num_threads": 1, "force_col_wise": True, "verbose": -1}
        options |= {"deterministic": True, "use_missing": False, "enable_bundle": False, "feature_pre_filter": False}
        data = lightgbm.Dataset(bins.T.astype(np.float32), is_link, weight=weight, params=options)
        dumped = lightgbm.train(options, data).dump_model()["tree_info"]
        trees = cls.empty(len(dumped))
        for index, tree in enumerate(dumped):
            nodes = [tree["tree_structure"]]
            for place, node in enumerate(nodes):
                if "leaf_value" in node:
                    trees.values[index, place] = node["leaf_value"]
                else:
                    trees.splits[index, place] = node["split_feature"], node["threshold"], len(nodes), len(nodes) + 1
                    nodes += node["left_child"], node["right_child"]
        return trees

    @classmethod
    def of_format_2(cls, model: Any) -> "Trees":
        """From the HistGradientBoostingClassifier in such a pickle."""
        trees = cls.empty(len(model._predictors))
        for index, (tree,) in enumerate(model._predictors):
            columns = [tree.nodes[name] for name in ("feature_idx", "num_threshold", "left", "right")]
            trees.splits[index, : len(tree.nodes)] = np.column_stack(columns) * (tree.nodes["is_leaf"] == 0)[:, None]
            trees.values[index, : len(tree.nodes)] = tree.nodes["value"]
        trees.values[0] += model._baseline_prediction.item()
        return trees

    @classmethod
    def mean_of(cls, parts: list["Trees"]) -> "Trees":
        splits, values = map(np.concatenate, zip(*parts, strict=True))
        return cls(splits, values / len(parts))

    def logit(self, bins: np.ndarray) -> np.ndarray:
        total = np.zeros(bins.shape[1])
        _add_leaves(np.ascontiguousarray(bins), self.splits, self.values, np.empty(_ROWS_AT_ONCE, np.uint8), total)
        return total
