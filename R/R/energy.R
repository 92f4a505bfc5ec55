#' The energy package's tests and distances, faster
#'
#' These take the arguments of their namesakes in the energy package and return the same shapes,
#' so a script switches by changing `energy::` to `discrepant::`. With both packages attached, the
#' statistics are the same whichever masks the other.
#'
#' Three things differ. Permuted statistics that tie with the observed one count against it, so
#' constant data give a p-value of 1. All labelings are used when there are no more than `R`. And
#' the same [set.seed()] gives other permutations. [energy_test()] adds formulas, strata and more.
#'
#' @param x The samples stacked in one matrix or data frame, or their distances.
#' @param sizes The number of rows of each sample, in order.
#' @param distance Whether `x` is a matrix of distances. A [dist()] object always counts as one.
#' @param method The energy statistic, the between-sample term of the DISCO analysis, or its F
#'   ratio.
#' @param R The number of permutations.
#' @param ix The order in which to take the rows.
#' @param alpha The power of the distances, above 0 and at most 2.
#' @return `eqdist.e()` gives the statistic, `eqdist.etest()` an `htest`, and `edist()` a `dist`
#'   object over the samples. With `method = "discoF"` the test is also of class `disco`.
#' @references Rizzo and Székely (2010). DISCO analysis: a nonparametric extension of analysis of
#'   variance. Annals of Applied Statistics 4, 1034-1055.
#' @examples
#' eqdist.etest(iris[1:4], sizes = c(50, 50, 50), R = 999)
#' eqdist.e(iris[1:4], sizes = c(50, 50, 50))
#' edist(iris[1:4], sizes = c(50, 50, 50))
#' @export
eqdist.etest <- function(x, sizes, distance = FALSE, # nolint start: object_name_linter.
                         method = c("original", "discoB", "discoF"), R) {
  method <- match.arg(method)
  keywords <- list(sizes = sizes, method = method, R = R)
  if (!isTRUE(R == 0)) {
    keywords$seed <- draw_seed()
  }
  found <- call_stacked("eqdist.etest", x, distance, keywords)
  test <- list(
    call = match.call(),
    method = sprintf("Multivariate %d-sample E-test of equal distributions", length(sizes)),
    statistic = c("E-statistic" = found$statistic),
    p.value = found$pvalue,
    data.name = sprintf("sample sizes %s, replicates %d", paste(sizes, collapse = " "), R)
  )
  if (method == "discoF") {
    return(disco_analysis(test, found$total, sizes, R))
  }
  if (method == "discoB") {
    if (R == 0) {
      return(found$statistic)
    }
    test$method <- "DISCO (Between-sample)"
    names(test$statistic) <- "DISCO between statistic"
  }
  structure(test, class = "htest")
}

#' @rdname eqdist.etest
#' @export
eqdist.e <- function(x, sizes, distance = FALSE, method = c("original", "discoB", "discoF")) {
  test <- eqdist.etest(x, sizes, distance, match.arg(method), R = 0)
  if (is.list(test)) test$statistic else test
}

# The between-sample test laid out as an analysis of variance. The F ratio rises with the
# between-sample term, so they share a p-value.
disco_analysis <- function(test, total, sizes, R) { # nolint end
  between <- unname(test$statistic)
  within <- total - between
  degrees <- c(df1 = length(sizes) - 1, df2 = sum(sizes) - length(sizes))
  ratio <- (between / degrees[["df1"]]) / (within / degrees[["df2"]])
  p_value <- c("p-value" = if (R > 0) test$p.value else NA_real_)
  analysis <- list(
    call = test$call, method = "DISCO (F ratio)", statistic = c(Stat = ratio), p.value = p_value,
    k = 1L, N = as.integer(sum(sizes)), between = c(Trt = between), withins = c(Within = within),
    within = within, total = total, Df.trt = degrees["df1"], Df.e = degrees[["df2"]], index = 1,
    factor.names = "factors", factor.levels = c(factors = length(sizes)),
    sample.sizes = cbind(factors = as.integer(sizes)),
    stats = rbind(c(Trt = between, Within = within, degrees, Stat = ratio, p_value))
  )
  structure(analysis, class = c("disco", "htest"))
}

#' @rdname eqdist.etest
#' @export
edist <- function(x, sizes, distance = FALSE, ix = 1:sum(sizes), alpha = 1,
                  method = c("cluster", "discoB")) {
  method <- match.arg(method)
  keywords <- list(sizes = sizes, ix = if (!missing(ix)) ix, alpha = alpha, method = method)
  values <- call_stacked("edist", x, distance, keywords)
  new_dist(values, call = match.call(), method = paste(method, ": index= ", alpha))
}

call_stacked <- function(name, x, distance, keywords) {
  keywords$distance <- if (inherits(x, "dist")) TRUE else distance
  if (isTRUE(distance) && inherits(x, "Matrix")) {
    x <- as.matrix(x)
  }
  call_python(name, keywords, study_wire(list(x), list()))
}
