"""The places where tiles run, each behind the same small interface."""

import sys
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

from ..inputs import InputError
from .blas import one_blas_thread
from .settings import options, worker_count

Job = Callable[[Any], Any]


class Missed:
    """The answer of a worker that has not been sent the job."""


def _cancel_each(futures: list[Any]) -> None:
    for future in futures:
        future.cancel()


class Workers(NamedTuple):
    """Workers that hold a job and its data.

    ``submit(tile, attempt)`` gives a future. If its result is `Missed`, the tile is submitted
    again. ``size()`` is how many tiles run at once. ``run_here(tile)`` is given if the calling
    thread is one of the workers.
    """

    submit: Callable[[Any, int], Any]
    size: Callable[[], int]
    cancel: Callable[[list[Any]], None] = _cancel_each
    run_here: Job | None = None


def open_workers(executor: Any, job: Job, n_threads: int) -> AbstractContextManager[Workers]:
    """Hand the job to the user's executor, or else to threads that last as long as it does."""
    if executor is None:
        return _own_threads(job, n_threads)
    if isinstance(executor, ThreadPoolExecutor):
        return nullcontext(_threads(executor, job))
    if isinstance(executor, Executor):
        return nullcontext(_processes(executor, job))
    if "distributed" in sys.modules and isinstance(executor, sys.modules["distributed"].Client):
        from .cluster import cluster_workers

        return cluster_workers(executor, job)
    raise InputError(
        "`executor=` must be a concurrent.futures.Executor or a Dask Client, "
        f"not {type(executor).__name__}."
    )


def run_tile(job: Job, tile: Any, progress: bool | None = None) -> Any:
    """Run a tile on one core, since its neighbours have the others."""
    with options(workers=1, progress=progress), one_blas_thread():
        return job(tile)


def _size(executor: Executor) -> int:
    """Executors publish no size; the standard ones and loky's keep it under this name."""
    return getattr(executor, "_max_workers", None) or worker_count()


def _threads(executor: Executor, job: Job) -> Workers:
    def submit(tile: Any, attempt: int) -> Any:
        return executor.submit(copy_context().run, run_tile, job, tile)

    return Workers(submit, lambda: _size(executor))


@contextmanager
def _own_threads(job: Job, n_threads: int) -> Iterator[Workers]:
    """A pool kept between calls would hang in a forked child, as under R's ``mclapply``."""
    executor, is_interrupted = ThreadPoolExecutor(n_threads - 1, "discrepant"), False
    try:
        submit = _threads(executor, job).submit
        yield Workers(submit, lambda: n_threads, run_here=partial(run_tile, job))
    except KeyboardInterrupt:
        is_interrupted = True
        raise
    finally:
        executor.shutdown(wait=not is_interrupted, cancel_futures=True)


_latest_job: dict[str, Job] = {}


def _run_remembered(name: str, job: Job | None, tile: Any) -> Any:
    """In a worker process, run a tile of the job given now or earlier."""
    if job is not None:
        _latest_job.clear()
        _latest_job[name] = job
    job = job or _latest_job.get(name)
    return Missed if job is None else run_tile(job, tile, progress=False)


def _processes(executor: Executor, job: Job) -> Workers:
    """No worker can be addressed, so the job goes with the first tiles and any that miss twice."""
    name, size = uuid.uuid4().hex, _size(executor)
    copies = iter([job] * size)

    def submit(tile: Any, attempt: int) -> Any:
        copy = job if attempt >= 2 else next(copies, None)
        return executor.submit(_run_remembered, name, copy, tile)

    return Workers(submit, lambda: size)


class Shipments(NamedTuple):
    """The names of the data that are on a cluster, and the stack that will free them."""

    stack: ExitStack
    names: dict[Any, str]


shipments: ContextVar[Shipments | None] = ContextVar("shipments", default=None)


@contextmanager
def sending_data_once() -> Iterator[None]:
    """Keep a study's data on a Dask cluster from stage to stage. This also decorates a screen."""
    with ExitStack() as stack:
        stack.callback(shipments.reset, shipments.set(shipments.get() or Shipments(stack, {})))
        yield


@contextmanager
def connect(address: str | None, timeout: float = 10) -> Iterator[Any]:
    """Give a client of the Dask scheduler at this address, or None for no address."""
    if address is None:
        yield None
        return
    if find_spec("distributed") is None:
        raise InputError('A cluster needs Dask. Install it: pip install "dask[distributed]"')
    from distributed import Client

    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Give the address that the scheduler "
            "printed when it started, in the form tcp://HOST:PORT."
        ) from error
    with client:
        yield client
