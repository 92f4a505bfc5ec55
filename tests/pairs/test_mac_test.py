import json
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import discrepant as dc
from benchmarks.direct_mac import mac
from tests.rates import assert_rate_at_most, assert_rate_near


@pytest.mark.parametrize("width", [1, 2, 4])
def test_the_reported_cells_give_the_statistic(width):
    rng = np.random.default_rng(width)
    names = list("abcd")[:width]
    x, y = (pd.DataFrame(rng.normal(s, size=(30, width)), columns=names) for s in (0, 0.8))
    found = dc.mac_test(x, y, n_resamples=99, rng=0)
    best, rows = found.best, pd.concat([x, y], ignore_index=True)
    assert found.statistic == pytest.approx(mac(x, y))
    assert sorted(name for side in best.split for name in side) == names
    assert best.centre == tuple(rows.loc[best.centre_row])
    gaps = rows - rows.loc[best.centre_row]
    outside = [
        np.linalg.norm(gaps[list(side)], axis=1) > radius + 1e-9
        for side, radius in zip(best.split, best.radii, strict=True)
    ]
    cell = np.ravel_multi_index(outside, [2] * len(outside))
    counts = np.array(
        [np.bincount(part, minlength=len(best.cells)) for part in cell.reshape(2, -1)]
    )
    assert best.cells.to_numpy().T.tolist() == counts.tolist()
    used = counts[:, counts.any(axis=0)]
    assert chi2_contingency(used, correction=False).statistic == pytest.approx(found.statistic)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_few_labelings_are_all_listed(width):
    data = np.random.default_rng(0).integers(6, size=(9, width)) + 2.0 * (np.arange(9) < 4)[:, None]
    values = [mac(data[[*c]], np.delete(data, c, axis=0)) for c in combinations(range(9), 4)]
    expected = np.mean(np.array(values) >= values[0] - 1e-9)
    assert dc.mac_test(data[:4], data[4:]).pvalue == pytest.approx(expected)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_extreme_samples(width):
    x = np.random.default_rng(0).normal(size=(30, width))
    assert dc.mac_test(x, x + 100, n_resamples=99, rng=0).pvalue == 0.01
    same = dc.mac_test(np.full((9, width), 0.1), np.full((12, width), 0.1), n_resamples=99)
    assert (same.statistic, same.pvalue) == (0, 1)


def test_level_with_correlated_features():
    rng = np.random.default_rng(1)
    draws = rng.normal(size=(400, 30, 3)) + 2 * rng.normal(size=(400, 30, 1))
    pvalues = np.array([dc.mac_test(z[:13], z[13:], 39, rng=rng).pvalue for z in draws])
    assert_rate_near(pvalues <= 0.05, 0.05)


@pytest.mark.parametrize(
    ("n", "m", "draw"),
    [
        (20, 20, lambda rng, size: rng.random(size) < 0.02),
        (4, 60, lambda rng, size: rng.poisson(2, size)),
    ],
)
def test_level_with_ties(n, m, draw):
    rng = np.random.default_rng(2)
    draws = draw(rng, (300, n + m, 2))
    assert_rate_at_most(
        [dc.mac_test(z[:n], z[n:], 39, rng=rng).pvalue <= 0.05 for z in draws], 0.05
    )


@pytest.mark.parametrize("option", ["strata", "clusters", "covariates"])
def test_the_design_removes_a_false_difference(option):
    rng = np.random.default_rng(3)
    subjects = np.repeat(np.arange(16), np.tile([1, 2, 3, 6], 4))
    late = np.arange(48) >= 24
    given = {"strata": late, "clusters": subjects, "covariates": late + 0.01 * rng.random(48)}
    groups = subjects % 8 < 4 if option == "clusters" else late ^ (np.arange(48) % 6 == 0)
    naive, allowed = [], []
    for _ in range(100):
        level = rng.normal(size=(16, 2))[subjects] if option == "clusters" else late[:, None]
        data = 4 * level + rng.normal(size=(48, 2))
        common = {"groups": groups, "n_resamples": 39, "rng": rng}
        naive.append(dc.mac_test(data, **common).pvalue <= 0.05)
        allowed.append(dc.mac_test(data, **common, **{option: given[option]}).pvalue <= 0.05)
    assert np.mean(naive) > 0.5
    assert_rate_at_most(allowed, 0.05)


def test_results_repeat_and_travel(clean):
    with dc.options(workers=1):
        one = dc.mac_test(clean, groups="group", n_resamples=199)
    with dc.options(workers=3):
        three = dc.mac_test(clean, groups="group", n_resamples=199, rng=one.seed)
    assert json.dumps(one.to_dict()) == json.dumps(pickle.loads(pickle.dumps(three)).to_dict())
    assert "MAC₃" in repr(one)
    assert "neither" in repr(one)


def test_a_dominant_column_is_named(clean):
    with pytest.warns(dc.DiscrepantWarning, match="x5"):
        dc.mac_test(clean.assign(x5=clean["x5"] * 1e6), groups="group", n_resamples=9)


def test_refusals(clean):
    with pytest.raises(dc.InputError, match=r"at most 10 features.*mmd_test"):
        dc.mac_test(np.zeros((5, 60)), np.ones((5, 60)))
    with pytest.raises(dc.InputError, match="two groups"):
        dc.mac_test(clean.drop(columns="group"), groups=np.arange(24) % 3)
    with pytest.raises(dc.InputError, match="30,000 rows"):
        dc.mac_statistic(np.zeros((30_000, 2)), np.ones((5, 2)))
    clean.loc["S03", "x5"] = np.nan
    with pytest.raises(dc.InputError, match="x5"):
        dc.mac_test(clean, groups="group")
    omitted = dc.mac_test(clean, groups="group", n_resamples=9, nan_policy="omit")
    assert omitted.best.cells.to_numpy().sum() == 23


def test_a_third_sample_is_pointed_to_the_kernel_tests():
    with pytest.raises(dc.InputError, match=r"two samples.*`mmd_test`"):
        dc.mac_test(*np.random.default_rng(0).normal(size=(3, 10, 2)))


def test_the_value_of_a_constant_column_changes_nothing():
    samples = np.random.default_rng(0).normal(size=(2, 40, 2))
    padded = (np.pad(samples, [(0, 0), (0, 0), (1, 0)], constant_values=c) for c in (0, 1.7e18))
    assert len({dc.mac_statistic(*own) for own in padded}) == 1


def test_the_statistic_takes_labels_and_can_omit_gaps():
    values, labels = [1, 3, 3, 4, 10, np.nan, 1, 4, 5, 7, 9], [0] * 6 + [1] * 5
    assert dc.mac_statistic(values, groups=labels, nan_policy="omit") == pytest.approx(2.5)
    with pytest.raises(dc.InputError, match="two groups"):
        dc.mac_statistic(range(6), groups=[0, 1, 2] * 2)
