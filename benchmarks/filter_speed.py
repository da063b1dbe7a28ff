"""The whole filter call, 1000 surrogates, against `plain_filter`, timed in the same run."""

import argparse

import numpy as np
import scipy.sparse as sp
from common import BIPARTITE, bipartite, print_table, timed, two_mode_names
from joblib.externals.loky import get_reusable_executor
from memory import PeakMemory
from plain_filter import c3_of_columns, signal_columns

import gt_backbone as gb

N_SURROGATES = 1000


def row(name, samplers):
    g = bipartite(name)
    incidence = sp.csr_array(gb.incidence_frame(g).sparse.to_coo(), dtype=float).sign()
    # The script also measures the input once; the difference of two runs leaves that out.
    few = max(2, 150_000 // g.num_edges())
    fixed = timed(signal_columns, incidence, 1)[1]
    plain = (timed(signal_columns, incidence, 1 + few)[1] - fixed) / few * N_SURROGATES
    np.testing.assert_allclose(c3_of_columns(incidence), gb.bipartite_clustering(g).fa[g.vp.side.fa > 0], atol=1e-9)
    cells = {"network": name, "plain script, s": plain}
    for sampler in samplers:
        get_reusable_executor().shutdown()  # starting the workers is part of the call
        with PeakMemory() as memory:
            seconds = timed(gb.geometric_backbone, g, n_surrogates=N_SURROGATES, sampler=sampler, rng=1)[1]
        cells |= {
            f"{sampler}, s": seconds,
            f"{sampler}, ratio": plain / seconds,
            f"{sampler}, MB": memory.megabytes,
        }
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samplers", nargs="+", default=["graph-tool", "numba"])
    parser.add_argument("--networks", nargs="+", default=two_mode_names(*list(BIPARTITE)[1:]))
    args = parser.parse_args()
    for sampler in args.samplers:
        gb.geometric_backbone(gb.datasets.southern_women(), sampler=sampler, rng=1)
    table = print_table(row(name, args.samplers) for name in args.networks)
    for sampler in args.samplers:
        print(f"{sampler}: geometric mean {np.exp(np.log(table[f'{sampler}, ratio']).mean()):.1f}x")
