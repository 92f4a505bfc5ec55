"""MAC₂ of many pairs of features at once.

For one centre and edge each feature has one ball, which serves all of its pairs, and the rows in
two balls are an AND and a bit count. A test in single precision, with room for its rounding,
passes over the tables that cannot beat their pair's best. The others are valued in double.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..execution.jit import compiled
from ..inputs import Floats, Labels
from .bitsets import (
    HALF,
    LOWER_HALF,
    SLAB,
    STRIPE_WORDS,
    Words,
    count_shared,
    draw_balls,
    lay_out,
    observed_rows,
    shared_in_slab,
    shared_in_stripe,
)
from .crossing import chi_square
from .vectors import LANES, aligned, as_bits, bit_count, lowest_bit, register

Singles = NDArray[np.float32]
Indices = NDArray[np.intp]

EDGES_AT_ONCE = 32
MANY = 2
ONE = np.float32(1)
# Per row of the study: over ten times what single precision can lose in the quick test.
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


def pair_maxima(
    left: Floats, right: Floats | None, labels: Labels, centres: range, floors: Floats | float = 0.0
) -> Floats:
    """The largest chi-square, over some centres, of each left feature with each right one.

    Both are (features, rows), and a pair is counted on the rows that both have. With no
    ``right``, the left features are paired among themselves, above the diagonal only. A pair
    that does not pass its floor gets the floor; high floors save time.

    >>> xor = np.array([[0.0, 0, 1, 1, 0, 0, 1, 1], [0, 0, 1, 1, 1, 1, 0, 0]])
    >>> float(pair_maxima(xor, None, np.repeat([0, 1], 4), range(8))[0, 1])
    8.0
    """
    sides = [left] if right is None else [left, right]
    places, shifts = lay_out(labels)
    blocks = _blocks(sides, places, shifts)
    n_left, spare = -(-len(left) // LANES), -len(left) % LANES
    first_right = 0 if right is None else n_left
    meetings = np.array(
        [
            (i, j, 0 if i else spare)
            for i in range(n_left)
            for j in range(max(i, first_right), len(blocks.values))
        ]
    )
    padded = np.full((n_left, LANES, len(blocks.values) - first_right, LANES), np.inf)
    found = padded.reshape(n_left * LANES, -1)[spare:, -len(sides[-1]) :]
    found[:] = floors
    squares = np.s_[meetings[:, 0], :, meetings[:, 1] - first_right]
    best = aligned((len(meetings), LANES, LANES), np.float64)
    best[:] = padded[squares]
    bars = aligned(best.shape, np.float32)
    bars[:] = _bar.py_func(best, np.count_nonzero(labels == 0), np.count_nonzero(labels))
    groups = places[labels == 0], places[labels == 1]
    _scan(blocks, meetings, places[centres], labels[centres] == 0, *groups, best, bars)
    padded[squares] = best
    return found


def _blocks(sides: list[Floats], places: Indices, shifts: Words) -> Blocks:
    """Fill up each side's first block, where a triangle of pairs wastes least, with repeats."""
    features = np.concatenate([np.pad(s, ((-len(s) % LANES, 0), (0, 0)), "edge") for s in sides])
    by_block = features.reshape(-1, LANES, len(places))
    count = len(by_block)
    values = aligned((count, 2 * SLAB * len(shifts), LANES), np.float64)
    values[:] = np.nan
    values[:, places] = by_block.transpose(0, 2, 1)
    return Blocks(
        values,
        shifts,
        observed_rows(values),
        np.isnan(by_block).any(axis=(1, 2)),
        aligned((count, EDGES_AT_ONCE, len(shifts), STRIPE_WORDS * LANES), np.uint32),
        aligned((count, EDGES_AT_ONCE, LANES), np.uint32),
        aligned((count, EDGES_AT_ONCE, N_TERMS), np.float32),
    )


