"""The labelings that a design allows: counted, listed or drawn at random.

The unit that carries a label is a row, or a whole cluster. Units swap labels only within their
stratum. When clusters differ in size, so do the groups from one labeling to the next.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs import Design, Labels

LABELS_AT_ONCE = 2**22
KEYS_IN_CACHE = 2**15
LOG_LARGEST_COUNT = math.log(1e300)


def _unit_strata(design: Design) -> NDArray[np.intp]:
    units = design.units
    return np.zeros(len(units), dtype=np.intp) if design.strata is None else design.strata[units]


def count_labelings(design: Design) -> float:
    """How many distinct labelings there are: exact up to 10¹¹, and capped at 10³⁰⁰."""
    strata = _unit_strata(design)
    cells = strata * len(design.groups) + design.labels[design.units]
    log_count = _log_factorials(np.bincount(strata)) - _log_factorials(np.bincount(cells))
    return float(round(math.exp(min(log_count, LOG_LARGEST_COUNT))))


def _log_factorials(counts: NDArray[np.intp]) -> float:
    return math.fsum(math.lgamma(count + 1) for count in counts.tolist() if count > 1)


def least_pvalue(design: Design) -> float:
    """The smallest p-value that a permutation test of a symmetric statistic can give.

    Groups with equal counts in every stratum can trade names, which ties with the observed value.
    """
    strata = _unit_strata(design)
    counts = np.zeros((len(design.groups), strata.max() + 1), dtype=np.intp)
    np.add.at(counts, (design.labels[design.units], strata), 1)
    alike = np.unique([row.tobytes() + b"." for row in counts], return_counts=True)[1]
    renamings = math.exp(min(_log_factorials(alike), LOG_LARGEST_COUNT / 2))
    return round(renamings) / count_labelings(design)


def labelings(
    design: Design, count: int, seed: int | Sequence[int], block: int | None = None
) -> Iterator[Labels]:
    """Draw random labelings, in (labelings, rows) arrays of at most ``block`` labelings.

    The draws depend on the seed alone, not on the size of the blocks.
    """
    block = block or max(1, LABELS_AT_ONCE // len(design.labels))
    strata = _unit_strata(design)
    fixed_bits, random_bits, label_bits = _sort_keys(design, strata)
    places = None if design.is_plain else _places(design, strata)
    source = np.random.SFC64(seed)
    words = math.ceil(fixed_bits.nbytes / 8)
    step = max(1, KEYS_IN_CACHE // len(strata))
    for start in range(0, count, block):
        drawn = np.empty((min(block, count - start), len(strata)), dtype=np.uint8)
        for first in range(0, len(drawn), step):
            part = drawn[first : first + step]
            keys = source.random_raw((len(part), words)).view(fixed_bits.dtype)
            keys = keys[:, : len(strata)] & random_bits
            keys |= fixed_bits
            keys.sort(axis=1)
            part[:] = keys
        drawn &= label_bits
        yield drawn if places is None else drawn.take(places, axis=1)


def _sort_keys(design: Design, strata: NDArray[np.intp]) -> tuple[NDArray[Any], int, int]:
    """Keys of (stratum, random bits, label), so that one vectorised sort shuffles every stratum.

    Returns the keys without their random bits, and the masks of those bits and of the label.
    """
    high, low = int(strata.max()).bit_length(), (len(design.groups) - 1).bit_length()
    # Narrow keys sort twice as fast. They serve while under one draw in 1,000 has any tie.
    is_narrow = 500 * len(strata) ** 2 < 2 ** (32 - high - low)
    width, kind = (32, np.uint32) if is_narrow else (64, np.uint64)
    keys: NDArray[Any] = design.labels[design.units].astype(kind)
    if high:
        keys |= strata.astype(keys.dtype) << (width - high)
    return keys, 2 ** (width - high) - 2**low, 2**low - 1


def _places(design: Design, strata: NDArray[np.intp]) -> NDArray[np.intp]:
    """Where each row's unit stands once the units are sorted by stratum."""
    places = np.argsort(np.argsort(strata, kind="stable"))
    return places if design.clusters is None else places[design.clusters]


def all_labelings(design: Design) -> Labels:
    """Every distinct labeling once, the observed one among them. Count them first."""
    strata, labels = _unit_strata(design), design.labels[design.units]
    found = labels[None, :]
    mixed = np.unique(strata[labels != labels[np.unique(strata, return_index=True)[1]][strata]])
    for stratum in mixed:
        units = np.flatnonzero(strata == stratum)
        arrangements = _arrangements(labels[units])
        found = np.repeat(found, len(arrangements), axis=0)
        found[:, units] = np.tile(arrangements, (len(found) // len(arrangements), 1))
    return found if design.clusters is None else found.take(design.clusters, axis=1)


def _arrangements(labels: Labels) -> Labels:
    """The distinct orders of some labels: place the rarest, then arrange the rest around it."""
    values, counts = np.unique(labels, return_counts=True)
    if len(values) == 1:
        return labels[None, :]
    rarest = values[counts.argmin()]
    places = np.array(list(combinations(range(len(labels)), int(counts.min()))))
    is_other = np.ones((len(places), len(labels)), dtype=bool)
    np.put_along_axis(is_other, places, False, axis=1)
    others = _arrangements(labels[labels != rarest])
    found = np.full((len(others) * len(places), len(labels)), rarest, dtype=np.uint8)
    found[np.tile(is_other, (len(others), 1))] = np.repeat(others, len(places), axis=0).ravel()
    return found
