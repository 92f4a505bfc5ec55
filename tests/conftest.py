import os
import shutil
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from benchmarks import real_data
from discrepant.datasets import load_parkinson_speech

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

NO_R = (
    "this test needs R or its data. Put micromamba, mamba or conda on PATH "
    "and run ./run test again to get them."
)


def pytest_runtest_setup(item):
    if item.get_closest_marker("r") and not (shutil.which("Rscript") and find_spec("rpy2")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_R)


@pytest.fixture(scope="session")
def speech():
    """The Parkinson's frame, with its `class` and `gender` columns."""
    return load_parkinson_speech()


@pytest.fixture(scope="session")
def prostate():
    """The prostate frame and its labels."""
    return real_data.prostate()


@pytest.fixture
def clean():
    """A small tidy study, indexed by sample: IL6 differs in mean and größe in spread."""
    rng = np.random.default_rng(24)
    is_case = rng.permutation(24) < 12
    values = rng.normal(size=(24, 5))
    values[is_case, 0] += 3
    values[is_case, 1] *= 5
    frame = pd.DataFrame(
        values.round(2),
        index=pd.Index([f"S{i + 1:02}" for i in range(24)], name="sample"),
        columns=["IL6", "größe", "SEPT2", "CRP (mg/L)", "x5"],
    )
    frame.insert(0, "group", np.where(is_case, "case", "control"))
    return frame
