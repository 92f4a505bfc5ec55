"""Running tiles on a Dask cluster.

The scheduler keeps the data as a published dataset, which each worker fetches with its first tile.
Scattered data would die with its workers, and would draw all tiles to the workers that hold it.
"""

import io
import pickle
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, lru_cache, partial
from time import monotonic
from typing import Any

import cloudpickle
from distributed import Client, SchedulerPlugin, WorkerPlugin, get_client, get_worker

from ..inputs import Study
from .executors import Job, Shipments, Workers, run_tile, shipments


@contextmanager
def cluster_workers(client: Client, job: Job) -> Iterator[Workers]:
    """Offer the job to the cluster's workers, present and future, inside a ``with`` block."""

    def ship(data: Any) -> str:
        key = client, id(data)  # The stack keeps the data alive, so the id stays theirs.
        if key not in sent.names:
            sent.names[key] = sent.stack.enter_context(_published(client, data))
        return sent.names[key]

    def submit(tile: Any, attempt: int) -> Any:
        return client.submit(partial(_run_published, name, tile), key=f"tile-{uuid.uuid4().hex}")

    @lru_cache(maxsize=1)
    def threads_at(second: int) -> int:
        return max(1, sum(client.nthreads().values()))

    with ExitStack() as stack:
        sent = shipments.get() or Shipments(stack, {})
        name = stack.enter_context(_published(client, _PackedJob(job, ship)))
        yield Workers(submit, lambda: threads_at(int(monotonic())), client.cancel)


class _PackedJob:
    """A job pickled without its studies' data, which are shipped apart for stages to share."""

    def __init__(self, job: Job, ship: Callable[[Any], str]) -> None:
        tables = set()

        class Packer(cloudpickle.Pickler):
            def persistent_id(self, part: Any) -> str | None:
                if isinstance(part, Study):
                    tables.add(id(part.data))
                return ship(part) if id(part) in tables else None

        stream = io.BytesIO()
        Packer(stream).dump(job)
        self.pickled = stream.getvalue()

    @cached_property
    def job(self) -> Job:
        class Unpacker(pickle.Unpickler):
            def persistent_load(self, name: str) -> Any:
                return _fetch(name)

        return Unpacker(io.BytesIO(self.pickled)).load()


def _run_published(name: str, tile: Any) -> Any:
    return run_tile(_fetch(name).job, tile, progress=False)


class _Holder(WorkerPlugin):
    """One copy of a dataset for all of a worker's threads, freed along with the plugin."""

    def setup(self, worker: Any) -> None:
        self.lock = threading.Lock()
        self.value = None


def _fetch(name: str) -> Any:
    holder: Any = get_worker().plugins[name]
    with holder.lock:
        if holder.value is None:
            holder.value = get_client().get_dataset(name)
        return holder.value


class _Janitor(SchedulerPlugin):
    """Frees the dataset of a client that was killed before it could do so itself."""

    def __init__(self, dataset: str, owner: str) -> None:
        self.dataset, self.owner = dataset, owner

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.owner:
            scheduler.remove_plugin(self.dataset)
            scheduler.extensions["publish"].datasets.pop(self.dataset, None)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.dataset)


@contextmanager
def _published(client: Client, value: Any) -> Iterator[str]:
    """Give the name under which workers can `_fetch` the value."""
    name = f"discrepant-{uuid.uuid4().hex}"
    try:
        client.register_plugin(_Janitor(name, client.id), name=name)
        # If a worker dies just now, the others and its successor still get the plugin.
        with suppress(OSError):
            client.register_plugin(_Holder(), name=name)
        client.publish_dataset(value, name=name)
        yield name
    finally:
        for release in (
            client.unpublish_dataset,
            client.unregister_worker_plugin,
            client.unregister_scheduler_plugin,
        ):
            # A worker or scheduler that has died has nothing left to free.
            with suppress(OSError, ValueError):
                release(name)
