#' Estimate the average effects of an action
#'
#' Goes from a table to its findings in one step. It compares each treatment with the control, and for a dose
#' gives the effect of one unit more. A figure that fails a check is withheld: it is `NA`, and a warning gives
#' the cause and the way on.
#'
#' @section Designs:
#' | For | Give |
#' | --- | --- |
#' | An observational table | Nothing more. Every column with no role is evidence, unless it is in `ignore` |
#' | An experiment | `randomised = TRUE`, or the intended `split` |
#' | Censored times | `observed`, and any of `at`, `horizon`, `hazard_ratio` and `cause` |
#' | A panel | `id` and `time` |
#' | An instrument | `instrument` |
#' | A cutoff | `running` and `cutoff` |
#'
#' @param table A data frame with a row for each unit. [elsewise-package] says how its columns are read.
#' @param outcome The names of the columns to answer about. `"clicks/views"` is a ratio of sums.
#' @param action The names of the columns that were set.
#' @param ... Options by name, such as `id`, `ignore`, `cluster`, `weight`, `by`, `control`, `from`, `to`,
#'   `among`, `estimator`, `level`, `despite` and `seed`. [list_options()] lists them all.
#' @returns A study, for [print()], [tidy()][tidy.elsewise_study()], [glance()][glance.elsewise_study()] and
#'   [autoplot()][autoplot.elsewise_study()]. It is a list that holds the program's JSON.
#' @examples
#' smokers <- read.csv(system.file("extdata", "nhefs.csv", package = "elsewise"))
#' weighed <- subset(smokers, !is.na(wt82_71))
#' estimate(weighed, outcome = "wt82_71", action = "qsmk", id = "seqn", by = "sex")
#'
#' states <- read.csv(system.file("extdata", "castle.csv", package = "elsewise"))
#' estimate(states, outcome = "log_homicides", action = "law", id = "state", time = "year")
#' @export
estimate <- function(table, outcome, action, ...) {
  flags <- as_flags("estimate", list(outcome = outcome, action = action, ...))
  folder <- local_folder()
  findings <- run_for_json("estimate", c(write_table(table, folder), flags), folder)
  new_study(findings, table)
}

#' Fit a model, answer for every row, and make a report
#'
#' @inheritParams estimate
#' @param grid The actions to ask about, such as `list(price = c(5, 10))`. By default, every treatment or a
#'   range of doses.
#' @param ... The options of [estimate()] and [fit_model()], and others that [list_options()] lists.
#' @returns A study, as from [estimate()]. It also has the `finding` in a sentence, the fitted `model`, a data
#'   frame of `answers`, and the report as `html`.
#' @examples
#' men <- read.csv(system.file("extdata", "schooling.csv", package = "elsewise"))
#' analysis <- analyze(men, outcome = "log_wage", action = "schooling", instrument = "near_college")
#' analysis$finding
#' save_report(analysis, tempfile(fileext = ".html"))
#' @export
analyze <- function(table, outcome, action = NULL, grid = NULL, ...) {
  flags <- as_flags("analyze", list(outcome = outcome, action = action, ...))
  folder <- local_folder()
  questions <- question_flags(if (!is.null(grid)) as.list(grid), folder, "grid")
  findings <- run_for_json("analyze", c(write_table(table, folder), flags, questions, "--out=."), folder)
  model <- without_repeats(read_model(folder))
  findings$model <- model
  findings$answers <- read_csv_answers(file.path(folder, "answers.csv"), model, table)
  findings$html <- read_text(file.path(folder, "report.html"))
  new_study(findings, table, "elsewise_analysis")
}

#' @rdname analyze
#' @param analysis What `analyze()` gave.
#' @param path The HTML file to write.
#' @export
save_report <- function(analysis, path) {
  if (!inherits(analysis, "elsewise_analysis")) {
    refuse("`analysis` must come from analyze()")
  }
  write_whole(charToRaw(analysis$html), path)
}

new_study <- function(findings, table, class = NULL) {
  # The program counts dates in days, and a plot should show them as dates again.
  is_dated <- vapply(table, inherits, NA, c("Date", "POSIXt"))
  structure(findings, dated = as_utf8(names(table))[is_dated], class = c(class, "elsewise_study"))
}
