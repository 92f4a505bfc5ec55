"""How often `screen_pairwise` selects any pair without an interaction, and finds planted ones."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import discrepant as dc
from benchmarks import real_data
from benchmarks.pages import publish
from discrepant.datasets import load_parkinson_speech

NULL_RUNS, POWER_RUNS = 100, 30
Generator = np.random.Generator
Draw = Callable[[Generator], dict]


def halves(rows: int) -> np.ndarray:
    return np.arange(rows) % 2


def shuffled(data: np.ndarray, groups: np.ndarray) -> Draw:
    def draw(rng: Generator) -> dict:
        rows = rng.permutation(len(data))[:102]
        columns = rng.choice(data.shape[1], 200, replace=False)
        return {"data": data[np.ix_(rows, columns)], "groups": rng.permutation(groups[rows])}

    return draw


def tied(rng: Generator) -> dict:
    """Genotypes and counts in blocks of ten correlated features, in unequal groups."""
    latent = 0.8 * rng.normal(size=(100, 15)).repeat(10, axis=1) + 0.6 * rng.normal(size=(100, 150))
    data = np.hstack([np.digitize(latent[:, :70], [0, 1.3]), rng.poisson(np.exp(latent[:, 70:]))])
    return {"data": data, "groups": np.arange(100) < 25}


def single_signals(rng: Generator) -> dict:
    """Ten strong and twenty weak shifts, each with two correlated partners, and 60 of noise."""
    groups = halves(200)
    shifts = np.r_[np.linspace(1, 3, 10), np.linspace(0.2, 0.6, 20)]
    signals = rng.normal(size=(200, 30)) + np.outer(groups, shifts)
    partners = [r * signals + np.sqrt(1 - r * r) * rng.normal(size=(200, 30)) for r in (0.3, 0.9)]
    return {"data": np.hstack([signals, *partners, rng.normal(size=(200, 60))]), "groups": groups}


def small_group(rng: Generator) -> dict:
    return {"data": rng.normal(size=(128, 100)), "groups": np.arange(128) < 8}


def matched(rng: Generator) -> dict:
    """Matched pairs that share a level, and five strong features."""
    data = rng.normal(size=(100, 100)) + rng.normal(size=(50, 100)).repeat(2, axis=0)
    data[:, :5] += 2.5 * halves(100)[:, None]
    return {"data": data, "groups": halves(100), "strata": np.arange(100) // 2}


def clustered(rng: Generator) -> dict:
    """Forty subjects with three like rows each, and five strong features."""
    subjects = np.arange(120) // 3
    data = rng.normal(size=(40, 100))[subjects] + 0.5 * rng.normal(size=(120, 100))
    data[:, :5] += 2 * (subjects % 2)[:, None]
    return {"data": data, "groups": subjects % 2, "clusters": subjects}


def confounded(rng: Generator) -> dict:
    """Age makes a case likelier, and bends, spreads or correlates the features."""
    age = rng.normal(size=120)
    data = rng.normal(size=(120, 60))
    data[:, :10] += age[:, None] + age[:, None] ** 2
    data[:, 10:20] *= np.exp(0.7 * age)[:, None]
    data[:, 20:30] += 2 * np.sign(age)[:, None] * data[:, 30:40]
    return {"data": data, "groups": age + rng.normal(size=120) > 0, "covariates": age}


def planted(rng: Generator) -> tuple[bool, ...]:
    """Among 300 features of noise: a noisy XOR, two sign flips and one strong feature."""
    groups = halves(200)
    sign, data = 2 * groups - 1, rng.normal(size=(200, 307))
    data[:, 1] = np.abs(data[:, 1]) * np.sign(data[:, 0]) * sign
    data[:, :2] += 0.2 * rng.normal(size=(200, 2))
    for column, r in ((3, 0.8), (5, 0.6)):
        data[:, column] = r * sign * data[:, column - 1] + np.sqrt(1 - r * r) * data[:, column]
    data[:, 6] += 2 * groups
    found = dc.screen_pairwise(data, groups, rng=rng)
    return (
        *(pair in found.selected for pair in ((0, 1), (2, 3), (4, 5))),
        any(feature < 6 for feature in found.marginal.selected),
        any(6 in pair for pair in found.selected),
    )


def main() -> None:
    rng = np.random.default_rng(0)
    genes, diagnosis = real_data.prostate()
    speech = load_parkinson_speech()
    voices = speech.drop(columns=["class", "gender"]).to_numpy(dtype=float)
    nulls = {
        "Prostate data, shuffled labels, 200 genes": shuffled(genes.to_numpy(), diagnosis),
        "Speech data, shuffled labels, 102 rows × 200": shuffled(
            voices, speech["class"].to_numpy()
        ),
        "Correlated genotypes and counts, 25 + 75 rows × 150": tied,
        "Noise, 8 + 120 rows × 100": small_group,
        "30 shifts of 0.2 to 3 and their partners, 200 rows × 150": single_signals,
        "Matched pairs as `strata`, five shifts, 100 rows × 100": matched,
        "Three rows a subject as `clusters`, five shifts, 120 rows × 100": clustered,
        "Age as a covariate with nonlinear effects, 120 rows × 60": confounded,
    }
    counts = []
    for name, draw in nulls.items():
        screens = (dc.screen_pairwise(**draw(rng), rng=rng) for _ in range(NULL_RUNS))
        counts.append(sum(bool(screen.selected) for screen in screens))
        print(name, counts[-1], flush=True)
    table = pd.DataFrame(
        {"No interaction": list(nulls), f"Runs of {NULL_RUNS} with a pair": counts}
    )
    publish("methods/pairs.md", "false-pairs", table)
    events = [
        "An XOR of signs, blurred by noise of 0.2, is selected",
        "A correlation of 0.8 against −0.8 is selected",
        "A correlation of 0.6 against −0.6 is selected",
        "Any of those six features is selected alone",
        "Any pair with the feature that is shifted by 2 is selected",
    ]
    counts = np.sum([planted(rng) for _ in range(POWER_RUNS)], axis=0)
    table = pd.DataFrame({"Event": events, f"Runs of {POWER_RUNS}": counts})
    publish("methods/pairs.md", "planted-pairs", table)


if __name__ == "__main__":
    with dc.options(workers=1):
        main()
