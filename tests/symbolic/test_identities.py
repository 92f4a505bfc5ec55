"""Exact proofs on small discrete laws, and the published formulas that fail them."""

import itertools
import math
from fractions import Fraction
from functools import reduce

import numpy as np
import pytest
import sympy

from discrepant_symbolic import Moments, as_kernel, central_moment, derive, expansion, terms_at
from discrepant_symbolic.enumeration import (
    COIN,
    SKEWED,
    DiscreteLaw,
    distance_moments,
    mean_distance_covariance,
    population_moments,
)

HEAVY = (2, Fraction(1, 8)), (-2, Fraction(1, 8)), (0, Fraction(3, 4))
a, b, c, d = sympy.symbols("a b c d")
PAIRS = {
    "one feature": (DiscreteLaw([[1]], [SKEWED]), DiscreteLaw([[1]], [COIN], 1)),
    "correlated": (
        DiscreteLaw([[2, 1], [-1, 3]], [SKEWED, COIN], [1, -2]),
        DiscreteLaw([[1, 1], [0, 2]], [SKEWED, SKEWED], [0, Fraction(1, 3)]),
    ),
    "singular": (DiscreteLaw([[1], [2], [0]], [HEAVY], 1), DiscreteLaw([[3], [1], [1]], [SKEWED])),
    "any scales and means": (DiscreteLaw([[a]], [SKEWED], b), DiscreteLaw([[c]], [SKEWED], d)),
}


def at(expression, x, y, **more):
    values = population_moments(x, y)._asdict() | more
    return expression.subs({getattr(expansion, name): value for name, value in values.items()})


def is_zero(expression):
    return sympy.expand(expression) == 0


@pytest.mark.parametrize(("x", "y"), PAIRS.values(), ids=PAIRS)
def test_the_taus_and_t1_for_every_kernel_and_bandwidth(x, y):
    for tau, mean in zip(expansion.TAU_VALUES, distance_moments(x, y, 1), strict=True):
        assert is_zero(at(tau, x, y) - mean / expansion.gamma)
    (xx, yy, xy), (f_xx, f_yy, f_xy) = distance_moments(x, y, 2), expansion.f(2)
    definition = (f_xx * xx / 2 + f_yy * yy / 2 - f_xy * xy) / expansion.gamma**2
    assert is_zero(at(expansion.T1, x, y) - definition)


@pytest.mark.parametrize(("n", "m"), [(2, 2), (3, 2)])
@pytest.mark.parametrize(("x", "y"), PAIRS.values(), ids=PAIRS)
def test_the_variance_of_delta1_for_every_kernel_and_bandwidth(x, y, n, m):
    weights = np.array(expansion.f(1)) * [1, 1, -2] / expansion.gamma
    definition = weights @ mean_distance_covariance(x, y, n, m) @ weights
    assert is_zero(at(sum(expansion.VARIANCE_PARTS.values()), x, y, n=n, m=m) - definition)


def test_the_terms_of_a_polynomial_kernel_add_up_to_its_mmd():
    x, y = PAIRS["correlated"]
    derivation, gamma = derive("x^4 - 3*x^3 + x"), 7
    series = derivation.delta0 + sum(derivation.term(s) for s in (1, 2, 3))
    for order in (3, 4):
        series = series.subs(
            zip(expansion.distance_moments(order), distance_moments(x, y, order), strict=True)
        )

    def mean_kernel(one, other):
        u = ((one.points[:, None] - other.points) ** 2).sum(axis=2) / Fraction(gamma)
        return one.weights @ (u**4 - 3 * u**3 + u) @ other.weights

    mmd_squared = mean_kernel(x, x) + mean_kernel(y, y) - 2 * mean_kernel(x, y)
    assert at(series.subs(derivation.taus), x, y, gamma=gamma) == mmd_squared


def test_central_moments_from_cumulants():
    # Every cumulant of a Poisson law is its mean.
    assert [central_moment([1] * (order - 1)) for order in range(2, 8)] == [1, 1, 4, 11, 41, 162]


def test_the_published_variance_omits_the_cross_term():
    x, y = PAIRS["one feature"]
    terms = terms_at("x^2/2", Moments(*map(float, population_moments(x, y))), 1, 2, 2)
    weights = np.array(terms.slopes) * [1, 1, -2]
    assert weights @ mean_distance_covariance(x, y, 2, 2) @ weights == pytest.approx(180.5)
    assert terms.variance == 180.5
    assert terms.v11 + terms.v12 + terms.v13 == 216.5


def test_the_published_v13_takes_the_wrong_groups_trace():
    x, y = DiscreteLaw([[1]], [COIN]), DiscreteLaw([[2]], [COIN])
    moments = population_moments(x, y)
    terms = terms_at("x^2/2", moments, 1, 2, 2)
    weights = np.array(terms.slopes) * [1, 1, -2]
    truth = weights @ mean_distance_covariance(x, y, 2, 2) @ weights
    misprinted_v13 = terms_at("x^2/2", moments._replace(trace_yy=moments.trace_xx), 1, 2, 2).v13
    assert terms.variance == pytest.approx(truth)
    assert terms.v11 + terms.v12 + misprinted_v13 == pytest.approx(truth - 540)


