"""MAC₂ and the MAC test, beside the direct count."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import discrepant as dc
from benchmarks.direct_mac import mac
from benchmarks.timing import Row, seconds

TITLE = "Pairs of features and the MAC test"
DIRECT = "direct count, compiled"
# Rows, and enough features to take a second or a few.
SCREENS = ((100, 1024), (200, 512), (400, 384), (870, 192))


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    data, groups = rng.normal(size=(100, 2000)), np.arange(100) % 2
    scores = partial(dc.mac_pair_scores, data, groups)
    with dc.options(workers=1):
        dc.screen_pairwise(data[:, :3], groups, rng=0)
        yield from _scores(rng)
        yield from _tests(rng)
        alone = seconds(scores, warm_up=False)
        screen = seconds(partial(dc.screen_pairwise, data, groups, rng=0), warm_up=False)
    yield Row(
        "`screen_pairwise`, 2 million pairs, 100 rows", screen, "its scores alone", alone, 0.5
    )
    with dc.options(workers=2):
        shared = seconds(scores, warm_up=False)
    yield Row("`mac_pair_scores`, 2 million pairs, two threads", shared, "one thread", alone, 1.8)


def _scores(rng: np.random.Generator) -> Iterator[Row]:
    cases = [(f"{size} rows", rng.normal(size=(size, width))) for size, width in SCREENS]
    cases.append(("200 rows of genotypes", rng.binomial(2, 0.3, (200, 1024)).astype(float)))
    for name, data in cases:
        groups, count = np.arange(len(data)) % 2, data.shape[1] * (data.shape[1] - 1) // 2
        dc.mac_pair_scores(data[:, :70], groups)  # Compiles, far sooner than a whole call would.
        ours = seconds(partial(dc.mac_pair_scores, data, groups), warm_up=False) / count
        direct = seconds(partial(mac, data[::2, :2], data[1::2, :2]))
        yield Row(f"MAC₂ for each of {count:,} pairs, {name}", ours, DIRECT, direct)


def _tests(rng: np.random.Generator) -> Iterator[Row]:
    for width in (3, 5):
        x, y = rng.normal(size=(180, width)), rng.normal(size=(160, width))
        ours = seconds(partial(dc.mac_test, x, y, n_resamples=999, rng=0))
        job = f"`mac_test`, 999 permutations, 340 × {width}"
        yield Row(job, ours, f"{DIRECT} (1,000 × one call)", 1000 * seconds(partial(mac, x, y)))
