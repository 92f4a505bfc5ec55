"""Running tiles on a Dask cluster.

The job travels as a worker plugin. The scheduler keeps a plugin and gives it to every worker that
joins, whereas scattered data dies with its workers and draws all tiles to those that hold it.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from time import monotonic
from typing import Any

from distributed import Client, SchedulerPlugin, WorkerPlugin, get_worker

from .executors import Job, Workers, run_tile


class _HeldJob(WorkerPlugin):
    def __init__(self, job: Job) -> None:
        self.job = job


class _Janitor(SchedulerPlugin):
    """Frees the data of a client that was killed before it could do so itself."""

    def __init__(self, job_name: str, owner: str) -> None:
        self.job_name, self.owner = job_name, owner

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.owner:
            scheduler.remove_plugin(self.job_name)
            release = scheduler.unregister_worker_plugin
            scheduler.loop.add_callback(release, None, self.job_name)


def _run_held(name: str, tile: Any) -> Any:
    held: Any = get_worker().plugins[name]
    return run_tile(held.job, tile, progress=False)


@contextmanager
def cluster_workers(client: Client, job: Job) -> Iterator[Workers]:
    """Keep the job on all of the cluster's workers, present and future, inside a ``with`` block."""
    name = f"discrepant-{uuid.uuid4().hex}"

    def submit(tile: Any, attempt: int) -> Any:
        return client.submit(partial(_run_held, name, tile), key=f"tile-{uuid.uuid4().hex}")

    @lru_cache(maxsize=1)
    def threads_at(second: int) -> int:
        return max(1, sum(client.nthreads().values()))

    try:
        client.register_plugin(_Janitor(name, client.id), name=name)
        try:
            client.register_plugin(_HeldJob(job), name=name)
        except OSError:  # A worker died as the job was sent; by now the scheduler has dropped it.
            client.register_plugin(_HeldJob(job), name=name)
        yield Workers(submit, lambda: threads_at(int(monotonic())), client.cancel)
    finally:
        # A worker or scheduler that has died has nothing left to free.
        for unregister in (client.unregister_worker_plugin, client.unregister_scheduler_plugin):
            with suppress(OSError, ValueError):
                unregister(name)