def scaled_term(x, y, order):
    """γˡ Tₗ₋₁ / f⁽ˡ⁾(τ), from its definition."""
    xx, yy, xy = distance_moments(x, y, order)
    return (xx + yy - 2 * xy) / math.factorial(order)


def formula_9(x, y, order, squares):
    """`squares` maps a point to its factor for each squared index."""

    def tensor(law, a):
        factors = ([squares(z)] * a + [z] * (order - 2 * a) for z in law.points)
        return law.weights @ np.array([reduce(np.multiply.outer, f).ravel() for f in factors])

    return sum(
        Fraction((-2) ** (order - 2 * a), math.factorial(a) ** 2 * math.factorial(order - 2 * a))
        * ((tensor(x, a) - tensor(y, a)) ** 2).sum()
        for a in range(order // 2 + 1)
    )


def corrected(x, y, order):
    return formula_9(x, y, order, lambda z: np.array([z @ z]))


def published(x, y, order):
    return formula_9(x, y, order, lambda z: z * z)


def laws(root, *components):
    return [DiscreteLaw(root, [component] * len(root[0])) for component in components]


@pytest.mark.parametrize(("order", "component"), [(3, SKEWED), (4, HEAVY)])
@pytest.mark.parametrize("root", [[[a], [b]], [[1, 0], [0, 1]], [[2, 1], [-1, 3], [1, 1]]])
def test_formula_9_as_corrected(root, order, component):
    x, y = laws(root, component, COIN)
    assert is_zero(corrected(x, y, order) - scaled_term(x, y, order))


@pytest.mark.parametrize(
    ("order", "root", "component", "right", "wrong"),
    [(3, [[1], [1]], SKEWED, -60, -42), (4, [[1, 0], [0, 1]], HEAVY, 57, 52.5)],
)
def test_formula_9_as_published_fails(order, root, component, right, wrong):
    x, y = laws(root, component, COIN)
    assert (scaled_term(x, y, order), published(x, y, order)) == (right, wrong)


def test_lemma_3_10_needs_equal_roots_not_just_equal_covariances():
    rotation = np.array([[3, 4], [-4, 3]]) * Fraction(1, 5)
    x, y = DiscreteLaw([[1, 0], [0, 1]], [SKEWED] * 2), DiscreteLaw(rotation, [SKEWED] * 2)
    assert (y.root @ y.root.T == np.eye(2)).all()
    # The components agree in every moment, so the lemma has T₂ vanish for l = 4.
    assert scaled_term(x, y, 3) != 0


def test_an_even_moment_shows_at_order_p_to_the_2_minus_l():
    for p in (1, 2, 3, 4):
        x, y = laws(np.eye(p, dtype=int).tolist(), HEAVY, COIN)
        # With γ = p, T₃ is this over p⁴: of order p⁻², where the lemma has p⁻³.
        assert scaled_term(x, y, 4) == Fraction(9, 4) * p**2 + 24 * p


def test_theorem_3_4_fails_when_the_norms_are_constant():
    """X has ±1 components and Y has ±2, so f′(τᵢ) − f′(τ₃) is fixed and the theorem applies.

    Its proof needs V₁₃ to dominate the variance, but V₁₃ is 0.
    """
    x, y = laws([[1, 0], [0, 1]], COIN)[0], laws([[2, 0], [0, 2]], COIN)[0]
    terms = terms_at("gaussian", population_moments(x, y), 2, np.array([1e3, 1e6]), 1e6)
    assert abs(terms.slopes[0] - terms.slopes[2]) > 0.1
    assert (terms.variance == terms.v11).all()

    # The theorem covers N = p^1.9, where the error of Δ₀ + T₁ should vanish beside the spread.
    def error_in_standard_deviations(p):
        n = p**1.9
        moments = Moments(p, 4 * p, p, 16 * p, 4 * p, kurtosis_x=-2 * p, kurtosis_y=-32 * p)
        terms = terms_at("gaussian", moments, p, n, n)
        xx, yy, xy = (
            np.exp(p * np.log1p(np.expm1(-np.array(squares) / p).mean()))
            for squares in ([0, 4], [0, 16], [1, 9])
        )
        return abs(xx + yy - 2 * xy - terms.delta0 - terms.t1) / np.sqrt(terms.variance)

    errors = [error_in_standard_deviations(p) for p in (1e4, 1e5, 1e6)]
    assert 1 < errors[0] < errors[1] / 2 < errors[2] / 4


def test_the_wave_kernel_can_have_a_negative_population_mmd():
    wave = as_kernel("wave")
    slopes = wave.derivative_at(1, [20.18, 20.2, 59.67, 59.69])
    assert np.sign(slopes).tolist() == [-1, 1, 1, -1]
    # Signed weights on points in four dimensions: the origin against the corners of two cubes.
    corners = np.array(list(itertools.product([-0.5, 0.5], repeat=4)))
    shell = np.vstack([corners, np.eye(4), -np.eye(4)])
    points = np.vstack([radius * shell for radius in (1, 2, 3, 4)])
    gram = wave(((points[:, None] - points) ** 2).sum(axis=2))
    centring = np.eye(len(points)) - 1 / len(points)
    assert np.linalg.eigvalsh(centring @ gram @ centring).min() < -0.01
