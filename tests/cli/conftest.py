import json

import pytest
from click.testing import CliRunner

from discrepant.cli import main


@pytest.fixture
def run(clean, tmp_path, monkeypatch):
    """Run a command line in a folder that has study.csv, and check its exit status."""
    monkeypatch.chdir(tmp_path)
    clean.to_csv("study.csv")

    def run(line, status=0, **options):
        outcome = CliRunner().invoke(main, line, catch_exceptions=False, **options)
        assert outcome.exit_code == status, outcome.output
        return outcome

    return run


@pytest.fixture
def run_json(run):
    """Run a command line with --json, and parse all of its standard output strictly."""
    return lambda line, **options: json.loads(
        run(f"{line} --json", **options).stdout, parse_constant=pytest.fail
    )
