"""Power by simulating many small studies at once, for when no approximation holds."""

import math

import numpy as np

from ..calibration import permutation_null
from ..execution import TileResult, map_tiles
from ..inputs import Design, Floats, InputError, Labels
from ..twosample.block_sums import check_finite
from ..twosample.weights import unbiased_mmd
from .alternative import Alternative
from .planned_test import PlannedTest
from .simulation import rejections

SEED = 0
MOST_RUNS = 8000
LEAST_RUNS = 1000
# About as many kernel values, and as many drawn values, as a second computes.
PAIRS_TO_SIMULATE = 10**8
VALUES_TO_DRAW = 10**8
MAX_ROWS = 1000
CELLS_AT_ONCE = 2**20
# With this many permutations beyond the critical value, more add under 0.004 to the power.
TAIL_PERMUTATIONS = 25
MOST_PERMUTATIONS = 10**5


def simulated_power(
    alternative: Alternative, test: PlannedTest, n: int, m: int
) -> tuple[float, int]:
    """The share of simulated studies that reject, and their number."""
    total = n + m
    affordable = min(
        PAIRS_TO_SIMULATE // total**2, VALUES_TO_DRAW // (total * alternative.n_features)
    )
    runs = min(max(affordable, LEAST_RUNS), MOST_RUNS)
    count = math.ceil(TAIL_PERMUTATIONS / test.alpha) - 1
    count = min(count, test.n_resamples) if test.method == "permutation" else count
    if total > MAX_ROWS:
        raise InputError(
            f"No approximation holds here, since a few rows or close pairs decide the test, and "
            f"{total:,} rows are too many to simulate unasked. Use simulate_power, a larger "
            "`bandwidth=` or groups of more equal size."
        )
    if test.method == "asymptotic" or count > MOST_PERMUTATIONS:
        return rejections(alternative, test, n, m, runs // 2, SEED) / (runs // 2), runs // 2
    batch = max(1, CELLS_AT_ONCE // (total * max(total, alternative.n_features, count // 8)))
    tiles = range(-(-runs // batch))
    shared = alternative, test, (n, m), batch, count
    pvalues = [t["pvalues"] for t in map_tiles(_batch, shared, tiles, label="Simulating")]
    return float(np.mean(np.concatenate(pvalues) <= test.alpha)), batch * len(tiles)


def _batch(
    shared: tuple[Alternative, PlannedTest, tuple[int, int], int, int], tile: int
) -> TileResult:
    """The p-values of a batch of studies. Their rows are independent, so they share labelings."""
    alternative, test, sizes, batch, count = shared
    rng = np.random.default_rng([SEED, tile])
    groups = zip(alternative.simplest, sizes, strict=True)
    rows = np.hstack([p.sample(batch * size, rng).reshape(batch, size, -1) for p, size in groups])
    first, second = np.triu_indices(sum(sizes), 1)
    values = _kernel_values(rows - rows[:, :1], test, first, second)
    weights = unbiased_mmd(np.array(sizes, dtype=float))

    def statistics(labels: Labels) -> Floats:
        return weights[labels[:, first], labels[:, second]] @ values.T

    design = Design(np.repeat([0, 1], sizes).astype(np.uint8), ("x", "y"))
    null = permutation_null(statistics, design, count, tile, block=CELLS_AT_ONCE // len(first) + 1)
    slack = 1e-12 * np.abs(values).mean(axis=1)
    reached, own = np.count_nonzero(null.values >= null.observed - slack, axis=0), not null.exact
    return {"pvalues": (reached + own) / (len(null.values) + own)}


def _kernel_values(rows: Floats, test: PlannedTest, first: Floats, second: Floats) -> Floats:
    """For each study, the kernel of each pair of its rows, less its value at 0 as in the test."""
    products = rows @ rows.mT
    lengths = np.einsum("kii->ki", products)
    scale = lengths[:, first] + lengths[:, second]
    squared = scale - 2 * products[:, first, second]
    squared[squared < 1e-13 * scale] = 0.0
    if test.bandwidth == "median":
        ordered = np.sort(squared, axis=1)
        medians = np.median(ordered, axis=1)
        for study in np.flatnonzero(medians == 0):
            positive = ordered[study][ordered[study] > 0]
            medians[study] = np.median(positive) if len(positive) else 1.0
        squared /= medians[:, None]
    else:
        squared /= test.bandwidth
    values = test.kernel(squared) - test.kernel(0.0)
    check_finite(values)
    return values
