"""The expansion's ingredients from their definitions, summed exactly over small discrete laws.

Nothing here uses the closed forms in `expansion`, so it can check them.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from .terms import Moments

Component = Sequence[tuple[Any, Fraction]]

# Standardised laws, as (value, probability).
COIN: Component = ((1, Fraction(1, 2)), (-1, Fraction(1, 2)))
SKEWED: Component = ((2, Fraction(1, 5)), (Fraction(-1, 2), Fraction(4, 5)))


class DiscreteLaw:
    """The law of `root` @ U + `mean`, where U has the given independent components."""

    def __init__(self, root: Any, components: Sequence[Component], mean: Any = 0) -> None:
        self.root = np.array(root, dtype=object)
        self.components = components
        self.mean = np.zeros(len(self.root), dtype=object) + np.array(mean, dtype=object)
        outcomes = list(itertools.product(*components))
        values = np.array([[value for value, _ in outcome] for outcome in outcomes], dtype=object)
        self.points = values @ self.root.T + self.mean
        self.weights = np.array([math.prod(p for _, p in outcome) for outcome in outcomes])

    def component_moments(self, order: int) -> Any:
        return np.array([sum(p * u**order for u, p in law) for law in self.components])


def population_moments(x: DiscreteLaw, y: DiscreteLaw) -> Moments:
    """The summaries in which the closed forms are written."""
    d = x.mean - y.mean
    found = {"shift": d @ d, "trace_xy": ((x.root.T @ y.root) ** 2).sum()}
    for name, law in (("x", x), ("y", y)):
        covariance, s = law.root @ law.root.T, (law.root**2).sum(axis=0)
        found |= {
            f"trace_{name}": s.sum(),
            f"trace_{name}{name}": (covariance**2).sum(),
            f"shift_{name}": d @ covariance @ d,
            f"kurtosis_{name}": (law.component_moments(4) - 3) @ s**2,
            f"skew_{name}": d @ law.root @ (s * law.component_moments(3)),
        }
    return Moments(**found)


def distance_moments(x: DiscreteLaw, y: DiscreteLaw, order: int) -> list[Any]:
    """Within x, within y and between: the squared distance's mean (order 1) or central moment."""
    found = []
    for a, b in ((x, x), (y, y), (x, y)):
        squares = _squared_distances(a, b)
        mean = a.weights @ squares @ b.weights
        found.append(mean if order == 1 else a.weights @ (squares - mean) ** order @ b.weights)
    return found


def mean_distance_covariance(x: DiscreteLaw, y: DiscreteLaw, n: int, m: int) -> Any:
    """The covariance matrix, over every sample, of the three mean squared distances.

    Δ₁ is these means, centred, times (f′(τ₁), f′(τ₂), −2 f′(τ₃))/γ.
    """
    xx, yy, xy = (_squared_distances(a, b) for a, b in ((x, x), (y, y), (x, y)))
    means, weights = [], []
    for i in map(list, itertools.product(range(len(xx)), repeat=n)):
        for j in map(list, itertools.product(range(len(yy)), repeat=m)):
            sums = xx[i][:, i].sum(), yy[j][:, j].sum(), xy[i][:, j].sum()
            pairs = n * (n - 1), m * (m - 1), n * m
            means.append([total / Fraction(k) for total, k in zip(sums, pairs, strict=True)])
            weights.append(x.weights[i].prod() * y.weights[j].prod())
    centred = np.array(means) - np.array(weights) @ np.array(means)
    return (centred.T * weights) @ centred


def _squared_distances(a: DiscreteLaw, b: DiscreteLaw) -> Any:
    return ((a.points[:, None] - b.points) ** 2).sum(axis=2)
