#' Ask what would have happened to each unit
#'
#' `whatif()` gives each unit's outcome under other actions, given its own action and outcome. `predict()`
#' answers from the evidence alone.
#'
#' @param model,object A model from [fit_model()], [load_model()] or the `model` of [analyze()].
#' @param table,newdata A data frame with a row for each unit.
#' @param questions A named list such as `list(price = c(5, 10))`, of which every unit is asked every
#'   combination. `"own"` is the unit's own action, and `"+10%"` a step from it. Or a data frame with one
#'   question a row: the id column and action columns.
#' @param ... Options by name, such as `quantiles`, `draws` and `all_records`, and `shared`, `noise` and
#'   `reach`, which declare the coupling. [list_options()] lists them all.
#' @returns A data frame with a row for each unit and question: the id, the actions, the `mean`, the `median`,
#'   the quantiles, and whether the question is `in_support`. Without an id, `row` numbers the units.
#' @examples
#' smokers <- na.omit(read.csv(system.file("extdata", "nhefs.csv", package = "elsewise")))
#' model <- fit_model(smokers, "wt82_71", "qsmk", id = "seqn")
#' whatif(model, smokers[1:3, ], list(qsmk = 0:1), shared = 0.5)
#' predict(model, smokers[1:3, ])
#' @export
whatif <- function(model, table, questions, ...) {
  if (missing(questions) || is.null(questions)) {
    refuse("`questions` must name the actions to ask about, as in `list(price = c(5, 10))`")
  }
  answer("whatif", model, table, questions, list(...))
}

#' @rdname whatif
#' @export
predict.elsewise_model <- function(object, newdata, questions = NULL, ...) {
  answer("predict", object, newdata, questions, list(...))
}

#' Get a model's effects between two actions
#'
#' `effect()` gives each unit's own effect. Its quantiles are about that unit, and are no confidence interval.
#' `average_effect()` gives the average over the table, which has one.
#'
#' @inheritParams estimate
#' @inheritParams save_model
#' @param from,to The two actions, such as `list(price = 5)` and `list(price = "+10%")`.
#' @param ... Options by name, such as `quantiles`, `shared`, `minimize` and `evidence_only` for single units,
#'   and `by`, `among` and `level` for the average. [list_options()] lists them all.
#' @returns `effect()` gives a data frame with a row for each unit: the columns of [whatif()], and the chances
#'   `p_benefit` and `p_harm` with their ranges. `average_effect()` gives a study, as [estimate()] does.
#' @examples
#' smokers <- na.omit(read.csv(system.file("extdata", "nhefs.csv", package = "elsewise")))
#' model <- fit_model(smokers, "wt82_71", "qsmk", id = "seqn")
#' effect(model, smokers[1:3, ], from = list(qsmk = 0), to = list(qsmk = 1), evidence_only = TRUE)
#' average_effect(model, smokers, from = list(qsmk = 0), to = list(qsmk = 1))
#' @export
effect <- function(model, table, from, to, ...) {
  answer("effect", model, table, NULL, with_ends(from, to, list(...)))
}

#' @rdname effect
#' @export
average_effect <- function(model, table, from, to, ...) {
  flags <- as_flags("effect", with_ends(from, to, list(...)))
  folder <- local_folder()
  findings <- run_for_json("effect", c(write_model(model, folder), write_table(table, folder), flags), folder)
  new_study(findings, table)
}

# `from` is missing where it goes by Python's name, among the options.
with_ends <- function(from, to, options) {
  c(list(from = if (!missing(from)) from, to = to), options)
}

answer <- function(command, model, table, questions, options) {
  flags <- as_flags(command, options)
  folder <- local_folder()
  inputs <- c(write_model(model, folder), write_table(table, folder))
  run_program(command, c(inputs, flags, question_flags(questions, folder), "--out=answers.parquet"), folder)
  read_answers(file.path(folder, "answers.parquet"), model, table)
}
