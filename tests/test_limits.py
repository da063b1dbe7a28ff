"""Work that cannot fit is refused with the reason, and work done side by side is the same as alone."""

import json
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp

import gt_backbone as gb
from gt_backbone.graphs.nonlinks import all_partners
from gt_backbone.graphs.reading import read_network
from gt_backbone.runtime import limits

UNDER_ULIMIT = """
import json, resource, sys
import numpy as np, psutil, scipy.sparse as sp
import gt_backbone as gb

small = gb.generate_sd(20_000, rng=1, n_jobs=1)
planted = gb.Embedding.from_coordinates(small)
calls = {
    "generator": lambda: gb.generate_sd(5_000_000, mean_degree=10),
    "dense generator": lambda: gb.generate_bipartite_scm(20_000, 20_000, mean_degree=5000),
    "vertex count": lambda: gb.unipartite_graph([(0, 1)], n=50_000_000),
    "matrix": lambda: gb.bipartite_graph(sp.coo_array((20_000_000, 20_000_000))),
    "declared rows": lambda: gb.load_bipartite(sys.argv[1]),
    "all pairs": lambda: planted.predict_links(10**9),
}
for name in ("load_bipartite", "geometric_backbone"):
    getattr(gb, name)  # loads its libraries
allowed = psutil.Process().memory_info().vms + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (allowed, allowed))
messages = dict.fromkeys(calls, "not refused")
for name, call in calls.items():
    try:
        call()
    except MemoryError as error:
        messages[name] = str(error)
print(json.dumps(messages))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_refusals_under_ulimit_name_the_need_and_the_limit(tmp_path):
    path = tmp_path / "declared.mtx"
    path.write_text("%%MatrixMarket matrix coordinate pattern general\n100000000 5 1\n1 1\n")
    messages = json.loads(subprocess.check_output([sys.executable, "-c", UNDER_ULIMIT, path]))
    assert len(messages) == 6
    assert {name: text for name, text in messages.items() if "GB of memory; ulimit -v leaves" not in text} == {}


@pytest.mark.parametrize(
    "call",
    [
        lambda: gb.generate_sd(2**31),
        lambda: gb.generate_bipartite_sd(10**7, 10**7, mean_degree=1000),
        lambda: gb.bipartite_graph(sp.coo_array((2**31, 2))),
    ],
)
def test_what_cannot_be_indexed_is_refused(call):
    with pytest.raises(ValueError, match=r"limit of|from \d+ to"):
        call()


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/job/step", {"job/memory.max": "1000", "job/step/memory.max": "max"}),
        ("4:cpu:/other\n3:memory:/job/step", {"memory/job/memory.limit_in_bytes": "1000"}),
    ],
)
def test_a_jobs_allocation_is_a_limit(tmp_path, monkeypatch, line, files):
    for name, text in {"proc/self/cgroup": line, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    found = limits._control_group_limits(tmp_path)
    monkeypatch.setattr(limits, "_control_group_limits", lambda: found)
    limits.require_memory(1000, "this")
    with pytest.raises(MemoryError, match="job or container"):
        limits.require_memory(1001, "this")


def test_calls_from_two_threads_on_shared_graphs_are_as_alone():
    one_mode, two_mode = gb.generate_sd(300, rng=1), gb.datasets.languages()
    calls = [
        lambda seed: gb.geometric_backbone(two_mode, n_surrogates=50, rng=seed).values["pvalue"],
        lambda seed: gb.geometric_backbone(two_mode, n_surrogates=50, sampler="numba", rng=seed).values["pvalue"],
        lambda seed: np.array([s.get_edges() for s in gb.cm_surrogates(two_mode, 5, rng=seed)]),
        lambda seed: gb.embed(one_mode, max_steps=30, rng=seed).values["pos"],
        lambda seed: gb.evaluate.topology_labels(one_mode, rng=seed).a.copy(),
        lambda seed: gb.generate_sd(5000, rng=seed).get_edges(),
        lambda seed: gb.generate_mixture(rng=seed).get_edges(),
    ]
    jobs = [(call, seed) for call in calls for seed in (1, 2, 3)]
    alone = [call(seed) for call, seed in jobs]
    with ThreadPoolExecutor(2) as pool:
        for together, expected in zip(pool.map(lambda job: job[0](job[1]), jobs), alone, strict=True):
            np.testing.assert_array_equal(together, expected)


def test_two_jobs_that_fill_one_compile_cache_are_as_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    words = ["-m", "gt_backbone", "filter", "--example", "languages", "--n-surrogates", "100", "--seed", "1", "-o"]

    def job(name):
        subprocess.run([sys.executable, *words, tmp_path / name], check=True, capture_output=True)
        return (tmp_path / name).read_text()

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(job, ["first.csv", "second.csv"]))
    assert together == [job("alone.csv")] * 2


COPYING = """
import numpy as np, gt_backbone as gb
from graph_tool import Graph
g = Graph(np.c_[np.arange(100_000) % 100, 100 + np.arange(100_000) // 100], directed=False)
g.ep.weight = g.new_ep("int", val=2)
gb.unipartite_graph([(0, 1)])
peak = lambda: int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
before, copy = peak(), gb.unipartite_graph(g)
assert copy.ep.weight.a.sum() == 200_000
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_copy_of_a_weighted_graph_takes_under_a_kilobyte_an_edge():
    assert int(subprocess.check_output([sys.executable, "-c", COPYING])) < 100_000


def test_the_open_pairs_of_a_narrow_table_do_not_cost_its_length_squared():
    table = np.random.default_rng(0).random((3000, 4)) < 0.5
    network = read_network(gb.bipartite_graph(table))
    tracemalloc.start()
    pairs = all_partners(network, np.arange(network.n))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    missing = np.argwhere(~table) + np.array([0, 3000])
    assert pairs.tolist() == sorted(np.r_[missing, missing[:, ::-1]].tolist())
    assert peak < 20 * pairs.size * 8
