#' Find how large an experiment must be
#'
#' Works from a table of past units, and allows for what their evidence explains. It is the program's `power`,
#' under a name that leaves [stats::power()] alone.
#'
#' @inheritParams estimate
#' @param outcome The name of the column to answer about.
#' @param effect The effect to detect: a difference such as `0.5`, or a lift such as `"5%"`.
#' @param rows In place of `effect`, the rows that the experiment will have.
#' @param ... Options by name, such as `power`, `level`, `cluster`, `split` and `ignore`. [list_options()]
#'   lists them all.
#' @returns A list with the `rows` of all arms together and the `detectable` effect, among others. `tidy()`
#'   gives it as a data frame of one row.
#' @examples
#' past <- read.csv(system.file("extdata", "incentives.csv", package = "elsewise"))
#' power_analysis(past, "collected", effect = 0.1, cluster = "village", ignore = c("offered", "amount"))
#' @export
power_analysis <- function(table, outcome, effect = NULL, rows = NULL, ...) {
  flags <- as_flags("power", list(outcome = outcome, effect = effect, rows = rows, ...))
  folder <- local_folder()
  plan <- run_for_json("power", c(write_table(table, folder), flags), folder)
  structure(plan, class = "elsewise_plan")
}

#' @export
tidy.elsewise_plan <- function(x, ...) {
  plan <- list(x)
  data.frame(
    outcome = texts(plan, "outcome"),
    number_columns(plan, c("rows", "clusters", "detectable", "baseline", "power", "level", "explained")),
    design.effect = numbers(plan, "design_effect")
  )
}

#' @export
print.elsewise_plan <- function(x, digits = 3, ...) {
  local_decimal_point()
  print(without_empty_columns(tidy(x)), digits = digits, row.names = FALSE)
  invisible(x)
}
