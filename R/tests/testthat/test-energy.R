skip_if_not_installed("energy")

x <- withr::with_seed(5, matrix(rexp(41 * 6), 41))
layouts <- list(c(20, 21), c(7, 34), c(5, 24, 12), c(1, 38, 2))

test_that("eqdist.e gives energy's value, name and all", {
  for (sizes in layouts) {
    for (method in c("original", "discoB", "discoF")) {
      for (data in list(x, x[, 1], as.data.frame(x), dist(x, "manhattan"))) {
        given <- inherits(data, "dist")
        theirs <- energy::eqdist.e(data, sizes, given, method)
        expect_equal(eqdist.e(data, sizes, given, method), theirs, tolerance = 1e-9)
      }
    }
  }
  expect_equal(eqdist.e(as.matrix(dist(x)), c(7, 34), TRUE), energy::eqdist.e(x, c(7, 34)))
  sparse <- Matrix::Matrix(as.matrix(dist(x)), sparse = TRUE)
  expect_equal(eqdist.e(sparse, c(7, 34), TRUE), energy::eqdist.e(x, c(7, 34)))
})

test_that("eqdist.etest has energy's shape, and its p-value within Monte Carlo error", {
  withr::local_seed(1)
  for (method in c("original", "discoB", "discoF")) {
    ours <- eqdist.etest(x, c(5, 24, 12), method = method, R = 499)
    theirs <- energy::eqdist.etest(x, c(5, 24, 12), method = method, R = 499)
    expect_named(ours, names(theirs))
    expect_s3_class(ours, class(theirs))
    differing <- c("call", "p.value", "stats", if (method == "discoB") "data.name")
    same <- setdiff(names(theirs), differing)
    expect_equal(ours[same], theirs[same], tolerance = 1e-9)
    expect_lt(abs(ours$p.value - theirs$p.value), 3 * sqrt(2 * 0.25 / 499))
    expect_output(print(ours), "[0-9]")
  }
  expect_equal(ours$stats[, 1:5], theirs$stats[, 1:5])
})

test_that("edist gives energy's distances for every argument", {
  cases <- list(
    list(x, c(5, 24, 12)),
    list(x, rep(1, 41)),
    list(x, c(10, 5)),
    list(x, c(5, 24, 12), method = "discoB"),
    list(x, c(5, 24, 12), alpha = 2),
    list(x, c(5, 24, 12), ix = 41:1, alpha = 0.5),
    list(dist(x, "maximum"), c(1, 30, 10), distance = TRUE, ix = c(21:41, 1:20)),
    list(withr::with_seed(1, matrix(rnorm(3000), 1500)), c(700, 3, 797))
  )
  for (arguments in cases) {
    ours <- do.call("edist", arguments)
    expect_s3_class(ours, "dist")
    expect_equal(as.matrix(ours), as.matrix(do.call(energy::edist, arguments)), tolerance = 1e-9)
  }
})

test_that("ties count against the observed statistic", {
  expect_equal(eqdist.etest(matrix(1, 40, 2), c(20, 20), R = 999)$p.value, 1)
})

test_that("sizes and data that do not fit are refused", {
  expect_refusal(eqdist.e(x, c(20, 20)), "`sizes` add up to 40, but x has 41 rows")
  expect_refusal(edist(x, c(30, 20)), "`sizes` add up to 50")
  expect_refusal(edist(x, c(20, 21), ix = 0:40), "`ix` must be a whole number from 1 to 41")
  expect_refusal(eqdist.e(replace(x, 3, NA), c(20, 21)), "column 1, row 3")
  expect_refusal(eqdist.e(x, c(20, 21), distance = TRUE), "square and symmetric")
})
