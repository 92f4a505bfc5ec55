#' A kernel from its formula
#'
#' The kernel of two rows is `f(x)`, where `x` is their squared distance over the bandwidth. The
#' formula is parsed and never run.
#'
#' @param .f A one-sided formula, an expression or a string in `x`, or a built-in name:
#'   `"gaussian"`, `"laplacian"`, `"rational_quadratic"`, `"cauchy"`, `"inverse_multiquadric"`,
#'   `"matern32"`, `"matern52"`, `"wave"`, `"energy"` or `"linear"`.
#' @param ... Values for the formula's other names. A name with no value stays a symbol, so that
#'   the kernel can be derived and verified but not used in a test.
#' @return A kernel, whose `expression` is `f` as an R call. `as.function()` makes it a function of
#'   `x` and of the `order` of a derivative, which takes the limit at 0.
#' @examples
#' kernel <- kernel_formula(~ (1 + x)^-a, a = 0.5)
#' kernel
#' as.function(kernel)(c(0, 3))
#' mmd_test(Species ~ ., iris, kernel = kernel, n_resamples = 99)$p.value
#' @export
kernel_formula <- function(.f, ...) {
  parameters <- list(...)
  if (!all(nzchar(methods::allNames(parameters)))) {
    refuse("Give each parameter by its name, as in `kernel_formula(~ exp(-a * x), a = 2)`.")
  }
  if (inherits(.f, "discrepant_kernel")) {
    parameters <- utils::modifyList(.f$parameters, parameters, keep.null = TRUE)
    .f <- .f$text
  }
  text <- if (is.language(.f)) formula_text(.f) else .f
  if (!is.character(text) || length(text) != 1 || is.na(text)) {
    refuse("A kernel is one name, or a formula in x such as `~ exp(-x)`.")
  }
  kernel <- structure(list(text = text, parameters = parameters), class = "discrepant_kernel")
  found <- call_python("kernel_formula", list(kernel = kernel))
  kernel$description <- found$description
  kernel$expression <- str2lang(found$code)
  kernel
}

# One kernel or several, as a list.
kernel_list <- function(kernels) {
  if (is.expression(kernels) || is.vector(kernels)) as.list(unname(kernels)) else list(kernels)
}

formula_text <- function(code) {
  if (is.expression(code) && length(code) == 1) {
    code <- code[[1]]
  }
  if (is.expression(code) || is_call_to(code, "~") && length(code) != 2) {
    refuse("A kernel is a one-sided formula in x, such as `~ exp(-x)`, or a single expression.")
  }
  code <- if (is_call_to(code, "~")) code[[2]] else code
  deparse1(in_kernel_grammar(code), control = NULL)
}

# R's spellings of the functions that the grammar of kernels spells otherwise.
in_kernel_grammar <- function(code) {
  if (!is.call(code)) {
    return(code)
  }
  code <- as.call(lapply(code, in_kernel_grammar))
  bessel <- \(name) as.call(c(name, unname(as.list(match.call(\(x, nu) NULL, code))[3:2])))
  switch(deparse1(code[[1]]),
    pmax = as.call(c(quote(max), as.list(code)[-1])),
    pmin = as.call(c(quote(min), as.list(code)[-1])),
    besselJ = bessel(quote(besselj)),
    besselK = bessel(quote(besselk)),
    code
  )
}

#' @export
print.discrepant_kernel <- function(x, ...) {
  writeLines(c(paste("Kernel", x$description), paste("  f(x) =", deparse1(x$expression))))
  invisible(x)
}

#' @export
as.function.discrepant_kernel <- function(x, ...) {
  kernel <- x
  function(x, order = 0) {
    # A column crosses as one array, and a vector number by number.
    is_vector <- is.double(x) && is.null(dim(x)) && length(x) > 1
    keywords <- list(kernel = kernel, x = if (is_vector) cbind(x) else x, order = order)
    values <- call_python("as.function", keywords)
    if (is_vector) as.vector(values) else values
  }
}

#' Derive and verify what a kernel detects
#'
#' `derive_kernel()` expands a kernel's squared maximum mean discrepancy for many features,
#' symbolically. `verify_kernel()` checks that the kernel is smooth and positive definite, and
#' confirms the derived expressions numerically.
#'
#' @inheritParams energy_test
#' @param order The highest derivative of `f` to derive, with the terms that use it.
#' @param object A derivation.
#' @param term The name of one of its expressions. By default, all in an `aligned` environment.
#' @param ... Not used.
#' @return A derivation is a list of R expressions, for [eval()] and [D()]: `f` and its derivatives
#'   `f1` and `f2`; `delta0`, the part due to means and total variances; `t1`, the part that sees
#'   covariances; the `variance`; and `h`, in `gamma` and `C`, with which power rises when only
#'   covariances differ. Its printout explains the symbols.
#'
#'   A verification is a list with `smoothness` and `positive_definite`, each a `status` and its
#'   `reason`, the numerical `checks`, and whether all of those agree, `agrees`.
#' @examples
#' derivation <- derive_kernel(~ (1 + x)^-a)
#' derivation$h
#' eval(derivation$h, list(a = 0.5, gamma = 100, C = 200))
#' D(derivation$h, "gamma")
#' toLatex(derivation, "h")
#' verify_kernel("gaussian")
#' @export
derive_kernel <- function(kernel, order = 2) {
  found <- forward("derive_kernel")
  structure(
    lapply(found$code, str2lang),
    latex = unlist(found$latex), aligned = found$aligned, text = found$text,
    kernel = kernel, class = "discrepant_derivation"
  )
}

#' @rdname derive_kernel
#' @export
verify_kernel <- function(kernel) {
  found <- forward("verify_kernel")
  structure(found$findings, text = found$text, kernel = kernel, class = "discrepant_verification")
}

#' @rdname derive_kernel
#' @importFrom utils toLatex
#' @export
toLatex.discrepant_derivation <- function(object, term = NULL, ...) {
  if (is.null(term)) {
    return(structure(strsplit(attr(object, "aligned"), "\n")[[1]], class = "Latex"))
  }
  structure(attr(object, "latex")[[match.arg(term, names(object))]], class = "Latex")
}

print_text <- function(x, ...) {
  writeLines(attr(x, "text"))
  invisible(x)
}

#' @export
print.discrepant_derivation <- print_text

#' @export
print.discrepant_verification <- print_text
