#' Causal effects of actions, on average and for one unit
#'
#' The package carries the `elsewise` program and runs it, so every rule, check and figure is that of the
#' command line. [estimate()] gives average effects, [analyze()] adds a model and a report,
#' [power_analysis()] plans an experiment, and [fit_model()] leads to [one unit's answers][whatif()].
#'
#' @section Tables:
#' A table is a data frame with a row for each unit. A factor or a character column holds categories, whatever
#' they look like, and only `NA` and empty text are blank. Dates and moments count in days since 1970, in UTC,
#' and a `difftime` in days. Name a column of text in `number` to have it read as numbers or dates.
#'
#' The example tables, and a `README.md` with their sources, are in
#' `system.file("extdata", package = "elsewise")`.
#'
#' @section Options:
#' Each flag of a command is an argument of the same name, with `_` for `-`. [list_options()] lists them.
#'
#' | On the command line | In R |
#' | --- | --- |
#' | `--randomised` | `randomised = TRUE` |
#' | `--ignore a,b` | `ignore = c("a", "b")` |
#' | `--from price=5` | `from = list(price = 5)` |
#' | `--split A=75,B=25` | `split = c(A = 75, B = 25)` |
#' | `--cutoff 2024-09-01` | `cutoff = as.Date("2024-09-01")` |
#'
#' Python's names `from_`, `randomized`, `sample_weight`, `random_state` and `n_jobs` work too. The seed is 0
#' unless `seed` is given, and [set.seed()] changes nothing.
#'
#' @section Conditions:
#' | Class | Is signalled for |
#' | --- | --- |
#' | `elsewise_input_error` | A wrong call or bad input. It is also an `elsewise_error` |
#' | `elsewise_failure` | Anything else, such as a full disk. It is also an `elsewise_error` |
#' | `elsewise_warning` | Rows left out, a doubtful column, or a figure that is withheld |
#' | `elsewise_note` | A guess or a choice. It is a message, and `quiet = TRUE` leaves it out |
#'
#' @importFrom stats predict
#' @keywords internal
"_PACKAGE"

#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance
