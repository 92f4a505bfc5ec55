test_that("a kernel may be a string, a formula or an expression", {
  value <- \(kernel) mmd_squared(group ~ ., panel(), kernel = kernel)
  kernels <- list(
    "(1 + x)^-0.5", ~ (1 + x)^-0.5, quote(1 / sqrt(1L + x)), expression((1 + x)^-0.5),
    kernel_formula(~ (1 + x)^-a, a = 0.5), kernel_formula(kernel_formula(~ (1 + x)^-f), f = 0.5)
  )
  expect_equal(vapply(kernels, value, 1), rep(value("inverse_multiquadric"), 6))
  expect_false(value("gaussian") == value("inverse_multiquadric"))
})

test_that("a kernel's values are R's own for the same formula", {
  x <- c(0.1, 0.5, 2)
  formulas <- list(~ exp(-x / 3), ~ pmax(1 - x, 0)^2, ~ besselJ(sqrt(x), nu = 0), ~ -x^0.5)
  for (formula in formulas) {
    kernel <- kernel_formula(formula)
    expect_equal(as.function(kernel)(x), eval(formula[[2]]))
    expect_equal(eval(kernel$expression), eval(formula[[2]]))
  }
  expect_equal(as.function(kernel_formula("wave"))(0, order = 1), -1 / 6)
})

test_that("a kernel's formula is never run", {
  path <- withr::local_tempfile()
  expect_error(kernel_formula(bquote(x + file.create(.(path)))), class = "discrepant_input_error")
  expect_false(file.exists(path))
  expect_refusal(kernel_formula(y ~ exp(-x)), "one-sided")
  expect_refusal(kernel_formula(~ exp(-a * x), 2), "by its name")
})

test_that("derived expressions agree with R's D()", {
  derivation <- derive_kernel(~ (1 + x)^-a, order = 3)
  at <- list(x = 0.7, a = 1.5, gamma = 3, C = 2)
  expect_equal(eval(derivation$f1, at), eval(D(quote((1 + x)^-a), "x"), at))
  expect_equal(eval(derivation$f3, at), eval(D(D(derivation$f1, "x"), "x"), at))
  expect_equal(eval(derivation$h, at), 2.5 / 5)
  for (term in derivation) {
    expect_no_error(D(term, "a"))
  }
  expect_match(toLatex(derivation, "h"), "\\gamma", fixed = TRUE)
  expect_equal(toLatex(derivation)[[1]], "\\begin{aligned}")
})

test_that("a verification tells a valid kernel from an invalid one", {
  valid <- verify_kernel("gaussian")
  expect_equal(valid$positive_definite$status, "proved")
  expect_true(valid$agrees && all(valid$checks$agrees))
  expect_equal(verify_kernel(~ exp(-x^2))$positive_definite$status, "refuted")
})