@compiled
def _scan(
    blocks: Blocks,
    meetings: Indices,
    centres: Indices,
    in_first: NDArray[np.bool_],
    first: Indices,
    second: Indices,
    best: Floats,
    bars: Singles,
) -> None:
    """A meeting is a left block, a right block, and the first left feature that is no filler."""
    n, m = len(first), len(second)
    for c, centre in enumerate(centres):
        # The centre as its own edge stands for its copies.
        others = np.append(second if in_first[c] else first, centre)
        step = -(-len(others) // -(-len(others) // EDGES_AT_ONCE))
        for start in range(0, len(others), step):
            edges = others[start : start + step]
            for i in range(len(blocks.values)):
                sizes = blocks.sizes[i]
                draw_balls(blocks.values[i], centre, edges, blocks.shifts, blocks.balls[i], sizes)
                for k in range(len(edges)):
                    _describe(sizes[k], n, n + m, blocks.terms[i, k])
            for k in range(len(meetings)):
                i, j, skipped = meetings[k, 0], meetings[k, 1], meetings[k, 2]
                if blocks.has_gaps[i] or blocks.has_gaps[j]:
                    _meet_with_gaps(blocks, i, j, skipped, len(edges), best[k])
                else:
                    _meet(blocks, i, j, skipped, len(edges), n, m, best[k], bars[k])


@compiled(inline="always")
def _describe(sizes: Words, n: int, size: int, terms: Singles) -> None:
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
def _value(both: np.uint32, left: np.uint32, right: np.uint32, everyone: np.uint32) -> float:
    """The chi-square from packed counts; 0 unless the centre has company in both balls."""
    inner = _unpacked(both)
    value = chi_square(inner, _unpacked(left), _unpacked(right), _unpacked(everyone))
    return value if inner[1] >= 2 else 0.0


@compiled(inline="always")
def _bar(best: Any, n: int, m: int) -> Any:
    """A chi-square in the units of `_may_beat`, and lowered for its rounding."""
    slack = ROUNDING * (n + m)
    return best * ((1 - 4 * slack) * n * m / (n + m) ** 2) - slack


# It allocates nothing, so numba need not count references to its views.
@compiled(fastmath={"contract"}, _nrt=False)
def _meet(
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
    queue, partners = register(np.uintp, LANES), register(np.uint64, LANES)
    for k in range(n_edges):
        left, right = blocks.balls[i, k], blocks.balls[j, k]
        ours, theirs, near, far = blocks.terms[i, k], blocks.terms[j, k], left[0], right[0]
        waiting = np.uintp(0)
        for a in range(LANES):
            if a < skipped:
                continue
            if len(shifts) == 1:
                _test(near, far, ours, theirs, a, later, False, bars[a], empty, passes)
            else:
                count_shared(left, a, right, shifts, 1, later)
                _test(near, far, ours, theirs, a, later, True, bars[a], empty, passes)
            passed = as_bits(passes)
            queue[waiting], partners[waiting] = a, passed
            waiting += np.uintp(passed != 0)
        for turn in range(waiting):
            a = np.intp(queue[turn]) & (LANES - 1)
            own, sizes = blocks.sizes[i, k, a], blocks.sizes[j, k]
            _raise_best(left, a, right, partners[turn], shifts, own, sizes, n, m, best[a], bars[a])


@compiled(inline="always")
def _test(
    near: Words,
    far: Words,
    ours: Singles,
    theirs: Singles,
    a: int,
    later: Words,
    has_later: bool,
    bars: Singles,
    empty: np.float32,
    passes: NDArray[np.bool_],
) -> None:
    """Put each table to the quick test, given the first stripe and any counts from later ones."""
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
            best[b] = max(best[b], _value(both[b], own, sizes[b], everyone))
            bars[b] = _bar(best[b], n, m)
        return
    while partners:
        b, count = lowest_bit(partners) & (LANES - 1), np.uint32(0)
        partners &= partners - np.uint64(1)
        for stripe in range(len(shifts)):
            count += shared_in_stripe(left[stripe], a, right[stripe], b, shifts[stripe])
        best[b] = max(best[b], _value(count, own, sizes[b], everyone))
        bars[b] = _bar(best[b], n, m)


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
def _meet_with_gaps(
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
                top[b] = max(top[b], _value(both[b], ours[b], theirs[b], everyone[b]))
