"""`compare` and `screen_sets` beside R's energy test."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import discrepant as dc
from benchmarks import real_data
from benchmarks.timing import Row, r_seconds, seconds

TITLE = "compare and screen_sets"
PEER = "energy::eqdist.etest"
N_SETS, TIMED_SETS, SET_SIZE = 5000, 250, 50


def _compare_rows(
    size: int, width: int, targets: tuple[float | None, float | None]
) -> Iterator[Row]:
    data = np.random.default_rng(0).normal(size=(size, width))
    theirs = r_seconds(f"{PEER}(x, c({size // 2}, {size // 2}), R = 999)", x=data)
    job = partial(dc.compare, data, np.arange(size) >= size // 2, n_resamples=999, rng=0)
    shape = f"{size // 2:,} + {size // 2:,} × {width:,}, 999 permutations"
    overall = seconds(partial(job, kinds=False))
    yield Row(f"`compare`, overall p-value, {shape}", overall, PEER, theirs, targets[0])
    yield Row(f"`compare`, with the kinds, {shape}", seconds(job), PEER, theirs, targets[1])


def _set_rows() -> Iterator[Row]:
    frame, labels = real_data.prostate()
    rng = np.random.default_rng(0)
    members = np.array([rng.choice(frame.shape[1], SET_SIZE, replace=False) for _ in range(N_SETS)])
    sets = {f"set {i}": frame.columns[row].tolist() for i, row in enumerate(members)}
    sizes = ", ".join(map(str, np.unique(labels, return_counts=True)[1]))
    loop = f"for (i in seq_len(nrow(sets))) {PEER}(x[, sets[i, ]], c({sizes}), R = 999)"
    by_group = frame.to_numpy()[np.argsort(labels)]
    theirs = r_seconds(loop, x=by_group, sets=members[:TIMED_SETS] + 1) * N_SETS / TIMED_SETS
    peer = f"a loop over {PEER}, 999 permutations, scaled up from {TIMED_SETS} sets"
    for words, n_resamples in ("999 permutations", 999), ("by default", None):
        ours = seconds(partial(dc.screen_sets, frame, labels, sets, n_resamples=n_resamples, rng=0))
        yield Row(
            f"`screen_sets`, prostate, {N_SETS:,} sets of {SET_SIZE}, {words}",
            ours,
            peer,
            theirs,
            20,
        )


def _scaling_rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    data, each = rng.normal(size=(400, 500)), np.arange(400)
    pair = seconds(partial(dc.compare, data[:80], each[:80] % 2, rng=0))
    ours = seconds(partial(dc.compare, data, each % 10, rng=0))
    yield Row("`compare`, 10 groups of 40 × 500", ours, "45 times that of two of them", 45 * pair)
    data, sets = rng.normal(size=(60, 100_000)), dict(enumerate(np.arange(10_000).reshape(-1, 50)))
    narrow, wide = (
        seconds(partial(dc.screen_sets, data[:, :width], each[:60] % 2, sets, rng=0))
        for width in (10_000, 100_000)
    )
    yield Row("`screen_sets`, 60 × 100,000", wide, "ten times that of 60 × 10,000", 10 * narrow)


def rows() -> Iterator[Row]:
    yield from _compare_rows(1000, 2000, targets=(1, 0.5))
    yield from _compare_rows(500, 2000, targets=(1, 0.5))
    yield from _compare_rows(100, 20000, targets=(None, None))
    yield from _compare_rows(2000, 50, targets=(None, None))
    yield from _set_rows()
    yield from _scaling_rows()
