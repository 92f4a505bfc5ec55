"""Reading large tables beside pandas, and whole commands beside the scripts they replace."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import discrepant as dc

from ..real_data import prostate
from ..timing import Row, run_process, seconds

TITLE = "Files and the command line"

SAMPLES, FEATURES = 500, 45_000
DISTINCT_LINES = 25

READ = """
import sys, pandas
data = pandas.read_csv(sys.argv[1])
is_case = (data.pop("group") == "cancer").to_numpy()
x, y = data.to_numpy()[is_case], data.to_numpy()[~is_case]
"""
# hyppo's default, auto=True, does not permute at all: it is its fastest setting.
HYPPO = READ + "from hyppo.ksample import Energy; print(Energy().test(x, y))"
SCIPY = READ + (
    "from scipy import stats; print(stats.false_discovery_control(stats.ks_2samp(x, y).pvalue))"
)


def write_matrix(path: Path, header: list[str], starts: list[str], width: int) -> None:
    """Write six-digit fractions after each start. Lines recur, which neither reader can exploit."""
    values = np.random.default_rng(0).random((DISTINCT_LINES, width))
    lines = [",".join(map("{:.6f}".format, row)) for row in values.tolist()]
    with path.open("w") as file:
        file.write(",".join(header) + "\n")
        file.writelines(f"{start},{lines[i % len(lines)]}\n" for i, start in enumerate(starts))


def reading_rows(folder: Path) -> Iterator[Row]:
    """The same 200 MB of numbers in each orientation."""
    samples = [f"S{i}" for i in range(SAMPLES)]
    features = [f"cg{j:08}" for j in range(FEATURES)]
    labelled = [f"{name},{('case', 'control')[i % 2]}" for i, name in enumerate(samples)]
    path, sheet = folder / "matrix.csv", folder / "sheet.csv"
    sheet.write_text("\n".join(["sample,group", *labelled]))
    for orientation, header, starts, width, options in [
        ("columns", ["sample", "group", *features], labelled, FEATURES, {}),
        ("rows", ["probe", *samples], features, SAMPLES, {"samples": sheet}),
    ]:
        write_matrix(path, header, starts, width)
        size = path.stat().st_size / 1e6
        yield Row(
            f"read_table, {size:.0f} MB, {FEATURES:,} features in {orientation}",
            seconds(partial(dc.read_table, path, "group", quiet=True, **options)),
            "pandas.read_csv",
            seconds(partial(pd.read_csv, path)),
            target=1,
        )


def other_shapes(folder: Path) -> Iterator[Row]:
    """Tall tables, and the ways in which other programs write theirs."""
    path = folder / "table.csv"
    for shape, size, width, start in [
        ("tall", 1_000_000, 4, "S{},{}"),
        ("names quoted as by R", 10_000, 500, '"S{}","{}"'),
    ]:
        starts = [start.format(i, ("case", "control")[i % 2]) for i in range(size)]
        write_matrix(path, ["sample", "group", *(f"f{j}" for j in range(width))], starts, width)
        yield Row(
            f"read_table, {size:,} × {width}, {shape}",
            seconds(partial(dc.read_table, path, "group", quiet=True)),
            "pandas.read_csv",
            seconds(partial(pd.read_csv, path)),
        )


def process_seconds(*arguments: str) -> float:
    """The time of a whole Python process, after a first run has filled the caches."""
    return seconds(partial(run_process, sys.executable, *arguments))


def command_rows(folder: Path) -> Iterator[Row]:
    """Commands as a user waits for them, imports and reading included."""
    ours = partial(process_seconds, "-m", "discrepant")
    floor = process_seconds("-c", "import numpy")
    yield Row("discrepant --help", ours("--help"), "python, import numpy", floor, target=0.5)
    data, labels = prostate()
    path = str(folder / "prostate.csv")
    data.assign(group=labels).to_csv(path, index=False)
    for command, peer, script in ("test", "hyppo", HYPPO), ("screen", "SciPy", SCIPY):
        yield Row(
            f"discrepant {command}, the prostate CSV, whole process",
            ours(command, path, "--group", "group"),
            f"a script with pandas and {peer}",
            process_seconds("-c", script, path),
            target=1,
        )


def rows() -> Iterator[Row]:
    """Every comparison."""
    with tempfile.TemporaryDirectory() as folder:
        yield from command_rows(Path(folder))
        yield from reading_rows(Path(folder))
        yield from other_shapes(Path(folder))
