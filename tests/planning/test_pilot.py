import json
import math

import numpy as np
import pandas as pd
import pytest

import discrepant as dc
from discrepant import InputError, Population, sample_size_from_pilot
from tests.rates import assert_rate_at_least, assert_rate_at_most, assert_rate_near


@pytest.mark.parametrize(
    ("p", "shared", "shift"),
    [(200, {}, 0.15), (40, {"correlation": 0.3, "law": "expon"}, 0.45)],
)
def test_the_interval_covers_the_true_size(p, shared, shift):
    x, y = (Population(mean, n_features=p, **shared) for mean in (0, shift))
    truth, rng = dc.sample_size(x, y, n_resamples=199).n, np.random.default_rng(0)
    pilots = [
        sample_size_from_pilot(x.sample(25, rng), y.sample(30, rng), n_resamples=199, rng=rng)
        for _ in range(80)
    ]
    assert_rate_at_least([pilot.n_low <= truth <= pilot.n_high for pilot in pilots], 0.95)
    assert_rate_near([pilot.n > truth for pilot in pilots], 0.5)
    assert np.mean([math.isfinite(pilot.n_high) for pilot in pilots]) > 0.4


def test_shuffled_labels_promise_nothing(speech):
    data, rng = speech.drop(columns=["class", "gender"]).to_numpy(), np.random.default_rng(0)
    pilots = []
    for _ in range(80):
        x, y = np.split(data[rng.choice(len(data), 30, replace=False)], 2)
        pilots.append(sample_size_from_pilot(x, y, scale=True, n_resamples=199, rng=rng))
    assert_rate_at_most([math.isfinite(pilot.n_high) for pilot in pilots], 0.025)
    unbounded = max(pilots, key=lambda pilot: pilot.pvalue)
    assert unbounded.n == math.inf
    assert "no sample size can promise" in repr(unbounded)
    assert json.loads(json.dumps(unbounded.to_dict(), allow_nan=False))["n_high"] is None


def test_a_table_gives_the_tests_statistic_and_ordered_sizes(clean):
    pilot = sample_size_from_pilot(clean, groups="group", ratio=2, rng=0)
    test = dc.mmd_test(clean, groups="group", rng=0)
    assert (pilot.mmd_squared, pilot.pvalue) == (test.statistic, test.pvalue)
    assert pilot.mmd_low < pilot.mmd_squared < pilot.mmd_high
    assert pilot.n_low <= pilot.n <= pilot.n_high < math.inf
    assert pilot.m == 2 * pilot.n
    assert pilot.curve.query("power >= 0.8")["n"].min() == pilot.n


@pytest.mark.parametrize(
    ("values", "labels", "message"),
    [
        (np.arange(18), np.arange(18) % 3, "two groups"),
        (np.arange(18), np.arange(18) < 4, "needs 5"),
        (np.arange(18) % 2, np.arange(18) % 2, "does not vary"),
        (np.r_[np.nan, 1:18], np.arange(18) % 2, "missing"),
    ],
)
def test_unusable_pilots_are_refused(values, labels, message):
    with pytest.raises(InputError, match=message):
        sample_size_from_pilot(pd.DataFrame({"value": values}), groups=labels)


def test_a_negative_estimate_does_not_rule_out_every_size():
    x = np.random.default_rng(0).normal(size=(20, 50))
    pilot = sample_size_from_pilot(x, x, rng=0)
    assert pilot.mmd_squared < pilot.mmd_low == 0 < pilot.mmd_high
    assert pilot.n_low < pilot.n_high == math.inf


@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_a_pilots_unit_does_not_matter(unit):
    x, y = np.random.default_rng(0).normal(size=(2, 20, 50))
    plain, scaled = (
        sample_size_from_pilot(u * x, u * (y + 0.35), kernel="linear", bandwidth=1, rng=0)
        for u in (1, unit)
    )
    assert (scaled.n_low, scaled.n, scaled.n_high) == (plain.n_low, plain.n, plain.n_high)
    assert scaled.mmd_high / unit**2 == pytest.approx(plain.mmd_high)
