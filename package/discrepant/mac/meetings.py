"""Crossing the balls of one block of features with those of another.

A quick test in single precision, with room for its rounding, passes over the tables that cannot
beat their pair's best. The others are valued in double precision, so no result depends on it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..execution.jit import compiled
from ..inputs import Floats
from .bitsets import (
    HALF,
    LOWER_HALF,
    Words,
    count_shared,
    shared_in_slab,
    shared_in_stripe,
)
from .crossing import chi_square
from .vectors import LANES, as_bits, bit_count, lowest_bit, register

Singles = NDArray[np.float32]

# If more than this many of the first 32 partners pass, all are valued as vectors.
MANY = 2
ONE = np.float32(1)
# Per row of the study: several times what single precision can lose in the quick test.
ROUNDING = 1e-6
# What the quick test needs of a ball. Each is the offset of a run of LANES numbers.
MEMBERS, ROWS, SHARE_IN, SHARE_OUT, PER_ROW_IN, PER_ROW_OUT, OWN, N_TERMS = range(
    0, 8 * LANES, LANES
)


class Blocks(NamedTuple):
    """The features, a block at a time, and room for their balls."""

    values: Floats
    shifts: Words
    observed: Words
    has_gaps: NDArray[np.bool_]
    balls: Words
    sizes: Words
    terms: Singles


@compiled(inline="always")
def describe(sizes: Words, n: int, size: int, terms: Singles) -> None:
    """Work out what the quick test needs of each of a block's balls."""
    for b in range(LANES):
        members, rows = _unpacked(sizes[b])
        per_row_in, per_row_out = 1 / max(rows, 1.0), 1 / max(size - rows, 1.0)
        terms[MEMBERS + b], terms[ROWS + b] = members, rows
        terms[SHARE_IN + b] = members * per_row_in
        terms[SHARE_OUT + b] = (n - members) * per_row_out
        terms[PER_ROW_IN + b], terms[PER_ROW_OUT + b] = per_row_in, per_row_out
        terms[OWN + b] = (members - rows * (n / size)) ** 2 * (per_row_in + per_row_out)


@compiled(inline="always")
def _unpacked(count: np.uint32) -> tuple[float, float]:
    """The rows of the first group, and all rows."""
    members = np.int32(count >> HALF)
    return np.float64(members), np.float64(np.int32(members + np.int32(count & LOWER_HALF)))


@compiled(inline="always")
def table_value(both: np.uint32, left: np.uint32, right: np.uint32, everyone: np.uint32) -> float:
    """The chi-square from packed counts; 0 unless the centre has company in both balls."""
    inner = _unpacked(both)
    value = chi_square(inner, _unpacked(left), _unpacked(right), _unpacked(everyone))
    return value if inner[1] >= 2 else 0.0


@compiled(inline="always")
def bar_of(best: Any, n: int, m: int) -> Any:
    """A chi-square in the units of `_may_beat`, and lowered for its rounding."""
    slack = ROUNDING * (n + m)
    return best * ((1 - 4 * slack) * n * m / (n + m) ** 2) - slack


# It allocates nothing, so numba need not count references to its views.
@compiled(fastmath={"contract"}, _nrt=False)
def meet(
    blocks: Blocks,
    i: int,
    j: int,
    skipped: int,
    n_edges: int,
    n: int,
    m: int,
    best: Floats,
    bars: Singles,
) -> None:
    """Test all of an edge's tables before valuing any: a branch on each would cost more."""
    shifts, empty = blocks.shifts, np.float32(ROUNDING * (n + m))
    later, passes = register(np.uint32, LANES), register(np.bool_, LANES)
    queue, partners = register(np.intp, LANES), register(np.uint64, LANES)
    for k in range(n_edges):
        left, right = blocks.balls[i, k], blocks.balls[j, k]
        stripes, terms = (left[0], right[0]), (blocks.terms[i, k], blocks.terms[j, k])
        waiting = np.uintp(0)
        for a in range(LANES):
            if a < skipped:
                continue
            if len(shifts) == 1:
                _test(stripes, terms, a, later, False, bars[a], empty, passes)
            else:
                count_shared(left, a, right, shifts, 1, later)
                _test(stripes, terms, a, later, True, bars[a], empty, passes)
            passed = as_bits(passes)
            queue[waiting], partners[waiting] = a, passed
            waiting += np.uintp(passed != 0)
        for turn in range(waiting):
            a = queue[turn] & (LANES - 1)
            own, sizes = blocks.sizes[i, k, a], blocks.sizes[j, k]
            _raise_best(left, a, right, partners[turn], shifts, own, sizes, n, m, best[a], bars[a])


