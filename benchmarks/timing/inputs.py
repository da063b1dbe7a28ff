"""What the timed calls take, each made on first use and outside the timing."""

import inspect
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

import gt_backbone as gb
from timing.shapes import shape


class Inputs:
    """Inputs of about ``links`` links. Files go under ``root``."""

    def __init__(self, links, root, shape_name="geometric"):
        self.links = links
        self.n = links // 5
        self.folder = Path(tempfile.mkdtemp(dir=root))
        self._shape_name = shape_name

    def for_call(self, call):
        """A call names the inputs that it needs by its parameters."""
        return [getattr(self, name) for name in inspect.signature(call).parameters]

    def _csv(self, name, pairs):
        pd.DataFrame(pairs, columns=["source", "target"]).to_csv(self.folder / name, index=False)
        return self.folder / name

    @cached_property
    def two_mode(self):
        return shape(self._shape_name, self.links)

    @cached_property
    def one_mode(self):
        return gb.generate_sd(self.n, mean_degree=10, rng=1)

    @cached_property
    def counts(self):
        return gb.generate_counts(self.links // 100, 50, 50, visits=3 * self.links, rng=1)

    @cached_property
    def dimension(self):
        return gb.infer_dim(self.one_mode, dims=(1, 2), rng=1)

    @cached_property
    def two_mode_pairs(self):
        return np.sort(self.two_mode.get_edges(), axis=1)

    @cached_property
    def one_mode_pairs(self):
        return self.one_mode.get_edges()

    @cached_property
    def two_mode_file(self):
        return self._csv("two_mode.csv", self.two_mode_pairs)

    @cached_property
    def one_mode_file(self):
        return self._csv("one_mode.csv", self.one_mode_pairs)

    @cached_property
    def labels_file(self):
        return self._csv("labels.csv", np.c_[np.arange(self.n), self.labels])

    @cached_property
    def matrix(self):
        return sp.csr_array(gb.incidence_frame(self.two_mode).sparse.to_coo())

    @cached_property
    def planted(self):
        return gb.Embedding.from_coordinates(self.one_mode)

    @cached_property
    def fitted(self):
        return gb.embed(self.one_mode, init=self.planted, beta=self.planted.beta, max_steps=5, rng=1)

    @cached_property
    def labels(self):
        """The octant of each planted position."""
        return (self.planted.values["pos"] > 0) @ [1, 2, 4]

    @cached_property
    def features(self):
        """200 binary columns, each likelier near its own point of the sphere."""
        rng = np.random.default_rng(1)
        nearness = self.planted.values["pos"] @ rng.normal(size=(3, 200))
        return sp.csr_array(rng.normal(nearness) > 2, dtype=float)

    @cached_property
    def backbone(self):
        return gb.geometric_backbone(self.two_mode, n_surrogates=20, sampler="numba", rng=1)

    @cached_property
    def benchmark_backbone(self):
        g = gb.generate_mixture(self.links // 16, self.links // 32, self.links // 32, rng=1)
        return gb.geometric_backbone(g, n_surrogates=100, sampler="numba", rng=1)

    @cached_property
    def mixture(self):
        return gb.fit_mixture(self.benchmark_backbone, rng=1)

    @cached_property
    def stored_backbone(self):
        return self.backbone.store(self.two_mode.copy())

    @cached_property
    def stored_embedding(self):
        return self.planted.store(self.one_mode.copy())

    @cached_property
    def embedding_file(self):
        self.stored_embedding.save(str(self.folder / "map.gt"))
        return self.folder / "map.gt"

    @cached_property
    def mercator_file(self):
        self.planted.to_mercator(self.folder / "map.inf_coord")
        return self.folder / "map.inf_coord"

    @cached_property
    def percolation(self):
        return gb.percolation(self.backbone, n_runs=10, rng=1)

    @cached_property
    def validation(self):
        return gb.evaluate.validation(self.planted, n_surrogates=3, rng=1)

    @cached_property
    def accuracies(self):
        return gb.evaluate.accuracy_table({"planted": self.planted}, {"octant": self.labels}, rng=1)

    @cached_property
    def precisions(self):
        return gb.evaluate.link_prediction_curve(self.planted, scheme="complete", fractions=(0.1, 0.2), rng=1)
