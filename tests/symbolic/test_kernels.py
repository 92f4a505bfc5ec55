import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from discrepant_symbolic import BUILT_IN, Kernel, KernelError, as_kernel
from discrepant_symbolic.precise import precise_value

BY_HAND = {
    "gaussian": lambda x: np.exp(-x),
    "laplacian": lambda x: np.exp(-np.sqrt(x)),
    "rational_quadratic": lambda x: (1 + x) ** -0.5,
    "cauchy": lambda x: 1 / (1 + x),
    "inverse_multiquadric": lambda x: 1 / np.sqrt(1 + x),
    "matern32": lambda x: (1 + np.sqrt(3 * x)) * np.exp(-np.sqrt(3 * x)),
    "matern52": lambda x: (1 + np.sqrt(5 * x) + 5 * x / 3) * np.exp(-np.sqrt(5 * x)),
    "wave": lambda x: np.sinc(np.sqrt(x) / np.pi),
    "energy": lambda x: -np.sqrt(x),
    "linear": lambda x: -x,
    "x": lambda x: x,
    "-x^2 + 2^-x": lambda x: -(x**2) + 2.0**-x,
    "e^(−x) × π": lambda x: np.pi * np.exp(-x),
    "x*log(x)": lambda x: special.xlogy(x, x),
    "-expm1(-x)/x": lambda x: special.exprel(-x),
    "erfc(sqrt(x)) + atan(x)*tanh(x)": lambda x: special.erfc(x**0.5) + np.atan(x) * np.tanh(x),
    "max(0, 1 - sqrt(x))^2": lambda x: np.maximum(0, 1 - np.sqrt(x)) ** 2,
    "abs(x - 2) + min(x, 1)": lambda x: np.abs(x - 2) + np.minimum(x, 1),
    "abs(besselk(1, 1 + x) - 0.1)": lambda x: np.abs(special.k1(1 + x) - 0.1),
    "besselj(0, sqrt(x))": lambda x: special.j0(np.sqrt(x)),
}


@pytest.mark.parametrize("formula", BY_HAND)
def test_values_match_numpy_and_leave_the_input_alone(formula):
    x = np.asfortranarray(np.random.default_rng(0).exponential(2, size=(6, 6)))
    np.fill_diagonal(x, 0)
    x.flags.writeable = False
    values = Kernel(formula)(x)
    assert_allclose(values, BY_HAND[formula](x), rtol=1e-12, atol=1e-15)
    assert not np.shares_memory(values, x)


def test_every_built_in_kernel_has_a_hand_written_twin():
    assert set(BUILT_IN) <= set(BY_HAND)


@pytest.mark.parametrize("x", [0, 2.0, [], [1, 2], np.ones((2, 0, 3)), np.ones((2, 3), "uint8")])
@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("name", ["linear", "wave"])
def test_the_result_has_the_shape_of_the_input(name, order, x):
    values = as_kernel(name).derivative_at(order, x)
    assert (values.shape, values.dtype) == (np.shape(x), np.float64)


@pytest.mark.parametrize("order", range(5))
@pytest.mark.parametrize(
    ("formula", "scale", "coefficient"),
    [
        ("wave", 1, lambda k: (-1) ** k / special.factorial(2 * k + 1)),
        ("(1 - exp(-x))/x", 1, lambda k: (-1) ** k / special.factorial(k + 1)),
        ("(1 - exp(-x/1e5))/(x/1e5)", 1e5, lambda k: (-1) ** k / special.factorial(k + 1)),
        ("log(1 + x)/x", 1, lambda k: (-1) ** k / (k + 1)),
    ],
)
def test_no_digits_are_lost_near_zero(formula, scale, coefficient, order):
    x = np.array([0, 1e-200, 1e-17, 3e-9, 1e-4, 0.02, 0.3])
    series = np.polynomial.Polynomial(coefficient(np.arange(60))).deriv(order)
    values = Kernel(formula).derivative_at(order, x * scale) * scale**order
    assert_allclose(values, series(x), rtol=1e-10)


def test_an_infinite_slope_at_zero_is_reported_as_such():
    assert as_kernel("energy").derivative_at(1, 0) == -np.inf
    assert as_kernel("laplacian").derivative_at(2, 0) == np.inf
    assert as_kernel("matern32").derivative_at(1, 0) == pytest.approx(-1.5)


def test_overflow_of_a_part_does_not_spoil_the_whole():
    x = np.array([1.0, 1e7, 1e9])
    root = np.sqrt(x)
    assert_allclose(Kernel("-log(cosh(sqrt(x)))")(x), np.log(2) - np.logaddexp(root, -root))


