"""The R functions inside rpy2's session."""

import sys

import pytest

from tests.r.running import rscript, run

pytestmark = pytest.mark.r

JOBS = """
set.seed(1)
data <- transform(iris[51:150, ], site = rep(c("b", "\\u00e9"), 50), count = c(NA, 2:100))
x <- as.matrix(data[1:4])
flat <- Population(cov = diag(20))
shifted <- \\(n, m, count) list(matrix(rnorm(n * count, 3), n), matrix(rnorm(m * count), m))
test <- energy_test(Species ~ . | site, data, nan_policy = "omit", n_resamples = 99)
write_result(test, "test.json")
write_result(screen_marginal(x, data$Species), "screen.json")
results <- list(
  test,
  readLines("test.json"),
  readLines("screen.json"),
  tidy(test),
  capture.output(print(test)),
  mmd_test(dist(x), groups = data$Species, kernel = kernel_formula(~ exp(-a * x), a = 2)),
  compare_groups(x, data$Species),
  screen_marginal(Matrix::Matrix(x, sparse = TRUE), data$Species),
  screen_sets(x, data$Species, list(petal = c("Petal.Length", "Petal.Width", "Stem"))),
  sample_size(flat, Population(mean = 0.3, n_features = 20)),
  simulate(flat, 3),
  screen_sample_size(100, 10, shifted),
  derive_kernel("gaussian"),
  edist(x, c(20, 30, 50)),
  tryCatch(energy_test(Species ~ . - site, data), error = identity),
  tryCatch(energy_test(data["site"], groups = data$Species), error = identity),
  tryCatch(energy_test(cbind(x, 1e9 * 1:100), data$Species), warning = identity)
)
"""
IN_PYTHON = """
import discrepant as dc
from rpy2.robjects import r

early = r('tryCatch(discrepant::energy_distance(1:4, 5:8), error = conditionMessage)')[0]
assert "expose()" in early, early
assert dc.rbridge.expose() == dc.rbridge.expose()
assert r("length(ls(all.names = TRUE))")[0] == 0
r('source("jobs.R"); saveRDS(results, "exposed.rds")')
assert r("discrepant::energy_distance(1:4, 5:8)")[0] == dc.energy_distance(range(4), range(4, 8))
assert not r('isNamespaceLoaded("reticulate")')[0]
"""


def test_exposed_functions_give_the_results_of_the_package(tmp_path):
    (tmp_path / "jobs.R").write_text(JOBS)
    run(sys.executable, "-c", IN_PYTHON, cwd=tmp_path)
    code = """
    library(discrepant)
    source("jobs.R")
    both <- lapply(list(results, readRDS("exposed.rds")), lapply, `attr<-`, "stored", NULL)
    print(waldo::compare(both[[1]], both[[2]], tolerance = 1e-12))
    """
    assert "No differences" in (report := rscript(code, tmp_path)), report
