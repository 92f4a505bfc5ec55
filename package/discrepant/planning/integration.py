"""The statistic's moments by Monte Carlo integration, where the expansion does not hold.

Each row of x has a twin in y made of the same random numbers, and a row never meets its twin. The
error then shrinks with the difference between the populations, so a small one stays measurable.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..execution import progress
from ..inputs import Floats
from ..twosample.block_sums import check_finite
from ..twosample.distances import Points, median_bandwidth
from .alternative import Alternative
from .condensed import Condensed
from .quadratic_form import Spectrum

if TYPE_CHECKING:
    from discrepant_symbolic import Kernel

SEED = 0
TWINS = 128
MOST_BLOCKS = 128
LEAST_BLOCKS = 24
VALUES_TO_DRAW = 2**24
STRATIFIED_COMPONENTS = 16
# MMD² alone is integrated in larger blocks, until its relative error is this small.
WIDE_TWINS = 512
MOST_WIDE_BLOCKS = 320
LEAST_WIDE_BLOCKS = 12
RELATIVE_ERROR = 0.01
ROWS_FOR_MEDIAN = 1024


class Integrals(NamedTuple):
    """A `Spectrum` for each share asked for, and the kurtosis of the centred kernel's values."""

    spectra: list[Spectrum]
    kurtosis: float


def integrate(
    alternative: Alternative, kernel: "Kernel", bandwidth: float, shares: Sequence[float]
) -> Integrals:
    """Estimate the spectrum of share·C₁ + (1 − share)·C₂ for each share."""
    distances = _kept_distances(alternative)
    count = len(distances)
    sums, powers = {share: np.zeros((2, 3)) for share in shares}, np.zeros(2)
    for matrix in _twin_kernels(distances, kernel, bandwidth):
        witnesses = _witness_halves(matrix)
        blocks = matrix.reshape(2, TWINS, 2, TWINS).swapaxes(1, 2)
        centred = u_centred(blocks).swapaxes(1, 2).reshape(matrix.shape)
        squares = centred**2
        powers += squares.mean(), np.vdot(squares, squares) / squares.size
        for share, total in sums.items():
            roots = np.repeat(np.sqrt([share, 1 - share]), TWINS)
            operator = centred * np.outer(roots, roots)
            first, second = witnesses * roots / np.sqrt(TWINS - 1)
            once, again = operator @ first, operator @ second
            total += operator_traces(operator), [first @ second, once @ second, once @ again]
    for total in sums.values():
        total[1, 0] = max(total[1, 0], 0.0)  # A variance, whose estimate can be negative.
    spectra = [Spectrum(*sums[share] / count) for share in shares]
    return Integrals(spectra, count * powers[1] / powers[0] ** 2 if powers[1] else np.inf)


def integrate_mmd_squared(
    alternative: Alternative, kernel: "Kernel", bandwidth: float
) -> tuple[float, float]:
    """Estimate MMD², with its standard error."""
    blocks = _twin_distances(alternative, WIDE_TWINS, LEAST_WIDE_BLOCKS, MOST_WIDE_BLOCKS)
    signs = np.repeat([1.0, -1.0], WIDE_TWINS) / np.sqrt(WIDE_TWINS * (WIDE_TWINS - 1))
    values = []
    for matrix in _twin_kernels(blocks, kernel, bandwidth):
        values.append(signs @ matrix @ signs)
        mean, error = np.mean(values), np.std(values) / np.sqrt(max(len(values) - 1, 1))
        if len(values) >= LEAST_WIDE_BLOCKS and error <= RELATIVE_ERROR * abs(mean):
            break
    return float(mean), float(error)


def sampled_median(alternative: Alternative, share: float) -> float:
    """The median bandwidth of large pooled samples."""
    size = int(np.clip(VALUES_TO_DRAW // 8 // alternative.n_features, 128, ROWS_FOR_MEDIAN))
    first = min(max(round(share * size), 1), size - 1)
    rng, condensed = np.random.default_rng(SEED), Condensed(alternative, size)
    samples = (condensed.studies((first, size - first), 1, rng)[0] for _ in range(8))
    return float(np.mean([median_bandwidth(Points(rows - rows[0])) for rows in samples]))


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


def _witness_halves(matrix: Floats) -> Floats:
    """Two independent estimates of E k(row, X) − E k(row, Y), centred within each group."""
    members = np.repeat(np.eye(2), TWINS // 2, axis=1)
    sums = np.hstack([members, -members]) @ matrix
    means = sums.reshape(2, 2, TWINS) / (TWINS // 2 - members[:, None])
    return (means - means.mean(axis=2, keepdims=True)).reshape(2, -1)


def _twin_kernels(blocks: Iterable[Floats], kernel: "Kernel", bandwidth: float) -> Iterator[Floats]:
    """The kernel of each block of distances, with 0 for a row's self and twin."""
    for squared in blocks:
        matrix, twins = kernel(squared / bandwidth), len(squared) // 2
        matrix.reshape(2, twins, 2, twins)[:, range(twins), :, range(twins)] = 0.0
        check_finite(matrix)
        yield matrix


@lru_cache(maxsize=1)
def _kept_distances(alternative: Alternative) -> list[Floats]:
    """At most 64 MiB, which the next kernel, bandwidth or sample size need not draw again."""
    return list(_twin_distances(alternative, TWINS, LEAST_BLOCKS, MOST_BLOCKS))


def _twin_distances(
    alternative: Alternative, twins: int, least_blocks: int, most_blocks: int
) -> Iterator[Floats]:
    """Blocks of the squared distances among rows of x and then their twins."""
    from scipy.special import ndtri

    rng, condensed = np.random.default_rng(SEED), Condensed(alternative, twins)
    count = int(np.clip(VALUES_TO_DRAW // (twins * condensed.width), least_blocks, most_blocks))
    x, y = (p.covariance for p in condensed.populations)
    widest = np.argsort(-x.variances - y.variances)[:STRATIFIED_COMPONENTS]
    # The widest components do not average out, so they get one draw in each slice of their range.
    slices = rng.permuted(np.tile(np.arange(twins * count), (len(widest), 1)), axis=1).T
    stratified = ndtri((slices + rng.uniform(1e-9, 1 - 1e-9, slices.shape)) / len(slices))
    with progress("Integrating", count) as advance:
        for leading in np.split(stratified, count):
            scores = rng.standard_normal((twins, max(x.n_components, y.n_components)))
            scores[:, widest] = leading
            rows = condensed.twins(scores, rng)
            rows -= rows.mean(axis=0)
            yield Points(rows).between(slice(None), slice(None))
            advance(1)