@pytest.mark.parametrize(
    ("formula", "x", "message"),
    [
        ("exp(x)", 1e4, "not a finite real number at x = 1e\\+04"),
        ("energy", -1e-12, "x ≥ 0"),
        ("wave", np.inf, "x ≥ 0"),
    ],
)
def test_a_value_that_is_not_finite_is_never_returned(formula, x, message):
    with pytest.raises(KernelError, match=message):
        Kernel(formula)([1, x])


@pytest.mark.parametrize("nu", [0.123456789, 1, 1.5, 2])
def test_the_general_matern_kernel(nu):
    kernel = Kernel("2^(1 - nu)/gamma(nu) * sqrt(2*nu*x)^nu * besselk(nu, sqrt(2*nu*x))", nu=nu)
    z = np.sqrt(2 * nu * np.array([0.01, 1, 30]))
    expected = 2 ** (1 - nu) / special.gamma(nu) * z**nu * special.kv(nu, z)
    assert_allclose(kernel([0, 0.01, 1, 30]), [1, *expected], rtol=1e-12)


@pytest.mark.parametrize("order", [0, 1, 4])
@pytest.mark.parametrize("z", [1e-6, 0.7, 25.0, 99.0])
def test_the_series_for_bessel_k_matches_mpmath(order, z):
    x = sympy.Symbol("x")
    expected = float(mpmath.besselk(order, z))
    assert precise_value(sympy.besselk(order, x), {x: z}) == pytest.approx(expected, 1e-14, 0)


def test_a_high_derivative_matches_its_closed_form():
    expected = special.poch(0.5, 25) * -(3.0**-25.5)
    assert as_kernel("inverse_multiquadric").derivative_at(25, 2) == pytest.approx(expected)


@pytest.mark.parametrize(
    "name", ["gamma", "beta", "lambda", "C", "N", "S", "E", "I", "α", "µ", "e"]
)
def test_any_name_can_be_a_parameter(name):
    assert Kernel(f"exp(-{name}*x)", **{name: 2})(1) == pytest.approx(np.exp(-2))


def test_lambda_can_be_given_as_a_keyword():
    assert Kernel("exp(-lambda*x)", lambda_=2).parameters == {"lambda": 2}


def test_a_free_parameter_cannot_be_evaluated():
    kernel = Kernel("(1 + x)^-alpha")
    assert kernel.free_parameters == ("alpha",)
    with pytest.raises(KernelError, match="alpha has no value"):
        kernel([1.0])
    assert kernel.with_parameters(alpha=1)(1) == 0.5


@pytest.mark.parametrize("value", ["2", np.nan, np.inf, 1j, True, [1], 10**400, sympy.Symbol("a")])
def test_a_parameter_is_one_finite_number(value):
    with pytest.raises(KernelError, match="parameter a must be"):
        Kernel("exp(-a*x)", a=value)


@pytest.mark.parametrize("name", ["alhpa", "x"])
def test_a_value_for_no_parameter_is_refused(name):
    with pytest.raises(KernelError, match=f"no parameter '{name}'.*alpha"):
        Kernel("rational_quadratic", **{name: 1})


@pytest.mark.parametrize("order", [-1, 1.5, "2", True])
def test_an_order_is_a_whole_number(order):
    with pytest.raises(KernelError, match="`order=`"):
        as_kernel("gaussian").derivative_at(order, 1)


@pytest.mark.parametrize(
    "kernel",
    [
        Kernel("Rational Quadratic"),
        Kernel("rational_quadratic", alpha=None),
        Kernel("exp(-lambda*x^b)", lambda_=np.float32(2)),
    ],
    ids=str,
)
def test_a_kernel_is_a_value(kernel):
    for twin in (pickle.loads(pickle.dumps(kernel)), copy.deepcopy(kernel), eval(repr(kernel))):
        assert (twin, hash(twin), twin.expression) == (kernel, hash(kernel), kernel.expression)
    assert kernel != Kernel("rational_quadratic", alpha=3)
    with pytest.raises(AttributeError):
        kernel.name = "other"


def test_as_kernel_reuses_kernels():
    kernel = as_kernel("GAUSSIAN")
    assert as_kernel("GAUSSIAN") is as_kernel(kernel) is kernel
    assert kernel.name == "gaussian"


def test_threads_get_the_same_values():
    kernel, x = Kernel("(1 - exp(-3*x))/x"), np.geomspace(1e-9, 1, 12)
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: kernel.derivative_at(1, x), range(4)))
    assert_allclose(results[0][0], -4.5)
    for result in results:
        assert_array_equal(result, results[0])


def test_sympy_waits_for_the_first_kernel_and_scipy_is_not_needed():
    script = (
        "import sys; from discrepant_symbolic import KernelError, as_kernel, terms_at;"
        "assert 'sympy' not in sys.modules; as_kernel('gaussian')([0, 1]);"
        "assert 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
