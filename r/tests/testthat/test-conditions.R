test_that("bad input is a classed error with no temporary path", {
  error <- expect_error(estimate(experiment(), "y", "dose"), class = "elsewise_input_error")
  expect_s3_class(error, "elsewise_error")
  expect_match(conditionMessage(error), "^table: there is no column 'dose'")
})

test_that("a wrong call is refused in R's words", {
  refusal <- function(...) {
    conditionMessage(expect_error(estimate(experiment(), "y", "a", ...), class = "elsewise_input_error"))
  }
  expect_match(refusal(levl = 0.9), "did you mean `level`")
  expect_match(refusal(among = "some"), "^invalid value 'some' for `among`: .*overlap$")
  expect_match(refusal(randomised = "yes"), "TRUE or FALSE")
  expect_match(refusal(seed = 1, random_state = 2), "`seed` is given twice")
  expect_match(refusal(id = NA), "must not hold NA")
  expect_match(refusal(from = 0, to = 1), "must name its actions")
  expect_match(refusal(table_one = "arms.csv"), "no option `table_one`")
  expect_match(refusal("x"), "needs its name")
  expect_error(estimate("table.csv", "y", "a"), "data frame", class = "elsewise_input_error")
})

test_that("warnings and notes are classed, and notes can be left out", {
  table <- experiment()
  expect_message(estimate(table, "y", "a"), "`outcome_type`", class = "elsewise_note")
  expect_no_message(estimate(table, "y", "a", quiet = TRUE))
  table$y[1:2] <- NA
  expect_warning(estimate(table, "y", "a", quiet = TRUE), "2 rows", class = "elsewise_warning")
})

test_that("flags are spelled as arguments, and nothing else is", {
  expect_identical(
    with_arguments("'a--b' and '--c' need --by-quantile (--among treated says otherwise)"),
    "'a--b' and '--c' need `by_quantile` (`among = \"treated\"` says otherwise)"
  )
})

test_that("an end that is not the input's fault is a failure", {
  expect_error(signal_all("error: the disk is full\n", 1L), "^the disk is full$", class = "elsewise_failure")
  expect_error(signal_all("", -9L), "status -9", class = "elsewise_failure")
})

test_that("temporary files are private, and go on success and on error", {
  folders <- function() Sys.glob(file.path(tempdir(), "elsewise-*"))
  modes <- NULL
  look <- function(condition) modes <<- format(file.mode(folders()))
  suppressMessages(withCallingHandlers(estimate(experiment(), "y", "a"), elsewise_note = look))
  expect_identical(modes, "700")
  expect_length(folders(), 0)
  expect_error(estimate(experiment(), "y", "dose"))
  expect_length(folders(), 0)
})

test_that("each function lists its options", {
  for (name in names(commands)) {
    options <- list_options(name)
    expect_contains(options$option, c("seed", "threads"))
    expect_true(all(nzchar(options$meaning)))
  }
})
