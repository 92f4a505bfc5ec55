"""Sums of a kernel over each pair of groups, for many labelings at once.

Both tests' statistics are weighted totals of these sums. A row counts as 0 with itself: the
unbiased MMD² leaves that pair out, and the energy kernel is 0 there.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..inputs import Floats, InputError, Labels
from .distances import Distances, strip_rows

Profile = Callable[[Floats], Floats]
Advance = Callable[[float], None]


def indicators(labels: Labels, groups: NDArray[np.intp]) -> Floats:
    """Whether each row is in each of some groups, as (labelings, groups, rows) zeros and ones."""
    return (labels[:, None, :] == groups.astype(np.uint8)[:, None]).astype(np.float64)


def evaluate(profile: Profile, squared: Floats) -> Floats:
    """The kernel at some squared distances. `check_finite` reports any overflow."""
    with np.errstate(all="ignore"):
        return profile(squared)


def check_finite(values: Floats) -> None:
    """Refuse kernel values, or sums of them, that overflowed or are undefined."""
    if not np.isfinite(values).all():
        raise InputError(
            "The kernel is not finite at some distances in these data, such as 0 between "
            "repeated rows. Choose another `kernel=` or `bandwidth=`."
        )


def _baseline(first_row: Floats) -> float:
    """A constant to take off the kernel, which changes no statistic but saves digits.

    It is f(0) where the kernel stays close to that, and 0 where the kernel has all but vanished.
    """
    at_zero, typical = float(first_row[0]), first_row[1:].sum() / (len(first_row) - 1)
    return at_zero if at_zero and abs(typical - at_zero) < abs(at_zero) / 2 else 0.0


class BlockSums:
    """A kernel matrix that can be summed by groups. A subclass says how."""

    # How many (labeling, group, row) indicators make an efficient call.
    indicators_at_once = 2**20

    @cached_property
    def row_sums(self) -> Floats:
        """Each row's sum over all rows."""
        raise NotImplementedError

    def products(self, members: Floats, advance: Advance) -> Floats:
        """ZKZᵀ for each (groups, rows) indicator matrix Z, reporting the share done."""
        raise NotImplementedError

    def by_groups(
        self, labels: Labels, sizes: NDArray[np.intp], advance: Advance = lambda share: None
    ) -> tuple[Floats, Floats]:
        """Each labeling's (groups, groups) sums and group sizes, from the smallest group up.

        The sums of the last group, the largest in ``sizes``, follow from the rest by subtraction.
        """
        members = indicators(labels, sizes.argsort(kind="stable")[:-1])
        count, width, size = members.shape
        inner = self.products(members, advance).transpose(1, 2, 0)
        margins = self._margins @ members.reshape(-1, size).T
        totals, counts = margins.reshape(2, count, width).transpose(0, 2, 1)
        # Labelings run along the last axis, so that each step below is one long vector operation.
        sums = np.empty((width + 1, width + 1, count))
        sums[:-1, :-1] = inner
        sums[:-1, -1] = sums[-1, :-1] = outer = totals - sums[:-1, :-1].sum(axis=1)
        sums[-1, -1] = self.row_sums.sum() - (totals + outer).sum(axis=0)
        counts = np.concatenate([counts, size - counts.sum(axis=0, keepdims=True)])
        return sums.transpose(2, 0, 1), counts.T

    @cached_property
    def _margins(self) -> Floats:
        return np.array([self.row_sums, np.ones(len(self.row_sums))])


@dataclass(frozen=True, eq=False)
class KernelMatrix(BlockSums):
    """A function of the squared distances, held or recomputed as strips U with K = U + Uᵀ."""

    distances: Distances
    profile: Profile

    @property
    def indicators_at_once(self) -> int:  # type: ignore[override]
        return max(256 * len(self.distances), 2**16) if self.distances.is_stored else 2**26

    def strips(self) -> Iterator[tuple[slice, Floats]]:
        """Each strip's rows, and its values from the diagonal rightwards."""
        values = self._stored if self.distances.is_stored else self._computed()
        return zip(strip_rows(len(self.distances)), values, strict=True)

    @cached_property
    def _stored(self) -> list[Floats]:
        return list(self._computed())

    def _computed(self) -> Iterator[Floats]:
        baseline = None
        for squared in self.distances.strips():
            strip = evaluate(self.profile, squared)
            baseline = _baseline(strip[0]) if baseline is None else baseline
            if baseline:
                strip -= baseline
            np.fill_diagonal(strip, 0.0)
            strip[:, : len(strip)] /= 2
            yield strip

    @cached_property
    def row_sums(self) -> Floats:
        sums = np.zeros(len(self.distances))
        with np.errstate(all="ignore"):
            for rows, strip in self.strips():
                sums[rows] += strip.sum(axis=1)
                sums[rows.start :] += strip.sum(axis=0)
        check_finite(sums)
        return sums

    def products(self, members: Floats, advance: Advance) -> Floats:
        count, width, size = members.shape
        flat = members.reshape(-1, size)
        halves = np.zeros((count, width, width))
        for rows, strip in self.strips():
            reached = (flat[:, rows.start :] @ strip.T).reshape(count, width, -1)
            halves += np.vecdot(members[:, :, None, rows], reached[:, None])
            advance(((size - rows.start) ** 2 - (size - rows.stop) ** 2) / size**2)
        return halves + halves.transpose(0, 2, 1)

    def square(self) -> Floats:
        """The whole symmetric matrix."""
        half = np.zeros((len(self.distances),) * 2)
        for rows, strip in self.strips():
            half[rows, rows.start :] = strip
        return half + half.T
