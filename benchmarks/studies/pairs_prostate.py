"""All pairs of the prostate data: time, memory and findings."""

import resource
import sys
import time

import numpy as np
import pandas as pd

import discrepant as dc
from benchmarks import real_data
from benchmarks.pages import publish


def main() -> None:
    genes, diagnosis = real_data.prostate()
    rng = np.random.default_rng(0)
    dc.screen_pairwise(genes.iloc[:, :50], diagnosis, rng=0)
    rows = []
    for name, data, groups in (
        ("As published", genes, diagnosis),
        ("With noise of 0.1 added", genes + 0.1 * rng.normal(size=genes.shape), diagnosis),
        ("Labels shuffled", genes, rng.permutation(diagnosis)),
    ):
        start = time.process_time()
        found = dc.screen_pairwise(data, groups, rng=0)
        spent = time.process_time() - start
        print(found)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        counts = len(found.marginal.selected), len(found.selected)
        rows.append((name, spent, megabytes, *counts, found.table["qvalue"].min()))
    columns = ["Data", "CPU seconds", "Peak MB", "Genes selected", "Pairs selected", "Least q"]
    publish("methods/pairs.md", "prostate", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    with dc.options(workers=1):
        main()
