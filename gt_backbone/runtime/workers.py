"""Workers: threads for kernels, and joblib for tasks that may go to other processes or a cluster."""

import numbers
import pickle
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def require_jobs(n_jobs: int | None) -> int:
    """``n_jobs`` as joblib takes it. None is -1: every core that the process may use."""
    if n_jobs is None:
        return -1
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a whole number other than 0, or None for all cores, not {n_jobs!r}")
    return int(n_jobs)


def thread_count(n_jobs: int | None) -> int:
    n_jobs, cores = require_jobs(n_jobs), joblib.cpu_count()
    return max(1, min(n_jobs, cores) if n_jobs > 0 else cores + 1 + n_jobs)


@contextmanager
def threads(n_jobs: int | None) -> Iterator[Mapper]:
    """An ordered ``map`` over this machine's cores, for kernels that share memory.

    joblib polls for results every 10 ms, which is longer than a whole step of a small embedding.
    """
    count = thread_count(n_jobs)
    if count <= 1:
        yield map
        return
    pool = ThreadPoolExecutor(count)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (it may bring a BLAS of its own)

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """For work that our own threads share. BLAS's would round differently for each number of them, and spin."""
    return _libraries().limit(limits=1, user_api="blas")


def run_tasks(
    function: Callable[..., Any],
    shared: Any,
    tasks: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None,
    prefer: str,
    is_small: bool = False,
) -> Generator[Any, None, None]:
    """Yield ``function(shared, *task)`` in task order, on the joblib backend that the user has configured.

    Small work stays in this process, unless the user has chosen a backend.
    """
    backend, configured_jobs = joblib.parallel.get_active_backend()
    n_jobs = require_jobs(configured_jobs if n_jobs is None else n_jobs)
    is_default = isinstance(backend, joblib.parallel.BACKENDS["loky"])
    if is_small and is_default:
        n_jobs = 1
    # With a single core, even a cluster's, joblib runs the tasks here.
    is_remote = type(backend).__name__ == "DaskDistributedBackend" and backend.effective_n_jobs(n_jobs) > 1
    parallel = joblib.Parallel(
        n_jobs,
        # The multiprocessing backend yields no result until all are done, and graph-tool can hang in its forks.
        backend=None if backend.supports_return_generator else "loky",
        prefer=prefer if is_default else None,
        return_as="generator",
        batch_size=1,
        pre_dispatch="all" if is_remote else "2 * n_jobs",  # workers that join later find work
        max_nbytes=None,  # memory maps would be read-only, for which numba compiles every kernel again
    )
    with _on_cluster(backend.client, shared) if is_remote else nullcontext(shared) as sent:
        yield from parallel(joblib.delayed(function)(sent, *task) for task in tasks)


@contextmanager
def _on_cluster(client: Any, shared: Any) -> Iterator[Any]:
    """A dask future of ``shared``, sent once.

    Scattered data dies with the worker that holds it. A task's arguments stay with the scheduler, which runs it again.
    """
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):  # it advises scattering
        future = client.submit(pickle.loads, pickle.dumps(shared, pickle.HIGHEST_PROTOCOL), pure=False)
    try:
        yield future
    finally:
        future.cancel()  # and with it every task that has not started, which joblib would leave to run
