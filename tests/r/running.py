"""Running R as its users do, in a process of its own."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "R"
HUNG_SECONDS = 900
# If the Python that it is given fails to start, reticulate would fetch one of its own.
NO_DOWNLOADS = {"RETICULATE_USE_MANAGED_VENV": "no"}


def run(*command, cwd, **variables):
    """What a command prints. It must succeed."""
    environment = (
        os.environ | NO_DOWNLOADS | {name: str(value) for name, value in variables.items()}
    )
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=HUNG_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def rscript(code, cwd, **variables):
    """What some R code prints."""
    script = Path(cwd, "script.R")
    script.write_text(code, encoding="utf-8")
    return run("Rscript", script, cwd=cwd, **variables)


def copy_sources(folder):
    """The R package and the Python code that it links to, as a clone has them."""
    for name in ("R", "package", "symbolic"):
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=caches)
    return folder / "R"
