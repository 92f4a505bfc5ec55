"""Build the manual with Sphinx, where any warning is a failure."""

import subprocess
import sys
from pathlib import Path

from . import ROOT


def build(folder: Path) -> int:
    """Write the site to ``folder``, and return Sphinx's exit status."""
    settings = "--conf-dir", Path(__file__).parent, "--fail-on-warning", "--fresh-env", "--quiet"
    return subprocess.run([sys.executable, "-m", "sphinx", *settings, ROOT, folder]).returncode
