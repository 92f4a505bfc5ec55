"""Gene-expression data from R's sda package, for tests and benchmarks."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

EXPORT = """
name <- commandArgs(TRUE)
study <- get(data(list = name, package = "sda"))
writeBin(as.vector(study$x), "values")
writeLines(as.character(study$y), "labels")
"""


@cache
def _load(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["Rscript", "-e", EXPORT, name], cwd=folder, check=True)
        labels = np.array(Path(folder, "labels").read_text().splitlines())
        values = np.fromfile(Path(folder, "values")).reshape(-1, len(labels)).T
    return pd.DataFrame(values, columns=[f"gene{j + 1}" for j in range(values.shape[1])]), labels


def prostate() -> tuple[pd.DataFrame, np.ndarray]:
    """102 men by 6,033 genes, labelled "cancer" or "healthy" (Singh et al. 2002)."""
    return _load("singh2002")


def childhood_tumours() -> tuple[pd.DataFrame, np.ndarray]:
    """88 samples by 2,308 genes, in five classes (Khan et al. 2001)."""
    return _load("khan2001")
