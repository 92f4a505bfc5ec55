test_that("a file is read with its names, gaps and labels, and says what it holds", {
  data <- panel()[1:4]
  data$IL6[2] <- NA
  rownames(data) <- paste0("S", 1:60)
  path <- withr::local_tempfile(fileext = ".csv")
  write.csv2(data, path, fileEncoding = "UTF-8")
  expect_match(capture_messages(read_study(path, groups = "group")), "60 samples", all = FALSE)
  study <- expect_silent(read_study(path, "group", only = c("control", "case"), quiet = TRUE))
  expect_equal(study[-1], data[-1])
  expect_identical(study$IL6[2], NA_real_)
  expect_equal(study$group, factor(data$group, c("control", "case")))
  expect_error(read_study(tempfile()), class = "discrepant_error")
})

test_that("sets come from a GMT file, as a list or by its path", {
  path <- withr::local_tempfile(lines = c("one\tnote\tIL6", "two\tnote\tIL6\tCRP (mg/L)"))
  sets <- read_gmt(path)
  expect_identical(sets, list(one = "IL6", two = c("IL6", "CRP (mg/L)")))
  screen <- \(sets) tidy(screen_sets(group ~ ., panel(), sets = sets, seed = 1))
  expect_identical(screen(path), screen(sets))
})

test_that("the speech data are whole", {
  speech <- load_parkinson_speech()
  expect_equal(dim(speech), c(252, 752))
  expect_equal(c(table(speech$class)), c(PD = 188, control = 64))
})
