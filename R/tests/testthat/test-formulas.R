test_that("a formula picks the same columns as indexing does", {
  data <- panel()
  by_index <- \(x) energy_distance(x, groups = data$group)
  expect_equal(energy_distance(group ~ ., data), by_index(data[-1]))
  expect_equal(energy_distance(group ~ ., tibble::as_tibble(data)), by_index(data[-1]))
  expect_equal(energy_distance(group ~ . - IL6, data), by_index(data[3:5]))
  expect_equal(energy_distance(group ~ IL6 + `CRP (mg/L)`, data), by_index(data[c(2, 4)]))
  expect_equal(energy_distance(group ~ I(IL6^2) + exp(`NA`), data), by_index(
    cbind(data$IL6^2, exp(data[["NA"]]))
  ))
  expect_equal(energy_distance(IL6 ~ group, data), by_index(data$IL6))
  expect_equal(energy_distance(cbind(IL6, `NA`) ~ group, data), by_index(data[c(2, 5)]))
  expect_equal(energy_distance(formula = group == "case" ~ ., data = data), by_index(data[-1]))
  x <- features()
  labels <- data$group
  expect_equal(mac_scores(labels ~ x), mac_scores(x, labels))
})

test_that("strata may be given in any of R's ways, and are never features", {
  data <- cbind(panel(), site = rep(1:3, 20), age = 60:1 / 10)
  expected <- numbers(energy_test(data[c(2:5, 7)], data$group, strata = data$site, seed = 1))
  tests <- list(
    energy_test(group ~ . | site, data, seed = 1),
    energy_test(group ~ ., data, strata = "site", seed = 1),
    energy_test(group ~ ., data, strata = ~site, seed = 1),
    energy_test(group ~ ., data, strata = site, seed = 1),
    energy_test(group ~ . - site, data, strata = data$site, seed = 1),
    energy_test(data, groups = "group", strata = "site", seed = 1),
    energy_test(as.matrix(data[-1]), groups = data$group, strata = ~site, seed = 1)
  )
  for (test in tests) {
    expect_equal(numbers(test), expected)
  }
  adjusted <- compare_groups(group ~ . | site, data, covariates = age, kinds = FALSE)
  expect_equal(adjusted$n_features, 4)
  clustered <- energy_test(group ~ IL6, data, clusters = c("group", "site"))
  expect_equal(clustered$settings$n_clusters, 6)
  halves <- split(data[-1], data$group)
  expect_equal(energy_test(halves$case, halves$control, strata = "site")$settings$n_strata, 3)
})

test_that("subset applies to the design too, and messages keep the original rows", {
  data <- panel()
  site <- rep(1:3, 20)
  rows <- data$IL6 > -0.5
  expected <- energy_test(data[rows, ], groups = "group", strata = site[rows], seed = 1)
  found <- energy_test(group ~ ., data, subset = IL6 > -0.5, strata = site, seed = 1)
  expect_equal(numbers(found), numbers(expected))
  expect_equal(sum(energy_test(group ~ ., data, subset = -(1:5))$group_sizes), 55)
  data$IL6[40] <- NA
  expect_refusal(energy_test(group ~ ., tibble::as_tibble(data), subset = 31:60), "row 40.")
})

test_that("a formula takes more features than terms() can", {
  wide <- as.data.frame(matrix(sin(seq_len(6 * 30000)), 6))
  wide$class <- rep(c("a", "b"), 3)
  expect_equal(energy_test(class ~ ., wide)$n_features, 30000)
})

test_that("arguments after the data are those that follow the groups", {
  expect_equal(screen_sets(group ~ ., panel(), list(only = "IL6"))$set, "only")
  expect_equal(glance(screen_marginal(group ~ ., panel(), 0.2, statistic = "ks"))$rule, glance(
    screen_marginal(group ~ ., panel(), fdr = 0.2)
  )$rule)
  expect_refusal(energy_test(group ~ ., panel(), 1:60), "too many arguments")
})

test_that("a faulty formula is refused", {
  data <- panel()
  expect_refusal(energy_test(grop ~ ., data), "no column 'grop'. Did you mean 'group'?")
  expect_refusal(energy_test(group ~ . - il6, data), "Did you mean 'IL6'?")
  expect_refusal(energy_test(data, groups = "Group"), "Did you mean 'group'?")
  expect_refusal(energy_test(group ~ IL6 * `NA`, data), "inside I()")
  expect_refusal(energy_test(~IL6, data), "on the left")
  expect_refusal(energy_test(group ~ ., data, subset = c(TRUE, FALSE)), "has 2 values")
  expect_refusal(energy_test(group ~ ., data, subset = 1:61), "do not have")
})
