import json

import pytest
from click.testing import CliRunner

from discrepant.cli import main
from discrepant_symbolic import BUILT_IN


def run(*arguments):
    return CliRunner().invoke(main, ["kernel", *arguments], catch_exceptions=False)


@pytest.mark.parametrize("formula", ["-sqrt(x)", "energy"])
def test_the_summary_holds_the_derivation_and_the_verification(formula):
    output = run(formula).stdout
    assert "h(γ)    = 1/(2*C)" in output
    assert "proved in the conditional sense" in output


def test_json_with_a_parameter():
    found = json.loads(run("rational_quadratic", "--parameter", "alpha=1", "--json").stdout)
    assert found["expressions"]["h"]["text"] == "2/(C + gamma)"
    assert found["verification"]["agrees"] is True


def test_latex_to_a_higher_order():
    output = run("--latex", "-log(1 + x)", "--order", "3").stdout
    assert output.startswith(r"\begin{aligned}")
    assert "T_{2} &=" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["9**9**9"], "too large"),
        (["gausian"], "Did you mean 'gaussian'"),
        (["gaussian", "--parameter", "self=1"], "no parameter 'self'"),
        (["exp(-a*x)", "--parameter", "a"], "NAME=NUMBER"),
        (["exp(-a*x)", "--parameter", "a=1", "--parameter", "a=2"], "twice"),
        (["gaussian", "--latex", "--json"], "Choose"),
    ],
)
def test_bad_input_exits_with_2(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_help_lists_every_built_in_kernel():
    output = run("-h").stdout
    assert all(name in output for name in BUILT_IN)
