"""The real screens give the same table wherever they run and however they are stopped."""

import pickle
from functools import cache
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import discrepant as dc
from discrepant.execution import checkpoints
from tests.execution.jobs import SCREENS, die_once, posix_only, run_screen, run_script

pytestmark = pytest.mark.parametrize("screen", SCREENS)


@cache
def on_one_thread(screen):
    with dc.options(workers=1):
        return run_screen(screen)


def assert_same(result, expected):
    assert expected.table["selected"].any()
    pd.testing.assert_frame_equal(result.table, expected.table, check_exact=True)


def test_two_threads(screen):
    with dc.options(workers=2):
        assert_same(run_screen(screen), on_one_thread(screen))


def test_a_process_pool(screen, processes):
    assert_same(run_screen(screen, executor=processes), on_one_thread(screen))


def test_dask_with_the_data_sent_once(screen, client, monkeypatch):
    publish = Mock(wraps=client.publish_dataset)
    monkeypatch.setattr(client, "publish_dataset", publish)
    assert_same(run_screen(screen, executor=client), on_one_thread(screen))
    sent = [pickle.dumps(call.args[0]) for call in publish.call_args_list]
    first_value = np.random.default_rng(5).normal(size=1).tobytes()
    assert sum(first_value in parcel for parcel in sent) == 1
    assert not client.list_datasets()


@posix_only
def test_dask_with_a_worker_killed_midway(screen, client, monkeypatch, tmp_path):
    submit, n_submitted = client.submit, iter(range(10**9))
    marker = tmp_path / "died"

    def submit_with_a_fatal_second_tile(task, **keywords):
        if next(n_submitted) == 1:
            return submit(lambda: die_once(marker) or task(), **keywords)
        return submit(task, **keywords)

    monkeypatch.setattr(client, "submit", submit_with_a_fatal_second_tile)
    assert_same(run_screen(screen, executor=client), on_one_thread(screen))
    assert marker.exists()


@posix_only
def test_killed_with_no_seed_and_resumed_on_more_threads(screen, monkeypatch, tmp_path):
    path = tmp_path / "checkpoint"
    killed = run_script(
        """
        import os, sys
        from discrepant import options
        from discrepant.execution import Checkpoint
        from tests.execution.jobs import run_screen
        save = Checkpoint.save
        Checkpoint.save = lambda *arguments: save(*arguments) or os.kill(os.getpid(), 9)
        with options(workers=1):
            run_screen(sys.argv[1], checkpoint=sys.argv[2], rng=None)
        """,
        screen,
        path,
    )
    assert killed.returncode == -9, killed.stderr
    saved = path.read_bytes()
    with dc.options(workers=3):
        resumed = run_screen(screen, checkpoint=path, rng=None)
    assert path.read_bytes().startswith(saved)
    assert path.stat().st_size > len(saved)
    assert_same(resumed, run_screen(screen, rng=resumed.seed))

    monkeypatch.setattr(checkpoints.Checkpoint, "save", lambda *_: pytest.fail("computed again"))
    assert_same(run_screen(screen, checkpoint=path, rng=None), resumed)
    for change in ({"rng": resumed.seed + 1}, {"strata": np.arange(60) % 3}, {"fdr": 0.2}):
        with pytest.raises(dc.InputError, match=r"The checkpoint .* is for"):
            run_screen(screen, checkpoint=path, **{"rng": None} | change)
