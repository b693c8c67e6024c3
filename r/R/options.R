# Which options a command has. The program's help is the one list of them, so R cannot fall behind it.

commands <- c(
  estimate = "estimate",
  analyze = "analyze",
  power_analysis = "power",
  fit_model = "fit",
  predict = "predict",
  whatif = "whatif",
  effect = "effect",
  average_effect = "effect"
)

# The package sets these itself, as it does every flag that names a file.
own_flags <- c("help", "json", "average", "set")
file_values <- c("FILE", "DIR", "MODEL", "TABLE")

known_options <- new.env(parent = emptyenv())

#' List the options of a function
#'
#' @param name The name of a function of this package, such as `"estimate"`.
#' @returns A data frame with each `option`, the kind of `value` that it takes, and its `meaning`. An option
#'   with no `value` takes `TRUE` or `FALSE`.
#' @examples
#' head(list_options("estimate"))
#' @export
list_options <- function(name = "estimate") {
  if (!is_string(name) || !name %in% names(commands)) {
    refuse("`name` must be one of ", toString(names(commands)))
  }
  options_of(commands[[name]])
}

options_of <- function(command) {
  if (is.null(known_options[[command]])) {
    known_options[[command]] <- parse_help(run_program(command, "-h", local_folder()))
  }
  known_options[[command]]
}

parse_help <- function(help) {
  # A flag is indented by six places at most, and the later lines of its meaning by more.
  unwrapped <- gsub("\n {7,}", "  ", help)
  lines <- strsplit(unwrapped, "\n", fixed = TRUE)[[1]]
  pattern <- "^ +(?:-[a-z], )?(--[a-z0-9-]+)(?: <([^>]+)>)? *(.*)$"
  lines <- grep(pattern, lines, value = TRUE, perl = TRUE)
  part <- function(group) sub(pattern, group, lines, perl = TRUE)
  options <- data.frame(
    option = argument_name(part("\\1")),
    value = part("\\2"),
    meaning = with_arguments(gsub(" +", " ", part("\\3")))
  )
  options <- options[!options$option %in% own_flags & !options$value %in% file_values, ]
  rownames(options) <- NULL
  options
}

argument_name <- function(flag) {
  chartr("-", "_", sub("^--", "", flag))
}

flag_name <- function(argument) {
  paste0("--", chartr("_", "-", argument))
}

is_string <- function(value) {
  is.character(value) && length(value) == 1 && !is.na(value)
}
