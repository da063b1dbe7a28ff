"""Work sent to a real dask cluster: two processes of two threads each, on loopback."""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import contextmanager

import joblib
import numpy as np
import pandas as pd
import pytest

import gt_backbone as gb
from gt_backbone.backbone import chains
from gt_backbone.runtime.workers import run_tasks

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=2, processes=True, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def g():
    return gb.generate_mixture(200, 100, 100, rng=1)


@contextmanager
def on_cluster(client, at_least):
    """Run the body under the dask backend, and check that the workers did the work."""
    client.wait_for_workers(2)
    before = client.cluster.scheduler.n_tasks
    with joblib.parallel_config(backend="dask"):
        yield
    assert client.cluster.scheduler.n_tasks - before >= at_least


def table(g, **options):
    return gb.geometric_backbone(g, test="both", rng=0, **options).to_frame()


@pytest.mark.parametrize("sampler", ["graph-tool", "numba"])
def test_the_filter_gives_the_local_result(client, g, sampler):
    with on_cluster(client, at_least=64):
        remote = table(g, n_surrogates=100, sampler=sampler)
    pd.testing.assert_frame_equal(remote, table(g, n_surrogates=100, sampler=sampler, n_jobs=1), check_exact=True)


def test_several_maps_give_the_local_result(client, g):
    with on_cluster(client, at_least=4):
        remote = gb.embed(g, n_maps=4, rng=1)
    local = gb.embed(g, n_maps=4, rng=1, n_jobs=1)
    pd.testing.assert_frame_equal(remote.to_frame(), local.to_frame(), check_exact=True)
    pd.testing.assert_frame_equal(remote.vectors(), local.vectors(), check_exact=True)


def test_the_projection_gives_the_local_result(client, g):
    with on_cluster(client, at_least=64):
        remote = gb.projection_backbone(g, n_surrogates=100, rng=1).to_frame()
    local = gb.projection_backbone(g, n_surrogates=100, rng=1, n_jobs=1).to_frame()
    pd.testing.assert_frame_equal(remote, local, check_exact=True)
    assert len(local)


def test_the_graph_goes_once_and_summaries_come_back(client, g, monkeypatch):
    sizes = {}

    def measuring(function, shared, tasks, **options):
        sizes["job"] = len(pickle.dumps(shared))
        for result in run_tasks(function, shared, tasks, **options):
            sizes["result"] = len(pickle.dumps(result))
            yield result

    monkeypatch.setattr(chains, "run_tasks", measuring)
    dense = gb.bipartite_graph(np.random.default_rng(0).random((400, 400)) < 0.25)
    stream = client.scheduler_comm
    before = stream.byte_count
    with on_cluster(client, at_least=64):
        table(dense, n_surrogates=64, sampler="numba")
    assert sizes["job"] < stream.byte_count - before < 2 * sizes["job"]
    assert sizes["result"] < sizes["job"] / 2


def test_losing_every_copy_of_the_graph_midway_changes_nothing(client, g, monkeypatch):
    killed = []

    def killing(*args, **options):
        for count, result in enumerate(run_tasks(*args, **options)):
            if count == 2:
                unfinished = [task for task in list(client.cluster.scheduler.tasks.values()) if task.state != "memory"]
                assert unfinished
                killed.extend(pids)
                for pid in pids:
                    os.kill(pid, signal.SIGKILL)
            yield result

    local = table(g, n_surrogates=300, n_jobs=1)
    monkeypatch.setattr(chains, "run_tasks", killing)
    with on_cluster(client, at_least=64):
        pids = list(client.run(os.getpid).values())
        remote = table(g, n_surrogates=300)
    assert len(killed) == 2 and not set(killed) & set(client.run(os.getpid).values())
    pd.testing.assert_frame_equal(remote, local, check_exact=True)


def test_a_workers_error_reaches_the_caller_and_the_cluster_goes_on(client):
    with joblib.parallel_config(backend="dask"):
        with pytest.raises(np.exceptions.AxisError):
            list(run_tasks(np.sum, np.ones(3), [(5,)] * 20, n_jobs=None, prefer="threads"))
        assert list(run_tasks(np.sum, np.ones(3), [(0,)] * 3, n_jobs=None, prefer="threads")) == [3, 3, 3]


ONE_CORE = """
import os, threading
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from gt_backbone.runtime.workers import run_tasks, threads

def where(*_):
    return os.getpid(), threading.get_ident()

with threads(None) as run:
    places = set(run(where, range(8)))
for prefer in ("processes", "threads"):
    places |= set(run_tasks(where, None, [()] * 8, n_jobs=None, prefer=prefer))
print(places == {where()})
"""


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity on this system")
def test_an_affinity_of_one_core_starts_no_worker():
    assert subprocess.check_output([sys.executable, "-c", ONE_CORE], text=True).strip() == "True"


def test_the_residual_test_gives_the_local_result(client):
    def table():
        return gb.residual_backbone(gb.generate_counts(rng=1), weight="weight", rng=1).to_frame()

    with on_cluster(client, at_least=64):
        remote = table()
    pd.testing.assert_frame_equal(remote, table(), rtol=1e-9)
