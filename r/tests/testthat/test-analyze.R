test_that("an analysis has the command line's answers, model and report", {
  out <- withr::local_tempdir()
  command_line("analyze", c(example_path("castle"), "--out", out), designs$panel$flags)
  analysis <- study_of("panel", analyze)

  expect_equal(analysis$answers, read_exactly(file.path(out, "answers.csv")), tolerance = 0)
  expect_identical(analysis$model$bytes, read_bytes(file.path(out, "model")))
  saved <- save_report(analysis, file.path(out, "saved.html"))
  expect_identical(read_bytes(saved), read_bytes(file.path(out, "report.html")))
})

test_that("the analysis of a unit model is tidy too", {
  table <- experiment()
  table$name <- paste0("=unit, \"", seq_len(nrow(table)), "\"")
  table$side <- ifelse(table$x > 0, "right", "left")
  analysis <- quietly(analyze(
    table, "y", "a",
    grid = list(a = 0:1), id = "name", by = "side", model = "additive", members = 2
  ))
  averages <- tidy(analysis)

  expect_identical(averages$term, rep("a: 1 vs 0", 3))
  expect_identical(group_labels(averages), c(NA, "side = left", "side = right"))
  expect_equal(averages$estimate[[1]], 2, tolerance = 0.2)
  expect_equal(diff(tidy(analysis, "curve")$estimate), averages$estimate[[1]])
  expect_identical(analysis$answers$name, rep(table$name, each = 2))
  expect_output(print(analysis), "raises y")
})

test_that("one setting is compared with the actions taken", {
  table <- transform(experiment(), a = 2 + sin(seq_along(a)))
  analysis <- quietly(analyze(table, "y", "a", grid = list(a = "+10%"), model = "additive"))
  expect_identical(tidy(analysis)$term, "a=own+10% vs as taken")
})

test_that("an analysis with no action prints", {
  analysis <- quietly(analyze(experiment(), "y", model = "additive", members = 2))
  expect_identical(nrow(tidy(analysis)), 0L)
  expect_output(print(analysis), "y")
})
