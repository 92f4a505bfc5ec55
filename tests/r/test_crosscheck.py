"""The cross-check against the real energy package."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import discrepant as dc
from benchmarks import real_data
from discrepant.cli import main
from discrepant.rbridge import crosscheck
from discrepant.rbridge.session import start_r
from tests.r.running import run

pytestmark = pytest.mark.r


def assert_agrees(check):
    statistics = check.table.drop("p-value")
    np.testing.assert_allclose(statistics["ours"], statistics["energy"], rtol=1e-9)
    assert set(check.table["verdict"]) == {"agrees"}
    assert check.passed


@pytest.mark.parametrize("scale", [False, True])
def test_speech(speech, scale):
    assert_agrees(dc.rbridge.crosscheck_energy(speech, groups="class", scale=scale, rng=0))


@pytest.mark.parametrize("load", [real_data.prostate, real_data.childhood_tumours])
def test_gene_expression(load):
    data, labels = load()
    check = dc.rbridge.crosscheck_energy(data, groups=labels, rng=0)
    assert_agrees(check)
    assert len(check.table) == 3 + {2: 1, 5: 10}[len(set(labels))]


@pytest.mark.parametrize(
    ("sizes", "width", "offset"),
    [
        ((30, 30), 30, 0),
        ((20, 20), 40, 0),
        ((9, 90), 1, 0),
        ((300, 350), 1, 0),
        ((5, 40, 17), 8, 1e6),
    ],
)
def test_generated(sizes, width, offset):
    rng = np.random.default_rng(0)
    samples = [offset + rng.standard_t(3, size=(size, width)) for size in sizes]
    assert_agrees(dc.rbridge.crosscheck_energy(*samples, rng=0))


def test_identical_samples_agree_though_their_statistic_is_only_rounding():
    x = np.random.default_rng(0).normal(size=(40, 3))
    assert dc.rbridge.crosscheck_energy(x, x[::-1], rng=0).passed


@pytest.mark.parametrize(
    ("x", "y"), [(np.ones(20), np.ones(15)), ([0] * 19 + [1], [0] * 20), ([0, 1], [5, 7])]
)
def test_with_ties_the_table_says_that_energy_is_wrong(x, y):
    check = dc.rbridge.crosscheck_energy(x, y, rng=0)
    assert check.table.loc["p-value", "verdict"] == "energy is wrong"
    assert check.table.loc["p-value", "ours"] > 0.3
    assert check.passed
    assert "strictly above" in check.notes[0]


@pytest.mark.parametrize(
    ("quantity", "fault"),
    [
        ("eqdist.e", lambda test: {"statistic": test.statistic * (1 + 1e-8)}),
        ("p-value", lambda test: {"pvalue": test.pvalue + 0.15}),
        ("p-value", lambda test: {"pvalue": test.pvalue / 10}),
    ],
)
def test_a_fault_of_ours_is_caught(monkeypatch, quantity, fault):
    def faulty(*samples, **options):
        test = dc.energy_test(*samples, **options)
        return replace(test, **fault(test))

    monkeypatch.setattr(crosscheck, "energy_test", faulty)
    check = dc.rbridge.crosscheck_energy(*np.random.default_rng(0).normal(size=(2, 30, 4)), rng=0)
    assert check.table.index[check.table["verdict"] != "agrees"].tolist() == [quantity]
    assert not check.passed


def test_command(clean, tmp_path, monkeypatch):
    clean.to_csv(path := tmp_path / "study.csv")
    arguments = ["crosscheck", str(path), "--group", "group", "--json", "--seed", "1"]
    done = CliRunner().invoke(main, arguments)
    assert done.exit_code == 0
    assert json.loads(done.stdout)["passed"] is True
    assert CliRunner().invoke(main, [*arguments, "--covariates", "x5"]).exit_code == 2
    monkeypatch.setattr(crosscheck, "cluster_distances", lambda *_: [0.0])
    assert CliRunner().invoke(main, arguments).exit_code == 1


def test_too_many_rows_are_refused():
    with pytest.raises(dc.InputError, match="at most 10,000"):
        dc.rbridge.crosscheck_energy(np.zeros(6000), np.zeros(6000))


def test_a_missing_r_package_is_named():
    with pytest.raises(ImportError, match=r'install.packages\("absent"\)'):
        start_r("absent")


@pytest.mark.parametrize(
    ("setup", "advice"),
    [
        ("import sys; sys.modules['rpy2'] = None", "pip install"),
        ("import os; os.environ['PATH'] = ''; os.environ.pop('R_HOME', None)", "set R_HOME"),
    ],
)
def test_without_rpy2_or_r_the_error_says_what_to_install(tmp_path, setup, advice):
    code = f"""{setup}
import discrepant as dc
try:
    dc.rbridge.crosscheck_energy([1, 2], [3, 4])
except dc.InputError as error:
    print(error)
"""
    assert advice in run(sys.executable, "-c", code, cwd=tmp_path)
