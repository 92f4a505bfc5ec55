import socket
import time
from concurrent.futures import Executor, Future
from functools import partial

import numpy as np
import pytest
from scipy import sparse

from discrepant import InputError, options, screen_marginal
from discrepant.execution import connect, executors, map_tiles
from tests.execution.jobs import (
    Parcel,
    failing_row,
    fatal_row,
    own_process,
    posix_only,
    run_script,
    two_stages,
)


@pytest.fixture(params=["processes", "client"])
def executor(request):
    return request.getfixturevalue(request.param)


def held_jobs(client):
    names = client.run(lambda dask_worker: list(dask_worker.plugins))
    scheduler = client.cluster.scheduler
    holders = [*names.values(), scheduler.plugins, scheduler.worker_plugins, client.list_datasets()]
    return {name for held in holders for name in held if name.startswith("discrepant")}


def test_results_equal_those_of_threads(executor):
    np.testing.assert_array_equal(two_stages(executor=executor), two_stages())


def test_a_tile_s_error_reaches_the_caller(executor):
    with pytest.raises(ZeroDivisionError):
        two_stages(executor=executor, work=failing_row)


def test_dask_is_sent_the_data_once_and_frees_it(client):
    client.wait_for_workers(2)
    parcel = Parcel()
    results = map_tiles(own_process, parcel, range(40), label="Test", executor=client)
    first = next(results)
    assert len(held_jobs(client)) == 1
    assert len({int(result["pid"]) for result in [first, *results]}) == 2
    assert parcel.times_sent == 1
    assert not held_jobs(client)


def test_dask_takes_sparse_data_with_covariates(client):
    data = sparse.random_array((40, 30), density=0.5, rng=0)
    design = {"groups": np.arange(40) % 2, "covariates": np.arange(40.0), "rng": 1}
    assert screen_marginal(data, **design, executor=client).table.equals(
        screen_marginal(data, **design).table
    )


def test_a_process_pool_is_not_sent_the_data_with_each_tile(processes):
    parcel = Parcel()
    assert (
        len(list(map_tiles(own_process, parcel, range(300), label="", executor=processes))) == 300
    )
    assert 1 <= parcel.times_sent <= 15


def test_workers_that_missed_the_first_tiles_get_the_data(monkeypatch):
    memories, rng = [{} for _ in range(5)], np.random.default_rng(0)

    class FiveWorkers(Executor):
        copies = 0

        def submit(self, function, name, job, tile):
            monkeypatch.setattr(executors, "_latest_job", memories[rng.integers(5)])
            self.copies += job is not None
            future = Future()
            future.set_result(function(name, job, tile))
            return future

    pool = FiveWorkers()
    with options(workers=1):
        results = list(map_tiles(max, 0, range(2000), label="Test", executor=pool))
    assert results == list(range(2000))
    assert all(memories)
    assert pool.copies < 50


@posix_only
def test_dask_survives_a_killed_worker(client, tmp_path):
    result = two_stages(executor=client, work=partial(fatal_row, tmp_path / "died"))
    assert (tmp_path / "died").exists()
    np.testing.assert_array_equal(result, two_stages())


def test_workers_that_join_later_get_the_data(client):
    client.wait_for_workers(2)
    results = map_tiles(own_process, None, range(40), label="Test", executor=client)
    old = client.run(own_process, None, None)
    next(results)
    client.restart_workers(list(old))
    assert list(results)[-1]["pid"] not in [result["pid"] for result in old.values()]


@posix_only
def test_dask_frees_the_data_of_a_killed_client(client):
    finished = run_script(
        """
        import os, sys
        from discrepant.execution import connect, map_tiles
        from tests.execution.jobs import own_process
        with connect(sys.argv[1]) as client:
            for _ in map_tiles(own_process, None, range(99), label="Test", executor=client):
                os.kill(os.getpid(), 9)
        """,
        client.scheduler.address,
    )
    assert finished.returncode == -9, finished.stderr
    for _ in range(300):
        if not held_jobs(client):
            return
        time.sleep(0.1)
    pytest.fail("the cluster still holds the data")


def test_no_address_means_no_cluster():
    with connect(None) as executor:
        assert executor is None


def test_an_address_with_no_scheduler_is_explained():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler"), connect(address, timeout=0.2):
            pass
