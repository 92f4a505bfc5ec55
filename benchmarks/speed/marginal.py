"""MAC₁ and the marginal screen beside SciPy's vectorised Kolmogorov–Smirnov test."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.stats import ks_2samp

import discrepant as dc
from benchmarks.studies.marginal_oracles import null_features
from benchmarks.timing import Row, seconds

TITLE = "Marginal screening"
PEER = "`ks_2samp(axis=0)`"


def _study(kind: str, rows: int, features: int) -> tuple[np.ndarray, np.ndarray]:
    rng, groups = np.random.default_rng(0), np.arange(rows) >= rows // 2
    if kind != "20% signals":
        return null_features(kind, rows, features, rng), groups
    data = rng.normal(size=(rows, features))
    data[groups, : features // 5] += 1
    return data, groups


def _peer(data: np.ndarray, groups: np.ndarray) -> float:
    return seconds(partial(ks_2samp, data[groups], data[~groups], axis=0))


def rows() -> Iterator[Row]:
    data, groups = _study("normal", 400, 2000)
    job, ours = "`mac_scores`, 400 × 2,000", seconds(partial(dc.mac_scores, data, groups))
    yield Row(job, ours, PEER, _peer(data, groups), 20)
    yield Row(job, ours, "the floor: `numpy.sort(axis=0)`", seconds(partial(np.sort, data, axis=0)))
    shapes = (400, 2000), (100, 20_000)
    targets = [(k, *shape, 2) for shape in shapes for k in ("normal", "Poisson", "20% signals")]
    others = [
        ("zero-inflated", 400, 2000, None),
        ("normal", 20_000, 100, None),
        ("normal", 200_000, 4, None),
    ]
    for kind, n_rows, features, target in [*targets, *others]:
        data, groups = _study(kind, n_rows, features)
        ours = seconds(partial(dc.screen_marginal, data, groups, rng=0))
        job = f"`screen_marginal`, {n_rows:,} × {features:,}, {kind}"
        yield Row(job, ours, PEER, _peer(data, groups), target)
    data, groups = _study("normal", 400, 2000)
    each = np.arange(400)
    designs = {
        "4 strata": {"strata": each % 4},
        "4 strata, KS": {"strata": each % 4, "statistic": "ks"},
        "100 clusters": {"clusters": each // 4},
        "a covariate": {"covariates": np.sin(each)},
        "5 groups": {"groups": each % 5},
    }
    theirs = _peer(data, groups)
    for words, design in designs.items():
        ours = seconds(partial(dc.screen_marginal, data, **{"groups": groups} | design, rng=0))
        job = f"`screen_marginal`, 400 × 2,000, {words}"
        yield Row(job, ours, f"{PEER}, two plain groups", theirs)
