"""Drawing small studies with as few random numbers as their distances need."""

import numpy as np

from ..inputs import Floats
from .alternative import Alternative
from .covariance import Diagonal
from .population import Population


class Studies:
    """Rows whose distances have the law of those of ``total`` rows from the two populations.

    A bulk of normal features of equal variance adds a Wishart matrix to the rows' products.
    Bartlett's triangular factor gives the same with only as many columns as there are rows.
    """

    def __init__(self, alternative: Alternative, total: int) -> None:
        self._populations = x, y = alternative.simplest
        self._freedom, self.width = 0, x.n_features
        if not (alternative.is_normal and all(isinstance(p.covariance, Diagonal) for p in (x, y))):
            return
        variances = np.column_stack([x.covariance.variances, y.covariance.variances])
        common = np.sort(variances, axis=0)[len(variances) // 2]
        in_bulk = np.isclose(variances, common, rtol=1e-9, atol=0).all(axis=1)
        if in_bulk.sum() <= 2 * total:
            return
        # One feature of the bulk stays, turned to carry all of its difference in means.
        gap = x.mean - y.mean
        first, second = np.vstack([variances[~in_bulk], common]).T
        kept_gap = np.r_[gap[~in_bulk], np.linalg.norm(gap[in_bulk])]
        self._populations = Population(kept_gap, first), Population(0, second)
        self._freedom, self._deviations = in_bulk.sum() - 1, np.sqrt(common)
        self.width = len(kept_gap) + total

    def draw(self, sizes: tuple[int, int], count: int, rng: np.random.Generator) -> Floats:
        """A (studies, rows, columns) array, with the rows of x first."""
        groups = zip(self._populations, sizes, strict=True)
        rows = np.hstack([p.sample(count * n, rng).reshape(count, n, -1) for p, n in groups])
        if not self._freedom:
            return rows
        steps = np.arange(sum(sizes))
        factors = np.tril(rng.standard_normal((count, len(steps), len(steps))), -1)
        factors[:, steps, steps] = np.sqrt(
            rng.chisquare(self._freedom - steps, (count, len(steps)))
        )
        return np.dstack([rows, factors * np.repeat(self._deviations, sizes)[:, None]])
