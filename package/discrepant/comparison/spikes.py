"""Setting aside the few strong factors that would drown all else in correlated data."""

import numpy as np

from ..inputs import Floats

MOST_SPIKES = 12
POWER_STEPS = 3


def without_spikes(gram: Floats, n_features: int, rank: int | None = None) -> Floats:
    """A Gram matrix less its eigenvalues above twice the Marchenko–Pastur edge.

    ``rank`` is the number of free rows, where centring has made it smaller than the matrix.
    With no such eigenvalue, the result is ``gram`` itself.
    """
    short, long = sorted([rank or len(gram), max(n_features, 1)])
    edge = np.trace(gram) / short * (1 + np.sqrt(short / long)) ** 2
    values, vectors = _leading_eigenpairs(gram)
    is_spike = values > 2 * edge
    if not is_spike.any():
        return gram
    spikes = vectors[:, is_spike] * np.sqrt(values[is_spike])
    return gram - spikes @ spikes.T


def _leading_eigenpairs(gram: Floats) -> tuple[Floats, Floats]:
    """Subspace iteration, which finds well-separated eigenvalues in a few steps."""
    if len(gram) <= 3 * MOST_SPIKES:
        return np.linalg.eigh(gram)
    basis = np.random.default_rng(0).standard_normal((len(gram), MOST_SPIKES))
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(gram @ (gram @ basis)).Q
    values, vectors = np.linalg.eigh(basis.T @ gram @ basis)
    return values, basis @ vectors
