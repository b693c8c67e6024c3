example_path <- function(name) {
  system.file("extdata", paste0(name, ".csv"), package = "elsewise", mustWork = TRUE)
}

# R's own reader can miss a number by its last bit, and the tests compare every bit.
read_exactly <- function(path) {
  cells <- utils::read.csv(path, colClasses = "character", na.strings = "", check.names = FALSE)
  typed <- function(column) {
    guessed <- utils::type.convert(sub("^(true|false)$", "\\U\\1", column, perl = TRUE), as.is = TRUE)
    if (is.double(guessed) || all(is.na(column))) parse_numbers(column) else guessed
  }
  list2DF(lapply(cells, typed))
}

example_table <- function(name) {
  read_exactly(example_path(name))
}

quietly <- function(code) {
  suppressMessages(suppressWarnings(code, classes = "elsewise_warning"), classes = "elsewise_note")
}

# The program as a shell runs it. `flags` are split at spaces.
command_line <- function(command, files, flags) {
  processx::run(program_path(), c(command, files, strsplit(flags, " ")[[1]]))$stdout
}

# An experiment in which the action adds 2.
experiment <- function(rows = 200) {
  withr::local_seed(1)
  table <- data.frame(x = stats::rnorm(rows), a = rep(0:1, length.out = rows))
  table$y <- table$x + 2 * table$a + stats::rnorm(rows)
  table
}

quick_model <- function(table, outcome = "y", action = "a", ...) {
  quietly(fit_model(table, outcome, action, model = "additive", members = 2, epochs = 5, ...))
}
