smokers <- example_table("nhefs")
model <- quick_model(smokers, "wt82_71", "qsmk", id = "seqn")

command_line_answers <- function(command, flags) {
  out <- withr::local_tempfile(fileext = ".csv")
  path <- save_model(model, withr::local_tempfile())
  command_line(command, c(path, example_path("nhefs"), "--out", out), flags)
  read_exactly(out)
}

test_that("the model file is the command line's", {
  path <- withr::local_tempfile()
  flags <- "--outcome wt82_71 --action qsmk --id seqn --model additive --members 2 --epochs 5"
  command_line("fit", c(example_path("nhefs"), "--out", path), flags)
  expect_identical(quietly(load_model(path)), model)
  expect_output(print(model), "additive")
})

test_that("one unit's answers are the command line's", {
  expect_identical(
    quietly(whatif(model, smokers, list(qsmk = 0:1), shared = 0.5, quantiles = c(0.1, 0.9))),
    command_line_answers("whatif", "--set qsmk=0,1 --shared 0.5 --quantiles 0.1,0.9")
  )
  effects <- quietly(effect(model, smokers, from_ = list(qsmk = 0), to = c(qsmk = 1)))
  expect_equal(effects, command_line_answers("effect", "--from qsmk=0 --to qsmk=1"), tolerance = 0)
  expect_type(effects$qsmk_to, "integer")
  expect_identical(quietly(predict(model, smokers)), command_line_answers("predict", "--quiet"))
})

test_that("a model gives the command line's average", {
  files <- c(save_model(model, withr::local_tempfile()), example_path("nhefs"))
  expected <- parse_json(command_line("effect", files, "--from qsmk=0 --to qsmk=1 --by sex --json"))
  study <- quietly(average_effect(model, smokers, list(qsmk = 0), list(qsmk = 1), by = "sex"))
  expect_identical(tidy(study)$estimate, numbers(expected$averages, "estimate"))
  expect_output(print(study), "sex = 1")
})

test_that("a data frame asks one question a row", {
  questions <- data.frame(seqn = smokers$seqn[2:1], qsmk = 1:0)
  answers <- quietly(whatif(model, smokers, questions))
  expect_identical(answers[names(questions)], questions)
})

test_that("a fit's warning is given once", {
  warnings <- capture_warnings(fit_model(smokers, "wt82_71", "qsmk", model = "additive", quiet = TRUE))
  expect_length(grep("63 rows left out", warnings), 1)
})

test_that("a model survives saveRDS", {
  path <- withr::local_tempfile()
  saveRDS(model, path)
  expect_identical(quietly(predict(readRDS(path), smokers[1:3, ])), quietly(predict(model, smokers[1:3, ])))
})

test_that("a file that is no model is refused", {
  expect_error(load_model(example_path("nhefs")), "model", class = "elsewise_input_error")
  expect_error(load_model(tempfile()), "cannot read", class = "elsewise_input_error")
  expect_error(save_model(model, file.path(tempfile(), "m")), "cannot write", class = "elsewise_input_error")
})
