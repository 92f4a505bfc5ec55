"""The ingredients of a prediction, each against an independent calculation."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from discrepant import Kernel, Population, predict_power
from discrepant.planning.alternative import PAIRS, Alternative
from discrepant.planning.condensed import Condensed
from discrepant.planning.exact import exact_mmd_squared
from discrepant.planning.expansion import Expansion
from discrepant.planning.integration import integrate, integrate_mmd_squared
from discrepant.planning.normality import law_is_hidden
from discrepant.planning.quadratic_form import QuadraticForm, Spectrum
from discrepant_symbolic import terms_at

GAUSSIAN = Kernel("gaussian")
SKEWED = stats.rv_discrete(values=([-0.5, 2], [0.8, 0.2]))
SIGNS = stats.rv_discrete(values=([-1, 1], [0.5, 0.5]))


def pair(n_features, x, y):
    return Alternative(*(Population(n_features=n_features, **keywords) for keywords in (x, y)))


@pytest.mark.parametrize(
    ("n_features", "x", "y", "expected"),
    [
        (800, {}, {"mean": 1600**-0.5}, [2.296019, 1.149085, 3.123780]),
        (800, {}, {"ar1": 0.7}, [4.368730, 2.190871, 2.978056]),
        (50, {"mean": 1}, {"law": stats.poisson(1)}, [0.574336, 0.521907, 0.605889]),
        (800, {}, {"ar1": 0.5}, [1.521877, 0.762114, 1.035969]),
    ],
)
def test_exact_mmd_of_the_papers_examples(n_features, x, y, expected):
    populations = pair(n_features, x, y).populations
    for kernel, value in zip(("gaussian", "laplacian", "energy"), expected, strict=True):
        prediction = predict_power(*populations, 100, kernel=kernel, bandwidth=2 * n_features)
        assert prediction.mmd_source == "exact"
        assert 1e4 * prediction.mmd_squared == pytest.approx(value, abs=6e-7)


def test_leading_terms_of_example_three():
    populations = pair(800, {}, {"ar1": 0.7}).populations
    for kernel, value in ("gaussian", 4.407331), ("laplacian", 2.203666), ("energy", 2.995092):
        prediction = predict_power(*populations, 100, kernel=kernel, bandwidth=1600)
        assert 1e4 * (prediction.delta0 + prediction.t1) == pytest.approx(value, abs=6e-7)


@pytest.mark.parametrize(
    "formula", ["energy", "matern52", "exp(-x^0.75)", "-log(1 + x)", "exp(-x) + exp(-x/9)"]
)
@pytest.mark.parametrize("p", [1, 30])
def test_exact_mmd_of_any_formula_equals_quadrature(formula, p):
    kernel, gamma = Kernel(formula), 1.5 * p
    laws = stats.chi2(p, scale=2), stats.chi2(p, scale=4), stats.ncx2(p, 0.25 * p / 3, scale=3)
    means = [law.expect(lambda d: kernel(d / gamma), ub=law.isf(1e-14)) for law in laws]
    ours = exact_mmd_squared(pair(p, {}, {"mean": 0.5, "cov": 2}), kernel, gamma)
    assert ours == pytest.approx(np.dot(means, [1, 1, -2]), rel=1e-5)


def test_exact_mmd_of_unrelated_matrices_equals_the_determinant_formula():
    first, second = stats.wishart(8, np.eye(5) / 8).rvs(2, random_state=0)
    gap = np.linspace(-1, 1, 5)

    def mean_kernel(cov, mean):
        stretched = np.eye(5) + 2 * cov / 7
        return (
            np.exp(-mean @ np.linalg.solve(stretched, mean) / 7) / np.linalg.det(stretched) ** 0.5
        )

    within = mean_kernel(2 * first, 0 * gap) + mean_kernel(2 * second, 0 * gap)
    ours = exact_mmd_squared(pair(5, {"mean": gap, "cov": first}, {"cov": second}), GAUSSIAN, 7)
    assert ours == pytest.approx(within - 2 * mean_kernel(first + second, gap), rel=1e-8)


def enumerated(population, law):
    """Every row of a population of two-point components, with its chance."""
    outcomes = np.array(list(product([0, 1], repeat=population.n_features)))
    return population.from_components(law.xk[outcomes].astype(float)), law.pk[outcomes].prod(axis=1)


def test_distance_moments_and_integrated_mmd_equal_enumeration():
    x = {"law": SKEWED, "ar1": 0.6, "mean": [0.3, 0, -0.5, 1]}
    alternative = pair(4, x, {"law": SIGNS, "cov": [1, 2, 0.5, 1]})
    groups = list(map(enumerated, alternative.populations, (SKEWED, SIGNS)))
    mean_kernels = []
    for (a, b), cumulants in zip(PAIRS, alternative.cumulants, strict=True):
        squared = cdist(groups[a][0], groups[b][0], "sqeuclidean").ravel()
        chances = np.outer(groups[a][1], groups[b][1]).ravel()
        mean = chances @ squared
        np.testing.assert_allclose(cumulants[:2], [mean, chances @ (squared - mean) ** 2])
        mean_kernels.append(chances @ np.exp(-squared / 5))
    value, error = integrate_mmd_squared(alternative, GAUSSIAN, 5)
    assert error < 0.02 * value
    assert value == pytest.approx(np.dot(mean_kernels, [1, 1, -2]), abs=3 * error)


@pytest.mark.parametrize(
    ("x", "y", "tolerance"),
    [
        ({"ar1": 0.3}, {"ar1": 0.6, "mean": 0.02, "cov": 1.02}, 1e-3),
        ({"mean": 1}, {"law": "poisson(1)"}, 0.02),
        ({"mean": 0, "law": "expon"}, {"mean": 0.02, "law": "uniform", "cov": 1.03}, 0.01),
    ],
)
def test_the_series_agrees_with_the_exact_value(x, y, tolerance):
    alternative = pair(600, x, y)
    exact = exact_mmd_squared(alternative, GAUSSIAN, 1200)
    series = Expansion(alternative, GAUSSIAN, 1200).mmd_squared()
    assert series == pytest.approx(exact, rel=tolerance)


def test_a_large_stationary_population_agrees_with_its_matrix():
    x = Population(0.01, ar1=0.6, n_features=1001, law="expon")
    y = Population(0, bands=[0.4], n_features=1001)
    dense = Population(0.01, x.covariance.matrix(), law="expon")
    ours, theirs = predict_power(x, y, 400), predict_power(dense, y, 400)
    assert ours.mmd_squared == pytest.approx(theirs.mmd_squared, rel=2e-3)
    assert 0.2 < ours.power < 0.9
    assert ours.power == pytest.approx(theirs.power, abs=2e-3)


def test_the_variance_tends_to_the_derived_one():
    alternative = pair(50_000, {"law": "expon", "mean": 0.2}, {"cov": 1.1})
    spectrum = Expansion(alternative, GAUSSIAN, 1e5).spectrum(0.75).scaled(1 / 1000 + 1 / 3000)
    terms = terms_at(GAUSSIAN, alternative.moments, 1e5, 1000, 3000)
    assert 2 * spectrum.traces[0] == pytest.approx(terms.v11, rel=0.005)
    assert 4 * spectrum.forms[0] == pytest.approx(terms.variance - terms.v11, rel=0.005)


def test_expansion_and_integration_agree_where_both_hold():
    alternative = pair(100, {"ar1": 0.3}, {"ar1": 0.3, "mean": 0.1, "cov": 1.1})
    expansion = Expansion(alternative, GAUSSIAN, 200)
    expanded, integrated = expansion.spectrum(0.3), integrate(alternative, GAUSSIAN, 200, [0.3])
    assert expansion.holds
    np.testing.assert_allclose(expanded.traces[:2], integrated.spectra[0].traces[:2], rtol=0.08)
    np.testing.assert_allclose(expanded.forms[0], integrated.spectra[0].forms[0], rtol=0.08)


@pytest.mark.parametrize(("freedom", "shift"), [(1, 0.0), (1, 8.0), (4, 3.0), (500, 60.0)])
def test_equal_eigenvalues_give_the_noncentral_chi_square(freedom, shift):
    form = QuadraticForm(shift, Spectrum(np.full(3, float(freedom)), np.full(3, shift)))
    chances = np.array([0.3, 0.05, 1e-3, 1e-6])
    points = stats.ncx2.isf(chances, freedom, shift + 1e-12) - freedom
    np.testing.assert_allclose(form.tail(points), chances, rtol=0.02)
    np.testing.assert_allclose(form.upper_quantile(chances), points, rtol=0.002, atol=0.01)


def test_a_spike_above_a_bulk_gives_the_simulated_distribution():
    eigenvalues, shift = np.r_[20.0, np.ones(200)], np.r_[0, np.full(200, 0.6)]
    noise = np.random.default_rng(0).standard_normal((40_000, 201)) * eigenvalues**0.5
    draws = ((shift + noise) ** 2).sum(axis=1) - eigenvalues.sum()
    powers = eigenvalues ** np.arange(1, 5)[:, None]
    form = QuadraticForm(shift @ shift, Spectrum(powers[1:].sum(axis=1), powers[:3] @ shift**2))
    chances = np.array([0.05, 0.2, 0.5, 0.8, 0.95])
    np.testing.assert_allclose(form.tail(np.quantile(draws, 1 - chances)), chances, atol=0.008)


def test_exact_mmd_of_one_binary_feature():
    alternative = pair(1, {"law": "bernoulli(0.5)"}, {"law": "bernoulli(0.55)"})
    expected = 2 * 0.05**2 * (1 - np.exp(-1))
    assert exact_mmd_squared(alternative, Kernel("laplacian"), 1) == pytest.approx(expected, 1e-5)


WIDE = [
    (60, {"spikes": 9}, {"spikes": 4, "cov": 2, "mean": 0.5}),
    (3000, {"ar1": 0.6}, {"ar1": 0.6, "mean": 0.3}),
    (3000, {"ar1": 0.3}, {"bands": [-0.4], "mean": np.repeat([1, 0], [50, 2950])}),
    (2000, {"spectrum": 1 / np.arange(1, 2001) ** 0.5}, {"cov": 0.05, "mean": 0.1}),
    (400, {"cov": np.arange(400) % 2}, {"cov": np.arange(400) % 2, "mean": 0.5}),
]


@pytest.mark.parametrize(("p", "x", "y"), WIDE)
def test_condensed_studies_have_the_distances_of_full_ones(p, x, y):
    alternative = pair(p, x, y)
    rows = Condensed(alternative, 4).studies((2, 2), 20_000, np.random.default_rng(0))
    assert rows.shape[2] < p / 5
    for (i, j), cumulants in zip([(0, 1), (2, 3), (1, 2)], alternative.cumulants, strict=True):
        squared = ((rows[:, i] - rows[:, j]) ** 2).sum(axis=1)
        assert squared.mean() == pytest.approx(cumulants[0], abs=4 * stats.sem(squared))
        assert squared.var() == pytest.approx(cumulants[1], rel=0.05)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ({"spikes": 300}, {"spikes": 300, "cov": 1.1, "mean": 0.1}),
        ({"cov": np.resize([1, 5], 4000)}, {"cov": np.resize([5, 1], 4000)}),
    ],
)
def test_condensed_twins_integrate_to_the_exact_mmd(x, y):
    alternative = pair(4000, x, y)
    value, error = integrate_mmd_squared(alternative, GAUSSIAN, 8000)
    assert error < 0.02 * value
    assert value == pytest.approx(exact_mmd_squared(alternative, GAUSSIAN, 8000), abs=3 * error)


def test_bins_keep_a_small_difference_in_covariance():
    x, y = (1 + slope * np.linspace(-1, 1, 40_000) for slope in (0.5, 0.55))
    condensed = Condensed(pair(40_000, {"cov": x}, {"cov": y}), 8)
    alone = np.subtract(*(p.covariance.variances for p in condensed.populations))
    binned = np.subtract(*condensed.deviations**2)
    kept = alone @ alone + condensed.freedoms @ binned**2
    assert kept == pytest.approx((x - y) @ (x - y), rel=0.01)


@pytest.mark.parametrize(
    ("structure", "y", "bandwidth", "expected"),
    [
        ({"correlation": 0.3}, {"mean": 2}, 4000, True),
        ({"correlation": 0.3}, {"mean": 2}, 100, False),
        ({"correlation": 0.3}, {"law": "uniform"}, 4000, False),
        ({"spikes": 600}, {"mean": 2}, 4000, False),
        ({}, {"mean": 2}, 4000, False),
    ],
)
def test_a_law_is_hidden_only_by_mixing(structure, y, bandwidth, expected):
    x = structure | {"law": "expon"}
    alternative = pair(2000, x, x | y)
    assert law_is_hidden(alternative, Expansion(alternative, GAUSSIAN, bandwidth)) == expected


def test_a_long_memory_is_not_condensed():
    assert Condensed(pair(1500, {"ar1": 0.99}, {"ar1": 0.99, "mean": 1}), 4).width == 1500


def test_unrelated_matrices_take_the_series_only_where_it_is_precise():
    for p, source in (400, "series"), (40, "exact"):
        alternative = pair(p, {"ar1": 0.3}, {"ar1": 0.5, "mean": 0.02})
        prediction = predict_power(*alternative.populations, 100, bandwidth=2 * p)
        exact = exact_mmd_squared(alternative, GAUSSIAN, 2 * p)
        assert prediction.mmd_source == source
        assert prediction.mmd_squared == pytest.approx(exact, rel=1e-3)
