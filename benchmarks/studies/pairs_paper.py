"""The null of MAC₂ and Examples B1 to B6, beside the figures in the MAC paper's supplement."""

import numpy as np
import pandas as pd
from scipy.special import expit

import discrepant as dc
from benchmarks.pages import publish
from discrepant.calibration import labelings
from discrepant.inputs import pool
from discrepant.mac.joint import joint_values

HALF, FEATURES, RUNS = 200, 2000, 101
NULL_SAMPLES, NULL_LABELINGS = 40, 128
GROUPS = np.repeat([0, 1], HALF)
DECAYING = 0.8 ** np.abs(np.subtract.outer(np.arange(8), np.arange(8)))
Generator = np.random.Generator


def shifted(rng: Generator, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return rng.multivariate_normal(0 * mean, covariance, 2 * HALF) + np.outer(GROUPS, mean)


def logistic(rng: Generator) -> np.ndarray:
    """The supplement does not give these features' law; here they are standard normal."""
    x = rng.normal(size=(10 * HALF, 5))
    odds = -3 + 2 * x[:, :3].sum(axis=1) + 3 * np.sin(x[:, 3]) + 4 * x[:, 4] ** 2
    is_case = rng.random(len(x)) < expit(odds)
    return np.vstack([x[~is_case][:HALF], x[is_case][:HALF]])


def decaying(rng: Generator) -> np.ndarray:
    return shifted(rng, DECAYING @ np.full(8, -0.41), DECAYING)


def opposed(rng: Generator) -> np.ndarray:
    return shifted(rng, 0.63 * np.array([1, -1, -1, 1]), 0.8 + 0.2 * np.eye(4))


# The informative features of each example, and the paper's median.
EXAMPLES = {
    "B1": (lambda rng: shifted(rng, np.full(8, 1.922), np.eye(8)), 8),
    "B2": (logistic, 5),
    "B3": (decaying, 8),
    "B4": (lambda rng: np.exp(2 * decaying(rng)), 8),
    "B5": (opposed, 4),
    "B6": (lambda rng: np.exp(2 * opposed(rng)), 4),
}


def smallest_model(signals: np.ndarray, rng: Generator) -> int:
    """How many of the best features by MAC₁ it takes to hold all the informative ones."""
    width = signals.shape[1]
    data = np.hstack([signals, rng.normal(size=(2 * HALF, FEATURES - width))])
    scores = np.asarray(dc.mac_scores(data, GROUPS))
    return int((scores >= scores[:width].min()).sum())


def null_logs(values: np.ndarray, seed: int) -> np.ndarray:
    study = pool([values[:435], values[435:]])
    return np.log(joint_values(study.block(), next(labelings(study.design, NULL_LABELINGS, seed))))


def main() -> None:
    rng = np.random.default_rng(0)
    rows = [("The supplement", "3.006", "0.163")]
    for name, draw in (("Normal features", rng.normal), ("Uniform features", rng.uniform)):
        logs = np.array([null_logs(draw(size=(871, 2)), seed) for seed in range(NULL_SAMPLES)])
        rows.append((name, f"{logs.mean():.3f}", f"{logs.std():.3f}"))
    columns = ["log MAC₂, 435 + 436 rows", "Mean", "Standard deviation"]
    publish("methods/pairs.md", "null-moments", pd.DataFrame(rows, columns=columns))
    sizes = [
        (name, int(np.median([smallest_model(draw(rng), rng) for _ in range(RUNS)])), printed)
        for name, (draw, printed) in EXAMPLES.items()
    ]
    columns = ["Example", f"Median of {RUNS} runs", "The supplement"]
    publish("methods/pairs.md", "model-sizes", pd.DataFrame(sizes, columns=columns))


if __name__ == "__main__":
    with dc.options(workers=1):
        main()
