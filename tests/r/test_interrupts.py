"""Long work in R shows its progress, and stops when asked."""

import signal
import subprocess

import pytest

pytestmark = pytest.mark.r

LONG_JOB = """
library(discrepant)
options(discrepant.progress = TRUE)
flat <- Population(n_features = 50)
tryCatch(simulate_power(flat, flat, 50, n_runs = 1e7), interrupt = \\(i) cat("interrupted\\n"))
cat(energy_distance(c(1, 2, 3, 5), c(4, 6, 7, 8)))
"""


def test_a_job_with_a_progress_bar_is_interrupted_and_the_session_goes_on(tmp_path):
    (tmp_path / "job.R").write_text(LONG_JOB)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["Rscript", "job.R"], cwd=tmp_path, **pipes) as session:
        try:
            shown = b""
            while b" left" not in shown and (more := session.stderr.read1()):
                shown += more
            assert b" left" in shown
            session.send_signal(signal.SIGINT)
            assert session.communicate(timeout=120)[0] == b"interrupted\n4"
        finally:
            session.kill()
