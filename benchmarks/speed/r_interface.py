"""Every kind of job from R, beside the same job from Python and beside R's energy package."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Row, elapsed, run_process

TITLE = "From R"

# Both scripts time each job as the best of the calls that fit in this many seconds.
BUDGET = 0.3

R_SCRIPT = """
library(discrepant)
best <- function(job, warm_up) {{
  once <- function() {{
    start <- Sys.time()
    job()
    as.numeric(Sys.time() - start, units = "secs")
  }}
  times <- once()
  if (!warm_up && times > 2) return(times)
  times <- c(once(), once())
  while (sum(times) < {budget}) times <- c(times, once())
  min(times)
}}
x <- matrix(readBin("values", "double", 2e6), 1000, dimnames = list(NULL, paste0("v", 1:2000)))
g <- rep(1:2, each = 500)
frame <- data.frame(x, g)
wide <- matrix(x, 100)
h <- rep(1:2, each = 50)
wide_frame <- data.frame(wide, h)
tall_frame <- data.frame(matrix(x, 2e5), g = 1:2, row.names = paste0("r", 1:2e5))
small <- x[1:20, 1:5]
k <- rep(1:2, each = 10)
sparse <- Matrix::Matrix(x * (x > 1.5), sparse = TRUE)
distances <- dist(x[, 1:5])
sets <- split(1:20000, rep(1:400, each = 50))
flat <- Population(n_features = 500)
other <- Population(ar1 = 0.5, n_features = 500)
for (job in expression({jobs})) {{
  cat(best(function() eval(job), warm_up = is.symbol(job[[1]])), "")  # energy:: needs none
}}
"""
PYTHON_SCRIPT = """
import numpy as np, pandas as pd, scipy.sparse, scipy.spatial, timeit
from discrepant import (
    Population, compare, energy_test, mac_scores, mac_test, mmd_test, sample_size,
    screen_marginal, screen_pairwise, screen_sets,
)
x = np.fromfile("values").reshape(2000, 1000).T
g, h, k = (np.repeat([1, 2], n) for n in (500, 50, 10))
frame = pd.DataFrame(x).assign(g=g)
wide, small = x.reshape(100, -1, order="F"), x[:20, :5]
wide_frame = pd.DataFrame(wide).assign(h=h)
tall_frame = pd.DataFrame(x.reshape(200_000, -1, order="F")).assign(g=[1, 2] * 100_000)
sparse, distances = scipy.sparse.csc_array(x * (x > 1.5)), scipy.spatial.distance.pdist(x[:, :5])
sets = dict(enumerate(np.arange(20000).reshape(400, 50)))
flat, other = Population(n_features=500), Population(ar1=0.5, n_features=500)
for job in {jobs}:
    once = lambda: timeit.timeit(job, number=1, globals=globals())
    once()
    times = [once(), once()]
    while sum(times) < {budget}:
        times.append(once())
    print(min(times))
