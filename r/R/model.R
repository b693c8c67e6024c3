#' Fit a model of single units
#'
#' The model answers [whatif()], [effect()] and [predict()][predict.elsewise_model()]. This is the program's
#' `fit`, under a name that leaves [generics::fit()] alone.
#'
#' @inheritParams estimate
#' @param outcome The name of the column to answer about.
#' @param ... Options by name, such as `id`, `ignore`, `randomised`, `time`, `model`, `members` and `seed`.
#'   [list_options()] lists them all.
#' @returns A model. It is an ordinary value, which survives [saveRDS()] and goes to parallel workers.
#' @examples
#' smokers <- na.omit(read.csv(system.file("extdata", "nhefs.csv", package = "elsewise")))
#' fit_model(smokers, outcome = "wt82_71", action = "qsmk", id = "seqn")
#' @export
fit_model <- function(table, outcome, action = NULL, ...) {
  flags <- as_flags("fit", list(outcome = outcome, action = action, ...))
  folder <- local_folder()
  run_program("fit", c(write_table(table, folder), flags, "--out=model"), folder)
  without_repeats(read_model(folder))
}

#' Save or load a model file
#'
#' The file is the one that the command line and Python read and write.
#'
#' @param model A model from [fit_model()], `load_model()` or the `model` of [analyze()].
#' @param path The model file.
#' @returns `save_model()` gives the path, invisibly, and `load_model()` the model.
#' @examples
#' states <- read.csv(system.file("extdata", "castle.csv", package = "elsewise"))
#' model <- fit_model(states, outcome = "log_homicides", action = "law", id = "state", time = "year")
#' path <- save_model(model, tempfile())
#' load_model(path)
#' @export
save_model <- function(model, path) {
  check_model(model)
  write_whole(model$bytes, path)
}

#' @rdname save_model
#' @export
load_model <- function(path) {
  check_path(path)
  folder <- local_folder()
  if (!utils::file_test("-f", path) || !file.copy(path, file.path(folder, "model"))) {
    refuse("cannot read the file '", path, "'")
  }
  read_model(folder)
}

#' @export
print.elsewise_model <- function(x, ...) {
  folder <- local_folder()
  cat(without_repeats(run_program("inspect", c(write_model(x, folder), "--quiet"), folder)))
  invisible(x)
}

# `inspect` repeats the warnings of the fit, which the user had when the model was fitted or loaded.
without_repeats <- function(inspection) {
  suppressWarnings(inspection, classes = "elsewise_warning")
}

read_model <- function(folder) {
  summary <- run_for_json("inspect", c("model", "--quiet"), folder)
  bytes <- read_bytes(file.path(folder, "model"))
  structure(list(bytes = bytes, roles = summary[["roles"]]), class = "elsewise_model")
}

# Gives the file's name.
write_model <- function(model, folder) {
  check_model(model)
  writeBin(model$bytes, file.path(folder, "model"))
  "model"
}

check_model <- function(model) {
  if (!inherits(model, "elsewise_model")) {
    refuse("`model` must come from fit_model() or load_model(), or be the `model` of analyze()")
  }
}
