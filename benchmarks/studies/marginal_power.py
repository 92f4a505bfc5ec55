"""The power of the candidates for the marginal screen's default statistic."""

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

import discrepant as dc
from benchmarks.pages import publish
from discrepant.execution.jit import compiled
from discrepant.screening.marginal.sample_size import Kind, draw_signals

LEVEL = 0.01
SIGNALS, NULLS = 2000, 10_000
ALTERNATIVES: list[tuple[int, int, Kind, float]] = [
    (8, 400, "shift", 1.25),
    (20, 180, "shift", 0.8),
    (50, 50, "shift", 0.7),
    (8, 400, "scale", 4.0),
    (20, 180, "scale", 2.5),
    (50, 50, "scale", 2.5),
    (8, 400, "bump", 0.7),
    (20, 180, "bump", 0.45),
    (50, 50, "bump", 0.45),
]


@compiled
def mac_with_least_cell(values: np.ndarray, in_first: np.ndarray, least: int) -> float:
    """MAC₁ of sorted, untied values, over the balls with so many rows inside and outside."""
    size, n, best = len(values), in_first.sum(), 0.0
    for centre in range(size):
        low, high, members = centre, centre, int(in_first[centre])
        for inside in range(2, size - least + 1):
            left = values[centre] - values[low - 1] if low else np.inf
            right = values[high + 1] - values[centre] if high + 1 < size else np.inf
            low, high = (low - 1, high) if left < right else (low, high + 1)
            edge = low if left < right else high
            members += in_first[edge]
            if inside >= least and in_first[edge] != in_first[centre]:
                excess = members * size - n * inside
                best = max(best, excess**2 * size / (n * (size - n) * inside * (size - inside)))
    return best


def _least_cell_scores(data: np.ndarray, n: int) -> np.ndarray:
    """With cells of at least a tenth of the rows."""
    columns = zip(np.sort(data.T), data.T.argsort() < n, strict=True)
    return np.array([mac_with_least_cell(*column, len(data) // 10) for column in columns])


def powers(rng: np.random.Generator) -> pd.DataFrame:
    """Each candidate's rejection rate, and its largest shortfall from the best of a row."""
    nulls = {
        (n, m): _least_cell_scores(rng.normal(size=(n + m, NULLS)), n)
        for n, m in sorted({alternative[:2] for alternative in ALTERNATIVES})
    }
    records = {}
    for n, m, kind, effect in ALTERNATIVES:
        first, second = draw_signals(kind, effect, rng, n, m, SIGNALS)
        data, groups = np.vstack([first, second]), np.arange(n + m) >= n
        pvalues = {
            name: dc.screen_marginal(data, groups, statistic, rng=rng).table["pvalue"]
            for name, statistic in (("Combined", "combined"), ("MAC₁", "mac"), ("KS", "ks"))
        } | {"Rank sum": mannwhitneyu(first, second, method="exact").pvalue}
        cutoff = np.quantile(nulls[n, m], 1 - LEVEL)
        records[f"{n} + {m}, {kind} {effect:g}"] = {
            name: np.mean(p <= LEVEL) for name, p in pvalues.items()
        } | {"MAC₁, least cell": np.mean(_least_cell_scores(data, n) > cutoff)}
    table = pd.DataFrame(records).T
    shortfall = table.rsub(table.max(axis=1), axis=0)
    table.loc["Mean shortfall"], table.loc["Worst shortfall"] = shortfall.mean(), shortfall.max()
    return table.map("{:.2f}".format).rename_axis("Alternative").reset_index()


if __name__ == "__main__":
    publish("methods/marginal.md", "power", powers(np.random.default_rng(0)))