"""

# Each job in R, then in Python.
JOBS = {
    "`energy_test`, 20 × 5": (
        "energy_test(small, groups = k, n_resamples = 999)",
        "energy_test(small, groups=k, n_resamples=999)",
    ),
    "`energy_test`, 1,000 × 2,000": (
        "energy_test(x, groups = g, n_resamples = 999)",
        "energy_test(x, groups=g, n_resamples=999)",
    ),
    "`energy_test`, the same by formula and data frame": (
        "energy_test(g ~ ., frame, n_resamples = 999)",
        "energy_test(frame, groups='g', n_resamples=999)",
    ),
    "`energy_test`, the same size, sparse": (
        "energy_test(sparse, groups = g, n_resamples = 999)",
        "energy_test(sparse, groups=g, n_resamples=999)",
    ),
    "`energy_test`, distances of 1,000 rows": (
        "energy_test(distances, groups = g, n_resamples = 999)",
        "energy_test(distances, groups=g, n_resamples=999, precomputed='distance')",
    ),
    "`mmd_test`, 1,000 × 2,000": (
        "mmd_test(x, groups = g, n_resamples = 999)",
        "mmd_test(x, groups=g, n_resamples=999)",
    ),
    "`energy_test`, 100 × 20,000 by formula": (
        "energy_test(h ~ ., wide_frame, n_resamples = 999)",
        "energy_test(wide_frame, groups='h', n_resamples=999)",
    ),
    "`mac_scores`, 200,000 named rows by formula": (
        "mac_scores(g ~ ., tall_frame)",
        "mac_scores(tall_frame, 'g')",
    ),
    "`mac_test`, 100 × 1": ("mac_test(wide[, 1], groups = h)", "mac_test(wide[:, 0], groups=h)"),
    "`compare_groups`, 100 × 2,000": (
        "compare_groups(wide[, 1:2000], h, seed = 0)",
        "compare(wide[:, :2000], h, rng=0)",
    ),
    "`screen_marginal`, 100 × 20,000": (
        "screen_marginal(wide, h, seed = 0)",
        "screen_marginal(wide, h, rng=0)",
    ),
    "`screen_pairwise`, 100 × 200": (
        "screen_pairwise(wide[, 1:200], h, seed = 0)",
        "screen_pairwise(wide[:, :200], h, rng=0)",
    ),
    "`screen_sets`, 400 sets of 50": (
        "screen_sets(wide, h, sets, seed = 0)",
        "screen_sets(wide, h, sets, rng=0)",
    ),
    "`sample_size`, 500 features": ("sample_size(flat, other)", "sample_size(flat, other)"),
}
CROSSING_BUDGET = 0.005
# Each job, the call that energy has under the same name, and the ratio aimed for.
ENERGY_JOBS = {
    "`eqdist.etest`, 1,000 × 2,000": ("eqdist.etest(x, c(500, 500), R = 999)", 10),
    "`eqdist.etest`, 20 × 5": ("eqdist.etest(small, c(10, 10), R = 999)", None),
    "`edist`, 100 × 20,000": ("edist(wide, c(30, 30, 40))", None),
}
FIRST_CALLS = {
    "the same from Python": (
        sys.executable,
        "-c",
        "import discrepant as d; d.energy_test([1, 2], [3, 4])",
    ),
    "the floor: importing pandas through reticulate": (
        "Rscript",
        "-e",
        "reticulate::import('pandas')",
    ),
}


def printed_seconds(folder: str, program: str, script: str) -> list[float]:
    Path(folder, "script").write_text(script, encoding="utf-8")
    output = subprocess.check_output([program, "script"], cwd=folder, text=True)
    return [float(word) for word in output.split()]


def first_call(*command: str) -> float:
    return min(elapsed(partial(run_process, *command)) for _ in range(2))


def rows() -> Iterator[Row]:
    in_r, in_python = zip(*JOBS.values(), strict=True)
    shared = [call for call, _ in ENERGY_JOBS.values()]
    calls = [*in_r, *shared, *(f"energy::{call}" for call in shared)]
    with tempfile.TemporaryDirectory() as folder:
        np.random.default_rng(0).normal(size=2_000_000).tofile(Path(folder, "values"))
        r_script = R_SCRIPT.format(budget=BUDGET, jobs=", ".join(calls))
        python_script = PYTHON_SCRIPT.format(budget=BUDGET, jobs=in_python)
        r = pd.Series(printed_seconds(folder, "Rscript", r_script), calls)
        python = printed_seconds(folder, sys.executable, python_script)

    peer = r[f"energy::{shared[0]}"]
    yield Row("`energy_test`, 1,000 × 2,000", r[in_r[1]], "energy's `eqdist.etest`", peer, 10)
    for job, (call, target) in ENERGY_JOBS.items():
        yield Row(job, r[call], "energy", r[f"energy::{call}"], target)
    crossing = r[in_r[0]] - python[0]
    yield Row("Crossing into Python and back", crossing, "the time allowed", CROSSING_BUDGET, 1)
    for job, call, seconds in zip(JOBS, in_r, python, strict=True):
        yield Row(job, r[call], "the same from Python", seconds)
    first = first_call("Rscript", "-e", "discrepant::energy_test(1:9, 3:12)")
    for peer_name, command in FIRST_CALLS.items():
        yield Row("A new session's first `energy_test`", first, peer_name, first_call(*command))
