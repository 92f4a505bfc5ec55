"""Covariances, each held in the cheapest form that is exact."""

from functools import cached_property

import numpy as np

from ..inputs import Floats, InputError

# A stationary covariance of more features than this is never made into a matrix.
MAX_DENSE_FEATURES = 1000
ROUNDING = 1e-8


class Covariance:
    """A covariance Σ, and a root Γ with ΓΓᵀ = Σ. A subclass says how they are held."""

    variances: Floats
    eigenvalues: Floats
    # False where `eigenvalues` and `rotate` only approach those of Σ as it grows.
    has_exact_spectrum = True

    @property
    def n_components(self) -> int:
        """The number of columns of Γ."""
        return len(self.variances)

    @cached_property
    def is_scalar(self) -> bool:
        """Whether Σ is a multiple of the identity."""
        return isinstance(self, Diagonal) and not np.ptp(self.variances)

    def times(self, vector: Floats) -> Floats:
        """Σ times a vector."""
        raise NotImplementedError

    def root_times(self, rows: Floats) -> Floats:
        """Γ times each row."""
        raise NotImplementedError

    def rotate(self, vector: Floats) -> Floats:
        """A vector's coordinates along the eigenvectors."""
        raise NotImplementedError

    def matrix(self) -> Floats:
        """Σ in full."""
        raise NotImplementedError


class Diagonal(Covariance):
    """Uncorrelated features."""

    def __init__(self, variances: Floats) -> None:
        self.variances = self.eigenvalues = _nonnegative(variances)

    def times(self, vector: Floats) -> Floats:
        return self.variances * vector

    def root_times(self, rows: Floats) -> Floats:
        return rows * np.sqrt(self.variances)

    def rotate(self, vector: Floats) -> Floats:
        return vector

    def matrix(self) -> Floats:
        return np.diag(self.variances)


class Dense(Covariance):
    """Any symmetric matrix with no negative eigenvalue."""

    def __init__(self, matrix: Floats) -> None:
        eigenvalues, self.eigenvectors = np.linalg.eigh(matrix)
        self.eigenvalues = _nonnegative(eigenvalues)
        self.variances, self._matrix = matrix.diagonal(), matrix

    @cached_property
    def _root(self) -> Floats:
        half = self.eigenvectors * self.eigenvalues**0.25
        return half @ half.T

    def times(self, vector: Floats) -> Floats:
        return self._matrix @ vector

    def root_times(self, rows: Floats) -> Floats:
        if rows.ndim == 1:
            return self.eigenvectors @ (np.sqrt(self.eigenvalues) * self.rotate(rows))
        return rows @ self._root

    def rotate(self, vector: Floats) -> Floats:
        return vector @ self.eigenvectors

    def matrix(self) -> Floats:
        return self._matrix


class Stationary(Covariance):
    """A covariance that depends on the lag |i − j| alone.

    It is the corner of a circulant matrix, so the Fourier transform multiplies by it exactly.
    Its spectrum is taken as that of the nearest circulant of its own size.
    """

    def __init__(self, by_lag: Floats) -> None:
        size = len(by_lag)
        wrapped = np.roll(by_lag[::-1], 1)
        self.has_exact_spectrum = np.array_equal(by_lag, wrapped)
        ring = by_lag if self.has_exact_spectrum else np.r_[by_lag, by_lag[-1], by_lag[:0:-1]]
        self.by_lag, self.variances = by_lag, np.full(size, by_lag[0])
        self._ring_size, self._ring_spectrum = len(ring), _nonnegative(np.fft.rfft(ring).real)
        nearest = by_lag + (wrapped - by_lag) * np.arange(size) / size
        self.eigenvalues = _nonnegative(np.fft.fft(nearest).real)

    @property
    def n_components(self) -> int:
        return self._ring_size

    def times(self, vector: Floats) -> Floats:
        return self._filter(vector, self._ring_spectrum)

    def root_times(self, rows: Floats) -> Floats:
        return self._filter(rows, np.sqrt(self._ring_spectrum))

    def _filter(self, rows: Floats, gains: Floats) -> Floats:
        size = self._ring_size
        return np.fft.irfft(np.fft.rfft(rows, size) * gains, size)[..., : len(self.by_lag)]

    def rotate(self, vector: Floats) -> Floats:
        waves = np.fft.fft(vector, norm="ortho")
        return waves.real - waves.imag

    def matrix(self) -> Floats:
        return _toeplitz(self.by_lag)


