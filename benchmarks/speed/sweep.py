"""The rest of the product, each job beside its peer, its floor or itself at a tenth of the size."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats

import discrepant as dc

from ..timing import Row, elapsed, run_process, seconds

TITLE = "Everything else"

Job = Callable[[], object]
Pairing = tuple[str, Job, str, Job]

best = partial(seconds, budget=0.15)


def study(size: int, width: int, n_groups: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Normal data, with a twentieth of the features shifted in the second group."""
    data, labels = np.random.default_rng(0).normal(size=(size, width)), np.arange(size) % n_groups
    data[labels == 1, : width // 20 + 1] += 0.7
    return data, labels


def as_frame(data: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(data).add_prefix("f")


def statistics() -> Iterator[Pairing]:
    import dcor

    for size, width in (20, 5), (200, 2000):
        data, labels = study(size, width)
        x, y, shape = data[labels == 0], data[labels == 1], f"{size} × {width:,}"
        peer = "dcor's `energy_distance`", partial(dcor.energy_distance, x, y)
        for function in dc.energy_distance, dc.mmd_squared:
            yield f"`{function.__name__}`, {shape}", partial(function, x, y), *peer
        peer = "`ks_2samp(axis=0)`", partial(stats.ks_2samp, x, y)
        for function in dc.mac_scores, dc.screen_marginal:
            yield f"`{function.__name__}`, {shape}", partial(function, data, labels), *peer
        yield f"`MACSelector.fit`, {shape}", partial(selected, data, labels), *peer
    x, y = study(2000, 2)[0].T
    peer = "`ks_2samp`", partial(stats.ks_2samp, x, y)
    yield "`mac_statistic`, 4,000 × 1", partial(dc.mac_statistic, x, y), *peer
    data, labels = study(1000, 500)
    test = partial(dc.mmd_test, data, groups=labels, n_resamples=999, rng=0)
    for method in "moments", "asymptotic":
        job = partial(dc.mmd_test, data, groups=labels, method=method)
        yield f"`mmd_test`, {method}, 1,000 × 500", job, "999 permutations", test
    job = partial(test, groups=np.arange(1000) % 10)
    yield "`mmd_test`, 10 groups, 1,000 × 500", job, "two groups", test
    data, labels = study(200, 500, 5)
    peer = "two groups", partial(dc.compare, data, labels % 2, rng=0)
    yield "`compare`, 5 groups, 200 × 500", partial(dc.compare, data, labels, rng=0), *peer


def rankings() -> Iterator[Pairing]:
    def plan(function: Callable[..., object]) -> object:
        x, y = (dc.Population(mean, n_features=800, spikes=200) for mean in (0, 0.05))
        return function(x, y, 200)

    peer = "`predict_power` of one", partial(plan, dc.predict_power)
    yield "`rank_kernels`, 14 kernels, a dominant eigenvalue", partial(plan, dc.rank_kernels), *peer


def selected(data: np.ndarray, labels: np.ndarray) -> object:
    return dc.selection.MACSelector().fit(data, labels)


def layouts() -> Iterator[Pairing]:
    data, labels = study(200, 2000)
    counts = np.floor(np.maximum(2 * data - 1, 0))
    gappy = np.where(np.random.default_rng(1).random(data.shape) < 0.05, np.nan, data)
    sets = {str(i): list(range(i, i + 50)) for i in range(0, 1950, 10)}
    sets_screen = partial(dc.screen_sets, sets=sets, n_resamples=999)
    cases = {
        "Fortran order": (np.asfortranarray(data), data),
        "a data frame": (pd.DataFrame(data), data),
        "sparse counts": (sparse.csr_array(counts), counts),
    }
    for name, screen, own in [
        ("screen_marginal", dc.screen_marginal, {"5% gaps": (gappy, data)}),
        ("screen_sets", sets_screen, {}),
        ("compare", dc.compare, {}),
    ]:
        for layout, pair in (cases | own).items():
            ours, plain = (partial(screen, values, labels, rng=0) for values in pair)
            yield f"`{name}`, 200 × 2,000, {layout}", ours, "a full array in C order", plain


def growth() -> Iterator[Row]:
    """Jobs with no peer. A ratio below 1 is time that grows faster than the input."""

    def plan(function: Callable[..., object], width: int, **options: object) -> object:
        x, y = (dc.Population(mean, n_features=width, ar1=0.5) for mean in (0, 0.05))
        return function(x, y, **options)

    def pilot(width: int) -> object:
        data, labels = study(60, width)
        return dc.sample_size_from_pilot(data, groups=labels, rng=0)

    for name, job, usual in [
        ("`power_curve`, features", partial(plan, dc.power_curve, n=[20, 50, 100]), 2000),
        ("`sample_size`, features", partial(plan, dc.sample_size), 2000),
        ("`rank_kernels`, features", partial(plan, dc.rank_kernels, n=100), 2000),
        ("`predict_power` of 4 + 4, features", partial(plan, dc.predict_power, n=4), 1200),
        ("`sample_size_from_pilot`, features", pilot, 500),
        ("`screen_sample_size`, features", lambda p: dc.screen_sample_size(p, 20, 1, rng=0), 2000),
        ("`screen_pairwise`, rows", lambda n: dc.screen_pairwise(*study(n, 5), rng=0), 20),
        ("`compare`, rows", lambda n: dc.compare(*study(n, 5), rng=0), 20),
        ("`screen_marginal`, rows", lambda n: dc.screen_marginal(*study(n, 500), rng=0), 200),
    ]:
        ours, tenth = best(partial(job, 10 * usual)), best(partial(job, usual))
        yield Row(f"{name}: {10 * usual:,}", ours, f"ten times that of {usual:,}", 10 * tenth)


def files(folder: Path) -> Iterator[Pairing]:
    data, labels = study(100, 5000)
    result = dc.screen_marginal(data, labels, rng=0)
    for suffix, method in ("csv",) * 2, ("json",) * 2, ("parquet",) * 2, ("xlsx", "excel"):
        path = folder / f"result.{suffix}"
        peer = f"pandas' `to_{method}`", partial(getattr(result.to_frame(), f"to_{method}"), path)
        yield f"`write_result`, 5,000 rows, {suffix}", partial(dc.write_result, result, path), *peer
    for suffix, method, width in ("parquet", "parquet", 2000), ("xlsx", "excel", 300):
        path = folder / f"study.{suffix}"
        getattr(as_frame(data[:, :width]).assign(group=labels), f"to_{method}")(path, index=False)
        ours = partial(dc.read_table, path, "group", quiet=True)
        options = {"engine": "calamine"} if suffix == "xlsx" else {}
        peer = f"pandas' `read_{method}`", partial(getattr(pd, f"read_{method}"), path, **options)
        yield f"`read_table`, 100 × {width:,}, {suffix}", ours, *peer
    path = folder / "sets.gmt"
    members = "\t".join(f"f{j}" for j in range(50))
    path.write_text("".join(f"set {i}\t\t{members}\n" for i in range(5000)))
    floor = "splitting its lines", lambda: [s.split("\t") for s in path.read_text().splitlines()]
    yield "`read_gmt`, 5,000 sets of 50", partial(dc.read_gmt, path), *floor


def pictures(folder: Path) -> Iterator[Pairing]:
    from matplotlib import pyplot

    def save(draw: Job) -> None:
        draw()
        pyplot.savefig(BytesIO())
        pyplot.close()

    data, labels = study(100, 200)
    floor = "saving a plain line chart", partial(save, partial(pyplot.plot, data[0]))
    for function in dc.mmd_test, dc.compare, dc.screen_marginal, dc.screen_pairwise:
        result = function(data, groups=labels, rng=0)
        yield f"Saving the plot of `{function.__name__}`", partial(save, result.plot), *floor
    report = partial(dc.report, data, labels, folder / "report.html", rng=0)
    yield "`report`, 100 × 200", report, *floor


def processes(folder: Path) -> Iterator[Row]:
    """Whole processes, on a file of 40 × 20. A first run has an empty cache of compiled code."""
    data, labels = study(40, 20)
    as_frame(data).assign(group=labels).to_csv(folder / "small.csv", index=False)
    (folder / "small.gmt").write_text("first\t\tf0\tf1\nsecond\t\tf2\tf3\n")
    python = partial(run_process, sys.executable, folder=folder)
    floor = "importing numpy and pandas", best(partial(python, "-c", "import numpy, pandas"))
    ours = best(partial(python, "-c", "from discrepant import energy_test"))
    yield Row("`from discrepant import energy_test`", ours, *floor)
    file = "small.csv --group group --seed 0"
    for words in [
        *(f"{name} {file}" for name in ("test", "compare", "screen", "pairs")),
        f"sets {file} --sets small.gmt",
        f"report {file} --output small.html",
        "power --n-features 100 --shift 0.2",
        "kernel matern52",
        f"crosscheck {file}",
    ]:
        command, name = partial(python, "-m", "discrepant", *words.split()), words.split()[0]
        warm = best(command)
        yield Row(f"`discrepant {name}`, whole process", warm, *floor)
        if name in ("test", "screen", "pairs"):
            first = elapsed(partial(command, NUMBA_CACHE_DIR=str(folder / name)))
            yield Row(f"`discrepant {name}`, first run", first, "a later run", warm)


def timed(pairings: Iterator[Pairing]) -> Iterator[Row]:
    for name, ours, peer, theirs in pairings:
        yield Row(name, best(ours), peer, best(theirs))


def rows() -> Iterator[Row]:
    """Every comparison."""
    with tempfile.TemporaryDirectory() as name, dc.options(progress=False):
        folder = Path(name)
        for pairings in statistics(), rankings(), layouts(), files(folder), pictures(folder):
            yield from timed(pairings)
        yield from growth()
        yield from processes(folder)
