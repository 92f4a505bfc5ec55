"""The statistics straight from their definitions."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist, pdist


def columns(sample):
    return np.asarray(sample, dtype=float).reshape(len(sample), -1)


def energy_distance(x, y):
    x, y = columns(x), columns(y)
    return 2 * cdist(x, y).mean() - cdist(x, x).mean() - cdist(y, y).mean()


def energy(*samples):
    pairs = combinations(samples, 2)
    return sum(len(x) * len(y) / (len(x) + len(y)) * energy_distance(x, y) for x, y in pairs)


def mmd(*samples, f=lambda x: np.exp(-x), gamma=None):
    samples = [columns(sample) for sample in samples]
    gamma = gamma or np.median(pdist(np.vstack(samples), "sqeuclidean"))

    def within(x):
        return f(pdist(x, "sqeuclidean") / gamma).mean()

    return sum(
        within(x) + within(y) - 2 * f(cdist(x, y, "sqeuclidean") / gamma).mean()
        for x, y in combinations(samples, 2)
    )


def by_label(data, labels):
    return [data[labels == group] for group in np.unique(labels)]
