"""Running tiles on a Dask cluster.

The scheduler keeps the job as a published dataset, which each worker fetches with its first tile.
Scattered data would die with its workers, and would draw all tiles to the workers that hold it.
"""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from time import monotonic
from typing import Any

from distributed import Client, SchedulerPlugin, WorkerPlugin, get_client, get_worker

from .executors import Job, Workers, run_tile


class _JobHolder(WorkerPlugin):
    """One copy of the job for all of a worker's threads, freed along with the plugin."""

    def setup(self, worker: Any) -> None:
        self.lock = threading.Lock()
        self.job: Job | None = None

    def fetch(self, name: str) -> Job:
        with self.lock:
            self.job = self.job or get_client().get_dataset(name)
            return self.job


class _Janitor(SchedulerPlugin):
    """Frees the data of a client that was killed before it could do so itself."""

    def __init__(self, job_name: str, owner: str) -> None:
        self.job_name, self.owner = job_name, owner

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.owner:
            scheduler.remove_plugin(self.job_name)
            scheduler.extensions["publish"].datasets.pop(self.job_name, None)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.job_name)


def _run_held(name: str, tile: Any) -> Any:
    holder: Any = get_worker().plugins[name]
    return run_tile(holder.fetch(name), tile, progress=False)


@contextmanager
def cluster_workers(client: Client, job: Job) -> Iterator[Workers]:
    """Offer the job to the cluster's workers, present and future, inside a ``with`` block."""
    name = f"discrepant-{uuid.uuid4().hex}"

    def submit(tile: Any, attempt: int) -> Any:
        return client.submit(partial(_run_held, name, tile), key=f"tile-{uuid.uuid4().hex}")

    @lru_cache(maxsize=1)
    def threads_at(second: int) -> int:
        return max(1, sum(client.nthreads().values()))

    try:
        client.register_plugin(_Janitor(name, client.id), name=name)
        # If a worker dies just now, the others and its successor still get the plugin.
        with suppress(OSError):
            client.register_plugin(_JobHolder(), name=name)
        client.publish_dataset(job, name=name)
        yield Workers(submit, lambda: threads_at(int(monotonic())), client.cancel)
    finally:
        for release in (
            client.unpublish_dataset,
            client.unregister_worker_plugin,
            client.unregister_scheduler_plugin,
        ):
            # A worker or scheduler that has died has nothing left to free.
            with suppress(OSError, ValueError):
                release(name)
