"""MAC counted cell by cell, as it is defined: the speed baseline and the tests' oracle.

One statistic takes O(N³) time on one thread. Distances are compared exactly, so give it
integers wherever distances tie.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit
from numpy.typing import ArrayLike


def mac(x: ArrayLike, y: ArrayLike) -> float:
    """MAC₁, MAC₂ or MAC₃ of two samples, by their number of columns."""
    first, second = (np.asarray(sample, dtype=float) for sample in (x, y))
    rows = np.concatenate([first, second]).reshape(len(first) + len(second), -1)
    return max(
        _best_table(_distances(left), _distances(right), len(first))
        for left, right in _splits(rows)
    )


def _splits(rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each way to part the columns in two. One column is crossed with itself."""
    width = rows.shape[1]
    if width == 1:
        yield rows, rows
    for code in range(1, 2 ** (width - 1)):
        chosen = (code >> np.arange(width)) % 2 == 1
        yield rows[:, chosen], rows[:, ~chosen]


def _distances(columns: np.ndarray) -> np.ndarray:
    """A matrix that orders the rows as their Euclidean distances do."""
    if columns.shape[1] == 1:
        return np.abs(columns - columns.T)
    return sum((column[:, None] - column) ** 2 for column in columns.T)


@njit(cache=True)
def _best_table(left: np.ndarray, right: np.ndarray, n: int) -> float:
    size = len(left)
    m = size - n
    best = 0.0
    for centre in range(size):
        for edge in range(size):
            radii = left[centre, edge], right[centre, edge]
            opposed = (centre < n) != (edge < n)
            if opposed or (edge != centre and radii[0] + radii[1] == 0):
                xs = _cells(left[centre, :n], right[centre, :n], radii)
                ys = _cells(left[centre, n:], right[centre, n:], radii)
                chi_square = 0.0
                for cell in range(4):
                    if xs[cell] + ys[cell]:
                        excess = float(m * xs[cell] - n * ys[cell])
                        chi_square += excess * excess / (xs[cell] + ys[cell])
                best = max(best, chi_square)
    return best / (n * m)


@njit(cache=True, inline="always")
def _cells(
    left: np.ndarray, right: np.ndarray, radii: tuple[float, float]
) -> tuple[int, int, int, int]:
    """How many rows are in both balls, the left alone, the right alone and neither."""
    in_left = in_right = in_both = 0
    for row in range(len(left)):
        near_left, near_right = left[row] <= radii[0], right[row] <= radii[1]
        in_left += near_left
        in_right += near_right
        in_both += near_left & near_right
    return in_both, in_left - in_both, in_right - in_both, len(left) - in_left - in_right + in_both