@compiled(inline="always")
def _test(
    stripes: tuple[Words, Words],
    terms: tuple[Singles, Singles],
    a: int,
    later: Words,
    has_later: bool,
    bars: Singles,
    empty: np.float32,
    passes: NDArray[np.bool_],
) -> None:
    """Put each table to the quick test, given the first stripe and any counts from later ones."""
    (near, far), (ours, theirs) = stripes, terms
    for b in range(LANES):
        rest = later[b] if has_later else np.uint32(0)
        x = np.uint32(shared_in_slab(near, a, far, b, 0) + np.uint32(rest >> HALF))
        y = np.uint32(shared_in_slab(near, a, far, b, 1) + np.uint32(rest & LOWER_HALF))
        passes[b] = _may_beat(x, y, ours, a, theirs, b, bars[b], empty)


@compiled(inline="always")
def _raise_best(
    left: Words,
    a: int,
    right: Words,
    partners: np.uint64,
    shifts: Words,
    own: np.uint32,
    sizes: Words,
    n: int,
    m: int,
    best: Floats,
    bars: Singles,
) -> None:
    """Value the tables of the partners whose bits are set, or of all if that is quicker."""
    everyone, both = np.uint32((n << HALF) + m), register(np.uint32, LANES)
    if bit_count(np.uint32(partners)) > MANY:
        count_shared(left, a, right, shifts, 0, both)
        for b in range(LANES):
            best[b] = max(best[b], table_value(both[b], own, sizes[b], everyone))
            bars[b] = bar_of(best[b], n, m)
        return
    while partners:
        b, count = lowest_bit(partners) & (LANES - 1), np.uint32(0)
        partners &= partners - np.uint64(1)
        for stripe in range(len(shifts)):
            count += shared_in_stripe(left[stripe], a, right[stripe], b, shifts[stripe])
        best[b] = max(best[b], table_value(count, own, sizes[b], everyone))
        bars[b] = bar_of(best[b], n, m)


@compiled(inline="always")
def _may_beat(
    x: np.uint32,
    y: np.uint32,
    ours: Singles,
    a: int,
    theirs: Singles,
    b: int,
    bar: np.float32,
    empty: np.float32,
) -> bool:
    """Whether a table passes the bar, given each group's rows in both balls, with no division.

    Its chi-square is the left ball's own, plus excess² / variance for the right ball's cut
    inside it and outside it. ``empty`` keeps the variance of a void cut above 0.
    """
    members_in, rows_in = np.float32(np.int32(x)), np.float32(np.int32(x + y))
    members_out, rows_out = theirs[MEMBERS + b] - members_in, theirs[ROWS + b] - rows_in
    excess_in = members_in - ours[SHARE_IN + a] * rows_in
    excess_out = members_out - ours[SHARE_OUT + a] * rows_out
    variance_in = rows_in * (ONE - ours[PER_ROW_IN + a] * rows_in) + empty
    variance_out = rows_out * (ONE - ours[PER_ROW_OUT + a] * rows_out) + empty
    room = (bar - ours[OWN + a]) * variance_in - excess_in * excess_in
    return excess_out * excess_out * variance_in > room * variance_out


@compiled(_nrt=False)
def meet_with_gaps(
    blocks: Blocks, i: int, j: int, skipped: int, n_edges: int, best: Floats
) -> None:
    """Each pair has rows of its own, so every margin of its table has to be counted."""
    both, everyone = register(np.uint32, LANES), register(np.uint32, LANES)
    ours, theirs = register(np.uint32, LANES), register(np.uint32, LANES)
    has_left, has_right, shifts = blocks.observed[i], blocks.observed[j], blocks.shifts
    for a in range(skipped, LANES):
        top = best[a]
        count_shared(has_left, a, has_right, shifts, 0, everyone)
        for k in range(n_edges):
            left, right = blocks.balls[i, k], blocks.balls[j, k]
            count_shared(left, a, right, shifts, 0, both)
            count_shared(left, a, has_right, shifts, 0, ours)
            count_shared(has_left, a, right, shifts, 0, theirs)
            for b in range(LANES):
                top[b] = max(top[b], table_value(both[b], ours[b], theirs[b], everyone[b]))
