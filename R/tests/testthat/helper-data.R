# Two groups of 30 in random order. IL6 differs in mean, and the second feature in spread.
panel <- function() {
  withr::local_seed(24)
  group <- sample(rep(c("case", "control"), 30))
  values <- matrix(round(rnorm(60 * 4), 2), 60)
  values[group == "case", 1] <- values[group == "case", 1] + 2
  values[group == "case", 2] <- values[group == "case", 2] * 5
  colnames(values) <- c("IL6", "gr\u00f6\u00dfe", "CRP (mg/L)", "NA")
  data.frame(group, values, check.names = FALSE)
}

features <- function() as.matrix(panel()[-1])

# A result's numbers, without the words that say where they came from.
numbers <- function(test) unclass(test)[c("statistic", "p.value", "zscore", "group_sizes")]

expect_refusal <- function(code, pattern) {
  testthat::expect_error(code, pattern, class = "discrepant_input_error", fixed = TRUE)
}
