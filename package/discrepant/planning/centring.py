"""Estimating the traces of C, a covariance in feature space, from a sample's kernel matrix."""

import numpy as np

from ..inputs import Floats


def u_centred(blocks: Floats) -> Floats:
    """Centre square blocks with empty diagonals, so that their sums of squares estimate tr C²."""
    size = blocks.shape[-1]
    rows, columns = (blocks.sum(axis=axis, keepdims=True) / (size - 2) for axis in (-1, -2))
    centred = blocks - rows
    centred -= columns - rows.sum(axis=-2, keepdims=True) / (size - 1)
    centred[..., range(size), range(size)] = 0.0
    centred /= np.sqrt(size * (size - 3))
    return centred


def operator_traces(operator: Floats) -> Floats:
    """tr C², tr C³ and tr C⁴ from a centred kernel matrix, leaving out paths that turn back."""
    square = operator @ operator.T
    returns = square.diagonal()
    fourth = np.vdot(square, square) - 2 * returns @ returns
    return np.array([returns.sum(), np.vdot(square, operator), fourth])
