"""Cutting two groups at random into pairs of blocks, whose summaries can be compared."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..calibration.matching import match
from ..inputs import Design

# One cut's p-value is partly luck, so each kind reports the median of several.
N_CUTS = 5
# Seven pairs give 64 patterns of signs, the fewest with a p-value below 0.025.
LEAST_PAIRS = 7
LEAST_SIZES = {"location": 1, "scale": 2, "dependence": 2, "shape": 4}
USUAL_PAIRS = 12
MOST_PAIRS = 32
USUAL_SIZE = 10
MOST_MEAN_PAIRS = 96
# More partners would add little precision, and would leave a skewed difference.
MOST_PARTNERS = 3


class Layout(NamedTuple):
    """How many pairs of blocks a cut has, and how many rows a block."""

    count: int  # type: ignore[assignment]
    size: int


def layout(n_pairs: int, kind: str) -> Layout | None:
    """Blocks as large as leaves enough of them to test; None if the rows are too few."""
    size = max(LEAST_SIZES[kind], min(n_pairs // USUAL_PAIRS, USUAL_SIZE), n_pairs // MOST_PAIRS)
    return Layout(n_pairs // size, size) if n_pairs >= LEAST_PAIRS * size else None


def mean_differences(design: Design, rng: np.random.Generator) -> Any:
    """A sparse matrix that turns rows into differences of matched means, second group less first.

    Its upper half matches units one to one. Its lower half also averages spare units of the
    larger group. A cluster enters by its mean.
    """
    from scipy import sparse

    rows, pairs, turns = match(design, rng)
    count = min(pairs.max() + 1, MOST_MEAN_PAIRS)
    blocks = rng.permutation(pairs.max() + 1)[pairs] % count
    labels = design.labels[rows].astype(np.intp)
    n_units = len(design.units)
    units: NDArray[np.intp] = np.arange(n_units) if design.clusters is None else design.clusters
    halves = []
    for used in turns == 0, turns < MOST_PARTNERS:
        sides = (2 * pairs + labels)[used]
        weights = (2 * labels[used] - 1) / np.bincount(sides)[sides]
        weights /= np.bincount(blocks[used], weights * labels[used])[blocks[used]]
        places = blocks[used], units[rows[used]]
        halves.append(sparse.csr_array((weights, places), shape=(count, n_units)))
    means = sparse.csr_array((1 / np.bincount(units)[units], (units, np.arange(len(units)))))
    return sparse.vstack(halves, format="csr") @ means