def stationary(by_lag: Floats) -> Covariance:
    """The covariance with these entries at lags 0, 1, 2 and so on."""
    if not by_lag[1:].any():
        return Diagonal(np.full(len(by_lag), by_lag[0]))
    return Stationary(by_lag) if len(by_lag) > MAX_DENSE_FEATURES else Dense(_toeplitz(by_lag))


def from_matrix(matrix: Floats) -> Covariance:
    """The covariance with these entries."""
    if np.abs(matrix - matrix.T).max() > ROUNDING * np.abs(matrix).max():
        raise InputError("`cov=` must be a symmetric matrix. Is it the data instead?")
    if np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal()):
        return Diagonal(matrix.diagonal())
    return Dense((matrix + matrix.T) / 2)


def shared_spectra(
    first: Covariance, second: Covariance
) -> tuple[Floats, Floats, Covariance] | None:
    """Both sets of eigenvalues and the owner of their eigenvectors, if those plainly agree."""
    if first.is_scalar or second.is_scalar:
        return first.eigenvalues, second.eigenvalues, second if first.is_scalar else first
    if type(first) is not type(second):
        return None
    if not isinstance(first, Dense):
        return first.eigenvalues, second.eigenvalues, first
    ratio = second.variances.sum() / first.variances.sum()
    if np.abs(second.matrix() - ratio * first.matrix()).max() > 1e-13 * second.variances.max():
        return None
    return first.eigenvalues, ratio * first.eigenvalues, first


def spectrum_along(matrix: Floats, vector: Floats) -> tuple[Floats, Floats]:
    """A covariance's eigenvalues, and a vector's coordinates along its eigenvectors."""
    if not vector.any():  # The eigenvectors are most of the work.
        return _nonnegative(np.linalg.eigvalsh(matrix).astype(np.float64)), vector
    covariance = Dense(matrix)
    return covariance.eigenvalues, covariance.rotate(vector)


def power_traces(first: Covariance, second: Covariance, degree: int) -> Floats:
    """The table of tr Σ₁ᵃΣ₂ᵇ for a and b up to ``degree``. It is exact where a + b ≤ 2."""
    if isinstance(first, Dense) != isinstance(second, Dense):
        first, second = (
            Dense(c.matrix()) if isinstance(c, Stationary) else c for c in (first, second)
        )
    shared = shared_spectra(first, second)
    spectra = shared[:2] if shared else (first.eigenvalues, second.eigenvalues)
    left, right = (np.vander(values, degree + 1, increasing=True) for values in spectra)
    table = left.T @ (right if shared else _overlap_times(first, second, right))
    for place, one, other in (
        ((2, 0), first, first),
        ((1, 1), first, second),
        ((0, 2), second, second),
    ):
        if isinstance(one, Stationary) and isinstance(other, Stationary):
            products = one.by_lag * other.by_lag * np.arange(len(one.by_lag), 0, -1)
            table[place] = 2 * products.sum() - products[0]
    return table


def _overlap_times(first: Covariance, second: Covariance, columns: Floats) -> Floats:
    """Multiply by the squared cosines between the first eigenvectors and the second."""
    if isinstance(second, Dense):
        return first.rotate(second.eigenvectors.T).T ** 2 @ columns
    if isinstance(first, Dense):
        return first.eigenvectors.T**2 @ columns
    # Each wave is spread evenly over the axes.
    return np.broadcast_to(columns.mean(axis=0), columns.shape)


def _toeplitz(by_lag: Floats) -> Floats:
    positions = np.arange(len(by_lag))
    return by_lag[np.abs(positions[:, None] - positions)]


def _nonnegative(eigenvalues: Floats) -> Floats:
    if eigenvalues.min() < -ROUNDING * np.abs(eigenvalues).max():
        raise InputError(
            f"That is not a covariance: it has the negative eigenvalue {eigenvalues.min():.3g}. "
            "Check the variances, or weaken the correlations."
        )
    return np.maximum(eigenvalues, 0.0)
